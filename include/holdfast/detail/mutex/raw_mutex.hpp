// The algorithm of mutex and shared_mutex: one word that excludes, and a wait_queue for the threads that it keeps out.
// Locking is one read-modify-write of the word, and an exclusive unlock is a plain store.
//
// These types have no annotations for ThreadSanitizer, which aborts when a thread holds 64 annotated locks. It still
// sees the ordering that their atomics give.
#pragma once

#include <cstdint>
#include <holdfast/detail/mutex/deadline.hpp>
#include <holdfast/detail/mutex/wait_queue.hpp>
#include <holdfast/detail/platform/sync.hpp>

namespace holdfast::inline v0_3::detail {

// The word is 0 when free, has this bit while it is held exclusively, and otherwise counts its readers.
using lock_word = sync::atomic<std::uint32_t>;
enum : std::uint32_t { writer_bit = 1U << 31U };

// Each of the following is one way to hold the word. `take` is one attempt, and its acquire pairs with the release in a
// `give_back`. `looks_free` spares the cache line a write that would fail. It is seq_cst because a waiter asks it after
// setting a flag. A way that has `is_contested` asks that after `take`, and gives the lock back if it is true.

// For a word that has no readers, where a failed exchange changes nothing.
struct sole_access {
  static constexpr bool admits_others = false;
  static bool looks_free(const lock_word& word) noexcept { return is_free(word); }
  static bool take(lock_word& word) noexcept { return word.exchange(writer_bit, std::memory_order_acquire) == 0; }
  static void give_back(lock_word& word) noexcept { word.store(0, std::memory_order_release); }
};

struct write_access : sole_access {
  static bool take(lock_word& word, std::uint32_t holder = 0) noexcept {
    std::uint32_t seen = 0;
    return word.compare_exchange_strong(seen, writer_bit | holder, std::memory_order_acquire);
  }
};

struct read_access {
  static constexpr bool admits_others = true;
  static bool looks_free(const lock_word& word) noexcept { return word.load(std::memory_order_seq_cst) < writer_bit; }
  static bool take(lock_word& word) noexcept {
    std::uint32_t seen = 0;
    while (!word.compare_exchange_strong(seen, seen + 1, std::memory_order_acquire)) {
      if (seen >= writer_bit) return false;
    }
    return true;
  }
  static std::uint32_t give_back(lock_word& word) noexcept { return word.fetch_sub(1, std::memory_order_release); }
};

// Whether a lock may be destroyed by its next owner while unlock() is still returning. A pool's stripes cannot be.
enum class lifetime { may_end_during_unlock, outlasts_unlock };

template <lifetime Lifetime, class Word = lock_word>
class lock_core {
 public:
  // Asks about the preference first: pollers that each held the word for a moment could keep it from ever being free.
  // For the same reason it does not take a lock that it would find contested.
  template <class Access>
  HOLDFAST_DETAIL_FAST_PATH bool try_acquire() noexcept {
    return !queue_.has_preferred_waiter(word_) && !is_contested<Access>() && take<Access>();
  }

  // Takes first, because reading first would fetch the cache line twice. It is for a caller that waits if this fails.
  template <class Access>
  HOLDFAST_DETAIL_FAST_PATH bool acquire_at_once() noexcept {
    return HOLDFAST_DETAIL_LIKELY(take<Access>()) &&
           (HOLDFAST_DETAIL_LIKELY(!queue_.may_have_preferred_waiter()) || keep_unless_preferred<Access>());
  }

  template <class Access>
  HOLDFAST_DETAIL_FAST_PATH void acquire() noexcept {
    if (!acquire_at_once<Access>()) wait_for_ever<Access>();
  }

  template <class Access, wait_limit Limit>
  bool acquire_until(const Limit& limit) noexcept {
    return try_acquire<Access>() || (!limit.has_passed() && wait<Access>(limit));
  }

  [[nodiscard]] Word& word() noexcept { return word_; }

  template <class Access>
  HOLDFAST_DETAIL_FAST_PATH void release() noexcept {
    const auto give_back = [this] { Access::give_back(word_); };
    if constexpr (Lifetime == lifetime::outlasts_unlock) {
      queue_.release_and_read_flags(give_back);
    } else {
      queue_.read_flags_and_release(give_back);
    }
  }

 private:
  template <class Access>
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool is_contested() const noexcept {
    if constexpr (requires { Access::is_contested(word_); }) {
      return Access::is_contested(word_);
    } else {
      return false;
    }
  }

  template <class Access>
  HOLDFAST_DETAIL_FAST_PATH bool take() noexcept {
    return Access::take(word_) && (HOLDFAST_DETAIL_LIKELY(!is_contested<Access>()) || give_up<Access>());
  }

  template <class Access>
  HOLDFAST_DETAIL_SLOW_PATH bool give_up() noexcept {
    release<Access>();
    return false;
  }

  template <class Access>
  HOLDFAST_DETAIL_SLOW_PATH bool keep_unless_preferred() noexcept {
    return !queue_.has_preferred_waiter(word_) || give_up<Access>();
  }

  template <class Access>
  HOLDFAST_DETAIL_SLOW_PATH void wait_for_ever() noexcept {
    if constexpr (requires { Access::before_waiting_for_ever(word_); }) Access::before_waiting_for_ever(word_);
    wait<Access>(deadline{});
  }

  template <class Access, class Limit>
  HOLDFAST_DETAIL_SLOW_PATH bool wait(const Limit& limit) noexcept {
    return queue_.wait(
        word_, [this] { return Access::looks_free(word_) && take<Access>(); }, limit, Access::admits_others,
        timeout_growth);
  }

  // A holder that reads the flags first can stall before it releases, for any length of time, so a waiter must keep
  // looking. One that releases first is only hidden by its store buffer, and the later looks are a formality.
  static constexpr int timeout_growth = Lifetime == lifetime::outlasts_unlock ? 8 : 2;

  Word word_{0};
  wait_queue queue_;
};

template <class Exclusive, lifetime Lifetime, class Word = lock_word>
class basic_raw_mutex {
 public:
  HOLDFAST_DETAIL_FAST_PATH void lock() noexcept { core_.template acquire<Exclusive>(); }
  HOLDFAST_DETAIL_FAST_PATH bool lock_at_once() noexcept { return core_.template acquire_at_once<Exclusive>(); }
  HOLDFAST_DETAIL_FAST_PATH bool try_lock() noexcept { return core_.template try_acquire<Exclusive>(); }
  HOLDFAST_DETAIL_FAST_PATH void unlock() noexcept { core_.template release<Exclusive>(); }

  template <wait_limit Limit>
  bool lock_within(const Limit& limit) noexcept {
    return core_.template acquire_until<Exclusive>(limit);
  }

 protected:
  lock_core<Lifetime, Word> core_;
};

using raw_mutex = basic_raw_mutex<sole_access, lifetime::may_end_during_unlock>;
// For any mutex that is sure to outlive its unlock, as a stripe and a bucket's are.
using stripe_mutex = basic_raw_mutex<sole_access, lifetime::outlasts_unlock>;

}  // namespace holdfast::inline v0_3::detail
