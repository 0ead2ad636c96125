// An owned object in a form that can cross from one module to another, and how it becomes an instance.
#pragma once

#include <concepts>
#include <holdfast/detail/platform/config.hpp>
#include <memory>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3 {

template <class Interface>
class instance;

namespace detail {

// Binary-stable: see factory.hpp. All null for no object.
template <class Interface>
struct made_object {
  Interface* object;
  void* handle;
  void (*dispose)(void* handle, bool destroy_object) noexcept;  // Code of the module that made the object.
};

// What a creator may return.
template <class Owner>
concept unique_owner = std::same_as<Owner, instance<typename Owner::element_type>> ||
                       std::same_as<Owner, std::unique_ptr<typename Owner::element_type, typename Owner::deleter_type>>;

template <class Owner, class Interface>
concept unique_owner_of = unique_owner<Owner> && std::convertible_to<typename Owner::pointer, Interface*>;

template <class Deleter>
concept stateless_deleter = std::is_empty_v<Deleter> && std::is_trivially_default_constructible_v<Deleter>;

// Keeps the object's own type and deleter, so Interface needs no virtual destructor. Only an owner that is more than a
// pointer is moved to the heap.
template <class Interface, unique_owner Owner>
made_object<Interface> erase_owner(Owner owner) {
  using object_type = typename Owner::element_type;
  if (owner == nullptr) return {};
  Interface* const object = owner.get();
  if constexpr (requires { requires stateless_deleter<typename Owner::deleter_type>; }) {
    return {object, const_cast<std::remove_cv_t<object_type>*>(owner.release()),
            [](void* handle, bool destroy) noexcept {
              if (destroy) typename Owner::deleter_type{}(static_cast<object_type*>(handle));
            }};
  } else {
    return {object, new Owner{std::move(owner)}, [](void* handle, bool destroy) noexcept {
              if (destroy) delete static_cast<Owner*>(handle);
            }};
  }
}

struct instance_access {
  template <class Interface>
  HOLDFAST_DETAIL_FAST_PATH static instance<Interface> own(made_object<Interface> made) noexcept {
    return instance<Interface>{made};
  }

  // Moves `maker` into the result, unless the object is null or this throws.
  template <class Maker, unique_owner Owner, class Object = typename Owner::element_type>
  HOLDFAST_DETAIL_FAST_PATH static instance<Object> tie(Maker& maker, Owner object) {
    instance<Object> result = without_maker(std::move(object));
    if (result != nullptr) result.keep(std::move(maker));
    return result;
  }

 private:
  // An instance that has a maker already becomes the object of another.
  template <unique_owner Owner, class Object = typename Owner::element_type>
  HOLDFAST_DETAIL_FAST_PATH static instance<Object> without_maker(Owner object) {
    if constexpr (std::same_as<Owner, instance<Object>>) {
      if (HOLDFAST_DETAIL_LIKELY(!object.has_maker())) return object;
    }
    return own(erase_owner<Object>(std::move(object)));
  }
};

}  // namespace detail
}  // namespace holdfast::inline v0_3
