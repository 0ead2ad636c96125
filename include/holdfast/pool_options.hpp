// holdfast::pool_options: a pool's name, its monitor, and whether its keys are re-entrant.
//
//   constinit holdfast::striped_mutex<> images{holdfast::pool_options{.name = "images", .monitor = &monitor}};
#pragma once

#include <cstddef>
#include <holdfast/detail/platform/config.hpp>
#include <string_view>

namespace holdfast::inline v0_3 {

class lock_monitor;

/// What striped_mutex, keyed_mutex and async_keyed_mutex may be constructed with.
struct pool_options {
  /// How many bytes of a name a pool keeps. A longer one is cut, at a whole UTF-8 character.
  enum : std::size_t { longest_name = 31 };

  /// What errors and reports call the pool. It is copied. Without one they give the pool's address.
  std::string_view name{};  // NOLINT(readability-redundant-member-init): compilers warn when a field has no default

  /// The monitor that watches the pool, from <holdfast/lock_monitor.hpp>. Unless it is static, it must outlive the
  /// pool. Only if a monitored pool is `constinit` may other threads go on using it while static objects are destroyed.
  lock_monitor* monitor = nullptr;

  /// Whether a thread may lock a key that another of its guards holds. By default that raises `errc::nested_lock`, and
  /// `try_lock` fails, unless both holds are shared: the other guard may belong to a suspended coroutine, or to a
  /// caller that is halfway through a change. An async_keyed_mutex has no re-entry, whatever this says.
  bool reentrant = false;
};

}  // namespace holdfast::inline v0_3
