// How a registered name differs from one that was asked for.
#pragma once

#include <cstddef>
#include <holdfast/detail/registry/id_text.hpp>
#include <string_view>

namespace holdfast::inline v0_3::detail {

// Whether `edits` insertions, deletions, substitutions or swaps turn one into the other, ignoring ASCII case.
constexpr bool within_edits(std::string_view left, std::string_view right, std::size_t edits) noexcept {
  if (left.size() < right.size()) left.swap(right);
  if (left.size() - right.size() > edits) return false;
  std::size_t at = 0;
  while (at < right.size() && lower_case(left[at]) == lower_case(right[at])) ++at;
  if (at == right.size()) return true;
  if (edits == 0) return false;
  const auto after = [&](std::size_t from_left, std::size_t from_right) {
    return within_edits(left.substr(at + from_left), right.substr(at + from_right), edits - 1);
  };
  const bool swapped = at + 1 < right.size() && lower_case(left[at]) == lower_case(right[at + 1]) &&
                       lower_case(left[at + 1]) == lower_case(right[at]);
  return after(1, 1) || after(1, 0) || after(0, 1) || (swapped && after(2, 2));
}

// The likeliest to have been meant comes first.
enum class spelling : int {
  same,
  qualified,  // "aten::relu" for "relu" in the namespace "aten", or the reverse.
  other_case,
  more_words,  // "add.Tensor" for "add".
  one_off,
  fewer_words,   // "EfficientNMS" for "EfficientNMS_TRT".
  more_letters,  // "softmax" for "soft".
  two_off,
  unrelated
};

// Whether a word starts or ends at `at`, which is inside the name.
constexpr bool is_word_boundary(std::string_view name, std::size_t at) noexcept {
  if (!is_alphanumeric(name[at]) || !is_alphanumeric(name[at - 1])) return true;
  return name[at] != lower_case(name[at]) && name[at - 1] == lower_case(name[at - 1]);
}

constexpr bool is_start_of(std::string_view start, std::string_view name) noexcept {
  return !start.empty() && start.size() < name.size() && within_edits(start, name.substr(0, start.size()), 0);
}

// Whether `whole` is `ns`, a separator such as "::", "." or "/", and `name`.
constexpr bool is_qualified(std::string_view whole, std::string_view ns, std::string_view name) noexcept {
  if (whole.size() <= ns.size() + name.size() || !whole.starts_with(ns) || !whole.ends_with(name)) return false;
  const std::string_view separator = whole.substr(ns.size(), whole.size() - ns.size() - name.size());
  return separator == "::" || separator == ":" || separator == "." || separator == "/";
}

constexpr spelling spelling_of(std::string_view name, std::string_view wanted) noexcept {
  if (name == wanted) return spelling::same;
  const bool is_near = within_edits(name, wanted, 2);
  if (is_near && within_edits(name, wanted, 0)) return spelling::other_case;
  if (is_near && within_edits(name, wanted, 1)) return spelling::one_off;
  const bool is_longer = is_start_of(wanted, name);
  if (is_longer && is_word_boundary(name, wanted.size())) return spelling::more_words;
  if (is_start_of(name, wanted) && is_word_boundary(wanted, name.size())) return spelling::fewer_words;
  if (is_longer && wanted.size() >= 3) return spelling::more_letters;
  return is_near ? spelling::two_off : spelling::unrelated;
}

// Counts the separators and changes of case from `start` on. The fewer, the closer a longer name is to its start.
constexpr std::size_t boundaries_from(std::string_view name, std::size_t start) noexcept {
  std::size_t count = 0;
  for (std::size_t at = start; at < name.size(); ++at) {
    // A dot usually starts a variant of one thing, as in "add.Tensor", and any other word another thing.
    if (is_word_boundary(name, at) && name[at] != '.') ++count;
  }
  return count;
}

constexpr const char* describe(spelling difference) noexcept {
  switch (difference) {
    case spelling::qualified: return "name and namespace split otherwise";
    case spelling::other_case: return "other letter case";
    case spelling::more_words:
    case spelling::more_letters: return "longer name";
    case spelling::one_off: return "one letter off";
    case spelling::fewer_words: return "shorter name";
    case spelling::two_off: return "two letters off";
    default: return "";
  }
}

}  // namespace holdfast::inline v0_3::detail
