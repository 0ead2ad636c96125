// An owned object in a form that can cross from one module to another.
#pragma once

#include <atomic>
#include <concepts>
#include <cstring>
#include <holdfast/detail/common/abort.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <memory>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3::detail {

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

template <class Deleter>
concept stateless_deleter = std::is_empty_v<Deleter> && std::is_trivially_default_constructible_v<Deleter>;

template <class Object, class Deleter>
concept deleted_as_final_class =
    std::same_as<Deleter, std::default_delete<Object>> && stateless_deleter<Deleter> && requires { sizeof(Object); } &&
    std::is_final_v<Object> && std::is_polymorphic_v<Object> && !std::is_volatile_v<Object>;

[[noreturn]] inline void abort_for_another_object() noexcept {
  abort_with(
      "an instance was given another object after release(), but its deleter belongs to the first. Assign it "
      "holdfast::adopt(found, object) instead of calling reset(object).");
}

// An object that takes the place of a released one may lie at the same address, and deleting it as a final class makes
// no virtual call that would set that right. Its pointer to a table of virtual functions tells it apart, and unlike
// typeid that needs no run-time type information.
template <class Object>
class HOLDFAST_DETAIL_MODULE_LOCAL checked_delete {
 public:
  // Each module may have a table of its own for the class. Only objects with the first one that was seen are checked.
  static bool applies_to(const Object* object) noexcept {
    const void* first = first_table_.load(std::memory_order_relaxed);
    if (first == nullptr && first_table_.compare_exchange_strong(first, table_of(object), std::memory_order_relaxed)) {
      return true;
    }
    return first == table_of(object);
  }

  static void dispose(void* handle, bool destroy) noexcept {
    if (!destroy) return;
    if (table_of(handle) != first_table_.load(std::memory_order_relaxed)) abort_for_another_object();
    std::default_delete<Object>{}(static_cast<Object*>(handle));
  }

 private:
  static const void* table_of(const void* object) noexcept {
    const void* table = nullptr;
    std::memcpy(static_cast<void*>(&table), object, sizeof table);
    return table;
  }

  static inline std::atomic<const void*> first_table_{nullptr};
};

// Keeps the object's own type and deleter, so Interface needs no virtual destructor.
template <class Interface, class Object, class Deleter>
made_object<Interface> erase_owner(std::unique_ptr<Object, Deleter> owner) {
  using owner_type = std::unique_ptr<Object, Deleter>;
  if (owner == nullptr) return {};
  Interface* const object = owner.get();
  if constexpr (deleted_as_final_class<Object, Deleter>) {
    if (checked_delete<Object>::applies_to(owner.get())) {
      return {object, const_cast<std::remove_cv_t<Object>*>(owner.release()), &checked_delete<Object>::dispose};
    }
  }
  if constexpr (stateless_deleter<Deleter>) {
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

}  // namespace holdfast::inline v0_3::detail
