// A pool of exact keys never turns two numbers into one key.
#include <atomic>
#include <climits>
#include <cstdint>
#include <functional>
#include <holdfast/async_keyed_mutex.hpp>
#include <limits>
#include <vector>

#include "pools.hpp"

namespace {

enum unscoped_number : std::int64_t { small_number = 7, large_number = std::int64_t{1} << 40 };

template <class Key, class... Numbers>
bool all_fit(Numbers... numbers) {
  return ((holdfast::detail::to_key<Key>(numbers) == static_cast<Key>(numbers)) && ...);
}

template <class Key, class... Numbers>
bool none_fits(Numbers&&... numbers) {
  return (raises(std::errc::value_too_large, [&] { return holdfast::detail::to_key<Key>(numbers); }) && ...);
}

template <class Number>
using limits = std::numeric_limits<Number>;

}  // namespace

TEST(ExactKey, IntegerMustKeepItsValueAndItsSign) {
  EXPECT_TRUE(all_fit<unsigned>(0, INT_MAX, std::int64_t{UINT_MAX}, true, 'a', small_number));
  EXPECT_TRUE(none_fits<unsigned>(-1, std::int8_t{-1}, std::int64_t{UINT_MAX} + 1, large_number));
  EXPECT_TRUE(all_fit<int>(std::int64_t{INT_MIN}, unsigned{INT_MAX}));
  EXPECT_TRUE(none_fits<int>(unsigned{INT_MAX} + 1, std::int64_t{INT_MIN} - 1, UINT64_MAX));
  EXPECT_TRUE(none_fits<std::uint64_t>(-1, INT64_MIN) && none_fits<std::int64_t>(UINT64_MAX));
  EXPECT_TRUE(all_fit<bool>(0, 1, 1.0) && none_fits<bool>(2, -1, 0.5));
}

#if defined(__SIZEOF_INT128__)
TEST(ExactKey, IntegerOf128BitsIsNeverCutTo64) {
  const __int128_t wide = (__int128_t{1} << 64) + 7;
  EXPECT_TRUE(all_fit<std::int64_t>(__int128_t{-7}, __uint128_t{7}) && none_fits<std::int64_t>(wide, -wide));
  EXPECT_TRUE(all_fit<__uint128_t>(7, wide) && none_fits<__uint128_t>(-1) && none_fits<double>(wide));

  holdfast::striped_mutex<> pool;
  const auto guard = pool.lock(wide, __int128_t{-3}, __uint128_t{UINT64_MAX - 9});
  EXPECT_TRUE(pool.holds(static_cast<__uint128_t>(wide), -3, UINT64_MAX - 9));
  EXPECT_FALSE(pool.holds(7) || pool.holds(wide + (__int128_t{1} << 64)));
}
#endif

TEST(ExactKey, FloatingPointNumberMustBeWholeAndInRangeForAnInteger) {
  EXPECT_TRUE(all_fit<int>(1.0, -0.0, -2147483648.0, 2147483647.0, 3.0F, 3.0L));
  EXPECT_TRUE(none_fits<int>(1.2, 1.9, -0.5, 2147483648.0F, -2147483649.0, 1e300));
  EXPECT_TRUE(none_fits<int>(limits<double>::infinity(), limits<double>::quiet_NaN()));
  EXPECT_TRUE(all_fit<std::uint64_t>(0x1p63) && none_fits<std::uint64_t>(0x1p64, -1.0) &&
              none_fits<std::int64_t>(0x1p63));
}

TEST(ExactKey, FloatingPointKeyMustNotRoundOrBeNan) {
  EXPECT_TRUE(all_fit<float>(0.5, 1 << 24, INT_MIN, limits<double>::infinity()));
  EXPECT_TRUE(none_fits<float>(0.1, 1e300, 1e-300, (1 << 24) + 1, INT_MAX));
  EXPECT_TRUE(all_fit<double>(0.1, 0.1F, INT_MAX, INT64_MIN));
  EXPECT_TRUE(none_fits<double>(INT64_MAX, UINT64_MAX, (std::int64_t{1} << 53) + 1, limits<double>::quiet_NaN()));
}

TEST(ExactKey, WhatConvertsToANumberIsJudgedAsThatNumber) {
  const std::atomic<int> negative{-1};
  const double fraction = 1.5;
  EXPECT_TRUE(none_fits<unsigned>(negative, std::cref(fraction)));
  EXPECT_EQ(holdfast::detail::to_key<long>(negative), -1);
}

TEST(ExactKey, EveryCallOfBothPoolsRefusesAndTakesNothing) {
  const auto is_refused = [](auto call, std::string_view number) {
    return raises(std::errc::value_too_large, call, {number, "wider Key"});
  };
  holdfast::keyed_mutex<unsigned> threads;
  EXPECT_TRUE(is_refused([&] { return threads.lock(2, -1); }, "key -1 "));
  EXPECT_TRUE(is_refused([&] { return threads.try_lock(2, shared(each(std::vector{1.0, 1.2}))); }, "key 1.2 "));
  auto guard = threads.lock(1);
  EXPECT_TRUE(is_refused([&] { return guard.extend(2, large_number); }, "key 1099511627776 "));
  EXPECT_TRUE(threads.holds(1.0) && others_can_write(threads, 2));

  holdfast::async_keyed_mutex<unsigned> tasks;
  EXPECT_TRUE(is_refused([&] { return tasks.lock(2, -1); }, "key -1 "));
  EXPECT_TRUE(is_refused([&] { return tasks.try_lock(2, 1.9); }, "key 1.9 "));
  auto held = tasks.try_lock(1);
  EXPECT_TRUE(is_refused([&] { return held.extend(2, -1); }, "key -1 "));
  EXPECT_TRUE(held && tasks.try_lock(2).owns_lock());
}

struct plain_record {
  int number;
};

template <>
struct std::hash<plain_record> {
  std::size_t operator()(const plain_record& /*key*/) const { return 0; }
};

template <>
struct std::equal_to<plain_record> {
  bool operator()(const plain_record& left, const plain_record& right) const { return left.number == right.number; }
};

TEST(ExactKey, NeedsNoOperatorWhereEqualToIsSpecialised) {
  holdfast::keyed_mutex<plain_record> pool;
  const auto guard = pool.lock(plain_record{1});
  EXPECT_FALSE(others_can_write(pool, plain_record{1}));
  EXPECT_TRUE(others_can_write(pool, plain_record{2}));
}
