// A handle that is destroyed in its own context, on whichever thread drops it, for any back end of
// <holdfast/context.hpp>.
//
//   holdfast::basic_owned<egl, GLuint> texture{mutex, name, [](GLuint old) { glDeleteTextures(1, &old); }};
//
// Give it the context if that can be current on many threads at once, and the context's mutex if not. For CUDA use
// cuda::owned in <holdfast/cuda.hpp>. For a handle that needs no current context, std::unique_ptr is enough.
#pragma once

#include <concepts>
#include <holdfast/context.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/context/any_deleter.hpp>
#include <holdfast/detail/context/owning_context.hpp>
#include <holdfast/error.hpp>
#include <system_error>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3 {

/// A value that names a resource: a pointer, a number or a small structure. `Handle{}` stands for no resource.
template <class Handle>
concept resource_handle = std::semiregular<Handle> && std::is_nothrow_move_constructible_v<Handle>;

/// A callable that destroys the resource of a `Handle`. It may be move-only. To fail it can throw, or return `false`, a
/// std::error_code, a holdfast::status or a result that the back end's `check_result` takes. Other results are ignored.
template <class Deleter, class Handle>
concept deleter_for = std::move_constructible<Deleter> && std::invocable<Deleter&, Handle&>;

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
/// Owns a handle, or is empty. Its destructor makes the handle's context current, calls the deleter and restores what
/// was current. Only a failure allocates, for its text. It moves, and as with std::unique_ptr, one thread at a time may
/// change it. It must end before the shared library that adopted the handle is unloaded.
///
/// It uses these static functions of the back end, where they exist:
/// - `check_result(status&, result)` turns what a deleter returned into a failure.
/// - `generation(status&, const context_type&)` is called when a handle is adopted, and may refuse the context. Its
///   result is kept for `was_reset(const status& entry, const context_type&, generation)`, which is called after the
///   attempt to enter the context. If that gives true, the resource is already gone and the deleter is not called.
template <context_backend Backend, resource_handle Handle>
class basic_owned {
 public:
  /// What the back end makes current.
  using context_type = typename Backend::context_type;
  /// What threads that take turns in the context lock.
  using mutex_type = basic_context_mutex<Backend>;
  /// The type that `get` gives, and the deleter takes.
  using handle_type = Handle;

  /// Makes an empty owner, with no handle and no context.
  basic_owned() = default;

  /// Adopts `handle`, which was made in `context`, and keeps the context. A handle equal to `Handle{}` leaves it empty.
  /// Raises for a null deleter or a context that the back end refuses, and the handle is then still the caller's. A
  /// deleter larger than four pointers is allocated; if that throws, the handle is destroyed first.
  template <deleter_for<Handle> Deleter>
  basic_owned(context_type context, Handle handle, Deleter deleter) {
    detail::or_raise<Backend>([&](status& outcome) { adopt(outcome, std::move(context), handle, deleter); });
  }

  /// Adopts `handle`, which will be destroyed under a lock on `mutex`, so dropping it blocks while another thread holds
  /// that. The mutex must outlive it.
  template <deleter_for<Handle> Deleter>
  basic_owned(mutex_type& mutex, Handle handle, Deleter deleter) {
    detail::or_raise<Backend>([&](status& outcome) { adopt(outcome, mutex, handle, deleter); });
  }

  /// Adopts `handle` and keeps `context`. A failure goes to `outcome`, and the handle is then still the caller's.
  template <deleter_for<Handle> Deleter>
  basic_owned(status& outcome, context_type context, Handle handle, Deleter deleter) {
    adopt(outcome, std::move(context), handle, deleter);
  }

  /// Adopts `handle`, to destroy it under `mutex`. A failure goes to `outcome`, and the handle is still the caller's.
  template <deleter_for<Handle> Deleter>
  basic_owned(status& outcome, mutex_type& mutex, Handle handle, Deleter deleter) {
    adopt(outcome, mutex, handle, deleter);
  }

  /// Takes over the handle, deleter and context of `other`, which is left empty.
  basic_owned(basic_owned&& other) noexcept { take(other); }

  /// Destroys the old handle in the old context, and leaves `other` empty.
  basic_owned& operator=(basic_owned&& other) noexcept {
    basic_owned incoming{std::move(other)};  // First, because `other` may be this object.
    const basic_owned outgoing{std::move(*this)};
    take(incoming);
    return *this;
  }

  /// Destroys the handle, and ignores a failure. If the context cannot be entered, the deleter is not called. If it was
  /// given a mutex, it blocks while another thread holds that.
  ~basic_owned() {
    if (!deleter_) return;
    status ignored;
    reset(ignored);
  }

  /// The handle, or `Handle{}` if it is empty.
  [[nodiscard]] Handle get() const noexcept(std::is_nothrow_copy_constructible_v<Handle>) { return handle_; }

  /// Whether it owns a handle. This does not ask whether the resource has survived a reset.
  explicit operator bool() const noexcept { return static_cast<bool>(deleter_); }

  /// The handle's context. It is a copy if the type allows, so that a guard on it stays valid after `reset`. With no
  /// context it gives `context_type{}`, or aborts if that type has no default.
  [[nodiscard]] std::conditional_t<std::copy_constructible<context_type>, context_type, const context_type&> context()
      const {
    return context_.get();
  }

  /// Gives up the handle without destroying it. The context is still kept, until `reset` or the destructor, because
  /// letting it go could free the resource.
  [[nodiscard]] Handle release() noexcept {
    Handle released = std::exchange(handle_, Handle{});
    deleter_.clear();
    return released;
  }

  /// Destroys the handle now, as the destructor would, and leaves this empty, with no context.
  void reset() noexcept { const basic_owned outgoing{std::move(*this)}; }

  /// Destroys the handle, and reports a failure in `outcome`. If the context could not be entered nothing has changed,
  /// and the call can be repeated. In every other case, the deleter's failure and shutdown too, it is left empty.
  void reset(status& outcome) noexcept {
    detail::start_afresh(outcome);
    basic_owned outgoing{std::move(*this)};  // The deleter may reach this object, and must find it empty.
    if (!outgoing) return;
    if (outgoing.context_.run_inside(outcome, [&] { outgoing.deleter_(outcome, outgoing.handle_); })) {
      outgoing.deleter_.clear();
    } else {
      take(outgoing);
    }
  }

 private:
  template <class Source, class Deleter>
  void adopt(status& outcome, Source&& source, Handle& handle, Deleter& deleter) {
    detail::start_afresh(outcome);
    if constexpr (std::equality_comparable<Handle>) {
      if (handle == Handle{}) return context_.keep(std::forward<Source>(source));
    }
    if (detail::is_null_callable(deleter)) {
      outcome = {std::make_error_code(std::errc::invalid_argument),
                 "the deleter of an owned handle is null. Pass the function that destroys the handle"};
      return;
    }
    context_.keep(std::forward<Source>(source));
    context_.note_generation(outcome);
    if (!outcome.ok()) return context_.clear();
    detail::scope_exit if_storing_throws{[&] {
      status ignored;
      context_.run_inside(ignored, [&] { detail::call_deleter<Backend>(ignored, deleter, handle); });
    }};
    deleter_.store(deleter);
    if_storing_throws.cancel();
    handle_ = std::move(handle);
  }

  // This object must be empty.
  void take(basic_owned& other) noexcept {
    context_.take(other.context_);
    deleter_.take(other.deleter_);
    handle_ = std::exchange(other.handle_, Handle{});
  }

  detail::owning_context<Backend> context_;  // Before `deleter_`, so that the context outlives what that captured.
  detail::any_deleter<Backend, Handle> deleter_;
  Handle handle_{};
};
HOLDFAST_DETAIL_END_FALSE_WARNINGS

}  // namespace holdfast::inline v0_3
