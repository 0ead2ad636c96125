// A range of versions. All of its comparators must hold, so it comes down to one lower and one upper bound.
#pragma once

#include <compare>
#include <cstddef>
#include <holdfast/detail/registry/id_text.hpp>
#include <holdfast/detail/registry/versions/version_order.hpp>
#include <string>
#include <string_view>

namespace holdfast::inline v0_3::detail {

struct version_bound {
  std::string version;  // Empty for no bound.
  bool is_inclusive = true;
  bool admits_pre_releases = false;  // Those with the release numbers of `version`.

  [[nodiscard]] bool admits_pre_release(std::string_view other) const noexcept {
    return admits_pre_releases && std::is_eq(compare_releases(version, other));
  }
};

class version_range {
 public:
  // Narrows the range to `text`. Gives what is wrong with that, or nothing.
  [[nodiscard]] std::string parse(std::string_view text) {
    if (text.size() > longest_id_part) return "it is over 4,096 bytes. Shorten it.";
    for (skip_spaces(text); !text.empty();) {
      if (std::string fault = take_comparator(text); !fault.empty()) return fault;
      skip_spaces(text);
      if (!text.starts_with(',')) continue;
      text.remove_prefix(1);
      skip_spaces(text);
      if (text.empty()) return "no comparator follows its last comma. Remove that.";
    }
    return {};
  }

  [[nodiscard]] const version_bound& lower() const noexcept { return lower_; }
  [[nodiscard]] bool is_any_release() const noexcept { return lower_.version.empty() && upper_.version.empty(); }

  // Comparators apply to numbered versions. So an empty version is too old for every comparator, and one with no
  // number, such as "nightly", is too new.
  [[nodiscard]] bool is_too_old(std::string_view version) const noexcept {
    if (lower_.version.empty()) return version.empty() && !is_any_release();
    return is_beyond(compare_precedence(lower_.version, version), lower_);
  }

  [[nodiscard]] bool is_too_new(std::string_view version) const noexcept {
    if (!upper_.version.empty()) return is_beyond(compare_precedence(version, upper_.version), upper_);
    return !version.empty() && !version_reader{version}.has_number();
  }

  [[nodiscard]] bool admits_pre_release(std::string_view version) const noexcept {
    return lower_.admits_pre_release(version) || upper_.admits_pre_release(version);
  }

 private:
  enum class side { lower, upper };

  static bool is_beyond(std::strong_ordering order, const version_bound& bound) noexcept {
    return bound.is_inclusive ? std::is_gt(order) : std::is_gteq(order);
  }

  template <class Belongs>
  static std::string_view take_while(std::string_view& rest, Belongs belongs) noexcept {
    std::size_t size = 0;
    while (size < rest.size() && belongs(rest[size])) ++size;
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(size);
    return taken;
  }

  static bool is_space(char letter) noexcept { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }
  static bool is_comparing(char letter) noexcept { return letter == '<' || letter == '>' || letter == '='; }
  static void skip_spaces(std::string_view& rest) noexcept { take_while(rest, is_space); }

  std::string take_comparator(std::string_view& rest) {
    const std::string_view sign = take_while(
        rest, [](char letter) { return is_comparing(letter) || letter == '^' || letter == '~' || letter == '!'; });
    skip_spaces(rest);
    const std::string_view version = take_while(
        rest, [](char letter) { return !is_space(letter) && !is_comparing(letter) && letter != ',' && letter != '^'; });
    if (std::string fault = fault_of(sign, version); !fault.empty()) return fault;
    const bool is_inclusive = sign != "<" && sign != ">";
    if (sign.front() != '<') narrow(lower_, side::lower, version, is_inclusive);
    if (sign == "^") {
      narrow(upper_, side::upper, next_incompatible(version), false);
    } else if (sign.front() != '>') {
      narrow(upper_, side::upper, version, is_inclusive);
    }
    return {};
  }

  static std::string fault_of(std::string_view sign, std::string_view version) {
    if (sign.empty() && version.empty()) return "a comma has no comparator before it. Remove that.";
    if (version.find('|') != std::string_view::npos) return "it has alternatives. Look each of them up in turn.";
    const bool is_known = sign == "<" || sign == "<=" || sign == ">" || sign == ">=" || sign == "=" || sign == "==";
    if (!is_known && sign != "^" && !sign.empty()) {
      return quoted(sign) + " is not a comparator. Use >=, >, <=, <, = or ^.";
    }
    if (version.empty()) return quoted(sign) + " has no version after it.";
    const std::string shown = quoted(version);
    if (has_wildcard(version))
      return shown + " has a wildcard. Write bounds, as in \">=1.2 <1.3\", or no range at all.";
    if (!is_well_formed(version)) return shown + " is not a version such as 1.2 or 2.0.0-rc1.";
    if (sign.empty()) return shown + " has no comparator. Put = before it for that version, or ^ for compatible ones.";
    return {};
  }

  static bool has_wildcard(std::string_view version) noexcept {
    if (version.find('*') != std::string_view::npos) return true;
    if (lower_case(version.front()) == 'v') version.remove_prefix(1);
    const std::string_view numbers = take_while(version, [](char letter) { return is_digit(letter) || letter == '.'; });
    if (version.empty() || lower_case(version.front()) != 'x') return false;
    return (numbers.empty() || numbers.back() == '.') && (version.size() == 1 || !is_letter(version[1]));
  }

  static bool is_well_formed(std::string_view version) noexcept {
    if (!version_reader{version}.has_number() || !is_alphanumeric(version.back())) return false;
    if (version.find("..") != std::string_view::npos) return false;
    take_while(version, [](char letter) {
      return is_alphanumeric(letter) || std::string_view{".-+~_!"}.find(letter) != std::string_view::npos;
    });
    return version.empty();
  }

  // Cargo's rule: raise the first number that is not zero, or else the last that is written.
  static std::string next_incompatible(std::string_view version) {
    version_reader reader{version};
    std::string next{"0"};
    next.append(reader.epoch()).append("!0");
    std::string_view number = reader.next_number();
    for (; number.empty() && reader.has_number(); number = reader.next_number()) next.append(".0");
    next.append(number);
    auto* digit = &next.back();
    for (; *digit == '9'; --digit) *digit = '0';
    ++*digit;
    return next;
  }

  static void narrow(version_bound& bound, side which, std::string_view version, bool is_inclusive) {
    const bool admitted_before = bound.admits_pre_release(version);
    const std::strong_ordering order = compare_precedence(version, bound.version);
    if (bound.version.empty() || (which == side::lower ? std::is_gt(order) : std::is_lt(order))) {
      bound = {std::string{version}, is_inclusive, admitted_before};
    } else if (std::is_eq(order)) {
      bound.is_inclusive = bound.is_inclusive && is_inclusive;
    }
    if (is_pre_release(version) && std::is_eq(compare_releases(version, bound.version))) {
      bound.admits_pre_releases = true;
    }
  }

  version_bound lower_;
  version_bound upper_;
};

}  // namespace holdfast::inline v0_3::detail
