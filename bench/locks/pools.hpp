// holdfast's pools and their rivals behind one interface: with(work, keys...) runs `work` with the keys locked.
// Every rival but OpenCV, whose pool is fixed, has holdfast's 256 stripes, padding and hash.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <holdfast/keyed_mutex.hpp>
#include <holdfast/striped_mutex.hpp>
#include <mutex>
#include <shared_mutex>
#include <tuple>

#if HOLDFAST_BENCH_ABSEIL
#include <absl/synchronization/mutex.h>
#endif
#if HOLDFAST_BENCH_NSYNC
#include <nsync_mu.h>
#endif
#if HOLDFAST_BENCH_TBB
#include <oneapi/tbb/mutex.h>
#include <oneapi/tbb/rw_mutex.h>
#include <oneapi/tbb/spin_mutex.h>
#endif
#if HOLDFAST_BENCH_FOLLY
#include <folly/SharedMutex.h>
#endif
#if HOLDFAST_BENCH_OPENCV
#include <opencv2/core/mat.hpp>
#endif

namespace bench {

constexpr std::size_t key_count = 4096;

#if HOLDFAST_BENCH_OPENCV
struct object : cv::UMatData {
  object() : cv::UMatData(nullptr) {}
};
#else
struct object {
  char bytes[104];
};
#endif

template <std::size_t Count>
using key_set = std::array<object*, Count>;

template <class Pool>
struct holdfast_pool {
  template <class Key, std::size_t Count>
  void with(const std::array<Key, Count>& keys, auto work) {
    if constexpr (Count > 16) {
      const auto guard = pool.lock(holdfast::each(keys));
      work();
    } else {
      const auto guard = std::apply([this](auto... key) { return pool.lock(key...); }, keys);
      work();
    }
  }
  void with_shared(object* key, auto work) {
    const auto guard = pool.lock_shared(key);
    work();
  }
  Pool pool;
};

template <class Mutex>
struct padded_stripes {
  static std::size_t index_of(auto key) { return holdfast::striped_mutex<>::stripe_of(key); }
  Mutex& at(std::size_t index, auto /*key*/) { return stripes[index].mutex; }

  struct alignas(64) stripe {
    Mutex mutex;
  };
  stripe stripes[256];
};

// What a careful engineer writes by hand: lower stripe first, each once, and no branch on which is lower.
template <class Stripes>
struct ordered_pool : Stripes {
  void with(const key_set<1>& keys, auto work) {
    const std::lock_guard guard{this->at(this->index_of(keys[0]), keys[0])};
    work();
  }

  template <class Key>
  void with(const std::array<Key, 2>& keys, auto work) {
    const std::size_t a = this->index_of(keys[0]);
    const std::size_t b = this->index_of(keys[1]);
    const std::size_t lower = std::min(a, b);
    const std::size_t lower_key = b < a ? 1 : 0;
    const std::lock_guard first{this->at(lower, keys[lower_key])};
    if (a == b) return work();
    const std::lock_guard second{this->at(a ^ b ^ lower, keys[1 - lower_key])};
    work();
  }

  void with(const key_set<3>& keys, auto work) {
    const std::size_t a = this->index_of(keys[0]);
    const std::size_t b = this->index_of(keys[1]);
    const std::size_t c = this->index_of(keys[2]);
    const std::size_t low = std::min(std::min(a, b), c);
    const std::size_t high = std::max(std::max(a, b), c);
    const std::size_t middle = a ^ b ^ c ^ low ^ high;
    this->stripes[low].mutex.lock();
    if (middle != low) this->stripes[middle].mutex.lock();
    if (high != middle) this->stripes[high].mutex.lock();
    work();
    this->stripes[low].mutex.unlock();
    if (middle != low) this->stripes[middle].mutex.unlock();
    if (high != middle) this->stripes[high].mutex.unlock();
  }

  // A bitmap orders the stripes and drops repeats, with no sort.
  template <std::size_t Count>
    requires(Count > 3)
  void with(const key_set<Count>& keys, auto work) {
    std::uint64_t wanted[4] = {};
    for (object* const key : keys) wanted[this->index_of(key) / 64] |= std::uint64_t{1} << this->index_of(key) % 64;
    std::size_t order[Count];
    std::size_t* end = order;
    for (std::size_t word = 0; word < 4; ++word) {
      for (std::uint64_t rest = wanted[word]; rest != 0; rest &= rest - 1) {
        *end++ = word * 64 + static_cast<std::size_t>(std::countr_zero(rest));
      }
    }
    std::for_each(order, end, [this](std::size_t index) { this->stripes[index].mutex.lock(); });
    work();
    std::for_each(order, end, [this](std::size_t index) { this->stripes[index].mutex.unlock(); });
  }

  void with_shared(object* key, auto work) {
    const std::shared_lock guard{this->at(this->index_of(key), key)};
    work();
  }
};

template <class Mutex>
using pool_of = ordered_pool<padded_stripes<Mutex>>;

struct scoped_lock_pool : padded_stripes<std::mutex> {
  void with(const key_set<2>& keys, auto work) {
    std::mutex& a = stripes[index_of(keys[0])].mutex;
    std::mutex& b = stripes[index_of(keys[1])].mutex;
    if (&a == &b) {
      const std::scoped_lock guard{a};
      work();
    } else {
      const std::scoped_lock guard{a, b};
      work();
    }
  }
};

// The floor: it never sleeps, so it is only run on one thread.
struct bare_spin_lock {
  void lock() {
    while (held.exchange(true, std::memory_order_acquire)) {
      while (held.load(std::memory_order_relaxed)) holdfast::detail::sync::pause();
    }
  }
  void unlock() { held.store(false, std::memory_order_release); }
  std::atomic<bool> held{false};
};

#if HOLDFAST_BENCH_ABSEIL
struct abseil_mutex {
  // Debian's build leaves it on; a production build has it off.
  abseil_mutex() { absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore); }
  void lock() { mutex.Lock(); }
  void unlock() { mutex.Unlock(); }
  void lock_shared() { mutex.ReaderLock(); }
  void unlock_shared() { mutex.ReaderUnlock(); }
  absl::Mutex mutex;
};
#endif

#if HOLDFAST_BENCH_NSYNC
struct nsync_mutex {
  void lock() { nsync::nsync_mu_lock(&mutex); }
  void unlock() { nsync::nsync_mu_unlock(&mutex); }
  void lock_shared() { nsync::nsync_mu_rlock(&mutex); }
  void unlock_shared() { nsync::nsync_mu_runlock(&mutex); }
  nsync::nsync_mu mutex{};
};
#endif

#if HOLDFAST_BENCH_OPENCV
// UMatData::lock() takes one of 31 mutexes, by address.
struct opencv_stripes {
  static std::size_t index_of(object* key) { return reinterpret_cast<std::uintptr_t>(key) % 31; }
  static cv::UMatData& at(std::size_t /*index*/, object* key) { return *key; }
};
#endif

}  // namespace bench
