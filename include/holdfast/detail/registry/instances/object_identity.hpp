// Tells the object that an instance was made for from another, though the instance may since have become one of a base
// class, whose pointer has another value.
//
// An identity is one word: the low bits of the whole object's address, 15 bits for its kind, and a low bit that is set.
// It travels as a pointer that is never followed, so any even pointer stands for an object of which nothing is known.
#pragma once

#include <cstdint>
#include <type_traits>

namespace holdfast::inline v0_3::detail {

class object_identity {
 public:
  // The object may be null.
  template <class Object>
  static const void* of(Object* object) noexcept {
    return reinterpret_cast<const void*>(word(whole_object(object), kind_of<Object>()));
  }

  // False only for what is certainly another object. A base class with no virtual function may lie anywhere, so
  // nothing is known of one whose size differs. An object at the same address is not touched: it may be a static one
  // that has ended.
  template <class Object>
  static bool may_be(const void* identity, Object* object) noexcept {
    constexpr std::uintptr_t kind = kind_of<Object>();
    const auto known = reinterpret_cast<std::uintptr_t>(identity);
    if (known == word(object, kind) || kind == unknown || (known & 0xFFFFU) != word(nullptr, kind)) return true;
    return identity == of(object);
  }

 private:
  // Any other kind is the size of a type that is not polymorphic.
  enum : std::uintptr_t { unknown = 0, polymorphic = 0x7FFF };

  static std::uintptr_t word(const volatile void* address, std::uintptr_t kind) noexcept {
    return reinterpret_cast<std::uintptr_t>(address) << 16U | kind << 1U | 1U;
  }

  template <class Object>
  static constexpr std::uintptr_t kind_of() noexcept {
    if constexpr (requires { sizeof(Object); }) {
      if (std::is_polymorphic_v<Object>) return polymorphic;
      if (sizeof(Object) < polymorphic) return sizeof(Object);
    }
    return unknown;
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
};

}  // namespace holdfast::inline v0_3::detail
