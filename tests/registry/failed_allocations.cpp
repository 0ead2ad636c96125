#include <new>
#include <optional>

#include "fixtures.hpp"

namespace registry_tests {
namespace {

// Fails each of the write's allocations in turn, until it makes no more.
void expect_all_or_nothing(numbers& registry, const std::function<void()>& write) {
  const std::string before = listing(registry);
  int changes = 0;
  const auto watching = on_change(registry, [&] { ++changes; });
  for (std::size_t successes = 0;; ++successes) {
    try {
      const support::failing_allocation failing{successes};
      write();
      break;
    } catch (const std::bad_alloc&) {
      ASSERT_EQ(listing(registry), before) << "after " << successes << " allocations";
      ASSERT_EQ(changes, 0);
    }
  }
  EXPECT_NE(listing(registry), before);
  EXPECT_EQ(changes, 1);
}

void expect_every_write_to_be_all_or_nothing(numbers& registry) {
  const holdfast::entry_id id{"a name that is too long for a small string", "2"};
  holdfast::registration entry;
  const std::function<void()> writes[] = {[&] { registry.add(id, 1); },
                                          [&] { registry.replace(id, 2); },
                                          [&] { registry.get_or_add({id.name, "1"}, [] { return 3; }); },
                                          [&] { entry = registry.add_scoped({id.name, "3"}, 4); },
                                          [&] { registry.remove(id); },
                                          [&] { entry.reset(); },
                                          [&] { registry.add({id.name, "4"}, 6); },
                                          [&] { registry.remove_all(id.name); },
                                          [&] {
                                            registry.update([&](auto& tx) {
                                              tx.remove("name_0");
                                              tx.add("b", 5);
                                              tx.revert({id.name, "1"});
                                            });
                                          }};
  for (const auto& write : writes) expect_all_or_nothing(registry, write);
}

TEST(FailedAllocations, LeaveARegistryAsItWasEvenWhileItsIndexGrowsAndItsTreeSplits) {
  for (int size = 1; size < 20; size += 3) {
    numbers registry;
    for (int number = 0; number < size; ++number) registry.add(numbered(number), number);
    expect_every_write_to_be_all_or_nothing(registry);
  }
}

TEST(FailedAllocations, LeaveAnOverlayAsItWas) {
  std::vector<numbers> stack(1);
  stack.front().add(numbered(0), 0);
  for (int depth = 0; depth < 2; ++depth) stack.push_back(stack.back().overlay());
  expect_every_write_to_be_all_or_nothing(stack.back());
}

TEST(FailedAllocations, InAViewOfADeepOverlayKeepNothing) {
  numbers root;
  const numbers deep = root.overlay().overlay().overlay().overlay();
  bool ended = false;
  root.add("a", with_destructor(1, [&] { ended = true; }));
  ASSERT_TRUE(deep.contains("a"));
  {
    const support::failing_allocation failing{0};
    EXPECT_THROW(static_cast<void>(deep.read()), std::bad_alloc);
  }
  root.remove("a");
  EXPECT_TRUE(ended);
}

TEST(FailedAllocations, LeaveATransactionUsable) {
  numbers registry;
  for (int number = 0; number < 200; ++number) registry.add(numbered(number), number);
  registry.update([](numbers::transaction& tx) {
    for (std::size_t successes = 0; tx.size() == 200; ++successes) {
      ASSERT_EQ(tx.find({"name_7", "2"}), nullptr);
      try {
        const support::failing_allocation failing{successes};
        tx.add({"name_7", "2"}, 1);
      } catch (const std::bad_alloc&) {
        ASSERT_EQ(*tx.find("name_7"), 7);
      }
    }
  });
  const auto view = registry.read();
  EXPECT_EQ(std::distance(view.begin(), view.end()), 201);
}

TEST(FailedAllocations, InRemoveAllLeaveATransactionAsItWas) {
  numbers registry;
  for (int version = 0; version < 5; ++version) registry.add({"a", std::to_string(version)}, version);
  for (std::size_t successes = 0; !registry.empty(); ++successes) {
    registry.update([&](numbers::transaction& tx) {
      try {
        const support::failing_allocation failing{successes};
        tx.remove_all("a");
      } catch (const std::bad_alloc&) {
        ASSERT_EQ(tx.size(), 5U);
      }
    });
  }
  EXPECT_EQ(registry.generation(), 6U);
}

TEST(FailedAllocations, InTheFirstCreateKeepNothingAndSpoilNoLaterOne) {
  codecs registry;
  registry.add("h264", make_h264);
  static_cast<void>(registry.contains("h264"));
  int failures = 0;
  for (std::size_t successes = 0; successes < 5; ++successes) {
    try {
      const support::failing_allocation failing{successes};
      ASSERT_EQ(registry.create("h264", 7)->width(), 7);
    } catch (const std::bad_alloc&) {
      ++failures;
    }
  }
  EXPECT_GT(failures, 1);
  const std::weak_ptr<const codec_factory> factory = registry.find("h264");
  registry.remove("h264");
  EXPECT_TRUE(factory.expired());
}

TEST(FailedAllocations, CannotUndoAnUpdateWhoseBodyHasReturned) {
  numbers registry;
  int changes = 0;
  const auto watching = on_change(registry, [&] { ++changes; });
  std::optional<support::failing_allocation> failing;
  registry.update([&](numbers::transaction& tx) {
    tx.add("a", 1);
    failing.emplace(0);
  });
  failing.reset();
  EXPECT_EQ(listing(registry), "a=1");
  EXPECT_EQ(changes, 1);
}

TEST(FailedAllocations, InTheFirstEnumerationSpoilNoLaterOne) {
  numbers registry;
  registry.add("a", 1);
  const auto snapshot = registry.snapshot();
  {
    const support::failing_allocation failing{1};
    EXPECT_THROW(static_cast<void>(snapshot.begin()), std::bad_alloc);
  }
  EXPECT_EQ(listing(snapshot), "a=1");
}

}  // namespace
}  // namespace registry_tests
