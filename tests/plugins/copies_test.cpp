#include <csignal>
#include <support/fork.hpp>

#include "probes.hpp"

#if !defined(_WIN32)
#include <pthread.h>
#include <sys/resource.h>
#endif

#if defined(__linux__)
#include <sys/syscall.h>

namespace {
std::atomic<bool> file_system_has_locks{true};
}

// This stands in for the C library's, so that a test can have a file system without locks. glibc declares
// such calls noexcept, and musl does not.
extern "C" int flock(int fd, int operation) noexcept(noexcept(::syscall(0))) {
  if (file_system_has_locks) return static_cast<int>(::syscall(SYS_flock, fd, operation));
  errno = ENOLCK;
  return -1;
}
#endif

namespace plugin_test {

namespace os = holdfast::detail::os;

class Copies : public Probes {
 protected:
  [[nodiscard]] paths copies() const {
    paths found;
    for (const auto& entry : fs::recursive_directory_iterator{folder.path()}) {
      if (entry.path().extension() == ".copy") found.push_back(entry.path());
    }
    return found;
  }
};

TEST_F(Copies, CopyHasTheBytesThatRunUntilItsLibraryIsClosed) {
  SKIP_WITHOUT_UNLOADING();
  host.loader.load(put_probe("a"));
  const paths first = copies();
  ASSERT_EQ(first, paths{host.loader.loaded().at(0).mapped_path});
  host.loader.reload(put_probe("a", 2));
  EXPECT_TRUE(read_file(first[0]) == probe_bytes);
  EXPECT_EQ(private_copies(), 2);
  host.loader.collect();
  EXPECT_FALSE(fs::exists(first[0]));
  EXPECT_EQ(private_copies(), 1);
}

TEST_F(Copies, SweepLeavesACopyThatIsInUseHoweverOld) {
  host.loader.load(put_probe("a"));
  const fs::path copy = copies().at(0);
  if (!on_windows) fs::last_write_time(copy, fs::last_write_time(copy) - std::chrono::hours{1});
  host_of<probe> second{probe_interface};
  second.loader.load(put_probe("b"));
  EXPECT_TRUE(fs::exists(copy));
}

TEST_F(Copies, LoadInPlaceThatARenameOvertakesIsRefusedAndTheNextGivesTheNewVersion) {
  if (on_windows) GTEST_SKIP() << "Windows cannot rename a file over a mapped library";
  host_of<probe> in_place{probe_interface, holdfast::plugin_options{.private_copy = false}};
  const fs::path next = put_probe("next", 2);
  const when opening{moment::constructor, [&] {
                       if (fs::exists(next)) fs::rename(next, path_of("a"));
                     }};
  EXPECT_TRUE(raises(errc::load_failed, [&] { return in_place.loader.load(put_probe("a")); }, {"Try again"}));
  EXPECT_TRUE(in_place.loader.load(path_of("a")));
  EXPECT_EQ(in_place["a"].answer(), 2);
}

TEST_F(Copies, RenamesThatRaceReloadsInPlaceLeaveTheLastVersionServing) {
  if (on_windows) GTEST_SKIP() << "Windows cannot rename a file over a mapped library";
  constexpr int builds = 9;
  host_of<probe> in_place{probe_interface, holdfast::plugin_options{.private_copy = false}};
  const fs::path a = put_probe("a");
  std::atomic<bool> finished{false};
  support::run_threads(3, [&](int index) {
    if (index == 0) {
      for (int build = 2; build <= builds; ++build) fs::rename(put_probe("next", build), a);
      finished = true;
    }
    for (bool is_last = false; !is_last; in_place.loader.collect()) {
      is_last = finished;
      holdfast::status outcome;
      in_place.loader.reload(outcome, a);
      const bool was_overtaken =
          !is_last && outcome.message().find("changed while it was being read") != std::string::npos;
      EXPECT_TRUE(outcome.ok() || was_overtaken) << outcome.message();
    }
  });
  EXPECT_EQ(in_place["a"].answer(), builds);
}

TEST_F(Copies, FileUnderTheCopysNameThatIsCutShortIsNeverOpened) {
  SKIP_WITHOUT_UNLOADING();
  host.loader.load(put_probe("a"));
  const fs::path copy = copies().at(0);
  host.clear();
  write_file(copy, probe_bytes.substr(0, 5000));
  fs::permissions(copy, fs::perms::owner_all);
  host.loader.load(path_of("a"));
  EXPECT_EQ(host["a"].answer(), 1);
  EXPECT_NE(host.loader.loaded().at(0).mapped_path, copy);
  fs::remove(copy);
}

TEST_F(Copies, RacingLoadersShareOneCopyWhereThereAreNoLocks) {
  SKIP_WITHOUT_UNLOADING();
#if defined(__linux__)
  file_system_has_locks = false;
  host_of<probe> second{probe_interface};
  const fs::path a = put_probe("a");
  support::run_threads(2, [&](int index) { (index == 0 ? host : second).loader.load(a); });
  EXPECT_EQ(second["a"].statics, host["a"].statics);
  host.clear();
  EXPECT_EQ(private_copies(), 1);
  second.clear();
  file_system_has_locks = true;
#else
  GTEST_SKIP() << "these tests replace flock only on Linux";
#endif
}

TEST_F(Copies, LargeFileInPlaceThatWasTouchedIsTheSameVersion) {
  if (on_windows) GTEST_SKIP() << "on Windows only the time of writing tells two large files apart";
  host_of<probe> in_place{probe_interface, holdfast::plugin_options{.private_copy = false}};
  const fs::path a = put("a", read_file(put_probe("a")) + std::string(300'000, '\0'));
  in_place.loader.load(a);
  const void* const statics = in_place["a"].statics;
  fs::last_write_time(a, fs::last_write_time(a) - std::chrono::hours{1});
  in_place.loader.reload(a);
  EXPECT_EQ(in_place["a"].statics, statics);
}

TEST_F(Copies, DeletedCopyDoesNoHarm) {
  if (on_musl) GTEST_SKIP() << "musl needs the file even to open a library that it has mapped";
  if (on_windows) GTEST_SKIP() << "Windows cannot delete a mapped library";
  host.loader.load(put_probe("a"));
  fs::remove(copies().at(0));
  host_of<probe> second{"test.second/1"};
  second.loader.load(path_of("a"));
  EXPECT_EQ(second["a"].statics, host["a"].statics);
}

TEST_F(Copies, CopyFolderIsMadeAndThePluginsFolderIsLeftAlone) {
  const fs::path cache = folder.path() / "cache" / "copies";
  host_of<probe> cached{probe_interface, holdfast::plugin_options{.copy_folder = cache}};
  cached.loader.load(put_probe("a"));
  ASSERT_EQ(private_copies(), 1);
  EXPECT_EQ(copies()[0].parent_path(), cache);
  EXPECT_EQ(cached["a"].path, path_of("a"));
}

TEST_F(Copies, CopyFolderThatIsAFileIsNamed) {
  host_of<probe> cached{probe_interface, holdfast::plugin_options{.copy_folder = put("in the way", "")}};
  EXPECT_TRUE(raises(errc::load_failed, [&] { return cached.loader.load(put_probe("a")); }, {"in the way"}));
}

TEST_F(Copies, WithoutPrivateCopyTheFileItselfIsOpened) {
  host_of<probe> direct{probe_interface, holdfast::plugin_options{.private_copy = false}};
  host_of<probe> second{"test.second/1", holdfast::plugin_options{.private_copy = false}};
  direct.loader.load(put_probe("a"));
  second.loader.load(path_of("a"));
  EXPECT_EQ(support::names_in(folder.path()), paths{file_name("a")});
  EXPECT_EQ(second["a"].statics, direct["a"].statics);
#if defined(__GLIBC__)
  fs::rename(put_probe("next", 2), path_of("a"));
  direct.loader.reload(path_of("a"));
  EXPECT_EQ(direct["a"].answer(), 2);
  EXPECT_EQ(second["a"].answer(), 1);
#endif
}

TEST_F(Copies, ManyReloadsLeaveNoFileMappingOrDescriptor) {
  SKIP_WITHOUT_UNLOADING();
  // Under Wine that folder is its server's, which all running tests share.
  const auto descriptors = [] {
    return !on_windows && fs::exists("/proc/self/fd") ? support::names_in("/proc/self/fd").size() : 0;
  };
  host.loader.load(put_probe("a"));
  const auto before = std::tuple{private_copies(), folder.mappings(), descriptors()};
  for (int round = 0; round < 30; ++round) {
    host.loader.reload(round % 3 == 0 ? put_probe("a", round % 10) : path_of("a"));
    host.loader.collect();
  }
  EXPECT_EQ(std::tuple(private_copies(), folder.mappings(), descriptors()), before);
}

#if defined(_WIN32)
TEST_F(Copies, OtherProcessesAreNotTestedHere) {
  GTEST_SKIP() << "Windows has no fork, file size limit or pthread_cancel";
}
#else
TEST_F(Copies, CopySurvivesACrashAndALaterLoadSweepsIt) {
  put_probe("a");
  EXPECT_FALSE(support::holds_in_forked_child([&] { return host.loader.load(path_of("a")) && std::raise(SIGKILL); }));
  const paths left = copies();
  ASSERT_EQ(left.size(), 1U);
  host.loader.load(put_probe("b"));
  EXPECT_FALSE(fs::exists(left[0]));
}

TEST_F(Copies, NormalExitRemovesItsOwnCopiesAndNotThoseOfItsParent) {
  host.loader.load(put_probe("a"));
  const paths parents = copies();
  EXPECT_TRUE(support::holds_in_forked_child([&] {
    probe_loader{host.entries, probe_interface}.load(put_probe("b"));
    if (private_copies() == 2) std::exit(0);
    return false;
  }));
  EXPECT_EQ(copies(), parents);
}

TEST_F(Copies, CopyThatAForkedProcessOutlivedGoesWithALaterCollect) {
  SKIP_WITHOUT_UNLOADING();
  host.loader.load(put_probe("a"));
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(60);
    for (;;) ::pause();
  }
  ASSERT_GT(child, 0);
  host.clear();
  EXPECT_EQ(private_copies(), 1);
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
  host.loader.collect();
  EXPECT_EQ(private_copies(), 0);
}

TEST_F(Copies, CopyInUseStaysWhenNoDescriptorIsFree) {
  host.loader.load(put_probe("a"));
  const fs::path copy = copies().at(0);
  EXPECT_TRUE(support::holds_in_forked_child([&] {
    const rlimit none{0, 0};
    return !os::remove_if_unused(copy, true, {}) && ::setrlimit(RLIMIT_NOFILE, &none) == 0 &&
           !os::remove_if_unused(copy, true, {});
  }));
  EXPECT_TRUE(fs::exists(copy));
}

TEST_F(Copies, LoadersWithGlobalSymbolsShareAPluginThatHadToBeOpenedInPlace) {
  host_of<probe> in_place{probe_interface, holdfast::plugin_options{.private_copy = false, .global_symbols = true}};
  host_of<probe> copying{probe_interface, holdfast::plugin_options{.global_symbols = true}};
  in_place.loader.load(put_probe("a"));
  copying.loader.load(path_of("a"));
  EXPECT_EQ(copying["a"].statics, in_place["a"].statics);
  in_place.clear();
}

#if defined(__GLIBC__)
TEST_F(Copies, LoadWritesANewCopyIfThatOfALibraryThatWasResidentHasGone) {
  host.loader.load(put_probe("a"));
  const fs::path copy = copies().at(0);
  void* const keeping = ::dlopen(copy.c_str(), RTLD_NOW | RTLD_NOLOAD);
  host.loader.unload(path_of("a"));
  EXPECT_EQ(host.loader.collect().kept.size(), 1U);
  ::dlclose(keeping);
  fs::remove(copy);
  host.loader.load(path_of("a"));
  EXPECT_EQ(host["a"].answer(), 1);
}

TEST_F(Copies, RollbackInPlaceToAVersionThatStayedResidentForAWhileRunsThatVersion) {
  host_of<probe> in_place{probe_interface, holdfast::plugin_options{.private_copy = false}};
  in_place.loader.load(put_probe("a"));
  fs::create_hard_link(path_of("a"), path_of("backup"));
  void* const keeping = ::dlopen(path_of("a").c_str(), RTLD_NOW | RTLD_NOLOAD);
  fs::rename(put_probe("next", 2), path_of("a"));
  in_place.loader.reload(path_of("a"));
  EXPECT_EQ(in_place.loader.collect().kept.size(), 1U);
  ::dlclose(keeping);
  // From this call on, the plain name leads to the second version.
  ::dlclose(::dlopen(path_of("a").c_str(), RTLD_NOW | RTLD_NOLOAD));
  fs::rename(path_of("backup"), path_of("a"));
  in_place.loader.reload(path_of("a"));
  EXPECT_EQ(in_place["a"].answer(), 1);
}
#endif

TEST_F(Copies, CancellationWaitsUntilEachCallHasReturned) {
  put_probe("a");
  const when registering{moment::registration, [] { ::pthread_testcancel(); }};
  bool finished = false;
  std::function<void()> calls = [&] {
    host.loader.load(path_of("a"));
    host.loader.reload(path_of("a"));
    host.loader.load_directory(folder.path());
    host.loader.unload(path_of("a"));
    host.loader.sync_directory(folder.path());
    const bool has_closed = host.loader.collect().closed.size() == 2 || !can_unload_libraries;
    finished = has_closed && holdfast::inspect_plugin(path_of("a")).inspectable;
  };
  const auto run = [](void* work) -> void* {
    ::pthread_cancel(::pthread_self());
    (*static_cast<std::function<void()>*>(work))();
    ::pthread_testcancel();
    return nullptr;
  };
  pthread_t thread{};
  void* result = nullptr;
  ASSERT_EQ(::pthread_create(&thread, nullptr, run, &calls), 0);
  ASSERT_EQ(::pthread_join(thread, &result), 0);
  EXPECT_TRUE(finished);
  EXPECT_EQ(result, PTHREAD_CANCELED);
}
#endif

}  // namespace plugin_test
