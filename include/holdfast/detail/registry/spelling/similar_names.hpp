// Picks the registered names that are worth comparing with one that was not found.
#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <holdfast/detail/registry/spelling/spelling.hpp>
#include <holdfast/detail/registry/table/table.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

// The time is bounded whatever the registry's size: it offers names until a budget is spent, and if some are left,
// looks up the likeliest spellings instead. Comparing all of 100,000 names would take fifty times as long.
template <class Layers, class Offer>
class similar_names {
 public:
  // `offer` is given an id of each name, maybe more than once, and maybe one that is hidden.
  similar_names(const Layers& layers, id_view wanted, Offer offer) : layers_(layers), wanted_(wanted), offer_(offer) {}

  // Says whether every name was offered.
  bool search() {
    long budget = 4096;  // In names; a long one counts for several.
    const auto offer_within_budget = [&](const record& each) {
      offer_(each.key);
      budget -= 1 + static_cast<long>((wanted_.name.size() + each.key.ns.size()) / 64);
      return budget > 0;
    };
    for (std::size_t level = 0; level < layers_.depth(); ++level) {
      if (layers_[level].records.index().for_each_name(offer_within_budget)) continue;
      guess();
      return false;
    }
    return true;
  }

 private:
  enum : std::size_t { most_namespaces = 32, most_longer_names = 64, longest_guessed = 64 };

  void guess() {
    try_with_longer_names(wanted_.ns);
    try_with_longer_names({});
    for (std::size_t level = 0; level < layers_.depth(); ++level) try_namespaces_of(layers_[level].records.tree());
    if (wanted_.name.size() > longest_guessed) return;
    try_splits();
    try_edits();
  }

  void try_namespaces_of(const record_tree& tree) {
    std::string_view ns;
    for (std::size_t count = 0; count < most_namespaces; ++count) {
      const record* const next = first_after(tree, [&](const record& each) { return each.key.ns.compare(ns) <= 0; });
      if (next == nullptr) return;
      ns = next->key.ns;
      try_with_longer_names(ns);
    }
  }

  // The names that start with the wanted one follow it in the tree.
  void try_with_longer_names(std::string_view ns) {
    for (std::size_t level = 0; level < layers_.depth(); ++level) {
      const record_tree& tree = layers_[level].records.tree();
      const record* next = first_after(tree, before_id({wanted_.name, {}, ns}));
      for (std::size_t count = 0; count < most_longer_names; ++count) {
        if (next == nullptr || next->key.ns != ns || !next->key.name.starts_with(wanted_.name)) break;
        offer_(next->key);
        next = first_after(tree, through_name_of(next->key));
      }
    }
  }

  void try_splits() {
    const std::string_view name = wanted_.name;
    for (std::size_t at = 1; at < name.size(); ++at) {
      if (!is_word_boundary(name, at)) continue;
      try_name(name.substr(0, at), wanted_.ns);
      try_name(name.substr(at + 1), name.substr(0, at));
      if (at + 1 < name.size()) try_name(name.substr(at + 2), name.substr(0, at));
    }
    for (const char* separator : {"::", ":", ".", "/"}) {
      try_name(std::string{wanted_.ns}.append(separator).append(name), {});
    }
  }

  void try_edits() {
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
      if (const record* const found = layers_[level].records.find({name, {}, ns})) offer_(found->key);
    }
  }

  template <class IsBefore>
  static const record* first_after(const record_tree& tree, const IsBefore& is_before) {
    const record* first = nullptr;
    tree.for_each_after(is_before, [&](const record& each) {
      first = &each;
      return false;
    });
    return first;
  }

  const Layers& layers_;
  id_view wanted_;
  Offer offer_;
};

}  // namespace holdfast::inline v0_3::detail
