#include <array>
#include <optional>
#include <string>
#include <support/allocations.hpp>
#include <vector>

#include "tracked.hpp"

TEST(Read, ViewKeepsItsValueAndOnlyThatOne) {
  snapshot_cell cell{tracked{0}};
  std::optional view{cell.read()};
  for (int value = 1; value <= 5; ++value) cell.store(tracked{value});
  EXPECT_EQ((*view)->number, 0);
  EXPECT_EQ(cell.read()->number, 5);
  EXPECT_EQ(tracked::alive, 2);
  view.reset();
  EXPECT_EQ(tracked::alive, 1);
}

template <class View>
constexpr bool gives_pointer = requires { std::declval<View>().get(); };
template <class View>
constexpr bool dereferences = requires { *std::declval<View>(); };

TEST(Read, OnlyANamedViewGivesAPointerOrAReference) {
  using text = snapshot_cell<std::string>::view;
  EXPECT_TRUE(gives_pointer<text&> && gives_pointer<const text&> && dereferences<text&> && dereferences<const text&>);
  EXPECT_FALSE(gives_pointer<text> || gives_pointer<const text> || dereferences<text> || dereferences<const text>);
  EXPECT_FALSE(gives_pointer<snapshot_cell<int>::view>);
  EXPECT_FALSE((dereferences<snapshot_cell<std::array<char, 65>>::view>));
}

TEST(Read, ATemporaryViewGivesACopyOfASmallValueWhichOutlivesAWrite) {
  using bytes = std::array<char, 64>;
  const auto original = std::make_shared<const bytes>(bytes{1});
  snapshot_cell cell{original};
  const auto& kept = *cell.read();
  cell.store(bytes{2});
  EXPECT_NE(&kept, original.get());
  EXPECT_EQ(kept, bytes{1});
}

TEST(Read, ViewsNestPastTheSlotsAndEndInAnyOrder) {
  snapshot_cell cell{tracked{0}};
  std::vector<snapshot_cell<tracked>::view> views;
  for (int value = 1; value <= 100; ++value) {
    views.push_back(cell.read());
    cell.store(tracked{value});
  }
  for (int value = 0; value < 100; ++value) EXPECT_EQ(views[value]->number, value);
  while (!views.empty()) {
    views.erase(views.begin() + static_cast<std::ptrdiff_t>(views.size() / 3));
    EXPECT_EQ(tracked::alive, views.size() + 1);
  }
}

TEST(Read, AllocatesNothing) {
  const snapshot_cell cell{7};
  EXPECT_EQ(support::allocations_in([&] { EXPECT_EQ(*cell.read() + *cell.load(), 14); }), 0U);
}

TEST(Read, DoesNotWaitForAWriter) {
  snapshot_cell cell{1};
  cell.update([&](int& copy) {
    copy = 2;
    EXPECT_EQ(support::on_another_thread([&] { return *cell.read(); }), 1);
    EXPECT_EQ(*cell.read(), 1);
  });
}

TEST(Read, ValuesStayWholeWhileWritersRace) {
  snapshot_cell cell{tracked{0}};
  EXPECT_TRUE(survives_racing_readers_and_writers(cell));
}

TEST(Read, MoreThreadsThanOneBlockOfSlotsAreAllProtected) {
  constexpr int readers = holdfast::detail::sync::readers_per_block + 10;
  snapshot_cell cell{tracked{0}};
  std::mutex hold_readers;
  std::unique_lock holding{hold_readers};
  std::vector<joining_thread> threads;
  for (int value = 0; value < readers; ++value) {
    latch reading;
    threads.emplace_back([&] {
      const auto view = cell.read();
      reading.count_down();
      const std::lock_guard released{hold_readers};
    });
    reading.wait();
    cell.store(tracked{value});
  }
  EXPECT_EQ(tracked::alive, readers + 1);
  holding.unlock();
  threads.clear();
  EXPECT_EQ(tracked::alive, 1);
}

TEST(Read, EndingAViewOnAnotherThreadAborts) {
  const snapshot_cell cell{1};
  std::vector<snapshot_cell<int>::view> views;
  for (const std::size_t depth : {1U, 2U, 20U}) {
    while (views.size() < depth) views.push_back(cell.read());
    EXPECT_DEATH(joining_thread([&] {
                   static_cast<void>(cell.load());
                   views.pop_back();
                 }),
                 "ended on another thread");
  }
}
