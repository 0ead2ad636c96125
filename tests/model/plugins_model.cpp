// The loader's table and list, with libraries that are never opened. The dynamic loader and the file system are not
// modelled.
// clang-format off
#include "model.hpp"
// clang-format on

// Relacy took this away, and the loader's platform layer names it.
#define errno (*__errno_location())

#include <holdfast/detail/plugins/plugin_list.hpp>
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

// All are opened in place from one file, and so share a mapping.
detail::library_table::answer enter(detail::library_table& table, const detail::plugin_path& path, std::uint64_t loader,
                                    detail::use_ptr& use) {
  detail::library_table::library_list made(1);
  made.front().path = path;
  made.front().loader = loader;
  made.front().version.stamp.inode = 1;
  return table.enter(made, false, use);
}

template <int Threads>
struct loader_scenario {
  static constexpr int threads = Threads;
  static void set_up(world& /*os*/) { detail::sync::per_module<detail::cell_domain>(); }

  loader_scenario() { path.spelled = path.file = "p"; }

  // Each load offers one entry, whose version is its ticket.
  bool load(int ticket, load_mode mode) {
    detail::use_ptr use;
    RL_ASSERT(enter(table, path, 1, use) == detail::library_table::answer::entered);
    table.note_opened(*use, nullptr);
    use->ticket = static_cast<std::uint64_t>(ticket);
    detail::pending_plugin pending{detail::new_shared<detail::plugin>(), mode, {}, nullptr};
    pending.next->code = use;
    pending.next->entries.push_back({detail::entry_access<value>::make(
        {"x", version_of(ticket)}, make_unwatched<const value>(use, &code[ticket]), holdfast::origin{""})});
    detail::pending_plugin* const added[] = {&pending};
    plugins.commit(owner.share(), added, {});
    RL_ASSERT(pending.outcome.ok());
    return pending.serving == pending.next;
  }

  // As a writer of the registry sees them, the list and the entries agree. Gives the ticket that serves, or -1.
  int serving() {
    const detail::draft locked{owner.share()};
    const auto all = plugins.all();
    RL_ASSERT(all.size() <= 1);
    const int listed = all.empty() ? -1 : static_cast<int>(all[0]->code->ticket);
    for (int ticket = 0; ticket < 3; ++ticket) {
      RL_ASSERT((locked.find_own({"x", version_of(ticket)}) != nullptr) == (ticket == listed));
    }
    return listed;
  }

  static std::string version_of(int ticket) { return {static_cast<char>('0' + ticket)}; }

  guarded code[3];
  detail::plugin_path path;
  detail::library_table table;
  detail::state_owner owner;
  detail::plugin_list plugins{table};
};

struct racing_loads : loader_scenario<2> {
  void run(int thread) {
    winners += load(thread, load_mode::if_absent) ? 1 : 0;
    RL_ASSERT(serving() >= 0);
  }
  void check() { RL_ASSERT(winners == 1 && table.collect(1).closed.size() == 1); }
  int winners = 0;
};

struct racing_reloads : loader_scenario<2> {
  racing_reloads() { load(0, load_mode::if_absent); }
  void run(int thread) { load(thread + 1, load_mode::replacing); }
  void check() { RL_ASSERT(serving() == 2 && table.collect(1).closed.size() == 2); }
};

struct reload_unload_and_a_writer : loader_scenario<3> {
  reload_unload_and_a_writer() { load(0, load_mode::if_absent); }
  void run(int thread) {
    if (thread == 0) load(1, load_mode::replacing);
    if (thread == 1) RL_ASSERT(plugins.remove(owner.share(), path));
    if (thread == 2) serving();
  }
  void check() { RL_ASSERT(serving() != 0); }
};

// The library is closed once, and after its last value's destructor.
struct last_value_ends_beside_two_collects : loader_scenario<3> {
  last_value_ends_beside_two_collects() {
    load(0, load_mode::if_absent);
    last_owner = plugins.all().at(0);
    plugins.remove(owner.share(), path);
  }
  void run(int thread) { thread == 0 ? last_owner.reset() : collect(); }
  void check() {
    collect();
    RL_ASSERT(closed == 1);
  }
  void collect() {
    if (table.collect(1).closed.empty()) return;
    ++closed;
    RL_ASSERT(code[0].read() == 1);
  }
  detail::plugin_ptr last_owner;
  int closed = 0;
};

// Two loaders come and go. No close action is lost, and none runs while the mapping is in use.
struct loaders_share_a_mapping {
  static constexpr int threads = 2;
  loaders_share_a_mapping() { path.spelled = path.file = "p"; }
  void run(int thread) {
    for (int round = 0; round < 2; ++round) come_and_go(static_cast<std::uint64_t>(thread) + 1);
  }
  void come_and_go(std::uint64_t loader) {
    detail::use_ptr use;
    if (enter(table, path, loader, use) == detail::library_table::answer::busy) return;
    table.note_opened(*use, nullptr);
    library_state.read();
    use->actions.emplace_back([this] { library_state.write(); });
    ++opened;
    use.reset();
    table.collect(loader);
  }
  void check() {
    table.collect(1);
    table.collect(2);
    RL_ASSERT(library_state.read() == opened);
  }
  detail::plugin_path path;
  detail::library_table table;
  guarded library_state;
  int opened = 0;
};

// A dependant takes a use of a library that nothing else uses. It gets none, or the library stays open for it.
struct use_against_collect {
  static constexpr int threads = 2;
  use_against_collect() {
    path.spelled = path.file = "p";
    detail::use_ptr use;
    enter(table, path, 1, use);
    use->actions.emplace_back([this] { library_state.write(); });
  }
  void run(int thread) {
    if (thread == 0) return static_cast<void>(table.collect(1));
    const detail::use_ptr use = table.use_version(path, [](const detail::library& /*each*/) { return true; });
    if (use != nullptr) RL_ASSERT(library_state.read() == 0);
  }
  void check() {
    table.collect(1);
    RL_ASSERT(library_state.read() == 1);
  }
  detail::plugin_path path;
  detail::library_table table;
  guarded library_state;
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
  models.check<use_against_collect>("plugins: a use against a collect", random_only);
  return models.exit_status();
}
