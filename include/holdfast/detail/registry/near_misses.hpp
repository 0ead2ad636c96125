// The text of not_found: the entries that the caller may have meant, and how each differs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/registry/layer_stack.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace holdfast::detail {

constexpr char lower_case(char letter) noexcept {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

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

// The time is bounded whatever the registry's size: it compares names until a budget is spent, and if some are
// left, looks up the likeliest spellings instead. Comparing all of 100,000 names would take fifty times as long.
template <class Layers>
class near_misses {
 public:
  near_misses(const Layers& layers, id_view wanted) : layers_(layers), wanted_(wanted) {
    try_name(wanted.name, wanted.ns);
    for (std::size_t level = 0; level < layers.depth() && complete_; ++level) {
      complete_ = layers[level].records.for_each_name([this](const version_set& each) { return compare(each); });
    }
    if (!complete_) guess();
  }

  [[nodiscard]] std::string text() const {
    std::string text;
    for (const miss& each : best_) {
      text.append(text.empty() ? " Did you mean " : ", or ").append(to_string(each.found->key));
      text.append(" (").append(differences(each)).append(")");
    }
    if (!text.empty()) return text + '?';
    if (!complete_) return " No near miss was found, though not every name was compared. Register it first.";
    const bool is_empty = layers_.depth() <= 1 && layers_.size() == 0;  // An overlay's size is not constant time.
    return std::string{is_empty ? " The registry is empty." : " No entry has a similar name."} +
           " Register it first, or check that the code which does is linked in.";
  }

 private:
  enum spelling : int { same, other_case, one_off, two_off, unrelated };

  struct miss {
    spelling name;
    bool other_namespace;
    const record* found;
  };

  static constexpr std::size_t most_shown = 5;
  static constexpr std::size_t most_namespaces = 32;
  static constexpr std::size_t longest_guessed = 64;

  [[nodiscard]] spelling spelling_of(std::string_view name) const noexcept {
    if (!within_edits(name, wanted_.name, 2)) return unrelated;
    if (name == wanted_.name) return same;
    if (within_edits(name, wanted_.name, 0)) return other_case;
    return within_edits(name, wanted_.name, 1) ? one_off : two_off;
  }

  bool compare(const version_set& versions) {
    const std::string_view ns = versions.preferred()->key.ns;
    if (namespaces_.size() < most_namespaces && std::count(namespaces_.begin(), namespaces_.end(), ns) == 0) {
      namespaces_.push_back(ns);
    }
    consider(versions);
    budget_ -= 1 + static_cast<long>((wanted_.name.size() + ns.size()) / 64);
    return budget_ > 0;
  }

  void guess() {
    for (const std::string_view ns : namespaces_) try_name(wanted_.name, ns);
    try_name(wanted_.name, {});
    if (wanted_.name.size() > longest_guessed) return;
    std::string name{wanted_.name};
    std::transform(name.begin(), name.end(), name.begin(), lower_case);
    try_name(name, wanted_.ns);
    for (std::size_t at = 0; at <= wanted_.name.size(); ++at) {
      try_name(name.assign(wanted_.name).erase(at, 1), wanted_.ns);
      for (char letter = ' '; letter <= '~'; ++letter) {
        try_name(name.assign(wanted_.name).insert(at, 1, letter), wanted_.ns);
        try_name(name.erase(at + 1, 1), wanted_.ns);
      }
      if (at + 1 >= wanted_.name.size()) continue;
      name.assign(wanted_.name);
      std::swap(name[at], name[at + 1]);
      try_name(name, wanted_.ns);
    }
  }

  void try_name(std::string_view name, std::string_view ns) {
    for (std::size_t level = 0; level < layers_.depth(); ++level) {
      if (const version_set* const versions = layers_[level].records.find_versions({name, ns})) consider(*versions);
    }
  }

  // Of the name asked for, the newest versions. Of another, the version asked for or else the newest.
  void consider(const version_set& versions) {
    const entry_id& id = versions.preferred()->key;
    const spelling name = spelling_of(id.name);
    if (name == unrelated) return;
    const bool other_namespace = id.ns != wanted_.ns;
    const auto offer = [&](const record& each) { return keep({name, other_namespace, &each}); };
    const bool wants_all = name == same && !other_namespace;
    if (const record* const exact = versions.find(wanted_.version); exact != nullptr && offer(*exact)) return;
    const record* last = nullptr;
    for (std::size_t tries = 0; tries < most_shown; ++tries) {
      last = versions.best_if(
          [last](const record& each) { return preferred_of(&each, last) != &each || last == nullptr; });
      if (last == nullptr || (offer(*last) && !wants_all)) return;
    }
  }

  // Says whether a lookup could have found it.
  bool keep(const miss& candidate) {
    if (layers_.find_exact(candidate.found->key) != candidate.found) return false;
    const auto is_candidate = [&](const miss& each) { return each.found == candidate.found; };
    if (std::any_of(best_.begin(), best_.end(), is_candidate)) return true;
    const auto is_worse = [&](const miss& each) {
      if (each.name != candidate.name) return each.name > candidate.name;
      return each.other_namespace && !candidate.other_namespace;
    };
    best_.insert(std::find_if(best_.begin(), best_.end(), is_worse), candidate);
    if (best_.size() > most_shown) best_.pop_back();
    return true;
  }

  [[nodiscard]] std::string differences(const miss& each) const {
    std::string text;
    const auto note = [&](bool applies, const char* what) {
      if (applies) text.append(text.empty() ? "" : ", ").append(what);
    };
    note(each.name == other_case, "other letter case");
    note(each.name == one_off, "one letter off");
    note(each.name == two_off, "two letters off");
    note(!wanted_.version.empty() && each.found->key.version != wanted_.version, "other version");
    note(each.other_namespace, "other namespace");
    return text;
  }

  const Layers& layers_;
  id_view wanted_;
  std::vector<miss> best_;
  std::vector<std::string_view> namespaces_;
  long budget_ = 4096;  // In names; a long one counts for several.
  bool complete_ = true;
};

template <class Layers>
[[noreturn]] HOLDFAST_DETAIL_SLOW_PATH HOLDFAST_DETAIL_MODULE_LOCAL void raise_not_found(const Layers& layers,
                                                                                         id_view id) {
  require_valid(id);
  std::string message = to_string(id) + " is not registered.";
  if (layers.find_exact(id, 1) != nullptr) message += " The parent has it, but this overlay hides it: revert() that.";
  detail::raise(errc::not_found, message + near_misses<Layers>{layers, id}.text());
}

}  // namespace holdfast::detail
