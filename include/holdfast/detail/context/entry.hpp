// What a guard or a lock holds for its scope: the context that it entered, and a lock its mutexes too.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <holdfast/error.hpp>
#include <initializer_list>
#include <optional>
#include <utility>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

template <class Backend, class Target>
concept can_enter = requires(status& outcome, const Target& target) {
  { Backend::enter(outcome, target) } -> std::same_as<typename Backend::saved_type>;
};

// Stands in a class's constraint, after the concept, to put the advice into the first error.
template <class Backend>
constexpr bool refuse_backend() {
  static_assert(sizeof(Backend*) == 0,
                "this is not a context_backend: give it the types context_type and saved_type, a static saved_type "
                "enter(status&, const context_type&) and a static noexcept leave(saved_type&)");
  return false;
}

// Only catches misuse, so nothing goes wrong because each module counts its own.
struct open_entries {
  std::size_t count = 0;
};

template <class Backend>
class context_entry {
 public:
  context_entry() = default;
  context_entry(const context_entry&) = delete;
  context_entry& operator=(const context_entry&) = delete;

  ~context_entry() {
    if (!saved_.has_value()) return;
    // The thread first: `open_` belongs to the thread that entered, which may be gone.
    if (thread_ != sync::thread_id()) {
      abort_with(
          "a context guard or lock ended on another thread than the one that made it. A context is current on one "
          "thread: end the guard before a co_await or a hand-over, and make a new one afterwards");
    }
    if (open_->count-- != position_) {
      abort_with(
          "context guards or locks ended out of order. They must end in the reverse of the order they were made in: "
          "make them local variables, and keep the context itself as a member");
    }
    Backend::leave(*saved_);
  }

  // `outcome` is clear on entry.
  template <class Target>
  void enter(status& outcome, const Target& target) {
    auto saved = Backend::enter(outcome, target);
    if (!outcome.ok()) return;
    saved_.emplace(std::move(saved));
    thread_ = sync::thread_id();
    open_ = &sync::per_thread<open_entries>();
    position_ = ++open_->count;
  }

  [[nodiscard]] bool entered() const noexcept { return saved_.has_value(); }

 private:
  std::optional<typename Backend::saved_type> saved_;
  std::uintptr_t thread_ = 0;
  open_entries* open_ = nullptr;
  std::size_t position_ = 0;
};

// A lock keeps its mutexes inline, so that it allocates nothing.
constexpr std::size_t most_context_mutexes = 16;

// A few recursive mutexes, taken in address order so that two such sets cannot deadlock.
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
HOLDFAST_DETAIL_END_FALSE_WARNINGS
