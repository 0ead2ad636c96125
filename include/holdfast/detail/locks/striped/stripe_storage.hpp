// Where the stripes of a striped pool are: inside it, or on the heap if their number is given at run time.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <span>
#include <system_error>
#include <vector>

namespace holdfast::inline v0_3::detail {

template <class Mutex>
struct alignas(alignof(Mutex) > cache_line ? alignof(Mutex) : cache_line) stripe {
  Mutex mutex{};
  std::atomic<std::uint32_t> last_key{0};  // It stands here because the holder has this cache line anyway.
};

template <std::size_t Stripes, class Mutex>
class stripe_storage {
 public:
  static constexpr std::size_t size() noexcept { return Stripes; }
  HOLDFAST_DETAIL_FAST_PATH stripe<Mutex>* begin() noexcept { return items_; }

 private:
  stripe<Mutex> items_[Stripes];
};

template <class Mutex>
class stripe_storage<std::dynamic_extent, Mutex> {
 public:
  template <std::integral Count>
  explicit stripe_storage(Count count) : size_(checked(count)), items_(size_) {}

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH std::size_t size() const noexcept { return size_; }
  HOLDFAST_DETAIL_FAST_PATH stripe<Mutex>* begin() noexcept { return items_.data(); }

 private:
  // The limit makes a gibibyte of stripes.
  template <class Count>
  static std::size_t checked(Count count) {
    if (count > 0 && static_cast<std::uintmax_t>(count) <= 1U << 24U) return static_cast<std::size_t>(count);
    detail::raise(std::errc::invalid_argument, "a striped_mutex cannot have " + decimal(static_cast<long long>(count)) +
                                                   " stripes. Give it from 1 to 16,777,216.");
  }

  std::size_t size_;  // The vector would take longer to work it out.
  std::vector<stripe<Mutex>> items_;
};

// Gives the stripe of a hash. It grows with the hash, so claims sorted by hash are in address order.
constexpr std::size_t stripe_index(std::uint64_t hash, std::size_t stripes) noexcept {
  return static_cast<std::size_t>((hash >> 32U) * stripes >> 32U);
}

}  // namespace holdfast::inline v0_3::detail
