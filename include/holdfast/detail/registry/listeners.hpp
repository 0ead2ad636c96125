// One listener of a registry: the user's function, and what it threw. change_queue.hpp decides when it is called.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <exception>
#include <holdfast/detail/common/abort.hpp>
#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/mutex/recursive_lock.hpp>
#include <holdfast/detail/registry/layer_stack.hpp>
#include <mutex>
#include <utility>

namespace holdfast::inline v0_3::detail {

// The user's function, behind the snapshots' type. It is destroyed when its subscription ends, so nothing that is
// still queued points at the subscriber's code.
struct listener_function : counted<listener_function> {
  listener_function() = default;
  listener_function(const listener_function&) = delete;
  listener_function& operator=(const listener_function&) = delete;
  virtual ~listener_function() = default;

  // Returns what the user's function threw.
  virtual std::exception_ptr call(const owned_layers& before, const owned_layers& after) const noexcept = 0;
};

// It has only one owner. A std::unique_ptr would take longer to compile, in programs that never subscribe too.
using function_ref = counted_ref<listener_function>;

// Prints one line, unless `thrown` is null. It calls the exception's what(), so no mutex may be held.
inline void report_untaken(const std::exception_ptr& thrown) noexcept {
  if (!thrown) return;
  char cause[512] = "its text is unknown";
#if HOLDFAST_DETAIL_EXCEPTIONS
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& failure) {
    const char* const text = failure.what();
    std::snprintf(cause, sizeof cause, "%.*s", static_cast<int>(std::strcspn(text, "\r\n")), text);
  } catch (...) {  // NOLINT(bugprone-empty-catch): only a std::exception has a text.
  }
#endif
  print_failure("a registry's listener threw, and nobody called subscription::take_exception(): ", cause);
}

// A step of a registry from one state to another: one write, or several in a row that were merged.
struct change : counted<change> {
  change(owned_layers its_before, owned_layers its_after) noexcept
      : before(std::move(its_before)), after(std::move(its_after)) {}

  owned_layers before;
  // While the change is queued, the queue's mutex guards these three.
  mutable owned_layers after;
  mutable std::uint64_t last_write = 0;  // Each lane numbers its writes from 1.
  mutable counted_ref<change> next;
};

using change_ref = counted_ref<change>;

// Shared by the subscription, the registry and the thread that is calling it.
class listener : public counted<listener> {
 public:
  listener(function_ref function, bool its_latest_only) noexcept
      : is_latest_only(its_latest_only), function_(std::move(function)) {}

  void call(const owned_layers& before, const owned_layers& after) const noexcept {
    const std::lock_guard running{running_};
    if (function_.get() != nullptr) report_untaken(keep(function_->call(before, after)));
  }

  // For a listener that has left its lane. Waits for a running call, unless this thread is in it. Then the
  // function ends with the listener, whose last reference this thread drops when the call returns.
  void end() const noexcept {
    stop_keeping_exceptions();
    if (running_.is_held_by_this_thread()) return;
    function_ref function;
    const std::lock_guard running{running_};
    function = std::move(function_);
  }

  [[nodiscard]] std::exception_ptr take_exception() const noexcept {
    const std::lock_guard guard{exception_mutex_};
    return std::exchange(exception_, nullptr);
  }

  // For when nobody can call take_exception() any more. What is kept, and what is thrown later, is reported.
  void stop_keeping_exceptions() const noexcept {
    exception_mutex_.lock();
    keeps_exceptions_ = false;
    exception_mutex_.unlock();
    report_untaken(take_exception());
  }

  const bool is_latest_only;

 private:
  friend class change_lane;

  // Gives `thrown` back if there is no place for it.
  std::exception_ptr keep(std::exception_ptr thrown) const noexcept {
    if (!thrown) return nullptr;
    const std::lock_guard guard{exception_mutex_};
    if (keeps_exceptions_ && !exception_) std::swap(exception_, thrown);
    return thrown;
  }

  // It is held across a call, so that end() can wait for that call. Nothing else ever waits for it.
  mutable recursive_lock<> running_;
  mutable function_ref function_;

  mutable raw_mutex exception_mutex_;
  mutable std::exception_ptr exception_;
  mutable bool keeps_exceptions_ = true;

  // Its place in its lane, which the queue's mutex guards.
  mutable const listener* older_ = nullptr;
  mutable const listener* newer_ = nullptr;
  mutable std::uint64_t first_write_ = 0;  // The first that it is to hear of.
  mutable change_ref first_change_;        // From that write until its first call.
};

using listener_ref = counted_ref<listener>;

}  // namespace holdfast::inline v0_3::detail
