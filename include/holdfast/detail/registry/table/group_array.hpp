// The storage of a hash index: an array of groups, whose copies share every page that they do not change.
//
// A flat array would have to be copied whole for each write. Here a write copies one page of 32 groups, the directory
// of up to 64 pages that it is in, and the list of directories, which has one pointer for about 8,000 keys.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <memory>
#include <new>
#include <vector>

namespace holdfast::inline v0_3::detail {

struct record;

// Seven slots on one cache line. Each has a tag, which is zero if it is free and otherwise part of its key's hash.
struct alignas(64) slot_group {
  enum : unsigned { slot_count = 7 };

  // Gives a bit for each slot with this tag. Take them with first_of, and clear each in turn.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH std::uint64_t slots_tagged(std::uint64_t tag) const noexcept {
    constexpr std::uint64_t ones = 0x0001010101010101U;
    const std::uint64_t differing = control ^ (tag * ones);
    return ~(((differing & (0x7F * ones)) + 0x7F * ones) | differing) & (0x80 * ones);
  }

  static unsigned first_of(std::uint64_t tagged) noexcept {
    return static_cast<unsigned>(std::countr_zero(tagged)) / 8;
  }

  [[nodiscard]] std::uint64_t tag_of(unsigned slot) const noexcept { return (control >> (8 * slot)) & 0xFFU; }

  void set(unsigned slot, std::uint64_t tag, const record* held) noexcept {
    control ^= (tag_of(slot) ^ tag) << (8 * slot);
    slots[slot] = held;
  }

  // How many keys found this group full and went on to the next. At 255 it sticks, and is then too high at worst.
  [[nodiscard]] std::uint64_t overflow() const noexcept { return tag_of(slot_count); }
  void count_overflow(int step) noexcept {
    if (overflow() != 0xFF) control += static_cast<std::uint64_t>(step) << (8 * slot_count);
  }

  std::uint64_t control = 0;  // The seven tags, from the low byte up, and the overflow count.
  const record* slots[slot_count] = {};
};

class group_array {
 public:
  group_array() noexcept = default;

  // All of the groups are empty.
  explicit group_array(std::size_t size) : size_(size) {
    directories_.reserve(size / groups_per_directory + 1);
    for (std::size_t first = 0; first < size; first += groups_per_page) {
      if (first % groups_per_directory == 0) directories_.push_back(counted_ref<directory>::adopt(new directory));
      page_link(first) = page::make((std::min<std::size_t>)(groups_per_page, size - first), nullptr);
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  HOLDFAST_DETAIL_FAST_PATH const slot_group& operator[](std::size_t at) const noexcept {
    return directories_[at / groups_per_directory]
        ->pages[at / groups_per_page % pages_per_directory]
        ->groups()[at % groups_per_page];
  }

  // Makes a group this array's alone. A page that is so already stays, so a transaction copies each at most once.
  void unshare(std::size_t at) {
    counted_ref<directory>& upper = directories_[at / groups_per_directory];
    if (upper->is_shared()) upper = counted_ref<directory>::adopt(new directory{*upper.get()});
    counted_ref<page>& lower = page_link(at);
    if (lower->is_shared()) lower = page::make(lower->size, lower->groups());
  }

  // For a group that is this array's alone.
  slot_group& writable(std::size_t at) noexcept { return const_cast<slot_group&>((*this)[at]); }

 private:
  enum : std::size_t {
    groups_per_page = 32,
    pages_per_directory = 64,
    groups_per_directory = groups_per_page * pages_per_directory
  };

  // The groups follow it in the same block. It aligns them itself, because an aligned allocation is much slower.
  struct page : counted<page> {
    explicit page(std::size_t its_size) noexcept : size(static_cast<std::uint32_t>(its_size)) {}

    static counted_ref<page> make(std::size_t size, const slot_group* from) {
      const page* const made = new (::operator new((size + 1) * sizeof(slot_group) + sizeof(page))) page{size};
      from != nullptr ? std::uninitialized_copy_n(from, size, made->groups())
                      : std::uninitialized_fill_n(made->groups(), size, slot_group{});
      return counted_ref<page>::adopt(made);
    }

    static void destroy(const page* ended) noexcept {
      ended->~page();
      ::operator delete(const_cast<page*>(ended));
    }

    [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH slot_group* groups() const noexcept {
      constexpr std::uintptr_t low_bits = alignof(slot_group) - 1;
      return reinterpret_cast<slot_group*>((reinterpret_cast<std::uintptr_t>(this + 1) + low_bits) & ~low_bits);
    }

    std::uint32_t size;
  };

  struct directory : counted<directory> {
    directory() noexcept = default;

    mutable counted_ref<page> pages[pages_per_directory];
  };

  counted_ref<page>& page_link(std::size_t at) noexcept {
    return directories_[at / groups_per_directory]->pages[at / groups_per_page % pages_per_directory];
  }

  std::vector<counted_ref<directory>> directories_;
  std::size_t size_ = 0;
};

}  // namespace holdfast::inline v0_3::detail
