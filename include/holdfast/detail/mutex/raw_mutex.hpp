// The algorithms of mutex and shared_mutex, without the annotations for ThreadSanitizer.
// Pools use these directly: ThreadSanitizer aborts when a thread holds 64 annotated locks, and it still sees the
// ordering that these atomics give.
#pragma once

#include <cstdint>
#include <holdfast/detail/mutex/deadline.hpp>
#include <holdfast/detail/mutex/waiting_room.hpp>
#include <holdfast/detail/platform/sync.hpp>

namespace holdfast::detail {

// One way to hold a lock word. `take` is the one attempt of the fast path; `looks_free` spares the cache line a
// write that would fail, and is seq_cst because a waiter asks it after setting a hint. Each acquire pairs with
// the release in a `give_back`.
using lock_word = sync::atomic<std::uint32_t>;

// 0 free, 1 held.
struct sole_access {
  static constexpr bool admits_others = false;
  static bool looks_free(const lock_word& word) noexcept { return word.load(std::memory_order_seq_cst) == 0; }
  static bool take(lock_word& word) noexcept { return word.exchange(1, std::memory_order_acquire) == 0; }
  static void give_back(lock_word& word) noexcept { word.store(0, std::memory_order_release); }
};

// 0 free, `writer` held for writing, otherwise the number of readers. Nobody else changes a writer's word.
struct write_access : sole_access {
  static constexpr std::uint32_t writer = 1U << 31U;
  static bool take(lock_word& word) noexcept {
    std::uint32_t seen = 0;
    return word.compare_exchange_strong(seen, writer, std::memory_order_acquire);
  }
};

struct read_access {
  static constexpr bool admits_others = true;
  static bool looks_free(const lock_word& word) noexcept {
    return word.load(std::memory_order_seq_cst) != write_access::writer;
  }
  static bool take(lock_word& word) noexcept {
    std::uint32_t seen = 0;
    while (!word.compare_exchange_strong(seen, seen + 1, std::memory_order_acquire)) {
      if (seen == write_access::writer) return false;
    }
    return true;
  }
  static void give_back(lock_word& word) noexcept { word.fetch_sub(1, std::memory_order_release); }
};

class lock_core {
 public:
  // Asks about the preference first: pollers that each held the word for a moment could keep it from ever being free.
  template <class Access>
  HOLDFAST_DETAIL_FAST_PATH bool try_acquire() noexcept {
    return !room_.has_preferred_waiter() && Access::take(word_);
  }

  // Takes first, because reading first would fetch the cache line twice.
  template <class Access>
  HOLDFAST_DETAIL_FAST_PATH bool acquire_until(steady_time deadline) noexcept {
    if (HOLDFAST_DETAIL_LIKELY(Access::take(word_))) {
      if (HOLDFAST_DETAIL_LIKELY(!room_.has_preferred_waiter())) return true;
      release<Access>();
    }
    return wait<Access>(deadline);
  }

  template <class Access>
  HOLDFAST_DETAIL_FAST_PATH void release() noexcept {
    room_.leave([this] { Access::give_back(word_); });
  }

 private:
  template <class Access>
  HOLDFAST_DETAIL_SLOW_PATH bool wait(steady_time deadline) noexcept {
    if (deadline != no_deadline() && sync::now() >= deadline) return false;
    return room_.wait([this] { return Access::looks_free(word_) && Access::take(word_); }, deadline,
                      Access::admits_others);
  }

  lock_word word_{0};
  waiting_room room_;
};

template <class Exclusive>
class basic_raw_mutex {
 public:
  HOLDFAST_DETAIL_FAST_PATH void lock() noexcept { core_.acquire_until<Exclusive>(no_deadline()); }
  HOLDFAST_DETAIL_FAST_PATH bool try_lock() noexcept { return core_.try_acquire<Exclusive>(); }
  bool try_lock_until(steady_time deadline) noexcept { return core_.acquire_until<Exclusive>(deadline); }
  HOLDFAST_DETAIL_FAST_PATH void unlock() noexcept { core_.release<Exclusive>(); }

 protected:
  lock_core core_;
};

using raw_mutex = basic_raw_mutex<sole_access>;

class raw_shared_mutex : public basic_raw_mutex<write_access> {
 public:
  HOLDFAST_DETAIL_FAST_PATH void lock_shared() noexcept { core_.acquire_until<read_access>(no_deadline()); }
  HOLDFAST_DETAIL_FAST_PATH bool try_lock_shared() noexcept { return core_.try_acquire<read_access>(); }
  bool try_lock_shared_until(steady_time deadline) noexcept { return core_.acquire_until<read_access>(deadline); }
  HOLDFAST_DETAIL_FAST_PATH void unlock_shared() noexcept { core_.release<read_access>(); }
};

}  // namespace holdfast::detail
