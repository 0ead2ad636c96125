// clang-format off
#include "model.hpp"
// clang-format on

#include <holdfast/snapshot_cell.hpp>

namespace model {
namespace {

namespace detail = holdfast::detail;

// The library never frees a block of slots, but Relacy wants every atomic ended with its run.
void* blocks[8];
std::size_t block_count = 0;

// Relacy reports a read that is not ordered between the constructor and the destructor, and a leak.
struct value {
  explicit value(int foreign) : foreign_thread(foreign) { ++alive; }
  value(const value& other) : value(other.foreign_thread) {
    other.data.read();
    updates = other.updates;
  }
  ~value() {
    RL_ASSERT(world::thread_index() != foreign_thread || finishing);
    data.write();
    --alive;
  }

  guarded data;
  int updates = 0;
  int foreign_thread;  // One that never uses this value's cell, and so must not destroy it.
  static inline int alive = 0;
  static inline bool finishing = false;
};

using cell = holdfast::snapshot_cell<value>;
constexpr int nobody = -1;

template <barrier_kind Barrier, int Threads, int Cells = 1>
struct cell_scenario {
  static constexpr int threads = Threads;
  static void set_up(world& os) {
    os.barrier = Barrier;
    value::alive = 0;
    value::finishing = false;
  }

  static void write(cell& to, int foreign = nobody) { to.store(make_unwatched<const value>(foreign)); }
  static void use(const cell::view& view) {
    RL_ASSERT(view->data.read() == 0);
    rl::ctx().sched();
    RL_ASSERT(view->data.read() == 0);
  }

  // Every old value is gone as soon as its last view is, unless a barrier failed.
  void check() {
    RL_ASSERT(value::alive == Cells || world::current->barrier_failed);
    value::finishing = true;
    for (std::shared_ptr<cell>& each : cells) each.reset();
    RL_ASSERT(value::alive == 0);
    while (block_count > 0) delete static_cast<detail::reader_table*>(blocks[block_count - 1]);
  }

  cell_scenario() {
    for (std::shared_ptr<cell>& each : cells) each = make_unwatched<cell>(make_unwatched<const value>(nobody));
  }

  cell& first() { return *cells[0]; }

  std::shared_ptr<cell> cells[Cells];
};

template <barrier_kind Barrier, int Writes>
struct reader_and_writer : cell_scenario<Barrier, 2> {
  void run(int thread) {
    for (int round = 0; round < Writes; ++round)
      thread == 0 ? this->use(this->first().read()) : this->write(this->first());
  }
};

template <barrier_kind Barrier>
struct two_writers : cell_scenario<Barrier, 3> {
  void run(int thread) {
    if (thread == 0) this->write(this->first());
    if (thread == 1) this->first().update([](value& /*copy*/) {});
    for (int round = 0; thread == 2 && round < 3; ++round) this->use(this->first().read());
  }
};

// The third view finds both slots taken.
template <barrier_kind Barrier>
struct slots_exhausted : cell_scenario<Barrier, 3> {
  void run(int thread) {
    if (thread != 0) return this->write(this->first());
    const auto outer = this->first().read();
    const auto middle = this->first().read();
    this->use(this->first().read());
    this->use(middle);
    this->use(outer);
  }
};

// Records change hands and a second block appears, while each reader also reads after its exit handler has run.
template <barrier_kind Barrier>
struct threads_exit : cell_scenario<Barrier, 4> {
  void run(int thread) {
    if (thread == 0) return this->write(this->first());
    this->use(this->first().read());
    world::run_exit_handler();
    if (thread == 1) this->use(this->first().read());
  }
};

// The readers of one block keep their records, so the last two race to add the next block.
struct second_block : cell_scenario<barrier_kind::absent, 3> {
  second_block() {
    for (std::size_t taken = 0; taken < detail::sync::readers_per_block; ++taken) {
      detail::sync::per_module<detail::cell_domain>().readers.claim();
    }
  }
  void run(int thread) { thread == 0 ? write(first()) : use(first().read()); }
};

// The reader's slot moves from one cell to the other.
template <barrier_kind Barrier>
struct two_cells : cell_scenario<Barrier, 3, 2> {
  void run(int thread) {
    if (thread < 2) return this->write(*this->cells[thread]);
    for (const int index : {0, 1, 0}) this->use(this->cells[index]->read());
  }
};

// Nothing but the last write ends the waits, so a lost wake-up leaves a thread asleep, which the model reports.
template <barrier_kind Barrier, int Waiters>
struct waiters_and_two_writers : cell_scenario<Barrier, 2 + Waiters> {
  void run(int thread) {
    if (thread < 2) {
      this->first().update([](value& copy) { ++copy.updates; });
      return;
    }
    auto seen = this->first().load();
    while (seen->updates != 2) seen = this->first().wait_for_change(seen);
    seen->data.read();
  }
};

// The writer may still be unlocking, waking or retiring. The destructor naps until it is done.
struct a_waiter_ends_the_cell : cell_scenario<barrier_kind::works, 2> {
  static void set_up(world& os) {
    cell_scenario::set_up(os);
    os.timeouts_end = timeouts::when_nothing_runs;
  }
  void run(int thread) {
    if (thread == 0) {
      first().update([](value& copy) { ++copy.updates; });
      return;
    }
    if (const auto seen = first().load(); seen->updates == 0) first().wait_for_change(seen)->data.read();
    cells[0] = make_unwatched<cell>(make_unwatched<const value>(nobody));
  }
};

// The stop moves the count that the other waiter sleeps on.
struct a_stop_beside_another_waiter : cell_scenario<barrier_kind::absent, 3> {
  void run(int thread) {
    if (thread == 0) {
      world::current->request_stop();
      wait_until([&] { return has_stopped; });
      first().update([](value& copy) { ++copy.updates; });
      return;
    }
    const auto seen = first().load();
    if (thread == 1) {
      RL_ASSERT(first().wait_for_change(seen, std::stop_token{}) == nullptr);
      has_stopped = true;
    } else if (seen->updates == 0) {
      first().wait_for_change(seen)->data.read();
    }
  }
  bool has_stopped = false;
};

// The first cell's old address comes back in the second while the reader still has it.
struct address_reused : cell_scenario<barrier_kind::absent, 2, 2> {
  void run(int thread) {
    if (thread == 0) return use(first().read());
    write(first());
    write(*cells[1], 0);
    write(*cells[1]);
  }
};

}  // namespace
}  // namespace model

void* operator new(std::size_t size, std::align_val_t alignment) {
  void* const memory = std::aligned_alloc(static_cast<std::size_t>(alignment), size);
  if (size == sizeof(holdfast::detail::reader_table)) model::blocks[model::block_count++] = memory;
  return memory;
}

void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  using model::blocks;
  model::block_count = static_cast<std::size_t>(std::remove(blocks, blocks + model::block_count, memory) - blocks);
  std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/, std::align_val_t alignment) noexcept {
  operator delete(memory, alignment);
}

namespace model {

template <barrier_kind Barrier>
void check_cell(runner& models, const std::string& kind) {
  const auto name = [&](const char* scenario) { return "cell, " + kind + ": " + scenario; };
  models.check<reader_and_writer<Barrier, 1>>(name("one read, one write"), {3, 10'000});
  models.check<reader_and_writer<Barrier, 2>>(name("two reads, two writes"), {2, 30'000});
  models.check<two_writers<Barrier>>(name("two writers"), {1, 30'000});
  models.check<slots_exhausted<Barrier>>(name("slots exhausted"), {1, 30'000});
  models.check<threads_exit<Barrier>>(name("threads exit"), {0, 30'000});
  models.check<two_cells<Barrier>>(name("two cells"), {1, 30'000});
}

}  // namespace model

int main(int argc, char** argv) {
  using namespace model;
  runner models{argc, argv};
  check_cell<barrier_kind::absent>(models, "fences");
  check_cell<barrier_kind::works>(models, "barrier");
  check_cell<barrier_kind::may_fail>(models, "failing barrier");
  models.check<waiters_and_two_writers<barrier_kind::absent, 1>>("cell, fences: a waiter", {1, 30'000});
  models.check<waiters_and_two_writers<barrier_kind::works, 2>>("cell, barrier: two waiters", {search::none, 30'000});
  models.check<a_stop_beside_another_waiter>("cell: a stop beside another waiter", {1, 10'000});
  models.check<a_waiter_ends_the_cell>("cell: the cell ends after a wait", {1, 5'000});
  models.check<second_block>("cell: a second block of slots", {1, 30'000});
  models.check<address_reused>("cell: an address reused by another cell", {2, 30'000});
  return models.exit_status();
}
