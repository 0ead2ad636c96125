#include <optional>
#include <support/blocked.hpp>

#include "fixtures.hpp"

namespace registry_tests {
namespace {

struct Overlays : testing::Test {
  Overlays() {
    parent.add({"a", "1"}, 1);
    parent.add({"a", "2"}, 2);
  }

  numbers parent;
  numbers mine = parent.overlay();
};

TEST_F(Overlays, FallThroughToTheLiveParentAndNeverChangeIt) {
  const auto generation = mine.generation();
  parent.add("b", 3);
  EXPECT_GT(mine.generation(), generation);
  mine.add("c", 4);
  EXPECT_EQ(listing(mine), "a@1=1 a@2=2 b=3 c=4");
  EXPECT_EQ(listing(parent), "a@1=1 a@2=2 b=3");
}

TEST_F(Overlays, CollideOnlyWithinTheirOwnLayer) {
  mine.add({"a", "1"}, 10);
  EXPECT_TRUE(raises(errc::already_registered, [&] { mine.add({"a", "1"}, 11); }));
  EXPECT_EQ(listing(mine), "a@1=10 a@2=2");
  EXPECT_EQ(mine.size(), 2U);
}

TEST_F(Overlays, FindTheNewestOfTheMergedEntries) {
  mine.add({"a", "1.5"}, 15);
  EXPECT_EQ(value_in(mine, "a"), 2);
  mine.remove({"a", "2"});
  EXPECT_EQ(value_in(mine, "a"), 15);
  parent.add("a", 0);
  EXPECT_EQ(value_in(mine, "a"), 0);
}

TEST_F(Overlays, HideWhatTheyRemoveUntilTheyRevertIt) {
  mine.add({"a", "2"}, 20);
  EXPECT_TRUE(mine.remove({"a", "2"}));
  EXPECT_FALSE(mine.remove({"a", "2"}));
  parent.replace({"a", "2"}, 3);
  EXPECT_EQ(listing(mine), "a@1=1");
  EXPECT_TRUE(
      raises(errc::not_found, [&] { return value_at(mine, holdfast::id_view{"a", "2"}); }, {"hides it", "revert()"}));
  EXPECT_TRUE(mine.revert({"a", "2"}));
  EXPECT_FALSE(mine.revert({"a", "2"}));
  EXPECT_EQ(listing(mine), "a@1=1 a@2=3");
}

TEST_F(Overlays, ShowWhatTheyDidBeforeWhenARegistrationEnds) {
  mine.remove({"a", "1"});
  {
    const auto over_hidden = mine.add_scoped({"a", "1"}, 10);
    const auto over_inherited = mine.add_scoped({"a", "2"}, 20);
    EXPECT_EQ(listing(mine), "a@1=10 a@2=20");
  }
  EXPECT_EQ(listing(mine), "a@2=2");
}

TEST_F(Overlays, GetAnInheritedEntryRatherThanAddOne) {
  EXPECT_EQ(mine.get_or_add({"a", "1"}, [] { return 10; }), parent.find({"a", "1"}));
  EXPECT_FALSE(mine.revert({"a", "1"}));
}

TEST_F(Overlays, HideEveryVersionThatRemoveAllFinds) {
  mine.add({"a", "2"}, 20);
  mine.add({"a", "3"}, 30);
  EXPECT_EQ(mine.remove_all("a"), 3U);
  EXPECT_TRUE(mine.empty());
  parent.add({"a", "0.5"}, 5);
  EXPECT_EQ(value_in(mine, "a"), 5);
  EXPECT_EQ(parent.size(), 3U);
}

TEST_F(Overlays, RememberNoAnswerPastAChangeOfEitherLayer) {
  mine.remove({"a", "2"});
  const auto earlier = mine.snapshot();
  const auto expect = [&](int newest, std::size_t size) {
    for (int round = 0; round < 2; ++round) {
      EXPECT_TRUE(value_in(mine, "a") == newest && mine.size() == size) << listing(mine);
    }
    EXPECT_TRUE(earlier.at("a") == 1 && earlier.size() == 1);
  };
  expect(1, 1);
  parent.add({"a", "1.5"}, 15);
  expect(15, 2);
  mine.update([](auto& tx) {
    tx.add({"a", "1.7"}, 17);
    EXPECT_TRUE(*tx.find("a") == 17 && tx.size() == 3);
    tx.add({"a", "1.8"}, 18);
    EXPECT_TRUE(*tx.find("a") == 18 && tx.size() == 4);
    return false;
  });
  mine.add({"a", "1.6"}, 16);
  expect(16, 3);
}

TEST_F(Overlays, FindWhatIsLeftBehindALongRunOfHiddenVersions) {
  parent.update([](auto& tx) {
    for (int minor = 1; minor < 600; ++minor) tx.add({"a", "2." + std::to_string(minor)}, minor);
  });
  mine.remove_all("a");
  EXPECT_FALSE(mine.contains("a"));
  mine.revert({"a", "2.17"});
  EXPECT_EQ(value_in(mine, "a"), 17);
  EXPECT_EQ(value_at(mine, holdfast::newest("a", "<2.500")), 17);
  EXPECT_EQ(mine.size(), 1U);
}

TEST_F(Overlays, TellTheirListenersOnlyOfTheirOwnLayer) {
  std::vector<std::string> log;
  const auto watching = record_changes(mine, log);
  parent.remove({"a", "1"});
  mine.add("b", 3);
  EXPECT_EQ(log, std::vector<std::string>{"a@2=2 -> a@2=2 b=3"});
}

TEST_F(Overlays, StackOnEachOther) {
  std::vector<numbers> stack;
  for (int depth = 0; depth < 10; ++depth) {
    stack.push_back((stack.empty() ? mine : stack.back()).overlay());
    stack.back().add({"b", std::to_string(depth / 2)}, depth);
  }
  EXPECT_EQ(listing(stack.back()), "a@1=1 a@2=2 b@0=1 b@1=3 b@2=5 b@3=7 b@4=9");
  const auto view = stack.back().read();
  EXPECT_EQ(view.at("a") + view.at("b"), 11);
  EXPECT_EQ(view.end() - view.begin(), 7);
}

TEST_F(Overlays, AnswerEveryKindOfReadAtTheGreatestDepth) {
  for (int depth = 3; depth <= 64; ++depth) {
    mine = mine.overlay();
    mine.add({"b", std::to_string(depth)}, depth);
    if (depth % 2 == 0) mine.remove({"b", std::to_string(depth - 1)});
  }
  number_snapshot copy;
  {
    const number_snapshot taken = mine.snapshot();
    copy = taken;
  }
  parent.remove_all("a");
  EXPECT_TRUE(copy.size() == 33 && copy.end() - copy.begin() == 33 && mine.size() == 31);
  EXPECT_TRUE(copy.at("a") == 2 && copy.at("b") == 64 && copy.at(holdfast::newest("b", "<10")) == 8);
}

TEST_F(Overlays, KeepNoValueThatTheParentRemoved) {
  bool ended = false;
  parent.add("b", with_destructor(3, [&] { ended = true; }));
  mine.add("c", 4);
  EXPECT_EQ(listing(mine), "a@1=1 a@2=2 b=3 c=4");
  parent.remove("b");
  EXPECT_TRUE(ended);
}

// The waiting writer is the last to hold the parent's old value, whose destructor needs the overlay's lock.
TEST_F(Overlays, TakeTheParentsLayerOutsideTheirTurnAndStillSeeItsNewest) {
  std::thread::id destroyer;
  std::thread::id waiter;
  std::optional<support::blocked_thread> waiting;
  mine.update([&](auto& /*tx*/) {
    parent.add("b", with_destructor(3, [&] {
                 destroyer = std::this_thread::get_id();
                 if (destroyer == waiter) mine.add("from the destructor", 0);
               }));
    waiting.emplace([&] {
      waiter = std::this_thread::get_id();
      mine.update([](auto& tx) { tx.add("seen", *tx.find("b")); });
    });
    parent.replace("b", 4);
  });
  waiting.reset();
  EXPECT_EQ(value_in(mine, "seen"), 4);
  EXPECT_EQ(mine.contains("from the destructor"), destroyer == waiter);
#if defined(__linux__)  // Only there is the writer known to have been waiting.
  EXPECT_EQ(destroyer, waiter);
#endif
}

}  // namespace
}  // namespace registry_tests
