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

#include <compare>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/cell/pin.hpp>
#include <holdfast/detail/registry/layer_stack.hpp>
#include <holdfast/detail/registry/spelling/near_misses.hpp>
#include <holdfast/detail/registry/typed.hpp>
#include <holdfast/entry_id.hpp>
#include <holdfast/instance.hpp>
#include <holdfast/registry_entry.hpp>
#include <holdfast/version_query.hpp>
#include <iterator>
#include <utility>

namespace holdfast::inline v0_3 {

template <class T>
class registry;

namespace detail {
template <class T, class Function>
class typed_listener;

struct contents_access {
  template <class Contents>
  static const auto& layers_of(const Contents& contents) noexcept {
    return contents.layers_;
  }
};

// Walks a sorted list of records as entries.
template <class T>
class entry_iterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = registry_entry<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = const value_type*;
  using reference = const value_type&;

  entry_iterator() noexcept = default;
  explicit entry_iterator(const record* const* at) noexcept : at_(at) {}

  reference operator*() const noexcept { return entry_access<T>::entry_of(**at_); }
  pointer operator->() const noexcept { return &**this; }
  reference operator[](difference_type steps) const noexcept { return *(*this + steps); }

  entry_iterator& operator+=(difference_type steps) noexcept { return *this = *this + steps; }
  entry_iterator& operator-=(difference_type steps) noexcept { return *this += -steps; }
  entry_iterator& operator++() noexcept { return *this += 1; }
  entry_iterator& operator--() noexcept { return *this -= 1; }
  entry_iterator operator++(int) noexcept { return entry_iterator{at_++}; }
  entry_iterator operator--(int) noexcept { return entry_iterator{at_--}; }

  friend entry_iterator operator+(entry_iterator from, difference_type steps) noexcept {
    return entry_iterator{from.at_ + steps};
  }
  friend entry_iterator operator+(difference_type steps, entry_iterator from) noexcept { return from + steps; }
  friend entry_iterator operator-(entry_iterator from, difference_type steps) noexcept { return from + -steps; }
  friend difference_type operator-(entry_iterator to, entry_iterator from) noexcept { return to.at_ - from.at_; }
  friend auto operator<=>(const entry_iterator&, const entry_iterator&) = default;

 private:
  const record* const* at_ = nullptr;
};
}  // namespace detail

/// The base class that has the calls of registry_snapshot and registry_view. No call blocks. Pointers, references and
/// iterators are valid until the snapshot or view ends or is assigned to, so the calls that give them do not compile on
/// a temporary. One that was moved from is empty. The `Hold` argument is internal.
template <class T, class Hold>
class registry_contents {
 public:
  /// What the iterators refer to.
  using value_type = registry_entry<T>;
  /// A random-access iterator to const entries.
  using iterator = detail::entry_iterator<T>;
  /// Entries are immutable, so this is the same type as `iterator`.
  using const_iterator = iterator;

  /// Gives the value, or null. An id without a version finds the entry that has none; else the newest release; else the
  /// newest pre-release; else a version with no number, such as "nightly". It allocates nothing.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const T* find(id_view id) const& noexcept HOLDFAST_DETAIL_LIFETIME_BOUND {
    return access::value_of(layers_.find(id));
  }
  /// Gives the newest version in the range that `holdfast::newest` was given, or null. It allocates nothing.
  [[nodiscard]] const T* find(const version_query& query) const& noexcept HOLDFAST_DETAIL_LIFETIME_BOUND {
    return access::value_of(layers_.find(query));
  }

  /// Gives the value with exactly this id, or null. An id without a version finds only the entry that has none.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const T* find_exact(id_view id) const& noexcept
      HOLDFAST_DETAIL_LIFETIME_BOUND {
    return access::value_of(layers_.find_exact(id));
  }

  /// Whether `find` would give a value for this id.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool contains(id_view id) const noexcept { return find(id) != nullptr; }
  /// Whether any version is in the query's range.
  [[nodiscard]] bool contains(const version_query& query) const noexcept { return find(query) != nullptr; }

  /// Gives the value that `find` selects. Raises `errc::not_found`, naming the near misses, or `errc::invalid_id`.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const T& at(id_view id) const& HOLDFAST_DETAIL_LIFETIME_BOUND {
    return access::entry_of(record_at(id)).value();
  }
  /// Gives the newest version in the query's range. Raises `errc::not_found`, naming the range and the nearest
  /// versions.
  [[nodiscard]] const T& at(const version_query& query) const& HOLDFAST_DETAIL_LIFETIME_BOUND {
    return access::entry_of(record_at(query)).value();
  }

  /// Calls the factory that `find` selects with `args`, and gives an `instance` that keeps the entry alive. Throws what
  /// the factory throws. Raises what `at` raises, and `std::errc::bad_address` if the factory returns null.
  template <class... Args>
    requires detail::creates_from<T, Args...>
  [[nodiscard]] auto create(id_view id, Args&&... args) const {
    return create_with(record_at(id), std::forward<Args>(args)...);
  }
  /// Calls the newest factory in the query's range with `args`, and gives an `instance` that keeps the entry alive.
  /// Throws what the factory throws. Raises `errc::not_found` if there is none, and `std::errc::bad_address` if the
  /// factory returns null.
  template <class... Args>
    requires detail::creates_from<T, Args...>
  [[nodiscard]] auto create(const version_query& query, Args&&... args) const {
    return create_with(record_at(query), std::forward<Args>(args)...);
  }
  template <class... Args>
    requires(!detail::creates_from<T, Args...>)
  std::nullptr_t create(id_view, Args&&...) const HOLDFAST_DETAIL_REFUSED_ARGUMENTS;
  template <class... Args>
    requires(!detail::creates_from<T, Args...>)
  std::nullptr_t create(const version_query&, Args&&...) const HOLDFAST_DETAIL_REFUSED_ARGUMENTS;

  /// The number of entries. It takes constant time, except that an overlay walks its own.
  [[nodiscard]] std::size_t size() const noexcept { return layers_.size(); }
  /// Whether there is no entry.
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  /// The number of changes made to the registry and its ancestors. Equal numbers from one registry mean equal entries;
  /// from an overlay, only if one view or snapshot was taken before the call for the other began.
  [[nodiscard]] std::uint64_t generation() const noexcept { return layers_.generation(); }

  /// Starts an enumeration in the order of entry_id. The first enumeration after a change makes a list, and may throw
  /// std::bad_alloc.
  [[nodiscard]] iterator begin() const& { return iterator{layers_.sorted().first}; }
  /// Gives the position after the last entry. The first enumeration after a change may throw std::bad_alloc.
  [[nodiscard]] iterator end() const& { return iterator{layers_.sorted().second}; }

#define HOLDFAST_DETAIL_DANGLES \
  HOLDFAST_DETAIL_REFUSED(      \
      "the result would outlive this temporary view or snapshot: name it first, as in auto view = registry.read()")
  const T* find(id_view id) const&& HOLDFAST_DETAIL_DANGLES;
  const T* find(const version_query& query) const&& HOLDFAST_DETAIL_DANGLES;
  const T* find_exact(id_view id) const&& HOLDFAST_DETAIL_DANGLES;
  const T& at(id_view id) const&& HOLDFAST_DETAIL_DANGLES;
  const T& at(const version_query& query) const&& HOLDFAST_DETAIL_DANGLES;
  iterator begin() const&& HOLDFAST_DETAIL_DANGLES;
  iterator end() const&& HOLDFAST_DETAIL_DANGLES;
#undef HOLDFAST_DETAIL_DANGLES

 protected:
  registry_contents() noexcept = default;
  HOLDFAST_DETAIL_FAST_PATH explicit registry_contents(const detail::layer_source* source) : layers_(source) {}
  explicit registry_contents(detail::layer_stack<Hold> layers) noexcept : layers_(std::move(layers)) {}

 private:
  friend class registry<T>;
  friend struct detail::contents_access;
  using access = detail::entry_access<T>;

  template <class Wanted>
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const detail::record& record_at(const Wanted& wanted) const {
    const detail::record* const found = layers_.find(wanted);
    if (found == nullptr) detail::raise_not_found(layers_, wanted);
    return *found;
  }

  template <class... Args>
  [[nodiscard]] auto create_with(const detail::record& found, Args&&... args) const {
    detail::shard_ref maker = found.share_as_maker();
    auto made = access::create(maker, std::forward<Args>(args)...);
    if (made == nullptr) detail::raise_null_product(&found);
    return made;
  }

  detail::layer_stack<Hold> layers_;
};

/// Owns a registry's entries as they were at one moment, as a sorted range. It is cheap to copy, may be used by any
/// threads at once, and may outlive its registry. No call blocks. Pointers, references and iterators into it are valid
/// until it ends or is assigned to.
template <class T>
class registry_snapshot : public registry_contents<T, detail::layer_ref> {
 public:
  /// Makes a snapshot with no entries.
  registry_snapshot() noexcept = default;

 private:
  friend class registry<T>;
  template <class, class>
  friend class detail::typed_listener;

  explicit registry_snapshot(detail::owned_layers layers) noexcept
      : registry_contents<T, detail::layer_ref>(std::move(layers)) {}
};

/// Borrows a registry's entries as they were at one moment, as a sorted range. It can be moved, but belongs to the
/// thread that took it: destroying it on another aborts. No call blocks. Pointers, references and iterators into it are
/// valid until it ends or is assigned to.
template <class T>
class [[nodiscard]] registry_view : public registry_contents<T, detail::cell_pin> {
 private:
  friend class registry<T>;

  HOLDFAST_DETAIL_FAST_PATH explicit registry_view(const detail::layer_source* source)
      : registry_contents<T, detail::cell_pin>(source) {}
};

}  // namespace holdfast::inline v0_3
