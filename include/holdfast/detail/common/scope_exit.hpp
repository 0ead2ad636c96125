// Clean-up that works with and without exceptions.
#pragma once

#include <holdfast/detail/platform/config.hpp>
#include <utility>

namespace holdfast::inline v0_3::detail {

template <class Action>
class scope_exit {
 public:
  explicit scope_exit(Action action) noexcept : action_(std::move(action)) {}
  scope_exit(const scope_exit&) = delete;
  scope_exit& operator=(const scope_exit&) = delete;
  HOLDFAST_DETAIL_FAST_PATH ~scope_exit() {
    if (armed_) action_();
  }

  void cancel() noexcept { armed_ = false; }

 private:
  Action action_;
  bool armed_ = true;
};

}  // namespace holdfast::inline v0_3::detail
