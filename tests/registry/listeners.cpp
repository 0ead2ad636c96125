#include <atomic>
#include <exception>
#include <numeric>
#include <stdexcept>

#include "fixtures.hpp"

namespace registry_tests {
namespace {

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
  std::vector<int> every(40);  // So many that pauses which doubled without a limit would never end.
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
