#include <algorithm>
#include <random>
#include <sstream>

#include "fixtures.hpp"

namespace registry_tests {
namespace {

std::strong_ordering order_of(std::string_view left, std::string_view right) {
  return holdfast::entry_id{"a", left} <=> holdfast::entry_id{"a", right};
}

void expect_ascending(const std::vector<std::string>& oldest_first) {
  for (std::size_t left = 0; left < oldest_first.size(); ++left) {
    for (std::size_t right = 0; right < oldest_first.size(); ++right) {
      ASSERT_TRUE(order_of(oldest_first[left], oldest_first[right]) == (left <=> right))
          << oldest_first[left] << " and " << oldest_first[right];
    }
  }
}

void expect_ascending(const char* spaced) {
  std::istringstream words{spaced};
  expect_ascending({std::istream_iterator<std::string>{words}, std::istream_iterator<std::string>{}});
}

TEST(VersionOrder, IsAsPeopleRead) {
  expect_ascending("0.9 1.0-rc1 1.0-rc2 1.0-rc10 1 1.0 v1 1.0.post1 1.0a 1.0.1 1.0.2 1.0.2a 1.0.2b 1.0.2za 1.0.3 1.01");
  expect_ascending("1.01 1.1 V1.8 1.9 1.10 2 99999999999999999999 100000000000000000000 latest nightly vnext");
  expect_ascending("1.0~~ 1.0~beta1~svn1245 1.0~beta1 1.0~rc1 1.0");
  expect_ascending("1.0.dev1 1.0-1 1.0a1 1.0-alpha2 1.0b2 1.0-dev 1.0~rc1 1.0rc2 1.0-rc3 1.0");
  EXPECT_TRUE(std::is_lt(order_of("", "0-0")));
}

TEST(VersionOrder, MakesTheSecondOfEachPairTheNewest) {
  const std::pair<const char*, const char*> pairs[] = {
      {"v1.0.0", "2.0.0"}, {"3.2rc1", "3.2"}, {"3.2.dev0", "3.2"}, {"3.2~rc1", "3.2"}, {"3.0.0-rc1", "3.0"}};
  for (const auto& [older, newer] : pairs) {
    numbers registry;
    registry.add({"a", newer}, 2);
    registry.add({"a", older}, 1);
    EXPECT_EQ(value_in(registry, "a"), 2) << older;
  }
}

// The rules of section 11 of Semantic Versioning 2.0.0, with its examples.
TEST(VersionOrder, FollowsSemanticVersioning) {
  expect_ascending("1.0.0 2.0.0 2.1.0 2.1.1");
  expect_ascending("1.0.0-alpha 1.0.0-alpha.1 1.0.0-alpha.beta 1.0.0-beta 1.0.0-beta.2 1.0.0-beta.11 1.0.0-rc.1 1.0.0");
  // A numeric field is below any other, text is in ASCII order, and a field that ends is below one that goes on.
  expect_ascending("1.0.0-2 1.0.0-10 1.0.0-10.0 1.0.0-- 1.0.0-1a 1.0.0-RC 1.0.0-a 1.0.0-a.b 1.0.0-a-b 1.0.0-ab");
  expect_ascending("1.0.0-alpha 1.0.0-b1 1.0.0-beta 1.0.0-dev 1.0.0-post1 1.0.0-rc.2 1.0.0-rc1 1.0.0");
  expect_ascending("1.0.0-alpha+999 1.0.0-alpha.1+001 1.0.0 1.0.0+exp.sha.5114f85 1.0.1-0+a");
}

// PEP 440's summary of permitted suffixes and relative ordering, and its epochs.
TEST(VersionOrder, FollowsPep440) {
  expect_ascending(
      "1.dev0 1.0.dev456 1.0a1 1.0a2.dev456 1.0a12.dev456 1.0a12 1.0b1.dev456 1.0b2 1.0b2.post345.dev456 "
      "1.0b2.post345 1.0rc1.dev456 1.0rc1 1.0 1.0+abc.5 1.0+abc.7 1.0+5 1.0.post456.dev34 1.0.post456 1.0.15 1.1.dev1");
  expect_ascending("1.0rc1 1.0rc1-1.dev0 1.0rc1-1 1.0rc1-2 1.0rc2");
  expect_ascending("2013.10 2014.04 1!1.0 1!1.1 1!2.0 2!0.1");
}

TEST(VersionOrder, GivesPep440sOtherSpellingsTheSamePrecedence) {
  const std::pair<const char*, const char*> spellings[] = {
      {"1.1RC1", "1.1rc1"},         {"09000", "9000"},         {"1.1.a1", "1.1a1"},
      {"1.1_a1", "1.1a1"},          {"1.0a.1", "1.0a1"},       {"1.1alpha1", "1.1a1"},
      {"1.1beta2", "1.1b2"},        {"1.1c3", "1.1rc3"},       {"1.1pre3", "1.1rc3"},
      {"1.1preview3", "1.1rc3"},    {"1.2rc", "1.2rc0"},       {"1.2post2", "1.2.post2"},
      {"1.2.post-2", "1.2.post2"},  {"1.0.rev4", "1.0.post4"}, {"1.2.post", "1.2.post0"},
      {"1.2dev2", "1.2.dev2"},      {"1.2.dev", "1.2.dev0"},   {"1.0rc1-1", "1.0rc1.post1"},
      {"1.0rc1-dev2", "1rc1.dev2"}, {"v1.0", "1.0"},           {"0!1.0", "1.0"}};
  for (const auto& [other, normal] : spellings) {
    numbers registry;
    registry.add({"a", other}, 1);
    EXPECT_TRUE(registry.contains(holdfast::newest("a", std::string{"="} + normal))) << other;
    EXPECT_FALSE(registry.contains({"a", normal})) << other;
  }
}

// If every pair agrees with the sorted list, the order is antisymmetric and transitive on it.
TEST(VersionOrder, IsTotalOnAnyText) {
  const char* const pieces[] = {"0", "1", "2", "10", "01", ".",   ".",    ".0", "-",     "~", "+", "_",
                                "!", "v", "a", "b",  "rc", "dev", "post", "RC", "alpha", "z", " ", "\xff"};
  for (unsigned seed = 1; seed <= 4; ++seed) {
    std::mt19937 random{seed};
    std::vector<std::string> all(150);
    for (std::string& version : all) {
      if (random() % 4 != 0) version = "1";
      for (auto count = random() % 6; count > 0; --count) version += pieces[random() % std::size(pieces)];
    }
    std::sort(all.begin(), all.end());
    all.erase(std::unique(all.begin(), all.end()), all.end());
    std::sort(all.begin(), all.end(), [](auto& left, auto& right) { return std::is_lt(order_of(left, right)); });
    expect_ascending(all);
  }
}

}  // namespace
}  // namespace registry_tests
