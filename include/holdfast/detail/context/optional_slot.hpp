// Room for one value that may never be made. Not std::optional, whose unset bytes make an optimising GCC warn
// (-Wmaybe-uninitialized) in the code of whoever uses a guard.
#pragma once

#include <new>
#include <utility>

namespace holdfast::inline v0_3::detail {

template <class T>
class optional_slot {
 public:
  optional_slot() = default;
  optional_slot(const optional_slot&) = delete;
  optional_slot& operator=(const optional_slot&) = delete;
  ~optional_slot() { clear(); }

  void clear() noexcept {
    if (value_ != nullptr) std::exchange(value_, nullptr)->~T();
  }

  // The slot must be empty.
  template <class Source>
  T& fill(Source&& source) {
    value_ = ::new (static_cast<void*>(bytes_)) T(static_cast<T>(std::forward<Source>(source)));
    return *value_;
  }

  // Null until filled.
  [[nodiscard]] T* get() const noexcept { return value_; }

 private:
  alignas(T) unsigned char bytes_[sizeof(T)] = {};  // NOLINT(bugprone-sizeof-expression): T may be a pointer
  T* value_ = nullptr;
};

}  // namespace holdfast::inline v0_3::detail
