#include <atomic>
#include <chrono>
#include <exception>
#include <numeric>
#include <sstream>
#include <stdexcept>

#include "fixtures.hpp"

namespace registry_tests {
namespace {

// The lines that `work` prints on stderr.
std::vector<std::string> lines_printed_by(const std::function<void()>& work) {
  testing::internal::CaptureStderr();
  work();
  std::istringstream text{testing::internal::GetCapturedStderr()};
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

// Runs `work` from inside a listener's call, so that all of its changes queue. It writes once itself.
void behind_a_call(numbers& registry, const std::function<void()>& work) {
  bool has_run = false;
  const auto stalling = on_change(registry, [&] {
    if (!std::exchange(has_run, true)) work();
  });
  registry.replace("a", 0);
}

void count_up(numbers& registry, int first, int last) {
  for (int value = first; value <= last; ++value) registry.replace("a", value);
}

TEST(Listeners, HearEachLaterChangeOnceItIsVisible) {
  numbers registry;
  registry.add("a", 1);
  std::vector<std::string> seen;
  auto watching = on_change(registry, [&] { seen.push_back(listing(registry)); });
  registry.add("b", 2);
  registry.remove("a");
  watching.reset();
  registry.remove("b");
  EXPECT_EQ(seen, (std::vector<std::string>{"a=1 b=2", "b=2"}));
}

TEST(Listeners, MayChangeTheRegistryAndAllHearInOrder) {
  numbers registry;
  std::vector<std::string> log;
  std::vector<std::string> late_log;
  holdfast::subscription late;
  const auto writing = on_change(registry, [&] {
    if (late) return;
    registry.add("b", 2);
    late = record_changes(registry, late_log);
    registry.remove("a");
  });
  const auto watching = record_changes(registry, log);
  registry.add("a", 1);
  EXPECT_EQ(log, (std::vector<std::string>{" -> a=1", "a=1 -> a=1 b=2", "a=1 b=2 -> b=2"}));
  EXPECT_EQ(late_log, std::vector<std::string>{"a=1 b=2 -> b=2"});
}

TEST(Listeners, MayUnsubscribeThemselvesAndOthers) {
  numbers registry;
  std::vector<std::string> log;
  holdfast::subscription self;
  holdfast::subscription other;
  self = on_change(registry, [&, captured = with_destructor(0, [&] { log.emplace_back("destroyed"); })] {
    registry.replace("queued", 1);
    self.reset();
    other.reset();
    log.emplace_back("returning");
  });
  other = record_changes(registry, log);
  registry.add("a", 1);
  EXPECT_EQ(log, (std::vector<std::string>{"returning", "destroyed"}));
}

TEST(Listeners, MayDestroyTheRegistry) {
  auto registry = std::make_unique<numbers>();
  std::vector<std::string> log;
  const auto destroying = on_change(*registry, [&] { registry.reset(); });
  const auto watching = record_changes(*registry, log);
  registry->add("a", 1);
  EXPECT_EQ(log, std::vector<std::string>{" -> a=1"});
}

TEST(Listeners, ThatThrowUndoNothingSilenceNobodyAndKeepTheFirstException) {
  numbers registry;
  std::vector<std::string> log;
  int calls = 0;
  const auto throwing = on_change(registry, [&] {
    if (++calls == 1) throw std::runtime_error{"first"};
    throw std::logic_error{"later"};
  });
  const auto watching = record_changes(registry, log);
  registry.add("a", 1);
  registry.add("b", 2);
  EXPECT_EQ(log, (std::vector<std::string>{" -> a=1", "a=1 -> a=1 b=2"}));
  EXPECT_EQ(calls, 2);
  const std::exception_ptr thrown = throwing.take_exception();
  ASSERT_TRUE(thrown);
  EXPECT_THROW(std::rethrow_exception(thrown), std::runtime_error);
  EXPECT_FALSE(throwing.take_exception());
}

TEST(Listeners, WhoseExceptionsAreTakenPrintNothing) {
  const auto lines = lines_printed_by([] {
    numbers registry;
    const auto throwing = on_change(registry, [] { throw std::runtime_error{"taken"}; });
    for (int value = 0; value < 2; ++value) {
      registry.replace("a", value);
      EXPECT_TRUE(throwing.take_exception());
    }
  });
  EXPECT_EQ(lines, std::vector<std::string>{});
}

TEST(Listeners, PrintOneLineForEachExceptionThatNobodyCanTake) {
  numbers registry;
  int calls = 0;
  const auto fail = [&] { throw std::runtime_error{numbered(++calls) + "\nmore text"}; };
  const auto expect_reported = [](int call, const std::function<void()>& work) {
    const auto lines = lines_printed_by(work);
    ASSERT_EQ(lines.size(), 1U);
    EXPECT_NE(lines[0].find("take_exception(): " + numbered(call)), std::string::npos) << lines[0];
  };
  auto throwing = on_change(registry, fail);
  expect_reported(2, [&] { count_up(registry, 1, 2); });
  expect_reported(1, [&] { throwing.reset(); });
  throwing = on_change(registry, [&] {
    throwing.reset();
    fail();
  });
  expect_reported(3, [&] { registry.replace("a", 3); });
  throwing = on_change(registry, fail);
  registry.replace("a", 4);
  expect_reported(4, [&] { throwing.release(); });
  expect_reported(5, [&] { registry.replace("a", 5); });
}

TEST(Listeners, ThatThrowNoStandardExceptionAreReportedToo) {
  numbers registry;
  on_change(registry, [] { throw 1; }).release();
  EXPECT_EQ(lines_printed_by([&] { registry.add("a", 1); }).size(), 1U);
}

TEST(Listeners, AreCalledInTheOrderOfSubscribingWhicheverHaveEnded) {
  numbers registry;
  std::string log;
  std::vector<holdfast::subscription> all;
  const auto subscribe = [&](char name) { all.push_back(on_change(registry, [&log, name] { log += name; })); };
  for (const char name : {'a', 'b', 'c', 'd', 'e'}) subscribe(name);
  for (const std::size_t ended : {2U, 0U, 4U}) all[ended].reset();
  subscribe('f');
  registry.add("a", 1);
  EXPECT_EQ(log, "bdf");
}

TEST(Listeners, ThatAreReleasedStayUntilTheRegistryEnds) {
  int calls = 0;
  bool ended = false;
  {
    numbers registry;
    on_change(registry, [&, captured = with_destructor(0, [&] { ended = true; })] { ++calls; }).release();
    registry.add("a", 1);
    EXPECT_FALSE(ended);
  }
  EXPECT_TRUE(ended);
  EXPECT_EQ(calls, 1);
}

TEST(Listeners, ThatAreSlowHoldUpNoOtherWriter) {
  numbers registry;
  support::latch inside;
  support::latch written;
  std::atomic<int> calls{0};
  const auto slow = on_change(registry, [&] {
    ++calls;
    inside.count_down();
    written.wait();
  });
  std::thread first{[&] { registry.add("a", 1); }};
  inside.wait();
  registry.add("b", 2);
  EXPECT_EQ(calls, 1);
  written.count_down();
  first.join();
  EXPECT_EQ(calls, 2);
}

TEST(Listeners, AreWaitedForWhenTheirSubscriptionEnds) {
  numbers registry;
  support::latch inside;
  support::latch ending;
  std::atomic<bool> returned{false};
  auto watching = on_change(registry, [&] {
    inside.count_down();
    ending.wait();
    // Gives a reset() that does not wait the time to show it, and the one that does something to block.
    for (int round = 0; round < 100; ++round) {
      registry.replace("b", round);
      std::this_thread::yield();
    }
    returned = true;
  });
  const support::joining_thread writer{[&] { registry.add("a", 1); }};
  inside.wait();
  ending.count_down();
  watching.reset();
  EXPECT_TRUE(returned);
}

TEST(ListenersDeathTest, AbortWhenTheirSubscriptionEndsInsideUpdate) {
  numbers registry;
  auto watching = on_change(registry, [] {});
  EXPECT_DEATH(registry.update([&](auto& /*tx*/) { watching.reset(); }), "subscription ended inside");
}

TEST(QueuedChanges, UpToTheBoundAreEachHeardAndNothingIsPrinted) {
  numbers registry;
  std::vector<std::string> log;
  const auto watching = record_changes(registry, log);
  EXPECT_TRUE(lines_printed_by([&] { behind_a_call(registry, [&] { count_up(registry, 1, 1024); }); }).empty());
  EXPECT_EQ(log.size(), 1025U);
  EXPECT_EQ(log.back(), "a=1023 -> a=1024");
}

TEST(QueuedChanges, PastTheBoundMergeIntoTheLastWhichIsReportedOnce) {
  numbers registry;
  std::vector<std::string> log;
  const auto watching = record_changes(registry, log);
  const auto overflow = [&] {
    behind_a_call(registry, [&] {
      count_up(registry, 1, 1030);
      registry.replace("b", 1);
    });
  };
  const auto lines = lines_printed_by(overflow);
  ASSERT_EQ(lines.size(), 1U);
  EXPECT_NE(lines[0].find("1,024 changes behind"), std::string::npos) << lines[0];
  ASSERT_EQ(log.size(), 1025U);
  EXPECT_EQ(log[1023], "a=1022 -> a=1023");
  EXPECT_EQ(log[1024], "a=1023 -> a=1030 b=1");
  EXPECT_TRUE(lines_printed_by(overflow).empty());
}

TEST(QueuedChanges, ThatMergedAreHeardFromWhereEachListenerSubscribed) {
  numbers registry;
  std::vector<std::string> logs[4];
  holdfast::subscription late[4];
  behind_a_call(registry, [&] {
    count_up(registry, 1, 1022);
    late[0] = record_changes(registry, logs[0]);
    count_up(registry, 1023, 1025);
    late[1] = record_changes(registry, logs[1]);
    late[2] = record_changes(registry, logs[2]);
    count_up(registry, 1026, 1027);
    late[2].reset();
    late[3] = record_changes(registry, logs[3]);
  });
  EXPECT_EQ(logs[0], (std::vector<std::string>{"a=1022 -> a=1023", "a=1023 -> a=1027"}));
  EXPECT_EQ(logs[1], std::vector<std::string>{"a=1025 -> a=1027"});
  EXPECT_TRUE(logs[2].empty());
  EXPECT_TRUE(logs[3].empty());
}

TEST(QueuedChanges, TakeNoMoreMemoryBehindASlowListenerThoughOthersComeAndGo) {
  int ended = 0;
  numbers registry;
  support::latch called;
  support::latch written;
  const auto slow = on_change(registry, [&] {
    called.count_down();
    while (!written.try_wait()) std::this_thread::sleep_for(std::chrono::milliseconds{1});
  });
  const support::joining_thread delivering{[&] { registry.add("a", 0); }};
  called.wait();
  const auto blocks_kept_after = [&](int writes) {
    for (int value = 0; value < writes; ++value) {
      const auto brief = on_change(registry, [] {});
      registry.replace("a", with_destructor(value, [&ended] { ++ended; }));
    }
    registry.remove("a");
    const support::allocation_totals totals = support::allocations_so_far();
    return totals.calls - totals.frees;
  };
  const std::size_t when_full = blocks_kept_after(1100);
  ended = 0;
  EXPECT_EQ(blocks_kept_after(3000), when_full);
  EXPECT_EQ(ended, 3000);
  written.count_down();
}

TEST(QueuedChanges, LetEveryWriteReturnThoughAnotherThreadNeverStopsWriting) {
  numbers registry;
  std::atomic<int> returned[2] = {};
  const auto have_all_returned = [&] { return returned[0] >= 5 && returned[1] >= 5; };
  std::atomic<int> turns[2] = {};
  std::atomic<std::thread::id> first_writer{};
  std::uint64_t heard = 0;
  const auto slow = registry.subscribe(change_handler{[&](const auto& before, const auto& after) {
    EXPECT_EQ(before.generation(), std::exchange(heard, after.generation()));
    if (have_all_returned()) return;
    ++turns[std::this_thread::get_id() == first_writer.load() ? 0 : 1];
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  }});
  support::run_threads(2, [&](int thread) {
    if (thread == 0) first_writer = std::this_thread::get_id();
    // Only the writes that delivered count, since the others return in any case.
    while (!have_all_returned()) {
      const int before = turns[thread];
      registry.replace("a", thread);
      if (turns[thread] != before) ++returned[thread];
    }
  });
  EXPECT_EQ(heard, registry.generation());
}

TEST(LatestOnly, MergesWhatCameDuringACallWhileOtherListenersHearEachChange) {
  numbers registry;
  std::vector<std::string> merged;
  std::vector<std::string> each;
  const auto latest =
      registry.subscribe(holdfast::latest_only, change_handler{[&](const auto& before, const auto& after) {
                           merged.push_back(listing(before) + " -> " + listing(after));
                           for (int value = 2; merged.size() == 1 && value <= 4; ++value) registry.replace("a", value);
                         }});
  const auto every = record_changes(registry, each);
  registry.add("a", 1);
  registry.remove("a");
  EXPECT_EQ(merged, (std::vector<std::string>{" -> a=1", "a=1 -> a=4", "a=4 -> "}));
  EXPECT_EQ(each, (std::vector<std::string>{" -> a=1", "a=1 -> a=2", "a=2 -> a=3", "a=3 -> a=4", "a=4 -> "}));
}

TEST(LatestOnly, KeepsNoValueThatCameAndWentBehindASlowListener) {
  numbers registry;
  support::latch called;
  support::latch written;
  int calls = 0;
  const auto latest = registry.subscribe(holdfast::latest_only, change_handler{[&](const auto&, const auto&) {
                                           if (++calls == 1) called.count_down();
                                           written.wait();
                                         }});
  support::joining_thread delivering{[&] { registry.add("a", 0); }};
  called.wait();
  int ended = 0;
  // The destructor subscribes, which it could not under the registry's lock.
  const auto count_the_end = [&] { ended += on_change(registry, [] {}) ? 1 : 0; };
  for (int value = 1; value <= 100; ++value) {
    const auto brief = registry.subscribe(holdfast::latest_only, change_handler{[](const auto&, const auto&) {}});
    registry.replace("a", with_destructor(value, count_the_end));
  }
  EXPECT_EQ(ended, 99);
  registry.remove("a");
  written.count_down();
  delivering.join();
  EXPECT_EQ(calls, 2);
}

TEST(LatestOnly, StartsWhereEachListenerSubscribedAndPrintsNothing) {
  numbers registry;
  std::vector<std::string> log;
  const change_handler note = [&](const auto& before, const auto& after) {
    log.push_back(listing(before) + " -> " + listing(after));
  };
  const auto early = registry.subscribe(holdfast::latest_only, note);
  holdfast::subscription late;
  const auto subscribe_between_writes = [&] {
    registry.replace("a", 1);
    late = registry.subscribe(holdfast::latest_only, note);
    count_up(registry, 2, 3);
  };
  EXPECT_TRUE(lines_printed_by([&] { behind_a_call(registry, subscribe_between_writes); }).empty());
  EXPECT_EQ(log, (std::vector<std::string>{" -> a=3", "a=1 -> a=3"}));
}

TEST(LatestOnly, HoldsUpNoOrdinaryListener) {
  numbers registry;
  support::latch called;
  support::latch written;
  const auto latest = registry.subscribe(holdfast::latest_only, change_handler{[&](const auto&, const auto&) {
                                           if (!called.try_wait()) called.count_down();
                                           written.wait();
                                         }});
  int heard = 0;
  const auto every = on_change(registry, [&] { ++heard; });
  int ended = 0;
  const support::joining_thread delivering{[&] { registry.add("a", 0); }};
  called.wait();
  for (int value = 1; value <= 100; ++value) registry.replace("a", with_destructor(value, [&] { ++ended; }));
  registry.remove("a");
  EXPECT_EQ(heard, 102);
  EXPECT_EQ(ended, 100);
  written.count_down();
}

TEST(LatestOnly, LetsAWriteReturnThoughChangesComeDuringEveryCall) {
  numbers registry;
  const auto this_thread = std::this_thread::get_id();
  support::latch called;
  std::atomic<int> writes{0};
  std::atomic<bool> returned{false};
  std::uint64_t heard = 0;
  const auto latest =
      registry.subscribe(holdfast::latest_only, change_handler{[&](const auto& before, const auto& after) {
                           EXPECT_EQ(before.generation(), heard);
                           if (std::exchange(heard, after.generation()) == 0) called.count_down();
                           if (std::this_thread::get_id() != this_thread) return;
                           support::wait_until([&, wanted = writes + 2] { return writes >= wanted; });
                         }});
  support::joining_thread other{[&] {
    called.wait();
    for (; !returned; ++writes) {
      registry.replace("b", 2);
      std::this_thread::yield();
    }
  }};
  registry.add("a", 1);
  returned = true;
  other.join();
  EXPECT_EQ(heard, registry.generation());
}

TEST(LatestOnly, HearsTheLastChangeWhenNoWriterTakesOver) {
  numbers registry;
  std::vector<int> heard;
  const auto latest =
      registry.subscribe(holdfast::latest_only, change_handler{[&](const auto&, const auto& after) {
                           heard.push_back(after.at("a"));
                           if (heard.back() == 40) return;
                           support::joining_thread{[&] { registry.replace("a", heard.back() + 1); }}.join();
                         }});
  registry.add("a", 1);
  std::vector<int> every(40);  // So many that pauses which doubled after every call would never end.
  std::iota(every.begin(), every.end(), 1);
  EXPECT_EQ(heard, every);
}

TEST(LatestOnly, NeverNestsWithAnOrdinaryListener) {
  numbers registry;
  std::string log;
  const auto note = [&](const char* name) {
    log.append("(").append(name);
    if (!registry.contains(name)) registry.add(name, 1);
    log.append(")");
  };
  const auto latest =
      registry.subscribe(holdfast::latest_only, change_handler{[&](const auto&, const auto&) { note("latest"); }});
  const auto every = on_change(registry, [&] { note("every"); });
  registry.add("a", 1);
  EXPECT_EQ(log, "(every)(every)(latest)(every)(latest)");
}

TEST(LatestOnly, HearsNothingFromBeforeItSubscribedOrAfterItEnded) {
  numbers registry;
  std::vector<std::string> log;
  const change_handler note = [&](const auto& before, const auto& after) {
    log.push_back(listing(before) + " -> " + listing(after));
  };
  holdfast::subscription late;
  const auto first = on_change(registry, [&] {
    if (late) return;
    const auto brief = registry.subscribe(holdfast::latest_only, note);
    registry.replace("a", 2);
    late = registry.subscribe(holdfast::latest_only, note);
    registry.replace("a", 3);
  });
  registry.add("a", 1);
  EXPECT_EQ(log, std::vector<std::string>{"a=2 -> a=3"});
}

}  // namespace
}  // namespace registry_tests
