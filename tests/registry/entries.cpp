#include <algorithm>
#include <optional>
#include <ranges>

#include "fixtures.hpp"

namespace registry_tests {
namespace {

static_assert(std::ranges::random_access_range<number_snapshot> && std::ranges::sized_range<number_snapshot>);
static_assert(std::ranges::random_access_range<numbers::view> && !std::is_copy_constructible_v<numbers::view>);

TEST(Entries, AnEmptyRegistryAnswersWithoutAllocating) {
  EXPECT_EQ(0U, support::allocations_in([] {
              const numbers registry;
              const auto view = registry.read();
              EXPECT_TRUE(view.empty() && view.begin() == view.end() && view.generation() == 0);
              EXPECT_TRUE(!registry.find("a") && !registry.contains("a") && registry.snapshot().empty());
            }));
}

TEST(Entries, AddReplaceAndRemoveNameTheirEntryExactly) {
  numbers registry;
  registry.add({"a", "1"}, 1);
  registry.add("a", 0);
  registry.replace("a", 2);
  registry.replace({"a", "1"}, 3);
  EXPECT_EQ(listing(registry), "a=2 a@1=3");
  EXPECT_TRUE(registry.remove({"a", "1"}));
  EXPECT_FALSE(registry.remove({"a", "1"}));
  EXPECT_EQ(listing(registry), "a=2");
  EXPECT_EQ(registry.generation(), 5U);
}

TEST(Entries, FindExactNeverFallsBackOnTheNewest) {
  numbers registry;
  registry.add({"a", "1"}, 1);
  const numbers mine = registry.overlay();
  EXPECT_EQ(registry.find_exact("a"), nullptr);
  const auto before = mine.read();
  EXPECT_EQ(before.find_exact("a"), nullptr);
  EXPECT_EQ(*mine.find_exact({"a", "1"}), 1);
  registry.add("a", 0);
  EXPECT_EQ(*registry.find_exact("a"), 0);
  const auto after = mine.read();
  EXPECT_EQ(*after.find_exact("a"), 0);
}

TEST(Entries, ALookupByNamePrefersNoVersionThenAReleaseThenAPreReleaseThenAWord) {
  const std::vector<std::string> best_first{"", "1.10", "1.2", "2.0-rc2", "2.0-rc1", "nightly", "edge", "x7-rc1"};
  const auto add = [&](numbers& to, std::size_t at) { to.add({"a", best_first[at]}, static_cast<int>(at)); };
  for (std::size_t first = 0; first < best_first.size(); ++first) {
    numbers plain;
    numbers parent;
    numbers mine = parent.overlay();
    for (std::size_t step = 0; step < best_first.size(); ++step) {
      const std::size_t at = (first + 3 * step) % best_first.size();
      add(plain, at);
      add(step % 3 == 0 ? mine : parent, at);
    }
    for (numbers* registry : {&plain, &mine}) {
      registry->add("A name before it", 100);
      for (std::size_t at = 0; at < best_first.size(); ++at) {
        ASSERT_EQ(value_in(*registry, "a"), static_cast<int>(at));
        registry->remove({"a", best_first[at]});
      }
      EXPECT_FALSE(registry->contains("a"));
    }
  }
}

template <class Contents>
concept gives_a_pointer = requires { std::declval<Contents>().find("a"); };
static_assert(gives_a_pointer<const numbers::view&> && gives_a_pointer<number_snapshot&>);
static_assert(!gives_a_pointer<numbers::view> && !gives_a_pointer<const number_snapshot>);

TEST(Entries, ATemporaryViewAnswersCreatesAndIsLoopedOver) {
  codecs registry;
  registry.add("h264", make_h264);
  EXPECT_TRUE(registry.read().contains("h264") && registry.snapshot().contains(holdfast::newest("h264")));
  EXPECT_EQ(registry.read().create("h264", 7)->width(), 7);
  std::string names;
  for (const auto& entry : registry.read()) names += entry.id().name;
  EXPECT_EQ(names, "h264");
}

template <class Registry>
concept takes_a_second_part = requires(Registry& registry) { registry.remove_all("h264", "1.2"); };
static_assert(!takes_a_second_part<numbers>, "it would read as a version, and mean a namespace");

TEST(Entries, LookupsMayBeCalledThroughTypedMemberPointers) {
  numbers registry;
  registry.add("a", 1);
  bool (numbers::* const contains)(holdfast::id_view) const = &numbers::contains;
  std::shared_ptr<const int> (numbers::* const find)(holdfast::id_view) const = &numbers::find;
  const int& (number_snapshot::* const at)(holdfast::id_view) const& = &number_snapshot::at;
  const number_snapshot snapshot = registry.snapshot();
  EXPECT_TRUE((registry.*contains)("a"));
  EXPECT_EQ((registry.*find)("a").get(), &(snapshot.*at)("a"));
}

TEST(Entries, RemoveAllTakesEveryVersionOfOneNameAsOneChange) {
  numbers registry;
  for (const char* version : {"", "1", "2-rc1"}) registry.add({"a", version}, 1);
  registry.add({"a", "1", "n"}, 2);
  registry.add("ab", 3);
  std::vector<std::string> log;
  const auto watching = record_changes(registry, log);
  EXPECT_TRUE(raises(errc::invalid_id, [&] { return registry.remove_all({"a", "1"}); }, {"Leave the version out"}));
  EXPECT_EQ(registry.remove_all("a"), 3U);
  EXPECT_EQ(registry.remove_all("a"), 0U);
  EXPECT_EQ(log, std::vector<std::string>{"a=1 a@1=1 a@2-rc1=1 ab=3 n:a@1=2 -> ab=3 n:a@1=2"});
  EXPECT_EQ(registry.remove_all({"a", {}, "n"}), 1U);
  EXPECT_EQ(listing(registry), "ab=3");
}

TEST(Entries, EnumerationAfterAWriteOnlyCopiesAList) {
  numbers registry;
  registry.update([](numbers::transaction& tx) {
    for (int number = 0; number < 500; ++number) tx.add(numbered(number * 7 % 500), number);
  });
  registry.remove(numbered(3));
  const auto snapshot = registry.snapshot();
  EXPECT_EQ(2U, support::allocations_in([&] { EXPECT_EQ(snapshot.end() - snapshot.begin(), 499); }));
  EXPECT_TRUE(std::ranges::is_sorted(snapshot, {}, &numbers::entry::id));
}

TEST(Entries, ADuplicateNamesBothOriginsAndChangesNothing) {
  numbers registry;
  const std::string first_line = __FILE__ ":" + std::to_string(__LINE__ + 1);
  registry.add("a", 1);
  std::vector<std::string> log;
  const auto watching = record_changes(registry, log);
  EXPECT_TRUE(raises(errc::already_registered, [&] { registry.add("a", 2, holdfast::origin{"second.so"}); },
                     {"\"a\"", first_line, "second.so", "replace()"}));
  EXPECT_EQ(listing(registry), "a=1");
  EXPECT_TRUE(log.empty());
}

TEST(Entries, EachKeepsItsOwnOrigin) {
  numbers registry;
  registry.add("a", 1, holdfast::origin{"one"});
  registry.add("b", 1, holdfast::origin{"one"});
  registry.add("c", 1, holdfast::origin{"two"});
  registry.remove("a");
  const auto snapshot = registry.snapshot();
  EXPECT_EQ(snapshot.begin()->origin(), "one");
  EXPECT_EQ(snapshot.begin()[1].origin(), "two");
}

TEST(Entries, ANullPointerIsRefused) {
  numbers registry;
  EXPECT_TRUE(raises(std::errc::invalid_argument, [&] { registry.add("a", std::shared_ptr<const int>{}); }, {"\"a\""}));
  EXPECT_TRUE(registry.empty());
}

TEST(Entries, AnAbstractTypeIsHeldByPointerOrAsADerivedObject) {
  holdfast::registry<codec> registry;
  const auto shared = std::make_shared<const h264>(1);
  registry.add("shared", shared);
  registry.add("unique", make_h264(2));
  registry.add("object", h264{3});
  EXPECT_EQ(registry.find("shared"), shared);
  EXPECT_EQ(registry.find("unique")->width() + registry.find("object")->width(), 5);
}

TEST(Entries, ViewsAndSnapshotsStayTheSameAndOutliveTheRegistry) {
  std::optional<numbers> registry{std::in_place};
  registry->add("a", 1);
  const auto view = registry->read();
  const auto snapshot = registry->snapshot();
  registry->replace("a", 2);
  registry.reset();
  EXPECT_EQ(view.at("a"), 1);
  EXPECT_EQ(support::on_another_thread([&] { return listing(snapshot); }), "a=1");
}

TEST(Entries, AValueEndsWithItsLastUser) {
  numbers registry;
  int ended = 0;
  registry.add("found", with_destructor(1, [&] { ended += 1; }));
  registry.add("copied", with_destructor(1, [&] { ended += 10; }));
  registry.add("viewed", with_destructor(1, [&] { ended += 100; }));
  auto found = registry.find("found");
  std::optional<numbers::entry> copied;
  {
    const auto view = registry.read();
    copied.emplace(*view.begin());
    for (const char* name : {"found", "copied", "viewed"}) registry.remove(name);
    EXPECT_EQ(ended, 0);
  }
  EXPECT_EQ(ended, 100);
  copied.reset();
  EXPECT_EQ(ended, 110);
  found.reset();
  EXPECT_EQ(ended, 111);
}

TEST(Entries, ALoopAndADestructorMayChangeTheRegistry) {
  numbers registry;
  registry.add("a", with_destructor(1, [&] { registry.add("from_destructor", 3); }));
  registry.add("b", 2);
  std::string seen;
  for (const auto& entry : registry.read()) {
    seen += entry.id().name;
    registry.remove(entry.id());
    registry.replace("c", 4);
  }
  EXPECT_EQ(seen, "ab");
  EXPECT_EQ(listing(registry), "c=4 from_destructor=3");
}

TEST(Entries, LookupsAllocateNothingWhateverTheIdIsSpelledAs) {
  numbers parent;
  const std::string name = "a name that is too long for a small string";
  parent.add({name, "1", name}, 1);
  parent.add({name, "2", name}, 2);
  parent.add(name, 4);
  const numbers child = parent.overlay();
  const holdfast::entry_id id{name, "1", name};
  for (const numbers* registry : {&std::as_const(parent), &child}) {
    int sum = value_in(*registry, name);
    EXPECT_EQ(0U, support::allocations_in([&] {
                const auto view = registry->read();
                sum += *view.find(name) + *view.find(std::string_view{name}) + *view.find(id);
                sum += *view.find("a name that is too long for a small string") + *registry->find({name, {}, name});
              }));
    EXPECT_EQ(sum, 19);
  }
}

TEST(Entries, AWriteToALargeRegistryCopiesLittle) {
  numbers registry;
  registry.update([](numbers::transaction& tx) {
    for (int number = 0; number < 2000; ++number) {
      tx.add(numbered(number), number);
      tx.add({"versioned", std::to_string(number)}, number);
    }
  });
  const std::size_t before = support::allocations_so_far().bytes;
  registry.replace(numbered(7), 0);
  registry.add({"versioned", "2000"}, 2000);
  EXPECT_LT(support::allocations_so_far().bytes - before, 16'000U);
  EXPECT_EQ(value_in(registry, "versioned"), 2000);
}

TEST(Entries, AnIndexOfSeveralDirectoriesLeavesOldSnapshotsAlone) {
  constexpr int count = 12'000;
  numbers registry;
  registry.update([](numbers::transaction& tx) {
    for (int number = 0; number < count; ++number) tx.add(numbered(number), number);
  });
  const auto before = registry.snapshot();
  for (int number = 0; number < count; number += 100) registry.remove(numbered(number));
  for (int number = 0; number < count; ++number) {
    ASSERT_EQ(before.at(numbered(number)), number);
    ASSERT_EQ(value_in(registry, numbered(number)), number % 100 == 0 ? absent : number);
  }
}

TEST(Entries, GetOrAddMakesAValueOnlyForAnAbsentId) {
  numbers registry;
  registry.add({"a", "1"}, 1);
  int made = 1;
  const auto make = [&] { return ++made; };
  EXPECT_EQ(*registry.get_or_add({"a", "1"}, make), 1);
  EXPECT_EQ(*registry.get_or_add("a", make), 2);
  EXPECT_EQ(registry.get_or_add("a", make), registry.find("a"));
  EXPECT_EQ(made, 2);
}

TEST(Entries, TheLoserOfGetOrAddIsDroppedUnderNoLock) {
  numbers registry;
  const auto found = registry.get_or_add("a", [&] {
    registry.add("a", 1);
    return with_destructor(2, [&] { registry.add("dropped", 3); });
  });
  EXPECT_EQ(*found, 1);
  EXPECT_EQ(listing(registry), "a=1 dropped=3");
}

TEST(Entries, AMoveTakesEverythingAlong) {
  numbers first;
  auto entry = first.add_scoped("a", 1);
  numbers second = std::move(first);
  const numbers child = second.overlay();
  first = std::move(second);
  first.add("b", 2);
  entry.reset();
  EXPECT_EQ(listing(child), "b=2");
}

TEST(EntriesDeathTest, AViewThatEndsOnAnotherThreadAborts) {
  numbers registry;
  registry.add("a", 1);
  EXPECT_DEATH(support::joining_thread([](numbers::view /*moved*/) {}, registry.read()), "another thread");
}

}  // namespace
}  // namespace registry_tests
