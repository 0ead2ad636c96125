// The loader's insides give only the cause of a failure. The public call adds what it was doing, and to which file.
#pragma once

#include <algorithm>
#include <filesystem>
#include <holdfast/detail/platform/path.hpp>
#include <holdfast/error.hpp>
#include <string>
#include <utility>

namespace holdfast::inline v0_3::detail {

inline status load_failure(std::string cause) { return {make_error_code(errc::load_failed), std::move(cause)}; }

inline status mismatch(const std::string& what, const std::string& expected, const std::string& found,
                       const char* cure) {
  return {make_error_code(errc::incompatible_plugin),
          "it was built for another " + what + ": expected " + expected + ", found " + found + ". " + cure};
}

inline std::string quoted_path(const std::filesystem::path& path) {
  std::string text = '"' + os::path_text(path) + '"';
  std::replace(text.begin(), text.end(), '\0', '?');  // what() would end there.
  return text;
}

inline void explain(status& outcome, const char* attempt, const std::filesystem::path& path) {
  if (outcome.ok()) return;
  std::string message = std::string{"cannot "} + attempt + ' ' + quoted_path(path) + ": " + outcome.message();
  if (!message.ends_with('.')) message += '.';
  outcome = {outcome.code(), std::move(message)};
}

}  // namespace holdfast::inline v0_3::detail
