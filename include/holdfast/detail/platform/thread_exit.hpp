// A call when a thread ends.
//
// It uses an OS key and not a thread_local with a destructor, whose first touch takes the dynamic loader's lock
// and then keeps the module from unloading.
//
// Where thread-local storage itself lives under such a key, as on macOS and with MinGW or -femulated-tls, it may be
// destroyed first, and then starts afresh for any later destructor. All that survives is the value that was given for
// the call, which pending_at_thread_exit() gives back.
#pragma once

#include <atomic>
#include <holdfast/detail/platform/config.hpp>

#if defined(_WIN32)
#include <cstdlib>
#include <holdfast/detail/platform/windows_api.hpp>
#else
#include <pthread.h>
#endif

namespace holdfast::inline v0_3::detail::os {

// The key is deleted with the module's statics, so that no thread later calls into an unloaded module.
template <class Handler>
class HOLDFAST_DETAIL_MODULE_LOCAL thread_exit_key {
 public:
  thread_exit_key(const thread_exit_key&) = delete;
  thread_exit_key& operator=(const thread_exit_key&) = delete;

  static bool set(void* value) noexcept {
    static const thread_exit_key owner;
    return alive_.load() && store(value);
  }

  static void* get() noexcept { return alive_.load() ? load() : nullptr; }

 private:
#if defined(_WIN32)
  // The key belongs to a fiber, which any thread may run or delete, but the value belongs to the thread that gave it.
  struct owned_value {
    void* value;
    unsigned long thread;
  };

  thread_exit_key() noexcept {
    key_ = ::FlsAlloc(&on_key_destroyed);
    alive_.store(key_ != 0xFFFFFFFFUL);
  }
  ~thread_exit_key() {
    if (alive_.exchange(false)) ::FlsFree(key_);
  }

  // A value that another thread left on this fiber is dropped, and its call never comes.
  static bool store(void* value) noexcept {
    void* stored = of_this_fiber();
    if (stored == nullptr) stored = std::malloc(sizeof(owned_value));
    if (stored == nullptr) return false;
    *static_cast<owned_value*>(stored) = {value, ::GetCurrentThreadId()};
    if (::FlsSetValue(key_, stored) != 0) return true;
    std::free(stored);
    return false;
  }

  static void* load() noexcept { return value_if_ours(of_this_fiber()); }

  // FlsGetValue clears the last error, which the caller of a lock or a read may be about to look at.
  static void* of_this_fiber() noexcept {
    const unsigned long callers_error = ::GetLastError();
    void* const stored = ::FlsGetValue(key_);
    ::SetLastError(callers_error);
    return stored;
  }

  static void* value_if_ours(const void* stored) noexcept {
    const auto* const owned = static_cast<const owned_value*>(stored);
    return owned != nullptr && owned->thread == ::GetCurrentThreadId() ? owned->value : nullptr;
  }

  // DeleteFiber calls this on the deleting thread, and FlsFree for the values of threads that still run. The thread
  // that gave the value may go on using it, so the handler is then not called.
  static void __stdcall on_key_destroyed(void* stored) noexcept {
    if (!alive_.load()) return;  // Nothing is freed, since its thread may be reading it.
    void* const value = value_if_ours(stored);
    // As on POSIX, the handler and later destructors find the key empty.
    if (of_this_fiber() == stored) ::FlsSetValue(key_, nullptr);
    std::free(stored);
    if (value != nullptr) Handler::on_thread_exit(value);
  }

  static inline unsigned long key_ = 0;
#else
  thread_exit_key() noexcept { alive_.store(::pthread_key_create(&key_, &on_key_destroyed) == 0); }
  ~thread_exit_key() {
    if (alive_.exchange(false)) ::pthread_key_delete(key_);
  }
  static bool store(void* value) noexcept { return ::pthread_setspecific(key_, value) == 0; }
  static void* load() noexcept { return ::pthread_getspecific(key_); }
  static void on_key_destroyed(void* value) noexcept { Handler::on_thread_exit(value); }
  static inline pthread_key_t key_{};
#endif
  static inline std::atomic<bool> alive_{false};
};

// Has Handler::on_thread_exit(value) called on this thread when it ends, or on Windows when it deletes the fiber that
// is now running. False if the OS has no key to spare, or the module's statics are being destroyed.
template <class Handler>
HOLDFAST_DETAIL_MODULE_LOCAL bool call_at_thread_exit(void* value) noexcept {
  return thread_exit_key<Handler>::set(value);
}

// The value for which this thread's call is still to come, or null.
template <class Handler>
HOLDFAST_DETAIL_MODULE_LOCAL void* pending_at_thread_exit() noexcept {
  return thread_exit_key<Handler>::get();
}

}  // namespace holdfast::inline v0_3::detail::os
