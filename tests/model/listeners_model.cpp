// The listeners of a registry. In a model the ordinary listeners' queue holds two changes.
// clang-format off
#include "model.hpp"
// clang-format on

#include <cstdio>
#include <functional>
#include <holdfast/registry.hpp>

namespace model {
namespace {

using registry = holdfast::registry<guarded>;
using snapshot = registry::snapshot_type;

std::shared_ptr<const guarded> fresh() { return make_unwatched<const guarded>(); }

const char* name_of(int thread) { return thread == 0 ? "a" : "b"; }

template <int Threads, timeouts OffersEnd = timeouts::when_nothing_runs>
struct listener_scenario {
  static constexpr int threads = Threads;
  static void set_up(world& os) {
    holdfast::detail::sync::per_module<holdfast::detail::cell_domain>();  // A real module has it before its threads.
    os.timeouts_end = OffersEnd;
  }
};

enum class lane { ordinary, latest_only };

// A listener which requires that its calls never overlap, and that each starts where the last ended.
class follower {
 public:
  void follow(const registry& entries, lane kind, const std::function<void()>& then = [] {}) {
    const std::uint64_t earliest = entries.generation();
    const std::function<void(const snapshot&, const snapshot&)> hear = [this, earliest, then](const snapshot& before,
                                                                                              const snapshot& after) {
      RL_ASSERT(calls_.read() == 0 ? before.generation() >= earliest : before.generation() == heard_);
      RL_ASSERT(after.generation() > before.generation());
      if (calls_.read() == 0) first_ = before.generation();
      heard_ = after.generation();
      static_cast<void>(after.at("a").read());
      then();
      calls_.write();
    };
    listening_ = kind == lane::ordinary ? entries.subscribe(hear) : entries.subscribe(holdfast::latest_only, hear);
    latest_ = entries.generation();
  }

  // It missed no write that came after it had subscribed.
  void check(std::uint64_t writes) const {
    RL_ASSERT(calls_.read() == 0 ? latest_ == writes : first_ <= latest_ && heard_ == writes);
  }

  [[nodiscard]] int calls() const { return calls_.read(); }
  void end() { listening_.reset(); }

 private:
  guarded calls_;
  std::uint64_t first_ = 0;
  std::uint64_t latest_ = 0;  // The generation just after it subscribed.
  std::uint64_t heard_ = 0;
  holdfast::subscription listening_;
};

// A call that outlasts the turn of the writer who makes it.
void take_long() { world::current->clock += 1s; }

// Calls never overlap, and each starts where the last ended.
struct writers_and_a_listener : listener_scenario<2> {
  void run(int thread) { entries.add(name_of(thread), fresh()); }
  void check() { RL_ASSERT(calls.read() == threads); }
  registry entries;
  guarded calls;
  holdfast::subscription listening = entries.subscribe([this](const snapshot& before, const snapshot& after) {
    RL_ASSERT(before.size() == static_cast<std::size_t>(calls.read()) && after.size() == before.size() + 1);
    calls.write();
  });
};

// Once the subscription has ended, the function has too, and what it used is the subscriber's again.
struct subscription_ends_beside_a_write : listener_scenario<2> {
  void run(int thread) {
    if (thread == 0) return entries.add("a", fresh());
    listening = {};
    RL_ASSERT(captured.use_count() == 1);
    used.write();
  }
  registry entries;
  guarded used;
  std::shared_ptr<int> captured = make_unwatched<int>();
  holdfast::subscription listening =
      entries.subscribe([this, kept = captured](const snapshot&, const snapshot&) { used.write(); });
};

// The function ends as its call returns, and so before the next listener runs.
struct subscription_ends_from_inside : listener_scenario<2> {
  void run(int thread) { entries.add(name_of(thread), fresh()); }
  void check() { RL_ASSERT(calls.read() == 1); }
  registry entries;
  guarded calls;
  std::shared_ptr<int> captured = make_unwatched<int>();
  holdfast::subscription listening = entries.subscribe([this, kept = captured](const snapshot&, const snapshot&) {
    listening = {};
    RL_ASSERT(captured.use_count() == 2);
    calls.write();
  });
  holdfast::subscription next =
      entries.subscribe([this](const snapshot&, const snapshot&) { RL_ASSERT(captured.use_count() == 1); });
};

// A writer that took the parent's layer before locking must not show listeners an older parent than the last did.
struct overlay_writers_and_their_parent : listener_scenario<2> {
  void run(int thread) {
    if (thread == 0) parent.add("inherited", fresh());
    overlay.add(name_of(thread), fresh());
  }
  void check() { RL_ASSERT(newest == 3); }
  registry parent;
  registry overlay = parent.overlay();
  std::uint64_t newest = 0;
  holdfast::subscription listening = overlay.subscribe([this](const snapshot& before, const snapshot& after) {
    RL_ASSERT(before.generation() >= newest);
    newest = after.generation();
  });
};

// The first call lasts until four more writes have returned, so none of them waited for room.
template <lane Kind>
struct writes_merge_behind_a_call : listener_scenario<3> {
  writes_merge_behind_a_call() {
    slow.follow(entries, Kind, [this] {
      is_called = true;
      wait_until([this] { return writers_left == 0; });
    });
  }
  void run(int thread) {
    if (thread == 0) return entries.replace("a", fresh());
    wait_until([this] { return is_called; });
    entries.replace("a", fresh());
    if (thread == 2) late.follow(entries, Kind);
    entries.replace("a", fresh());
    --writers_left;
  }
  void check() {
    slow.check(5);
    late.check(5);
    RL_ASSERT(slow.calls() == (Kind == lane::ordinary ? 3 : 2));
  }
  registry entries;
  follower slow;
  follower late;
  bool is_called = false;
  int writers_left = 2;
};

// The listener that ends may be the one that the delivering thread is about to call.
struct listeners_come_and_go : listener_scenario<2> {
  listeners_come_and_go() {
    for (follower* const each : {&first, &brief, &last}) each->follow(entries, lane::ordinary);
  }
  void run(int thread) {
    if (thread == 1) {
      brief.end();
      late.follow(entries, lane::ordinary);
    }
    entries.replace("a", fresh());
  }
  void check() {
    for (const follower* const each : {&first, &last, &late}) each->check(2);
  }
  registry entries;
  follower first;
  follower brief;
  follower last;
  follower late;
};

// Every call is slow, an offer may end at any time, and each listener writes once itself.
struct writers_share_both_lanes : listener_scenario<3, timeouts::at_any_time> {
  writers_share_both_lanes() {
    for (const lane kind : {lane::ordinary, lane::latest_only}) {
      follower& each = kind == lane::ordinary ? ordinary : latest;
      each.follow(entries, kind, [this, &each] {
        RL_ASSERT(!std::exchange(is_in_a_call[world::thread_index()], true));
        take_long();
        if (each.calls() == 0) entries.replace("a", fresh());
        is_in_a_call[world::thread_index()] = false;
      });
    }
  }
  void run(int /*thread*/) { entries.replace("a", fresh()); }
  void check() {
    ordinary.check(5);
    latest.check(5);
  }
  registry entries;
  follower ordinary;
  follower latest;
  bool is_in_a_call[threads] = {};
};

// The second thread writes during each call that the first makes, and whenever the first sleeps. So the first write
// returns only by handing over, and must then leave the other lane too. The second thread's calls wait for that return,
// so that the other lane still has a change when the first thread decides.
template <lane Kind>
struct a_writer_hands_over : listener_scenario<2> {
  a_writer_hands_over() {
    slow.follow(entries, Kind, [this] {
      if (world::thread_index() != 0) return let_the_first_return();
      RL_ASSERT(++calls_by_the_first == 1);
      take_long();
      wait_until([this] { return has_written; });
    });
    other.follow(entries, Kind == lane::ordinary ? lane::latest_only : lane::ordinary, [this] {
      if (world::thread_index() != 0) return let_the_first_return();
      RL_ASSERT(!has_written);
    });
  }
  void let_the_first_return() {
    if (is_taking_over) wait_until([this] { return has_returned; });
  }
  void run(int thread) {
    if (thread == 0) {
      entries.replace("a", fresh());
      has_returned = true;
      return;
    }
    wait_until([this] { return calls_by_the_first != 0; });
    entries.replace("a", fresh());
    has_written = true;
    wait_until([] { return world::current->threads[0].activity == thread_state::sleeping; });
    is_taking_over = true;
    entries.replace("a", fresh());
  }
  void check() {
    slow.check(3);
    other.check(3);
  }
  registry entries;
  follower slow;
  follower other;
  int calls_by_the_first = 0;
  bool has_written = false;
  bool is_taking_over = false;
  bool has_returned = false;
};

}  // namespace
}  // namespace model

int main(int argc, char** argv) {
  using namespace model;
  // Most runs merge a change, and each would print that. The models report on stdout.
  if (std::freopen("/dev/null", "w", stderr) == nullptr) return 1;
  runner models{argc, argv};
  // Relacy tries each free with and without reusing the address, and a write frees too much for that search to end.
  constexpr search random_only{search::none, 30'000};
  models.check<writers_and_a_listener>("listeners: two writers", random_only);
  models.check<subscription_ends_beside_a_write>("listeners: a subscription ends beside a write", random_only);
  models.check<subscription_ends_from_inside>("listeners: a subscription ends from inside", random_only);
  models.check<overlay_writers_and_their_parent>("listeners: an overlay's writers and its parent", random_only);
  constexpr search fewer{search::none, 3'000};
  models.check<writes_merge_behind_a_call<lane::ordinary>>("listeners: writes merge", fewer);
  models.check<writes_merge_behind_a_call<lane::latest_only>>("listeners: writes merge for latest_only", fewer);
  models.check<listeners_come_and_go>("listeners: some come and go", fewer);
  models.check<writers_share_both_lanes>("listeners: writers share both lanes", fewer);
  models.check<a_writer_hands_over<lane::ordinary>>("listeners: a writer hands over", fewer);
  models.check<a_writer_hands_over<lane::latest_only>>("listeners: a writer hands over latest_only", fewer);
  return models.exit_status();
}
