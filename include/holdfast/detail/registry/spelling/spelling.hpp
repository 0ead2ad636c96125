// How a registered name differs from one that was asked for.
#pragma once

#include <cstddef>
#include <holdfast/detail/registry/id_text.hpp>
#include <string_view>

namespace holdfast::inline v0_3::detail {

// Gives zero if `edits` insertions, deletions, substitutions or swaps turn `name` into `wanted`, ignoring ASCII case.
// Otherwise gives how many letters of `name` it took to tell, so that no name which starts with those is near either.
// The end of `name` counts as a letter.
constexpr std::size_t letters_to_rule_out(std::string_view name, std::string_view wanted, std::size_t edits) noexcept {
  std::size_t at = 0;
  while (at < name.size() && at < wanted.size() && lower_case(name[at]) == lower_case(wanted[at])) ++at;
  if (at == name.size()) return wanted.size() - at <= edits ? 0 : at + 1;
  if (at == wanted.size()) return name.size() - at <= edits ? 0 : at + edits + 1;
  if (edits == 0) return at + 1;
  std::size_t most = at + 2;
  const auto is_near_after = [&](std::size_t from_name, std::size_t from_wanted) {
    const std::size_t more =
        letters_to_rule_out(name.substr(at + from_name), wanted.substr(at + from_wanted), edits - 1);
    if (at + from_name + more > most) most = at + from_name + more;
    return more == 0;
  };
  const bool swapped = at + 1 < name.size() && at + 1 < wanted.size() &&
                       lower_case(name[at]) == lower_case(wanted[at + 1]) &&
                       lower_case(name[at + 1]) == lower_case(wanted[at]);
  return is_near_after(1, 1) || is_near_after(1, 0) || is_near_after(0, 1) || (swapped && is_near_after(2, 2)) ? 0
                                                                                                               : most;
}

constexpr bool within_edits(std::string_view name, std::string_view wanted, std::size_t edits) noexcept {
  return letters_to_rule_out(name, wanted, edits) == 0;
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

// `is_near` says that the names are at most two edits apart. Without it, only a longer or shorter name is related.
constexpr spelling spelling_of(std::string_view name, std::string_view wanted, bool is_near) noexcept {
  if (name == wanted) return spelling::same;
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
