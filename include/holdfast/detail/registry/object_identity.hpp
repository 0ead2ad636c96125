// Tells the object that an instance was made for from another, though the instance may since have become one of a base
// class, whose pointer has another value.
#pragma once

#include <cstddef>
#include <type_traits>

namespace holdfast::detail {

class object_identity {
 public:
  // The object may be null.
  template <class Object>
  static object_identity of(Object* object) noexcept {
    object_identity identity;
    identity.address_ = whole_object(object);
    identity.kind_ = kind_of<Object>();
    return identity;
  }

  // False only for what is certainly another object. A base class with no virtual function may lie anywhere, so
  // nothing is known of one whose size differs. An object at the same address is not touched: it may be a static one
  // that has ended.
  template <class Object>
  [[nodiscard]] bool may_be(Object* object) const noexcept {
    if (object == address_ || kind_ == unknown || kind_ != kind_of<Object>()) return true;
    return whole_object(object) == address_;
  }

 private:
  enum : std::size_t { unknown = 0, polymorphic = ~std::size_t{0} };

  template <class Object>
  static constexpr std::size_t kind_of() noexcept {
    if constexpr (requires { sizeof(Object); }) {
      return std::is_polymorphic_v<Object> ? std::size_t{polymorphic} : sizeof(Object);
    } else {
      return unknown;
    }
  }

  // This one dynamic_cast needs no run-time type information.
  template <class Object>
  static const volatile void* whole_object(Object* object) noexcept {
    if constexpr (kind_of<Object>() == polymorphic) {
      return dynamic_cast<const volatile void*>(object);
    } else {
      return object;
    }
  }

  const volatile void* address_ = nullptr;
  std::size_t kind_ = unknown;  // Otherwise the size of a type that is not polymorphic.
};

}  // namespace holdfast::detail
