// holdfast::entry_id: the name, version and namespace of a registry's entry. id_view is the same, borrowed.
//
//   codecs.find("h264");                      // each call takes an id_view, so nothing is copied
//   codecs.find({"h264", "1.2", "acme"});
//   holdfast::entry_id kept{name, version};   // to store one
//
// The parts are compared separately, byte for byte. A registry refuses an empty name and a part over 4,096 bytes.
#pragma once

#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/registry/id_text.hpp>
#include <holdfast/detail/registry/versions/version_order.hpp>
#include <iosfwd>
#include <string>
#include <string_view>
#include <version>

#if defined(__cpp_lib_format)
#include <format>
#endif

namespace holdfast::inline v0_3 {

struct id_view;

/// The name, version and namespace of a registry's entry, which owns its text. Each part is a literal, a string or a
/// string view; a null `const char*` is empty.
struct entry_id {
  std::string name;     ///< A registry refuses an id in which this is empty.
  std::string version;  ///< It is empty for an entry with no version.
  std::string ns;       ///< The namespace. Empty for none, which is a namespace like any other.

  /// Makes an id whose parts are all empty, which no registry accepts.
  entry_id() = default;
  /// Copies a name, with no version and no namespace.
  template <detail::id_text Text>
  entry_id(const Text& its_name) : entry_id(its_name, {}) {}
  /// Copies a name, a version and a namespace. A registry checks them, and this does not.
  entry_id(detail::id_part its_name, detail::id_part its_version, detail::id_part its_ns = {})
      : name(its_name.text), version(its_version.text), ns(its_ns.text) {}
  /// Copies the parts of an id_view.
  template <std::same_as<id_view> View>  // A template, so that `entry_id({"a", "1"})` has one meaning.
  explicit entry_id(const View& id) : entry_id(id.name, id.version, id.ns) {}

  /// Compares the three parts byte for byte, so versions "1.2" and "1.2.0" differ.
  friend bool operator==(const entry_id&, const entry_id&) = default;

  /// The order of enumeration: by namespace, name, then version, oldest first. No version is oldest. Versions follow
  /// Semantic Versioning and PEP 440: 1.0.dev1 < 1.0a1 < 1.0-rc1 < 1.0 < 1.0.post1 < v1.9 < 1.10.
  friend std::strong_ordering operator<=>(const entry_id& left, const entry_id& right) noexcept {
    if (const int order = left.ns.compare(right.ns); order != 0) return order <=> 0;
    if (const int order = left.name.compare(right.name); order != 0) return order <=> 0;
    return detail::compare_versions(left.version, right.version);
  }
};

/// An id that borrows its text, as std::string_view does: for parameters. To keep one, use entry_id.
struct id_view {
  std::string_view name;     ///< A registry refuses an id in which this is empty.
  std::string_view version;  ///< It is empty for no version.
  std::string_view ns;       ///< The namespace, which is empty for none.

  /// Refers to a name, which must outlive this, with no version and no namespace.
  template <detail::id_text Text>
  constexpr id_view(const Text& its_name) : name(detail::id_part{its_name}.text) {}
  /// Refers to a name, a version and a namespace, which must outlive this.
  constexpr id_view(detail::id_part its_name, detail::id_part its_version, detail::id_part its_ns = {}) noexcept
      : name(its_name.text), version(its_version.text), ns(its_ns.text) {}
  /// Refers to the parts of `id`, and is valid while that is unchanged.
  id_view(const entry_id& id) noexcept : name(id.name), version(id.version), ns(id.ns) {}

  /// Compares the three parts byte for byte. Either side may be an entry_id.
  friend constexpr bool operator==(const id_view&, const id_view&) = default;
};

namespace detail {

inline std::strong_ordering compare_names(const id_view& left, const id_view& right) noexcept {
  const int order = left.ns.compare(right.ns);
  return (order != 0 ? order : left.name.compare(right.name)) <=> 0;
}

inline std::strong_ordering compare_ids(const id_view& left, const id_view& right) noexcept {
  const std::strong_ordering order = compare_names(left, right);
  return std::is_eq(order) ? compare_versions(left.version, right.version) : order;
}

template <class Id>
concept any_id = std::same_as<Id, entry_id> || std::same_as<Id, id_view>;

}  // namespace detail

/// Gives the id for a person to read, such as `"h264" version "1.2" in namespace "acme"`, with unprintable bytes
/// escaped and long parts cut.
inline std::string to_string(id_view id) {
  std::string text = detail::quoted(id.name);
  if (!id.version.empty()) text.append(" version ").append(detail::quoted(id.version));
  if (!id.ns.empty()) text.append(" in namespace ").append(detail::quoted(id.ns));
  return text;
}

/// Writes `to_string(id)`, for an entry_id or an id_view.
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, id_view id) {
  return out << to_string(id).c_str();
}

}  // namespace holdfast::inline v0_3

/// Lets a holdfast::entry_id be the key of an unordered container.
template <>
struct std::hash<holdfast::entry_id> {
  /// Hashes all three parts, with the same result in every module.
  std::size_t operator()(const holdfast::entry_id& id) const noexcept {
    std::uint64_t state = 0;
    for (const std::string* part : {&id.name, &id.version, &id.ns}) {
      state = holdfast::detail::hash_bytes(part->data(), part->size(), state);
    }
    return static_cast<std::size_t>(state ^ (state >> 32U));
  }
};

#if defined(__cpp_lib_format)
/// Formats `to_string(id)` as a string, so fill, alignment and width apply.
template <holdfast::detail::any_id Id>
struct std::formatter<Id> : std::formatter<std::string_view> {
  /// Writes `holdfast::to_string(id)` to the context's output.
  template <class Context>
  auto format(const Id& id, Context& context) const {
    return std::formatter<std::string_view>::format(holdfast::to_string(id), context);
  }
};
#endif
