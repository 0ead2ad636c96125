// Walks a sorted list of records as entries.
#pragma once

#include <compare>
#include <cstddef>
#include <holdfast/detail/registry/typed.hpp>
#include <holdfast/registry_entry.hpp>
#include <iterator>

namespace holdfast::inline v0_3::detail {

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

}  // namespace holdfast::inline v0_3::detail
