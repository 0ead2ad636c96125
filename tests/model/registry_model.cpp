// clang-format off
#include "model.hpp"
// clang-format on

#include <holdfast/registry.hpp>

namespace model {
namespace {

namespace detail = holdfast::detail;

// Relacy reports a read that is not ordered between the constructor and the destructor.
struct value {
  value() = default;
  value(const value&) = delete;
  ~value() { data.write(); }
  guarded data;
};

using registry = holdfast::registry<value>;
using snapshot = holdfast::registry_snapshot<value>;

std::shared_ptr<const value> fresh() { return make_unwatched<const value>(); }

const char* name_of(int thread) { return thread == 0 ? "a" : "b"; }

template <int Threads>
struct registry_scenario {
  static constexpr int threads = Threads;
  // A real module's state is there before its threads.
  static void set_up(world& /*os*/) { detail::sync::per_module<detail::cell_domain>(); }
};

// Neither writer's state or entry is lost, and a reader sees a whole state or none.
struct racing_first_writes : registry_scenario<3> {
  void run(int thread) {
    if (thread < 2) return entries.add(name_of(thread), fresh());
    const auto view = entries.read();
    RL_ASSERT(view.size() == view.generation());
    if (const value* const found = view.find("a")) found->data.read();
  }
  void check() { RL_ASSERT(entries.read().size() == 2); }
  registry entries;
};

// Relacy does not watch the state's plain members, so `before_making` stands for them.
struct racing_for_the_state : registry_scenario<2> {
  void run(int thread) {
    before_making[thread].write();
    static_cast<void>(owner.share());
    if (maker < 0) maker = thread;  // No switch lies between the exchange that wins and this line.
    before_making[maker].read();
  }
  detail::state_owner owner;
  guarded before_making[threads];
  int maker = -1;
};

struct transaction_and_reader : registry_scenario<2> {
  transaction_and_reader() { entries.add("a", fresh()); }
  void run(int thread) {
    if (thread == 0) {
      entries.update([](auto& tx) {
        tx.remove("a");
        tx.add("b", fresh());
      });
      return;
    }
    const snapshot kept = entries.snapshot();
    RL_ASSERT(kept.contains("a") != kept.contains("b"));
    kept.begin()->value().data.read();
  }
  registry entries;
};

struct racing_get_or_add : registry_scenario<2> {
  void run(int thread) {
    const auto found = entries.get_or_add("a", fresh);
    found->data.read();
    got[thread] = found.get();
  }
  void check() { RL_ASSERT(got[0] == got[1]); }
  registry entries;
  const value* got[threads] = {};
};

// A waiter that missed a write would sleep for ever, which the model reports.
struct a_waiter_on_an_overlay : registry_scenario<3> {
  void run(int thread) {
    if (thread < 2) return (thread == 0 ? parent : overlay).add(name_of(thread), fresh());
    snapshot seen = overlay.snapshot();
    while (seen.size() != 2) seen = overlay.wait_for_change(seen);
    seen.at("a").data.read();
  }
  registry parent;
  registry overlay = parent.overlay();
};

// The waiters may make the registry's state, and race with the writer to.
struct waiters_on_a_new_registry : registry_scenario<3> {
  void run(int thread) {
    if (thread == 0) return entries.add("a", fresh());
    const snapshot seen = entries.wait_for_change({});
    seen.at("a").data.read();
  }
  registry entries;
};

// The middle layer is written first, so no moment has only the root's entry.
struct ancestors_of_one_moment : registry_scenario<2> {
  void run(int thread) {
    if (thread == 0) {
      middle.add("a", fresh());
      return root.add("b", fresh());
    }
    const auto view = overlay.read();
    RL_ASSERT(view.contains("a") || !view.contains("b"));
  }
  registry root;
  registry middle = root.overlay();
  registry overlay = middle.overlay();
};

// The factory outlives both products and no more, whichever thread made the shards.
struct racing_creates_and_a_removal : registry_scenario<3> {
  struct creator : value {
    std::unique_ptr<int> operator()() const { return std::make_unique<int>(data.read()); }
  };
  racing_creates_and_a_removal() {
    const auto made = make_unwatched<const creator>();
    entries.add("a", made);
    factory = made;
  }
  void run(int thread) {
    if (thread == 0) return static_cast<void>(entries.remove("a"));
    holdfast::instance<int> made;
    if (const auto view = entries.read(); view.contains("a")) made = view.create("a");
    rl::ctx().sched();
    RL_ASSERT(made == nullptr || !factory.expired());
  }
  void check() { RL_ASSERT(factory.expired()); }
  holdfast::registry<creator> entries;
  std::weak_ptr<const creator> factory;
};

// Whichever list wins, its contents are visible to the other reader.
struct racing_enumerations : registry_scenario<2> {
  void run(int thread) {
    const detail::record_list& list = sorted.get([&] {
      made[thread].write();
      return new detail::record_list(static_cast<std::size_t>(thread));
    });
    made[list.size()].read();
  }
  detail::lazy<detail::record_list> sorted;
  guarded made[threads];
};

struct last_owner_changes_a_node : registry_scenario<2> {
  struct node : detail::counted<node> {
    mutable guarded data;
  };
  void run(int thread) {
    const detail::counted_ref<node> mine = std::move(owners[thread]);
    mine->is_shared() ? static_cast<void>(mine->data.read()) : mine->data.write();
  }
  detail::counted_ref<node> owners[threads]{detail::counted_ref<node>::adopt(new node), owners[0]};
};

}  // namespace
}  // namespace model

int main(int argc, char** argv) {
  using namespace model;
  runner models{argc, argv};
  // Relacy tries each free with and without reusing the address, and a write frees too much for that search to end.
  constexpr search random_only{search::none, 30'000};
  models.check<racing_first_writes>("registry: racing first writes", random_only);
  models.check<racing_for_the_state>("registry: racing for the state", random_only);
  models.check<transaction_and_reader>("registry: a transaction and a reader", random_only);
  models.check<racing_get_or_add>("registry: racing get_or_add", random_only);
  constexpr search fewer{search::none, 10'000};
  models.check<a_waiter_on_an_overlay>("registry: a waiter on an overlay", fewer);
  models.check<waiters_on_a_new_registry>("registry: waiters on a new registry", fewer);
  models.check<ancestors_of_one_moment>("registry: ancestors of one moment", fewer);
  models.check<racing_creates_and_a_removal>("registry: racing creates and a removal", fewer);
  models.check<racing_enumerations>("registry: racing enumerations", {search::exhaustive, 0});
  models.check<last_owner_changes_a_node>("registry: the last owner changes a node", {search::exhaustive, 0});
  return models.exit_status();
}
