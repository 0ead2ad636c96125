// The stripe of a pool that has shared locks. Most readers are alone on their stripe, and a count of readers would cost
// each of them a second read-modify-write to leave. So a reader that finds the stripe free takes the writer's word,
// marked as read, and releases it with a plain store. Only further readers are counted, in a second word. The pool's
// guard remembers which of the two it did. A standalone shared_mutex has no guard, and so counts all its readers.
//
//   word      0            Neither a writer nor a sole reader holds the stripe.
//             sole_reader  One reader holds it this way. Others may be counted beside it, and may outlast it.
//             writer_bit   A writer holds it, or is about to find that there are counted readers.
//   readers                The counted readers, and any that are about to find a writer.
//
// A writer sets the word and then reads the count. A counted reader adds to the count and then reads the word. All four
// steps are seq_cst, so at least one of the two sees the other. Whoever does releases as usual, which wakes any thread
// that it kept out meanwhile.
#pragma once

#include <cstdint>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <holdfast/detail/platform/sync.hpp>

namespace holdfast::inline v0_3::detail {

struct stripe_words {
  enum : std::uint32_t { sole_reader = 1 };

  // The acquire in this pairs with the release in the next.
  HOLDFAST_DETAIL_FAST_PATH bool take_word(std::uint32_t holder) noexcept {
    std::uint32_t seen = 0;
    return word.compare_exchange_strong(seen, holder, std::memory_order_seq_cst);
  }
  HOLDFAST_DETAIL_FAST_PATH void free_word() noexcept { word.store(0, std::memory_order_release); }

  [[nodiscard]] bool has_writer() const noexcept { return word.load(std::memory_order_seq_cst) == writer_bit; }
  [[nodiscard]] bool has_counted_readers() const noexcept { return readers.load(std::memory_order_seq_cst) != 0; }

  friend bool is_free(const stripe_words& lock) noexcept { return is_free(lock.word) && !lock.has_counted_readers(); }

  sync::atomic<std::int32_t> readers{0};
  lock_word word{0};
};

struct stripe_write_access {
  static constexpr bool admits_others = false;
  static bool looks_free(const stripe_words& lock) noexcept { return is_free(lock); }
  static bool take(stripe_words& lock) noexcept { return lock.take_word(writer_bit); }
  static bool is_contested(const stripe_words& lock) noexcept { return lock.has_counted_readers(); }
  static void give_back(stripe_words& lock) noexcept { lock.free_word(); }
};

// Nobody waits for this one.
struct sole_read_access {
  static bool take(stripe_words& lock) noexcept { return lock.take_word(stripe_words::sole_reader); }
  static void give_back(stripe_words& lock) noexcept { lock.free_word(); }
};

// The release pairs with a counted reader's look at the word.
struct downgrading_access {
  static void give_back(stripe_words& lock) noexcept {
    lock.word.store(stripe_words::sole_reader, std::memory_order_release);
  }
};

struct counted_read_access {
  static constexpr bool admits_others = true;
  static bool looks_free(const stripe_words& lock) noexcept { return !lock.has_writer(); }
  static bool take(stripe_words& lock) noexcept {
    lock.readers.fetch_add(1, std::memory_order_seq_cst);
    return true;
  }
  static bool is_contested(const stripe_words& lock) noexcept { return lock.has_writer(); }
  static void give_back(stripe_words& lock) noexcept { lock.readers.fetch_sub(1, std::memory_order_seq_cst); }
};

// `unlock` releases a writer or a sole reader, and `unlock_shared` a counted reader.
class shared_stripe_mutex : public basic_raw_mutex<stripe_write_access, lifetime::outlasts_unlock, stripe_words> {
 public:
  HOLDFAST_DETAIL_FAST_PATH bool read_alone_at_once() noexcept { return core_.acquire_at_once<sole_read_access>(); }
  HOLDFAST_DETAIL_FAST_PATH bool try_read_alone() noexcept { return core_.try_acquire<sole_read_access>(); }

  void lock_shared() noexcept { core_.acquire<counted_read_access>(); }
  HOLDFAST_DETAIL_SLOW_PATH bool try_lock_shared() noexcept { return core_.try_acquire<counted_read_access>(); }
  void unlock_shared() noexcept { core_.release<counted_read_access>(); }

  // The writer becomes the sole reader, and waiting readers are woken as by an unlock.
  void unlock_and_lock_shared() noexcept { core_.release<downgrading_access>(); }

  // For a writer in a forked child, which lacks any reader that was about to find this writer and leave.
  void forget_readers() noexcept { core_.word().readers.store(0, std::memory_order_relaxed); }

  template <wait_limit Limit>
  bool lock_shared_within(const Limit& limit) noexcept {
    return core_.acquire_until<counted_read_access>(limit);
  }
};

}  // namespace holdfast::inline v0_3::detail
