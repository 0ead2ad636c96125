// Tellers move money between accounts that have no mutex of their own, while an auditor adds them all up.
#include <cstdio>
#include <holdfast/striped_mutex.hpp>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

namespace {

class bank {
 public:
  static constexpr std::size_t accounts = 1000;
  static constexpr long opening_balance = 100;

  void transfer(std::size_t from, std::size_t to, long amount) {
    const auto guard = locks_.lock(from, to);  // In either order, and they may be the same account.
    if (balances_[from] < amount) return;
    balances_[from] -= amount;
    balances_[to] += amount;
  }

  long balance(std::size_t account) const {
    const auto guard = locks_.lock_shared(account);
    return balances_[account];
  }

  long audit() const {
    const auto guard = locks_.lock_all();
    return std::accumulate(balances_.begin(), balances_.end(), 0L);
  }

 private:
  mutable holdfast::striped_shared_mutex<64> locks_;
  std::vector<long> balances_ = std::vector<long>(accounts, opening_balance);
};

}  // namespace

int main() {
  bank books;
  std::vector<std::thread> tellers(4);
  for (unsigned seed = 0; std::thread & teller : tellers) {
    teller = std::thread{[&books, random = std::mt19937{++seed}]() mutable {
      for (int step = 0; step < 20'000; ++step)
        books.transfer(random() % bank::accounts, random() % bank::accounts, 30);
    }};
  }
  constexpr int audits = 200;
  int balanced = 0;
  for (int audit = 0; audit < audits; ++audit) {
    if (books.audit() == bank::opening_balance * static_cast<long>(bank::accounts)) ++balanced;
    std::this_thread::yield();
  }
  for (std::thread& teller : tellers) teller.join();
  std::printf("%d of %d audits found all the money.\n", balanced, audits);
  return balanced == audits && books.balance(0) >= 0 ? 0 : 1;
}
