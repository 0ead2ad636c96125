// Sleeping, waking and fairness for a lock whose exclusion rests on some other word.
//
//   sleepers_    0            nobody needs a wake, or one is on its way and the woken thread will set this again
//                1            somebody may be asleep on this word (wrongly 1 costs one system call)
//   preference_  0            anybody may take the lock
//                stamp        one waiter was passed over for 1 ms; the others stand back until the stamp lapses
//                stamp|asleep and it may be asleep on this word
//
// A holder reads both words before the store that releases, so unlocking needs no read-modify-write and touches
// nothing afterwards. A waiter that arrives between that read and that store is missed, so every sleep is a nap.
// Invariant: each setting of a hint is followed by an attempt on the lock, or by standing back for a preferred
// waiter. Some later holder, or that waiter, therefore sees the hint. Those pairs of a store and a load are what
// the seq_cst orders here are for.
#pragma once

#include <chrono>
#include <cstdint>
#include <holdfast/detail/platform/sync.hpp>

namespace holdfast::detail {

// How long a waiter is passed over before it gets preference.
constexpr std::chrono::nanoseconds patience() noexcept { return std::chrono::milliseconds{1}; }

// The longest sleep. Naps of 1 ms more than double the cost of sleeping.
constexpr std::chrono::nanoseconds nap() noexcept { return std::chrono::milliseconds{10}; }

// Tries `attempt` a few times. One quick look settles a chance collision. The later gaps are microseconds, which
// leaves a busy holder its cache line: on hot keys that gives three times the throughput of looking often.
template <class Attempt>
bool spin(Attempt attempt, int gap = 64) {
  for (int round = 0; round < sync::spin_rounds; ++round) {
    for (int pauses = round == 0 ? 4 : gap << round; pauses > 0; --pauses) sync::pause();
    if (attempt()) return true;
  }
  return false;
}

class waiting_room {
 public:
  // Whether a thread that has just arrived must give the lock back.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool has_preferred_waiter() noexcept {
    return !HOLDFAST_DETAIL_LIKELY(preference_.load(std::memory_order_relaxed) == 0) && preference_stands();
  }

  // Repeats `attempt` until it succeeds or the deadline passes. `admits_others` says that success leaves room for
  // the next waiter.
  template <class Attempt>
  bool wait(Attempt attempt, steady_time deadline, bool admits_others) noexcept {
    if (spin([&] { return preference_.load(std::memory_order_relaxed) == 0 && attempt(); })) return true;

    const steady_time start = sync::now();
    std::uint32_t ticket = 0;  // What preference_ holds while this thread is the preferred waiter.
    const auto attempt_in_turn = [&] { return (ticket != 0 || !preference_stands()) && attempt(); };
    for (steady_time time = start;; time = sync::now()) {
      if (time - start >= patience()) ticket = claim_preference(ticket);
      sleepers_.store(1, std::memory_order_seq_cst);
      // The short spin outlasts the release of a holder that read the hints just too early.
      const bool acquired = attempt_in_turn() || spin(attempt_in_turn, 1);
      if (acquired || time >= deadline) {
        if (ticket != 0) drop_preference(ticket);
        if (acquired ? admits_others : ticket != 0) wake_next();
        return acquired;
      }
      const std::chrono::nanoseconds sleep = deadline - time < nap() ? deadline - time : nap();
      sync::wait(ticket != 0 ? preference_ : sleepers_, ticket != 0 ? ticket : 1, sleep);
    }
  }

  // Runs `release`, after which the next owner may destroy *this, and wakes whoever is next.
  template <class Release>
  HOLDFAST_DETAIL_FAST_PATH void leave(Release release) noexcept {
    if (HOLDFAST_DETAIL_LIKELY(
            (sleepers_.load(std::memory_order_seq_cst) | preference_.load(std::memory_order_seq_cst)) == 0)) {
      release();
    } else {
      leave_and_wake(release);
    }
  }

 private:
  using word = sync::atomic<std::uint32_t>;

  static constexpr std::uint32_t asleep = 1;
  static constexpr std::uint32_t stamp_per_millisecond = 4;
  static constexpr std::uint32_t stamp_lifetime = 25 * stamp_per_millisecond;  // Its owner renews it every nap.

  // Never zero. Each process has its own epoch, so a forked child sees its parent's stamps as lapsed.
  static std::uint32_t current_stamp() noexcept {
    const auto time = std::chrono::duration_cast<std::chrono::milliseconds>(sync::now().time_since_epoch());
    const std::uint32_t epoch = sync::process_id() * 0x9E3779B1U;
    return (epoch + static_cast<std::uint32_t>(time.count())) * stamp_per_millisecond + 2;
  }

  // Clears a lapsed preference, and says whether a live one remains.
  HOLDFAST_DETAIL_SLOW_PATH bool preference_stands() noexcept {
    std::uint32_t seen = preference_.load(std::memory_order_seq_cst);
    if (seen == 0) return false;
    if (current_stamp() - (seen & ~asleep) < stamp_lifetime) return true;
    if (preference_.compare_exchange_strong(seen, 0, std::memory_order_relaxed)) wake_next();
    return false;
  }

  // Takes or renews the preference. Gives the new ticket, or zero if another waiter has it.
  std::uint32_t claim_preference(std::uint32_t ticket) noexcept {
    const std::uint32_t renewed = current_stamp() | asleep;
    return replace_preference(ticket, renewed) ? renewed : 0;
  }

  void drop_preference(std::uint32_t ticket) noexcept { replace_preference(ticket, 0); }

  // Succeeds if the preference is free or is `ticket`, whose `asleep` bit a holder may clear at any moment.
  bool replace_preference(std::uint32_t ticket, std::uint32_t next) noexcept {
    std::uint32_t seen = ticket;
    while (!preference_.compare_exchange_strong(seen, next, std::memory_order_seq_cst)) {
      if (seen != 0 && (seen | asleep) != ticket) return false;
    }
    return true;
  }

  void wake_next() noexcept {
    if (sleepers_.exchange(0, std::memory_order_relaxed) != 0) sync::wake_one(&sleepers_);
  }

  // While a waiter is preferred the others sleep on: it wakes one when it leaves or gives up.
  template <class Release>
  HOLDFAST_DETAIL_SLOW_PATH void leave_and_wake(Release release) noexcept {
    const word* sleeper = nullptr;
    const std::uint32_t preferred = preference_.fetch_and(~asleep, std::memory_order_relaxed);
    if ((preferred & asleep) != 0) {
      sleeper = &preference_;
    } else if (preferred == 0 && sleepers_.exchange(0, std::memory_order_relaxed) != 0) {
      sleeper = &sleepers_;
    }
    release();
    if (sleeper != nullptr) sync::wake_one(sleeper);
  }

  word sleepers_{0};
  word preference_{0};
};

}  // namespace holdfast::detail
