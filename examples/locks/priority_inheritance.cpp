// A striped pool whose stripes inherit priority, for real-time threads: while a thread waits for a stripe, the holder
// runs at the waiter's priority. Neither holdfast::mutex nor std::mutex does that, but a stripe can be any Lockable.
#include <pthread.h>

#include <cstdio>
#include <holdfast/striped_mutex.hpp>
#include <system_error>
#include <thread>

namespace {

void check(int result, const char* call) {
  if (result != 0) throw std::system_error{result, std::generic_category(), call};
}

class inheriting_mutex {
 public:
  inheriting_mutex() {
    pthread_mutexattr_t attributes;
    check(pthread_mutexattr_init(&attributes), "pthread_mutexattr_init");
    int result = pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    if (result == 0) result = pthread_mutex_init(&mutex_, &attributes);
    pthread_mutexattr_destroy(&attributes);
    check(result, "a mutex with PTHREAD_PRIO_INHERIT");
  }
  inheriting_mutex(const inheriting_mutex&) = delete;
  inheriting_mutex& operator=(const inheriting_mutex&) = delete;
  ~inheriting_mutex() { pthread_mutex_destroy(&mutex_); }

  void lock() { check(pthread_mutex_lock(&mutex_), "pthread_mutex_lock"); }
  bool try_lock() noexcept { return pthread_mutex_trylock(&mutex_) == 0; }
  void unlock() noexcept { pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t mutex_{};
};

struct axis {
  long position = 0;
};

int run() {
  holdfast::striped_mutex<64, inheriting_mutex> locks;
  axis left;
  axis right;
  const auto move = [&](axis& forward, axis& back, int steps) {
    for (int step = 0; step < steps; ++step) {
      const auto guard = locks.lock(&forward, &back);
      ++forward.position;
      --back.position;
    }
  };
  // A real program gives this thread a real-time priority with pthread_setschedparam, which needs privileges.
  std::thread control{[&] { move(left, right, 3000); }};
  move(right, left, 1000);
  control.join();
  std::printf("left is at %ld and right at %ld\n", left.position, right.position);
  return left.position == 2000 && right.position == -2000 ? 0 : 1;
}

}  // namespace

int main() {
  try {
    return run();
  } catch (const std::system_error& error) {
    std::printf("%s\n", error.what());
    constexpr int skipped = 77;  // Some systems, and emulators such as qemu, have no such mutexes.
    return error.code() == std::errc::not_supported ? skipped : 1;
  }
}
