// A guard's claims, one for each key: inside the guard up to a fixed number, on the heap beyond it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/platform/config.hpp>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

// What a pool sees of a buffer, whatever its capacity.
template <class Claim>
struct claim_span {
  using claim = Claim;

  void* pool = nullptr;  // The pool's table; null in an empty guard.
  Claim* claims = nullptr;
  std::size_t count = 0;

  [[nodiscard]] Claim* begin() const noexcept { return claims; }
  [[nodiscard]] Claim* end() const noexcept { return claims + count; }

  [[nodiscard]] bool contains(const void* node) const noexcept {
    return reinterpret_cast<std::uintptr_t>(node) - reinterpret_cast<std::uintptr_t>(claims) < count * sizeof(Claim);
  }
};

// How many claims a guard keeps inside itself, for a call with that many arguments.
template <class Claim>
constexpr std::size_t inline_capacity(std::size_t arguments) noexcept {
  return !std::is_nothrow_move_constructible_v<Claim> ? 0 : arguments < 4 ? 4 : arguments;
}

// Hold derives from claim_span. A Capacity above zero needs claims that move without throwing.
template <class Hold, std::size_t Capacity>
class claim_buffer : public Hold {
  using claim = typename Hold::claim;

 public:
  HOLDFAST_DETAIL_FAST_PATH claim_buffer() noexcept { this->claims = local_; }
  claim_buffer(const claim_buffer&) = delete;
  claim_buffer& operator=(const claim_buffer&) = delete;
  HOLDFAST_DETAIL_FAST_PATH ~claim_buffer() { destroy(); }

  template <class... Parts>
  HOLDFAST_DETAIL_FAST_PATH void emplace(Parts&&... parts) {
    if (heap_ == nullptr && this->count < Capacity) [[likely]] {
      ::new (static_cast<void*>(local_ + this->count)) claim(std::forward<Parts>(parts)...);
      ++this->count;
    } else {
      append_to_heap(claim(std::forward<Parts>(parts)...));
    }
  }

  // Destroys all but the first `kept` claims.
  void truncate(std::size_t kept) noexcept {
    for (; this->count > kept; --this->count) {
      heap_ != nullptr ? heap_->pop_back() : local_[this->count - 1].~claim();
    }
  }

  // Afterwards no claim moves until there are more than `room`. If they must move now they are copied, which changes
  // nothing if it throws, and `relink(copies)` is called while the originals still exist.
  template <class Relink>
  void reserve(std::size_t room, Relink relink) {
    if (room <= (heap_ != nullptr ? heap_->capacity() : Capacity)) return;
    std::vector<claim> copies;
    copies.reserve(room + this->count);
    for (const claim& original : *this) copies.push_back(original);
    auto* const heap = new std::vector<claim>(std::move(copies));
    relink(heap->data());
    switch_to(heap);
  }

  // For claims that nothing points to yet. From then on the buffer moves without moving them.
  void move_to_heap() {
    if (heap_ == nullptr && this->count != 0) spill(this->count);
  }

  [[nodiscard]] bool on_heap() const noexcept { return heap_ != nullptr; }

  // Where the claims are unless they are on the heap.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const claim* local() const noexcept { return local_; }

  HOLDFAST_DETAIL_FAST_PATH void clear() noexcept {
    destroy();
    heap_ = nullptr;
    static_cast<Hold&>(*this) = {};
    this->claims = local_;
  }

  // The only step of a move between buffers that can fail. *this is empty.
  template <std::size_t OtherCapacity>
  void make_room_for(const claim_buffer<Hold, OtherCapacity>& other) {
    if (other.heap_ == nullptr && other.count > Capacity) spill(other.count);
  }

  // `other` still spans the old addresses afterwards, until it is cleared.
  template <std::size_t OtherCapacity>
  HOLDFAST_DETAIL_FAST_PATH void move_claims_from(claim_buffer<Hold, OtherCapacity>& other) noexcept {
    static_cast<Hold&>(*this) = other;
    if (other.heap_ != nullptr) {
      heap_ = std::exchange(other.heap_, nullptr);
    } else if (OtherCapacity <= Capacity || heap_ == nullptr) {
      claim* next = this->claims = local_;
      for (claim& moved : other) ::new (static_cast<void*>(next++)) claim(std::move(moved));
    } else {
      for (claim& moved : other) append_to_heap(std::move(moved));
    }
  }

 private:
  template <class, std::size_t>
  friend class claim_buffer;

  HOLDFAST_DETAIL_SLOW_PATH void append_to_heap(claim&& added) {
    if (heap_ == nullptr) spill(2 * Capacity + 2);
    heap_->push_back(std::move(added));
    span_heap();
  }

  void spill(std::size_t room) {
    std::vector<claim> storage;
    storage.reserve(room);
    auto* const heap = new std::vector<claim>(std::move(storage));
    for (claim& moved : *this) heap->push_back(std::move(moved));
    switch_to(heap);
  }

  // Destroys the present claims, and takes ownership of `heap`, which has their replacements.
  void switch_to(std::vector<claim>* heap) noexcept {
    destroy();
    heap_ = heap;
    span_heap();
  }

  void span_heap() noexcept {
    this->claims = heap_->data();
    this->count = heap_->size();
  }

  HOLDFAST_DETAIL_FAST_PATH void destroy() noexcept {
    if (heap_ != nullptr) [[unlikely]] {
      delete heap_;
    } else if constexpr (!std::is_trivially_destructible_v<claim>) {
      if (this->claims != local_) return;
      for (claim& ended : *this) ended.~claim();
    }
  }

  std::vector<claim>* heap_ = nullptr;
  union {
    claim local_[Capacity == 0 ? 1 : Capacity];
  };
};

}  // namespace holdfast::inline v0_3::detail
