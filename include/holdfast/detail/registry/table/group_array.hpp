// The storage of a hash index: an array of groups, whose copies share every page that they do not change.
//
// A flat array would have to be copied whole for each write. This one is a radix tree: a page has 32 groups, and a
// directory has 64 pages or 64 directories. A write copies the path to one page. One directory serves about 8,000 keys.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <new>

namespace holdfast::inline v0_3::detail {

struct record;

// Seven slots on one cache line. Each has a tag, which is zero if it is free and otherwise part of its key's hash.
struct alignas(64) slot_group {
  enum : unsigned { slot_count = 7 };

  // Gives a bit for each slot with this tag. Take them with first_of, and clear each in turn. After the first, a slot
  // whose tag differs only in its lowest bit may be given too.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH std::uint64_t slots_tagged(std::uint64_t tag) const noexcept {
    constexpr std::uint64_t ones = 0x0001010101010101U;
    const std::uint64_t differing = control ^ (tag * ones);
    return (differing - ones) & ~differing & (0x80 * ones);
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
    while ((size - 1) >> shift_ >= links_per_directory) shift_ += directory_bits;
    root_ = make_empty(size, shift_);
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  HOLDFAST_DETAIL_FAST_PATH const slot_group& operator[](std::size_t at) const noexcept {
    const node* directory = root_.get();
    for (unsigned shift = shift_; !HOLDFAST_DETAIL_LIKELY(shift == page_bits); shift -= directory_bits) {
      directory = directory->link_to(at, shift).get();
    }
    return directory->link_to(at, page_bits)->groups()[at % groups_per_page];
  }

  // Makes a group this array's alone. A page that is so already stays, so a transaction copies each at most once.
  void unshare(std::size_t at) {
    node_ref* link = &root_;
    for (unsigned shift = shift_;; shift -= directory_bits) {
      if ((*link)->is_shared()) *link = (*link)->copy();
      if ((*link)->is_page) return;
      link = &(*link)->link_to(at, shift);
    }
  }

  // For a group that is this array's alone.
  slot_group& writable(std::size_t at) noexcept { return const_cast<slot_group&>((*this)[at]); }

 private:
  enum : unsigned { page_bits = 5, groups_per_page = 32, directory_bits = 6, links_per_directory = 64 };

  struct node;
  using node_ref = counted_ref<node>;

  // A page or a directory. Its groups or links follow it in the same block, from the start of a cache line. It aligns
  // them itself, because an aligned allocation is much slower.
  struct node : counted<node> {
    node(bool as_page, std::size_t its_size, std::size_t its_offset) noexcept
        : is_page(as_page), size(static_cast<std::uint8_t>(its_size)), offset(static_cast<std::uint8_t>(its_offset)) {}

    // A directory's links are null. A page's groups are left for the caller to make.
    static node_ref make(bool is_page, std::size_t size) {
      const std::size_t items = size * (is_page ? sizeof(slot_group) : sizeof(node_ref));
      auto* const block = static_cast<char*>(::operator new(alignof(slot_group) + sizeof(node) + items));
      const std::size_t offset = (0 - reinterpret_cast<std::uintptr_t>(block + sizeof(node))) % alignof(slot_group);
      const node* const made = new (block + offset) node{is_page, size, offset};
      for (std::size_t at = 0; !is_page && at < size; ++at) new (made->links() + at) node_ref;
      return node_ref::adopt(made);
    }

    [[nodiscard]] node_ref copy() const {
      node_ref made = make(is_page, size);
      if (is_page) std::memcpy(made->groups(), groups(), size * sizeof(slot_group));
      for (std::size_t at = 0; !is_page && at < size; ++at) made->links()[at] = links()[at];
      return made;
    }

    static void destroy(const node* ended) noexcept {
      for (std::size_t at = 0; !ended->is_page && at < ended->size; ++at) ended->links()[at].~node_ref();
      char* const block = reinterpret_cast<char*>(const_cast<node*>(ended)) - ended->offset;
      ended->~node();
      ::operator delete(block);
    }

    [[nodiscard]] void* items() const noexcept { return const_cast<node*>(this) + 1; }
    [[nodiscard]] slot_group* groups() const noexcept { return static_cast<slot_group*>(items()); }
    [[nodiscard]] node_ref* links() const noexcept { return static_cast<node_ref*>(items()); }
    [[nodiscard]] node_ref& link_to(std::size_t at, unsigned shift) const noexcept {
      return links()[(at >> shift) % links_per_directory];
    }

    bool is_page;
    std::uint8_t size;
    std::uint8_t offset;  // From the start of the block.
  };

  // A directory over `size` groups, with 2 to the power `shift` under each link.
  static node_ref make_empty(std::size_t size, unsigned shift) {
    const std::size_t span = std::size_t{1} << shift;
    node_ref made = node::make(false, (size + span - 1) / span);
    for (std::size_t first = 0; first < size; first += span) {
      const std::size_t count = size - first < span ? size - first : span;
      node_ref& link = made->link_to(first, shift);
      link = shift == page_bits ? node::make(true, count) : make_empty(count, shift - directory_bits);
      for (std::size_t at = 0; link->is_page && at < count; ++at) new (link->groups() + at) slot_group;
    }
    return made;
  }

  node_ref root_;
  std::size_t size_ = 0;
  unsigned shift_ = page_bits;  // The root's.
};

}  // namespace holdfast::inline v0_3::detail
