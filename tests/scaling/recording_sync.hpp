// holdfast::detail::sync on the real system, except that a thread can record the cache lines of the atomics that it
// writes. A compare-and-swap that fails counts too, since it takes the line from the other cores.
#pragma once

#include <atomic>
#include <cstdint>
#include <holdfast/detail/platform/process_barrier.hpp>
#include <holdfast/detail/platform/stop_token.hpp>
#include <holdfast/detail/platform/thread.hpp>
#include <holdfast/detail/platform/thread_exit.hpp>
#include <holdfast/detail/platform/wait.hpp>
#include <set>

namespace recorded {
inline thread_local std::set<std::uintptr_t>* lines = nullptr;
}  // namespace recorded

namespace holdfast::inline v0_3::detail::sync {

using namespace os;

// The base is private, so that no way of writing can be overlooked.
template <class T>
class atomic : std::atomic<T> {
 public:
  using std::atomic<T>::atomic;
  using std::atomic<T>::load;

  void store(T value, std::memory_order order) { written().store(value, order); }
  T exchange(T value, std::memory_order order) { return written().exchange(value, order); }
  T fetch_add(T value, std::memory_order order) { return written().fetch_add(value, order); }
  T fetch_sub(T value, std::memory_order order) { return written().fetch_sub(value, order); }
  T fetch_and(T value, std::memory_order order) { return written().fetch_and(value, order); }
  T fetch_or(T value, std::memory_order order) { return written().fetch_or(value, order); }
  bool compare_exchange_strong(T& expected, T desired, std::memory_order order) {
    return written().compare_exchange_strong(expected, desired, order);
  }

 private:
  std::atomic<T>& written() {
    if (recorded::lines != nullptr) recorded::lines->insert(reinterpret_cast<std::uintptr_t>(this) / cache_line);
    return *this;
  }
};

inline const os::wait_word* plain(const atomic<std::uint32_t>* word) {
  return reinterpret_cast<const os::wait_word*>(word);
}
inline void wait(const atomic<std::uint32_t>& word, std::uint32_t expected, steady_time until) {
  os::wait(*plain(&word), expected, until);
}
inline void wait_on_system_clock(const atomic<std::uint32_t>& word, std::uint32_t expected, system_time until) {
  os::wait_on_system_clock(*plain(&word), expected, until);
}
inline void wake_one(const atomic<std::uint32_t>* word) { os::wake_one(plain(word)); }
inline void wake_all(const atomic<std::uint32_t>* word) { os::wake_all(plain(word)); }

#if HOLDFAST_DETAIL_STOP_TOKEN
using std::stop_callback;
inline bool stop_requested(const std::stop_token& token) noexcept { return token.stop_requested(); }
inline void wake_thread(const atomic<std::uint32_t>* word, std::uintptr_t thread) {
  os::wake_thread(plain(word), thread);
}
#endif

constexpr int spin_rounds = 4;
constexpr int key_bucket_bits = 8;
constexpr std::size_t view_slots_per_thread = 6;
constexpr std::size_t readers_per_block = 256;

inline steady_time now() noexcept { return std::chrono::steady_clock::now(); }
inline system_time system_now() noexcept { return std::chrono::system_clock::now(); }
inline void light_fence() noexcept { std::atomic_signal_fence(std::memory_order_seq_cst); }

template <class T>
T& per_thread() noexcept {
  static constinit thread_local T value{};
  return value;
}

template <class T>
T& per_module() noexcept {
  static constinit T value{};
  return value;
}

}  // namespace holdfast::inline v0_3::detail::sync
