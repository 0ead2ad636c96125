#include <random>

#include "fixtures.hpp"

namespace registry_tests {
namespace {

using holdfast::newest;

struct Ranges : testing::Test {
  Ranges() {
    for (const char* version : {"0.0.3", "0.0.4", "0.2.3", "0.2.9", "0.3", "1.0", "1.2", "v1.9.1", "1.10+linux",
                                "2.0-rc1", "2.0rc2", "2.0", "2.1", "3.0-beta", "9.0.dev1"}) {
      registry.add({"a", version}, static_cast<int>(versions.size()));
      versions.emplace_back(version);
    }
  }

  [[nodiscard]] std::string newest_in(const char* range) const {
    const auto found = registry.find(newest("a", range));
    return found ? versions.at(static_cast<std::size_t>(*found)) : "none";
  }

  void expect(std::initializer_list<std::pair<const char*, const char*>> cases) const {
    for (const auto& [range, version] : cases) EXPECT_EQ(newest_in(range), version) << range;
  }

  std::vector<std::string> versions;
  numbers registry;
};

TEST_F(Ranges, SelectTheNewestThatMeetsEveryComparator) {
  expect({{"", "2.1"}, {">=1.2 <2", "1.10+linux"}, {"<1.10", "v1.9.1"}, {"<=1.2", "1.2"}, {"<1.2", "1.0"}});
  expect({{">2.1", "none"}, {">=2.1", "2.1"}, {">2 <1", "none"}, {"<3 <=1.2 <1.2 <2", "1.0"}, {"=1.1", "none"}});
}

TEST_F(Ranges, IgnoreWhatOnlyBreaksTies) {
  expect({{"=1.2.0", "1.2"}, {"=1.9.1", "v1.9.1"}, {"=1.10", "1.10+linux"}, {"<=1.10", "1.10+linux"}});
  expect({{">1.10 <2", "none"}, {"=v1.2+other", "1.2"}});
}

TEST_F(Ranges, ReadACaretAsCargoDoes) {
  expect({{"^1.2", "1.10+linux"}, {"^1", "1.10+linux"}, {"^0.2.3", "0.2.9"}, {"^0.2", "0.2.9"}, {"^0.0.3", "0.0.3"}});
  expect({{"^0.0", "0.0.4"}, {"^0", "0.3"}, {"^2.2", "none"}, {"^9", "none"}, {"^9.0.dev0", "9.0.dev1"}});
}

TEST_F(Ranges, AdmitAPreReleaseOnlyWhereAComparatorNamesOneWithItsNumbers) {
  expect({{">=2.2", "none"}, {">=3.0-alpha", "3.0-beta"}, {">=2.0-rc1", "2.1"}, {">=2.0-rc1 <2.0.0", "2.0rc2"}});
  expect({{"<2.0-rc2", "2.0-rc1"}, {"=2.0.0rc1", "2.0-rc1"}, {">=1.0-rc1 <2", "1.10+linux"}, {"<3.0-alpha", "2.1"}});
}

TEST_F(Ranges, TakeWildcardsTildesSpansExclusionsAndAlternatives) {
  expect({{"*", "2.1"}, {"x", "2.1"}, {"1.x", "1.10+linux"}, {"0.2.*", "0.2.9"}, {"v0.X.x", "0.3"}, {"<=0.x", "0.3"}});
  expect({{"~0.2", "0.2.9"}, {"~0.0.3", "0.0.4"}, {"~1", "1.10+linux"}, {"~=0.2", "0.3"}, {"~=0.2.3", "0.2.9"}});
  expect({{"0.1 - 0.2", "0.2.9"}, {"0.1 - 0.2.3", "0.2.3"}, {"1.9 - 1.9", "v1.9.1"}, {"1 - 2.0rc1", "2.0-rc1"}});
  expect({{"!=2.1", "2.0"}, {"!=2.*", "1.10+linux"}, {"^1 !=1.10 != 1.2, !=1.9.1", "1.0"}, {"=1.2!=1.2", "none"}});
  expect({{"^1 || ^3", "1.10+linux"}, {"^5||~0.2||=0.0.3", "0.2.9"}, {"^1 || >=3.0-a", "3.0-beta"}});
}

bool matches(const holdfast::version_query& query, const char* version) {
  numbers registry;
  registry.add({"a", version}, 1);
  return registry.contains(query);
}

TEST_F(Ranges, EndBeforeThePreReleasesOfTheirUpperBound) {
  for (const char* range : {"^1.3.0 >2.0.0-alpha", "~1.9 || 1.x >=2.0.0-alpha", ">=2.0.0-alpha <2"}) {
    EXPECT_FALSE(matches(newest("a", range), "2.0.0-rc.1")) << range;
  }
  for (const char* range : {"^1", "<2", "<2.0.0", "1.x", "~=1.2", "1 - 1"}) {
    EXPECT_FALSE(matches(newest("a", range).with_pre_releases(), "2.0.0-rc.1")) << range;
    EXPECT_TRUE(matches(newest("a", range).with_pre_releases(), "1.9.0-rc.1")) << range;
  }
}

TEST_F(Ranges, ReadPostReleasesBuildsAndShortVersionsAsPep440Does) {
  EXPECT_FALSE(matches(newest("a", ">1.0"), "1.0.post1"));
  EXPECT_TRUE(matches(newest("a", ">=1.0"), "1.0.post1") && matches(newest("a", ">1.0.post1"), "1.0.post2"));
  EXPECT_TRUE(matches(newest("a", ">1.0.2"), "1.0.2a"));
  EXPECT_FALSE(matches(newest("a", "<=1.2"), "1.2.3"));
  EXPECT_TRUE(matches(newest("a", "==2.1+cu118"), "2.1.0+cu118") && matches(newest("a", "!=2.1+cu118"), "2.1+cpu"));
  EXPECT_FALSE(matches(newest("a", "==2.1+cu118"), "2.1+cpu") || matches(newest("a", "==2.1+cu118"), "2.1"));
}

TEST_F(Ranges, AdmitSuffixedVersionsOnRequest) {
  const auto releases = newest("a", ">=1.29");
  EXPECT_TRUE(matches(releases.with_pre_releases(), "v1.34.6-acme-1"));
  EXPECT_FALSE(matches(releases, "v1.34.6-acme-1") || matches(releases.with_pre_releases(), "v1.28.6-acme-1"));
  EXPECT_EQ(value_at(registry, newest("a").with_pre_releases()), 14);
  EXPECT_TRUE(matches(newest("a").with_pre_releases(), "build7-rc1"));
  holdfast::status outcome;
  EXPECT_FALSE(registry.contains(newest(outcome, "a", "1").with_pre_releases()));
}

TEST_F(Ranges, MayFillTheirLimitWithExclusions) {
  std::string range = "!=2.1";
  for (int minor = 999; range.size() < 4080; --minor) range.append(" !=1.").append(std::to_string(minor));
  EXPECT_EQ(newest_in(range.c_str()), "2.0");
  EXPECT_FALSE(matches(newest("a", range), "1.700"));
  EXPECT_TRUE(matches(newest("a", range), "1.700.1"));
}

// Whatever the text is, it is a range, or is refused with advice.
TEST_F(Ranges, AreParsedOrRefusedWhateverTheText) {
  const char* const pieces[] = {"0",  "1", "99", ".", ".x", "*", " ", " - ", "-", ",",  "|",
                                "||", "<", ">",  "=", "!",  "^", "~", "v",   "+", "rc", "\xff"};
  std::mt19937 random{1};
  int parsed = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string range;
    for (auto count = random() % 7; count > 0; --count) range += pieces[random() % std::size(pieces)];
    holdfast::status outcome;
    const auto query = newest(outcome, "a", range);
    parsed += outcome.ok() ? 1 : 0;
    ASSERT_TRUE(outcome.ok() || (outcome.code() == errc::invalid_id && outcome.message().ends_with('.'))) << range;
    ASSERT_TRUE(!registry.contains(query) || registry.contains(query.with_pre_releases())) << range;
  }
  EXPECT_GT(parsed, 1000);
}

TEST_F(Ranges, AreReadAsPeopleTypeThem) {
  for (const char* range :
       {">= 1.2, < 2", ">=1.2,<2", ">=1.2<2", "\t>=v1.2  <V2.0\n", "<2 , >1.2", "^ 1.2", "==1.10"}) {
    EXPECT_EQ(newest_in(range), "1.10+linux") << range;
  }
  expect({{"  ", "2.1"}, {nullptr, "2.1"}});
}

TEST_F(Ranges, ThatAreMalformedAreRefusedWithTheCause) {
  const std::string too_long(4097, ' ');
  const std::pair<std::string_view, const char*> cases[] = {{"v1.2", "has no comparator"},
                                                            {">=", "no version after"},
                                                            {">= <2", "no version after"},
                                                            {"=>1", "not a comparator"},
                                                            {"~> 1.2", "npm and Ruby"},
                                                            {"===1", "not a comparator"},
                                                            {"~=1", "two numbers"},
                                                            {"~=1.2.*", "no wildcard"},
                                                            {"1.x.3", "misplaced wildcard"},
                                                            {">=V1.X-0", "misplaced wildcard"},
                                                            {"=1.2*", "misplaced wildcard"},
                                                            {"!=*", "leaves none"},
                                                            {"<1 | >2", "single |"},
                                                            {"<1 ||", "last ||"},
                                                            {"|| <1", "|| has no comparator"},
                                                            {"^1 || 2", "Put = before it"},
                                                            {"1 -", "each side"},
                                                            {">1 - 2", "each side"},
                                                            {"1.2-2.0", "or ^ for compatible"},
                                                            {">=1,", "last comma"},
                                                            {">=1,,<2", "comma has no comparator"},
                                                            {">=one", "not a version"},
                                                            {">=1..2", "not a version"},
                                                            {">=1.", "not a version"},
                                                            {">=1;", "not a version"},
                                                            {"\xe2\x89\xa5 1", "not a version"},
                                                            {too_long, "over 4,096 bytes"}};
  for (const auto& each : cases) {
    EXPECT_TRUE(raises(errc::invalid_id, [&] { return newest("a", each.first); }, {each.second, "\"a\""}));
    holdfast::status outcome;
    EXPECT_FALSE(registry.contains(newest(outcome, "a", each.first)));
    EXPECT_EQ(outcome.code(), errc::invalid_id);
    EXPECT_TRUE(registry.contains(newest(outcome, "a")) && outcome.ok());
  }
  EXPECT_TRUE(raises(errc::invalid_id, [] { return newest(""); }, {"name is empty"}));
}

TEST_F(Ranges, MatchAVersionWithNoNumberOnlyWithNoComparatorAndAsALastResort) {
  registry.add("b", 1);
  EXPECT_EQ(*registry.find(newest("b")), 1);
  EXPECT_FALSE(registry.contains(newest("b", "<2")));
  registry.add({"b", "nightly"}, 3);
  EXPECT_EQ(*registry.find(newest("b")), 3);
  EXPECT_FALSE(registry.contains(newest("b", ">=1")));
  registry.add({"b", "1"}, 2);
  EXPECT_EQ(*registry.find(newest("b")), 2);
}

TEST_F(Ranges, OwnTheirTextAndLookUpWithoutAllocating) {
  const std::string name(40, 'n');
  const auto kept = newest(std::string{name}, std::string{">=1.0.0-a.long.pre.release <2"}, std::string{name});
  registry.add({name, "1.5", name}, 15);
  registry.add({name, "1.6", name}, 16);
  numbers mine = registry.overlay();
  mine.remove({name, "1.6", name});
  static_cast<void>(mine.contains("a"));
  EXPECT_EQ(0U,
            support::allocations_in([&] { EXPECT_TRUE(value_at(registry, kept) == 16 && *mine.find(kept) == 15); }));
  EXPECT_FALSE(registry.contains(newest(name)) || numbers{}.contains(kept));
}

TEST_F(Ranges, GoWhereverALookupTakesAnId) {
  codecs factories;
  factories.add({"h264", "1.2", "acme"}, make_h264);
  const auto wanted = newest("h264", "^1", "acme");
  EXPECT_EQ(factories.create(wanted, 1)->width() + factories.read().create(wanted, 2)->width(), 3);
  const auto snapshot = factories.snapshot();
  EXPECT_TRUE(snapshot.contains(wanted) && snapshot.find(wanted) == &snapshot.at(wanted));
  registry.update([](auto& tx) {
    tx.add({"a", "1.11"}, 111);
    EXPECT_EQ(*tx.find(newest("a", "^1")), 111);
  });
}

TEST_F(Ranges, AreShownInNotFoundWithTheNearestVersions) {
  const auto at = [&](const char* name, const char* range) {
    return [=, this] { return value_at(registry, newest(name, range)); };
  };
  EXPECT_TRUE(raises(errc::not_found, at("a", ">=1.3 <1.9"),
                     {R"("a" has no version in the range ">=1.3 <1.9".)",
                      R"(mean "a" version "1.2" (outside the range), or "a" version "v1.9.1" (outside the range))"}));
  EXPECT_TRUE(raises(errc::not_found, at("a", "^3"), {R"(mean "a" version "3.0-beta" (outside the range))"}));
  EXPECT_TRUE(raises(errc::not_found, at("a", ">=4"),
                     {R"(mean "a" version "9.0.dev1" (a pre-release))", ".with_pre_releases()"}));
  EXPECT_TRUE(raises(errc::not_found, at("A", "^1"), {R"(mean "a" version "1.10+linux" (other letter case))"}));
  EXPECT_TRUE(raises(errc::not_found, at("other", ""), {R"("other" has no release.)"}));
}

// A version of the property test is a number: its release is the quotient by 4, and a remainder under 3 a pre-release.
std::string version_numbered(unsigned number) {
  const std::string release = "1." + std::to_string(number / 4) + ".0";
  return number % 4 == 3 ? release : release + "-rc" + std::to_string(number % 4);
}

TEST(RangeProperties, NewestIsTheLastMatchOfAnEnumerationThroughAnyOverlays) {
  constexpr unsigned count = 80;
  for (unsigned seed = 1; seed <= 6; ++seed) {
    std::mt19937 random{seed};
    const auto below = [&](std::size_t bound) { return static_cast<unsigned>(random() % bound); };
    std::vector<numbers> stack(1);
    while (stack.size() <= seed % 3) stack.push_back(stack.back().overlay());
    for (const char* neighbour : {"a", "c"}) stack.front().add({neighbour, "1.5"}, absent);
    for (int round = 0; round < 300; ++round) {
      const unsigned written = below(count);
      numbers& layer = stack[below(stack.size())];
      const holdfast::entry_id id{"b", version_numbered(written)};
      below(3) == 0 ? static_cast<void>(layer.remove(id)) : layer.replace(id, static_cast<int>(written));

      const unsigned low = below(count);
      const unsigned high = low + below(20);
      const bool is_open = below(2) == 0;
      int expected = absent;
      for (const auto& entry : stack.back().read()) {
        const auto number = static_cast<unsigned>(entry.value());
        const auto admits = [&](unsigned bound) { return bound % 4 != 3 && bound / 4 == number / 4; };
        const bool is_inside = is_open ? low < number && number < high : low <= number && number <= high;
        if (is_inside && (number % 4 == 3 || admits(low) || admits(high))) expected = entry.value();
      }
      const std::string range = std::string{is_open ? ">" : ">="}
                                    .append(version_numbered(low))
                                    .append(is_open ? " <" : " <=")
                                    .append(version_numbered(high));
      const auto found = stack.back().find(newest("b", range));
      ASSERT_EQ(found ? *found : absent, expected) << range << " in " << listing(stack.back());
    }
  }
}

}  // namespace
}  // namespace registry_tests
