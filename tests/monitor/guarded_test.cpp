#include <holdfast/guarded.hpp>
#include <memory>
#include <utility>

#include "monitored.hpp"

using holdfast::guarded;
using holdfast::locked;

constinit holdfast::striped_mutex<> exclusive_locks;
constinit holdfast::striped_shared_mutex<> shared_locks;
constinit holdfast::keyed_mutex<> exact_locks;

template <auto& Pool>
struct on {
  static constexpr auto& pool = Pool;
  template <class T>
  using value = guarded<T, Pool>;
};

template <class Value>
concept can_lock_a_temporary = requires { locked(std::declval<Value>()); };
template <class Value>
concept can_outlive_its_lock = requires(Value& value) { *locked(value); };

using guarded_int = guarded<int, exclusive_locks>;
static_assert(sizeof(guarded<std::string, exact_locks>) == sizeof(void*) + sizeof(std::string));
static_assert(!std::is_move_constructible_v<guarded_int> && !std::is_constructible_v<int, guarded_int&>);
static_assert(!can_lock_a_temporary<guarded_int> && !can_lock_a_temporary<const guarded_int> &&
              !can_outlive_its_lock<guarded_int>);
constinit guarded_int initialised_at_compile_time = 5;

template <class On>
struct Guarded : testing::Test {};
using pools_of_addresses = testing::Types<on<exclusive_locks>, on<shared_locks>, on<exact_locks>>;
TYPED_TEST_SUITE(Guarded, pools_of_addresses, );

TYPED_TEST(Guarded, ValuesAreLockedUntilTheScopeEnds) {
  typename TypeParam::template value<int> number;
  typename TypeParam::template value<std::string> text{std::size_t{3}, 'x'};
  {
    auto [first, second, again] = locked(number, std::as_const(text), number);
    static_assert(std::is_same_v<decltype(first), int&> && std::is_same_v<decltype(second), const std::string&>);
    EXPECT_EQ(first, 0);
    EXPECT_EQ(second, "xxx");
    EXPECT_EQ(&first, &again);
    EXPECT_FALSE(others_can_write(TypeParam::pool, &number));
    EXPECT_FALSE(others_can_write(TypeParam::pool, &text));
  }
  EXPECT_TRUE(others_can_write(TypeParam::pool, &number));
  locked(text)->push_back('y');
  const auto only = locked(text);
  EXPECT_EQ(*only, "xxxy");
}

TYPED_TEST(Guarded, WithLocksCopiesAReferenceAndUnlocksOnAThrow) {
  typename TypeParam::template value<std::unique_ptr<int>> owner = std::make_unique<int>(4);
  owner.with([&](auto& pointer) {
    pointer = std::make_unique<int>(*pointer + 1);
    EXPECT_FALSE(others_can_write(TypeParam::pool, &owner));
  });
  const auto peek = [](const std::unique_ptr<int>& pointer) -> int& { return *pointer; };
  static_assert(std::is_same_v<decltype(owner.with(peek)), int>);
  EXPECT_EQ(std::as_const(owner).with(peek), 5);
  EXPECT_THROW(owner.with([](auto& /*pointer*/) { throw std::runtime_error{"failed"}; }), std::runtime_error);
  EXPECT_TRUE(others_can_write(TypeParam::pool, &owner));
}

TYPED_TEST(Guarded, TransfersInBothDirectionsKeepTheTotal) {
  typename TypeParam::template value<int> accounts[3];
  run_threads(4, [&](int self) {
    for (int step = 0; step < 2000; ++step) {
      auto [from, to] = locked(accounts[(step + self) % 3], accounts[step / 2 % 3]);
      --from;
      ++to;
    }
  });
  auto [a, b, c] = locked(accounts[0], accounts[1], accounts[2]);
  EXPECT_EQ(a + b + c, 0);
}

TYPED_TEST(Guarded, ValueCannotBeEnteredFromInsideItsOwnChange) {
  typename TypeParam::template value<int> number;
  number.with([&](int& /*value*/) { EXPECT_TRUE(raises(errc::nested_lock, [&] { return locked(number); })); });
}

TEST(GuardedMember, HasAnotherKeyThanTheValueThatBeginsWithIt) {
  guarded<guarded<int, exact_locks>, exact_locks> outer;
  EXPECT_EQ(outer.with([](auto& inner) { return inner.with([](int& value) { return ++value; }); }), 1);
}

TEST(GuardedConst, IsLockedSharedWhereThePoolCan) {
  const auto check = [](auto& pool, auto& value) {
    std::as_const(value).with([&](const int& /*number*/) { EXPECT_TRUE(others_can_read(pool, &value)); });
    {
      const auto reader = locked(std::as_const(value));
      EXPECT_TRUE(others_can_read(pool, &value));
    }
    const auto both = locked(std::as_const(value), value);
    EXPECT_FALSE(others_can_read(pool, &value));
  };
  guarded<int, shared_locks> striped_value;
  guarded<int, exact_locks> exact_value;
  check(shared_locks, striped_value);
  check(exact_locks, exact_value);
}
