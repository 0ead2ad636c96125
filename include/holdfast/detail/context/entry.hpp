// One stay of one thread in one context: what a guard and a lock have in common.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/context/optional_slot.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <holdfast/error.hpp>
#include <utility>

namespace holdfast::inline v0_3::detail {

template <class Backend, class Target>
concept can_enter = requires(status& outcome, const Target& target) {
  { Backend::enter(outcome, target) } -> std::same_as<typename Backend::saved_type>;
};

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
    if (!entered()) return;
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
    Backend::leave(*saved_.get());
  }

  // `outcome` is clear on entry.
  template <class Target>
  void enter(status& outcome, const Target& target) {
    auto saved = Backend::enter(outcome, target);
    if (!outcome.ok()) return;
    saved_.fill(std::move(saved));
    thread_ = sync::thread_id();
    open_ = &sync::per_thread<open_entries>();
    position_ = ++open_->count;
  }

  [[nodiscard]] bool entered() const noexcept { return saved_.get() != nullptr; }

 private:
  optional_slot<typename Backend::saved_type> saved_;
  std::uintptr_t thread_ = 0;
  open_entries* open_ = nullptr;
  std::size_t position_ = 0;
};

}  // namespace holdfast::inline v0_3::detail
