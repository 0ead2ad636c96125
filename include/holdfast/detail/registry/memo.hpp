// The last answer to a question about an overlay, for readers that may neither allocate nor wait.
#pragma once

#include <cstdint>
#include <holdfast/detail/platform/sync.hpp>
#include <optional>

namespace holdfast::inline v0_3::detail {

// The generation of one layer, and the sum of its ancestors'. Together they stand for the entries that it shows.
struct generations {
  std::uint64_t own;
  std::uint64_t inherited;
};

// A sequence lock that nobody waits for: whoever meets a writer does without the memo.
//
//   sequence_  zero  Nothing has been stored.
//              odd   A thread is storing.
//              even  The other members belong together.
template <class Answer>
class memo {
 public:
  [[nodiscard]] std::optional<Answer> find(generations key) const noexcept {
    // Pairs with the last store of keep(), so that the members are at least as new as the sequence.
    const std::uint64_t sequence = sequence_.load(std::memory_order_acquire);
    if (sequence == 0 || sequence % 2 != 0) return std::nullopt;
    // Each pairs with its store: if it reads a later writer's member, the last load reads a later sequence.
    if (own_.load(std::memory_order_acquire) != key.own) return std::nullopt;
    if (inherited_.load(std::memory_order_acquire) != key.inherited) return std::nullopt;
    const Answer answer = answer_.load(std::memory_order_acquire);
    if (sequence_.load(std::memory_order_relaxed) != sequence) return std::nullopt;
    return answer;
  }

  void keep(generations key, Answer answer) const noexcept {
    std::uint64_t sequence = sequence_.load(std::memory_order_relaxed);
    if (sequence % 2 != 0) return;
    // Pairs with the previous writer's last store, so that these members replace that writer's.
    if (!sequence_.compare_exchange_strong(sequence, sequence + 1, std::memory_order_acquire)) return;
    own_.store(key.own, std::memory_order_release);
    inherited_.store(key.inherited, std::memory_order_release);
    answer_.store(answer, std::memory_order_release);
    sequence_.store(sequence + 2, std::memory_order_release);
  }

 private:
  mutable sync::atomic<std::uint64_t> sequence_{0};
  mutable sync::atomic<std::uint64_t> own_{0};
  mutable sync::atomic<std::uint64_t> inherited_{0};
  mutable sync::atomic<Answer> answer_{Answer{}};
};

}  // namespace holdfast::inline v0_3::detail
