// The generic guard and lock, on the smallest back end there can be.
#include <gtest/gtest.h>

#include <holdfast/context.hpp>
#include <holdfast/owned.hpp>
#include <memory>
#include <stdexcept>

#include "fixture.hpp"

namespace {

struct toy_backend {
  using context_type = std::unique_ptr<int>;
  using saved_type = const int*;
  static inline thread_local const int* current = nullptr;

  static const int* enter(holdfast::status& outcome, const context_type& next) {
    if (*next < 0) throw std::runtime_error{"negative"};
    if (*next == 0) outcome = {std::make_error_code(std::errc::invalid_argument), "zero"};
    return outcome.ok() ? std::exchange(current, next.get()) : nullptr;
  }
  static void leave(const int* previous) noexcept { current = previous; }
};

struct backend_whose_leave_may_throw : toy_backend {
  static void leave(const int*) {}
};

static_assert(holdfast::context_backend<toy_backend>);
static_assert(!holdfast::context_backend<backend_whose_leave_may_throw>);
static_assert(!holdfast::context_backend<int>);
static_assert(!std::is_move_constructible_v<cuda::context_guard> && !std::is_move_constructible_v<cuda::context_lock>);

template <class Guard>
constexpr bool is_tested_only_by_name =
    std::is_constructible_v<bool, Guard&> && std::is_constructible_v<bool, const Guard&> &&
    !std::is_constructible_v<bool, Guard> && !std::is_constructible_v<bool, const Guard>;
static_assert(is_tested_only_by_name<cuda::context_guard> && is_tested_only_by_name<cuda::device_guard> &&
              is_tested_only_by_name<cuda::context_lock>);

// Its context has no default value, and its handles cannot be compared.
struct strict_backend {
  struct context_type {
    explicit context_type(int /*number*/) {}
  };
  struct handle {
    int number = 0;
  };
  using saved_type = int;
  static int enter(holdfast::status& /*outcome*/, const context_type& /*next*/) { return 0; }
  static void leave(int /*previous*/) noexcept {}
};
using strict_owned = holdfast::basic_owned<strict_backend, strict_backend::handle>;

using toy_guard = holdfast::basic_context_guard<toy_backend>;
using toy_mutex = holdfast::basic_context_mutex<toy_backend>;
using toy_lock = holdfast::basic_context_lock<toy_backend>;

}  // namespace

TEST(Backend, AContextThatCannotBeCopiedIsBorrowedOrKept) {
  const auto named = std::make_unique<int>(1);
  {
    const toy_guard outer{named};
    {
      const toy_guard inner{std::make_unique<int>(2)};
      EXPECT_EQ(*toy_backend::current, 2);
    }
    EXPECT_EQ(toy_backend::current, named.get());
  }
  EXPECT_EQ(toy_backend::current, nullptr);
}

TEST(Backend, ItsFailureIsRaisedAndItsExceptionPassesWithNothingHeld) {
  toy_mutex failing{std::make_unique<int>(0)};
  EXPECT_TRUE(support::raises(std::errc::invalid_argument, [&] { const toy_lock lock{failing}; }, {"zero"}));
  toy_mutex throwing{std::make_unique<int>(-1)};
  EXPECT_THROW(static_cast<void>(toy_lock(throwing, failing)), std::runtime_error);
  EXPECT_TRUE(is_free(failing) && is_free(throwing));
}

TEST(Backend, OwnedNeedsNothingMoreFromIt) {
  int ended_in = 0;
  holdfast::basic_owned<toy_backend, int> first{std::make_unique<int>(7), 1,
                                                [&](int) { ended_in = *toy_backend::current; }};
  auto second = std::move(first);
  holdfast::status outcome;
  second.reset(outcome);
  EXPECT_TRUE(outcome.ok());
  EXPECT_EQ(ended_in, 7);
  EXPECT_EQ(toy_backend::current, nullptr);
}

TEST(Backend, OwnedReportsAnExceptionFromEnteringAndKeepsTheHandle) {
  holdfast::basic_owned<toy_backend, int> handle{std::make_unique<int>(-1), 1, [](int) { ADD_FAILURE(); }};
  holdfast::status outcome;
  handle.reset(outcome);
  EXPECT_NE(outcome.message().find("negative"), std::string::npos);
  EXPECT_TRUE(handle);
  EXPECT_TRUE(prints_one_line([&] { handle.reset(); }, {"owned handle", "negative"}));
}

TEST(BackendDeathTest, AnEmptyOwnedHasNoContextToGiveIfTheTypeHasNoDefault) {
  int ended = 0;
  strict_owned handle{strict_backend::context_type{1}, {}, [&](strict_backend::handle) { ++ended; }};
  handle.reset();
  EXPECT_EQ(ended, 1);
  EXPECT_DEATH(static_cast<void>(handle.context()), "empty owned handle");
}
