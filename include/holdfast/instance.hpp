// holdfast::instance<I>: a std::unique_ptr to an object that keeps its maker, and so its maker's library, alive.
//
//   holdfast::instance<codec> made = codecs.create("h264", 1920);
//
//   auto found = creators.find("relu");                    // a creator that returns raw pointers
//   holdfast::instance<layer> adopted = holdfast::adopt(found, found->make_layer());
//
// It converts to an instance of a base class and to a std::shared_ptr. It cannot take over a bare pointer through
// its constructor or reset(pointer), not even after release(): use adopt().
#pragma once

#include <concepts>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/registry/instances/made_object.hpp>
#include <holdfast/detail/registry/instances/object_identity.hpp>
#include <memory>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3 {
namespace detail {
struct instance_access;
}

/// The deleter of every instance. It is bound to one object, which it destroys as that object's maker would.
class instance_deleter {
 public:
  /// Makes a deleter that is bound to nothing, as in an empty instance.
  instance_deleter() noexcept = default;
  /// Takes over the object and maker of `other`, which is then bound to nothing.
  instance_deleter(instance_deleter&& other) noexcept
      : handle_(other.handle_), dispose_(std::exchange(other.dispose_, nullptr)), maker_(std::move(other.maker_)) {}
  /// Lets go of this deleter's maker without destroying its object, and takes over from `other`.
  instance_deleter& operator=(instance_deleter&& other) noexcept {
    instance_deleter{std::move(other)}.swap(*this);
    return *this;
  }

  /// After `instance::release()`, lets go of the maker and leaves the object alone.
  ~instance_deleter() {
    if (dispose_ != nullptr) dispose_(handle_, false);
  }

  /// Destroys the object, and only then lets go of its maker. Aborts for a pointer that the instance was handed bare,
  /// and for one that took the place of a released object.
  template <class Object>
  void operator()(Object* object) noexcept {
    if (dispose_ != nullptr && !detail::object_identity::may_be(maker_.get(), object)) {
      detail::abort_for_another_object();
    }
    (*this)(static_cast<const volatile void*>(object));
  }

  /// Destroys the object that this is bound to, for a pointer with no type, which it cannot check. Aborts if it is
  /// bound to nothing.
  void operator()(const volatile void* /*object*/) noexcept {
    // On the stack, because the object's destructor may end the instance that holds this deleter.
    instance_deleter spent{std::move(*this)};
    if (spent.dispose_ == nullptr) {
      detail::abort_with("an instance was given a bare pointer, which it cannot destroy. Use holdfast::adopt().");
    }
    std::exchange(spent.dispose_, nullptr)(spent.handle_, true);
  }

 private:
  friend struct detail::instance_access;

  void swap(instance_deleter& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(dispose_, other.dispose_);
    maker_.swap(other.maker_);
  }

  // Do not change this layout: a plugin that was built with an earlier release may be bound to the host's copies of
  // these member functions.
  void* handle_ = nullptr;
  detail::disposer dispose_ = nullptr;
  std::shared_ptr<const void> maker_;  // It owns the maker, if any, but its pointer is an object_identity.
};

/// A std::unique_ptr that also keeps its object's maker, and so the maker's library, alive. `create` and `adopt` return
/// one. It may end on any thread, and outlive its registry.
///
/// Never move-assign it from an instance that its own object owns: std::unique_ptr destroys the old object before it
/// reads the source's deleter. For `a = std::move(a->inner)`, write `a = std::exchange(a->inner, nullptr)`.
template <class Interface>
using instance = std::unique_ptr<Interface, instance_deleter>;

namespace detail {

struct instance_access {
  template <class Interface>
  static instance<Interface> own(made_object<Interface> made) noexcept {
    instance<Interface> result{made.object};
    result.get_deleter().handle_ = made.handle;
    result.get_deleter().dispose_ = made.dispose;
    result.get_deleter().maker_ = {std::shared_ptr<const void>{}, object_identity::of(made.object)};
    return result;
  }

  // Moves `maker` into the result, unless the object is null or this throws.
  template <class Object, class Deleter>
  HOLDFAST_DETAIL_FAST_PATH static instance<Object> tie(std::shared_ptr<const void>& maker,
                                                        std::unique_ptr<Object, Deleter> object) {
    if (object == nullptr) return nullptr;
    if constexpr (std::same_as<Deleter, instance_deleter>) {
      if (object.get_deleter().maker_.use_count() == 0) {
        give_maker(object.get_deleter(), maker);
        return object;
      }
    }
    instance<Object> result = own(erase_owner<Object>(std::move(object)));
    give_maker(result.get_deleter(), maker);
    return result;
  }

 private:
  static void give_maker(instance_deleter& deleter, std::shared_ptr<const void>& maker) noexcept {
    deleter.maker_ = {std::move(maker), deleter.maker_.get()};
  }
};

}  // namespace detail

/// Ties `object` to `found`, which is what `registry::find` gave for its creator. A null object gives an empty
/// instance. If this throws std::bad_alloc, which only a deleter with state can cause, the object is destroyed.
template <class Object, class Deleter>
[[nodiscard]] instance<Object> adopt(std::shared_ptr<const void> found, std::unique_ptr<Object, Deleter> object) {
  return detail::instance_access::tie(found, std::move(object));
}

/// Takes ownership of `raw`, and keeps `found` alive until `deleter(raw)` has run. The deleter must not throw.
template <class Object, std::invocable<Object*> Deleter = std::default_delete<Object>>
[[nodiscard]] instance<Object> adopt(std::shared_ptr<const void> found, Object* raw, Deleter deleter = {}) {
  // The copy outlasts the object if adoption fails.
  const std::shared_ptr<const void> maker = std::move(found);
  return holdfast::adopt(maker, std::unique_ptr<Object, Deleter>{raw, std::move(deleter)});
}

}  // namespace holdfast::inline v0_3
