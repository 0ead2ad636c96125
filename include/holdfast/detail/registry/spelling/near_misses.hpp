// The text of not_found: the entries that the caller may have meant, the likeliest first, and how each differs.
//
// The nearest versions of the name stand on each side of its place among the sorted records. Other names are ranked in
// one scan, which starts there and wraps around. Once the first letters of a name rule it out, the scan jumps over all
// that share them, so it compares few names even in a large registry.
#pragma once

#include <compare>
#include <cstddef>
#include <holdfast/detail/common/quoted.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/registry/spelling/spelling.hpp>
#include <holdfast/detail/registry/table/record.hpp>
#include <holdfast/detail/registry/valid_id.hpp>
#include <holdfast/detail/registry/versions/version_search.hpp>
#include <holdfast/version_query.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace holdfast::inline v0_3::detail {

class near_misses {
 public:
  using position = const record* const*;

  // `range` is null for a lookup by id.
  near_misses(std::pair<position, position> sorted, id_view wanted, const version_range* range) noexcept
      : first_(sorted.first), last_(sorted.second), wanted_(wanted), range_(range) {
    const position place = skip(first_, last_, [this](const entry_id& id) {
      const std::strong_ordering order = compare_names(id, wanted_);
      return std::is_eq(order) ? is_old_enough(id.version) : std::is_lt(order);
    });
    add_nearest_versions(place);
    if (count_ == most_shown) return;
    scan(place, last_);
    scan(first_, place);
    while (has_close_miss() && best_[count_ - 1].name == spelling::two_off) --count_;
  }

  // Of another name, offers the record that `find_version(id)` gives, or else the one that a lookup by name gets.
  template <class Layers, class FindVersion>
  [[nodiscard]] std::string text(const Layers& layers, FindVersion find_version) {
    for (std::size_t at = 0; at < count_; ++at) {
      if (has_name_of(best_[at].found, wanted_)) continue;
      const entry_id& id = best_[at].found->key;
      const record* const found = find_version(id);
      best_[at].found = found != nullptr ? found : layers.find(id_view{id.name, {}, id.ns});
    }
    return text();
  }

 private:
  enum : std::size_t { most_shown = 5 };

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

  // Passes the leading records whose ids `passes` accepts, in time logarithmic in their number.
  template <class Passes>
  static position skip(position from, position end, const Passes& passes) noexcept {
    std::ptrdiff_t step = 1;
    const auto can_step = [&] { return step <= end - from && passes(from[step - 1]->key); };
    for (; can_step(); step *= 2) from += step;
    for (step /= 2; step > 0; step /= 2) from += can_step() ? step : 0;
    return from;
  }

  [[nodiscard]] bool is_old_enough(std::string_view version) const noexcept {
    if (range_ == nullptr) return std::is_lt(compare_versions(version, wanted_.version));
    std::size_t at = 0;
    while (at < range_->size() && (*range_)[at].is_too_new(version)) ++at;
    return at < range_->size();
  }

  // Takes the versions on each side in turn, the older first.
  void add_nearest_versions(position newer) noexcept {
    position older = newer;
    const auto has_newer = [&] { return newer != last_ && has_name_of(*newer, wanted_); };
    // Another spelling of the same version, such as 1.2.0 for 1.2, is nearer than anything.
    bool older_is_next = !has_newer() || std::is_neq(compare_precedence((*newer)->key.version, wanted_.version));
    for (; count_ < most_shown; older_is_next = !older_is_next) {
      const bool has_older = older != first_ && has_name_of(older[-1], wanted_);
      if (!has_older && !has_newer()) return;
      older_is_next = has_older && (older_is_next || !has_newer());
      best_[count_++] = {spelling::same, false, 0, older_is_next ? *--older : *newer++};
    }
  }

  // Names that are two letters off are many, and most of a scan's work. They are offered only if nothing is closer.
  [[nodiscard]] bool has_close_miss() const noexcept { return count_ > 0 && best_[0].name != spelling::two_off; }

  void scan(position at, position end) noexcept {
    while (at != end) {
      const entry_id& id = (*at)->key;
      budget_ -= 1 + static_cast<long>((wanted_.name.size() + id.ns.size()) / 64);
      if (budget_ < 0) return;
      const std::size_t telling = letters_to_rule_out(id.name, wanted_.name, has_close_miss() ? 1 : 2);
      const std::string_view start = std::string_view{id.name}.substr(0, telling);
      const bool is_related = consider(**at, telling == 0);
      const bool rules_out_others = !is_related && telling <= id.name.size() && !may_be_split_otherwise(start, id.ns);
      at = skip(at + 1, end, [&](const entry_id& next) {
        return (rules_out_others ? next.name.starts_with(start) : next.name == id.name) && next.ns == id.ns;
      });
    }
  }

  // Whether a name in `ns` that begins with `start` could be the wanted one, with the namespace moved in or out.
  [[nodiscard]] bool may_be_split_otherwise(std::string_view start, std::string_view ns) const noexcept {
    if (!ns.empty() && wanted_.name.starts_with(ns) && wanted_.name.find(start) != std::string_view::npos) return true;
    return !wanted_.ns.empty() && (start.starts_with(wanted_.ns) || wanted_.ns.starts_with(start));
  }

  // Ranks the name of `each`, and says whether it is related to the wanted one at all.
  bool consider(const record& each, bool is_near) noexcept {
    const entry_id& id = each.key;
    const bool is_split_otherwise = (!id.ns.empty() && is_qualified(wanted_.name, id.ns, id.name)) ||
                                    (!wanted_.ns.empty() && is_qualified(id.name, wanted_.ns, wanted_.name));
    const spelling name = is_split_otherwise ? spelling::qualified : spelling_of(id.name, wanted_.name, is_near);
    if (name == spelling::unrelated) return false;
    if (has_name_of(&each, wanted_)) return true;

    const bool is_longer = name == spelling::more_words || name == spelling::more_letters;
    const miss candidate{name, !is_split_otherwise && id.ns != wanted_.ns,
                         is_longer ? boundaries_from(id.name, wanted_.name.size()) : 0, &each};
    std::size_t at = count_;
    for (; at > 0 && candidate.is_likelier_than(best_[at - 1]); --at) best_[at] = best_[at - 1];
    best_[at] = candidate;
    if (count_ < most_shown) ++count_;
    return true;
  }

  [[nodiscard]] std::string_view version_difference(const record& found) const noexcept {
    const std::string_view version = found.key.version;
    if (range_ == nullptr) return !wanted_.version.empty() && version != wanted_.version ? "other version" : "";
    std::string_view difference = "outside the range";
    for (std::size_t at = 0; at < range_->size(); ++at) {
      const version_interval& each = (*range_)[at];
      if (!each.is_any_release() && (each.is_too_old(version) || each.is_too_new(version))) continue;
      if (!is_pre_release(version) || each.admits_pre_release(version)) return "";
      difference = "a pre-release";
    }
    return difference;
  }

  [[nodiscard]] std::string text() const {
    std::string text;
    bool has_pre_release = false;
    for (std::size_t at = 0; at < count_; ++at) {
      const miss& each = best_[at];
      const std::string_view version = version_difference(*each.found);
      has_pre_release = has_pre_release || version == "a pre-release";
      const std::string_view differences[] = {describe(each.name), version,
                                              each.other_namespace ? "other namespace" : ""};
      text.append(at == 0 ? " Did you mean " : ", or ").append(to_string(each.found->key)).append(" (");
      for (const std::string_view difference : differences) {
        if (!difference.empty()) text.append(text.back() == '(' ? "" : ", ").append(difference);
      }
      text += ')';
    }
    if (count_ > 0) return text + (has_pre_release ? "? A query admits pre-releases after .with_pre_releases()." : "?");
    if (budget_ < 0) return " No near miss was found, though not every name was compared. Register it first.";
    return std::string{first_ == last_ ? " The registry is empty." : " No entry has a similar name."} +
           " Register it first, or check that the code which does is linked in.";
  }

  position first_;
  position last_;
  id_view wanted_;
  const version_range* range_;
  miss best_[most_shown + 1] = {};  // The last takes the one that drops out.
  std::size_t count_ = 0;
  long budget_ = 65536;  // In names compared; a long one counts for several.
};

template <class Layers>
[[noreturn]] HOLDFAST_DETAIL_SLOW_PATH HOLDFAST_DETAIL_MODULE_LOCAL void raise_not_found(const Layers& layers,
                                                                                         id_view id) {
  require_valid(id);
  std::string message = to_string(id) + " is not registered.";
  if (layers.find_exact(id, 1) != nullptr) message += " The parent has it, but this overlay hides it: revert() that.";
  const auto find_version = [&](const entry_id& other) {
    return layers.find_exact({other.name, id.version, other.ns});
  };
  detail::raise(errc::not_found, message + near_misses{layers.sorted(), id, nullptr}.text(layers, find_version));
}

template <class Layers>
[[noreturn]] HOLDFAST_DETAIL_SLOW_PATH HOLDFAST_DETAIL_MODULE_LOCAL void raise_not_found(const Layers& layers,
                                                                                         const version_query& query) {
  const id_view name{query.name(), {}, query.ns()};
  require_valid(name);
  const version_range& range = range_of(query);
  const bool is_any = range.first.is_any_release();
  const std::string message = to_string(name) + " has no " +
                              (is_any ? "release" : "version in the range " + detail::quoted(query.range())) + '.';
  const auto find_version = [&](const entry_id& other) {
    return version_search{layers, other.name, other.ns}.newest_in(range);
  };
  detail::raise(errc::not_found, message + near_misses{layers.sorted(), name, &range}.text(layers, find_version));
}

}  // namespace holdfast::inline v0_3::detail
