// What each kind of probe answers.
#if defined(DEFINES_COUNT)
extern "C" __attribute__((visibility("default"))) int base_count() {
  static int calls = 0;
  return ++calls;
}
#define CALLS base_count
#endif

#if defined(HAS_WEAK_FUNCTION)
#include "weak_function.hpp"
#endif

#if defined(CALLS)
extern "C" int CALLS();
extern "C" int probe_answer() { return CALLS(); }
#elif defined(INLINE_CONSTANT)
inline constexpr char inline_build[] = "@build@1";
extern "C" int probe_answer() {
  const char* const volatile build = inline_build;
  return build[7] - '0';
}
#elif defined(PARALLEL)
extern "C" int probe_answer() {
  int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
  ++threads;
  return threads;
}
#elif defined(CALLS_NAMESAKES)
extern "C" int from_c_file();
extern "C" int from_archive();
extern "C" int probe_answer() { return from_c_file() + from_archive(); }
#else
extern "C" int probe_answer() {
  // The tests make other versions by changing the digit in the file.
  static volatile char build[] = "@build@1";
  return build[7] - '0';
}
#endif
