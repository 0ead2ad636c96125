// holdfast::registry<T>: named, versioned values that many threads read while others change them.
//
//   using codec_factory = holdfast::factory<codec, int>;
//   constinit holdfast::registry<codec_factory> codecs;
//
//   codecs.add({"h264", "1.2"}, [](int width) { return std::make_unique<h264>(width); });
//   holdfast::instance<codec> made = codecs.create("h264", 1920);
//   for (const auto& entry : codecs.snapshot()) ...
//
// Reads never wait, and a write costs microseconds. For data that is written about as often as it is read, use a
// map under a mutex. For one value, use snapshot_cell. Ids chosen to collide make lookups slow, so do not let
// strangers choose the names that are registered.
//
// An overlay is a registry that also shows its parent's entries, and a layer is one registry's own entries at one
// moment.
#pragma once

// detail/registry/draft.hpp describes a write.
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/update_body.hpp>
#include <holdfast/detail/mutex/stop_limit.hpp>
#include <holdfast/detail/mutex/wait_within.hpp>
#include <holdfast/detail/platform/stop_token.hpp>
#include <holdfast/detail/registry/draft.hpp>
#include <holdfast/detail/registry/state.hpp>
#include <holdfast/detail/registry/typed.hpp>
#include <holdfast/entry_id.hpp>
#include <holdfast/error.hpp>
#include <holdfast/factory.hpp>
#include <holdfast/instance.hpp>
#include <holdfast/origin.hpp>
#include <holdfast/registration.hpp>
#include <holdfast/registry_changes.hpp>
#include <holdfast/registry_entry.hpp>
#include <holdfast/registry_snapshot.hpp>
#include <holdfast/registry_transaction.hpp>
#include <holdfast/serialized.hpp>
#include <holdfast/subscription.hpp>
#include <holdfast/version_query.hpp>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3 {
namespace detail {
template <class T>
class loader_core;
}

/// Named, versioned values that many threads read without a lock while others change them. Every call may be made from
/// any threads at once, except moving and destruction. Values are reached only as const.
///
/// A value is given as a T, as what converts to one, as an object of a derived class, or as a std::shared_ptr or
/// std::unique_ptr to any of them; a null pointer raises `std::errc::invalid_argument`.
///
/// Each write names its entry exactly, blocks for other writers, and does all or nothing. It raises `errc::invalid_id`
/// for an empty name or a part over 4,096 bytes, and `errc::nested_update` from inside this registry's `update`.
template <class T>
class registry {
 public:
  /// The type of the registered values.
  using mapped_type = T;
  /// An id with its value and origin, as enumerating a snapshot or a view yields it.
  using entry = registry_entry<T>;
  /// The entries as `read` gives them, for one scope on one thread.
  using view = registry_view<T>;
  /// The entries as `snapshot` gives them and listeners are passed them, for any thread.
  using snapshot_type = registry_snapshot<T>;
  /// The argument of the body of `update`.
  using transaction = registry_transaction<T>;

  /// Makes an empty registry. It allocates nothing, and may be `constinit`.
  registry() noexcept = default;
  /// Takes the entries, listeners and overlays of `other`, which is left empty.
  registry(registry&& other) noexcept = default;
  /// Discards this registry's contents without calling its listeners, then takes all that `other` has.
  registry& operator=(registry&& other) noexcept = default;

  /// Adds an entry, and blocks for other writers. Raises `errc::already_registered`, with the existing entry's origin,
  /// if this registry has the id. An overlay may shadow an entry of its parent.
  template <detail::value_for<T> Value = T>
  void add(id_view id, Value&& value, origin from = {}) {
    const detail::record_ref added = access::make(id, std::forward<Value>(value), std::move(from));
    detail::draft change{state_.share()};
    change.add(added);
    change.commit();
  }
  template <class Value>
    requires(!detail::value_for<Value, T>)
  void add(id_view, Value&&, origin = {}) HOLDFAST_DETAIL_REFUSED_VALUE;

  /// Adds an entry in place of any with that id, and blocks for other writers. Readers that have the old value keep it.
  /// Raises `errc::invalid_id` for an id with no version if the name has only entries with one.
  template <detail::value_for<T> Value = T>
  void replace(id_view id, Value&& value, origin from = {}) {
    const detail::record_ref added = access::make(id, std::forward<Value>(value), std::move(from));
    detail::draft change{state_.share()};
    change.replace(added);
    change.commit();
  }
  template <class Value>
    requires(!detail::value_for<Value, T>)
  void replace(id_view, Value&&, origin = {}) HOLDFAST_DETAIL_REFUSED_VALUE;

  /// Adds an entry that is removed when the result is destroyed or reset. Blocks for other writers. Raises
  /// `errc::already_registered` if this registry has the id.
  template <detail::value_for<T> Value = T>
  registration add_scoped(id_view id, Value&& value, origin from = {}) {
    return {state_.share(), access::make(id, std::forward<Value>(value), std::move(from))};
  }
  template <class Value>
    requires(!detail::value_for<Value, T>)
  registration add_scoped(id_view, Value&&, origin = {}) HOLDFAST_DETAIL_REFUSED_VALUE;

  /// Gives the entry with exactly this id, an ancestor's too, after adding `make()` if there is none. `make` runs
  /// under no lock, so racing callers may each run theirs: all get the same entry, and the losers' values are dropped.
  template <std::invocable Make>
    requires detail::value_for<std::invoke_result_t<Make>, T>
  std::shared_ptr<const T> get_or_add(id_view id, Make&& make, origin from = {}) {
    detail::require_valid(id);
    const auto state = state_.share();
    state->refuse_inside_update();
    if (auto found = access::share_value_of(read().layers_.find_exact(id))) return found;
    const detail::record_ref added = access::make(id, std::forward<Make>(make)(), std::move(from));
    detail::draft change{state};
    if (const detail::record* const winner = change.layers().find_exact(added->key))
      return access::share_value_of(winner);
    change.add(added);
    change.commit();
    return access::share_value_of(added.get());
  }
  template <std::invocable Make>
    requires(!detail::value_for<std::invoke_result_t<Make>, T>)
  std::shared_ptr<const T> get_or_add(id_view, Make&&, origin = {}) HOLDFAST_DETAIL_REFUSED_VALUE;

  /// Removes the entry with exactly this id, and says whether it was there. Blocks for other writers. An overlay hides
  /// its parent's entry with that id, whether or not it had one of its own. Raises `errc::invalid_id` for an id with
  /// no version if the name has only entries with one.
  bool remove(id_view id) {
    return update([id](transaction& tx) { return tx.remove(id); });
  }

  /// Removes every version of a name as one change, the entry with none too, and gives their number. Blocks for other
  /// writers. An overlay hides those that its parent has now. A namespace is given as `{name, {}, ns}`. Raises
  /// `errc::invalid_id` for a version.
  std::size_t remove_all(id_view name) {
    std::size_t count = 0;
    update([&](transaction& tx) { count = tx.remove_all(name); });
    return count;
  }

  /// Takes back this overlay's entry for the id, or its hiding of it, so that the parent's shows again. Says whether
  /// there was either. Blocks for other writers. Without a parent it is `remove`. Raises `errc::invalid_id` for an id
  /// with no version if all that this registry has for the name have one.
  bool revert(id_view id) {
    return update([id](transaction& tx) { return tx.revert(id); });
  }

  /// Runs `body(tx)` once, while other writers wait, and publishes its changes as one. `tx` is a registry_transaction.
  /// If the body throws or returns false, nothing changes and no listener is called. Returns false if the body did.
  /// Nothing can fail once the body has returned. Reads of the registry itself from inside see it as it was.
  template <detail::update_body<transaction> Body>
  bool update(Body&& body) {
    transaction tx{state_.share()};
    if (!detail::run_update_body(body, tx)) return false;
    tx.draft_.commit();
    return true;
  }

  /// Gives a view of the entries as they are now, for this thread only. It is the fastest way to look, and never
  /// blocks. A view uses one of the thread's six reader slots, and an overlay's view one more for each of its three
  /// nearest ancestors. Within those limits, and after the thread's first read, it allocates nothing and writes to no
  /// shared memory.
  HOLDFAST_DETAIL_FAST_PATH view read() const { return view{state_.get()}; }

  /// Gives the entries as they are now, in a form that may cross threads and outlive the registry. It never blocks. An
  /// overlay's own layer is taken just before its ancestors'.
  [[nodiscard]] snapshot_type snapshot() const { return snapshot_type{detail::owned_layers{state_.get()}}; }

  /// Gives the value, kept alive by the result, or null. An id without a version finds the entry that has none; else
  /// the newest release; else the newest pre-release; else a word such as `nightly`. It never blocks.
  [[nodiscard]] std::shared_ptr<const T> find(id_view id) const {
    return access::share_value_of(read().layers_.find(id));
  }
  /// Gives the newest version in the range that `holdfast::newest` was given, or null. It never blocks.
  [[nodiscard]] std::shared_ptr<const T> find(const version_query& query) const {
    return access::share_value_of(read().layers_.find(query));
  }

  /// Gives the value with exactly this id, an ancestor's too, or null. An id without a version finds only the entry
  /// that has none. It never blocks.
  [[nodiscard]] std::shared_ptr<const T> find_exact(id_view id) const {
    return access::share_value_of(read().layers_.find_exact(id));
  }

  /// Calls the factory that `find` selects with `args`, and gives its product as an `instance`. The factory runs under
  /// no lock, may change the registry, and may throw. Raises `errc::not_found` if there is none, `errc::invalid_id` for
  /// an id that no entry could have, and `std::errc::bad_address` if the factory returns null.
  template <class... Args>
    requires detail::creates_from<T, Args...>
  [[nodiscard]] auto create(id_view id, Args&&... args) const {
    return create_with(maker_at(id), std::forward<Args>(args)...);
  }
  /// Calls the newest factory in the query's range with `args`, and gives its product as an `instance`. The factory
  /// runs under no lock, may change the registry, and may throw. Raises `errc::not_found` if there is none, and
  /// `std::errc::bad_address` if the factory returns null.
  template <class... Args>
    requires detail::creates_from<T, Args...>
  [[nodiscard]] auto create(const version_query& query, Args&&... args) const {
    return create_with(maker_at(query), std::forward<Args>(args)...);
  }
  template <class... Args>
    requires(!detail::creates_from<T, Args...>)
  std::nullptr_t create(id_view, Args&&...) const HOLDFAST_DETAIL_REFUSED_ARGUMENTS;
  template <class... Args>
    requires(!detail::creates_from<T, Args...>)
  std::nullptr_t create(const version_query&, Args&&...) const HOLDFAST_DETAIL_REFUSED_ARGUMENTS;

  /// Whether `find` would give a value for this id. It never blocks.
  [[nodiscard]] bool contains(id_view id) const { return read().contains(id); }
  /// Whether any version is in the query's range. It never blocks.
  [[nodiscard]] bool contains(const version_query& query) const { return read().contains(query); }
  /// The number of visible entries, including inherited ones.
  [[nodiscard]] std::size_t size() const { return read().size(); }
  /// Whether no entry is visible.
  [[nodiscard]] bool empty() const { return read().empty(); }
  /// The number of writes that this registry and its ancestors have published.
  [[nodiscard]] std::uint64_t generation() const { return read().generation(); }

  /// Sleeps until this registry or an ancestor has been written since `seen` was taken from it, and gives a new
  /// snapshot. It returns at once if that is so already, so a loop misses no change, though it may see several as one.
  /// Raises `errc::nested_update` inside this registry's `update`. The registry must outlive the call.
  [[nodiscard]] snapshot_type wait_for_change(const snapshot_type& seen) const {
    state_.share()->wait_for_change(seen.layers_, detail::deadline{});
    return snapshot();
  }

  /// Sleeps until this registry or an ancestor has been written since `seen` was taken, and gives a new snapshot, or
  /// nothing once `timeout` has passed. Raises `errc::nested_update` inside this registry's `update`. The registry must
  /// outlive the call.
  template <class Rep, class Period>
  [[nodiscard]] std::optional<snapshot_type> wait_for_change(const snapshot_type& seen,
                                                             const std::chrono::duration<Rep, Period>& timeout) const {
    const auto wait = [&](const auto& limit) { return state_.share()->wait_for_change(seen.layers_, limit); };
    if (!detail::wait_within(timeout, wait)) return std::nullopt;
    return snapshot();
  }

#if HOLDFAST_DETAIL_STOP_TOKEN
  /// Sleeps until this registry or an ancestor has been written since `seen` was taken, and gives a new snapshot. Once
  /// a stop is requested it gives nothing, even if the registry has changed. Raises `errc::nested_update` inside this
  /// registry's `update`. The registry must outlive the call.
  [[nodiscard]] std::optional<snapshot_type> wait_for_change(const snapshot_type& seen,
                                                             const std::stop_token& token) const {
    const detail::stop_limit limit{token};
    if (!state_.share()->wait_for_change(seen.layers_, limit) || limit.has_passed()) return std::nullopt;
    return snapshot();
  }
#endif

  /// Gives a new, empty registry that falls through to this one as it changes. The entries that are its own are its
  /// layer. Layers merge by exact id, the nearest winning. Its writes never reach this registry, whose entries it keeps
  /// alive. Raises `std::errc::value_too_large` if the chain would have more than 64 registries.
  [[nodiscard]] registry overlay() const { return registry{state_.share()}; }

  /// Calls `listener(before, after)` for each later change of this registry's own layer: in order, one call at a
  /// time, after the change is visible, under no lock. It runs on the thread of some writer, so a write may return
  /// before its listeners have run. It may change the registry, subscribe and unsubscribe. Subscribing blocks for
  /// writers, and raises `errc::nested_update` inside this registry's `update`. Up to 1,024 changes queue. Further ones
  /// merge into the last, so `before` is still the previous `after`, and the first merge is reported on stderr.
  template <std::invocable<const snapshot_type&, const snapshot_type&> Listener>
  subscription subscribe(Listener listener) const {
    return {state_.share(), std::make_unique<detail::typed_listener<T, Listener>>(std::move(listener)), false};
  }

  /// Calls `listener(before, after)` for later changes, with at most one call pending: further changes merge into
  /// it. That call's `before` is from before the first of them, and its `after` from after the
  /// last. It runs on the threads of writers, who take turns if changes keep coming. Ordinary listeners do not wait for
  /// it, so one of those may run at the same time on another thread.
  template <std::invocable<const snapshot_type&, const snapshot_type&> Listener>
  subscription subscribe(latest_only_t /*tag*/, Listener listener) const {
    return {state_.share(), std::make_unique<detail::typed_listener<T, Listener>>(std::move(listener)), true};
  }

 private:
  friend class detail::loader_core<T>;
  using access = detail::entry_access<T>;

  explicit registry(std::shared_ptr<detail::registry_state> parent) : state_(std::move(parent)) {}

  // The view ends here, so that a slow factory keeps no other entry alive.
  template <class Wanted>
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH detail::shard_ref maker_at(const Wanted& wanted) const {
    const view current = read();
    return current.record_at(wanted).share_as_maker();
  }

  template <class... Args>
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH auto create_with(detail::shard_ref maker, Args&&... args) const {
    auto made = access::create(maker, std::forward<Args>(args)...);
    if (made == nullptr) raise_null_product(maker->value.get());
    return made;
  }

  [[noreturn]] HOLDFAST_DETAIL_SLOW_PATH void raise_null_product(const void* factory) const {
    detail::raise_null_product(read().layers_.find_by_value(factory));
  }

  [[nodiscard]] bool is_inside_update() const noexcept {
    const detail::registry_state* const state = state_.get();
    return state != nullptr && state->is_inside_update();
  }

  detail::state_owner state_;
};

}  // namespace holdfast::inline v0_3
