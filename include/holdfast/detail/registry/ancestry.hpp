// The layers of an overlay's parent, its parent, and so on.
#pragma once

#include <cstddef>
#include <holdfast/detail/registry/layer.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace holdfast::detail {

// The first few take no allocation, and are held as the overlay's own layer is. The others are counted.
template <class Hold>
class ancestry {
 public:
  // Not defaulted, because value-initialising would then clear the whole object first.
  ancestry() noexcept {}  // NOLINT(modernize-use-equals-default)

  template <class Take>
  HOLDFAST_DETAIL_FAST_PATH void push_back(Take take) {
    if (size_ < inline_count) {
      layers_[size_] = static_cast<const layer*>(holds_[size_].emplace(std::in_place_t{}, take).hold.get());
    } else {
      others_.push_back(layer_ref::share(static_cast<const layer*>(take().get())));
    }
    ++size_;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  const layer& operator[](std::size_t index) const noexcept {
    return index < inline_count ? *layers_[index] : *others_[index - inline_count].get();
  }

  // Of these together with the overlay's own layer.
  lazy<record_list> merged;
  lazy_count visible_count;

 private:
  enum : std::size_t { inline_count = 3 };

  // Builds a Hold where it stays: moving a pin, and ending the empty one, costs as much as taking it.
  struct placed {
    template <class Take>
    placed(std::in_place_t /*tag*/, Take& take) : hold(take()) {}

    Hold hold;
  };

  std::vector<layer_ref> others_;
  std::optional<placed> holds_[inline_count];
  const layer* layers_[inline_count]{};
  std::size_t size_ = 0;
};

}  // namespace holdfast::detail
