// Uses static pools and monitors from a static constructor, and from a destructor that runs after all of theirs.
#include <cstdio>
#include <cstdlib>
#include <holdfast/keyed_mutex.hpp>
#include <holdfast/lock_monitor.hpp>
#include <holdfast/striped_mutex.hpp>

extern holdfast::lock_monitor ends_first;
extern holdfast::lock_monitor ends_last;
extern holdfast::striped_mutex<> stripes;
extern holdfast::keyed_mutex<int> keys;
extern holdfast::keyed_mutex<int> unused_until_the_end;

namespace {

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "failed: %s\n", what);
  std::abort();
}

// A pool without a monitor is still a literal type.
[[maybe_unused]] constexpr holdfast::striped_mutex<> constant_stripes;
[[maybe_unused]] constexpr holdfast::keyed_mutex<int> constant_keys;

void use(auto& pool) {
  auto guard = pool.lock(1, 2);
  require(guard.extend(3) && pool.holds(1, 2, 3), "the keys are held");
  guard.unlock();
  require(!pool.holds(1) && pool.lock(1).owns_lock(), "the keys are released");
}

const struct outermost {
  outermost() {
    use(stripes);
    use(keys);
  }
  ~outermost() {
    use(stripes);
    use(keys);
    use(unused_until_the_end);
    require(ends_first.report().pools.empty() && ends_last.report().pools.empty(), "pools that have ended are gone");
    holdfast::keyed_mutex<int> late{holdfast::pool_options{.monitor = &ends_first}};
    use(late);
    require(ends_first.report().pools.at(0).calls == 3, "a monitor works after its destructor");
    std::puts("all checks passed");
  }
} checks;

}  // namespace

constinit holdfast::lock_monitor ends_last;
constinit holdfast::striped_mutex<> stripes{holdfast::pool_options{.name = "stripes", .monitor = &ends_first}};
constinit holdfast::keyed_mutex<int> keys{holdfast::pool_options{.name = "keys", .monitor = &ends_last}};
constinit holdfast::keyed_mutex<int> unused_until_the_end{holdfast::pool_options{.monitor = &ends_last}};
constinit holdfast::lock_monitor ends_first;

int main() { require(ends_first.report().pools.at(0).calls == 3, "calls from a static constructor are counted"); }
