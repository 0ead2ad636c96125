// The pools that the typed tests run on, and ways to see what another thread sees.
#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <cstddef>
#include <holdfast/keyed_mutex.hpp>
#include <holdfast/striped_mutex.hpp>
#include <support/blocked.hpp>
#include <support/errors.hpp>
#include <support/threads.hpp>

using namespace std::chrono_literals;
using holdfast::each;
using holdfast::errc;
using holdfast::shared;
using support::blocked_thread;
using support::joining_thread;
using support::latch;
using support::on_another_thread;
using support::raises;
using support::run_threads;

struct equal_hashes {
  std::size_t operator()(int /*key*/) const { return 7; }
};

// A pool treats a derived type as it does any stripe of the user's.
struct users_mutex : holdfast::shared_mutex {};

using users_stripes = holdfast::striped_mutex<256, users_mutex>;
using striped = holdfast::striped_shared_mutex<>;
using keyed = holdfast::keyed_mutex<int>;
using colliding = holdfast::keyed_mutex<int, equal_hashes>;

template <class Pool>
struct with_pool : testing::Test {
  Pool pool;
};

inline constexpr holdfast::pool_options with_reentry{.reentrant = true};

template <class Pool, class Key>
bool others_can_write(Pool& pool, const Key& key) {
  return on_another_thread([&] { return pool.try_lock(key).owns_lock(); });
}

template <class Pool, class Key>
bool others_can_read(Pool& pool, const Key& key) {
  return on_another_thread([&] { return pool.try_lock_shared(key).owns_lock(); });
}

// The `skip`th positive integer on a stripe.
template <class Pool>
int key_on_stripe(const Pool& pool, std::size_t stripe, int skip = 0) {
  for (int key = 1;; ++key) {
    if (pool.stripe_of(key) == stripe && skip-- == 0) return key;
  }
}

// Holds what `lock` returns on a thread of its own, until it is destroyed.
class other_holder {
 public:
  template <class Lock>
  explicit other_holder(Lock lock)
      : thread_([this, lock] {
          const auto guard = lock();
          held_.count_down();
          done_.wait();
        }) {
    held_.wait();
  }
  ~other_holder() { done_.count_down(); }

 private:
  latch held_;
  latch done_;
  joining_thread thread_;
};
