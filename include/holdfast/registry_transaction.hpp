// holdfast::registry_transaction<T>: the argument of registry::update, for several changes that appear as one.
//
//   codecs.update([&](auto& tx) {
//     tx.remove({"h264", "1"});
//     tx.add({"h264", "2"}, make_h264);
//   });
#pragma once

#include <cstddef>
#include <holdfast/detail/registry/draft.hpp>
#include <holdfast/detail/registry/typed.hpp>
#include <holdfast/entry_id.hpp>
#include <holdfast/origin.hpp>
#include <holdfast/version_query.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3 {

template <class T>
class registry;

/// The changes that one `registry::update` publishes together. It is valid only inside `update`, on its thread. Each
/// call sees the ones before it. A call that fails changes nothing, so the body may catch the error and go on. Pointers
/// that it gives are valid until the body returns.
template <class T>
class registry_transaction {
 public:
  registry_transaction(const registry_transaction&) = delete;
  registry_transaction& operator=(const registry_transaction&) = delete;

  /// Adds an entry when the update commits. Raises `errc::already_registered` if this registry has the id.
  template <detail::value_for<T> Value = T>
  void add(id_view id, Value&& value, origin from = {}) {
    draft_.add(made_.emplace_back(access::make(id, std::forward<Value>(value), std::move(from))));
  }
  template <class Value>
    requires(!detail::value_for<Value, T>)
  void add(id_view, Value&&, origin = {}) HOLDFAST_DETAIL_REFUSED_VALUE;

  /// Adds an entry, or replaces the one with this id, when the update commits. Raises `errc::invalid_id` for an id
  /// with no version if the name has only entries with one.
  template <detail::value_for<T> Value = T>
  void replace(id_view id, Value&& value, origin from = {}) {
    draft_.replace(made_.emplace_back(access::make(id, std::forward<Value>(value), std::move(from))));
  }
  template <class Value>
    requires(!detail::value_for<Value, T>)
  void replace(id_view, Value&&, origin = {}) HOLDFAST_DETAIL_REFUSED_VALUE;

  /// Removes the entry with this id, or in an overlay hides the parent's. Says whether there was one. Raises
  /// `errc::invalid_id` for an id with no version if the name has only entries with one.
  bool remove(id_view id) { return draft_.remove(id); }
  /// Removes every version of a name, the entry with none too, and gives their number. Raises `errc::invalid_id` if
  /// `name` has a version.
  std::size_t remove_all(id_view name) { return draft_.remove_all(name); }
  /// Drops this registry's own entry or removal for the id, so that a parent's shows. Says whether there was one.
  /// Raises `errc::invalid_id` for an id with no version if all that this registry has for the name have one.
  bool revert(id_view id) { return draft_.revert(id); }

  /// Gives the value, with the changes so far applied, or null. An id without a version finds what it does in
  /// `registry::find`.
  [[nodiscard]] const T* find(id_view id) const noexcept { return access::value_of(draft_.layers().find(id)); }
  /// Gives the newest value in the query's range, with the changes so far applied, or null.
  [[nodiscard]] const T* find(const version_query& query) const noexcept {
    return access::value_of(draft_.layers().find(query));
  }

  /// Gives the value with exactly this id, an ancestor's too, with the changes so far applied, or null.
  [[nodiscard]] const T* find_exact(id_view id) const noexcept {
    return access::value_of(draft_.layers().find_exact(id));
  }

  /// The number of visible entries, with the changes so far applied.
  [[nodiscard]] std::size_t size() const noexcept { return draft_.layers().size(); }

 private:
  friend class registry<T>;
  using access = detail::entry_access<T>;

  explicit registry_transaction(std::shared_ptr<detail::registry_state> state) : draft_(std::move(state)) {}

  std::vector<detail::record_ref> made_;  // Ends after the draft, and so outside the lock.
  detail::draft draft_;
};

}  // namespace holdfast::inline v0_3
