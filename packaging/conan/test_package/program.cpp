// This is small because every `conan create` compiles it. tests/package has a program that uses every family.
#include <holdfast/striped_mutex.hpp>

int main() {
  static constinit holdfast::striped_mutex<> locks;
  const auto guard = locks.lock(1, 2);
  return locks.holds(1) && locks.holds(2) ? 0 : 1;
}
