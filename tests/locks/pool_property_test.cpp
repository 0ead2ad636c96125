// Random call sequences on one thread, against a list of what each live guard asked for.
#include <algorithm>
#include <map>
#include <random>
#include <vector>

#include "pools.hpp"

namespace {

constexpr int model_keys = 7;
enum model_mode { not_held, for_reading, for_writing };
using model_request = std::map<int, model_mode>;

// `unit_of` says which keys block each other: those of one stripe, or in a keyed pool only equal ones.
template <class Pool, class UnitOf>
class pool_model {
 public:
  pool_model(Pool& pool, UnitOf unit_of, bool refuses_nesting, bool is_reentrant, unsigned seed)
      : pool_(pool), unit_of_(unit_of), refuses_nesting_(refuses_nesting), is_reentrant_(is_reentrant), random_(seed) {}

  void step() {
    if (!live_.empty() && random_() % 5 < 2) {
      live_.erase(live_.begin() + static_cast<std::ptrdiff_t>(random_() % live_.size()));
    } else {
      call();
    }
    std::erase_if(units_, [&](const auto& unit) {
      for (int key = 0; key < model_keys; ++key) {
        if (unit_of_(key) == unit.first && mode_of(key) != not_held) return false;
      }
      return true;
    });
    for (int key = 0; key < model_keys; ++key) ASSERT_EQ(pool_.holds(key), mode_of(key) != not_held) << key;
    if (random_() % 4 == 0) joining_thread{[&] { check_from_outside(); }}.join();
  }

 private:
  void call() {
    std::vector<int> keys[3];
    model_request request;
    for (auto count = random_() % 4; count > 0; --count) {
      const int key = static_cast<int>(random_() % model_keys);
      const model_mode mode = random_() % 2 == 0 ? for_reading : for_writing;
      keys[mode].push_back(key);
      request[key] = std::max(request[key], mode);
    }
    const auto reads = shared(each(keys[for_reading]));
    const auto writes = each(keys[for_writing]);
    const bool may_wait = random_() % 2 == 0;

    const bool covered = std::ranges::all_of(request, [&](auto asked) { return mode_of(asked.first) >= asked.second; });
    const bool is_barred = !is_reentrant_ && std::ranges::any_of(request, [&](auto asked) {
      return mode_of(asked.first) != not_held && std::max(mode_of(asked.first), asked.second) == for_writing;
    });
    if (may_wait && (is_barred || (refuses_nesting_ && !units_.empty() && !covered))) {
      ASSERT_TRUE(raises(errc::nested_lock, [&] { return pool_.lock(reads, writes); }));
      return;
    }
    const bool upgrades_a_stripe = refuses_nesting_ && std::ranges::any_of(request, [&](auto asked) {
                                     return asked.second == for_writing && unit_mode(asked.first) == for_reading;
                                   });
    auto guard = may_wait ? pool_.lock(reads, writes) : pool_.try_lock(writes, reads);
    ASSERT_EQ(guard.owns_lock(), !upgrades_a_stripe && !is_barred);
    if (!guard) return;
    for (const auto& [key, mode] : request) units_[unit_of_(key)] = std::max(unit_mode(key), mode);
    live_.emplace_back(std::move(guard), request);
  }

  // A stripe keeps its strongest mode until it is released; an exact key does not.
  void check_from_outside() {
    for (int key = 0; key < model_keys; ++key) {
      const model_mode mode = refuses_nesting_ ? unit_mode(key) : mode_of(key);
      EXPECT_EQ(pool_.try_lock(key).owns_lock(), mode == not_held) << key;
      EXPECT_EQ(pool_.try_lock_shared(key).owns_lock(), mode != for_writing) << key;
    }
  }

  [[nodiscard]] model_mode mode_of(int key) const {
    model_mode mode = not_held;
    for (const auto& [guard, request] : live_) {
      if (request.contains(key)) mode = std::max(mode, request.at(key));
    }
    return mode;
  }

  [[nodiscard]] model_mode unit_mode(int key) const {
    return units_.contains(unit_of_(key)) ? units_.at(unit_of_(key)) : not_held;
  }

  Pool& pool_;
  UnitOf unit_of_;
  bool refuses_nesting_;
  bool is_reentrant_;
  std::mt19937 random_;
  std::vector<std::pair<typename Pool::guard, model_request>> live_;
  std::map<std::size_t, model_mode> units_;
};

template <class Pool, class UnitOf>
void check_against_model(UnitOf unit_of, bool refuses_nesting) {
  for (unsigned seed = 1; seed <= 120 && !testing::Test::HasFailure(); ++seed) {
    const bool is_reentrant = seed % 2 == 0;
    Pool pool{is_reentrant ? with_reentry : holdfast::pool_options{}};
    SCOPED_TRACE(seed);
    pool_model model{pool, unit_of, refuses_nesting, is_reentrant, seed};
    for (int step = 0; step < 25; ++step) model.step();
  }
}

}  // namespace

TEST(PoolProperty, StripedPoolFollowsTheModel) {
  using pool = holdfast::striped_shared_mutex<3>;
  check_against_model<pool>([](int key) { return pool::stripe_of(key); }, true);
}

TEST(PoolProperty, KeyedPoolFollowsTheModel) {
  const auto itself = [](int key) { return static_cast<std::size_t>(key); };
  check_against_model<keyed>(itself, false);
  check_against_model<colliding>(itself, false);
}
