// Threads for tests and benchmarks. std::jthread is missing from libc++ 19.
#pragma once

#include <atomic>
#include <thread>
#include <utility>
#include <vector>

namespace support {

class joining_thread : public std::thread {
 public:
  using std::thread::thread;
  joining_thread(joining_thread&&) noexcept = default;
  ~joining_thread() {
    if (joinable()) join();
  }
};

// The test's time-out ends a wait that never comes true.
template <class Condition>
void wait_until(Condition condition) {
  while (!condition()) std::this_thread::yield();
}

// As std::latch, but it only yields, so tests rest on no waiting code but the library's.
class latch {
 public:
  explicit latch(int count = 1) : count_(count) {}
  void count_down() { --count_; }
  [[nodiscard]] bool try_wait() const { return count_ <= 0; }
  void wait() const {
    wait_until([this] { return try_wait(); });
  }
  void arrive_and_wait() {
    count_down();
    wait();
  }

 private:
  std::atomic<int> count_;
};

// Starts body(0) ... body(count - 1) together, and joins them.
template <class Body>
void run_threads(int count, Body body) {
  latch start{count};
  std::vector<joining_thread> threads;
  threads.reserve(static_cast<std::size_t>(count));
  for (int index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      start.arrive_and_wait();
      body(index);
    });
  }
}

template <class Work>
auto on_another_thread(Work work) {
  decltype(work()) result{};
  joining_thread{[&] { result = work(); }}.join();
  return result;
}

}  // namespace support
