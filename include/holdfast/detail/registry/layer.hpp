// A layer is one published version of one registry's own entries. A reader holds one of each registry in its chain.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/cell/core.hpp>
#include <holdfast/detail/registry/lazy.hpp>
#include <holdfast/detail/registry/table/table.hpp>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

using record_list = std::vector<const record*>;

class layer : public cell_version {
 public:
  layer(table its_records, std::uint64_t its_generation) noexcept
      : cell_version([](const cell_version* ended) noexcept { delete static_cast<const layer*>(ended); }),
        records(std::move(its_records)),
        generation(its_generation) {}

  // Iterators need this list for random access. It is cached, so this may be called only once the layer is published.
  [[nodiscard]] const record_list& sorted() const {
    return sorted_.get([this] {
      record_list list;
      list.reserve(records.size());
      records.tree().for_each([&](const record& each) { list.push_back(&each); });
      return new record_list(std::move(list));
    });
  }

  table records;
  std::uint64_t generation;

 private:
  lazy<record_list> sorted_;
};

using layer_ref = counted_ref<layer>;

// The most registries in one chain of overlays, the root included. A read may visit each, and destructors recurse.
constexpr std::size_t most_layers = 64;

// What readers need of a registry: the cell of its own layer, and its parent.
struct layer_source {
  explicit layer_source(std::shared_ptr<const layer_source> its_parent) noexcept
      : parent(std::move(its_parent)), cell(parent != nullptr ? &parent->cell.wakes() : nullptr) {}

  // A Hold keeps a layer alive: a cell_pin in a view, a layer_ref in a snapshot. `source` may be null.
  template <class Hold>
  HOLDFAST_DETAIL_FAST_PATH static Hold hold(const layer_source* source, std::size_t level) {
    if (source == nullptr) return {};
    if constexpr (std::is_same_v<Hold, cell_pin>) {
      return source->cell.read(level);
    } else {
      return layer_ref::share(static_cast<const layer*>(source->cell.read().get()));
    }
  }

  // Whether the first `count` layers are the current ones of this registry and its ancestors.
  template <class Layers>
  [[nodiscard]] bool has_current(const Layers& layers, std::size_t count) const noexcept {
    std::size_t level = 0;
    for (const layer_source* each = this; each != nullptr; each = each->parent.get(), ++level) {
      if (level == count || !each->cell.is_current(layers[level])) return false;
    }
    return true;
  }

  std::shared_ptr<const layer_source> parent;
  cell_core cell;
  std::size_t depth = parent != nullptr ? parent->depth + 1 : 1;
};

// The layers of an overlay's parent, its parent, and so on. The nearest three are in Holds like that of the overlay's
// own layer, so that a view of an ordinary overlay allocates nothing and writes no shared memory.
template <class Hold>
class ancestry {
 public:
  HOLDFAST_DETAIL_FAST_PATH explicit ancestry(const layer_source* parent)
      : size_(parent->depth), near_{take(parent, 1), take(parent, 2), take(parent, 3)} {
    if (parent != nullptr) far_ = take_far(parent);
  }

  ancestry(const ancestry&) = default;
  ancestry(ancestry&&) noexcept = default;
  ancestry& operator=(const ancestry&) = default;
  ancestry& operator=(ancestry&&) noexcept = default;
  // Not inlined, so that a view of a plain registry stays small.
  HOLDFAST_DETAIL_SLOW_PATH ~ancestry() = default;

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  const layer& operator[](std::size_t at) const noexcept {
    return at < near_count ? *static_cast<const layer*>(near_[at].get()) : *far_->held[at - near_count].get();
  }

  // The sorted list of the visible records, of these layers together with the overlay's own.
  lazy<record_list> merged;

 private:
  enum : std::size_t { near_count = 3 };

  struct far_layers : counted<far_layers> {
    far_layers() noexcept = default;

    mutable layer_ref held[most_layers - 1 - near_count];
  };

  // Moves `next` on to its parent.
  HOLDFAST_DETAIL_FAST_PATH static Hold take(const layer_source*& next, std::size_t level) {
    if (next == nullptr) return {};
    return layer_source::hold<Hold>(std::exchange(next, next->parent.get()), level);
  }

  HOLDFAST_DETAIL_SLOW_PATH static counted_ref<far_layers> take_far(const layer_source* next) {
    auto taken = counted_ref<far_layers>::adopt(new far_layers);
    for (layer_ref* place = taken->held; next != nullptr; next = next->parent.get()) {
      *place++ = layer_source::hold<layer_ref>(next, 0);
    }
    return taken;
  }

  std::size_t size_;
  Hold near_[near_count];
  counted_ref<far_layers> far_;
};

}  // namespace holdfast::inline v0_3::detail
