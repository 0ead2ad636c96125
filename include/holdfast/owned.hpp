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
#include <holdfast/detail/context/deleter.hpp>
#include <holdfast/error.hpp>
#include <memory>
#include <optional>
#include <system_error>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3 {
namespace detail {

template <class Backend, class Handle>
  requires requires(status& outcome, const typename Backend::context_type& context, const Handle& handle) {
    Backend::generation(outcome, context, handle);
  } || requires(status& outcome, const typename Backend::context_type& context) {
    Backend::generation(outcome, context);
  }
auto ask_generation(status& outcome, const typename Backend::context_type& context,
                    [[maybe_unused]] const Handle& handle) {
  if constexpr (requires { Backend::generation(outcome, context, handle); }) {
    return Backend::generation(outcome, context, handle);
  } else {
    return Backend::generation(outcome, context);
  }
}

template <class Backend, class Handle>
concept detects_resets =
    requires(status& outcome, const typename Backend::context_type& context, const Handle& handle) {
      { Backend::was_reset(outcome, context, ask_generation<Backend>(outcome, context, handle)) } -> std::same_as<bool>;
    };

template <class Backend, class Handle>
struct generation_of {
  struct type {};
};
template <class Backend, class Handle>
  requires detects_resets<Backend, Handle>
struct generation_of<Backend, Handle> {
  using type = decltype(ask_generation<Backend>(
      std::declval<status&>(), std::declval<typename Backend::context_type&>(), std::declval<Handle&>()));
};

// Stands in a class's constraint, after the concept, to put the advice into the first error.
template <class Handle>
constexpr bool refuse_handle() {
  static_assert(sizeof(std::remove_reference_t<Handle>*) == 0,
                "this is not a resource_handle: use a pointer, a number or a structure that can be copied and has a "
                "default value");
  return false;
}

}  // namespace detail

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
/// - `generation(status&, const context_type&)`, or with the handle as a third argument, is called when a handle is
///   adopted, and may refuse the context. Its result is kept for `was_reset(status& entry, const context_type&,
///   generation)`, which is called after the attempt to enter the context. If that gives true, the resource is already
///   gone and the deleter is not called. If it cannot tell, it gives false and puts a failure in `entry`.
template <class Backend, class Handle>
  requires(context_backend<Backend> || detail::refuse_backend<Backend>()) &&
          (resource_handle<Handle> || detail::refuse_handle<Handle>())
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

  template <class Owner, class Deleter>
    requires(!deleter_for<Deleter, Handle>)
  basic_owned(Owner&&, Handle, Deleter) HOLDFAST_DETAIL_REFUSED(
      "the deleter cannot be called with this type of handle: pass the function that destroys it");
  template <class Owner, class Deleter>
    requires(!deleter_for<Deleter, Handle>)
  basic_owned(status&, Owner&&, Handle, Deleter) HOLDFAST_DETAIL_REFUSED(
      "the deleter cannot be called with this type of handle: pass the function that destroys it");

  /// Takes over the handle, deleter and context of `other`, which is left empty.
  basic_owned(basic_owned&& other) noexcept { take(other); }

  /// Destroys the old handle in the old context, and leaves `other` empty.
  basic_owned& operator=(basic_owned&& other) noexcept {
    basic_owned incoming{std::move(other)};  // First, because `other` may be this object.
    const basic_owned outgoing{std::move(*this)};
    take(incoming);
    return *this;
  }

  /// Destroys the handle, and prints a failure on stderr. If the context cannot be entered, the deleter is not called.
  /// If it was given a mutex, it blocks while another thread holds that.
  ~basic_owned() {
    if (!deleter_) return;
    status outcome;
    reset(outcome);
    print_if_failed(outcome);
  }

  /// The handle, or `Handle{}` if it is empty.
  [[nodiscard]] Handle get() const noexcept(std::is_nothrow_copy_constructible_v<Handle>) { return handle_; }

  /// Whether it owns a handle. This does not ask whether the resource has survived a reset.
  explicit operator bool() const noexcept { return static_cast<bool>(deleter_); }

  /// The handle's context. It is a copy if the type allows, so that a guard on it stays valid after `reset`. With no
  /// context it gives `context_type{}`, or aborts if that type has no default.
  [[nodiscard]] std::conditional_t<std::copy_constructible<context_type>, context_type, const context_type&> context()
      const {
    return kept_context();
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

  /// Destroys the handle, and reports a failure in `outcome`, not on stderr. If the context could not be entered, or
  /// the back end cannot tell whether the resource has survived a reset, nothing has changed, and the call can be
  /// repeated. In every other case, the deleter's failure and shutdown too, it is left empty.
  void reset(status& outcome) noexcept {
    detail::start_afresh(outcome);
    basic_owned outgoing{std::move(*this)};  // The deleter may reach this object, and must find it empty.
    if (!outgoing) return;
    if (outgoing.run_inside(outcome, [&] { outgoing.deleter_(outcome, outgoing.handle_); })) {
      outgoing.deleter_.clear();
    } else {
      take(outgoing);
    }
  }

 private:
  static constexpr bool has_null_context = std::default_initializable<context_type>;
  using context_slot = std::conditional_t<has_null_context, context_type, std::optional<context_type>>;

  template <class Source, class Deleter>
  void adopt(status& outcome, Source&& source, Handle& handle, Deleter& deleter) {
    detail::start_afresh(outcome);
    if constexpr (std::equality_comparable<Handle>) {
      if (handle == Handle{}) return keep(std::forward<Source>(source));
    }
    if (detail::is_null_callable(deleter)) {
      outcome = {std::make_error_code(std::errc::invalid_argument),
                 "the deleter of an owned handle is null. Pass the function that destroys the handle"};
      return;
    }
    keep(std::forward<Source>(source));
    if constexpr (detail::detects_resets<Backend, Handle>)
      generation_ = detail::ask_generation<Backend>(outcome, kept_context(), handle);
    if (!outcome.ok()) return forget_context();
    detail::scope_exit if_storing_throws{[&] {
      status ending;
      run_inside(ending, [&] { detail::call_deleter<Backend>(ending, deleter, handle); });
      print_if_failed(ending);
    }};
    deleter_.store(deleter);
    if_storing_throws.cancel();
    handle_ = std::move(handle);
  }

  // A context need not be assignable.
  void keep(context_slot&& context) noexcept {
    std::destroy_at(std::addressof(context_));
    std::construct_at(std::addressof(context_), std::move(context));
  }
  void keep(mutex_type& mutex) noexcept { mutex_ = &mutex; }

  void forget_context() noexcept {
    mutex_ = nullptr;
    keep(context_slot{});
  }

  [[nodiscard]] const context_type& kept_context() const noexcept {
    if (mutex_ != nullptr) return mutex_->context();
    if constexpr (has_null_context) {
      return context_;
    } else {
      if (!context_) detail::abort_with("an empty owned handle was asked for its context. Test it first");
      return *context_;
    }
  }

  // This object must be empty.
  void take(basic_owned& other) noexcept {
    keep(std::move(other.context_));
    mutex_ = other.mutex_;
    generation_ = other.generation_;
    other.forget_context();
    deleter_.take(other.deleter_);
    handle_ = std::exchange(other.handle_, Handle{});
  }

  // Calls `destroy` with the context current, unless the resource has gone with a reset or with the API. Gives false if
  // it did not call it and the resource is still there. `outcome` is clear on entry.
  template <class Destroy>
  bool run_inside(status& outcome, Destroy destroy) const noexcept {
    bool is_gone = false;
    const auto after_entering = [&] {
      if constexpr (detail::detects_resets<Backend, Handle>) {
        is_gone = Backend::was_reset(outcome, kept_context(), generation_);
        if (is_gone) return detail::start_afresh(outcome);
      }
      is_gone = !detail::must_raise<Backend>(outcome);
      if (outcome.ok()) destroy();
    };
    detail::catch_into(outcome, [&] {
      if (mutex_ != nullptr) {
        const basic_context_lock<Backend> lock{outcome, *mutex_};
        after_entering();
      } else {
        const basic_context_guard<Backend> guard{outcome, kept_context()};
        after_entering();
      }
    });
    return is_gone;
  }

  static void print_if_failed(const status& outcome) noexcept {
    if (!detail::must_raise<Backend>(outcome)) return;
    detail::print_failure("an owned handle may have leaked: ", outcome.message().c_str());
  }

  context_slot context_{};       // Before `deleter_`, so that the context outlives what that captured.
  mutex_type* mutex_ = nullptr;  // If it is set, its context is the handle's.
  HOLDFAST_DETAIL_NO_UNIQUE_ADDRESS typename detail::generation_of<Backend, Handle>::type generation_{};
  detail::any_deleter<Backend, Handle> deleter_;
  Handle handle_{};
};
HOLDFAST_DETAIL_END_FALSE_WARNINGS

}  // namespace holdfast::inline v0_3
