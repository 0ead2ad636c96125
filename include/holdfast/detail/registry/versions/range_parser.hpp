// Reads the text of a range, in the notations of npm, Cargo and PEP 440.
//
// The comparators of one alternative must all hold, so they come down to one version_interval. Each `!=` then cuts a
// gap out of that, and the pieces join the other alternatives.
#pragma once

#include <cstddef>
#include <holdfast/detail/common/quoted.hpp>
#include <holdfast/detail/registry/id_text.hpp>
#include <holdfast/detail/registry/versions/version_order.hpp>
#include <holdfast/detail/registry/versions/version_range.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

// The version after a comparator's sign.
struct range_operand {
  explicit range_operand(std::string_view text) noexcept : version(text) {
    const auto is_wild = [](char letter) { return letter == '*' || lower_case(letter) == 'x'; };
    std::string_view stem = text;
    while (stem.size() > 2 && is_wild(stem.back()) && stem[stem.size() - 2] == '.') stem.remove_suffix(2);
    if (stem.size() == 1 && is_wild(stem.front())) stem = {};
    version_reader reader{stem};
    for (; reader.has_number(); ++numbers) reader.next_number();
    // In 1.0-rc.x the last field is a word, and no wildcard.
    has_suffix = !reader.rest().empty();
    is_wildcard = !has_suffix && stem.size() < text.size();
    if (is_wildcard) version = stem;
    const std::string_view field = reader.rest().substr(reader.rest().starts_with('.') ? 1 : 0);
    const bool starts_field = numbers == 0 || reader.rest().starts_with('.');
    has_stray_wildcard =
        version.find('*') != std::string_view::npos ||
        (starts_field && !field.empty() && is_wild(field[0]) && (field.size() == 1 || !is_letter(field[1])));
  }

  // npm reads 1.2 as 1.2.x.
  [[nodiscard]] bool is_partial() const noexcept { return is_wildcard || (!has_suffix && numbers < 3); }

  [[nodiscard]] bool is_well_formed() const noexcept {
    if (!has_suffix) return true;
    if (numbers == 0 || !is_alphanumeric(version.back()) || version.find("..") != std::string_view::npos) return false;
    std::size_t valid = 0;
    const std::string_view marks = ".-+~_!";
    for (const char letter : version) valid += is_alphanumeric(letter) || marks.find(letter) != marks.npos ? 1U : 0U;
    return valid == version.size();
  }

  // Cargo's rule for ^: the numbers up to the first that is not zero, or else all that are written.
  [[nodiscard]] std::size_t compatible_numbers() const noexcept {
    version_reader reader{version};
    std::size_t count = 1;
    while (reader.next_number().empty() && count < numbers) ++count;
    return count;
  }

  // The first release whose first `count` numbers are not these. The leading zeros make room for a carry.
  [[nodiscard]] std::string next_release(std::size_t count) const {
    version_reader reader{version};
    std::string next{"0"};
    next.append(reader.epoch()).append("!0").append(reader.next_number());
    while (--count > 0) next.append(".0").append(reader.next_number());
    auto* digit = &next.back();
    for (; *digit == '9'; --digit) *digit = '0';
    ++*digit;
    return next;
  }

  std::string_view version;  // Without its wildcards, so it is empty for *.
  std::size_t numbers = 0;
  bool has_suffix = false;
  bool is_wildcard = false;
  bool has_stray_wildcard = false;
};

class range_parser {
 public:
  range_parser(version_range& range, bool with_pre_releases) noexcept
      : range_(range), with_pre_releases_(with_pre_releases), interval_(with_pre_releases) {}

  // Fills the range, which was empty. Gives what is wrong with `text`, or nothing.
  [[nodiscard]] std::string parse(std::string_view text) {
    if (text.size() > longest_id_part) return "it is over 4,096 bytes. Shorten it.";
    rest_ = text;
    for (skip_spaces(); !rest_.empty();) {
      if (std::string fault = take_comparator(); !fault.empty()) return fault;
      if (take("||")) {
        if (rest_.empty()) return "no comparator follows its last ||. Remove that.";
        end_alternative();
      } else if (take(",") && rest_.empty()) {
        return "no comparator follows its last comma. Remove that.";
      }
    }
    end_alternative();
    return {};
  }

 private:
  static bool is_space(char letter) noexcept { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

  void skip_spaces() noexcept {
    while (!rest_.empty() && is_space(rest_.front())) rest_.remove_prefix(1);
  }

  static bool is_comparing(char letter) noexcept {
    return letter == '<' || letter == '>' || letter == '=' || letter == '^';
  }
  static bool is_in_sign(char letter) noexcept { return is_comparing(letter) || letter == '!' || letter == '~'; }

  std::string_view take_first(std::size_t size) noexcept {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    skip_spaces();
    return taken;
  }

  bool take(std::string_view mark) noexcept { return rest_.starts_with(mark) && !take_first(mark.size()).empty(); }

  std::string_view take_sign() noexcept {
    std::size_t size = 0;
    while (size < rest_.size() && is_in_sign(rest_[size])) ++size;
    return take_first(size);
  }

  // A version may have ! and ~ in it, but not as the start of the next sign.
  std::string_view take_version() noexcept {
    std::size_t size = 0;
    for (; size < rest_.size(); ++size) {
      const char letter = rest_[size];
      if (is_space(letter) || is_comparing(letter) || letter == ',' || letter == '|') break;
      if (is_in_sign(letter) && rest_.substr(size + 1).starts_with('=')) break;
    }
    return take_first(size);
  }

  std::string take_comparator() {
    const std::string_view sign = take_sign();
    const std::string_view version = take_version();
    if (sign.empty() && version.empty()) {
      if (rest_.starts_with(',')) return "a comma has no comparator before it. Remove that.";
      return rest_.starts_with("||") ? "|| has no comparator before it. Remove that." : "it has a single |. Write ||.";
    }
    const bool is_span = rest_.starts_with('-') && (rest_.size() == 1 || is_space(rest_[1]));
    if (!is_span) return add(sign, version);
    take("-");
    const std::string_view last = take_version();
    if (!sign.empty() || last.empty()) return "a hyphen needs a plain version on each side, as in \"1.2 - 1.4\".";
    const std::string fault = add(">=", version);
    return fault.empty() ? add("<=", last, true) : fault;
  }

  static std::string fault_of(std::string_view sign, std::string_view text, const range_operand& operand) {
    if (sign == "~>") return "npm and Ruby read ~> differently. Write ~1.2 for 1.2.x, or ~=1.2 for 1.2 up to 2.";
    const bool is_known =
        sign.size() == 1 ? sign != "!" : sign.empty() || (sign.size() == 2 && sign[1] == '=' && sign != "^=");
    if (!is_known) return detail::quoted(sign) + " is not a comparator. Use >=, >, <=, <, =, !=, ^, ~ or ~=.";
    if (text.empty()) return detail::quoted(sign) + " has no version after it.";
    const char* fault = nullptr;
    if (operand.has_stray_wildcard) {
      fault = " has a misplaced wildcard. Only the last numbers can be one, as in 1.2.*.";
    } else if (!operand.is_well_formed()) {
      fault = " is not a version such as 1.2 or 2.0.0-rc1.";
    } else if (sign.empty() && !operand.is_wildcard) {
      fault = " has no comparator. Put = before it for that version, or ^ for compatible ones.";
    } else if (sign == "~=" && (operand.is_wildcard || operand.numbers < 2)) {
      fault = " cannot follow ~=, which needs two numbers or more and no wildcard, as in ~=1.2.";
    } else if (operand.numbers == 0 && (sign == "<" || sign == ">" || sign == "!=")) {
      fault = " is every version, so its comparator leaves none. Give a number.";
    }
    return fault != nullptr ? detail::quoted(text) + fault : std::string{};
  }

  std::string add(std::string_view sign, std::string_view text, bool ends_span = false) {
    range_operand operand{text};
    if (std::string fault = fault_of(sign, text, operand); !fault.empty()) return fault;
    if (ends_span) operand.is_wildcard = operand.is_partial();
    if (operand.numbers > 0) narrow(sign, operand);
    return {};
  }

  void narrow(std::string_view sign, const range_operand& operand) {
    const bool names_pre_release = operand.has_suffix && sign != "!=" && is_pre_release(operand.version);
    const auto at = [&](int edge, int side = 0) {
      return version_bound{std::string{operand.version}, edge, side, names_pre_release};
    };
    const auto before_next = [&](std::size_t count, int edge = version_token::before_pre_releases) {
      return version_bound{operand.next_release(count), edge};
    };
    // Only PEP 440 has these two signs. There a build tells versions apart, and 1.2.* starts before 1.2's pre-releases.
    const bool is_pep_440 = sign == "==" || sign == "!=";
    const bool has_build = is_pep_440 && operand.version.find('+') != std::string_view::npos;
    const int start = operand.is_wildcard && (is_pep_440 || with_pre_releases_) ? version_token::before_pre_releases
                                                                                : version_token::before_end;
    const auto before = [&] { return has_build ? at(version_token::end, -1) : at(start); };
    const auto after = [&] {
      if (operand.is_wildcard) return before_next(operand.numbers);
      return has_build ? at(version_token::end, 1) : at(version_token::after_end);
    };

    if (sign == "!=") return add_gap(before(), after());
    if (sign == "<=") return interval_.end_at(after());
    if (sign == "<")
      return interval_.end_at(
          at(operand.is_partial() ? version_token::before_pre_releases : version_token::before_end));
    if (sign == ">") {
      return interval_.start_at(operand.is_wildcard ? before_next(operand.numbers, start)
                                                    : at(version_token::after_post_releases));
    }
    interval_.start_at(before());
    if (sign == "^") return interval_.end_at(before_next(operand.compatible_numbers()));
    if (sign == "~") return interval_.end_at(before_next(operand.numbers == 1 ? 1 : 2));
    if (sign == "~=") return interval_.end_at(before_next(operand.numbers - 1));
    if (sign != ">=") interval_.end_at(after());
  }

  // Keeps the gaps in order.
  void add_gap(version_bound from, version_bound to) {
    version_interval gap;
    gap.start_at(std::move(from));
    gap.end_at(std::move(to));
    gaps_.push_back(std::move(gap));
    for (std::size_t at = gaps_.size() - 1; at > 0 && gaps_[at - 1].lower().is_after(gaps_[at].lower()); --at) {
      std::swap(gaps_[at - 1], gaps_[at]);
    }
  }

  void end_alternative() {
    // Whoever writes <2.0.0 does not want 2.0.0-rc1, unless the range names such a pre-release too.
    const version_bound& upper = interval_.upper();
    if (!upper.version.empty() && upper.edge == version_token::before_end &&
        !interval_.names_pre_release_of(upper.version)) {
      interval_.end_at({upper.version, version_token::before_pre_releases});
    }
    for (const version_interval& gap : gaps_) {
      version_interval below = interval_;
      below.end_at(gap.lower());
      if (below.upper().is_after(below.lower())) keep(std::move(below));
      interval_.start_at(gap.upper());
    }
    gaps_.clear();
    keep(std::exchange(interval_, version_interval{with_pre_releases_}));
  }

  void keep(version_interval interval) {
    if (std::exchange(has_first_, true)) return range_.others.push_back(std::move(interval));
    range_.first = std::move(interval);
  }

  version_range& range_;
  bool with_pre_releases_;
  bool has_first_ = false;
  std::string_view rest_;
  version_interval interval_;  // Of the alternative that is being read, as are the gaps.
  std::vector<version_interval> gaps_;
};

}  // namespace holdfast::inline v0_3::detail
