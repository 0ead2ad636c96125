// A wait of 10 ms ends, and no sooner. It needs only the C library, so tests/check.sh can build it for any processor.
#include <ctime>
#include <holdfast/detail/platform/wait.hpp>

namespace {

namespace detail = holdfast::detail;

detail::steady_time now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return detail::steady_time{std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec}};
}

}  // namespace

int main() {
  const detail::os::wait_word word{0};
  const detail::steady_time until = now() + std::chrono::milliseconds{10};
  detail::os::wait(word, 0, until);
  return now() >= until ? 0 : 1;
}
