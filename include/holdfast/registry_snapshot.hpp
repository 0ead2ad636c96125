// holdfast::registry_snapshot<T> and registry_view<T>: a registry's entries at one moment, as a sorted range.
//
//   const auto view = codecs.read();          // scoped and fastest
//   if (const codec_factory* found = view.find("h264")) ...
//
//   const auto snapshot = codecs.snapshot();  // owning: crosses threads, outlives the registry
//   for (const auto& entry : snapshot) ...
//
// Either keeps all of its entries alive, and so their libraries open. To keep one, use registry::find.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/cell/pin.hpp>
#include <holdfast/detail/registry/entry_iterator.hpp>
#include <holdfast/detail/registry/layer_stack.hpp>
#include <holdfast/detail/registry/near_misses.hpp>
#include <holdfast/detail/registry/state.hpp>
#include <holdfast/detail/registry/typed.hpp>
#include <holdfast/entry_id.hpp>
#include <utility>

namespace holdfast {

template <class T>
class registry;

namespace detail {
template <class T, class Function>
class typed_listener;
}

/// The calls of a snapshot and of a view, which derive from it. Its Hold argument is internal.
/// None blocks. Pointers, references and iterators are valid until the snapshot
/// or view ends or is assigned to. One that was moved from is empty.
template <class T, class Hold>
class registry_contents {
 public:
  /// The elements.
  using value_type = registry_entry<T>;
  /// Random access, to const entries.
  using iterator = detail::entry_iterator<T>;
  /// Entries are immutable, so this is the same type as `iterator`.
  using const_iterator = iterator;

  /// Null if absent. Without a version, finds the entry that has none, else the newest. Allocates nothing.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const T* find(id_view id) const noexcept HOLDFAST_DETAIL_LIFETIME_BOUND {
    return static_cast<const T*>(layers_.find(id).value);
  }

  /// Whether `find` would succeed.
  [[nodiscard]] bool contains(id_view id) const noexcept { return find(id) != nullptr; }

  /// Gives the value that `find(id)` selects. Raises not_found, naming the near misses, or invalid_id.
  [[nodiscard]] const T& at(id_view id) const HOLDFAST_DETAIL_LIFETIME_BOUND {
    return detail::entry_access<T>::entry_of(record_at(id)).value();
  }

  /// Calls `at(id)` with `args`, and gives an instance that keeps the entry alive. Throws what the factory throws. If
  /// it returns null, raises std::errc::bad_address.
  template <class... Args>
    requires detail::creates_from<T, Args...>
  [[nodiscard]] auto create(id_view id, Args&&... args) const {
    const detail::record& found = record_at(id);
    auto made = detail::entry_access<T>::create(found.value, std::forward<Args>(args)...);
    if (made == nullptr) detail::raise_null_product(&found);
    return made;
  }

  /// The number of entries. Constant time, except that an overlay walks its own.
  [[nodiscard]] std::size_t size() const noexcept { return layers_.size(); }
  /// Whether there are none.
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  /// The number of changes made to the registry and its ancestors. Equal numbers from one registry mean equal entries;
  /// from an overlay, only if one view or snapshot was taken before the call for the other began.
  [[nodiscard]] std::uint64_t generation() const noexcept { return layers_.generation(); }

  /// In the order of entry_id. The first enumeration after a change sorts, and may throw std::bad_alloc.
  [[nodiscard]] iterator begin() const { return iterator{layers_.sorted().first}; }
  /// Past the last entry.
  [[nodiscard]] iterator end() const { return iterator{layers_.sorted().second}; }

 protected:
  registry_contents() noexcept = default;
  HOLDFAST_DETAIL_FAST_PATH explicit registry_contents(const detail::registry_state* state) : layers_(state) {}
  explicit registry_contents(detail::layer_stack<Hold> layers) noexcept : layers_(std::move(layers)) {}

 private:
  friend class registry<T>;

  [[nodiscard]] const detail::record& record_at(id_view id) const {
    const detail::record* const found = layers_.find(id).found;
    if (found == nullptr) detail::raise_not_found(layers_, id);
    return *found;
  }

  detail::layer_stack<Hold> layers_;
};

/// Owning and immutable. It is cheap to copy, may be used by any threads at once, and outlives its registry.
template <class T>
class registry_snapshot : public registry_contents<T, detail::layer_ref> {
 public:
  /// Empty.
  registry_snapshot() noexcept = default;

 private:
  friend class registry<T>;
  template <class, class>
  friend class detail::typed_listener;

  explicit registry_snapshot(detail::owned_layers layers) noexcept
      : registry_contents<T, detail::layer_ref>(std::move(layers)) {}
};

/// Movable, but it belongs to the thread that took it: destroying it on another aborts.
template <class T>
class [[nodiscard]] registry_view : public registry_contents<T, detail::cell_pin> {
 private:
  friend class registry<T>;

  HOLDFAST_DETAIL_FAST_PATH explicit registry_view(const detail::registry_state* state)
      : registry_contents<T, detail::cell_pin>(state) {}
};

}  // namespace holdfast
