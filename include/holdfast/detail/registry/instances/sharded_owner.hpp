// A sharded reference count: owners of one value that different threads copy without writing the same cache line.
//
// Each shard has a count of its own, and holds one reference to the value. A sharded_owner holds one count of each of
// its shards, and ends with its record. So the value still ends as soon as its entry and its last instance have.
//
// Every part has cache lines of its own. Otherwise the allocator would put it beside the very products that other
// threads make and destroy.
#pragma once

#include <cstddef>
#include <holdfast/detail/cell/domain.hpp>
#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/registry/lazy.hpp>
#include <memory>
#include <utility>

namespace holdfast::inline v0_3::detail {

using value_owner = std::shared_ptr<const void>;

// It points at no code of the module that made it, so that module may be unloaded.
struct alignas(cache_line) owner_shard : counted<owner_shard> {
  explicit owner_shard(value_owner its_value) noexcept : value(std::move(its_value)) {}

  value_owner value;
};

using shard_ref = counted_ref<owner_shard>;

// It is one null pointer until it is used.
class sharded_owner {
 public:
  // Every call gives the same `value`. Throws std::bad_alloc only for a new shard.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH shard_ref share(const value_owner& value) const {
    const shards& all = shards_.get([] { return new shards; });
    return shard_ref::share(&all.held[thread_number() % shard_count].get([&value] { return new owner_shard{value}; }));
  }

 private:
  enum : std::size_t { shard_count = 32 };

  struct release {
    void operator()(const owner_shard* shard) const noexcept { shard->release(); }
  };

  struct alignas(cache_line) shards {
    lazy<owner_shard, release> held[shard_count];
  };

  lazy<shards> shards_;
};

}  // namespace holdfast::inline v0_3::detail
