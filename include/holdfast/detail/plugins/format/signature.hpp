// The arguments of a factory as text, such as "(int32, const& object)", by which a host tells a plugin that was built
// for others.
//
// THIS IS A STORED FORMAT, which docs/plugin-format.md specifies. It has only how each argument is passed, its kind and
// its size. The names of types differ between compilers, and a program may change them without changing its ABI.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>

namespace holdfast::inline v0_3 {

template <class Interface, class... Args>
class factory;

namespace detail::plugin_abi {

template <std::size_t Arguments>
struct signature {
  template <class Argument>
  constexpr void add_argument() noexcept {
    using type = std::remove_cvref_t<Argument>;
    if (size > 1) add(", ");
    if (std::is_reference_v<Argument>) {
      add(std::is_rvalue_reference_v<Argument>                 ? "&& "
          : std::is_const_v<std::remove_reference_t<Argument>> ? "const& "
                                                               : "& ");
    }
    if constexpr (std::is_same_v<type, bool>) {
      add("bool");
    } else if constexpr (std::is_pointer_v<type>) {
      add("pointer");
    } else if constexpr (std::is_enum_v<type>) {
      add(std::is_signed_v<std::underlying_type_t<type>> ? "int" : "uint");
      add_number(sizeof(type) * 8);
    } else if constexpr (std::is_arithmetic_v<type>) {
      add(std::is_floating_point_v<type> ? "float" : std::is_signed_v<type> ? "int" : "uint");
      add_number(sizeof(type) * 8);
    } else {
      // A class that is passed by reference may be only declared, or grow at its end.
      add("object");
      if constexpr (!std::is_reference_v<Argument>) add_number(sizeof(type));
    }
  }

  constexpr void add_number(std::size_t number) noexcept {
    if (number >= 10) add_number(number / 10);
    letters[size++] = static_cast<char>('0' + number % 10);
  }

  constexpr void add(std::string_view text) noexcept {
    for (const char letter : text) letters[size++] = letter;
  }

  [[nodiscard]] constexpr std::string_view view() const noexcept { return {letters, size}; }

  char letters[2 + Arguments * sizeof ", const& object18446744073709551615"]{};
  std::size_t size = 0;
};

template <class Argument>
concept has_signature = std::is_reference_v<Argument> || requires { sizeof(Argument); };

template <class Interface, has_signature... Args>
consteval signature<sizeof...(Args)> signature_of(const factory<Interface, Args...>* /*type*/) {
  signature<sizeof...(Args)> made;
  made.add("(");
  (made.template add_argument<Args>(), ...);
  made.add(")");
  return made;
}

// Nothing is known of how any other type is called, or of a class that is only declared.
consteval signature<0> signature_of(const void* /*type*/) { return {{'?'}, 1}; }

template <class T>
std::string signature_text() {
  constexpr auto made = signature_of(static_cast<const T*>(nullptr));
  return std::string{made.view()};
}

inline bool may_be_same(std::string_view one, std::string_view other) noexcept {
  return one == other || one == "?" || other == "?";
}

}  // namespace detail::plugin_abi
}  // namespace holdfast::inline v0_3
