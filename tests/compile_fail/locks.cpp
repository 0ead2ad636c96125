#include <chrono>
#include <holdfast/async_keyed_mutex.hpp>
#include <holdfast/keyed_mutex.hpp>
#include <holdfast/striped_mutex.hpp>
#include <mutex>
#include <string>
#include <vector>

struct unhashable {
  bool operator==(const unhashable&) const = default;
};

holdfast::striped_mutex<> striped;
holdfast::keyed_mutex<> keyed;
holdfast::async_keyed_mutex<int> tasks;
holdfast::shared_mutex mutex;

void misuse([[maybe_unused]] const char* text, [[maybe_unused]] const std::vector<char*>& texts) {
#if defined(CHAR_POINTER)
  const auto guard = striped.lock(1, text);
#elif defined(CHAR_POINTER_IN_RANGE)
  const auto guard = striped.try_lock(holdfast::each(texts));
#elif defined(LITERAL_AS_ADDRESS)
  const auto guard = keyed.lock("name");
#elif defined(UNHASHABLE)
  const auto guard = striped.lock(unhashable{});
#elif defined(UNHASHABLE_EXACT_KEY)
  holdfast::keyed_mutex<unhashable> pool;
#elif defined(DOWNGRADE_ON_EXCLUSIVE_POOL)
  auto guard = striped.lock(1);
  guard.downgrade();
#elif defined(DISCARDED_GUARD)
  striped.lock(1);
#elif defined(SHARED_ON_EXCLUSIVE_POOL)
  const auto guard = striped.lock(holdfast::shared(1), 2);
#elif defined(NO_STRIPES)
  holdfast::striped_mutex<0> pool;
#elif defined(NO_KEY)
  const auto guard = striped.try_lock_for(std::chrono::seconds{1});
#elif defined(RANGE_WITHOUT_EACH)
  const auto guard = tasks.try_lock(texts);
#elif defined(EXTENDED_BY_CHAR_POINTER)
  static_cast<void>(striped.lock(1).extend(text));
#elif defined(VIEW_OF_A_TEMPORARY)
  holdfast::keyed_mutex<std::string_view> pool;
  const auto guard = pool.lock(std::string{text});
#elif defined(TIMED_ON_UNTIMED_STRIPES)
  holdfast::striped_mutex<4, std::mutex> pool;
  const auto guard = pool.try_lock_for(std::chrono::seconds{1}, 1);
#elif defined(CHAR_POINTER_AS_EXACT_KEY)
  holdfast::async_keyed_mutex<const char*> pool;
#elif defined(TESTED_TEMPORARY)
  if (striped.try_lock(1)) return;
#elif defined(TESTED_ASYNC_TEMPORARY)
  if (!tasks.try_lock(1)) return;
#elif defined(DISCARDED_REQUEST)
  tasks.lock(1);
#elif defined(UNUSED_REQUEST)
  auto guard = tasks.lock(1);
#elif defined(UNGUARDED_WRITE)
  static struct {
    int value __attribute__((guarded_by(mutex)));
  } data;
  mutex.lock_shared();
  data.value = 1;
  mutex.unlock_shared();
#else
  const auto guard = striped.lock(std::string_view{text}, static_cast<const void*>(text), "literal");
#endif
}
