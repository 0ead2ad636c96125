// holdfast::snapshot_cell: a value that many threads read without a lock, and that writers replace whole.
//
//   holdfast::snapshot_cell<config> cell{config{}};
//   auto view = cell.read();                            // stays the same for as long as it is held
//   cell.update([](config& copy) { ++copy.port; });
//
// It is for read-mostly data: a write copies the value and interrupts the process's running threads, so it costs
// microseconds. For data that changes as often as it is read, use a mutex.
#pragma once

#include <chrono>
#include <concepts>
#include <holdfast/detail/cell/core.hpp>
#include <holdfast/detail/cell/finishing_writes.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/common/update_body.hpp>
#include <holdfast/detail/mutex/stop_limit.hpp>
#include <holdfast/detail/mutex/wait_within.hpp>
#include <holdfast/detail/platform/stop_token.hpp>
#include <holdfast/error.hpp>
#include <holdfast/process_barrier.hpp>
#include <memory>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3 {
namespace detail {

template <class T>
concept cheap_to_copy = sizeof(T) <= 64 && std::is_trivially_copyable_v<T> && std::is_copy_constructible_v<T>;

// The copy of a polymorphic base would lose the rest of the object.
template <class T>
concept copied_whole = std::copy_constructible<T> && (!std::is_polymorphic_v<T> || std::is_final_v<T>);

template <class Argument, class T, class Plain = std::remove_cvref_t<Argument>>
concept sliced_to = std::derived_from<Plain, T> && !std::same_as<Plain, std::remove_cv_t<T>>;

}  // namespace detail

/// A value that many threads read without a lock, and that writers replace whole. It is never empty. Taking a view
/// never waits for a writer, nor a writer for a view to end. An old value is destroyed, with no lock held, by the
/// thread that replaced it or by the last one that used it. Do not unload a shared library that constructed or wrote
/// the cell while the cell or its values exist.
template <class T>
  requires std::is_object_v<T>
class snapshot_cell {
  struct version;

 public:
  /// Keeps one value of the cell alive, for one scope on one thread. Destroying it on another thread aborts.
  class [[nodiscard("a discarded view protects nothing: give it a name")]] view {
   public:
    /// Points to the value that was current at `read`, until the view ends. The view must not have been moved from.
    /// It does not compile on a temporary view.
    [[nodiscard]] const T* get() const& noexcept HOLDFAST_DETAIL_LIFETIME_BOUND { return owner().get(); }
    const T* get() const&& HOLDFAST_DETAIL_REFUSED(
        "the pointer would outlive this temporary view: give the view a name, or use load()");

    /// Gives the value, which is valid until the view ends. The view must not have been moved from.
    const T& operator*() const& noexcept HOLDFAST_DETAIL_LIFETIME_BOUND { return *get(); }
    /// Gives a copy of a temporary view's value. It compiles only if that is trivially copyable and of 64 bytes at
    /// most. The copy is const, so that assigning to it, which would change nothing, does not compile.
    template <std::same_as<T> Value = T>
      requires detail::cheap_to_copy<Value>
    const Value operator*() const&& noexcept {
      return *get();
    }
    template <class Value = T>
      requires(!detail::cheap_to_copy<Value>)
    const T& operator*() const&& HOLDFAST_DETAIL_REFUSED(
        "the reference would outlive this temporary view: give the view a name, or use load()");

    /// Reaches a member of the value. The view must not have been moved from. On a temporary view, a reference to the
    /// member is valid only until the end of the statement.
    const T* operator->() const noexcept HOLDFAST_DETAIL_LIFETIME_BOUND { return get(); }

   private:
    friend snapshot_cell;
    HOLDFAST_DETAIL_FAST_PATH explicit view(const detail::cell_core& core) : pin_(core.read()) {}

    [[nodiscard]] const std::shared_ptr<const T>& owner() const noexcept {
      return static_cast<const version*>(pin_.get())->value;
    }

    detail::cell_pin pin_;
  };

  /// Holds a value-initialised T.
  snapshot_cell()
    requires std::default_initializable<T>
      : snapshot_cell(std::make_shared<const T>()) {}

  /// Holds a copy of `value`.
  explicit snapshot_cell(const T& value)
    requires std::copy_constructible<T>
      : snapshot_cell(std::make_shared<const T>(value)) {}
  /// Holds an object that is moved from `value`.
  explicit snapshot_cell(T&& value)
    requires std::move_constructible<T>
      : snapshot_cell(std::make_shared<const T>(std::move(value))) {}

  template <class Derived>
    requires detail::sliced_to<Derived, T>
  explicit snapshot_cell(Derived&&)
      HOLDFAST_DETAIL_REFUSED("the value would be sliced: pass std::make_shared<Derived>(...)");

  /// Shares `value`. Raises `std::errc::invalid_argument` if it is null.
  explicit snapshot_cell(std::shared_ptr<const T> value) { store(std::move(value)); }

  /// Gives a view of the current value, without locking. After a thread's first read, up to six open views need no
  /// allocation and no shared write. Further views use a reference count.
  [[nodiscard("a discarded view protects nothing: give it a name")]] HOLDFAST_DETAIL_FAST_PATH view read() const {
    return view{core_};
  }

  /// Gives the current value without locking. The pointer owns it, so it may cross threads and outlive the cell.
  [[nodiscard]] std::shared_ptr<const T> load() const { return read().owner(); }

  /// Sleeps until the cell holds another object than `seen`, which `load` or an earlier wait gave, and gives that
  /// object. It returns at once if that is so already, so a loop always reaches the last value, though it may skip
  /// some. Storing `seen` again undoes a change. Raises `errc::nested_update` inside this cell's `update`.
  /// The cell must outlive the call. It may then be destroyed, even if the write that was seen has yet to return.
  [[nodiscard]] std::shared_ptr<const T> wait_for_change(const std::shared_ptr<const T>& seen) const {
    return wait(seen.get(), detail::deadline{});
  }

  /// Sleeps until the cell holds another object than `seen`, and gives that object, or null once `timeout` has passed
  /// with no change. Raises `errc::nested_update` inside this cell's `update`. The cell must outlive the call.
  template <class Rep, class Period>
  [[nodiscard]] std::shared_ptr<const T> wait_for_change(const std::shared_ptr<const T>& seen,
                                                         const std::chrono::duration<Rep, Period>& timeout) const {
    std::shared_ptr<const T> next;
    detail::wait_within(timeout, [&](const auto& limit) { return (next = wait(seen.get(), limit)) != nullptr; });
    return next;
  }

#if HOLDFAST_DETAIL_STOP_TOKEN
  /// Sleeps until the cell holds another object than `seen`, and gives that object. Once a stop is requested it gives
  /// null, even if the value has changed. Raises `errc::nested_update` inside this cell's `update`. The cell must
  /// outlive the call.
  [[nodiscard]] std::shared_ptr<const T> wait_for_change(const std::shared_ptr<const T>& seen,
                                                         const std::stop_token& token) const {
    const detail::stop_limit limit{token};
    std::shared_ptr<const T> next = wait(seen.get(), limit);
    return limit.has_passed() ? nullptr : next;
  }
#endif

  /// Replaces the value with a copy of `value`. Blocks for other writers. Raises `errc::nested_update` inside this
  /// cell's `update`.
  void store(const T& value)
    requires std::copy_constructible<T>
  {
    store(std::make_shared<const T>(value));
  }
  /// Replaces the value with an object that is moved from `value`. Blocks for other writers. Raises
  /// `errc::nested_update` inside this cell's `update`.
  void store(T&& value)
    requires std::move_constructible<T>
  {
    store(std::make_shared<const T>(std::move(value)));
  }
  template <class Derived>
    requires detail::sliced_to<Derived, T>
  void store(Derived&&) HOLDFAST_DETAIL_REFUSED("the value would be sliced: pass std::make_shared<Derived>(...)");

  /// Replaces the value with `*value`, sharing its ownership. Blocks for other writers. Raises
  /// `std::errc::invalid_argument` if it is null, and `errc::nested_update` inside this cell's `update`.
  void store(std::shared_ptr<const T> value) {
    auto next = make_version(std::move(value));
    detail::finishing_writes::ticket finishing;
    detail::cell_core::writer writer{core_};
    finishing.take(finishing_, writer.current());
    writer.publish(std::move(next));
  }

  /// Runs `body` once on a copy of the value and publishes the copy, unless `body` returns false or throws. Says
  /// whether it published. Other writers wait meanwhile; a write to this cell from `body` raises
  /// `errc::nested_update`. A body that takes its argument by value does not compile, with `auto` too.
  template <detail::update_body<T> Body>
    requires detail::copied_whole<T> && detail::changes_in_place<Body, T>
  bool update(Body&& body) {
    // Declared first, so that a cancelled draft is destroyed after the write lock is released.
    std::shared_ptr<T> draft;
    detail::finishing_writes::ticket finishing;
    detail::cell_core::writer writer{core_};
    draft = std::make_shared<T>(*static_cast<const version*>(writer.current())->value);
    if (!detail::run_update_body(body, *draft)) return false;
    auto next = make_version(draft);
    draft.reset();
    finishing.take(finishing_, writer.current());
    writer.publish(std::move(next));
    return true;
  }
  template <class Body>
    requires(detail::copied_whole<T> && !(detail::update_body<Body, T> && detail::changes_in_place<Body, T>))
  bool update(Body&&) HOLDFAST_DETAIL_REFUSED(
      "changes to a by-value argument would be lost: the body must take T& or auto&, and return void or bool");
  template <class Body>
    requires(!detail::copied_whole<T>)
  bool update(Body&&) HOLDFAST_DETAIL_REFUSED(
      "update copies the value, and T cannot be copied or could be sliced: make T copyable and final, or store a new "
      "shared_ptr");

 private:
  struct version final : detail::cell_version {
    explicit version(std::shared_ptr<const T> owned) noexcept : cell_version(&end), value(std::move(owned)) {}
    static void end(const cell_version* self) noexcept { delete static_cast<const version*>(self); }

    std::shared_ptr<const T> value;
  };

  // It holds no view while it sleeps, so it keeps no value alive but the caller's.
  template <class Limit>
  std::shared_ptr<const T> wait(const T* seen, const Limit& limit) const {
    core_.refuse_wait_inside_update();
    std::shared_ptr<const T> next;
    const auto has_changed = [&] {
      const view current = read();
      if (current.get() != seen) next = current.owner();
      return next != nullptr;
    };
    detail::sleep_until(core_.wakes(), [this] { core_.mark_as_watched(); }, has_changed, limit);
    return next;
  }

  static detail::counted_ref<version> make_version(std::shared_ptr<const T> value) {
    if (value == nullptr) {
      detail::raise(std::errc::invalid_argument,
                    "a snapshot_cell was given a null shared_ptr. It always holds a value: use "
                    "snapshot_cell<std::optional<T>> for one that may be absent.");
    }
    return detail::counted_ref<version>::adopt(new version{std::move(value)});
  }

  detail::cell_core core_;
  detail::finishing_writes finishing_;  // Last, so that it ends first.
};

/// A cell built from a pointer holds the pointee.
template <class T>
snapshot_cell(std::shared_ptr<T>) -> snapshot_cell<std::remove_const_t<T>>;

}  // namespace holdfast::inline v0_3
