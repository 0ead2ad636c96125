// Finds out why a pool is slow, and follows the advice.
//
// OpenCV locks its matrices in a pool of 31 mutexes. A user whose four threads copied between 64 matrices found them
// blocking each other, though no two touched the same matrix, and raised the count to 521 by guessing
// (opencv/opencv#10605). Here a monitor shows the cause and gives the count.
#include <chrono>
#include <cstddef>
#include <holdfast/lock_monitor.hpp>
#include <holdfast/striped_mutex.hpp>
#include <iostream>
#include <memory>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t threads = 4;
constexpr std::size_t matrices_each = 16;

struct matrix {
  std::vector<char> pixels = std::vector<char>(4096);
};

template <std::size_t Stripes>
holdfast::lock_report::pool copy_with(std::vector<matrix>& matrices) {
  holdfast::lock_monitor monitor;
  const auto locks = std::make_unique<holdfast::striped_mutex<Stripes>>(
      holdfast::pool_options{.name = "matrices", .monitor = &monitor});

  std::vector<std::thread> workers;
  workers.reserve(threads);
  for (std::size_t thread = 0; thread < threads; ++thread) {
    workers.emplace_back([&, own = &matrices[thread * matrices_each]] {
      for (std::size_t step = 0; step < matrices_each * matrices_each; ++step) {
        const matrix& source = own[step % matrices_each];
        matrix& target = own[step / matrices_each];
        const auto guard = locks->lock(&source, &target);
        target.pixels = source.pixels;
        std::this_thread::sleep_for(std::chrono::milliseconds{1});  // This stands for a transfer to the device.
      }
    });
  }
  for (std::thread& worker : workers) worker.join();

  const holdfast::lock_report report = monitor.report();
  std::cout << report << '\n';
  return report.pools.front();
}

}  // namespace

int main() {
  std::vector<matrix> matrices(threads * matrices_each);
  const auto before = copy_with<31>(matrices);

  // A stripe count is a template argument, so a program changes it and is built again. This one has two ready.
  auto after = before;
  if (after.advised_stripes > 0 && after.advised_stripes <= 4096) after = copy_with<4096>(matrices);
  if (after.advised_stripes > 0) after = copy_with<65536>(matrices);

  std::cout << "Collisions in " << before.calls << " calls: " << before.collisions << " with " << before.stripes
            << " stripes, " << after.collisions << " with " << after.stripes << ".\n";
  return before.collisions > 0 && after.collisions < before.collisions / 4 ? 0 : 1;
}
