// The text of ids: how it is passed and shown.
#pragma once

#include <concepts>
#include <cstddef>
#include <holdfast/detail/common/quoted.hpp>
#include <string_view>
#include <type_traits>

namespace holdfast::inline v0_3::detail {

constexpr std::size_t longest_id_part = 4096;

template <class Text>
concept id_text = std::convertible_to<const Text&, std::string_view> && !std::is_null_pointer_v<Text>;

// One part of an id as an argument. C interfaces say "none" with a null pointer, which std::string_view forbids.
struct id_part {
  constexpr id_part() noexcept = default;
  template <id_text Text>
  constexpr id_part(const Text& part) {
    if constexpr (std::is_pointer_v<Text>) {
      if (part == nullptr) return;
    }
    text = part;
  }

  std::string_view text;
};

constexpr bool is_digit(char letter) noexcept { return letter >= '0' && letter <= '9'; }

constexpr char lower_case(char letter) noexcept {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

constexpr bool is_letter(char letter) noexcept { return lower_case(letter) >= 'a' && lower_case(letter) <= 'z'; }

constexpr bool is_alphanumeric(char letter) noexcept { return is_letter(letter) || is_digit(letter); }

}  // namespace holdfast::inline v0_3::detail
