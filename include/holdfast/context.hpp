// Guards and locks for any API whose context is current on a thread: EGL, HIP, OpenAL. A back end says how to
// enter and leave a context:
//
//   struct egl {
//     using context_type = binding;
//     using saved_type = binding;
//     static binding enter(holdfast::status& outcome, const binding& next);   // gives what was current
//     static void leave(const binding& previous) noexcept;
//   };
//   holdfast::basic_context_guard<egl> guard{mine};    // current until the scope ends
//   holdfast::basic_context_lock<egl> lock{mutex};     // the same, one thread at a time
//
// <holdfast/owned.hpp> uses the same back end to destroy a resource in its own context. For CUDA use
// <holdfast/cuda.hpp>, whose guard and lock are instances of these.
#pragma once

#include <chrono>
#include <concepts>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/context/entry.hpp>
#include <holdfast/detail/mutex/annotated_lock.hpp>
#include <holdfast/detail/mutex/recursive_lock.hpp>
#include <holdfast/error.hpp>
#include <optional>
#include <type_traits>
#include <utility>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3 {

/// An API with thread-bound contexts. All functions are static.
///
/// - `enter(status&, const context_type&)` makes the context current, and gives a `saved_type`. To fail, it sets the
///   status and leaves the thread as it was. Overloads for other handle types let a guard take those too.
/// - `leave(saved_type&) noexcept` undoes an `enter` that succeeded.
/// - Optional: `check(status&, const context_type&)` may fail a lock before it waits for any mutex.
/// - Optional: `has_shut_down(const status&)` picks out the failures that give an empty guard and are not raised.
template <class Backend>
concept context_backend =
    std::move_constructible<typename Backend::context_type> &&
    std::is_nothrow_move_constructible_v<typename Backend::saved_type> &&
    detail::can_enter<Backend, typename Backend::context_type> && requires(typename Backend::saved_type& saved) {
      { Backend::leave(saved) } noexcept;
    };

/// Makes a context current on this thread for a scope, and then restores what was current. It excludes nobody.
/// Guards are locals: one that ends on another thread, or before a later guard or lock, aborts with a message.
template <class Backend>
  requires context_backend<Backend> || (detail::refuse_backend<Backend>())
class [[nodiscard("a guard with no name ends at once: give it a name")]] basic_context_guard {
 public:
  /// What the back end makes current.
  using context_type = typename Backend::context_type;

  /// Enters `target`: a named context, which must outlive the guard; a temporary one, which the guard keeps alive;
  /// or another handle that the back end takes. Raises the back end's failure, with nothing changed.
  template <class Target = context_type>
    requires detail::can_enter<Backend, Target>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload)
  [[nodiscard("a guard with no name ends at once: give it a name")]] explicit basic_context_guard(Target&& target) {
    status outcome;
    enter(outcome, std::forward<Target>(target));
    detail::raise_if_failed<Backend>(outcome);
  }

  /// Makes `target` current until the guard is destroyed. A failure goes to `outcome` and leaves the guard empty.
  template <class Target = context_type>
    requires detail::can_enter<Backend, Target>
  [[nodiscard("a guard with no name ends at once: give it a name")]] basic_context_guard(status& outcome,
                                                                                         Target&& target) {
    detail::start_afresh(outcome);
    enter(outcome, std::forward<Target>(target));
  }

  template <class Target>
    requires(!detail::can_enter<Backend, Target> && !std::same_as<Target, basic_context_guard>)
  explicit basic_context_guard(const Target&) HOLDFAST_DETAIL_REFUSED(
      "the back end cannot enter this type: pass a context, or a device's ordinal to a device_guard");
  template <class Target>
    requires(!detail::can_enter<Backend, Target>)
  basic_context_guard(status&, const Target&) HOLDFAST_DETAIL_REFUSED(
      "the back end cannot enter this type: pass a context, or a device's ordinal to a device_guard");

  basic_context_guard(const basic_context_guard&) HOLDFAST_DETAIL_REFUSED(
      "a guard cannot be copied or moved out of its scope: keep the context, and make a guard where it is used");
  basic_context_guard& operator=(const basic_context_guard&) = delete;

  /// Whether the context was made current. False after a failure, and once the API has shut down. It does not compile
  /// on a temporary guard, which would end before the code that depends on the answer.
  explicit operator bool() const& noexcept { return entry_.entered(); }
  explicit operator bool() const&& HOLDFAST_DETAIL_REFUSED(
      "a temporary guard ends before the code that it is for: give it a name, as in if (context_guard guard{...})");

 private:
  template <class Target>
  void enter(status& outcome, Target&& target) {
    constexpr bool is_named = std::is_convertible_v<Target, const volatile context_type&>;  // Binds no temporary.
    if constexpr (!is_named && std::is_convertible_v<Target, context_type>) {
      entry_.enter(outcome, kept_.emplace(static_cast<context_type>(std::forward<Target>(target))));
    } else {
      entry_.enter(outcome, target);
    }
  }

  std::optional<context_type> kept_;  // Before `entry_`, so that the context is left before it is let go.
  detail::context_entry<Backend> entry_;
};

/// A context, and a recursive TimedLockable for the threads that take turns in it. Locking only excludes:
/// basic_context_lock also makes the context current. Two mutexes with the same context do not exclude each other.
template <class Backend>
  requires context_backend<Backend> || (detail::refuse_backend<Backend>())
class basic_context_mutex {
 public:
  /// What the back end makes current.
  using context_type = typename Backend::context_type;

  /// Keeps `context`. Makes no call to the back end.
  explicit basic_context_mutex(context_type context) : context_(std::move(context)) {}
  /// Makes a mutex for `context`, and sets `outcome` to success.
  basic_context_mutex(status& outcome, context_type context) : context_(std::move(context)) {
    detail::start_afresh(outcome);
  }

  basic_context_mutex(const basic_context_mutex&) = delete;
  basic_context_mutex& operator=(const basic_context_mutex&) = delete;

  /// The context that a lock on this mutex makes current.
  [[nodiscard]] const context_type& context() const noexcept { return context_; }

  /// Blocks until this thread holds the mutex, with holdfast::mutex's fairness. Each lock needs its own unlock.
  void lock() noexcept { mutex_.lock(); }

  /// Takes the mutex without blocking, and says whether it did. It succeeds if this thread holds it already.
  [[nodiscard]] bool try_lock() noexcept {
    return mutex_.lock_by([](inner& mutex) { return mutex.try_acquire<access>(); });
  }

  /// Blocks until this thread holds the mutex, or for `timeout`, and says whether it holds it.
  template <class Rep, class Period>
  [[nodiscard]] bool try_lock_for(const std::chrono::duration<Rep, Period>& timeout) {
    return mutex_.lock_by([&](inner& mutex) { return mutex.acquire_within<access>(timeout); });
  }

  /// Blocks until this thread holds the mutex, or until `deadline` on any clock, and says whether it holds it.
  template <class Clock, class Duration>
  [[nodiscard]] bool try_lock_until(const std::chrono::time_point<Clock, Duration>& deadline) {
    return mutex_.lock_by([&](inner& mutex) { return mutex.acquire_within<access>(deadline); });
  }

  /// Undoes one lock. Aborts with a message if this thread does not hold the mutex.
  void unlock() noexcept {
    if (!mutex_.is_held_by_this_thread()) {
      detail::abort_with(
          "a context mutex was unlocked by a thread that does not hold it. Unlock it once for each lock, on the "
          "thread that locked it");
    }
    mutex_.unlock();
  }

 private:
  using access = detail::sole_access;
  using inner = detail::annotated_mutex;

  context_type context_;
  detail::recursive_lock<inner> mutex_;
};

/// Locks one or more context mutexes for a scope, and makes the first one's context current. It ends as a guard
/// does. Locks that name their mutexes in one call cannot deadlock with each other; nested ones need an order.
template <class Backend>
  requires context_backend<Backend> || (detail::refuse_backend<Backend>())
class [[nodiscard("a lock with no name ends at once: give it a name")]] basic_context_lock {
 public:
  /// The type of the mutexes that this lock takes.
  using mutex_type = basic_context_mutex<Backend>;

  /// Blocks until it holds up to 16 mutexes, named in any order, repeats allowed. Raises the back end's failure, with
  /// nothing held. Once the API has shut down the lock is empty, but still excludes, for the sake of the caller's data.
  template <std::derived_from<mutex_type>... Others>
    requires(sizeof...(Others) < detail::most_context_mutexes)
  [[nodiscard("a lock with no name ends at once: give it a name")]] explicit basic_context_lock(mutex_type& first,
                                                                                                Others&... others) {
    status outcome;
    if (passes_check(outcome, first) || !detail::must_raise<Backend>(outcome)) held_.lock({&first, &others...});
    if (outcome.ok()) entry_.enter(outcome, first.context());
    detail::raise_if_failed<Backend>(outcome);
  }

  /// Locks the mutexes and makes the context of the first current. A failure, shutdown included, goes to `outcome`
  /// and leaves the lock empty, with nothing held.
  template <std::derived_from<mutex_type>... Others>
    requires(sizeof...(Others) < detail::most_context_mutexes)
  [[nodiscard("a lock with no name ends at once: give it a name")]] basic_context_lock(status& outcome,
                                                                                       mutex_type& first,
                                                                                       Others&... others) {
    detail::start_afresh(outcome);
    if (!passes_check(outcome, first)) return;
    held_.lock({&first, &others...});
    entry_.enter(outcome, first.context());
    if (!outcome.ok()) held_.unlock();
  }

  template <class First, std::derived_from<mutex_type>... Others>
    requires(sizeof...(Others) >= detail::most_context_mutexes + std::same_as<First, status>)
  explicit basic_context_lock(First&, Others&...)
      HOLDFAST_DETAIL_REFUSED("a lock takes at most 16 mutexes: nest several locks, in the same order everywhere");

  basic_context_lock(const basic_context_lock&) HOLDFAST_DETAIL_REFUSED(
      "a lock cannot be copied or moved out of its scope: keep the mutex, and make a lock where it is used");
  basic_context_lock& operator=(const basic_context_lock&) = delete;

  /// Whether the context was made current. False after a failure, and once the API has shut down. It does not compile
  /// on a temporary lock, which would end before the code that depends on the answer.
  explicit operator bool() const& noexcept { return entry_.entered(); }
  explicit operator bool() const&& HOLDFAST_DETAIL_REFUSED(
      "a temporary lock ends before the code that it is for: give it a name, as in if (context_lock lock{...})");

 private:
  static bool passes_check(status& outcome, [[maybe_unused]] const mutex_type& mutex) {
    if constexpr (requires { Backend::check(outcome, mutex.context()); }) Backend::check(outcome, mutex.context());
    return outcome.ok();
  }

  // Declared before `entry_`, so that the context is left before the next thread enters.
  detail::held_mutexes<mutex_type> held_;
  detail::context_entry<Backend> entry_;
};

}  // namespace holdfast::inline v0_3
HOLDFAST_DETAIL_END_FALSE_WARNINGS
