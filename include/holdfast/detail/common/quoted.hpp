// How messages show text that the program was given.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace holdfast::inline v0_3::detail {

// Ids and keys come from outside the program, so nothing in one may break a line of a log, control a terminal or fill
// the message.
inline std::string quoted(std::string_view text) {
  constexpr std::size_t longest_shown = 200;
  const char* const hex = "0123456789abcdef";
  std::string result(1, '"');
  for (const char letter : text.substr(0, longest_shown)) {
    const unsigned byte = static_cast<unsigned char>(letter);
    if (byte < 0x20 || byte > 0x7e) {
      result += {'\\', 'x', hex[byte / 16], hex[byte % 16]};
    } else {
      if (letter == '"' || letter == '\\') result += '\\';
      result += letter;
    }
  }
  result += text.size() > longest_shown ? "\"..." : "\"";
  return result;
}

}  // namespace holdfast::inline v0_3::detail
