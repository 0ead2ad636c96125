// How an owned handle keeps its deleter, and learns whether that failed.
#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/error.hpp>
#include <memory>
#include <new>
#include <string>
#include <system_error>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3::detail {

template <class Callable>
bool is_null_callable([[maybe_unused]] const Callable& callable) {
  if constexpr (std::is_pointer_v<Callable> || std::is_member_pointer_v<Callable>) {
    return callable == nullptr;
  } else if constexpr (requires { callable.operator bool(); }) {
    return !callable.operator bool();
  } else {
    return false;
  }
}

// A number means nothing without the back end: zero is success in CUDA and failure in EGL.
template <class Backend, class Deleter, class Handle>
void call_deleter([[maybe_unused]] status& outcome, Deleter& deleter, Handle& handle) {
  using result = std::remove_cvref_t<std::invoke_result_t<Deleter&, Handle&>>;
  if constexpr (std::is_same_v<result, status>) {
    outcome = std::invoke(deleter, handle);
  } else if constexpr (std::is_same_v<result, std::error_code>) {
    const std::error_code code = std::invoke(deleter, handle);
    if (code) outcome = {code, "the deleter failed: " + code.message()};
  } else if constexpr (std::is_same_v<result, bool>) {
    if (!std::invoke(deleter, handle)) {
      outcome = {std::make_error_code(std::errc::state_not_recoverable), "the deleter failed: it returned false"};
    }
  } else if constexpr (requires { Backend::check_result(outcome, std::invoke(deleter, handle)); }) {
    Backend::check_result(outcome, std::invoke(deleter, handle));
  } else {
    static_assert(!std::is_integral_v<result> && !std::is_enum_v<result>,
                  "the deleter's result would be ignored: give the back end check_result, or return bool or void");
    static_cast<void>(std::invoke(deleter, handle));
  }
}

#if HOLDFAST_DETAIL_EXCEPTIONS
// Must be called from a handler. Without memory for the text, the code alone is reported.
HOLDFAST_DETAIL_SLOW_PATH inline void report_current_exception(status& outcome) noexcept {
  std::error_code code = std::make_error_code(std::errc::state_not_recoverable);
  const char* what = "an exception that is not a std::exception";
  try {
    throw;
  } catch (const error& thrown) {
    if (thrown.code()) code = thrown.code();
    what = thrown.what();
  } catch (const std::exception& thrown) {
    what = thrown.what();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the defaults describe it
  }
  try {
    outcome = {code, std::string{"destroying an owned handle threw: "} + what};
  } catch (...) {
    outcome = {code, std::string{}};
  }
}
#endif

template <class Work>
void catch_into([[maybe_unused]] status& outcome, Work work) noexcept {
#if HOLDFAST_DETAIL_EXCEPTIONS
  try {
    work();
  } catch (...) {
    report_current_exception(outcome);
  }
#else
  work();
#endif
}

// Room for a deleter of any type. std::function cannot hold a move-only one, and libstdc++'s allocates for one that
// captures a shared_ptr.
template <class Backend, class Handle>
class any_deleter {
 public:
  any_deleter() = default;
  any_deleter(const any_deleter&) = delete;
  any_deleter& operator=(const any_deleter&) = delete;
  ~any_deleter() { clear(); }

  explicit operator bool() const noexcept { return call_ != nullptr; }
  void operator()(status& outcome, Handle& handle) { call_(bytes_, outcome, handle); }

  // This must be empty. If it throws, `deleter` can still be called, unless its only way to move is one that throws.
  template <class Deleter>
  void store(Deleter& deleter) {
    if constexpr (sizeof(Deleter) <= sizeof bytes_ && alignof(Deleter) <= alignof(void*) &&
                  std::is_nothrow_move_constructible_v<Deleter>) {
      ::new (static_cast<void*>(bytes_)) Deleter(std::move(deleter));
      call_ = [](void* stored, status& outcome, Handle& handle) {
        call_deleter<Backend>(outcome, *std::launder(static_cast<Deleter*>(stored)), handle);
      };
      relocate_ = [](void* from, void* to) noexcept {
        Deleter* const old = std::launder(static_cast<Deleter*>(from));
        if (to != nullptr) ::new (to) Deleter(std::move(*old));
        old->~Deleter();
      };
    } else {
      auto on_heap = [kept = std::make_unique<Deleter>(std::move_if_noexcept(deleter))](
                         Handle& handle) -> decltype(auto) { return std::invoke(*kept, handle); };
      store(on_heap);
    }
  }

  // This must be empty.
  void take(any_deleter& other) noexcept {
    call_ = std::exchange(other.call_, nullptr);
    relocate_ = other.relocate_;
    if (call_ != nullptr) relocate_(other.bytes_, bytes_);
  }

  void clear() noexcept {
    if (std::exchange(call_, nullptr) != nullptr) relocate_(bytes_, nullptr);
  }

 private:
  void (*call_)(void* stored, status&, Handle&) = nullptr;
  // Destroys the deleter at `from`, after moving it to `to` if that is not null.
  void (*relocate_)(void* from, void* to) noexcept = nullptr;
  alignas(void*) unsigned char bytes_[4 * sizeof(void*)] = {};
};

}  // namespace holdfast::inline v0_3::detail
