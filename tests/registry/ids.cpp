#include <cstring>
#include <iomanip>
#include <sstream>
#include <unordered_set>

#include "fixtures.hpp"

namespace registry_tests {
namespace {

TEST(Ids, PartsAreCopiedAndComparedSeparatelyByteForByte) {
  numbers registry;
  std::string name = "ab";
  registry.add({name, "c"}, 1);
  name = "a";
  registry.add({name, "bc"}, 2);
  registry.add({name, "b", "c"}, 3);
  registry.add(std::string{"a\0b", 3}, 4);
  EXPECT_EQ(value_in(registry, {"ab", "c"}), 1);
  EXPECT_EQ(value_in(registry, "a"), 2);
  EXPECT_EQ(value_in(registry, {"a", {}, "c"}), 3);
  EXPECT_EQ(value_in(registry, std::string_view{"a\0b", 3}), 4);
  EXPECT_EQ(value_in(registry, "A"), absent);
}

// Compares directly, because a lookup would nearly always tell the ids apart by their hashes already.
bool fast_path_matches(holdfast::id_view wanted, const holdfast::entry_id& held) {
  using namespace holdfast::detail;
  return id_key::is_short(wanted) && id_key{wanted}.matches(id_key::of_any(held));
}

TEST(Ids, EveryByteOfEveryPartCountsAtEveryLength) {
  using holdfast::entry_id;
  for (const auto part : {&entry_id::name, &entry_id::version, &entry_id::ns}) {
    numbers registry;
    const auto with = [part](std::string text) {
      entry_id id{"name", "1", "acme"};
      id.*part = std::move(text);
      return id;
    };
    for (std::size_t size = 1; size <= 70; ++size) registry.add(with(std::string(size, 'x')), static_cast<int>(size));
    for (std::size_t size = 1; size <= 70; ++size) {
      const entry_id held = with(std::string(size, 'x'));
      EXPECT_EQ(value_in(registry, held), static_cast<int>(size));
      EXPECT_EQ(fast_path_matches(held, held), holdfast::detail::id_key::is_short(held));
      EXPECT_FALSE(fast_path_matches(held, with(std::string(size + 1, 'x'))));
      for (std::size_t at = 0; at < size; ++at) {
        entry_id other = held;
        (other.*part)[at] = 'y';
        EXPECT_FALSE(registry.contains(other) || fast_path_matches(other, held)) << other;
        EXPECT_NE(holdfast::detail::id_key::hash_of(other), holdfast::detail::id_key::hash_of(held)) << other;
      }
    }
  }
}

TEST(Ids, ANullPointerIsAnEmptyPart) {
  numbers registry;
  const char* const none = nullptr;
  registry.add({"a", none, none}, 1);
  EXPECT_EQ(value_in(registry, "a"), 1);
  EXPECT_EQ(value_in(registry, none), absent);
}

TEST(Ids, AnInvalidOneIsRefusedByEveryCallThatRaises) {
  numbers registry;
  const std::string longest(4096, 'x');
  const std::string too_long(4097, 'x');
  const std::pair<holdfast::entry_id, const char*> cases[] = {{{""}, "name is empty"},
                                                              {{too_long}, "name is over"},
                                                              {{"a", too_long}, "version is over"},
                                                              {{"a", "", too_long}, "namespace is over"}};
  for (const auto& each : cases) {
    const holdfast::entry_id& id = each.first;
    const std::function<void()> calls[] = {[&] { registry.add(id, 1); },
                                           [&] { registry.replace(id, 1); },
                                           [&] { registry.remove(id); },
                                           [&] { registry.revert(id); },
                                           [&] { registry.add_scoped(id, 1).release(); },
                                           [&] { registry.get_or_add(id, [] { return 1; }); },
                                           [&] { value_at(registry, id); }};
    for (const auto& call : calls) EXPECT_TRUE(raises(errc::invalid_id, call, {each.second}));
    EXPECT_EQ(registry.find(id), nullptr);
  }
  EXPECT_EQ(registry.generation(), 0U);
  registry.add({longest, longest, longest}, 1);
  EXPECT_EQ(value_in(registry, {longest, {}, longest}), 1);
}

TEST(Ids, AViewComparesWithEitherKindAndCanBeCopiedToKeep) {
  std::string name = "h264";
  const holdfast::id_view view{name, "1.2", "acme"};
  const holdfast::entry_id kept{view};
  EXPECT_TRUE(view == kept && kept == view && view == holdfast::id_view("h264", "1.2", "acme"));
  EXPECT_TRUE(view != holdfast::id_view("h264", "1.2") && view != holdfast::id_view("h264", "1.2.0", "acme"));
  name[0] = 'x';
  EXPECT_NE(view, kept);
  EXPECT_EQ(kept, holdfast::entry_id({"h264", "1.2", "acme"}));
  static_assert(!std::is_convertible_v<holdfast::id_view, holdfast::entry_id>);
}

TEST(Ids, EnumerationIsByNamespaceNameThenVersion) {
  numbers registry;
  registry.add({"a", "", "n"}, 5);
  registry.add("b", 4);
  registry.add({"a", "10"}, 3);
  registry.add({"a", "9"}, 2);
  registry.add("a", 1);
  EXPECT_EQ(listing(registry), "a=1 a@9=2 a@10=3 b=4 n:a=5");
}

// The first eight bytes make one factor of the hash's product zero, and the last eight are only in the other factor.
std::string colliding_name(std::uint64_t number) {
  const std::uint64_t words[] = {0xD6E8FEB86659FD93U, number};
  std::string name(sizeof words, '\0');
  std::memcpy(name.data(), words, sizeof words);
  return name.insert(8, 16, 'x');
}

TEST(Ids, HundredsOfNamesWithOneHashStayDistinct) {
  using holdfast::detail::id_key;
  ASSERT_EQ(id_key::hash_of(colliding_name(1)), id_key::hash_of(colliding_name(2)));
  numbers registry;
  for (unsigned number = 0; number < 300; ++number) registry.add(colliding_name(number), static_cast<int>(number));
  EXPECT_FALSE(registry.contains(colliding_name(300)));
  for (unsigned number = 300; number-- > 0;) {
    ASSERT_EQ(value_in(registry, colliding_name(number)), static_cast<int>(number));
    ASSERT_TRUE(registry.remove(colliding_name(number)));
  }
  EXPECT_EQ(listing(registry), "");
}

TEST(Ids, HashByAllOfTheirParts) {
  const std::hash<holdfast::entry_id> hash;
  std::unordered_set<std::size_t> hashes;
  const holdfast::entry_id all[] = {{"ab"}, {"a", "b"}, {"a", "", "b"}, {"b", "a"}, {"a", "b", "c"}, {"a", "c", "b"}};
  for (const holdfast::entry_id& id : all) hashes.insert(hash(id));
  EXPECT_EQ(hashes.size(), std::size(all));
  const std::unordered_set<holdfast::entry_id> set{std::begin(all), std::end(all)};
  EXPECT_TRUE(set.contains({"a", "b"}) && !set.contains({"a", "c"}));
}

TEST(Ids, PrintAsErrorsShowThem) {
  const holdfast::entry_id id{"h264", "1.2", "acme"};
  std::ostringstream text;
  text << id << ';' << std::setw(6) << holdfast::id_view{"a"};
  EXPECT_EQ(text.str(), R"("h264" version "1.2" in namespace "acme";   "a")");
}

TEST(Ids, FormatAsTheyPrint) {
#if defined(__cpp_lib_format)
  EXPECT_EQ(std::format("{};{:>6}", holdfast::entry_id{"h264", "1.2"}, holdfast::id_view{"a"}),
            R"("h264" version "1.2";   "a")");
#else
  GTEST_SKIP() << "this standard library has no <format>";
#endif
}

}  // namespace
}  // namespace registry_tests
