#include "probes.hpp"

#if defined(__linux__)
#include <sys/inotify.h>
#include <unistd.h>
#endif

namespace plugin_test {

class Sync : public Probes {
 protected:
  // Such as "+a ~b -c !d", for loaded, reloaded, unloaded and failed.
  template <class Loader>
  std::string sync(Loader& by) {
    const holdfast::sync_report report = by.sync_directory(folder.path());
    std::string text;
    const auto add = [&](char sign, const fs::path& path) {
      EXPECT_EQ(path.parent_path(), folder.path());
      text += (text.empty() ? "" : " ") + (sign + path.stem().string());
    };
    for (const fs::path& each : report.loaded) add('+', each);
    for (const fs::path& each : report.reloaded) add('~', each);
    for (const fs::path& each : report.unloaded) add('-', each);
    for (const auto& each : report.failed) {
      add('!', each.path);
      EXPECT_NE(each.status.message().find(each.path.filename().string()), std::string::npos);
    }
    return text;
  }
  std::string sync() { return sync(host.loader); }

  // Deploys libx.so.1 and libx.so.2, and points libx.so at the first.
  void deploy_versions(const char* first, const char* second) {
    write_file(folder.path() / "libx.so.1", built(first));
    write_file(folder.path() / "libx.so.2", built(second));
    point_at("libx.so.1");
  }

  void point_at(const char* target) {
    fs::create_symlink(target, folder.path() / "next");
    fs::rename(folder.path() / "next", link);
  }

  const fs::path link = folder.path() / "libx.so";
};

TEST_F(Sync, FollowsFilesThatAreAddedRebuiltBrokenAndDeleted) {
  EXPECT_EQ(sync(), "");
  put_probe("a");
  put_probe("b");
  EXPECT_EQ(sync(), "+a +b");
  EXPECT_EQ(sync(), "");

  put_probe("a", 2);
  put("b", probe_bytes.substr(0, 5000));
  put_probe("c");
  EXPECT_EQ(sync(), "+c ~a !b");
  EXPECT_EQ(host["a"].answer(), 2);
  EXPECT_EQ(host["b"].answer(), 1);
  EXPECT_EQ(sync(), "");

  put_probe("b", 3);
  fs::remove(path_of("a"));
  EXPECT_EQ(sync(), "~b -a");
  EXPECT_EQ(host["b"].answer(), 3);
  EXPECT_FALSE(host.entries.contains("a"));
  EXPECT_EQ(constructed, 5);
}

TEST_F(Sync, SeesEveryRewriteEvenWithTheSameSizeAndTime) {
  const auto time = fs::last_write_time(put_probe("a"));
  EXPECT_EQ(sync(), "+a");
  for (int build = 2; build <= 9; ++build) {
    put_probe("a", build);
    if (!on_windows) fs::last_write_time(path_of("a"), time);
    EXPECT_EQ(sync(), "~a");
    EXPECT_EQ(host["a"].answer(), build);
  }
}

TEST_F(Sync, ChangeOfPermissionsReloadsNothing) {
  put_probe("a");
  EXPECT_EQ(sync(), "+a");
  fs::permissions(path_of("a"), fs::perms::owner_all);
  EXPECT_EQ(sync(), "");
}

TEST_F(Sync, FailedFileIsTriedAgainOnceAnythingInTheFolderChanges) {
  host_data.what = behaviour::declines;
  deploy("codec_1");
  EXPECT_EQ(sync(loader), "!codec");
  host_data.what = behaviour::normal;
  write_file(folder.path() / "licence.txt", "paid");
  EXPECT_EQ(sync(loader), "+codec");
}

// The times are lower bounds, so a slow machine cannot fail it.
TEST_F(Sync, FailedFileIsTriedAgainAtDoublingIntervalsAndReportedOnce) {
  using std::chrono::steady_clock;
  host_data.what = behaviour::declines;
  deploy("codec_1");
  std::vector<steady_clock::time_point> tries;
  const when registering{moment::registration, [&] {
                           tries.push_back(steady_clock::now());
                           if (tries.size() == 3) host_data.what = behaviour::normal;
                         }};
  EXPECT_EQ(sync(loader), "!codec");
  std::string reported;
  while (tries.size() < 3) {
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
    reported += sync(loader);
  }
  EXPECT_EQ(reported, "+codec");
  EXPECT_GE(tries[1] - tries[0], std::chrono::milliseconds{100});
  EXPECT_GE(tries[2] - tries[1], std::chrono::milliseconds{200});
}

TEST_F(Sync, FileWithANewVersionInItsNameReplacesTheOldInOneTransaction) {
  deploy("codec_1", "x-1.2.14");
  sync(loader);
  fs::remove(path_of("x-1.2.14"));
  write_file(path_of("x-1.2.15"), patched(built("codec_2"), '\0' + std::string{"1.2"} + '\0', "1.3", 1));
  put("a broken one", "");
  EXPECT_EQ(sync(loader), "+x-1.2.15 -x-1.2.14 !a broken one");
  EXPECT_EQ(events, 2);
  EXPECT_TRUE(codecs.contains({"h264", "1.3"}) && !codecs.contains({"h264", "1.2"}));
}

TEST_F(Sync, ReplacementThatAnotherRequiresCommitsFirst) {
  if (on_windows) GTEST_SKIP() << "it needs two names of a library with one stem";
  put_probe("b");
  sync();
  fs::remove(path_of("b"));
  write_file(folder.path() / "b.SO", as_build(probe_bytes, 2));
  put_probe("c", 1, "b.SO");
  std::vector<std::size_t> sizes;
  const auto listening = host.entries.subscribe([&](const auto&, const auto& after) { sizes.push_back(after.size()); });
  EXPECT_EQ(sync(), "+b +c -b");
  EXPECT_EQ(sizes, (std::vector<std::size_t>{1, 2}));
  EXPECT_EQ(host["b"].answer(), 2);
}

TEST_F(Sync, LibraryThatAPluginLinksOrRequiresIsNoFailure) {
  write_file(folder.path() / HELPER_FILE, helper_bytes(2));
  deploy("helped", "z");
  deploy("foreign", "b");
  deploy("foreign", "stray");
  put_probe("c", 1, file_name("b"));
  EXPECT_EQ(sync(), "+c +z !stray");
  put_probe("d");
  EXPECT_EQ(sync(), "+d");
}

TEST_F(Sync, FileThatItsOldVersionKeptOutLoadsOnceThatIsCollected) {
  SKIP_WITHOUT_UNLOADING();
  host_of<probe> global{probe_interface, holdfast::plugin_options{.global_symbols = true}};
  put_probe("a");
  EXPECT_EQ(sync(global.loader), "+a");
  put_probe("a", 2);
  EXPECT_EQ(sync(global.loader), "!a");
  global.loader.unload(path_of("a"));
  EXPECT_EQ(sync(global.loader), "");
  global.loader.collect();
  EXPECT_EQ(sync(global.loader), "+a");
  EXPECT_EQ(global["a"].answer(), 2);
}

TEST_F(Sync, TriesAgainOnceTheOldVersionIsGoneEvenIfAnotherLoaderHasTheNewOne) {
  SKIP_WITHOUT_UNLOADING();
  SKIP_WITHOUT_SONAMES();
  host_of<probe> first{probe_interface, holdfast::plugin_options{.global_symbols = true}};
  host_of<probe> second{probe_interface, holdfast::plugin_options{.global_symbols = true}};
  put_probe("a");
  for (auto* each : {&first, &second}) EXPECT_EQ(sync(each->loader), "+a");
  put_probe("a", 2);
  for (auto* each : {&first, &second}) EXPECT_EQ(sync(each->loader), "!a");
  for (auto* each : {&first, &second}) each->clear();
  for (auto* each : {&first, &second}) EXPECT_EQ(sync(each->loader), "+a");
}

TEST_F(Sync, BrokenFileIsReportedOnceUntilItIsWrittenAgain) {
  put_probe("a");
  EXPECT_EQ(sync(), "+a");
  put("a", "broken");
  EXPECT_EQ(sync(), "!a");
  host.clear();
  put_probe("b");
  EXPECT_EQ(sync(), "+b");
  put("a", "broken anew");
  EXPECT_EQ(sync(), "!a");
}

TEST_F(Sync, RequirementThatArrivesLaterBringsInItsDependantAndBothAreReported) {
  put_probe("a", 1, file_name("b"));
  EXPECT_EQ(sync(), "!a");
  put_probe("b");
  EXPECT_EQ(sync(), "+a +b");
}

TEST_F(Sync, RequirementIsReloadedBeforeItsDependant) {
  SKIP_WITHOUT_UNLOADING();
  put_probe("a", 1, file_name("b"));
  put_probe("b");
  sync();
  put_probe("a", 2, file_name("b"));
  put_probe("b", 2);
  EXPECT_EQ(sync(), "~a ~b");
  EXPECT_EQ(host.loader.collect().closed.size(), 2U);
}

TEST_F(Sync, IdsMayMoveToARenamedFileOrToAnotherPlugin) {
  deploy("codec_1", "z");
  sync(loader);
  fs::rename(path_of("z"), path_of("b"));
  deploy("version_1", "a");
  EXPECT_EQ(sync(loader), "+a +b -z");
  deploy("codec_2", "a");
  write_file(path_of("b"), patched(built("version_1"), "mpeg", "mp4v"));
  EXPECT_EQ(sync(loader), "~a ~b");
  EXPECT_EQ(serving_build(), 2);
}

TEST_F(Sync, TakesOverWhatWasLoadedByHandAndLeavesOtherPluginsAlone) {
  const scratch_folder elsewhere;
  write_file(elsewhere.path() / file_name("far"), probe_bytes);
  write_file(folder.path() / "odd.plugin", probe_bytes);
  host.loader.load(elsewhere.path() / file_name("far"));
  host.loader.load(folder.path() / "odd.plugin");
  host.loader.load(put_probe("a"));
  host.loader.load(put_probe("b"));
  fs::remove(elsewhere.path() / file_name("far"));
  fs::remove(path_of("b"));
  EXPECT_EQ(sync(), "-b");
  host.loader.unload(path_of("a"));
  EXPECT_EQ(sync(), "+a");
  fs::remove(path_of("a"));
  EXPECT_EQ(host.loader.sync_directory(folder.path() / "." / "").unloaded.size(), 1U);
  host.clear();
}

TEST_F(Sync, FolderThatCannotBeReadUnloadsNothing) {
  const fs::path inner = folder.path() / "inner";
  fs::create_directory(inner);
  write_file(inner / file_name("a"), probe_bytes);
  host_of<probe> cached{probe_interface, holdfast::plugin_options{.copy_folder = folder.path()}};
  cached.loader.sync_directory(inner);
  fs::remove_all(inner);
  EXPECT_TRUE(raises(errc::load_failed, [&] { return cached.loader.sync_directory(inner); }, {"folder", "inner"}));
  EXPECT_EQ(cached["a"].answer(), 1);
}

TEST_F(Sync, RacingCallsReloadAChangedFileOnce) {
  put_probe("a");
  sync();
  put_probe("a", 2);
  support::run_threads(4, [&](int) { sync(); });
  EXPECT_EQ(host["a"].answer(), 2);
  EXPECT_EQ(host.entries.generation(), 2U);
}

TEST_F(Sync, WatcherThatSyncsOnEachEventSettles) {
#if defined(__linux__)
  const int watcher = ::inotify_init1(IN_NONBLOCK);
  ASSERT_GE(::inotify_add_watch(watcher, folder.path().c_str(),
                                IN_CREATE | IN_DELETE | IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB),
            0);
  const auto has_events = [&] {
    bool any = false;
    for (char buffer[4096]; ::read(watcher, buffer, sizeof buffer) > 0;) any = true;
    return any;
  };
  // One that fails only once it is open has a copy written and removed at each try. Those come at growing intervals.
  host.entries.add("taken", probe{});
  put_probe("taken");
  for (int build = 1; build <= 2; ++build) {
    put_probe("a", build);
    int calls = 0;
    for (; has_events() && calls < 10; ++calls) {
      sync();
      host.loader.collect();
    }
    EXPECT_LT(calls, 10);
    EXPECT_EQ(host["a"].answer(), build);
  }
  ::close(watcher);
#else
  GTEST_SKIP() << "it watches with inotify";
#endif
}

TEST_F(Sync, LinkThatIsPointedAtTheNextVersionIsOnePlugin) {
  SKIP_WITHOUT_LINKS();
  deploy_versions("codec_1", "codec_2");
  EXPECT_EQ(sync(loader), "+libx");
  point_at("libx.so.2");
  EXPECT_EQ(sync(loader), "~libx");
  EXPECT_EQ(serving_build(), 2);
  fs::remove(folder.path() / "libx.so.1");
  EXPECT_EQ(sync(loader), "");
  ASSERT_EQ(loader.loaded().size(), 1U);
  EXPECT_EQ(loader.loaded()[0].path, link);
}

TEST_F(Sync, LinkThatIsPointedAtABrokenVersionLeavesTheOldServing) {
  SKIP_WITHOUT_LINKS();
  deploy_versions("codec_1", "absent");
  sync(loader);
  point_at("libx.so.2");
  EXPECT_EQ(sync(loader), "!libx");
  EXPECT_EQ(serving_build(), 1);
}

TEST_F(Sync, LoadDirectoryAndReloadAlsoKeepALinkAsOnePlugin) {
  SKIP_WITHOUT_LINKS();
  deploy_versions("codec_1", "codec_2");
  EXPECT_TRUE(loader.load_directory(folder.path()).failed.empty());
  point_at("libx.so.2");
  EXPECT_TRUE(loader.load_directory(folder.path()).failed.empty());
  loader.reload(link);
  EXPECT_EQ(serving_build(), 2);
  EXPECT_EQ(loader.loaded().size(), 1U);
}

TEST_F(Sync, LinkNamesItsPluginEvenIfBothVersionsWereLoadedByTheirOwnNames) {
  SKIP_WITHOUT_LINKS();
  deploy_versions("version_1", "codec_2");
  for (const char* name : {"libx.so.1", "libx.so.2", "libx.so"}) loader.load(folder.path() / name);
  point_at("libx.so.2");
  loader.reload(link);
  ASSERT_EQ(loader.loaded().size(), 1U);
  EXPECT_EQ(codecs.size(), 3U);
  EXPECT_TRUE(loader.unload(link));
}

}  // namespace plugin_test
