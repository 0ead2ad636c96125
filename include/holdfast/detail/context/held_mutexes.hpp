// A few recursive mutexes, taken in address order so that two such sets cannot deadlock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace holdfast::inline v0_3::detail {

// They are kept inline, so that a lock allocates nothing.
constexpr std::size_t most_context_mutexes = 16;

template <class Mutex>
class held_mutexes {
 public:
  held_mutexes() noexcept {}  // NOLINT(modernize-use-equals-default): that could zero the array on every lock
  held_mutexes(const held_mutexes&) = delete;
  held_mutexes& operator=(const held_mutexes&) = delete;
  ~held_mutexes() { unlock(); }

  // A mutex that is named twice is simply taken twice.
  void lock(std::initializer_list<Mutex*> mutexes) noexcept {
    for (Mutex* const mutex : mutexes) {
      std::size_t place = count_++;
      for (; place > 0 && address(held_[place - 1]) > address(mutex); --place) held_[place] = held_[place - 1];
      held_[place] = mutex;
    }
    for (std::size_t index = 0; index < count_; ++index) held_[index]->lock();
  }

  void unlock() noexcept {
    while (count_ > 0) held_[--count_]->unlock();
  }

 private:
  static std::uintptr_t address(const Mutex* mutex) noexcept { return reinterpret_cast<std::uintptr_t>(mutex); }

  std::size_t count_ = 0;
  Mutex* held_[most_context_mutexes];
};

}  // namespace holdfast::inline v0_3::detail
