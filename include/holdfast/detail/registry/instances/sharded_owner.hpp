// A sharded reference count: owners of one value whose copies, made on different threads, write different cache lines.
//
// Each shard is a shared_ptr with a count of its own, whose deleter holds one reference to the value. The shards end
// with their record. So the value still ends as soon as its entry and the last copy from any shard have.
//
// Every part has cache lines of its own. Otherwise the allocator would put it beside the very products that other
// threads make and destroy.
#pragma once

#include <cstddef>
#include <holdfast/detail/cell/domain.hpp>
#include <holdfast/detail/common/module_function.hpp>
#include <holdfast/detail/registry/lazy.hpp>
#include <memory>

namespace holdfast::inline v0_3::detail {

using value_owner = std::shared_ptr<const void>;

// A count points at the code that made it, so this is called in a module that outlasts the entry.
HOLDFAST_DETAIL_MODULE_LOCAL inline value_owner make_shard(const value_owner& value) {
  struct alignas(cache_line) keeper {
    void operator()(const void* /*value*/) noexcept { held.reset(); }
    value_owner held;
  };
  return {value.get(), keeper{value}};
}

using shard_maker = module_function<decltype(&make_shard)>;

// It is one null pointer until it is used.
class sharded_owner {
 public:
  // Every call gives the same `value`. `maker()` gives a shard_maker. Throws std::bad_alloc only for a new shard.
  template <class Maker>
  HOLDFAST_DETAIL_FAST_PATH const value_owner& for_this_thread(const value_owner& value, Maker maker) const {
    const shards& all = shards_.get([] { return shards(); });
    const auto make = [&value, maker] { return shard{{}, maker()(value), {}}; };
    return all.held[thread_number() % shard_count].get(make).held;
  }

 private:
  enum : std::size_t { shard_count = 32 };

  template <class T>
  struct padded {
    char before[cache_line];
    T held;
    char after[cache_line];
  };

  using shard = padded<value_owner>;
  using shards = padded<lazy<shard>[shard_count]>;

  lazy<shards> shards_;
};

}  // namespace holdfast::inline v0_3::detail
