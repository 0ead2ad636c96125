// The loader's tables, with libraries that are never opened. The dynamic loader and the file system are not modelled.
// clang-format off
#include "model.hpp"
// clang-format on

// Relacy took this away, and the loader's platform layer names it.
#define errno (*__errno_location())

#include <holdfast/detail/plugins/open_libraries.hpp>
#include <holdfast/detail/plugins/plugin_table.hpp>
#include <holdfast/detail/registry/typed.hpp>

namespace model {
namespace {

namespace detail = holdfast::detail;
using detail::load_mode;

// A plugin's value. Its destructor stands for the library's code, which must have finished when the library is closed.
struct value {
  value(detail::use_ptr its_use, guarded* its_code) : use(std::move(its_use)), code(its_code) {}
  value(const value&) = delete;
  ~value() { code->write(); }
  detail::use_ptr use;
  guarded* code;
};

template <int Threads>
struct loader_scenario {
  static constexpr int threads = Threads;
  static void set_up(world& /*os*/) { detail::sync::per_module<detail::cell_domain>(); }

  loader_scenario() { path.spelled = path.file = "p"; }

  // Each revision offers one entry, whose version is its ticket.
  bool load(int ticket, load_mode mode) {
    const std::shared_ptr<detail::library> opened =
        std::make_unique<detail::library>(mappings, path, detail::file_version{}, std::vector<detail::use_ptr>{});
    const detail::use_ptr use = std::make_unique<detail::library_use>(opened);
    libraries.add(opened);
    const std::shared_ptr<detail::plugin_revision> revision = std::make_unique<detail::plugin_revision>(use, ticket);
    revision->records.push_back(detail::entry_access<value>::make(
        {"x", version_of(ticket)}, make_unwatched<const value>(use, &code[ticket]), holdfast::origin{""}));
    holdfast::status outcome;
    const bool installed = table.install(outcome, owner.share(), revision, mode) == revision;
    RL_ASSERT(outcome.ok());
    return installed;
  }

  // As a writer of the registry sees them, the list and the entries agree. Gives the ticket that serves, or -1.
  int serving() {
    const detail::draft locked{owner.share()};
    const auto plugins = table.index().all();
    RL_ASSERT(plugins.size() <= 1);
    const int listed = plugins.empty() ? -1 : static_cast<int>(plugins[0]->revision->ticket);
    for (int ticket = 0; ticket < 3; ++ticket) {
      RL_ASSERT((locked.find_own({"x", version_of(ticket)}) != nullptr) == (ticket == listed));
    }
    return listed;
  }

  static std::string version_of(int ticket) { return {static_cast<char>('0' + ticket)}; }

  guarded code[3];
  detail::plugin_path path;
  detail::mapping_table mappings;
  detail::open_libraries libraries;
  detail::state_owner owner;
  detail::plugin_table table;
};

struct racing_loads : loader_scenario<2> {
  void run(int thread) {
    winners += load(thread, load_mode::if_absent) ? 1 : 0;
    RL_ASSERT(serving() >= 0);
  }
  void check() { RL_ASSERT(winners == 1 && libraries.collect().closed.size() == 1); }
  int winners = 0;
};

struct racing_reloads : loader_scenario<2> {
  racing_reloads() { load(0, load_mode::if_absent); }
  void run(int thread) { load(thread + 1, load_mode::replacing); }
  void check() { RL_ASSERT(serving() == 2 && libraries.collect().closed.size() == 2); }
};

struct reload_unload_and_a_writer : loader_scenario<3> {
  reload_unload_and_a_writer() { load(0, load_mode::if_absent); }
  void run(int thread) {
    if (thread == 0) load(1, load_mode::replacing);
    if (thread == 1) RL_ASSERT(table.remove(owner.share(), path));
    if (thread == 2) serving();
  }
  void check() { RL_ASSERT(serving() != 0); }
};

// The library is closed once, and after its last value's destructor.
struct last_value_ends_beside_two_collects : loader_scenario<3> {
  last_value_ends_beside_two_collects() {
    load(0, load_mode::if_absent);
    last_owner = table.index().all().at(0);
    table.remove(owner.share(), path);
  }
  void run(int thread) { thread == 0 ? last_owner.reset() : collect(); }
  void check() {
    collect();
    RL_ASSERT(closed == 1);
  }
  void collect() {
    if (libraries.collect().closed.empty()) return;
    ++closed;
    RL_ASSERT(code[0].read() == 1);
  }
  detail::plugin_ptr last_owner;
  int closed = 0;
};

// Two loaders come and go. While one has the mapping the other gets the same. No close action is lost, and none runs
// while the library is in use.
struct loaders_share_a_mapping {
  static constexpr int threads = 2;
  void run(int /*thread*/) {
    for (int round = 0; round < 2; ++round) come_and_go();
  }
  void come_and_go() {
    detail::mapping_table::membership own;
    const auto answer = mappings.join({}, make_unwatched<detail::mapping>(), {}, own);
    if (answer == detail::mapping_table::answer::in_transition) return;  // Its wait ran out.
    ++joined;
    RL_ASSERT(users++ == 0 || latest == own.joined.get());
    latest = own.joined.get();
    mappings.note_opened(own, this, false);
    library_state.read();

    detail::close_actions actions(1);
    --users;
    mappings.begin_leaving(own, actions);
    if (!actions.empty()) library_state.write();
    actions_run += actions.size();
    mappings.finish_leaving(own);
    RL_ASSERT(mappings.forget_if_unmapped(own.joined, [](const void*) { return false; }));
  }
  void check() {
    detail::mapping_table::membership own;
    RL_ASSERT(actions_run == joined && mappings.join({}, nullptr, {}, own) == detail::mapping_table::answer::absent);
  }
  detail::mapping_table mappings;
  guarded library_state;
  const detail::mapping* latest = nullptr;
  int users = 0;
  std::size_t joined = 0;
  std::size_t actions_run = 0;
};

}  // namespace
}  // namespace model

int main(int argc, char** argv) {
  using namespace model;
  runner models{argc, argv};
  // As with the registry, a write frees too much for a search to end.
  constexpr search random_only{search::none, 10'000};
  models.check<racing_loads>("plugins: racing loads", random_only);
  models.check<racing_reloads>("plugins: racing reloads", random_only);
  models.check<reload_unload_and_a_writer>("plugins: a reload, an unload and a writer", random_only);
  models.check<last_value_ends_beside_two_collects>("plugins: the last value and two collects", random_only);
  models.check<loaders_share_a_mapping>("plugins: two loaders share a mapping", random_only);
  return models.exit_status();
}
