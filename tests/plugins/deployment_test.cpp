// Plugins as they are deployed: for a user who cannot write their folder, and on the mounts of containers.
#include <support/fork.hpp>

#include "probes.hpp"

#if defined(__linux__)
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#endif

namespace plugin_test {

using Deployment = Probes;

TEST_F(Deployment, PluginInACopyFolderFindsTheLibraryBesideIt) {
  SKIP_WITHOUT_UNLOADING();
  const fs::path cache = folder.path() / "cache";
  write_file(folder.path() / HELPER_FILE, helper_bytes(3));
  host_of<probe> cached{probe_interface, holdfast::plugin_options{.copy_folder = cache}};
  cached.loader.load(deploy("helped", "a"));
  EXPECT_EQ(cached["a"].answer(), 300);
  EXPECT_TRUE(cached.loader.loaded().at(0).mapped_path.native().starts_with(cache.native()));
  cached.clear();
  EXPECT_EQ(support::names_in(cache), paths{});
}

TEST_F(Deployment, PathWithTheNameOfADynamicLoadersVariableLoadsOrSaysWhyNot) {
  SKIP_WITHOUT_SONAMES();
  for (const char* name : {"$LIB", "${ORIGIN}", "$PLATFORM"}) {
    const fs::path place = folder.path() / name;
    fs::create_directory(place);
    write_file(place / file_name(name), probe_bytes);
    EXPECT_TRUE(host.loader.load(place / file_name(name)));
    EXPECT_EQ(host[name].answer(), 1);
    host_of<probe> in_place{probe_interface, holdfast::plugin_options{.private_copy = false}};
    EXPECT_TRUE(
        raises(errc::load_failed, [&] { return in_place.loader.load(place / file_name(name)); }, {"expand the $"}));
    host_of<probe> cached{probe_interface, holdfast::plugin_options{.copy_folder = place}};
    EXPECT_TRUE(raises(errc::load_failed, [&] { return cached.loader.load(put_probe("a")); }, {"expand the $"}));
  }
}

#if !defined(__linux__)
TEST_F(Deployment, OtherUsersAndMountsAreNotTestedHere) { GTEST_SKIP() << "these tests use Linux's namespaces"; }
#else

// Each check runs in a child, which prints its own failures.
class Installed : public Probes {
 protected:
  template <class Check>
  void in_child(Check check) {
    EXPECT_TRUE(support::holds_in_forked_child([&] {
      ::setenv("TMPDIR", temporary.path().c_str(), 1);
      check();
      return !HasFailure();
    }));
  }

  // Permissions do not bind root, so root becomes another user. That one owns the files, and so can replace them.
  void lose_write_access() const {
    for (const auto& each : fs::recursive_directory_iterator{folder.path()}) {
      fs::permissions(each.path(), fs::perms{each.is_directory() ? 0555U : 0666U});
    }
    fs::permissions(folder.path(), fs::perms{0555});
    fs::permissions(temporary.path(), fs::perms::all);
    if (::geteuid() == 0) {
      ASSERT_TRUE(::setgid(65534) == 0 && ::setuid(65534) == 0);
    }
  }

  static bool has_own_mounts() {
    return ::unshare(CLONE_NEWNS) == 0 && ::mount("none", "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
  }

  static bool mount(const fs::path& place, const char* type, unsigned long flags, const std::string& options) {
    return ::mount("none", place.c_str(), type, flags, options.c_str()) == 0;
  }

  bool mount_overlay() const {
    if (!mount(temporary.path(), "tmpfs", 0, "")) return false;
    std::string options;
    for (const char* layer : {"lower", "upper", "work"}) {
      fs::create_directory(temporary.path() / layer);
      options += (options.empty() ? "" : ",") + (layer + ("dir=" + (temporary.path() / layer).string()));
    }
    return mount(folder.path(), "overlay", 0, options);
  }

  void TearDown() override {
    fs::permissions(folder.path(), fs::perms::owner_all);
    for (const auto& each : fs::recursive_directory_iterator{folder.path()})
      fs::permissions(each.path(), fs::perms::owner_all);
    Probes::TearDown();
  }

  [[nodiscard]] fs::path mapped_path() const { return host.loader.loaded().at(0).mapped_path; }

  const scratch_folder temporary;
};

#define SKIP_UNLESS_IN_CHILD(condition)                             \
  if (!support::holds_in_forked_child([&] { return (condition); })) \
  GTEST_SKIP() << "this machine does not allow that mount in a private namespace"

TEST_F(Installed, UserWhoCannotWriteTheFolderMayOverwriteThePluginAndFindsItsData) {
  write_file(folder.path() / "tables.bin", "data");
  put_probe("a");
  in_child([&] {
    lose_write_access();
    host.loader.load(path_of("a"));
    const probe old = host["a"];
    EXPECT_TRUE(mapped_path().native().starts_with(temporary.path().native()));
    EXPECT_EQ(fs::status(mapped_path().parent_path()).permissions(), fs::perms::owner_all);
    EXPECT_EQ(read_file(mapped_path().parent_path() / "tables.bin"), "data");
    host.loader.reload(put_probe("a", 2));
    EXPECT_EQ(host["a"].answer(), 2);
    EXPECT_EQ(old.answer(), 1);
    host.clear();
    EXPECT_TRUE(!can_unload_libraries || fs::is_empty(temporary.path()));
  });
}

TEST_F(Installed, PluginUnderAReadOnlyPrefixFindsTheLibrariesOfThatPrefixWhichThenStay) {
  fs::create_directory(folder.path() / "lib");
  fs::create_directory(folder.path() / "plugins");
  write_file(folder.path() / "lib" / HELPER_FILE, helper_bytes(3));
  write_file(folder.path() / "plugins" / file_name("a"), built("climbing"));
  in_child([&] {
    lose_write_access();
    host.loader.load(folder.path() / "plugins" / file_name("a"));
    EXPECT_EQ(mapped_path().extension(), ".copy");
    EXPECT_EQ(host["a"].answer(), 300);
    host.clear();
    EXPECT_GT(support::mappings_with("/lib/" HELPER_FILE), 0);
  });
  EXPECT_EQ(support::names_in(folder.path() / "lib"), paths{HELPER_FILE});
}

TEST_F(Installed, TemporaryFolderThatACrashLeftIsSweptAndNothingThatItLinksTo) {
  put_probe("a");
  for (int run = 0; run < 2; ++run) {
    in_child([&] {
      lose_write_access();
      host.loader.load(path_of("a"));
    });
    EXPECT_EQ(support::names_in(temporary.path()).size(), 2U) << "one folder, and its lock";
  }
  EXPECT_EQ(support::names_in(folder.path()), paths{file_name("a")});
}

TEST_F(Installed, CopyFolderThatCannotBeWrittenIsAnError) {
  put_probe("a");
  fs::create_directory(folder.path() / "cache");
  in_child([&] {
    lose_write_access();
    host_of<probe> cached{probe_interface, holdfast::plugin_options{.copy_folder = folder.path() / "cache"}};
    EXPECT_TRUE(raises(errc::load_failed, [&] { return cached.loader.load(path_of("a")); }, {"cache", "denied"}));
  });
}

TEST_F(Installed, LimitOnFileSizesLeavesOnlyTheFileItselfAndDoesNotEndTheHost) {
  put_probe("a");
  in_child([&] {
    rlimit limit{};
    ASSERT_EQ(::getrlimit(RLIMIT_FSIZE, &limit), 0);
    const rlimit lower{4096, limit.rlim_max};
    ASSERT_EQ(::setrlimit(RLIMIT_FSIZE, &lower), 0);
    holdfast::status outcome;
    host.loader.load(outcome, path_of("a"));
    ::setrlimit(RLIMIT_FSIZE, &limit);
    ASSERT_EQ(outcome.message(), "");
    EXPECT_EQ(mapped_path(), path_of("a"));
    EXPECT_TRUE(fs::is_empty(temporary.path()));
  });
}

TEST_F(Installed, PluginOnAFullDiskMayBeOverwritten) {
  const std::string size = "size=" + std::to_string(probe_bytes.size() * 3 / 2);
  SKIP_UNLESS_IN_CHILD(has_own_mounts() && mount(folder.path(), "tmpfs", 0, size));
  in_child([&] {
    ASSERT_TRUE(has_own_mounts() && mount(folder.path(), "tmpfs", 0, size));
    host.loader.load(put_probe("a"));
    put("a", "");
    EXPECT_EQ(host["a"].answer(), 1);
    EXPECT_EQ(support::names_in(folder.path()), paths{file_name("a")});
  });
}

TEST_F(Installed, NoexecFolderIsNamedAndATemporaryOneIsPassedOver) {
  if (!HOLDFAST_DETAIL_LINUX) GTEST_SKIP() << "the portable fallback cannot ask how a folder is mounted";
  SKIP_UNDER_QEMU("it runs code from a noexec mount");
  SKIP_UNLESS_IN_CHILD(has_own_mounts() && mount(temporary.path(), "tmpfs", MS_NOEXEC, ""));
  put_probe("a");
  in_child([&] {
    ASSERT_TRUE(has_own_mounts() && mount(temporary.path(), "tmpfs", MS_NOEXEC, ""));
    host_of<probe> cached{probe_interface, holdfast::plugin_options{.copy_folder = temporary.path()}};
    EXPECT_TRUE(raises(errc::load_failed, [&] { return cached.loader.load(path_of("a")); },
                       {temporary.path().native(), "noexec"}));
    lose_write_access();
    host.loader.load(path_of("a"));
    EXPECT_EQ(mapped_path().extension(), ".copy");
    EXPECT_TRUE(fs::is_empty(temporary.path()));
    host.clear();
  });
}

TEST_F(Installed, SecondProcessOnAnOverlayLeavesTheFirstOnesCopy) {
  SKIP_UNLESS_IN_CHILD(has_own_mounts() && mount_overlay());
  in_child([&] {
    ASSERT_TRUE(has_own_mounts() && mount_overlay());
    host.loader.load(put_probe("a"));
    EXPECT_TRUE(support::holds_in_forked_child(
        [&] { return probe_loader{host.entries, probe_interface}.load(put_probe("b")); }));
    EXPECT_TRUE(fs::exists(mapped_path()));
  });
}

TEST_F(Installed, ChildThatIsForkedDuringAConstructorDoesNotGetThatMapping) {
  put_probe("a");
  support::latch inside;
  support::latch forked;
  bool is_constructed = false;
  const when opening{moment::constructor, [&] {
                       if (inside.try_wait()) return static_cast<void>(is_constructed = true);
                       inside.count_down();
                       forked.wait();
                     }};
  const support::joining_thread loading{[&] { host.loader.load(path_of("a")); }};
  inside.wait();
  in_child([&] {
    host_of<probe> own{probe_interface};
    EXPECT_TRUE(own.loader.load(path_of("a")) && is_constructed);
  });
  forked.count_down();
}

TEST_F(Installed, ChildThatIsForkedWhileAnotherThreadHasTheTableCanLoad) {
  put_probe("a");
  std::atomic<bool> finished{false};
  const support::joining_thread busy{[&] {
    while (!finished) host.loader.collect();
  }};
  for (int round = 0; round < (HOLDFAST_DETAIL_TSAN ? 3 : 30); ++round) {
    in_child([&] {
      host_of<probe> own{probe_interface};
      EXPECT_TRUE(own.loader.load(path_of("a")));
    });
  }
  finished = true;
}
#endif

}  // namespace plugin_test
