// Writes that name no version, and the bounds of a chain of overlays.
#include "fixtures.hpp"

namespace registry_tests {
namespace {

struct WritesWithNoVersion : testing::Test {
  WritesWithNoVersion() {
    registry.add({"h264", "1"}, 1);
    registry.add({"h264", "2"}, 2);
  }

  static void expect_refused(numbers& target, std::string_view versions) {
    const std::string before = listing(target);
    const std::function<void()> writes[] = {[&] { target.replace("h264", 9); }, [&] { target.remove("h264"); },
                                            [&] { target.update([](auto& tx) { tx.replace("h264", 9); }); },
                                            [&] { target.update([](auto& tx) { tx.remove("h264"); }); }};
    for (const auto& write : writes) EXPECT_TRUE(raises(errc::invalid_id, write, {"h264", versions}));
    EXPECT_EQ(listing(target), before);
  }

  numbers registry;
};

TEST_F(WritesWithNoVersion, AreRefusedWithTheVersionsThatTheNameHas) { expect_refused(registry, R"(: "2", "1". )"); }

TEST_F(WritesWithNoVersion, NameOnlyTheNewestOfManyVersions) {
  for (int version = 3; version <= 20; ++version) registry.add({"h264", std::to_string(version)}, version);
  expect_refused(registry, R"("14", "13" and older ones. )");
}

TEST_F(WritesWithNoVersion, InAnOverlayGoByWhatIsVisible) {
  numbers mine = registry.overlay();
  mine.remove({"h264", "2"});
  mine.add({"h264", "3"}, 3);
  expect_refused(mine, R"(: "3", "1". )");
  registry.add("h264", 0);
  mine.replace("h264", 4);
  EXPECT_TRUE(mine.remove("h264"));
  expect_refused(mine, R"(: "3", "1". )");
  mine.remove_all("h264");
  EXPECT_FALSE(mine.remove("h264"));
  mine.replace("h264", 5);
  EXPECT_EQ(listing(mine), "h264=5");
}

TEST_F(WritesWithNoVersion, SeeTheChangesOfTheirTransactionWhichMayGoOn) {
  registry.update([](numbers::transaction& tx) {
    tx.add({"vp9", "1"}, 3);
    EXPECT_TRUE(raises(errc::invalid_id, [&] { tx.replace("vp9", 4); }));
    tx.remove_all("h264");
    tx.replace("h264", 5);
  });
  EXPECT_EQ(listing(registry), "h264=5 vp9@1=3");
}

TEST_F(WritesWithNoVersion, MayStillAddAndThenChangeThatEntry) {
  registry.add_scoped("h264", 3).reset();
  EXPECT_EQ(*registry.get_or_add("h264", [] { return 4; }), 4);
  EXPECT_TRUE(registry.remove("h264"));
  registry.add("h264", 5);
  registry.replace("h264", 6);
  registry.replace({"h264", {}, "acme"}, 7);
  EXPECT_FALSE(registry.remove({"h264", "3"}));
  EXPECT_EQ(listing(registry), "h264=6 h264@1=1 h264@2=2 acme:h264=7");
}

TEST_F(WritesWithNoVersion, AreRefusedByRevertWhereOnlyVersionsWereWritten) {
  numbers mine = registry.overlay();
  EXPECT_FALSE(mine.revert("h264"));
  mine.remove({"h264", "2"});
  for (numbers* const target : {&registry, &mine})
    EXPECT_TRUE(raises(errc::invalid_id, [&] { target->revert("h264"); }, {"no version", "\"2\""}));
}

TEST(OverlayChains, HaveAtMost64Registries) {
  std::vector<numbers> chain(1);
  chain[0].add({"a", "1"}, 1);
  while (chain.size() < 64) chain.push_back(chain.back().overlay());
  EXPECT_TRUE(raises(std::errc::value_too_large, [&] { return chain.back().overlay(); }, {"more than 64"}));
  chain.back().add("b", 2);
  EXPECT_EQ(listing(chain.back()), "a@1=1 b=2");
  EXPECT_TRUE(chain.back().contains(holdfast::newest("a", ">=1")));
  EXPECT_EQ(chain[62].overlay().size(), 1U);
}

TEST(OverlayChains, KeepTheEntriesOfAParentThatHasEnded) {
  bool ended = false;
  numbers mine;
  {
    numbers parent;
    parent.add("a", with_destructor(1, [&] { ended = true; }));
    mine = parent.overlay();
  }
  mine.add("b", 2);
  EXPECT_EQ(listing(mine), "a=1 b=2");
  mine = {};
  EXPECT_TRUE(ended);
}

TEST(OverlayChains, ShowTheParentToFindExactInATransaction) {
  numbers parent;
  parent.add({"a", "1"}, 1);
  parent.overlay().update([](numbers::transaction& tx) {
    EXPECT_EQ(tx.find_exact("a"), nullptr);
    ASSERT_NE(tx.find_exact({"a", "1"}), nullptr);
    EXPECT_EQ(*tx.find_exact({"a", "1"}), 1);
    tx.remove({"a", "1"});
    EXPECT_EQ(tx.find_exact({"a", "1"}), nullptr);
  });
}

}  // namespace
}  // namespace registry_tests
