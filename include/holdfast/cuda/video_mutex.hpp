// cuda::video_mutex: nvcuvid's own context lock, which a decoder takes too.
//
//   holdfast::cuda::video_mutex mutex{gpu};
//   create_info.vidLock = mutex.get();
//   std::lock_guard lock{mutex};                       // excludes the decoder, and the context is current
//
// It needs nvcuvid's library, opened when one is made. Where no decoder takes the lock, context_mutex does more.
#pragma once

#include <holdfast/cuda/context.hpp>
#include <holdfast/cuda/handles.hpp>
#include <holdfast/detail/mutex/lock_holder.hpp>
#include <holdfast/error.hpp>
#include <utility>

namespace holdfast::inline v0_3::cuda {

/// Owns nvcuvid's context lock, which a decoder takes too. It is a BasicLockable, since nvcuvid has no try form.
/// nvcuvid itself pushes the context on locking and pops it on unlocking, so the code in between must be balanced. It
/// must outlive the decoders that were given it, and end unlocked.
class video_mutex {
 public:
  /// Keeps `owner`, and creates a lock for it. Raises if that is null, or nvcuvid is missing or fails.
  explicit video_mutex(cuda::context owner) : context_(std::move(owner)) {
    detail::cu::or_raise([this](status& outcome) { return create(outcome); });
  }
  /// Creates the video lock of `owner`. A failure goes to `outcome` and leaves the mutex empty.
  video_mutex(status& outcome, cuda::context owner) : context_(std::move(owner)) {
    if (!create(outcome)) context_ = {};
  }

  video_mutex(const video_mutex&) = delete;
  video_mutex& operator=(const video_mutex&) = delete;
  /// Destroys the lock, except in a forked child. It must be unlocked, and no decoder may still have it.
  ~video_mutex() {
    if (lock_ != nullptr && !driver_->is_forked())
      driver_->api.print_if_failed("cuvidCtxLockDestroy", api_.destroy(lock_));
  }

  /// The value for CUVIDDECODECREATEINFO::vidLock; null if the mutex is empty.
  [[nodiscard]] CUvideoctxlock get() const noexcept { return lock_; }
  /// Whether there is a lock.
  explicit operator bool() const noexcept { return lock_ != nullptr; }
  /// The context that is current while it is locked.
  [[nodiscard]] const cuda::context& context() const noexcept { return context_; }

  /// Blocks until this thread holds the lock. Raises if the mutex is empty or nvcuvid fails. Once the driver has shut
  /// down, it and `unlock` do nothing. Locking twice goes to nvcuvid, which does not document that.
  void lock() {
    detail::cu::or_raise([this](status& outcome) { return lock(outcome); });
  }
  /// Blocks until this thread holds the lock, and says whether it does. A failure goes to `outcome`.
  bool lock(status& outcome) {
    const detail::cu::driver* const driver = detail::cu::usable_driver(outcome, driver_);
    if (driver != nullptr && lock_ == nullptr) {
      refuse(outcome, *driver, "this video_mutex is empty, because making it failed. Check its status");
    } else if (driver != nullptr && driver->api.succeeded(outcome, "cuvidCtxLock", api_.lock(lock_, 0))) {
      holder_.add_level();
    }
    if (detail::cu::driver_errors::has_shut_down(outcome)) has_shut_down_.store(true);
    return outcome.ok();
  }

  /// Releases the lock, and nvcuvid pops the context. Aborts with a message if this thread does not hold the lock.
  void unlock() noexcept {
    if (holder_.is_this_thread()) {
      holder_.remove_level();
      if (driver_->is_forked()) return;
      if (const auto code = api_.unlock(lock_, 0); code != 0) driver_->api.print_if_failed("cuvidCtxUnlock", code);
    } else if (!has_shut_down_.load()) {
      detail::abort_with(
          "a video_mutex was unlocked by a thread that does not hold it. Unlock it once for each lock, on the thread "
          "that locked it");
    }
  }

 private:
  bool create(status& outcome) {
    driver_ = detail::cu::context_backend::driver_of(outcome, context_);
    if (driver_ == nullptr) return false;
    CUvideoctxlock made = nullptr;
    if (!context_) {
      refuse(outcome, *driver_, "a video_mutex needs a context that is not null. Get one from cuda::context::primary");
    } else if (detail::cu::open_api(outcome, api_) &&
               driver_->api.succeeded(outcome, "cuvidCtxLockCreate", api_.create(&made, context_.get()))) {
      lock_ = made;
    }
    return outcome.ok();
  }

  // Shutdown leaves contexts null and mutexes empty, and that is not the caller's mistake.
  static void refuse(status& outcome, const detail::cu::driver& driver, const char* why) {
    CUcontext ignored = nullptr;
    if (driver.api.succeeded(outcome, "cuCtxGetCurrent", driver.api.get_current(&ignored))) {
      detail::cu::refuse(outcome, detail::cu::invalid_context, why);
    }
  }

  cuda::context context_;
  detail::cu::driver* driver_ = nullptr;
  detail::cu::video_api api_{};
  CUvideoctxlock lock_ = nullptr;
  detail::lock_holder holder_;
  detail::sync::atomic<bool> has_shut_down_{false};
};

}  // namespace holdfast::inline v0_3::cuda
