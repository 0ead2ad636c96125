// Makes one of everything that has a pretty-printer, and aborts. check_printers.py looks at it.
#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <holdfast/async_keyed_mutex.hpp>
#include <holdfast/guarded.hpp>
#include <holdfast/keyed_mutex.hpp>
#include <holdfast/lock_monitor.hpp>
#include <holdfast/registry.hpp>
#include <holdfast/snapshot_cell.hpp>
#include <holdfast/striped_mutex.hpp>
#include <mutex>
#include <string>
#include <support/blocked.hpp>

constinit holdfast::lock_monitor monitor;
constinit holdfast::striped_shared_mutex<1> images{holdfast::pool_options{.name = "images"}};
constinit holdfast::striped_mutex<1> sounds;
constinit holdfast::guarded<int, sounds> volume = 11;

// What the stack may hold where an object is not yet constructed: wild pointers, and huge counts beside good pointers.
template <class T>
struct unconstructed {
  explicit unconstructed(const void* word) { std::fill(std::begin(words), std::end(words), word); }
  ~unconstructed() {}
  union {
    T object;
    const void* words[sizeof(T) / sizeof(void*)];
  };
};

template <class... Types>
struct all_unconstructed : unconstructed<Types>... {
  explicit all_unconstructed(const void* word) : unconstructed<Types>(word)... {}
};

void hold_a_pair(holdfast::striped_mutex<1>& pool) {
  const auto pair = pool.lock(-5, reinterpret_cast<const void*>(0x1230));
  std::raise(SIGABRT);
}

[[noreturn]] void show_everything() {
  holdfast::striped_mutex<1, std::mutex> standard;
  holdfast::striped_mutex<std::dynamic_extent> sized{3};
  const auto of_sized = sized.lock(1);
  const auto listed = images.lock_shared(1U, 2U, 3U);

  holdfast::keyed_mutex<std::string> files{holdfast::pool_options{.name = "files", .monitor = &monitor}};
  const auto file = files.lock("a.png", holdfast::shared("b.png"));
  const support::blocked_thread waiter{[&] { const auto guard = files.lock("a.png"); }};
  holdfast::keyed_mutex<char> letters;
  const auto letter = letters.lock('x');
  auto released = letters.lock('y');
  released.unlock();
  const decltype(letters)::guard empty;

  holdfast::async_keyed_mutex<int> accounts;
  const auto account = accounts.try_lock(7);
  accounts.lock_shared(7, 8).then([](auto /*guard*/) {});

  holdfast::snapshot_cell<std::string> settings{"old"};
  settings.store("new");
  holdfast::registry<int> unused;
  holdfast::registry<int> base;
  base.add({"h264", "1.2", "acme"}, 264);
  base.add("hidden", 1);
  base.add("shadowed", 2);
  auto overlay = base.overlay();
  overlay.remove("hidden");
  overlay.replace("shadowed", 3);
  const auto snapshot = overlay.snapshot();
  const auto deep = overlay.overlay().overlay().overlay().overlay().snapshot();
  holdfast::registry<int> large;
  for (int number = 0; number < 90; ++number) large.add(std::to_string(100 + number), number);
  const holdfast::entry_id id{"h264", "1.2", "acme"};

  using garbage =
      all_unconstructed<decltype(images)::guard, decltype(letters)::guard, decltype(accounts)::guard,
                        decltype(accounts), decltype(large), decltype(large.snapshot()), decltype(settings)>;
  const garbage wild{reinterpret_cast<const void*>(0x0badf00d)};
  const garbage endless{&endless};

  holdfast::striped_mutex<1> last;
  std::thread{[&] { hold_a_pair(last); }}.join();
  std::abort();
}

int main() { show_everything(); }
