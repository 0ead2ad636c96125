// clang-tidy, with the setting from the manual, must flag the blocking guards here and not the asynchronous one.
#include <coroutine>
#include <holdfast/async_keyed_mutex.hpp>
#include <holdfast/keyed_mutex.hpp>
#include <holdfast/striped_mutex.hpp>

struct job {
  struct promise_type {
    job get_return_object();
    std::suspend_never initial_suspend();
    std::suspend_never final_suspend() noexcept;
    void return_void();
    void unhandled_exception();
  };
};

job hold_all(holdfast::striped_mutex<>& striped, holdfast::keyed_mutex<int>& keyed,
             holdfast::async_keyed_mutex<int>& async) {
  auto striped_guard = striped.lock(1);
  const holdfast::keyed_mutex<int>::guard keyed_guard = keyed.lock(1);
  auto async_guard = async.try_lock(1);
  co_await std::suspend_always{};
}
