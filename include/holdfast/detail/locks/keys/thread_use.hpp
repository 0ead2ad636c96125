// What a monitor knows of one thread in one pool. Only that thread writes it, and with plain stores, so a monitored
// call makes no further read-modify-write and shares no further cache line. Reports and waiters read it at any time.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/locks/keys/key_label.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <utility>

namespace holdfast::inline v0_3::detail {

// One key of a guard of a striped pool.
struct held_key {
  // A number or an address is recovered from its hash, which is one-to-one. Any other key is shown by its hash.
  [[nodiscard]] key_label label() const noexcept {
    if (kind == key_kind::text || kind == key_kind::hashed) return {hash, key_kind::hashed};
    return {kind == key_kind::whole_pool ? hash : unmix(hash), kind};
  }

  std::uint64_t hash;
  lock_mode mode;
  key_kind kind;
};

// The first keys that a thread holds in a striped pool, each in a slot that is a sequence lock of its own. A key that
// stays held can therefore be read, however busy the thread is with others.
//
// The owner fills a free slot with release stores: first the key, then a new tag, and then the slot's bit in `used_`.
// A reader loads the tag, the bit, the key, the bit and the tag, each with acquire. If it has seen any part of a later
// key, then it also sees the bit cleared for that key, or else set again, and with that the new tag.
class held_keys {
 public:
  enum : std::size_t { slots = 16 };

  // Adds the `key()` of each claim. `text_of(key)` gives its label if it is a text, or else null.
  template <class Claims, class TextOf>
  HOLDFAST_DETAIL_FAST_PATH void add(const Claims& claims, TextOf text_of) noexcept {
    slot_set used = used_.load(std::memory_order_relaxed);
    const std::uint64_t version = version_ += std::uint64_t{1} << 32U;
    for (const auto& claim : claims) {
      const auto index = static_cast<std::size_t>(std::countr_one(used));
      if (index >= slots) {
        omitted_.store(omitted() + 1, std::memory_order_relaxed);
        continue;
      }
      const held_key key = claim.key();
      const key_label* const text = text_of(key);
      const std::uint64_t tag =
          version | byte_at(0, key.mode) | byte_at(1, key.kind) | (text != nullptr ? store_text(index, *text) : 0);
      heads_[index].hash.store(key.hash, std::memory_order_release);
      heads_[index].tag.store(tag, std::memory_order_release);
      used |= used + 1;
    }
    used_.store(used, std::memory_order_release);
  }

  void remove(const held_key& key) noexcept {
    slot_set found = 0;
    for_each([&](std::size_t index, const held_key& each) {
      if (each.hash == key.hash && each.mode == key.mode) found = 1U << index;
    });
    if (found != 0) return used_.store(used_.load(std::memory_order_relaxed) & ~found, std::memory_order_relaxed);
    omitted_.store(omitted() - (omitted() > 0 ? 1 : 0), std::memory_order_relaxed);
  }

  void clear() noexcept {
    used_.store(0, std::memory_order_relaxed);
    omitted_.store(0, std::memory_order_relaxed);
  }

  // How many keys found no slot.
  [[nodiscard]] std::size_t omitted() const noexcept { return omitted_.load(std::memory_order_relaxed); }

  // Calls visit(slot, key). On another thread than the owner, a key may be a mixture of two that followed each other.
  template <class Visit>
  void for_each(Visit visit) const {
    for (slot_set rest = used_.load(std::memory_order_acquire); rest != 0; rest &= rest - 1) {
      const auto index = static_cast<std::size_t>(std::countr_zero(rest));
      visit(index, key_at(index, heads_[index].tag.load(std::memory_order_acquire)));
    }
  }

  // Gives false if the slot is free or has just changed. `text` gets the key's text, if it has one.
  [[nodiscard]] bool read(std::size_t index, held_key& key, key_label& text) const noexcept {
    const std::uint64_t tag = heads_[index].tag.load(std::memory_order_acquire);
    if (!is_used(index)) return false;
    key = key_at(index, tag);
    text = {key.hash, key_kind{byte_of(2, tag)}, (byte_of(3, tag) & cut_bit) != 0,
            static_cast<unsigned char>(byte_of(3, tag) % cut_bit)};
    for (std::size_t word = 0; word * 8 < text.size; ++word) {
      const std::uint64_t bytes = texts_[index][word].bytes.load(std::memory_order_acquire);
      std::memcpy(text.text + word * 8, &bytes, 8);
    }
    return is_used(index) && heads_[index].tag.load(std::memory_order_acquire) == tag;
  }

 private:
  using slot_set = std::uint32_t;

  // From its lowest byte up, a tag has the key's mode, its kind, its label's kind, its text's size, and a version.
  struct head {
    sync::atomic<std::uint64_t> hash{0};
    sync::atomic<std::uint64_t> tag{0};
  };

  struct text_word {
    sync::atomic<std::uint64_t> bytes{0};
  };

  enum : unsigned { cut_bit = 128 };

  static constexpr std::uint64_t byte_at(unsigned place, auto value) noexcept {
    return static_cast<std::uint64_t>(value) << (8 * place);
  }
  static constexpr unsigned char byte_of(unsigned place, std::uint64_t tag) noexcept {
    return static_cast<unsigned char>(tag >> (8 * place));
  }

  [[nodiscard]] bool is_used(std::size_t index) const noexcept {
    return (used_.load(std::memory_order_acquire) >> index & 1U) != 0;
  }

  [[nodiscard]] held_key key_at(std::size_t index, std::uint64_t tag) const noexcept {
    return {heads_[index].hash.load(std::memory_order_acquire), lock_mode{byte_of(0, tag)}, key_kind{byte_of(1, tag)}};
  }

  // Gives the bytes of the tag that describe the text: its label's kind and its size.
  HOLDFAST_DETAIL_FAST_PATH std::uint64_t store_text(std::size_t index, const key_label& text) noexcept {
    for (std::size_t word = 0; word * 8 < text.size; ++word) {
      std::uint64_t bytes = 0;
      std::memcpy(&bytes, text.text + word * 8, 8);
      texts_[index][word].bytes.store(bytes, std::memory_order_release);
    }
    return byte_at(2, text.kind) | byte_at(3, text.size + (text.is_cut ? unsigned{cut_bit} : 0U));
  }

  sync::atomic<slot_set> used_{0};
  sync::atomic<std::size_t> omitted_{0};
  std::uint64_t version_ = 0;
  head heads_[slots];
  text_word texts_[slots][key_label::text_room / 8];
};

// While a thread holds keys of a pool, its use of that pool is in a list that only this thread touches.
class alignas(cache_line) thread_use {
 public:
  HOLDFAST_DETAIL_FAST_PATH void count_call() noexcept {
    calls_.store(calls_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }

  HOLDFAST_DETAIL_FAST_PATH void count_taken(std::size_t taken) noexcept {
    const std::size_t before = keys_held();
    keys_held_.store(before + taken, std::memory_order_relaxed);
    if (before == 0 && taken > 0) older_ = std::exchange(*newest_of_thread_, this);
  }

  HOLDFAST_DETAIL_FAST_PATH void count_released(std::size_t released) noexcept {
    const std::size_t before = keys_held();
    keys_held_.store(before - (std::min)(before, released), std::memory_order_relaxed);
    if (before == 0 || before > released) return;
    thread_use** link = newest_of_thread_;
    while (*link != this) link = &(*link)->older_;
    *link = older_;
  }

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool thread_holds_other_pools() const noexcept {
    return *newest_of_thread_ != nullptr && (*newest_of_thread_ != this || older_ != nullptr);
  }

  template <class Visit>
  void for_each_other_pool_held(Visit visit) const {
    for (thread_use* each = *newest_of_thread_; each != nullptr; each = each->older_) {
      if (each != this) visit(*each);
    }
  }

  // Hands this object to a new thread. `newest_of_thread` is the head of that thread's list. The count of calls stays,
  // since it is part of the pool's total.
  void pass_to(thread_use*& newest_of_thread) noexcept {
    newest_of_thread_ = &newest_of_thread;
    keys_held_.store(0, std::memory_order_relaxed);
    keys.clear();
  }

  [[nodiscard]] std::uint64_t calls() const noexcept { return calls_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::size_t keys_held() const noexcept { return keys_held_.load(std::memory_order_relaxed); }

 private:
  sync::atomic<std::uint64_t> calls_{0};
  sync::atomic<std::size_t> keys_held_{0};
  thread_use** newest_of_thread_ = nullptr;
  thread_use* older_ = nullptr;

 public:
  held_keys keys;
  const thread_use* next_of_pool = nullptr;  // It is set before other threads can reach this object, and never again.
};

}  // namespace holdfast::inline v0_3::detail
