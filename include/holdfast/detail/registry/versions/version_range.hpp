// A range of versions, as intervals that each have one lower and one upper bound. Only `||` and `!=` make several.
#pragma once

#include <compare>
#include <cstddef>
#include <holdfast/detail/registry/versions/version_order.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

// A place in the order of versions, next to `version`. It is never equal to a version, so no bound needs to say whether
// it is inclusive: >=1.2 and <1.2 have the same one.
struct version_bound {
  std::string version;                   // Empty for no bound.
  int edge = version_token::before_end;  // With `end`, the version's build counts, and `side` says on which side it is.
  int side = 0;
  bool admits_pre_releases = false;  // Those with the release numbers of `version`.

  [[nodiscard]] bool is_after(std::string_view other, int other_edge = version_token::end,
                              int other_side = 0) const noexcept {
    std::strong_ordering order = compare_precedence(version, other, edge, other_edge);
    if (std::is_eq(order) && edge == version_token::end) order = compare_builds(version, other);
    return std::is_eq(order) ? side > other_side : std::is_gt(order);
  }

  [[nodiscard]] bool is_after(const version_bound& other) const noexcept {
    return is_after(other.version, other.edge, other.side);
  }

  [[nodiscard]] bool admits_pre_release(std::string_view other) const noexcept {
    return admits_pre_releases && std::is_eq(compare_releases(version, other));
  }
};

// A pre-release is admitted if a comparator names one with its numbers. Within the interval, only those of a bound can
// be such, so each bound keeps that fact for its own numbers.
class version_interval {
 public:
  version_interval() noexcept = default;
  explicit version_interval(bool with_pre_releases) noexcept : with_pre_releases_(with_pre_releases) {}

  void start_at(version_bound bound) noexcept { narrow(lower_, bound, bound.is_after(lower_)); }
  void end_at(version_bound bound) noexcept { narrow(upper_, bound, upper_.version.empty() || upper_.is_after(bound)); }

  [[nodiscard]] const version_bound& lower() const noexcept { return lower_; }
  [[nodiscard]] const version_bound& upper() const noexcept { return upper_; }
  [[nodiscard]] bool is_any_release() const noexcept { return lower_.version.empty() && upper_.version.empty(); }

  // Comparators apply to numbered versions. So an empty version is too old for every comparator, and one with no
  // number, such as "nightly", is too new.
  [[nodiscard]] bool is_too_old(std::string_view version) const noexcept {
    return lower_.version.empty() ? version.empty() && !is_any_release() : lower_.is_after(version);
  }

  [[nodiscard]] bool is_too_new(std::string_view version) const noexcept {
    if (!upper_.version.empty()) return !upper_.is_after(version);
    return !version.empty() && !version_reader{version}.has_number();
  }

  [[nodiscard]] bool admits_pre_release(std::string_view version) const noexcept {
    return with_pre_releases_ || names_pre_release_of(version);
  }

  [[nodiscard]] bool admits_any_pre_release() const noexcept {
    return with_pre_releases_ || lower_.admits_pre_releases || upper_.admits_pre_releases;
  }

  [[nodiscard]] bool names_pre_release_of(std::string_view version) const noexcept {
    return lower_.admits_pre_release(version) || upper_.admits_pre_release(version);
  }

 private:
  void narrow(version_bound& bound, version_bound& given, bool is_narrower) noexcept {
    if (is_narrower) {
      given.admits_pre_releases = given.admits_pre_releases || names_pre_release_of(given.version);
      bound = std::move(given);
    } else if (given.admits_pre_release(bound.version)) {
      bound.admits_pre_releases = true;
    }
  }

  version_bound lower_;
  version_bound upper_;
  bool with_pre_releases_ = false;
};

// A version matches if it is in any of the intervals. The first is apart, so that a simple range needs no allocation.
struct version_range {
  [[nodiscard]] std::size_t size() const noexcept { return 1 + others.size(); }
  [[nodiscard]] const version_interval& operator[](std::size_t at) const noexcept {
    return at == 0 ? first : others[at - 1];
  }

  version_interval first;
  std::vector<version_interval> others;
};

}  // namespace holdfast::inline v0_3::detail
