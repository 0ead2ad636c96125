// A small coroutine type and a manual executor for the tests of async_keyed_mutex.
#pragma once

#include <gtest/gtest.h>

#include <coroutine>
#include <deque>
#include <exception>
#include <functional>
#include <holdfast/async_keyed_mutex.hpp>
#include <string>
#include <support/errors.hpp>
#include <support/threads.hpp>
#include <utility>

using holdfast::each;
using holdfast::shared;
using support::raises;

using async_pool = holdfast::async_keyed_mutex<int>;

// It starts at once, and is destroyed with its owner, finished or not.
class task {
 public:
  struct promise_type {
    task get_return_object() { return task{std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { failure = std::current_exception(); }
    std::exception_ptr failure;
  };

  task(task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  ~task() { destroy(); }

  [[nodiscard]] bool done() const { return handle_.done(); }
  [[nodiscard]] bool failed() const { return handle_.promise().failure != nullptr; }
  void destroy() {
    if (handle_) std::exchange(handle_, nullptr).destroy();
  }

 private:
  explicit task(std::coroutine_handle<promise_type> handle) : handle_(handle) {}
  std::coroutine_handle<promise_type> handle_;
};

template <class Request, class Result>
task await_into(Request request, Result& result) {
  result = co_await request;
}

struct manual_executor {
  auto poster() {
    return [this](std::function<void()> posted) { tasks.push_back(std::move(posted)); };
  }
  void run() {
    for (; !tasks.empty(); tasks.pop_front()) tasks.front()();
  }
  std::deque<std::function<void()>> tasks;
};

// A callback that keeps its guard.
template <class Guard>
auto keep_in(Guard& kept) {
  return [&kept](Guard guard) { kept = std::move(guard); };
}

// What `work` writes to stderr.
template <class Work>
std::string printed_by(Work work) {
  testing::internal::CaptureStderr();
  work();
  return testing::internal::GetCapturedStderr();
}

// Every test ends with the pool's own check that nothing is held or awaited.
struct with_async_pool : testing::Test {
  async_pool pool;
};
