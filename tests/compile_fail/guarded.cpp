#include <holdfast/guarded.hpp>
#include <holdfast/keyed_mutex.hpp>
#include <holdfast/striped_mutex.hpp>

holdfast::striped_mutex<> first_pool;
holdfast::striped_mutex<> second_pool;
holdfast::keyed_mutex<int> numbers;
holdfast::guarded<int, first_pool> first;
holdfast::guarded<int, second_pool> second;

void misuse() {
#if defined(DIFFERENT_POOLS)
  auto [a, b] = holdfast::locked(first, second);
#elif defined(POOL_OF_NUMBERS)
  holdfast::guarded<int, numbers> value;
#elif defined(DISCARDED_LOCK)
  holdfast::locked(first);
#elif defined(TEMPORARY_VALUE)
  const auto value = holdfast::locked(holdfast::guarded<int, first_pool>{});
#elif defined(REFERENCE_PAST_THE_LOCK)
  int& value = *holdfast::locked(first);
#elif defined(WORK_ON_A_COPY)
  first.with([](auto value) { static_cast<void>(++value); });
#else
  const auto one = holdfast::locked(first, first);
  const auto other = holdfast::locked(second);
#endif
}
