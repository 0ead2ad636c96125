// std::atomic's interface on Relacy's atomic, with two additions.
//
// Missed flags. Three 32-bit atomics in a row are taken for a lock: its word, its flags and its count of wakes. The
// design lets an unlock miss a flag in two ways, and the world is told of each. The flag is set after an unlock has
// read the flags and before it releases, which is not allowed of a lock that must release first. Or a store buffer
// hides the release: a waiter's last look at the word before it sleeps is seq_cst, and still gives an old value.
//
// The compiler. Relacy runs each thread in program order, but a compiler may move a load above a release store. So
// such a store is held back until the next step, and a load of another atomic goes first. This applies to pointers,
// and to the word of a lock that must release first.
#pragma once

#include "world.hpp"

namespace model {

// What atomic<T> is for every T. It is compiled once, since Relacy's templates are slow to build.
class atomic_word {
 public:
  enum class kind { pointer, of_32_bits, other };
  enum class operation { exchange, add, subtract, bit_and, bit_or };

  atomic_word(std::uint64_t value, kind of);
  atomic_word(const atomic_word&) = delete;
  ~atomic_word();

  [[nodiscard]] std::uint64_t latest() const;
  [[nodiscard]] std::uint64_t load(std::memory_order order, const place& at) const;
  void store(std::uint64_t value, std::memory_order order, const place& at);
  void store_now(std::uint64_t value, std::memory_order order, const place& at);
  bool compare_exchange(std::uint64_t& expected, std::uint64_t desired, std::memory_order order, const place& at);
  std::uint64_t modify(operation how, std::uint64_t operand, std::memory_order order, const place& at);

  // For the word of a lock.
  [[nodiscard]] const atomic_word* flags() const { return next_; }
  [[nodiscard]] const atomic_word* wakes() const { return next_->next_; }

 private:
  [[nodiscard]] bool is_lock_word() const { return next_ != nullptr && next_->next_ != nullptr; }
  void note_access() const;
  void note_release() const;

  rl::atomic<std::uint64_t> value_;
  kind kind_;
  const atomic_word* next_ = nullptr;
  mutable std::uint64_t latest_at_last_access_[most_threads] = {};
};

template <class T>
class atomic {
 public:
  atomic(T value) : word_(pack(value), kind) {}

  [[nodiscard]] const atomic_word& word() const { return word_; }

  T load(std::memory_order order, place at = {}) const { return unpack(word_.load(order, at)); }
  void store(T value, std::memory_order order, place at = {}) { word_.store(pack(value), order, at); }

  bool compare_exchange_strong(T& expected, T desired, std::memory_order order, place at = {}) {
    std::uint64_t seen = pack(expected);
    const bool replaced = word_.compare_exchange(seen, pack(desired), order, at);
    expected = unpack(seen);
    return replaced;
  }

  T exchange(T value, std::memory_order order, place at = {}) { return modify(operation::exchange, value, order, at); }
  T fetch_add(T value, std::memory_order order, place at = {}) { return modify(operation::add, value, order, at); }
  T fetch_sub(T value, std::memory_order order, place at = {}) { return modify(operation::subtract, value, order, at); }
  T fetch_and(T value, std::memory_order order, place at = {}) { return modify(operation::bit_and, value, order, at); }
  T fetch_or(T value, std::memory_order order, place at = {}) { return modify(operation::bit_or, value, order, at); }

 private:
  using operation = atomic_word::operation;
  static constexpr auto kind = std::is_pointer_v<T>               ? atomic_word::kind::pointer
                               : std::is_same_v<T, std::uint32_t> ? atomic_word::kind::of_32_bits
                                                                  : atomic_word::kind::other;

  static std::uint64_t pack(T value) { return (std::uint64_t)value; }
  static T unpack(std::uint64_t bits) { return (T)bits; }

  T modify(operation how, T operand, std::memory_order order, const place& at) {
    return unpack(word_.modify(how, pack(operand), order, at));
  }

  atomic_word word_;
};

}  // namespace model
