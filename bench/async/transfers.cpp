// Transfers among 4,096 accounts by coroutines on Asio, against a strand for each account.

// clang-format off
#include <holdfast/asio.hpp>
#include <asio.hpp>
// clang-format on

#include <numeric>
#include <random>
#include <vector>

#include "throughput.hpp"

namespace bench {
namespace {

constexpr int account_count = 4096;
constexpr int clients = 64;
constexpr int transfers_each = 200;

struct locked_accounts {
  explicit locked_accounts(asio::io_context& /*io*/) {}

  asio::awaitable<void> transfer(int from, int to) {
    const auto guard = co_await holdfast::asio_lock(pool.lock(from, to), asio::use_awaitable);
    --balances[from];
    ++balances[to];
  }

  holdfast::async_keyed_mutex<int> pool;
  std::vector<long> balances = std::vector<long>(account_count);
};

// It visits each account's strand in turn. That is less than a lock gives: the money is in neither account in between.
struct accounts_on_strands {
  explicit accounts_on_strands(asio::io_context& io) {
    strands.reserve(account_count);
    for (int account = 0; account < account_count; ++account) strands.push_back(asio::make_strand(io));
  }

  asio::awaitable<void> transfer(int from, int to) {
    co_await asio::post(asio::bind_executor(strands[from], asio::use_awaitable));
    --balances[from];
    co_await asio::post(asio::bind_executor(strands[to], asio::use_awaitable));
    ++balances[to];
  }

  std::vector<asio::strand<asio::io_context::executor_type>> strands;
  std::vector<long> balances = std::vector<long>(account_count);
};

template <class Accounts>
asio::awaitable<void> run_client(Accounts& accounts, unsigned seed) {
  std::minstd_rand random{seed};
  for (int step = 0; step < transfers_each; ++step) {
    const auto from = static_cast<int>(random() % account_count);
    const auto to = static_cast<int>(random() % account_count);
    co_await accounts.transfer(from, to);
  }
}

template <class Accounts>
void measure_transfers(benchmark::State& state, int threads) {
  for (auto _ : state) {
    asio::io_context io;
    Accounts accounts{io};
    for (unsigned seed = 1; seed <= clients; ++seed) asio::co_spawn(io, run_client(accounts, seed), asio::detached);
    const clock::time_point start = clock::now();
    support::run_threads(threads, [&](int /*thread*/) { io.run(); });
    state.SetIterationTime(std::chrono::duration<double>(clock::now() - start).count() / (clients * transfers_each));
    if (std::accumulate(accounts.balances.begin(), accounts.balances.end(), 0L) != 0)
      state.SkipWithError("money was lost");
  }
}

const bool registered = [] {
  for (const int threads : {1, 2}) {
    const std::string workload = with_threads("transfers on Asio", threads);
    add_self_timed(workload, "holdfast",
                   [threads](benchmark::State& state) { measure_transfers<locked_accounts>(state, threads); });
    add_self_timed(workload, "a strand for each account",
                   [threads](benchmark::State& state) { measure_transfers<accounts_on_strands>(state, threads); });
  }
  return true;
}();

}  // namespace
}  // namespace bench
