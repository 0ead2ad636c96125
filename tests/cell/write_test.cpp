#include <functional>
#include <stdexcept>
#include <support/allocations.hpp>

#include "tracked.hpp"

TEST(Write, UpdatesTakeTurnsAndRunOnce) {
  snapshot_cell<int> cell;
  int runs = 0;
  support::run_threads(4, [&](int) {
    for (int round = 0; round < 500; ++round) cell.update([&](int& copy) { ++copy, ++runs; });
  });
  EXPECT_EQ(*cell.read(), 2000);
  EXPECT_EQ(runs, 2000);
}

namespace {

template <class Body>
constexpr bool is_accepted = requires(snapshot_cell<tracked>& cell, Body body) { cell.update(body); };

struct generic_by_value final {
  void operator()(auto /*copy*/) noexcept {}
};

}  // namespace

TEST(Write, ABodyThatWouldChangeOnlyItsOwnCopyIsRefused) {
  const auto refused = []<class Body>(const Body&) {
    return !is_accepted<Body> && !is_accepted<std::reference_wrapper<Body>>;
  };
  EXPECT_TRUE(refused([](tracked copy) { ++copy.number; }));
  EXPECT_TRUE(refused(+[](tracked copy) { ++copy.number; }));
  EXPECT_TRUE(refused([](auto copy) { ++copy.number; }));
  EXPECT_TRUE(refused([](auto copy) { return ++copy.number > 0; }));
  EXPECT_TRUE(refused([calls = 0](auto copy) mutable noexcept { copy.number += ++calls; }));
  EXPECT_TRUE(refused([](std::copyable auto copy) { ++copy.number; }));
  EXPECT_TRUE(refused([](auto... copies) { (++copies.number, ...); }));
  EXPECT_TRUE(refused(generic_by_value{}));
  EXPECT_TRUE(refused(std::function<void(tracked)>{}));
}

TEST(Write, ABodyMayTakeAnyKindOfReference) {
  snapshot_cell cell{tracked{0}};
  const auto add_one = [](tracked& copy) { ++copy.number; };
  const auto generic = [](auto& copy) { ++copy.number; };
  cell.update(add_one);
  cell.update(+add_one);
  cell.update(*+add_one);
  cell.update(std::function<void(tracked&)>{add_one});
  cell.update(generic);
  cell.update(std::ref(generic));
  cell.update([step = 0](auto& copy) mutable { return (copy.number += ++step) > 0; });
  cell.update([&](auto&& copy) { add_one(std::forward<decltype(copy)>(copy)); });  // It compiles for no rvalue.
  EXPECT_EQ(cell.read()->number, 8);
}

TEST(Write, CancelledOrThrowingUpdateChangesNothing) {
  snapshot_cell cell{1};
  const auto before = cell.load();
  EXPECT_FALSE(cell.update([](int& copy) { return ++copy < 0; }));
  EXPECT_THROW(cell.update([](int&) { throw std::runtime_error{"planted"}; }), std::runtime_error);
  EXPECT_EQ(cell.load(), before);
  EXPECT_TRUE(cell.update([](int& copy) { return ++copy > 0; }));
}

TEST(Write, FailedAllocationChangesNothing) {
  snapshot_cell cell{tracked{1}};
  for (const std::size_t successes : {0U, 1U}) {
    bool threw = false;
    try {
      const support::failing_allocation failing{successes};
      cell.update([](tracked& copy) { copy.number = 2; });
    } catch (const std::bad_alloc&) {
      threw = true;
    }
    EXPECT_TRUE(threw && cell.read()->number == 1 && tracked::alive == 1);
  }
}

TEST(Write, FromInsideUpdateIsRefusedForThatCellOnly) {
  snapshot_cell cell{1};
  snapshot_cell other{1};
  cell.update([&](int& copy) {
    EXPECT_TRUE(raises(holdfast::errc::nested_update, [&] { cell.store(5); }, {"inside its own update"}));
    EXPECT_TRUE(raises(holdfast::errc::nested_update, [&] { cell.update([](int&) {}); }));
    other.store(2);
    copy = 3;
  });
  EXPECT_EQ(*cell.read() + *other.read(), 5);
}

TEST(Write, NullPointerIsRefused) {
  snapshot_cell cell{std::make_shared<const int>(1)};
  EXPECT_TRUE(raises(std::errc::invalid_argument, [&] { cell.store(std::shared_ptr<const int>{}); }, {"null"}));
  EXPECT_TRUE(raises(std::errc::invalid_argument, [] { snapshot_cell<int>{std::shared_ptr<int>{}}; }));
  EXPECT_EQ(*cell.read(), 1);
}

TEST(Write, OldValuesDestructorMayWrite) {
  snapshot_cell cell{0};
  cell.store(std::shared_ptr<const int>{new int{1}, [&](const int* value) {
                                          delete value;
                                          cell.store(3);
                                        }});
  cell.store(2);
  EXPECT_EQ(*cell.read(), 3);
}

TEST(Write, HoldsAbstractAndMoveOnlyTypes) {
  struct shape {
    virtual ~shape() = default;
    [[nodiscard]] virtual int sides() const = 0;
  };
  struct square : shape {
    [[nodiscard]] int sides() const override { return 4; }
  };
  const snapshot_cell<shape> abstract{std::make_shared<square>()};
  snapshot_cell<std::unique_ptr<int>> owning;
  owning.store(std::make_unique<int>(3));
  EXPECT_EQ(abstract.read()->sides() + **owning.load(), 7);
}
