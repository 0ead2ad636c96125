// Threads whose end is unusual: their thread-local storage goes first, or they ran on a fiber. It is a program of its
// own, because the order in which the process creates its thread keys matters.
#include <gtest/gtest.h>

#include <functional>
#include <holdfast/keyed_mutex.hpp>
#include <holdfast/lock_monitor.hpp>
#include <holdfast/snapshot_cell.hpp>
#include <support/threads.hpp>

#if defined(_WIN32)
#include <windows.h>
#endif

namespace {

namespace detail = holdfast::detail;

// What a thread claims on its first use of a cell and of a monitored pool.
class ThreadExit : public testing::Test {
 protected:
  struct claims {
    const detail::reader_record* record = nullptr;
    std::size_t index = 0;
    bool operator==(const claims&) const = default;
  };

  claims use_both() {
    EXPECT_EQ(*cell.read(), 7);
    EXPECT_TRUE(pool.lock(1));
    return {detail::own_reader_record(), detail::sync::per_thread<detail::monitored_thread>().index};
  }

  claims of_a_new_thread() {
    return support::on_another_thread([&] { return use_both(); });
  }

  const holdfast::snapshot_cell<int> cell{7};
  holdfast::lock_monitor monitor;
  holdfast::keyed_mutex<int> pool{holdfast::pool_options{.monitor = &monitor}};
};

#if defined(_WIN32)

TEST_F(ThreadExit, FiberThatAnotherThreadDeletesTakesNothingFromEither) {
  const claims deleter = use_both();
  struct job {
    std::function<void()> work;
    void* caller = nullptr;
  };
  claims owner;
  job first_use{[&] { owner = use_both(); }};
  void* const fiber = ::CreateFiber(
      0,
      [](void* given) {
        static_cast<job*>(given)->work();
        ::SwitchToFiber(static_cast<job*>(given)->caller);
      },
      &first_use);
  support::latch has_run;
  support::latch was_deleted;
  const support::joining_thread runner{[&] {
    first_use.caller = ::ConvertThreadToFiber(nullptr);
    ::SwitchToFiber(fiber);
    has_run.count_down();
    was_deleted.wait();
    EXPECT_EQ(use_both(), owner);
    ::ConvertFiberToThread();
  }};
  has_run.wait();
  ::DeleteFiber(fiber);
  EXPECT_EQ(use_both(), deleter);
  const claims newcomer = of_a_new_thread();
  EXPECT_NE(newcomer.record, owner.record);
  EXPECT_NE(newcomer.index, owner.index);
  EXPECT_EQ(of_a_new_thread(), newcomer);
  was_deleted.count_down();
}

TEST_F(ThreadExit, PreparingForItKeepsTheLastError) {
  use_both();
  support::joining_thread{[&] {
    ::SetLastError(5);
    EXPECT_EQ(*cell.read(), 7);
    EXPECT_EQ(::GetLastError(), 5U);
  }}.join();
}

#else

// Destructors run in the order in which their keys were made. With emulated thread-local storage, that is here the
// storage's own, then this test's, then holdfast's.
TEST_F(ThreadExit, KeyDestructorThatRunsBeforeHoldfastsLeaksNothing) {
  static thread_local volatile int makes_the_storages_key = 0;
  makes_the_storages_key = 1;
  pthread_key_t key{};
  ASSERT_EQ(pthread_key_create(&key, [](void* work) { (*static_cast<std::function<void()>*>(work))(); }), 0);
  const claims first = of_a_new_thread();
  int late_uses = 0;
  std::function<void()> late_use = [&] {
    use_both();
    ++late_uses;
  };
  for (int thread = 0; thread < 10; ++thread) {
    support::joining_thread{[&] {
      EXPECT_EQ(use_both(), first);
      pthread_setspecific(key, &late_use);
    }}.join();
  }
  pthread_key_delete(key);
  EXPECT_EQ(late_uses, 10 * makes_the_storages_key);
}

#endif

}  // namespace
