// Memory that the program has freed, and that is kept from the heap for a while. A call that names it can then be told
// from one that names the host's own memory, and a copy that races with a reset does not write into the heap.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>

namespace holdfast::inline v0_3::detail::simulated_cuda {

class quarantine {
 public:
  struct block {
    void* allocation;
    std::uintptr_t start;
    std::size_t size;
  };

  // The newest block is kept whatever its size.
  void add(const block& freed) noexcept {
    while (count_ == most_blocks || (count_ > 0 && bytes_ + freed.size > most_bytes)) release_oldest();
    blocks_[(oldest_ + count_++) % most_blocks] = freed;
    bytes_ += freed.size;
  }

  [[nodiscard]] bool has(std::uintptr_t address) const noexcept {
    return std::any_of(std::begin(blocks_), std::end(blocks_),
                       [address](const block& each) { return address - each.start < each.size; });
  }

 private:
  enum : std::size_t { most_blocks = 256, most_bytes = std::size_t{256} << 20U };

  void release_oldest() noexcept {
    std::free(blocks_[oldest_].allocation);
    bytes_ -= blocks_[oldest_].size;
    blocks_[oldest_] = {};
    oldest_ = (oldest_ + 1) % most_blocks;
    --count_;
  }

  block blocks_[most_blocks] = {};  // A ring, whose unused places have size zero.
  std::size_t oldest_ = 0;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace holdfast::inline v0_3::detail::simulated_cuda
