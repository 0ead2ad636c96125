// How a striped pool names a key, of which a guard keeps only the hash.
//
// A number or an address is recovered from its hash, which is one-to-one. A text cannot be, so a call that may need to
// name one leaves a label here first: a call on a monitored pool, or a nested one. Other texts are shown by their hash.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/locks/keys/key_label.hpp>
#include <holdfast/detail/locks/keys/thread_use.hpp>

namespace holdfast::inline v0_3::detail {

// A ring of the labels of the text keys that one thread has passed most recently.
class recent_texts {
 public:
  template <printable_text Key>
  void remember(std::uint64_t hash, Key& key) noexcept {
    newest_ = (newest_ + 1) % room;
    labels_[newest_].set_text(hash, detail::text_of(key));
  }

  [[nodiscard]] const key_label* find(std::uint64_t hash) const noexcept {
    for (std::size_t age = 0; age < room; ++age) {
      const key_label& each = labels_[(newest_ - age) % room];
      if (each.value == hash && each.kind == key_kind::text) return &each;
    }
    return nullptr;
  }

  [[nodiscard]] key_label label_of(const held_key& key) const noexcept {
    const key_label* const text = key.kind == key_kind::text ? find(key.hash) : nullptr;
    return text != nullptr ? *text : label_from_hash(key);
  }

  [[nodiscard]] static key_label label_from_hash(const held_key& key) noexcept {
    if (key.kind == key_kind::text || key.kind == key_kind::hashed) return {key.hash, key_kind::hashed};
    return {key.kind == key_kind::whole_pool ? key.hash : unmix(key.hash), key.kind};
  }

 private:
  enum : std::size_t { room = held_keys::slots };

  std::size_t newest_ = 0;
  key_label labels_[room];
};

}  // namespace holdfast::inline v0_3::detail
