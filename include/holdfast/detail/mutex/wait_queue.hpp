// Sleeping, waking and fairness for a lock whose exclusion rests on another word (raw_mutex.hpp). The queue itself is
// the kernel's, of the threads that sleep on `wakes_`, so a forked child inherits no pointer to a thread that it lacks.
//
// Sleeping. A waiter sets the `sleepers` flag, tries the lock once more, and sleeps. An unlock that sees the flag
// clears it and wakes one thread. While that thread is on its way, unlocks cost no system call. It must pass the duty
// on: it sets the flag again if it sleeps or gets the lock, and wakes the next thread if it gives up.
//
// Missed wake-ups. An unlock is a plain store and a load of the flags, with no fence between them, so it can miss a
// flag that is set at that very moment. Only a waiter that changed a flag from clear to set can be missed, since any
// later one relies on the same setting. That waiter therefore sleeps with a time-out, which grows each time, and all
// the others sleep until they are woken. membarrier would close the gap, but Linux serialises it across the machine.
//
// Fairness. A running thread may take a free lock ahead of the sleepers, which is what makes a lock fast. A waiter that
// is awake and has failed for 1 ms becomes the preferred one, and all others then leave the lock to it. It spins first,
// so that the lock is seldom kept for a thread that has no core. If it must sleep, it does so on `flags_`, where an
// unlock can wake it alone. Its preference lapses once it has been awake for 20 ms, so a suspended thread cannot keep
// newcomers out.
//
//   flags_  bit 0        sleepers          A thread may be asleep on `wakes_`. Wrongly set, it costs one system call.
//           bit 1        preferred         Some waiter has the preference.
//           bit 2        preferred_asleep  That waiter may be asleep on `flags_`, and then the preference cannot lapse.
//           bits 3-28    stamp             A number drawn from the process id. While the preferred waiter is awake, the
//                                          time in milliseconds at which it woke is added. So a preference that was
//                                          inherited through a fork looks lapsed.
//           bits 29-31                     They mean nothing. A stop request changes them to end a sleep on this word.
//   wakes_               Changes before each wake, so that a thread which is about to sleep on it does not.
//
// A waiter stores a flag and then loads the lock word, and an unlock stores that word and loads the flags. The
// waiter's pair is seq_cst. The unlock's store is only a release, which is the gap described under "Missed wake-ups".
#pragma once

#include <algorithm>
#include <cstdint>
#include <holdfast/detail/mutex/deadline.hpp>
#include <holdfast/detail/mutex/fairness.hpp>
#include <holdfast/detail/platform/clocks.hpp>
#include <holdfast/detail/platform/sync.hpp>

namespace holdfast::inline v0_3::detail {

// A lock of several words has an overload of its own.
inline bool is_free(const wait_word& lock) noexcept { return lock.load(std::memory_order_seq_cst) == 0; }

class wait_queue {
 public:
  // Reads only the flag, so it may give true for a preference that has lapsed.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool may_have_preferred_waiter() const noexcept {
    return (flags_.load(std::memory_order_relaxed) & preferred) != 0;
  }

  // Whether a thread that has just arrived must leave the lock to another.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool has_preferred_waiter(const auto& lock) noexcept {
    return !HOLDFAST_DETAIL_LIKELY(!may_have_preferred_waiter()) && preference_stands(lock);
  }

  // Repeats `attempt` until it succeeds or the limit passes, and says which. `admits_others` means that success leaves
  // room for the next waiter, as a reader's does. Each time-out is `timeout_growth` times as long as the last.
  template <class Attempt, wait_limit Limit>
  bool wait(const auto& lock, Attempt attempt, const Limit& limit, bool admits_others, int timeout_growth) noexcept {
    waiter self{timeout_growth};
    const auto attempt_fairly = [&] { return (self.is_preferred || !has_preferred_waiter(lock)) && attempt(); };
    if (attempt_fairly()) return true;
    // If a thread sleeps here, it has found already that spinning does not help.
    if ((flags_.load(std::memory_order_relaxed) & sleepers) == 0 && spin(attempt_fairly)) return true;

    const steady_time start = sync::now();
    bool acquired = false;
    for (;;) {
      sleep_request sleep = announce_sleep(self);
      // The short spin outlasts the unlock of a holder that is running and has just missed the flag.
      acquired = spin_closely(attempt_fairly, self.timeout == first_timeout() ? 2 : 1);
      if (acquired || limit.has_passed()) break;
      sleep.until = time_to_look_again(self);
      limit.sleep(sleep);

      acquired = attempt_fairly();
      if (acquired || limit.has_passed()) break;
      if (!self.is_preferred && sync::now() - start >= starvation_threshold()) self.is_preferred = claim_preference();
      acquired = self.is_preferred ? spin_closely(attempt, preferred_spin) : spin(attempt_fairly);
      if (acquired) break;
    }

    if (self.is_preferred) end_preference();
    if (acquired && !admits_others) {
      flags_.fetch_or(sleepers, std::memory_order_relaxed);  // This thread's own unlock will see it.
    } else {
      wake_next();
    }
    return acquired;
  }

  // Runs `release`, and wakes whoever is next. The flags are read first, so the next owner may destroy *this at once.
  // A holder that is descheduled in between misses a new waiter, for about as long as it was descheduled.
  template <class Release>
  HOLDFAST_DETAIL_FAST_PATH void read_flags_and_release(Release release) noexcept {
    if (HOLDFAST_DETAIL_LIKELY(!needs_wake())) return release();
    release_and_wake(release);
  }

  // The same for a lock that outlives the call. Only the processor's store buffer can then hide a new waiter, and for
  // less time than the waiter's last spin takes.
  template <class Release>
  HOLDFAST_DETAIL_FAST_PATH void release_and_read_flags(Release release) noexcept {
    release();
    sync::light_fence();
    if (!HOLDFAST_DETAIL_LIKELY(!needs_wake())) release_and_wake([] {});
  }

 private:
  enum : std::uint32_t {
    sleepers = 1,
    preferred = 2,
    preferred_asleep = 4,
    stamp_unit = 8,
    stop_unit = 1U << 29U,
    stamp_mask = stop_unit - stamp_unit,
    preference_mask = preferred | preferred_asleep | stamp_mask,
  };

  struct waiter {
    int timeout_growth;
    bool is_preferred = false;
    std::chrono::nanoseconds timeout{0};  // Zero until this thread has set a flag that was clear.
  };

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool needs_wake() const noexcept {
    return (flags_.load(std::memory_order_seq_cst) & (sleepers | preferred_asleep)) != 0;
  }

  static std::uint32_t process_stamp() noexcept { return sync::process_id() * 0x9E3779B1U * stamp_unit & stamp_mask; }

  static std::uint32_t current_stamp() noexcept {
    const auto time = std::chrono::duration_cast<std::chrono::milliseconds>(sync::now().time_since_epoch());
    return (process_stamp() + static_cast<std::uint32_t>(time.count()) * stamp_unit) & stamp_mask;
  }

  // For flags in which a preferred waiter is awake. It is zero or less once the preference has lapsed.
  static std::chrono::milliseconds preference_left(std::uint32_t flags) noexcept {
    const std::uint32_t age = ((current_stamp() - (flags & stamp_mask)) & stamp_mask) / stamp_unit;
    return preference_lifetime() - std::chrono::milliseconds{age};
  }

  static bool is_live(std::uint32_t flags) noexcept {
    if ((flags & preferred_asleep) != 0) return (flags & stamp_mask) == process_stamp();
    return preference_left(flags).count() > 0;
  }

  // Clears a preference that has lapsed, and says whether a live one remains.
  HOLDFAST_DETAIL_SLOW_PATH bool preference_stands(const auto& lock) noexcept {
    for (std::uint32_t seen = flags_.load(std::memory_order_relaxed); (seen & preferred) != 0;) {
      if (is_live(seen)) {
        // The last unlock came too early to see that flag. Doing its work here wakes the waiter and starts the lapse.
        if ((seen & preferred_asleep) != 0 && is_free(lock)) release_and_wake([] {});
        return true;
      }
      if (flags_.compare_exchange_strong(seen, seen & ~preference_mask, std::memory_order_relaxed)) break;
    }
    return false;
  }

  // Makes the caller the preferred waiter, and gives false if there is one already.
  bool claim_preference() noexcept {
    for (std::uint32_t seen = flags_.load(std::memory_order_relaxed); (seen & preferred) == 0;) {
      if (flags_.compare_exchange_strong(seen, seen | preferred | current_stamp(), std::memory_order_relaxed))
        return true;
    }
    return false;
  }

  // A waiter whose preference lapsed does not know it, so two may think that they are preferred. That does no harm, as
  // long as whoever clears `preferred_asleep` wakes them all.
  void end_preference() noexcept {
    if ((flags_.fetch_and(~preference_mask, std::memory_order_relaxed) & preferred_asleep) != 0)
      sync::wake_all(&flags_);
  }

  // Sets the flags that ask for a wake. The caller must try the lock again before it sleeps.
  sleep_request announce_sleep(waiter& self) noexcept {
    // Read before the flag is set, so that the wake of any unlock that sees the flag makes this value stale.
    const std::uint32_t wakes = wakes_.load(std::memory_order_acquire);
    std::uint32_t seen = 0;
    std::uint32_t next = 0;
    do {
      next = seen | sleepers;
      if (self.is_preferred) next = (next & ~stamp_mask) | preferred | preferred_asleep | process_stamp();
    } while (!flags_.compare_exchange_strong(seen, next, std::memory_order_seq_cst));
    const bool set_a_flag = ((seen ^ next) & (sleepers | preferred_asleep)) != 0;
    self.timeout = set_a_flag ? first_timeout() : (std::min)(self.timeout_growth * self.timeout, longest_slice());
    return self.is_preferred ? sleep_request{flags_, next, no_deadline(), stop_unit} : sleep_request{wakes_, wakes};
  }

  // Nothing wakes a waiter when another's preference lapses, so it must look for itself.
  [[nodiscard]] steady_time time_to_look_again(const waiter& self) const noexcept {
    steady_time time = self.timeout.count() != 0 ? sync::now() + self.timeout : no_deadline();
    const std::uint32_t seen = flags_.load(std::memory_order_relaxed);
    if ((seen & (preferred | preferred_asleep)) == preferred)
      time = (std::min)(time, sync::now() + preference_left(seen));
    return time;
  }

  void wake_next() noexcept {
    flags_.fetch_and(~sleepers, std::memory_order_seq_cst);
    wakes_.fetch_add(1, std::memory_order_release);
    sync::wake_one(&wakes_);
  }

  // An ordinary sleeper is woken even beside a preferred one, so that somebody notices if that one never comes.
  template <class Release>
  HOLDFAST_DETAIL_SLOW_PATH void release_and_wake(Release release) noexcept {
    std::uint32_t seen = flags_.load(std::memory_order_relaxed);
    std::uint32_t next = 0;
    do {
      next = seen & ~sleepers;
      if ((seen & preferred_asleep) != 0) {
        next = (next & ~preference_mask) | (is_live(seen) ? preferred | current_stamp() : 0);
      }
    } while (!flags_.compare_exchange_strong(seen, next, std::memory_order_seq_cst));
    if ((seen & sleepers) != 0) wakes_.fetch_add(1, std::memory_order_release);
    const wait_word* const flags = &flags_;
    const wait_word* const wakes = &wakes_;
    release();  // From here on *this may be gone.
    if ((seen & preferred_asleep) != 0) sync::wake_all(flags);
    if ((seen & sleepers) != 0) sync::wake_one(wakes);
  }

  wait_word flags_{0};
  wait_word wakes_{0};
};

}  // namespace holdfast::inline v0_3::detail
