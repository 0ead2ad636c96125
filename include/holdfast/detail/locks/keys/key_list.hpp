// Takes a call's arguments apart into keys and modes, and tells which kind of thing a key is.
#pragma once

#include <concepts>
#include <cstddef>
#include <holdfast/detail/platform/config.hpp>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3::detail {

// Ordered by strength.
enum class lock_mode : unsigned char { none, shared, exclusive };

constexpr lock_mode stronger(lock_mode a, lock_mode b) noexcept { return a < b ? b : a; }

// Whether holds in these two modes exclude each other. Both are held or wanted, so neither is `none`.
constexpr bool conflict(lock_mode a, lock_mode b) noexcept { return stronger(a, b) == lock_mode::exclusive; }

// Why a call does not compile. call_concepts.hpp has the advice for each.
enum class call_fault {
  none,
  no_key,
  text_or_address,
  no_hash,
  no_conversion,
  dangling_view,
  no_such_form,
  no_shared_form
};

template <class Key>
struct shared_key {
  Key key;
};

template <class Range>
struct each_key {
  Range range;
};

namespace iteration {
using std::begin;
template <class Range>
using element = decltype(*begin(std::declval<Range&>()));
}  // namespace iteration

template <class Range>
concept key_range = requires { typename iteration::element<Range>; };

// `key` is the type of the keys inside an argument, a reference unless they are temporaries.
template <class Argument, class Plain = std::remove_cvref_t<Argument>>
struct key_argument {
  using key = Argument;
  static constexpr bool has_shared = false;
  static constexpr bool is_range = false;

  template <class Visit>
  HOLDFAST_DETAIL_FAST_PATH static void visit(auto& argument, lock_mode mode, Visit& on_key) {
    on_key(argument, mode);
  }
};

template <class Argument, class Inner>
struct key_argument<Argument, shared_key<Inner>> {
  using key = typename key_argument<Inner>::key;
  static constexpr bool has_shared = true;
  static constexpr bool is_range = key_argument<Inner>::is_range;

  template <class Visit>
  HOLDFAST_DETAIL_FAST_PATH static void visit(auto& argument, lock_mode /*mode*/, Visit& on_key) {
    key_argument<Inner>::visit(argument.key, lock_mode::shared, on_key);
  }
};

template <class Argument, class Range>
struct key_argument<Argument, each_key<Range>> {
  using inner = key_argument<iteration::element<Range>>;
  // The elements of a container that each() keeps are temporaries too.
  using key = std::conditional_t<std::is_trivially_destructible_v<Range>, typename inner::key,
                                 std::remove_reference_t<typename inner::key>>;
  static constexpr bool has_shared = inner::has_shared;
  static constexpr bool is_range = true;

  template <class Visit>
  static void visit(auto& argument, lock_mode mode, Visit& on_key) {
    for (auto&& element : argument.range) inner::visit(element, mode, on_key);
  }
};

template <class Argument>
using key_in = typename key_argument<Argument>::key;

template <class Visit, class... Arguments>
HOLDFAST_DETAIL_FAST_PATH void for_each_key([[maybe_unused]] Visit on_key, [[maybe_unused]] lock_mode mode,
                                            Arguments&... arguments) {
  (key_argument<Arguments&>::visit(arguments, mode, on_key), ...);
}

template <class T>
concept character = std::same_as<T, char> || std::same_as<T, wchar_t> || std::same_as<T, char16_t> ||
                    std::same_as<T, char32_t> || std::same_as<T, std::remove_cvref_t<decltype(u8' ')>>;

// A pointer to characters, or an array of them.
template <class Key>
concept c_string =
    std::is_pointer_v<std::decay_t<Key>> && character<std::remove_cv_t<std::remove_pointer_t<std::decay_t<Key>>>>;

template <class Key>
concept text_literal = c_string<Key> && std::is_bounded_array_v<std::remove_reference_t<Key>> &&
                       std::is_const_v<std::remove_reference_t<Key>>;

// A std::basic_string or std::basic_string_view, or a class derived from one.
template <class Key, class Plain = std::remove_cvref_t<Key>>
concept text_object = requires { typename Plain::traits_type; } &&
                      std::convertible_to<const Plain&, std::basic_string_view<typename Plain::value_type>>;

// A literal ends at its first null character.
template <class Key>
  requires text_literal<Key> || text_object<Key>
HOLDFAST_DETAIL_FAST_PATH auto text_of(Key& key) {
  if constexpr (text_literal<Key>) {
    using letter = std::remove_cv_t<std::remove_extent_t<Key>>;
    const std::basic_string_view<letter> whole{key, std::extent_v<Key>};
    return whole.substr(0, whole.find(letter{}));
  } else {
    return std::basic_string_view<typename Key::value_type>{key};
  }
}

// A std::filesystem::path, whose header need not be included.
template <class Key, class Plain = std::remove_cvref_t<Key>>
concept path_key = requires(const Plain& path) {
  { path.native() } -> text_object;
  Plain::preferred_separator;
};

template <class Key>
concept address_key = std::is_pointer_v<std::decay_t<Key>> || std::is_null_pointer_v<std::decay_t<Key>>;

template <class Key, class Plain = std::remove_cvref_t<Key>>
concept smart_pointer = requires(const Plain& pointer) {
  { pointer.get() } -> std::convertible_to<const volatile void*>;
  requires requires { typename Plain::element_type; } || requires { pointer.operator->(); };
};

// These ask std::numeric_limits, because under -std=c++20 the type traits do not count __int128 as a number.
template <class Number>
concept integer = !std::is_array_v<Number> && !std::is_function_v<Number> && !std::is_class_v<Number> &&
                  std::numeric_limits<Number>::is_integer;

template <class Number>
concept arithmetic = integer<Number> || std::is_floating_point_v<Number>;

template <class Number>
concept wide_integer = integer<Number> && (sizeof(Number) > sizeof(std::uint64_t));

template <class Number>
constexpr bool is_negative([[maybe_unused]] Number number) noexcept {
  if constexpr (std::numeric_limits<Number>::is_signed) {
    return number < 0;
  } else {
    return false;
  }
}

// Whether a To has this very value. Nothing has that of a NaN, which as a key would not even exclude itself.
template <class To, class From>
HOLDFAST_DETAIL_FAST_PATH bool holds_exactly(From number) noexcept {
  if constexpr (std::is_floating_point_v<To>) {
    const volatile To stored = static_cast<To>(number);  // An x87 register would keep the digits that To lacks.
    const To rounded = stored;
    if constexpr (integer<From>) {
      if (!detail::holds_exactly<From>(rounded)) return false;
    }
    return static_cast<From>(rounded) == number;
  } else if constexpr (std::is_floating_point_v<From>) {
    // Outside this range the conversion is undefined. Both ends are zero or a power of two, and so are exact.
    constexpr auto half = (std::numeric_limits<To>::max)() / 2 + 1;
    return number >= static_cast<From>((std::numeric_limits<To>::min)()) && number < 2 * static_cast<From>(half) &&
           static_cast<From>(static_cast<To>(number)) == number;
  } else {
    const auto converted = static_cast<To>(number);
    return static_cast<From>(+converted) == number && is_negative(converted) == is_negative(number);
  }
}

}  // namespace holdfast::inline v0_3::detail
