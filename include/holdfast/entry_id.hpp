// holdfast::entry_id: the name, version and namespace of a registry's entry. id_view is the same, borrowed.
//
//   codecs.find("h264");                      // each call takes an id_view, so nothing is copied
//   codecs.find({"h264", "1.2", "acme"});
//   holdfast::entry_id kept{name, version};   // to store one
//
// The parts are compared separately, byte for byte. A registry refuses an empty name and a part over 4,096 bytes.
#pragma once

#include <compare>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/registry/id_text.hpp>
#include <string>
#include <string_view>

namespace holdfast {

/// An id that owns its text. Each part is a literal, a string or a string view; a null `const char*` is empty.
struct entry_id {
  std::string name;     ///< Not empty, in an id that a registry accepts.
  std::string version;  ///< Empty for none.
  std::string ns;       ///< The namespace. Empty for none, which is a namespace like any other.

  entry_id() = default;
  /// A name alone.
  template <detail::id_text Text>
  entry_id(const Text& its_name) : entry_id(its_name, {}) {}
  /// A name, a version and a namespace.
  entry_id(detail::id_part its_name, detail::id_part its_version, detail::id_part its_ns = {})
      : name(its_name.text), version(its_version.text), ns(its_ns.text) {}

  /// Byte for byte.
  friend bool operator==(const entry_id&, const entry_id&) = default;

  /// The order of enumeration: by namespace, name, then version, oldest first. No version is oldest, digit runs
  /// compare as numbers (1.9 < 1.10), and a hyphen starts a pre-release (1.0-rc1 < 1.0).
  friend std::strong_ordering operator<=>(const entry_id& left, const entry_id& right) noexcept {
    if (const int order = left.ns.compare(right.ns); order != 0) return order <=> 0;
    if (const int order = left.name.compare(right.name); order != 0) return order <=> 0;
    return detail::compare_versions(left.version, right.version);
  }
};

/// An id that borrows its text, as std::string_view does: for parameters. To keep one, use entry_id.
struct id_view {
  std::string_view name;     ///< As in entry_id.
  std::string_view version;  ///< As in entry_id.
  std::string_view ns;       ///< As in entry_id.

  /// A name alone.
  template <detail::id_text Text>
  constexpr id_view(const Text& its_name) : name(detail::id_part{its_name}.text) {}
  /// A name, a version and a namespace.
  constexpr id_view(detail::id_part its_name, detail::id_part its_version, detail::id_part its_ns = {}) noexcept
      : name(its_name.text), version(its_version.text), ns(its_ns.text) {}
  /// Valid while `id` is unchanged.
  id_view(const entry_id& id) noexcept : name(id.name), version(id.version), ns(id.ns) {}
};

/// For people: `"h264" version "1.2" in namespace "acme"`, with unprintable bytes escaped and long parts cut.
inline std::string to_string(id_view id) {
  std::string text = detail::quoted(id.name);
  if (!id.version.empty()) text.append(" version ").append(detail::quoted(id.version));
  if (!id.ns.empty()) text.append(" in namespace ").append(detail::quoted(id.ns));
  return text;
}

}  // namespace holdfast
