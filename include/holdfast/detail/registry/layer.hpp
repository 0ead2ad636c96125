// One published version of one registry's own entries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/cell/version.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <holdfast/detail/registry/instances/sharded_owner.hpp>
#include <holdfast/detail/registry/lazy.hpp>
#include <holdfast/detail/registry/table/table.hpp>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

using record_list = std::vector<const record*>;

class layer : public cell_version {
 public:
  layer(table its_records, std::uint64_t its_generation, shard_maker its_shard_maker) noexcept
      : cell_version([](const cell_version* ended) noexcept { delete static_cast<const layer*>(ended); }),
        records(std::move(its_records)),
        generation(its_generation),
        make_shard(its_shard_maker) {}

  // Iterators need this list for random access. It is cached, so this may be called only once the layer is published.
  [[nodiscard]] const record_list& sorted() const {
    return sorted_.get([this] {
      record_list list;
      list.reserve(records.size());
      records.tree().for_each([&](const record& each) { list.push_back(&each); });
      return list;
    });
  }

  table records;
  std::uint64_t generation;
  bool is_draft = false;  // While this is set its records may change, so no answer about it is cached.
  shard_maker make_shard;
  // In an overlay, the last answer of size(): the sum of the ancestors' generations plus one in the high half, and the
  // number of entries that show over those ancestors in the low half. One word needs no ordering.
  mutable sync::atomic<std::uint64_t> last_size{0};

 private:
  lazy<record_list> sorted_;
};

using layer_ref = counted_ref<layer>;

}  // namespace holdfast::inline v0_3::detail
