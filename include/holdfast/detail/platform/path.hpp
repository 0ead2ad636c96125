// The spellings of a path that the plugin loader needs beyond <filesystem>.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cwctype>
#include <filesystem>
#include <holdfast/detail/platform/config.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

#if defined(_WIN32)
#include <holdfast/detail/platform/windows_api.hpp>
#endif

namespace holdfast::inline v0_3::detail::os {

using native_text = std::filesystem::path::string_type;
using native_view = std::basic_string_view<std::filesystem::path::value_type>;

// The file name that a plugin gave as text: UTF-8 on Windows, and the name's own bytes elsewhere. Empty if it is not
// the name of a file in one folder.
inline native_text file_name_from(std::string_view text) {
  if (text == "." || text == ".." || text.find_first_of(std::string_view{"/\0", 2}) != std::string_view::npos)
    return {};
#if defined(_WIN32)
  if (text.find_first_of("\\:") != std::string_view::npos) return {};
  constexpr unsigned utf8 = 65001;
  std::wstring wide(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  wide.resize(static_cast<std::size_t>(::MultiByteToWideChar(utf8, 0, text.data(), size, wide.data(), size)));
  return wide;
#else
  return native_text{text};
#endif
}

// All of the path up to its file's name, with the separator.
inline native_text folder_of(const std::filesystem::path& file) {
  constexpr std::filesystem::path::value_type separators[] = {'/', std::filesystem::path::preferred_separator, 0};
  return file.native().substr(0, file.native().find_last_of(separators) + 1);
}

// Absolute and without "." parts, or unchanged if the working directory is unknown.
inline std::filesystem::path absolute_path(const std::filesystem::path& path) {
#if defined(_WIN32)
  // Not std::filesystem::absolute: MinGW's drops one of the two separators that start a network path.
  const std::unique_ptr<wchar_t, void (*)(void*)> full{::_wfullpath(nullptr, path.c_str(), 0), &std::free};
  return full != nullptr ? std::filesystem::path{full.get()} : path;
#else
  if (path.is_absolute() && path.native().find("/.") == std::string::npos &&
      path.native().find("//") == std::string::npos) {
    return path;
  }
  // Not lexically_normal: ".." after a link is not the link's own folder.
  std::error_code error;
  std::filesystem::path full;
  for (const std::filesystem::path& part : std::filesystem::absolute(path, error)) {
    if (part != ".") full /= part;
  }
  return error ? path : full;
#endif
}

// Another spelling of a path, one for each number. dlopen gives back the old library for a spelling that it
// has seen, and compares the files themselves for any other. Windows sees through every spelling.
inline std::filesystem::path respelled(const std::filesystem::path& path, [[maybe_unused]] std::uint64_t number) {
#if defined(_WIN32)
  return path;
#else
  std::string spelling = path.is_absolute() ? "/./" : "./";
  for (; number != 0; number >>= 1U) spelling += (number & 1U) != 0 ? "./" : "/";
  return spelling + path.relative_path().native();
#endif
}

// Whether dlopen would take a part of the path for one of its variables, and put other text in its place.
inline bool has_loader_variable([[maybe_unused]] const std::filesystem::path& path) noexcept {
#if defined(__ELF__)
  const std::string_view text = path.native();
  for (std::size_t at = text.find('$'); at != std::string_view::npos; at = text.find('$', at + 1)) {
    const std::string_view name = text.substr(text.substr(at).starts_with("${") ? at + 2 : at + 1);
    if (name.starts_with("ORIGIN") || name.starts_with("LIB") || name.starts_with("PLATFORM")) return true;
  }
#endif
  return false;
}

// Equal for spellings of a path that differ only in what this system ignores.
inline native_text path_key(native_text key) {
#if defined(_WIN32)
  for (wchar_t& letter : key) letter = letter == L'/' ? L'\\' : static_cast<wchar_t>(std::towlower(letter));
#endif
  return key;
}

// For messages: UTF-8 on Windows, and the name's own bytes elsewhere.
inline std::string path_text(const std::filesystem::path& path) {
#if defined(_WIN32)
  // A name may hold half a surrogate pair, which the conversion would throw on.
  std::wstring wide = path.native();
  const auto half = [&](std::size_t at) { return at < wide.size() ? wide[at] & 0xFC00 : 0; };
  for (std::size_t at = 0; at < wide.size(); ++at) {
    if (half(at) == 0xD800 && half(at + 1) == 0xDC00) {
      ++at;
    } else if (half(at) == 0xD800 || half(at) == 0xDC00) {
      wide[at] = L'?';
    }
  }
  const std::u8string text = std::filesystem::path{wide}.u8string();
  return {text.begin(), text.end()};
#else
  return path.native();
#endif
}

}  // namespace holdfast::inline v0_3::detail::os
