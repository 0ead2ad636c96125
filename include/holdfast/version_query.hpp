// holdfast::newest: asks a registry for the newest version of a name within a range.
//
//   codecs.find(holdfast::newest("h264", ">=1.2 <2", "acme"));   // the range and the namespace are optional
//   const auto wanted = holdfast::newest("h264", "^1.2");        // keep it: a lookup with it allocates nothing
//   codecs.create(wanted, 1920);
//   servers.find(holdfast::newest("k8s", ">=1.29").with_pre_releases());   // also finds 1.34.6-acme
//
// For one exact version, give a plain id instead.
#pragma once

#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/registry/valid_id.hpp>
#include <holdfast/detail/registry/versions/range_parser.hpp>
#include <holdfast/detail/registry/versions/version_range.hpp>
#include <holdfast/entry_id.hpp>
#include <holdfast/error.hpp>
#include <string>

namespace holdfast::inline v0_3 {

/// A name and a range of versions, which `newest` gives and a lookup takes in place of an id. It owns its text, and any
/// threads may share it.
class version_query {
 public:
  /// Makes a query that matches nothing. It is explicit so that `find({})` and the like never mean a query.
  explicit version_query() noexcept = default;

  /// The name, as it was given.
  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  /// The range, as it was given.
  [[nodiscard]] const std::string& range() const noexcept { return range_text_; }
  /// The namespace, as it was given.
  [[nodiscard]] const std::string& ns() const noexcept { return ns_; }

  /// Gives a copy that also matches every pre-release within the range, which includes a version with a vendor's suffix
  /// such as "1.34.6-acme". An upper bound such as "<2" or "^1" still leaves out the pre-releases of 2.
  [[nodiscard]] version_query with_pre_releases() const {
    version_query wider = *this;
    wider.range_ = {};
    static_cast<void>(detail::range_parser{wider.range_, true}.parse(range_text_));
    return wider;
  }

 private:
  friend version_query newest(status& outcome, detail::id_part name, detail::id_part range, detail::id_part ns);
  friend const detail::version_range& range_of(const version_query& query) noexcept { return query.range_; }

  std::string name_;
  std::string range_text_;
  std::string ns_;
  detail::version_range range_;
};

/// Selects the newest version of `name` in `ns` that is in `range`. For a malformed range or name
/// it puts `errc::invalid_id` in `outcome`, and gives a query that matches nothing.
[[nodiscard]] inline version_query newest(status& outcome, detail::id_part name, detail::id_part range = {},
                                          detail::id_part ns = {}) {
  const id_view id{name.text, {}, ns.text};
  outcome = detail::validate(id);
  if (!outcome.ok()) return version_query{};
  version_query query;
  const std::string fault = detail::range_parser{query.range_, false}.parse(range.text);
  if (!fault.empty()) {
    outcome = {make_error_code(errc::invalid_id),
               "the range " + detail::quoted(range.text) + " for " + to_string(id) + " is not valid: " + fault};
    return version_query{};
  }
  query.name_ = name.text;
  query.range_text_ = range.text;
  query.ns_ = ns.text;
  return query;
}

/// Selects the newest version of `name` in `ns` that is in `range`. A range has comparators (`>=`, `>`, `<=`, `<`, `=`,
/// `!=`, `^`, `~`, `~=`), wildcards (`1.x`, `1.2.*`) and spans (`1.2 - 1.4`). Spaces or commas join those that must all
/// hold, and `||` joins alternatives. No range, or `*`, means any release. A pre-release matches only where a
/// comparator names a pre-release with the same numbers. Raises `errc::invalid_id` for a malformed range or name, and
/// for a version with no comparator.
[[nodiscard]] inline version_query newest(detail::id_part name, detail::id_part range = {}, detail::id_part ns = {}) {
  return detail::or_raise([&](status& outcome) { return newest(outcome, name, range, ns); });
}

}  // namespace holdfast::inline v0_3
