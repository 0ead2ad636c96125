// An owned object in a form that can cross from one module to another.
#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

namespace holdfast::detail {

// Code of the module that made the object. It frees `handle`, and destroys the object unless told otherwise.
using disposer = void (*)(void* handle, bool destroy_object) noexcept;

// Binary-stable: see factory.hpp. All null for no object.
template <class Interface>
struct made_object {
  Interface* object;
  void* handle;
  disposer dispose;
};

template <class Owner>
concept unique_owner = std::same_as<Owner, std::unique_ptr<typename Owner::element_type, typename Owner::deleter_type>>;

template <class Owner, class Interface>
concept unique_owner_of = unique_owner<Owner> && std::convertible_to<typename Owner::pointer, Interface*>;

// Keeps the object's own type and deleter, so Interface needs no virtual destructor.
template <class Interface, class Object, class Deleter>
made_object<Interface> erase_owner(std::unique_ptr<Object, Deleter> owner) {
  using owner_type = std::unique_ptr<Object, Deleter>;
  if (owner == nullptr) return {};
  Interface* const object = owner.get();
  if constexpr (std::is_empty_v<Deleter> && std::is_trivially_default_constructible_v<Deleter>) {
    return {object, const_cast<std::remove_cv_t<Object>*>(owner.release()), [](void* handle, bool destroy) noexcept {
              if (destroy) Deleter{}(static_cast<Object*>(handle));
            }};
  } else {
    return {object, new owner_type{std::move(owner)}, [](void* handle, bool destroy) noexcept {
              const std::unique_ptr<owner_type> boxed{static_cast<owner_type*>(handle)};
              if (!destroy)
                static_cast<void>(boxed->release());  // NOLINT(bugprone-unused-return-value): the user's now
            }};
  }
}

}  // namespace holdfast::detail
