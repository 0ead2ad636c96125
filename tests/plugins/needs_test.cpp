#include <support/allocations.hpp>
#include <support/fork.hpp>

#include "probes.hpp"

namespace plugin_test {

class Needs : public Probes {
 protected:
  [[nodiscard]] paths loaded_paths() const {
    paths found;
    for (const auto& plugin : host.loader.loaded()) found.push_back(plugin.path);
    return found;
  }

  // A probe that has only its other interfaces.
  [[nodiscard]] std::string other_interface() const { return patched(probe_bytes, probe_interface, "test.other/1"); }

  static std::string chain(std::initializer_list<const char*> stems) {
    std::string text;
    for (const char* stem : stems) text += (text.empty() ? "" : " -> ") + file_name(stem);
    return text;
  }
};

TEST_F(Needs, RequirementsLoadFirstEachAsItsOwnTransactionAndOnce) {
  put_probe("d");
  put_probe("b", 1, file_name("d"));
  put_probe("c", 1, file_name("d"));
  EXPECT_TRUE(host.loader.load(put_probe("a", 1, file_name("b") + ',' + file_name("c"))));
  EXPECT_EQ(loaded_paths(), (paths{path_of("d"), path_of("b"), path_of("c"), path_of("a")}));
  EXPECT_EQ(host.entries.generation(), 4U);
  EXPECT_EQ(constructed, 4);
}

TEST_F(Needs, ListMayHaveSpacesRepeatsAndStrayCommas) {
  put_probe("b");
  put_probe("c d");
  host.loader.load(
      put_probe("a", 1, " , " + file_name("b") + " ,\n" + file_name("c d") + ",," + file_name("b") + ", "));
  EXPECT_EQ(loaded_paths(), (paths{path_of("b"), path_of("c d"), path_of("a")}));
}

TEST_F(Needs, RequirementOutsideTheFolderIsRefused) {
  EXPECT_TRUE(raises(errc::load_failed, [&] { return host.loader.load(put_probe("a", 1, "../b.so")); },
                     {R"("../b.so", which is no file name)"}));
}

TEST_F(Needs, MissingRequirementNamesTheChainAndRunsNothing) {
  put_probe("b", 1, file_name("c"));
  EXPECT_TRUE(raises(errc::load_failed, [&] { return host.loader.load(put_probe("a", 1, file_name("b"))); },
                     {chain({"a", "b", "c"}), "cannot be read"}));
  EXPECT_EQ(constructed, 0);
}

TEST_F(Needs, CycleNamesTheChainAndRunsNothing) {
  put_probe("b", 1, file_name("c"));
  put_probe("c", 1, file_name("b"));
  EXPECT_TRUE(raises(errc::load_failed, [&] { return host.loader.load(put_probe("a", 1, file_name("b"))); },
                     {chain({"a", "b", "c", "b"}), "cycle"}));
  EXPECT_TRUE(raises(errc::load_failed, [&] { return host.loader.load(put_probe("a", 1, file_name("a"))); },
                     {chain({"a", "a"}), "cycle"}));
  EXPECT_EQ(constructed, 0);
}

TEST_F(Needs, ReloadThatWouldCloseACycleIsRefused) {
  put_probe("c");
  put_probe("b", 1, file_name("c"));
  host.loader.load(put_probe("a", 1, file_name("b")));
  EXPECT_TRUE(raises(errc::load_failed, [&] { host.loader.reload(put_probe("c", 2, file_name("a"))); },
                     {chain({"c", "a", "b", "c"}), "cycle"}));
  EXPECT_TRUE(raises(errc::load_failed, [&] { host.loader.reload(put_probe("c", 2, file_name("c"))); }, {"cycle"}));
  host.loader.reload(put_probe("b", 2));
  host.loader.reload(put_probe("c", 2, file_name("a")));
  EXPECT_EQ(host["c"].answer(), 2);
}

TEST_F(Needs, LoadedRequirementIsNotReadAgain) {
  host.loader.load(put_probe("b"));
  put("b", "half of the next version");
  EXPECT_TRUE(host.loader.load(put_probe("a", 1, file_name("b"))));
  fs::remove(path_of("b"));
  EXPECT_TRUE(host.loader.load(put_probe("c", 1, file_name("b"))));
}

TEST_F(Needs, RequirementStaysIfItsDependantFailsUnlessItWasOnlyOpened) {
  SKIP_WITHOUT_UNLOADING();
  put_probe("b");
  put("c", other_interface());
  host.entries.add("a", probe{});
  EXPECT_TRUE(raises(errc::already_registered,
                     [&] { return host.loader.load(put_probe("a", 1, file_name("b") + ',' + file_name("c"))); }));
  EXPECT_EQ(loaded_paths(), paths{path_of("b")});
  EXPECT_EQ(constructed, 3);
  EXPECT_EQ(private_copies(), 1);
}

TEST_F(Needs, ReloadWithAMissingRequirementLeavesTheOldVersionServing) {
  host.loader.load(put_probe("a"));
  EXPECT_TRUE(raises(errc::load_failed, [&] { host.loader.reload(put_probe("a", 2, file_name("b"))); }));
  EXPECT_EQ(host["a"].answer(), 1);
}

TEST_F(Needs, RequirementWithAnotherInterfaceIsOnlyOpenedAndShared) {
  put("b", other_interface());
  host.loader.load(put_probe("a", 1, file_name("b")));
  host.loader.load(put_probe("c", 1, file_name("b")));
  EXPECT_EQ(loaded_paths(), (paths{path_of("a"), path_of("c")}));
  host_of<probe> second{"test.second/1"};
  second.loader.load(path_of("b"));
  EXPECT_EQ(constructed, 3);
}

TEST_F(Needs, RequirementMayBeAnOrdinaryLibraryOrAPluginWithoutNotes) {
  deploy("foreign", "b");
  deploy("version_1", "c");
  host.loader.load(put_probe("a", 1, file_name("b") + ',' + file_name("c")));
  host.loader.load(put_probe("d", 1, file_name("c")));
  EXPECT_EQ(host.loader.loaded().size(), 2U);
  EXPECT_EQ(private_copies(), 3) << "the ordinary library is opened in place, and the other only once";
}

TEST_F(Needs, LibraryStaysOpenWhileOneThatNeedsItIs) {
  SKIP_WITHOUT_UNLOADING();
  put_probe("b");
  host.loader.load(put_probe("a", 1, file_name("b")));
  auto held = host.entries.find("a");
  host.loader.unload(path_of("b"));
  host.loader.unload(path_of("a"));
  const auto report = host.loader.collect();
  ASSERT_EQ(report.kept.size(), 2U);
  EXPECT_EQ(report.kept[0].why, reason::in_use);
  held.reset();
  EXPECT_EQ(host.loader.collect().closed, (paths{path_of("a"), path_of("b")}));
}

TEST_F(Needs, RegistrationMayLoadAPluginThatRequiresIt) {
  put_probe("b", 1, file_name("a"));
  const when registering{moment::registration, [&] { host.loader.load(path_of("b")); }};
  host.loader.load(put_probe("a"));
  EXPECT_EQ(loaded_paths(), (paths{path_of("b"), path_of("a")}));
}

TEST_F(Needs, ListenerOfARequirementMayLoadAPluginThatRequiresItsDependant) {
  put_probe("a");
  put_probe("c", 1, file_name("b"));
  holdfast::status nested;
  const auto listening = host.entries.subscribe([&](const auto& /*before*/, const auto& after) {
    if (after.generation() == 1) host.loader.load(nested, path_of("c"));
  });
  host.loader.load(put_probe("b", 1, file_name("a")));
  EXPECT_EQ(nested.message(), "");
  EXPECT_EQ(loaded_paths(), (paths{path_of("a"), path_of("b"), path_of("c")}));
  EXPECT_EQ(constructed, 3);
}

TEST_F(Needs, ChainMayHaveAnyLengthAndItsFailureNamesBothEnds) {
  constexpr int length = 120;
  const auto stem = [](int number) { return std::to_string(1000 + number); };
  for (int number = 1; number < length; ++number) put_probe(stem(number), 1, file_name(stem(number + 1)));
  const auto failed = host.loader.sync_directory(folder.path()).failed;
  ASSERT_EQ(failed.size(), length - 1U);
  EXPECT_NE(failed[0].status.message().find(file_name("1001") + " -> " + file_name("1002")), std::string::npos);
  EXPECT_NE(failed[0].status.message().find("... -> " + file_name(stem(length))), std::string::npos);
  put_probe(stem(length));
  EXPECT_TRUE(host.loader.load(path_of(stem(1))));
  EXPECT_EQ(constructed, length);
}

TEST_F(Needs, DependantMayBeBoundToTheVersionOfALoaderThatHasBeenDestroyed) {
  SKIP_WITHOUT_SONAMES();
  put_probe("a");
  put("base", requiring(built("base"), file_name("a")));
  deploy("linking", "linking");
  // In a child, because that version can never be closed.
  EXPECT_TRUE(support::holds_in_forked_child([&] {
    holdfast::registry<probe> others;
    probe_loader{others, probe_interface}.load(path_of("base"));
    others.remove("base");
    others.remove("a");
    host.loader.load(path_of("base"));
    host.loader.reload(path_of("base"));
    return host.loader.load(path_of("linking")) && host["linking"].answer() == 1 && host["base"].answer() == 1;
  }));
  for (const fs::path& name : support::names_in(folder.path())) fs::remove(folder.path() / name);
}

TEST_F(Needs, LinkedPluginExistsOnceInEitherOrderAndMayBeOverwritten) {
  if (on_musl) GTEST_SKIP() << "musl binds a dependant to the file itself, whatever is open under its soname";
  SKIP_WITHOUT_SONAMES();
  for (const paths& order : {paths{path_of("base"), path_of("linking")}, paths{path_of("linking"), path_of("base")}}) {
    deploy("base", "base");
    deploy("linking", "linking");
    for (const fs::path& each : order) host.loader.load(each);
    put("base", "");
    EXPECT_EQ(host["base"].answer(), 1);
    EXPECT_EQ(host["linking"].answer(), 2);
    EXPECT_EQ(constructed.exchange(0), 2);
    host.clear();
  }
}

TEST_F(Needs, LinkedPluginExistsOnceWithoutPrivateCopies) {
  SKIP_WITHOUT_SONAMES();
  host_of<probe> in_place{probe_interface, holdfast::plugin_options{.private_copy = false}};
  deploy("base", "base");
  in_place.loader.load(deploy("linking", "linking"));
  EXPECT_EQ(in_place["base"].answer(), 1);
  EXPECT_EQ(in_place["linking"].answer(), 2);
}

TEST_F(Needs, PluginThatIsLinkedThroughAnOrdinaryLibraryExistsOnce) {
  if (on_musl) GTEST_SKIP() << "musl binds a dependant to the file itself, whatever is open under its soname";
  SKIP_WITHOUT_SONAMES();
  deploy("base", "base");
  deploy("middle", "middle");
  host.loader.load(deploy("far", "far"));
  EXPECT_EQ(host["far"].answer(), 1);
  EXPECT_EQ(host["base"].answer(), 2);
}

TEST_F(Needs, HalfWrittenLibraryThatIsLinkedIsRefusedAndNotMapped) {
  SKIP_WITHOUT_SONAMES();
  put("base", built("base").substr(0, 8192));
  EXPECT_TRUE(raises(errc::load_failed, [&] { return host.loader.load(deploy("linking", "linking")); },
                     {chain({"linking", "base"}), "cut short"}));
}

TEST_F(Needs, DependantStaysBoundToTheFirstVersionUntilAllAreCollected) {
  if (on_musl) GTEST_SKIP() << "musl binds a dependant to the file itself, whatever is open under its soname";
  SKIP_WITHOUT_SONAMES();
  deploy("base", "base");
  host.loader.load(deploy("linking", "linking"));
  EXPECT_EQ(host["linking"].answer(), 1);
  host.loader.reload(path_of("base"));
  EXPECT_EQ(host.loader.collect().kept.size(), 1U);
  EXPECT_EQ(host["linking"].answer(), 2);
  EXPECT_EQ(host["base"].answer(), 1);
}

TEST_F(Needs, FailedAllocationAnywhereLeavesNothingHeld) {
  SKIP_WITHOUT_UNLOADING();
  deploy("version_1", "b");
  put_probe("a", 1, file_name("b"));
  bool disturbed = true;
  for (std::size_t successes = 0; disturbed; successes += EMULATED ? 7 : 1) {
    holdfast::status status;
    {
      const support::failing_allocation failing{successes};
      try {
        host.loader.sync_directory(status, folder.path());
      } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the checks below apply all the same
      }
      disturbed = failing.happened();
    }
    ASSERT_EQ(host.loader.loaded().size(), host.entries.size()) << successes;
    ASSERT_TRUE(disturbed || host.entries.contains("a"));
    host.clear();
    ASSERT_EQ(private_copies(), 0) << successes;
    write_file(folder.path() / "round", std::string(successes, ' '));
  }
}

}  // namespace plugin_test
