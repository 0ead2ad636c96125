// holdfast::instance<I>: owns an object, and keeps its maker, and so its maker's library, alive.
//
//   holdfast::instance<codec> made = codecs.create("h264", 1920);
//
//   auto found = creators.find("relu");                    // a creator that returns raw pointers
//   holdfast::instance<layer> adopted = holdfast::adopt(found, found->make_layer());
//
// To share the object, move its instance into a std::shared_ptr. An instance never gives its object up, because the
// object could then outlive its code.
#pragma once

#include <concepts>
#include <cstddef>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/registry/instances/made_object.hpp>
#include <holdfast/detail/registry/instances/sharded_owner.hpp>
#include <memory>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3 {

/// Owns one object or none, and keeps the object's maker, and so the maker's library, alive until the object has been
/// destroyed. `create` and `adopt` return one. It can be moved but not copied, may end on any thread, and may outlive
/// its registry. `Interface` may be incomplete, and needs no virtual destructor.
template <class Interface>
class instance {
 public:
  /// The type of the object, as this instance knows it.
  using element_type = Interface;
  /// What `get` gives.
  using pointer = Interface*;

  /// Makes an empty instance.
  constexpr instance() noexcept = default;
  /// Makes an empty instance. To own a bare pointer, use holdfast::adopt.
  constexpr instance(std::nullptr_t /*none*/) noexcept {}
  template <class Object>
  instance(Object*) HOLDFAST_DETAIL_REFUSED("a bare pointer has no maker: write holdfast::adopt(found, pointer)");

  /// Takes the object of `other`, which is left empty.
  instance(instance&& other) noexcept
      : made_(std::exchange(other.made_, {})), shard_(std::move(other.shard_)), found_(std::move(other.found_)) {}
  /// Takes the object of an instance of a derived class, which is left empty.
  template <class Derived>
    requires std::convertible_to<Derived*, Interface*>
  instance(instance<Derived>&& other) noexcept
      : made_{other.made_.object, other.made_.handle, other.made_.dispose},
        shard_(std::move(other.shard_)),
        found_(std::move(other.found_)) {
    other.made_ = {};
  }

  /// Takes the object of `other`, and then destroys the one that it had. That one may own `other`, as in
  /// `a = std::move(a->inner)`.
  instance& operator=(instance&& other) noexcept {
    instance{std::move(other)}.swap(*this);
    return *this;
  }

  /// Destroys the object as its maker would, and only then lets go of the maker.
  ~instance() {
    if (made_.object != nullptr) made_.dispose(made_.handle, true);
  }

  /// Makes this instance empty, and then destroys the object that it had. To own another, assign holdfast::adopt.
  void reset(std::nullptr_t /*none*/ = nullptr) noexcept { instance{}.swap(*this); }
  template <class Object>
  void reset(Object*) HOLDFAST_DETAIL_REFUSED("a bare pointer has no maker: assign holdfast::adopt(found, pointer)");
  pointer release() HOLDFAST_DETAIL_REFUSED(
      "a released object could outlive its library: keep the instance and use get(), or move it to a std::shared_ptr");

  /// Exchanges the objects of two instances.
  void swap(instance& other) noexcept {
    std::swap(made_, other.made_);
    std::swap(shard_, other.shard_);
    found_.swap(other.found_);
  }
  /// Exchanges the objects of two instances.
  friend void swap(instance& left, instance& right) noexcept { left.swap(right); }

  /// Gives the object, or null.
  [[nodiscard]] pointer get() const noexcept { return made_.object; }
  /// Gives the object. The instance must not be empty.
  std::add_lvalue_reference_t<Interface> operator*() const noexcept { return *made_.object; }
  /// Gives the object. The instance must not be empty.
  pointer operator->() const noexcept { return made_.object; }
  /// Whether it has an object.
  explicit operator bool() const noexcept { return made_.object != nullptr; }
  /// Whether it is empty.
  bool operator==(std::nullptr_t /*none*/) const noexcept { return made_.object == nullptr; }

  /// Gives the object and its maker to a std::shared_ptr, and is left empty. Weak pointers keep neither alive. If this
  /// throws std::bad_alloc, the instance is unchanged.
  template <class Base>
    requires std::convertible_to<Interface*, Base*>
  operator std::shared_ptr<Base>() && {
    struct deleter {
      void operator()(pointer /*object*/) noexcept { owner.reset(); }
      instance owner;
    };
    Interface* const object = get();
    std::unique_ptr<Interface, deleter> unique{object, deleter{std::move(*this)}};
    const detail::scope_exit take_back{[&] {
      if (unique.release() != nullptr) *this = std::move(unique.get_deleter().owner);
    }};
    return std::shared_ptr<Interface>{std::move(unique)};
  }

 private:
  template <class>
  friend class instance;
  friend struct detail::instance_access;

  explicit instance(detail::made_object<Interface> made) noexcept : made_(made) {}

  [[nodiscard]] bool has_maker() const noexcept { return shard_.get() != nullptr || found_.use_count() != 0; }
  void keep(detail::shard_ref&& maker) noexcept { shard_ = std::move(maker); }
  void keep(std::shared_ptr<const void>&& maker) noexcept { found_ = std::move(maker); }

  detail::made_object<Interface> made_{};
  // At most one of these keeps the maker: the first after `create`, and the second after `adopt`.
  detail::shard_ref shard_;
  std::shared_ptr<const void> found_;
};

/// Ties `object`, which is a std::unique_ptr or an instance, to `found`, which is what `registry::find` gave for its
/// creator. A null object gives an empty instance. If this throws std::bad_alloc, which a std::unique_ptr with a
/// stateless deleter cannot cause, the object is destroyed.
template <detail::unique_owner Owner>
[[nodiscard]] instance<typename Owner::element_type> adopt(std::shared_ptr<const void> found, Owner object) {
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
