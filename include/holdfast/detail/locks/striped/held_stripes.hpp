// What a thread holds in striped pools, which the nesting rule, re-entry and `holds` depend on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/locks/keys/held_guards.hpp>
#include <holdfast/detail/locks/keys/key_label.hpp>
#include <holdfast/detail/locks/striped/stripe_hold.hpp>
#include <system_error>

namespace holdfast::inline v0_3::detail {

// A ring of the labels of the text keys that one thread has passed most recently. A guard keeps only hashes, and a text
// cannot be recovered from one. So a call that may need to name its keys leaves labels here first: a call on a
// monitored pool, or a nested one. Other texts are shown by their hash.
class recent_texts {
 public:
  template <printable_text Key>
  void remember(std::uint64_t hash, Key& key) noexcept {
    newest_ = (newest_ + 1) % room;
    labels_[newest_].set_text(hash, detail::text_of(key));
  }

  // Gives null unless the key is a text that is remembered.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const key_label* find(const held_key& key) const noexcept {
    for (std::size_t age = 0; key.kind == key_kind::text && age < room; ++age) {
      const key_label& each = labels_[(newest_ - age) % room];
      if (each.value == key.hash && each.kind == key_kind::text) return &each;
    }
    return nullptr;
  }

  [[nodiscard]] key_label label_of(const held_key& key) const noexcept {
    const key_label* const text = find(key);
    return text != nullptr ? *text : key.label();
  }

 private:
  enum : std::size_t { room = held_keys::slots };

  std::size_t newest_ = 0;
  key_label labels_[room];
};

class held_stripes : public held_guards<stripe_hold> {
 public:
  // Every call looks through the thread's guards, so their number is limited.
  enum : std::size_t { most_guards = 4096 };

  // For the start of a call: whether the thread holds keys of the pool. It marks the guards that have them.
  bool mark_guards_of(const void* pool) const {
    bool found = false;
    std::size_t guards = 0;
    for (stripe_hold* hold = newest(); hold != nullptr; hold = hold->older) {
      if (hold->pool == pool && hold->count != 0) found = hold->needs_slow_release = true;
      if (++guards == most_guards) raise_too_many_guards();
    }
    return found;
  }

  // Gives one of the thread's claims with a hash from `first` to `last`, or null. A stripe is such a range.
  [[nodiscard]] stripe_claim* find_claim(const void* pool, std::uint64_t first, std::uint64_t last) const noexcept {
    stripe_claim* found = nullptr;
    find_in(pool, [&](const stripe_hold& hold) { return (found = hold.find(first, last)) != nullptr; });
    return found;
  }

  [[nodiscard]] stripe_hold* find_whole(const void* pool) const noexcept {
    return find_in(pool, [](const stripe_hold& hold) { return hold.is_whole_pool(); });
  }

  // Whether a guard other than `own` has this key, in `mode` or a stronger one.
  [[nodiscard]] bool has_key(const void* pool, std::uint64_t hash, lock_mode mode,
                             const stripe_hold* own = nullptr) const noexcept {
    return nullptr != find_in(pool, [&](const stripe_hold& hold) {
             const stripe_claim* const found = &hold != own ? hold.find(hash) : nullptr;
             return found != nullptr && found->mode >= mode;
           });
  }

  recent_texts texts;

 private:
  [[noreturn]] HOLDFAST_DETAIL_SLOW_PATH static void raise_too_many_guards() {
    detail::raise(std::errc::no_lock_available,
                  "a thread may hold 4,096 guards of striped pools at most. Put the keys into one guard, with "
                  "holdfast::each or extend, or use a keyed_mutex.");
  }
};

}  // namespace holdfast::inline v0_3::detail
