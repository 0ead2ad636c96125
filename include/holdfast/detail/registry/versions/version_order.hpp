// The order of versions: Semantic Versioning's and PEP 440's in one, extended to any text.
//
// A version is read as an epoch, its release numbers, a suffix and a build: 1! 2.0.3 rc1.post2 +linux.5. The suffix is
// read as a row of tokens, and rows compare as words do in a dictionary. That makes the order total whatever the text
// is. Versions that differ only in spelling or in their build have the same precedence, and are then told apart by
// their builds and at last by their bytes.
#pragma once

#include <compare>
#include <cstddef>
#include <holdfast/detail/registry/id_text.hpp>
#include <string_view>

namespace holdfast::inline v0_3::detail {

constexpr bool starts_with_digit(std::string_view text) noexcept { return !text.empty() && is_digit(text.front()); }

constexpr bool is_version_separator(char letter) noexcept { return letter == '.' || letter == '_' || letter == '-'; }

// Takes a run of digits, and gives it without leading zeros. So zero is empty, and the longer number is the larger.
constexpr std::string_view take_number(std::string_view& rest) noexcept {
  while (!rest.empty() && rest.front() == '0') rest.remove_prefix(1);
  std::size_t digits = 0;
  while (digits < rest.size() && is_digit(rest[digits])) ++digits;
  const std::string_view number = rest.substr(0, digits);
  rest.remove_prefix(digits);
  return number;
}

constexpr std::strong_ordering compare_numbers(std::string_view left, std::string_view right) noexcept {
  if (left.size() != right.size()) return left.size() <=> right.size();
  std::size_t at = 0;
  while (at < left.size() && left[at] == right[at]) ++at;
  return at == left.size() ? std::strong_ordering::equal : left[at] <=> right[at];
}

// Any byte that means nothing else is a token whose rank is its value. A run of digits ranks as '0'.
//
// No version has a token whose rank is named `before` or `after`. A range's bound takes one in place of `end`, and so
// falls between two versions.
struct version_token {
  enum : int {
    before_pre_releases = -10,
    development,
    pre_release,
    before_end,
    end,
    after_end,
    post_release,
    after_post_releases,
    dot,
    numeric_field
  };

  int rank;
  std::string_view number = {};

  friend constexpr std::strong_ordering operator<=>(const version_token& left, const version_token& right) noexcept {
    return left.rank != right.rank ? left.rank <=> right.rank : compare_numbers(left.number, right.number);
  }
};

// Reads one version from left to right: first its release numbers, then the tokens of its suffix.
class version_reader {
 public:
  constexpr explicit version_reader(std::string_view version) noexcept : rest_(version) {
    if (rest_.size() > 1 && lower_case(rest_[0]) == 'v' && is_digit(rest_[1])) rest_.remove_prefix(1);
    has_number_ = after_number_ = starts_with_digit(rest_);
    std::string_view after_epoch = rest_;
    const std::string_view epoch = take_number(after_epoch);
    if (has_number_ && after_epoch.starts_with('!') && starts_with_digit(after_epoch.substr(1))) {
      epoch_ = epoch;
      rest_ = after_epoch.substr(1);
    }
  }

  [[nodiscard]] constexpr std::string_view epoch() const noexcept { return epoch_; }
  [[nodiscard]] constexpr bool has_number() const noexcept { return has_number_; }
  [[nodiscard]] constexpr std::string_view rest() const noexcept { return rest_; }

  // A number that is missing is zero.
  constexpr std::string_view next_number() noexcept {
    if (!has_number_) return {};
    const std::string_view number = take_number(rest_);
    has_number_ = rest_.size() > 1 && rest_[0] == '.' && is_digit(rest_[1]);
    if (has_number_) rest_.remove_prefix(1);
    return number;
  }

  // Only once no release number is left.
  constexpr version_token next_token() noexcept {
    if (!word_.empty()) return {take_byte(word_)};
    if (expects_keyword_number_) return {'0', take_keyword_number()};
    if (rest_.empty() || rest_.front() == '+') return {version_token::end};
    if (in_fields_) return next_in_fields();
    if (starts_with_digit(rest_)) {
      after_number_ = true;
      return {'0', take_number(rest_)};
    }
    if (!after_number_) return {take_byte(rest_)};
    if (const int rank = take_keyword(); rank != version_token::end) return {rank};
    const int byte = take_byte(rest_);
    in_fields_ = starts_field_ = byte == '-' || byte == '~';
    after_letter_ = is_letter(static_cast<char>(byte));
    return {in_fields_ ? version_token::pre_release : byte};
  }

 private:
  static constexpr int take_byte(std::string_view& text) noexcept {
    const int byte = static_cast<unsigned char>(text.front());
    text.remove_prefix(1);
    return byte;
  }

  // Semantic Versioning's fields: one of digits alone comes before any other. A further '~' comes before the end.
  constexpr version_token next_in_fields() noexcept {
    const bool was_first = starts_field_;
    starts_field_ = rest_.front() == '.';
    if (!starts_with_digit(rest_)) {
      const int byte = take_byte(rest_);
      return {byte == '.' ? version_token::dot : byte == '~' ? version_token::pre_release : byte};
    }
    const std::string_view number = take_number(rest_);
    const bool is_whole_field = was_first && (rest_.empty() || rest_.front() == '.' || rest_.front() == '+');
    return {is_whole_field ? int{version_token::numeric_field} : int{'0'}, number};
  }

  // PEP 440's words. A pre-release is given as if it were written "-alpha1", so that both notations fall in one order.
  // Gives `end` if none stands here.
  constexpr int take_keyword() noexcept {
    if (after_letter_ && is_letter(rest_.front())) return version_token::end;
    // A hyphen straight after the release numbers always starts Semantic Versioning's fields.
    if (rest_.front() == '-' && !after_keyword_) return version_token::end;
    std::string_view after = rest_.substr(is_version_separator(rest_.front()) ? 1 : 0);
    // After a keyword's number, "-1" is short for ".post1".
    if (rest_.front() == '-' && starts_with_digit(after)) {
      expects_keyword_number_ = true;
      return version_token::post_release;
    }
    char letters[8]{};
    std::size_t size = 0;
    for (; size < sizeof letters && size < after.size() && is_letter(after[size]); ++size) {
      letters[size] = lower_case(after[size]);
    }
    const std::string_view word{letters, size};
    after.remove_prefix(size);
    // A letter with no number after it is a patch level, as in OpenSSL's 1.0.2a.
    const bool has_dot = after.starts_with('.') || after.starts_with('_');
    if (size == 1 && !starts_with_digit(after.substr(has_dot ? 1 : 0))) return version_token::end;
    int rank = version_token::pre_release;
    if (word == "a" || word == "alpha") {
      word_ = "alpha";
    } else if (word == "b" || word == "beta") {
      word_ = "beta";
    } else if (word == "c" || word == "rc" || word == "pre" || word == "preview") {
      word_ = "rc";
    } else if (word == "post" || word == "rev" || word == "r") {
      rank = version_token::post_release;
    } else if (word == "dev") {
      rank = version_token::development;
    } else {
      return version_token::end;
    }
    rest_ = after;
    expects_keyword_number_ = after_keyword_ = true;
    return rank;
  }

  constexpr std::string_view take_keyword_number() noexcept {
    expects_keyword_number_ = after_letter_ = false;
    if (rest_.size() > 1 && is_version_separator(rest_[0]) && is_digit(rest_[1])) rest_.remove_prefix(1);
    return take_number(rest_);
  }

  std::string_view rest_;
  std::string_view epoch_;
  std::string_view word_;  // What is still to be given of a keyword.
  bool has_number_ = false;
  bool after_number_ = false;
  bool after_letter_ = false;
  bool after_keyword_ = false;
  bool expects_keyword_number_ = false;
  bool in_fields_ = false;
  bool starts_field_ = false;
};

// Compares the epochs and release numbers. A version that starts with no number comes after all that do.
constexpr std::strong_ordering compare_releases(version_reader& left, version_reader& right) noexcept {
  if (left.has_number() != right.has_number()) return right.has_number() <=> left.has_number();
  std::strong_ordering order = compare_numbers(left.epoch(), right.epoch());
  while (std::is_eq(order) && (left.has_number() || right.has_number())) {
    order = compare_numbers(left.next_number(), right.next_number());
  }
  return order;
}

constexpr std::strong_ordering compare_releases(std::string_view left, std::string_view right) noexcept {
  version_reader ours{left};
  version_reader theirs{right};
  return compare_releases(ours, theirs);
}

// The order without what only breaks ties: 1.2 has the precedence of v1.2.0+linux. An empty version comes before all
// others. The last token of each takes the rank that is given for it.
constexpr std::strong_ordering compare_precedence(std::string_view left, std::string_view right,
                                                  int left_end = version_token::end,
                                                  int right_end = version_token::end) noexcept {
  if (left.empty() || right.empty()) return left.size() <=> right.size();
  version_reader ours{left};
  version_reader theirs{right};
  std::strong_ordering order = compare_releases(ours, theirs);
  for (bool has_ended = false; std::is_eq(order) && !has_ended;) {
    version_token our_token = ours.next_token();
    version_token their_token = theirs.next_token();
    has_ended = our_token.rank == version_token::end;
    if (has_ended) our_token.rank = left_end;
    if (their_token.rank == version_token::end) their_token.rank = right_end;
    order = our_token <=> their_token;
  }
  return order;
}

// As PEP 440 orders local versions: by fields, whatever their case, and a number after any word.
constexpr std::strong_ordering compare_builds(std::string_view left, std::string_view right) noexcept {
  const auto next = [](std::string_view& rest) -> version_token {
    if (rest.empty()) return {version_token::end};
    if (starts_with_digit(rest)) return {256, take_number(rest)};
    const char letter = lower_case(rest.front());
    rest.remove_prefix(1);
    return {is_version_separator(letter) ? int{version_token::dot} : int{static_cast<unsigned char>(letter)}};
  };
  while (!left.empty() && left.front() != '+') left.remove_prefix(1);
  while (!right.empty() && right.front() != '+') right.remove_prefix(1);
  std::strong_ordering order = std::strong_ordering::equal;
  while (std::is_eq(order) && !(left.empty() && right.empty())) order = next(left) <=> next(right);
  return order;
}

// Oldest first. Only equal bytes are equal.
constexpr std::strong_ordering compare_versions(std::string_view left, std::string_view right) noexcept {
  if (left == right) return std::strong_ordering::equal;
  std::strong_ordering order = compare_precedence(left, right);
  if (std::is_eq(order)) order = compare_builds(left, right);
  return std::is_eq(order) ? left.compare(right) <=> 0 : order;
}

constexpr bool is_pre_release(std::string_view version) noexcept {
  version_reader reader{version};
  while (reader.has_number()) reader.next_number();
  for (;;) {
    const int rank = reader.next_token().rank;
    if (rank <= version_token::end) return rank != version_token::end;
  }
}

}  // namespace holdfast::inline v0_3::detail
