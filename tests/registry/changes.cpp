#include "fixtures.hpp"

namespace registry_tests {
namespace {

// "+added -removed ~replaced"
template <class Before, class After>
std::string changes_text(const Before& before, const After& after) {
  const holdfast::registry_changes found = holdfast::changes(before, after);
  std::string text;
  for (const auto& [sign, ids] : {std::pair{'+', found.added}, {'-', found.removed}, {'~', found.replaced}}) {
    for (const holdfast::entry_id& id : ids) text.append(1, sign).append(id.name).append(id.version).append(" ");
  }
  EXPECT_EQ(found.empty(), text.empty());
  return text;
}

TEST(Changes, ListWhatWasAddedRemovedAndReplacedInOrder) {
  numbers registry;
  const auto none = registry.snapshot();
  for (const char* name : {"kept", "gone", "same value"}) registry.add(name, 1);
  const auto before = registry.snapshot();
  registry.add({"a", "10"}, 1);
  registry.add({"a", "9"}, 1);
  registry.remove("gone");
  registry.replace("same value", 1);
  registry.add_scoped("came and went", 1).reset();
  EXPECT_EQ(changes_text(before, registry.read()), "+a9 +a10 -gone ~same value ");
  EXPECT_EQ(changes_text(registry.snapshot(), before), "+gone -a9 -a10 ~same value ");
  EXPECT_EQ(changes_text(before, before), "");
  EXPECT_EQ(changes_text(none, before), "+gone +kept +same value ");
}

TEST(Changes, AreThoseThatAnOverlayShows) {
  numbers parent;
  for (const char* name : {"hidden", "shadowed", "inherited"}) parent.add(name, 1);
  numbers mine = parent.overlay();
  mine.remove("hidden");
  mine.add("shadowed", 2);
  const auto before = mine.snapshot();
  EXPECT_EQ(changes_text(parent.snapshot(), before), "-hidden ~shadowed ");
  for (const char* name : {"hidden", "shadowed", "inherited"}) parent.replace(name, 3);
  EXPECT_EQ(changes_text(before, mine.snapshot()), "~inherited ");
  mine.revert("hidden");
  EXPECT_EQ(changes_text(before, mine.snapshot()), "+hidden ~inherited ");
}

TEST(Changes, CompareUnrelatedRegistriesById) {
  numbers first;
  numbers second;
  for (const char* name : {"a", "b"}) first.add(name, 1);
  for (const char* name : {"b", "c"}) second.add(name, 1);
  EXPECT_EQ(changes_text(first.snapshot(), second.snapshot()), "+c -a ~b ");
}

TEST(Changes, LookAtNoIdThatWasNotWritten) {
  using holdfast::detail::contents_access;
  numbers registry;
  registry.update([](numbers::transaction& tx) {
    for (int number = 0; number < 1000; ++number) tx.add(numbered(2 * number), number);
  });
  for (int number = 0; number < 200; ++number) {
    const auto before = registry.snapshot();
    if (!registry.remove(numbered(number))) registry.add(numbered(number), number);
    const auto after = registry.snapshot();
    ASSERT_EQ(candidates_for_change(contents_access::layers_of(before), contents_access::layers_of(after)).size(), 1U);
  }
}

}  // namespace
}  // namespace registry_tests
