// A bank on a loopback port, with its own clients. A transfer pauses between its two writes, as if for a database, and
// an audit reads every account meanwhile. Each audit must still see the whole total. No thread ever blocks on a lock.
//
//   transfer <from> <to> <amount>   ->   ok | refused | error: <why>
//   audit                           ->   <total>

// clang-format off
#include <holdfast/asio.hpp>
#include <asio.hpp>
// clang-format on

#include <atomic>
#include <cstdio>
#include <numeric>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace {

using asio::awaitable;
using asio::use_awaitable;
using asio::ip::tcp;

constexpr int account_count = 32;
constexpr long opening_balance = 1000;

class bank {
 public:
  bank() { std::iota(all_accounts_.begin(), all_accounts_.end(), 0); }

  awaitable<bool> transfer(int from, int to, long amount) {
    const auto guard = co_await holdfast::asio_lock(locks_.lock(from, to), use_awaitable);
    if (balances_[from] < amount) co_return false;
    balances_[from] -= amount;
    asio::steady_timer database{co_await asio::this_coro::executor, std::chrono::microseconds{200}};
    co_await database.async_wait(use_awaitable);
    balances_[to] += amount;
    co_return true;
  }

  // It needs every account at once, and gets them in its turn however busy they are.
  awaitable<long> audit() {
    const auto guard = co_await holdfast::asio_lock(locks_.lock_shared(holdfast::each(all_accounts_)), use_awaitable);
    co_return std::accumulate(balances_.begin(), balances_.end(), 0L);
  }

 private:
  holdfast::async_keyed_mutex<int> locks_;
  std::vector<int> all_accounts_ = std::vector<int>(account_count);
  std::vector<long> balances_ = std::vector<long>(account_count, opening_balance);
};

// Gives an empty line once the peer has closed the connection, or has sent one that is too long.
awaitable<std::string> read_line(tcp::socket& socket, std::string& pending) {
  constexpr std::size_t longest_line = 256;
  asio::error_code error;
  const std::size_t length = co_await asio::async_read_until(socket, asio::dynamic_buffer(pending, longest_line), '\n',
                                                             asio::redirect_error(use_awaitable, error));
  std::string line = pending.substr(0, length);
  pending.erase(0, length);
  co_return line;
}

awaitable<std::string> answer(bank& accounts, std::string line) {
  std::istringstream words{line};
  std::string command;
  int from = 0;
  int to = 0;
  long amount = 0;
  words >> command;
  if (command == "audit") co_return std::to_string(co_await accounts.audit());
  if (command != "transfer" || !(words >> from >> to >> amount))
    co_return "error: say audit, or transfer and 3 numbers";
  if (std::min(from, to) < 0 || std::max(from, to) >= account_count) co_return "error: no such account";
  if (amount < 0) co_return "error: the amount is negative";
  const bool done = co_await accounts.transfer(from, to, amount);
  co_return done ? "ok" : "refused";
}

awaitable<void> serve(bank& accounts, tcp::socket socket) {
  std::string pending;
  for (;;) {
    const std::string line = co_await read_line(socket, pending);
    if (line.empty()) co_return;
    const std::string reply = co_await answer(accounts, line) + "\n";
    co_await asio::async_write(socket, asio::buffer(reply), use_awaitable);
  }
}

void rethrow(const std::exception_ptr& failure) {
  if (failure != nullptr) std::rethrow_exception(failure);
}

awaitable<void> accept_clients(bank& accounts, tcp::acceptor& acceptor, int count) {
  for (; count > 0; --count) {
    tcp::socket socket = co_await acceptor.async_accept(use_awaitable);
    asio::co_spawn(acceptor.get_executor(), serve(accounts, std::move(socket)), rethrow);
  }
}

struct tally {
  std::atomic<int> transfers{0};
  std::atomic<int> right_audits{0};
  std::atomic<int> wrong_audits{0};
};

awaitable<void> run_client(tcp::endpoint server, unsigned seed, tally& counts) {
  tcp::socket socket{co_await asio::this_coro::executor};
  co_await socket.async_connect(server, use_awaitable);
  std::mt19937 random{seed};
  const auto below = [&](unsigned limit) { return " " + std::to_string(random() % limit); };
  std::string pending;
  for (int step = 1; step <= 50; ++step) {
    const bool audits = step % 10 == 0;
    const std::string request =
        audits ? "audit\n" : "transfer" + below(account_count) + below(account_count) + below(300) + "\n";
    co_await asio::async_write(socket, asio::buffer(request), use_awaitable);
    const std::string reply = co_await read_line(socket, pending);
    if (audits) ++(std::stol(reply) == account_count * opening_balance ? counts.right_audits : counts.wrong_audits);
    if (reply == "ok\n") ++counts.transfers;
  }
}

}  // namespace

int main() {
  constexpr int clients = 20;
  bank accounts;  // It is declared before the io_context, and so outlives every guard in that one's coroutines.
  tally counts;
  asio::io_context io;
  tcp::acceptor acceptor{io, {asio::ip::address_v4::loopback(), 0}};
  const tcp::endpoint address = acceptor.local_endpoint();
  asio::co_spawn(io, accept_clients(accounts, acceptor, clients), rethrow);
  for (unsigned seed = 1; seed <= clients; ++seed) asio::co_spawn(io, run_client(address, seed, counts), rethrow);
  std::thread second{[&] { io.run(); }};
  io.run();
  second.join();
  std::printf("port %d: %d transfers by %d clients; %d audits saw the whole total, and %d did not\n", address.port(),
              counts.transfers.load(), clients, counts.right_audits.load(), counts.wrong_audits.load());
  return counts.transfers > 0 && counts.right_audits == clients * 5 ? 0 : 1;
}
