// Random requests, releases and withdrawals, compared after each step with the rule as the manual states it.
#include <algorithm>
#include <list>
#include <map>
#include <optional>
#include <random>
#include <vector>

#include "tasks.hpp"

struct few_hashes {
  std::size_t operator()(int key) const { return static_cast<std::size_t>(key % 3); }
};

class compared_pool {
  using pool_type = holdfast::async_keyed_mutex<int, few_hashes>;

  struct request {
    std::map<int, bool> writes;  // For each key.
    pool_type::guard guard;
    std::optional<task> waiter;
  };

 public:
  explicit compared_pool(unsigned seed) : random_(seed) {}

  void step() {
    const std::vector<int> written = some_keys();
    const std::vector<int> read = some_keys();
    const auto chosen = std::next(queue_.begin(), below(queue_.size() + 1));
    const int action = below(8);
    if (chosen != queue_.end() && action < 4) {
      queue_.erase(chosen);
    } else if (chosen != queue_.end() && action == 4 && chosen->guard) {
      extend(chosen, written, read);
    } else {
      request& added = queue_.emplace_back();
      note(added, written, read);
      if (action == 5) {
        added.guard = pool_.try_lock(shared(each(read)), each(written));
        ASSERT_EQ(added.guard.owns_lock(), must_be_granted(added));
        if (!added.guard) queue_.pop_back();
      } else {
        added.waiter.emplace(await_into(pool_.lock(shared(each(read)), each(written)), added.guard));
      }
    }
    for (const request& each : queue_) ASSERT_EQ(each.guard.owns_lock(), must_be_granted(each));
  }

 private:
  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }

  std::vector<int> some_keys() {
    std::vector<int> keys(static_cast<std::size_t>(below(3)));
    for (int& key : keys) key = below(7);
    return keys;
  }

  static void note(request& asked, const std::vector<int>& written, const std::vector<int>& read) {
    for (const int key : read) asked.writes.emplace(key, false);
    for (const int key : written) asked.writes[key] = true;
  }

  static bool conflicts(const request& other, int key, bool writes) {
    const auto found = other.writes.find(key);
    return found != other.writes.end() && (writes || found->second);
  }

  [[nodiscard]] bool must_be_granted(const request& asked) const {
    for (const request& earlier : queue_) {
      if (&earlier == &asked) break;
      for (const auto& [key, writes] : asked.writes) {
        if (conflicts(earlier, key, writes)) return false;
      }
    }
    return true;
  }

  // It keeps its place if nobody at all conflicts with what is new. Otherwise it goes to the back.
  void extend(std::list<request>::iterator extended, const std::vector<int>& written, const std::vector<int>& read) {
    const std::map<int, bool> before = extended->writes;
    note(*extended, written, read);
    bool keeps_place = true;
    for (const auto& [key, writes] : extended->writes) {
      if (before.contains(key) && before.at(key) == writes) continue;
      for (const request& other : queue_)
        keeps_place = keeps_place && (&other == &*extended || !conflicts(other, key, writes));
    }
    if (!keeps_place) queue_.splice(queue_.end(), queue_, extended);
    held_throughout_ = false;
    extended->waiter.emplace(await_into(extended->guard.extend(shared(each(read)), each(written)), held_throughout_));
    ASSERT_EQ(held_throughout_, keeps_place);
  }

  std::mt19937 random_;
  pool_type pool_;
  bool held_throughout_ = false;
  std::list<request> queue_;
};

TEST(AsyncProperty, GrantsAreThoseOfOneSimpleQueue) {
  for (unsigned seed = 1; seed <= 100; ++seed) {
    compared_pool pool{seed};
    for (int step = 0; step < 200; ++step) ASSERT_NO_FATAL_FAILURE(pool.step()) << "seed " << seed << ", step " << step;
  }
}
