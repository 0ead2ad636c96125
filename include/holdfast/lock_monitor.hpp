// holdfast::lock_monitor: shows who holds and awaits which keys, what they wait for, and pools taken in both orders.
//
//   constinit holdfast::lock_monitor monitor;
//   constinit holdfast::striped_mutex<> images{holdfast::pool_options{.name = "images", .monitor = &monitor}};
//   std::cerr << monitor.report();
//
// It is meant to stay on in production. It sees only the pools that name it: for the order between a striped pool and
// other mutexes, use ThreadSanitizer.
#pragma once

#include <atomic>
#include <holdfast/detail/locks/monitor/monitor_state.hpp>
#include <holdfast/detail/locks/monitor/report_text.hpp>
#include <holdfast/error.hpp>
#include <holdfast/lock_report.hpp>
#include <holdfast/pool_options.hpp>
#include <iosfwd>
#include <string>
#include <type_traits>
#include <vector>

namespace holdfast::inline v0_3 {

/// What a monitor does when a call that could wait closes a cycle in the order of its blocking pools.
enum class order_check {
  report,  ///< The report lists it, and the call goes ahead.
  raise,   ///< The report lists it, and the call raises `errc::lock_order` before it takes anything.
};

/// Records holders, waits and lock order for the pools whose pool_options name it. A monitored pool allocates at its
/// first call and at each thread's, so a replaced `operator new` must not use one. Nor may a forked child, if other
/// threads were using it at the fork.
class lock_monitor {
 public:
  /// Makes a monitor that lists inversions and raises nothing. It may be `constinit`. Do not unload the shared library
  /// that constructed the monitor while it or its pools exist.
  constexpr lock_monitor() noexcept : lock_monitor(order_check::report) {}

  /// Makes a monitor that treats an inversion as `check` says. It may be `constinit`.
  constexpr explicit lock_monitor(order_check check) noexcept
      : core_{.raises = check == order_check::raise}, is_static_(std::is_constant_evaluated()) {}

  lock_monitor(const lock_monitor&) = delete;
  lock_monitor& operator=(const lock_monitor&) = delete;

  /// The pools that name this monitor must have ended first. A static monitor that was constant-initialised is exempt,
  /// and goes on working.
  ~lock_monitor() {
    if (is_static_) return;
    const auto* const state = static_cast<detail::monitor_state*>(core_.state.exchange(nullptr));
    if (state != nullptr) state->release();
  }

  /// Gives what the monitor has seen so far. Any thread may call it at any time, also while the program is deadlocked,
  /// since it waits for no key. It allocates, so it is not for a signal handler.
  [[nodiscard]] lock_report report() const {
    auto* const state = static_cast<detail::monitor_state*>(core_.state.load(std::memory_order_acquire));
    return state != nullptr ? state->report() : lock_report{};
  }

  /// Gives the counts alone, one entry for each pool, for a metrics endpoint. Unlike `report` it looks at no keys, and
  /// so takes none of a pool's locks.
  [[nodiscard]] std::vector<lock_counters> counters() const {
    auto* const state = static_cast<detail::monitor_state*>(core_.state.load(std::memory_order_acquire));
    return state != nullptr ? state->counters() : std::vector<lock_counters>{};
  }

 private:
  detail::monitor_core core_;
  bool is_static_;
};

/// Gives the report as several lines for a person to read. They end in advice.
inline std::string to_string(const lock_report& report) { return detail::report_text(report); }

/// Writes `to_string(report)`.
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const lock_report& report) {
  return out << to_string(report).c_str();
}

static_assert(std::is_standard_layout_v<lock_monitor>, "a pool takes a monitor's address for that of its first member");

}  // namespace holdfast::inline v0_3
