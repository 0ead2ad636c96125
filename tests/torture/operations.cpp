#include "operations.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <holdfast/holdfast.hpp>
#include <memory>
#include <numeric>
#include <optional>
#include <simulated_driver/simulator.hpp>
#include <support/allocations.hpp>
#include <thread>
#include <vector>

#include "worker.hpp"

namespace torture {
namespace {

using namespace std::chrono_literals;
namespace cuda = holdfast::cuda;
using holdfast::errc;

constexpr int accounts = 24;

struct setting {
  setting() { ++alive; }
  setting(const setting& other) : up(other.up), down(other.down) { ++alive; }
  ~setting() { --alive; }
  long up = 0;
  long down = 0;
  static inline std::atomic<int> alive{0};
};

struct shared_objects {
  holdfast::striped_shared_mutex<8> striped{holdfast::pool_options{.reentrant = true}};
  holdfast::keyed_mutex<int> keyed{holdfast::pool_options{.reentrant = true}};
  std::array<long, accounts> by_stripe{};
  std::array<long, accounts> by_key{};
  holdfast::async_keyed_mutex<int> async;
  std::array<long, accounts> by_request{};
  int permits[3] = {2, 2, 2};  // One count in each pool.
#if HOLDFAST_DETAIL_STOP_TOKEN
  holdfast::snapshot_cell<std::stop_source> stopper{std::stop_source{}};
#endif

  holdfast::snapshot_cell<setting> cell;
  std::atomic<long> updates{0};

  holdfast::registry<int> halves;  // "a" and "b" always add up to zero.
  std::uint64_t heard = 0;

  holdfast::registry<worker_factory> workers;
  holdfast::plugin_loader<worker_factory> loader{workers, worker_interface};
  std::filesystem::path plugin;

  const simulator::controls& driver = simulator::load();
  cuda::context_mutex devices[2] = {cuda::context_mutex{cuda::context::primary(0)},
                                    cuda::context_mutex{cuda::context::primary(1)}};
  int inside[2] = {};

  holdfast::subscription listener = halves.subscribe([this](const auto& before, const auto& after) {
    REQUIRE(before.generation() == heard && after.generation() > heard);
    heard = after.generation();
  });
};

std::unique_ptr<shared_objects> all;
std::atomic<long> operations, deadlocks, failed_allocations, driver_failures, reloads;

int below(std::mt19937& random, int limit) { return static_cast<int>(random() % static_cast<unsigned>(limit)); }

void sometimes_yield(std::mt19937& random) {
  if (below(random, 16) == 0) std::this_thread::yield();
}

void transfer(auto& pool, std::array<long, accounts>& balances, std::mt19937& random) {
  const int from = below(random, accounts);
  const int to = below(random, accounts);
  std::vector<int> extra(static_cast<std::size_t>(below(random, 4) == 0 ? 6 : 0));
  for (int& key : extra) key = below(random, accounts);
  const auto watched = holdfast::shared(holdfast::each(extra));
  auto first = below(random, 4) == 0 ? pool.try_lock_for(1ms, from, to, watched) : pool.lock(watched, to, from);
  if (!first) return;
  auto guard = std::move(first);
  if (below(random, 4) == 0) {
    const int added = below(random, accounts);
    const long before = balances[from];
    const bool held_throughout = guard.extend(holdfast::shared(added));
    REQUIRE(pool.holds(from, to, added) && (!held_throughout || balances[from] == before));
  }
  auto again = pool.lock(to);
  --balances[from];
  sometimes_yield(random);
  const long written = ++balances[to];
  guard.downgrade();
  if (below(random, 2) == 0) again.unlock();
  sometimes_yield(random);
  REQUIRE(balances[to] == written);
}

void striped_transfer(std::mt19937& random) { transfer(all->striped, all->by_stripe, random); }
void keyed_transfer(std::mt19937& random) { transfer(all->keyed, all->by_key, random); }

// One of the callers stops all that wait at that moment.
void wait_until_stopped([[maybe_unused]] std::mt19937& random) {
#if HOLDFAST_DETAIL_STOP_TOKEN
  std::stop_source source = *all->stopper.load();
  const int key = below(random, accounts);
  if (below(random, 4) == 0) {
    all->stopper.store(std::stop_source{});
    source.request_stop();
  } else if (below(random, 2) == 0) {
    REQUIRE(all->striped.try_lock_until(source.get_token(), key, 0).owns_lock() || source.stop_requested());
  } else {
    REQUIRE(all->keyed.try_lock_until(source.get_token(), key, 0).owns_lock() || source.stop_requested());
  }
#endif
}

// The request has a callback, an executor that drops its task, a stop token, or a thread that then extends it.
void async_transfer(std::mt19937& random) {
  const int from = below(random, accounts);
  const int to = below(random, accounts);
  const auto move_one = [from, to](auto guard) {
    if (!guard) return;
    --all->by_request[from];
    ++all->by_request[to];
  };
  auto request = all->async.lock(from, holdfast::shared(below(random, accounts)), to);
  const int way = below(random, 4);
  if (way == 0) return request.then(move_one);
  if (way == 1) return request.on([](const auto& /*dropped*/) {}).then(move_one);
#if HOLDFAST_DETAIL_STOP_TOKEN
  if (way == 2) return move_one(request.until(all->stopper.load()->get_token()).wait());
#endif
  request.discard();
  auto guard = all->async.lock(from).wait();
  const long before = all->by_request[from];
  sometimes_yield(random);
  REQUIRE(!guard.extend(to).wait() || all->by_request[from] == before);
  move_one(std::move(guard));
}

void async_audit(std::mt19937& /*random*/) {
  std::array<int, accounts> keys{};
  std::iota(keys.begin(), keys.end(), 0);
  auto guard = all->async.lock(holdfast::each(keys)).wait();
  guard.downgrade();
  REQUIRE(std::accumulate(all->by_request.begin(), all->by_request.end(), 0L) == 0);
}

// A lost notification leaves a waiter with no time-out asleep beside a free permit, which the watchdog reports. No
// allocation fails here, or a permit could not be given back.
void use_a_permit(std::mt19937& random) {
  constexpr int key = accounts;
  const int which = below(random, 3);
  const bool is_patient = below(random, 2) == 0;
  int& permits = all->permits[which];
  const auto is_free = [&permits] { return permits > 0; };
  const auto use = [&](auto& pool, auto lock, auto wait) {
    auto guard = lock(pool);
    if (!wait(guard)) return;
    REQUIRE(--permits >= 0);
    guard.unlock();
    sometimes_yield(random);
    guard = lock(pool);
    ++permits;
    if (below(random, 2) == 0) guard.unlock();
    pool.notify_one(key);
  };
  const auto lock = [](auto& pool) { return pool.lock(int{key}); };
  const auto wait = [&](auto& guard) {
    return is_patient ? (guard.wait(is_free), true) : guard.wait_for(200us, is_free);
  };
  if (which == 0) return use(all->striped, lock, wait);
  if (which == 1) return use(all->keyed, lock, wait);
  use(
      all->async, [&](auto& pool) { return lock(pool).wait(); },
      [&](auto& guard) { return is_patient ? guard.wait(is_free).wait() : guard.wait(is_free).wait_for(200us); });
}

void audit(std::mt19937& /*random*/) {
  const auto guard = all->striped.lock_all();
  REQUIRE(std::accumulate(all->by_stripe.begin(), all->by_stripe.end(), 0L) == 0);
}

void nest_in_any_order(std::mt19937& random) {
  const int outer = below(random, 6);
  const int inner = below(random, 6);
  const auto reading = all->keyed.lock_shared(outer);
  sometimes_yield(random);
  try {
    const auto writing = all->keyed.lock(inner, outer);
    ++all->by_key[outer];
    --all->by_key[inner];
  } catch (const holdfast::error& error) {
    REQUIRE(error.code() == errc::deadlock && all->keyed.holds(outer));
    ++deadlocks;
  }
}

void read_cell(std::mt19937& random) {
  const auto view = all->cell.read();
  if (below(random, 4) != 0) read_cell(random);
  sometimes_yield(random);
  REQUIRE(view->up == -view->down && all->cell.load()->up >= view->up);
}

void write_cell(std::mt19937& /*random*/) {
  all->cell.update([](setting& copy) { ++copy.up, --copy.down; });
  ++all->updates;
}

void write_registry(std::mt19937& random) {
  const int value = below(random, 1000);
  const std::string name = std::to_string(below(random, 100));
  all->halves.update([&](auto& tx) {
    tx.replace("a", value);
    if (!tx.remove(name)) tx.add(name, 0);
    tx.replace("b", -value);
  });
}

void read_registry(std::mt19937& /*random*/) {
  auto overlay = all->halves.overlay();
  overlay.add("own", 7);
  int sum = 0;
  for (const auto& entry : overlay.snapshot()) sum += entry.value();
  REQUIRE(sum == 7);
}

void use_plugin(std::mt19937& random) {
  holdfast::instance<worker> left;
  holdfast::instance<worker> right;
  {
    const auto view = all->workers.read();
    left = view.create("left");
    right = view.create("right");
  }
  sometimes_yield(random);
  REQUIRE(left->build() == right->build());
}

void reload_plugin(std::mt19937& random) {
  if (below(random, 20) != 0) return;
  all->loader.reload(all->plugin);
  all->loader.collect();
  ++reloads;
}

void deploy(int build, unsigned unique) {
  const auto draft = all->plugin.parent_path() / std::to_string(unique);
  // copy_file gives up when a signal interrupts it.
  sigset_t every_signal;
  sigset_t before;
  sigfillset(&every_signal);
  pthread_sigmask(SIG_BLOCK, &every_signal, &before);
  std::filesystem::copy_file(build == 1 ? PLUGIN_1 : PLUGIN_2, draft);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  std::filesystem::rename(draft, all->plugin);
}

void use_contexts(std::mt19937& random) {
  const int first = below(random, 2);
  if (below(random, 8) == 0) {
    const char* const calls[] = {"cuCtxPushCurrent_v2", "cuDevicePrimaryCtxRetain", "cuCtxCreate_v2"};
    all->driver.fail_next(calls[below(random, 3)], 2, simulator::fault::instead_of_the_call);
  }
  try {
    const cuda::context_guard outer{below(random, 4) == 0 ? cuda::context::create(0) : cuda::context::primary(1)};
    const cuda::context_lock both{all->devices[first], all->devices[1 - first]};
    REQUIRE(++all->inside[first] == 1 && all->devices[first].context() == cuda::current_context());
    sometimes_yield(random);
    --all->inside[first];
  } catch (const holdfast::error& error) {
    REQUIRE(error.code().value() == 2);
    ++driver_failures;
  }
  REQUIRE(all->driver.stack_depth() == 0);
}

}  // namespace

void set_up(const std::filesystem::path& folder) {
  all = std::make_unique<shared_objects>();
  all->plugin = folder / "worker.so";
  deploy(1, 0);
  all->loader.load(all->plugin);
}

void do_something(std::mt19937& random) {
  static std::atomic<unsigned> deployments{0};
  constexpr std::array may_run_out_of_memory{
      striped_transfer, keyed_transfer, audit,         nest_in_any_order,  read_cell,      write_cell, write_registry,
      read_registry,    use_plugin,     reload_plugin, wait_until_stopped, async_transfer, async_audit};
  operations.fetch_add(1, std::memory_order_relaxed);
  if (below(random, 10) == 0) return use_contexts(random);
  if (below(random, 8) == 0) return use_a_permit(random);
  if (below(random, 500) == 0) return deploy(1 + below(random, 2), ++deployments);

  const auto operation = may_run_out_of_memory[random() % may_run_out_of_memory.size()];
  std::optional<support::failing_allocation> failing;
  if (below(random, 8) == 0) failing.emplace(below(random, operation == reload_plugin ? 150 : 12));
  try {
    operation(random);
  } catch (const std::bad_alloc&) {
    REQUIRE(failing && failing->happened());
    ++failed_allocations;
  } catch (const holdfast::error& error) {
    // An exception inside a plugin's registration does not cross the boundary.
    REQUIRE(failing && failing->happened() && error.code() == errc::load_failed);
    ++failed_allocations;
  }
}

void check_at_rest() {
  REQUIRE(std::accumulate(all->by_key.begin(), all->by_key.end(), 0L) == 0);
  for (int key = 0; key < accounts; ++key) {
    REQUIRE(all->keyed.try_lock(key).owns_lock() && all->striped.try_lock(key).owns_lock());
  }
  REQUIRE(all->permits[0] == 2 && all->permits[1] == 2 && all->permits[2] == 2);
  REQUIRE(setting::alive == 1 && all->cell.read()->up == all->updates);
  REQUIRE(all->heard == all->halves.generation());
  REQUIRE(all->loader.collect().kept.empty() && all->loader.loaded().size() == 1);
  REQUIRE(all->driver.live_contexts() == 2 && all->driver.retains(0) == 1 && all->driver.retains(1) == 1);
}

void print_counts() {
  std::printf(
      "%ld operations, %ld reloads, %ld deadlocks reported, %ld failed allocations, %ld simulated driver failures\n",
      operations.load(), reloads.load(), deadlocks.load(), failed_allocations.load(), driver_failures.load());
}

}  // namespace torture
