// The layers of an overlay's parent, its parent, and so on.
#pragma once

#include <cstddef>
#include <holdfast/detail/registry/layer.hpp>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

// The nearest few layers are stored inline, each in a Hold like that of the overlay's own layer. Farther ones are kept
// by counted references in a vector.
template <class Hold>
class ancestry {
 public:
  // Not defaulted, because value-initialising would then clear the whole object first.
  ancestry() noexcept {}  // NOLINT(modernize-use-equals-default)

  ancestry(const ancestry& other) : others_(other.others_) { take_holds_of(other); }
  ancestry(ancestry&& other) noexcept : merged(std::move(other.merged)), others_(std::move(other.others_)) {
    take_holds_of(std::move(other));
  }
  ancestry& operator=(ancestry other) noexcept {
    std::destroy_at(this);
    std::construct_at(this, std::move(other));
    return *this;
  }

  // Not inlined, so that a view of a plain registry stays small.
  HOLDFAST_DETAIL_SLOW_PATH ~ancestry() {
    for (std::size_t index = 0; index < held_; ++index) holds_[index].hold.~Hold();
  }

  // `take()` gives the Hold, which is built where it stays: moving a pin costs as much as taking it.
  template <class Take>
  HOLDFAST_DETAIL_FAST_PATH void push_back(Take take) {
    if (HOLDFAST_DETAIL_LIKELY(held_ < inline_count)) {
      ::new (&holds_[held_].hold) Hold(take());
      ++held_;
    } else {
      push_counted(take);
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return held_ + others_.size(); }

  const layer& operator[](std::size_t index) const noexcept {
    return index < inline_count ? *static_cast<const layer*>(holds_[index].hold.get())
                                : *others_[index - inline_count].get();
  }

  // The sorted list of the visible records, of these layers together with the overlay's own.
  lazy<record_list> merged;

 private:
  enum : std::size_t { inline_count = 3 };

  union place {
    place() noexcept {}  // NOLINT(modernize-use-equals-default)
    ~place() {}          // NOLINT(modernize-use-equals-default)

    Hold hold;
  };

  template <class Take>
  HOLDFAST_DETAIL_SLOW_PATH void push_counted(Take take) {
    others_.push_back(layer_ref::share(static_cast<const layer*>(take().get())));
  }

  template <class Other>
  void take_holds_of(Other&& other) noexcept {
    using source = std::conditional_t<std::is_lvalue_reference_v<Other>, const Hold&, Hold&&>;
    for (; held_ < other.held_; ++held_)
      ::new (&holds_[held_].hold) Hold(static_cast<source>(other.holds_[held_].hold));
  }

  std::vector<layer_ref> others_;
  place holds_[inline_count];
  std::size_t held_ = 0;  // How many places are in use.
};

}  // namespace holdfast::inline v0_3::detail
