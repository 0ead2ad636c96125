// The times that all of holdfast's blocking locks share, and the spin that comes before a sleep.
#pragma once

#include <holdfast/detail/platform/clocks.hpp>
#include <holdfast/detail/platform/sync.hpp>

namespace holdfast::inline v0_3::detail {

// How long a waiter is passed over before it gets preference.
constexpr std::chrono::milliseconds starvation_threshold() noexcept { return std::chrono::milliseconds{1}; }

// How long a free lock is kept for a preferred waiter. Users are promised 25 ms, which leaves time to wake the next.
constexpr std::chrono::milliseconds preference_lifetime() noexcept { return std::chrono::milliseconds{20}; }

// The first time-out of a waiter that cannot rely on a wake. A timer that is due before the kernel's next tick more
// than doubles the cost of a sleep, so it is no shorter than this.
constexpr std::chrono::nanoseconds first_timeout() noexcept { return std::chrono::milliseconds{8}; }

// Tries `attempt` a few times over some tens of microseconds. One quick look settles a chance collision. The later gaps
// are long, which leaves a busy holder its cache line: on hot keys that gives three times the throughput of looking
// often, and nearly twice that of gaps a quarter as long.
template <class Attempt>
bool spin(Attempt attempt) {
  for (int round = 0; round < sync::spin_rounds; ++round) {
    for (int pauses = round == 0 ? 4 : 64 << round; pauses > 0; --pauses) sync::pause();
    if (attempt()) return true;
  }
  return false;
}

// What a preferred waiter passes to spin_closely() as `looks`. That spin lasts some microseconds.
constexpr int preferred_spin = 100;

// Tries `attempt` with hardly any gaps, `looks` times for each round of spin(). A preferred waiter does this, since the
// lock is being kept for it, and so does any waiter on a mutex, briefly, just before it sleeps.
template <class Attempt>
bool spin_closely(Attempt attempt, int looks) {
  for (int left = sync::spin_rounds > 1 ? looks * sync::spin_rounds : 1; left > 0; --left) {
    if (attempt()) return true;
    sync::pause();
    sync::pause();
  }
  return false;
}

}  // namespace holdfast::inline v0_3::detail
