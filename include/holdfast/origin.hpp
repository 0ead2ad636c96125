// holdfast::origin: where a registry's entry came from, for errors and listings.
//
//   codecs.add("h264", make_h264);                                   // this file and line
//   codecs.add("vp9", make_vp9, holdfast::origin{"codecs.toml"});    // any text
//
// A function that registers for its caller takes `holdfast::origin from = {}` and passes it on.
#pragma once

#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/platform/call_site.hpp>
#include <string>
#include <utility>

namespace holdfast::inline v0_3 {

/// Where a registry's entry came from, for errors and listings. It owns its text, so it may outlive the library that
/// made it.
class origin {
 public:
  /// Records the caller's "file:line"; pass it no argument. As a default argument, it records the call that left the
  /// argument out.
  origin(detail::call_site site = detail::call_site::current())
      : text_(std::string{site.file} + ':' + detail::decimal(site.line)) {
    text_.shrink_to_fit();
  }

  /// Records any text, such as the path of a library.
  explicit origin(std::string text) noexcept : text_(std::move(text)) {}

  /// What errors and `registry_entry::origin()` show.
  [[nodiscard]] const std::string& text() const noexcept { return text_; }

 private:
  std::string text_;
};

}  // namespace holdfast::inline v0_3
