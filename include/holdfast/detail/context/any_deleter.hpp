// Room for a deleter of any type. Not std::function, which cannot hold a move-only callable before C++23.
#pragma once

#include <cstddef>
#include <functional>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/error.hpp>
#include <new>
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
    static_cast<void>(std::invoke(deleter, handle));
  }
}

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
    if constexpr (sizeof(Deleter) <= capacity && alignof(Deleter) <= alignof(void*) &&
                  std::is_nothrow_move_constructible_v<Deleter>) {
      ::new (static_cast<void*>(bytes_)) Deleter(std::move(deleter));
      call_ = &call<Deleter>;
      relocate_ = &relocate<Deleter>;
    } else {
      on_heap<Deleter> allocated{new Deleter(std::move_if_noexcept(deleter))};
      store(allocated);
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
  static constexpr std::size_t capacity = 4 * sizeof(void*);

  template <class Deleter>
  struct on_heap {
    explicit on_heap(Deleter* allocated) noexcept : deleter(allocated) {}
    on_heap(on_heap&& other) noexcept : deleter(std::exchange(other.deleter, nullptr)) {}
    ~on_heap() { delete deleter; }
    decltype(auto) operator()(Handle& handle) { return std::invoke(*deleter, handle); }
    Deleter* deleter;
  };

  template <class Deleter>
  static void call(void* bytes, status& outcome, Handle& handle) {
    call_deleter<Backend>(outcome, *std::launder(static_cast<Deleter*>(bytes)), handle);
  }

  // Destroys the deleter at `from`, after moving it to `to` if that is not null.
  template <class Deleter>
  static void relocate(void* from, void* to) noexcept {
    Deleter* const old = std::launder(static_cast<Deleter*>(from));
    if (to != nullptr) ::new (to) Deleter(std::move(*old));
    old->~Deleter();
  }

  void (*call_)(void*, status&, Handle&) = nullptr;
  void (*relocate_)(void*, void*) noexcept = nullptr;
  alignas(void*) unsigned char bytes_[capacity] = {};
};

}  // namespace holdfast::inline v0_3::detail
