// Host functions and stream callbacks, which are the only work that is ever pending.
//
// Documented: they run in their stream's order, block the work that follows them there, and may be serialised. So one
// thread runs them all. Other work is done by its caller, which therefore first waits for its stream's callbacks.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <holdfast/detail/platform/dynamic_library.hpp>
#include <holdfast/testing/detail/resources.hpp>
#include <list>
#include <mutex>
#include <thread>

namespace holdfast::inline v0_3::detail::simulated_cuda {

using host_function = void(HOLDFAST_DETAIL_CUDA_CALL*)(void*);
using stream_callback = void(HOLDFAST_DETAIL_CUDA_CALL*)(CUstream, int, void*);

inline bool is_blocking(CUstream stream) {
  return is_default(stream) || look_up(kind::stream, key_of(stream)).flags == 0;
}

struct callback {
  // Documented: the default stream waits for each blocking stream of its context, and they for it.
  [[nodiscard]] bool holds_up(CUstream other, bool other_blocks) const {
    const bool meets_default = (is_default(other) && blocks) || (is_default(stream) && other_blocks);
    return meets_default ? context == this_threads_stack().top() : stream == other;
  }

  CUcontext context;
  CUstream stream;
  bool blocks;
  host_function function;  // One of these two is null.
  stream_callback with_status;
  void* data;
};

class callback_queue {
 public:
  // An exception must not leave a C function.
  int add(const callback& added) noexcept {
#if HOLDFAST_DETAIL_EXCEPTIONS
    try {
      add_or_throw(added);
    } catch (const std::exception&) {
      return out_of_memory;
    }
#else
    add_or_throw(added);
#endif
    return success;
  }

  [[nodiscard]] bool is_idle() const noexcept { return is_idle_.load(std::memory_order_acquire); }

  bool holds_up(CUstream stream) {
    if (is_idle()) return false;
    const bool blocks = is_blocking(stream);
    const std::lock_guard lock{mutex_};
    return std::any_of(pending_.begin(), pending_.end(),
                       [&](const callback& each) { return each.holds_up(stream, blocks); });
  }

  template <class Matches>
  void wait_for(Matches matches) {
    if (is_idle()) return;
    std::unique_lock lock{mutex_};
    finished_.wait(lock, [&] { return std::none_of(pending_.begin(), pending_.end(), matches); });
  }

 private:
  void add_or_throw(const callback& added) {
    // The thread runs this library's code until the process ends.
    [[maybe_unused]] static const bool is_kept = (os::keep_module_loaded(&state), true);
    std::list<callback> one{added};
    const std::lock_guard lock{mutex_};
    if (!has_thread_) std::thread{[this] { run_for_ever(); }}.detach();
    has_thread_ = true;
    pending_.splice(pending_.end(), one);
    is_idle_.store(false, std::memory_order_relaxed);
    added_.notify_one();
  }

  // The thread never ends. If it did, glibc might have it free the thread-local storage of the program's ended threads,
  // and ThreadSanitizer would report that as a race in the program. A callback stays in the list while it runs.
  [[noreturn]] void run_for_ever() {
    this_threads_stack().is_in_callback = true;
    std::unique_lock lock{mutex_};
    for (;; finished_.notify_all()) {
      added_.wait(lock, [this] { return !pending_.empty(); });
      const callback next = pending_.front();
      lock.unlock();
      next.function != nullptr ? next.function(next.data) : next.with_status(next.stream, success, next.data);
      lock.lock();
      pending_.pop_front();
      is_idle_.store(pending_.empty(), std::memory_order_release);
    }
  }

  std::mutex mutex_;
  std::condition_variable added_;
  std::condition_variable finished_;
  bool has_thread_ = false;
  std::list<callback> pending_;
  // It spares the mutex, which would hide a race between callers from ThreadSanitizer.
  std::atomic<bool> is_idle_{true};
};

HOLDFAST_DETAIL_MODULE_LOCAL inline callback_queue& callbacks() { return never_destroyed<callback_queue>(); }

inline void wait_for_callbacks(CUstream stream) {
  if (callbacks().is_idle()) return;
  callbacks().wait_for(
      [&, blocks = is_blocking(stream)](const callback& each) { return each.holds_up(stream, blocks); });
}

// The end of a context waits too, or it would free memory under a callback.
inline void wait_for_callbacks(CUcontext context) {
  callbacks().wait_for([&](const callback& each) { return each.context == context; });
}

// The first step of any work on a stream.
inline int begin_work(CUstream stream) {
  wait_for_callbacks(stream);
  return check_stream(stream);
}

inline int add_callback(CUstream stream, host_function function, stream_callback with_status, void* data) {
  if (const int result = check_stream(stream)) return result;
  if (function == nullptr && with_status == nullptr) return invalid_value;
  return callbacks().add({this_threads_stack().top(), stream, is_blocking(stream), function, with_status, data});
}

// NOLINTBEGIN(misc-definitions-in-headers): exported functions cannot be inline.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuLaunchHostFunc(CUstream stream, host_function function, void* data) {
  return serve("cuLaunchHostFunc", [&] { return add_callback(stream, function, nullptr, data); });
}

// Documented: the flags must be 0.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuStreamAddCallback(CUstream stream, stream_callback function, void* data,
                                                    unsigned flags) {
  return serve("cuStreamAddCallback",
               [&] { return flags != 0 ? invalid_value : add_callback(stream, nullptr, function, data); });
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace holdfast::inline v0_3::detail::simulated_cuda
