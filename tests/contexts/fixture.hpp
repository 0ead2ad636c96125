// What the tests on the simulated driver share.
#pragma once

#include <gtest/gtest.h>

#include <holdfast/cuda.hpp>
#include <initializer_list>
#include <simulated_driver/driver_calls.hpp>
#include <simulated_driver/simulator.hpp>
#include <string>
#include <string_view>
#include <support/allocations.hpp>
#include <support/errors.hpp>
#include <support/threads.hpp>
#include <support/unloading.hpp>

namespace cuda = holdfast::cuda;
namespace simulated = holdfast::simulated_cuda;

inline const simulator::controls& sim() { return simulator::load(); }

using holdfast::simulated_cuda::fail_next;

template <class Work>
long driver_calls_in(Work work) {
  const long before = sim().calls(nullptr);
  work();
  return sim().calls(nullptr) - before;
}

template <class Work>
testing::AssertionResult raises_result(int result, const Work& work,
                                       std::initializer_list<std::string_view> phrases = {}) {
  return support::raises(holdfast::detail::cu::code_of(result), work, phrases);
}

// A temporary guard or lock cannot be tested directly.
template <class Guard>
bool entered(const Guard& guard) {
  return static_cast<bool>(guard);
}

template <class Work>
std::string printed_by(Work work) {
  testing::internal::CaptureStderr();
  work();
  return testing::internal::GetCapturedStderr();
}

template <class Work>
testing::AssertionResult prints_one_line(Work work, std::initializer_list<std::string_view> phrases) {
  const std::string text = printed_by(work);
  bool matches = text.starts_with("holdfast: ") && text.find('\n') + 1 == text.size();
  for (const std::string_view phrase : phrases) matches = matches && text.find(phrase) != std::string::npos;
  return testing::AssertionResult{matches} << "it printed: " << text;
}

template <class Mutex>
bool is_free(Mutex& mutex) {
  return support::on_another_thread([&] {
    const bool taken = mutex.try_lock();
    if (taken) mutex.unlock();
    return taken;
  });
}

// It goes when its context does.
inline CUstream stream_in(const cuda::context& context) {
  const cuda::context_guard guard{context};
  CUstream stream = nullptr;
  EXPECT_EQ(driver::create_stream(&stream, 0), 0);
  return stream;
}

inline CUdeviceptr memory_in(const cuda::context& context) {
  const cuda::context_guard guard{context};
  CUdeviceptr memory = 0;
  EXPECT_EQ(driver::allocate(&memory, 64), 0);
  return memory;
}

using owned_stream = cuda::owned<CUstream>;

inline owned_stream own_a_stream(const cuda::context& context) {
  return {context, stream_in(context), driver::destroy_stream};
}

inline cuda::owned<CUdeviceptr> own_memory(const cuda::context& context) {
  return {context, memory_in(context), driver::deallocate};
}

// What the test has leaked so far, as text, so that a failure shows it.
inline std::string leaked_resources() { return to_string(simulated::leaks()); }

// Every test has two contexts, and must leave the thread's stack empty and the tripwires untouched.
class on_simulator : public testing::Test {
 protected:
  on_simulator() { simulated::forget_leaks(); }
  ~on_simulator() override {
    EXPECT_EQ(controls_.stack_depth(), 0);
    EXPECT_EQ(controls_.tripwire_calls(), 0);
  }

  const simulator::controls& controls_ = sim();
  const cuda::context a = cuda::context::create(0);
  const cuda::context b = cuda::context::create(1);
  holdfast::status outcome;
};
