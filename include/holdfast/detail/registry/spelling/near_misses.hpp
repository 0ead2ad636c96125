// The text of not_found: the entries that the caller may have meant, the likeliest first, and how each differs.
#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/registry/layer_stack.hpp>
#include <holdfast/detail/registry/spelling/similar_names.hpp>
#include <holdfast/detail/registry/spelling/spelling.hpp>
#include <holdfast/detail/registry/valid_id.hpp>
#include <holdfast/version_query.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace holdfast::inline v0_3::detail {

template <class Layers>
class near_misses {
 public:
  // `range` is null for a lookup by id.
  near_misses(const Layers& layers, id_view wanted, const version_range* range)
      : layers_(layers), wanted_(wanted), range_(range) {
    add_nearest_versions();
    if (best_.size() == most_shown) return;
    complete_ = similar_names{layers, wanted, [this](const entry_id& id) { consider(id); }}.search();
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
  enum : std::size_t { most_shown = 5, most_hidden_passed = 1024 };

  struct miss {
    spelling name;
    bool other_namespace;
    std::size_t extra_words;
    const record* found;

    [[nodiscard]] bool is_likelier_than(const miss& other) const noexcept {
      if (name != other.name) return name < other.name;
      if (other_namespace != other.other_namespace) return other.other_namespace;
      if (extra_words != other.extra_words) return extra_words < other.extra_words;
      return std::is_lt(compare_names(found->key, other.found->key));
    }
  };

  // Takes the versions on each side of what was asked for in turn, the older first.
  void add_nearest_versions() {
    const auto is_old_enough = [this](std::string_view version) {
      return range_ != nullptr ? !range_->is_too_new(version) : std::is_lt(compare_versions(version, wanted_.version));
    };
    const version_search search{layers_, wanted_.name, wanted_.ns};
    const record* older = search.newest_if(is_old_enough);
    const record* newer = oldest_unless(is_old_enough);
    // Another spelling of the same version, such as 1.2.0 for 1.2, is nearer than anything.
    bool older_is_next = newer == nullptr || std::is_neq(compare_precedence(newer->key.version, wanted_.version));
    while (best_.size() < most_shown && (older != nullptr || newer != nullptr)) {
      older_is_next = older != nullptr && (older_is_next || newer == nullptr);
      const record* const next = older_is_next ? older : newer;
      best_.push_back({spelling::same, false, 0, next});
      if (older_is_next) {
        older = search.newest_before(next->key.version);
      } else {
        newer = oldest_unless(
            [next](std::string_view version) { return std::is_lteq(compare_versions(version, next->key.version)); });
      }
      older_is_next = !older_is_next;
    }
  }

  // The first visible version after those that `is_passed` accepts.
  template <class IsPassed>
  [[nodiscard]] const record* oldest_unless(const IsPassed& is_passed) const {
    const record* oldest = nullptr;
    for (std::size_t level = 0; level < layers_.depth(); ++level) {
      std::size_t hidden = 0;
      layers_[level].records.tree().for_each_after(before_version(wanted_, is_passed), [&](const record& each) {
        if (!has_name_of(&each, wanted_)) return false;
        if (layers_.find_exact(each.key) != &each) return ++hidden < most_hidden_passed;
        if (newer_of(oldest, &each) == oldest || oldest == nullptr) oldest = &each;
        return false;
      });
    }
    return oldest;
  }

  // Of another name, offers the version that was asked for, or else the one that a lookup by name gets.
  void consider(const entry_id& id) {
    const bool is_split_otherwise = (!id.ns.empty() && is_qualified(wanted_.name, id.ns, id.name)) ||
                                    (!wanted_.ns.empty() && is_qualified(id.name, wanted_.ns, wanted_.name));
    const spelling name = is_split_otherwise ? spelling::qualified : spelling_of(id.name, wanted_.name);
    const bool other_namespace = !is_split_otherwise && id.ns != wanted_.ns;
    if (name == spelling::unrelated || (name == spelling::same && !other_namespace)) return;

    const record* found = range_ != nullptr ? version_search{layers_, id.name, id.ns}.newest_in(*range_)
                                            : layers_.find_exact({id.name, wanted_.version, id.ns});
    if (found == nullptr) found = layers_.find({id.name, {}, id.ns});
    const auto is_found = [&](const miss& each) { return each.found == found; };
    if (found == nullptr || std::any_of(best_.begin(), best_.end(), is_found)) return;

    const bool is_longer = name == spelling::more_words || name == spelling::more_letters;
    const miss candidate{name, other_namespace, is_longer ? boundaries_from(id.name, wanted_.name.size()) : 0, found};
    const auto is_worse = [&](const miss& each) { return candidate.is_likelier_than(each); };
    best_.insert(std::find_if(best_.begin(), best_.end(), is_worse), candidate);
    if (best_.size() > most_shown) best_.pop_back();
  }

  [[nodiscard]] const char* version_difference(const record& found) const noexcept {
    const std::string_view version = found.key.version;
    if (range_ == nullptr) return !wanted_.version.empty() && version != wanted_.version ? "other version" : "";
    const bool is_outside = range_->is_too_old(version) || range_->is_too_new(version);
    if (is_outside && !range_->is_any_release()) return "outside the range";
    return found.is_release || range_->admits_pre_release(version) ? "" : "a pre-release";
  }

  [[nodiscard]] std::string differences(const miss& each) const {
    std::string text;
    const auto note = [&](std::string_view what) {
      if (!what.empty()) text.append(text.empty() ? "" : ", ").append(what);
    };
    note(describe(each.name));
    note(version_difference(*each.found));
    note(each.other_namespace ? "other namespace" : "");
    return text;
  }

  const Layers& layers_;
  id_view wanted_;
  const version_range* range_;
  std::vector<miss> best_;
  bool complete_ = true;
};

template <class Layers>
[[noreturn]] HOLDFAST_DETAIL_SLOW_PATH HOLDFAST_DETAIL_MODULE_LOCAL void raise_not_found(const Layers& layers,
                                                                                         id_view id) {
  require_valid(id);
  std::string message = to_string(id) + " is not registered.";
  if (layers.find_exact(id, 1) != nullptr) message += " The parent has it, but this overlay hides it: revert() that.";
  detail::raise(errc::not_found, message + near_misses<Layers>{layers, id, nullptr}.text());
}

template <class Layers>
[[noreturn]] HOLDFAST_DETAIL_SLOW_PATH HOLDFAST_DETAIL_MODULE_LOCAL void raise_not_found(const Layers& layers,
                                                                                         const version_query& query) {
  const id_view name{query.name(), {}, query.ns()};
  require_valid(name);
  const version_range& range = range_of(query);
  const std::string wanted =
      range.is_any_release() ? "release" : "version in the range " + detail::quoted(query.range());
  detail::raise(errc::not_found,
                to_string(name) + " has no " + wanted + '.' + near_misses<Layers>{layers, name, &range}.text());
}

}  // namespace holdfast::inline v0_3::detail
