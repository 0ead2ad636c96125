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
using holdfast::detail::mapping_table;

class Copies : public Probes {
 protected:
  [[nodiscard]] paths copies() const {
    paths found;
    for (const auto& entry : fs::recursive_directory_iterator{folder.path()}) {
      if (entry.path().extension() == ".copy") found.push_back(entry.path());
    }
    return found;
  }

  // What a load has made when it comes to the table. Every call asks for the same copy.
  mapping_table::mapping_ptr mapping_with_copy() {
    os::file source{put_probe("a"), os::file::mode::read};
    holdfast::detail::file_reader bytes{source};
    auto made = std::make_shared<holdfast::detail::mapping>();
    EXPECT_FALSE(made->copy.create(folder.path(), path_of("a"), 1, bytes, bytes.hash()));
    return made;
  }

  // Opens and closes the mapping, as far as the table can tell.
  void join_and_leave(const mapping_table::mapping_ptr& made) {
    mapping_table::membership own;
    holdfast::detail::close_actions none;
    ASSERT_EQ(table.join(made->key, made, {}, own), mapping_table::answer::joined);
    table.note_opened(own, this, false);
    table.begin_leaving(own, none);
    table.finish_leaving(own);
  }

  mapping_table table;
};

TEST_F(Copies, CopyHasTheBytesThatRunUntilItsLibraryIsClosed) {
  SKIP_WITHOUT_UNLOADING();
  host.loader.load(put_probe("a"));
  const paths first = copies();
  ASSERT_EQ(first.size(), 1U);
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

TEST_F(Copies, LoadInPlaceThatARenameOvertakesGivesTheNewVersion) {
  if (on_windows) GTEST_SKIP() << "Windows cannot rename a file over a mapped library";
  host_of<probe> in_place{probe_interface, holdfast::plugin_options{.private_copy = false}};
  const fs::path next = put_probe("next", 2);
  const when opening{moment::constructor, [&] {
                       if (fs::exists(next)) fs::rename(next, path_of("a"));
                     }};
  EXPECT_TRUE(in_place.loader.load(put_probe("a")));
  EXPECT_EQ(in_place["a"].answer(), 2);
}

TEST_F(Copies, RenamesThatRaceReloadsInPlaceRefuseNone) {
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
      EXPECT_TRUE(outcome.ok()) << outcome.message();
    }
  });
  EXPECT_EQ(in_place["a"].answer(), builds);
}

TEST_F(Copies, HalfWrittenCopyUnderTheSameNameIsNeverOpened) {
  SKIP_WITHOUT_UNLOADING();
  host.loader.load(put_probe("a"));
  const fs::path copy = copies().at(0);
  host.clear();
  write_file(copy, probe_bytes.substr(0, 5000));
  fs::permissions(copy, fs::perms::owner_all);
  host.loader.reload(put_probe("a"));
  EXPECT_EQ(host["a"].answer(), 1);
  EXPECT_EQ(copies(), paths{copy});
  EXPECT_TRUE(read_file(copy) == read_file(path_of("a"))) << "nobody held it, so it is written again";
}

TEST_F(Copies, LoadWaitsForTheCopyThatAnotherModuleIsWriting) {
  SKIP_WITHOUT_UNLOADING();
  host.loader.load(put_probe("a"));
  const paths shared = copies();
  const std::string bytes = read_file(path_of("a"));
  host.clear();
  os::file copy{shared.at(0), os::file::mode::create_private};
  ASSERT_EQ(os::try_lock(copy, false), os::lock_outcome::taken);
  copy.write(bytes.substr(0, 5000));
  support::run_threads(2, [&](int index) {
    if (index == 0) return static_cast<void>(host.loader.load(path_of("a")));
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
    copy.write(bytes.substr(5000));
    copy.close();
  });
  EXPECT_EQ(copies(), shared);
  EXPECT_EQ(host["a"].answer(), 1);
}

TEST_F(Copies, DiscardedCopyThatAnotherStillHeldGoesWithALaterCollect) {
  const auto made = mapping_with_copy();
  os::shared_file_lock other;
  ASSERT_FALSE(other.acquire(made->copy.path(), [](os::file&) { return true; }));
  table.discard(made);
  EXPECT_EQ(private_copies(), 1);
  other.release();
  table.remove_unmapped_copies();
  EXPECT_EQ(private_copies(), 0);
}

TEST_F(Copies, LoserOfARaceLeavesTheWinnersCopyWhereThereAreNoLocks) {
#if defined(__linux__)
  file_system_has_locks = false;
  const auto winner = mapping_with_copy();
  const auto loser = mapping_with_copy();
  EXPECT_NE(loser->copy.path(), winner->copy.path());
  join_and_leave(winner);
  table.discard(loser);
  EXPECT_EQ(private_copies(), 1);
  table.forget_if_unmapped(winner, [](const void*) { return false; });
  file_system_has_locks = true;
#else
  GTEST_SKIP() << "these tests replace flock only on Linux";
#endif
}

TEST_F(Copies, AnswerThatALaterLoadOutdatedRemovesNoCopy) {
  const auto made = mapping_with_copy();
  join_and_leave(made);
  table.forget_if_unmapped(made, [&](const void*) {
    join_and_leave(made);
    EXPECT_FALSE(table.forget_if_unmapped(made, [](const void*) { return true; }));
    return false;
  });
  EXPECT_EQ(private_copies(), 1);
  table.forget_if_unmapped(made, [](const void*) { return false; });
}

TEST_F(Copies, ExitKeepsTheRecordOfAResidentLibraryOnlyWhileALoaderHasIt) {
  auto made = mapping_with_copy();
  join_and_leave(made);
  EXPECT_FALSE(table.forget_if_unmapped(made, [](const void*) { return true; }));
  table.remove_all_copies();
  EXPECT_TRUE(table.contains({}));
  made.reset();
  table.remove_all_copies();
  EXPECT_FALSE(table.contains({}));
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
    return !os::remove_if_unused(copy, true) && ::setrlimit(RLIMIT_NOFILE, &none) == 0 &&
           !os::remove_if_unused(copy, true);
  }));
  EXPECT_TRUE(fs::exists(copy));
}

TEST_F(Copies, PluginLoadsInPlaceWhenNoCopyCanBeWritten) {
  put_probe("a");
  EXPECT_TRUE(support::holds_in_forked_child([&] {
    // The write fails part of the way through, as on a full disk.
    const rlimit limit{4096, 4096};
    std::signal(SIGXFSZ, SIG_IGN);
    return ::setrlimit(RLIMIT_FSIZE, &limit) == 0 && host.loader.load(path_of("a")) && host["a"].answer() == 1 &&
           private_copies() == 0;
  }));
  EXPECT_TRUE(os::is_unwritable(std::make_error_code(std::errc::no_space_on_device)));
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
