#include "module.hpp"

namespace other_module {
namespace {

template <class Pool>
std::error_code outcome_of_locking(Pool& pool, int key) {
  try {
    pool.lock(key).unlock();
    return {};
  } catch (const holdfast::error& error) {
    return error.code();
  }
}

}  // namespace

holdfast::striped_mutex<>& own_pool() {
  static constinit holdfast::striped_mutex<> pool{holdfast::pool_options{.reentrant = true}};
  return pool;
}

holdfast::striped_mutex<>::guard lock(holdfast::striped_mutex<>& pool, int key) { return pool.lock(key); }
std::error_code lock_and_unlock(holdfast::striped_mutex<>& pool, int key) { return outcome_of_locking(pool, key); }
std::error_code lock_and_unlock(holdfast::keyed_mutex<int>& pool, int key) { return outcome_of_locking(pool, key); }

const void* address_of_inline_pool() { return &inline_pool; }

counter& own_counter() {
  static constinit counter kept;
  return kept;
}

void increment(counter& incremented) {
  incremented.value.with([](int& value) { ++value; });
}

}  // namespace other_module
