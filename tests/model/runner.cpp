// Relacy's schedulers, compiled once for all models.
#include "model.hpp"

namespace {

bool reuses_addresses = true;

template <int Threads>
using bounded_scheduler =
    rl::scheduler<rl::context_bound_scheduler<Threads>, rl::context_bound_scheduler_thread_info<Threads>, Threads>;

// For a free, 0 means that the address is not reused yet.
unsigned choose(auto& scheduler, unsigned limit, rl::sched_type what) {
  return what == rl::sched_type_mem_realloc && !reuses_addresses ? 0 : scheduler.rand_impl(limit, what);
}

}  // namespace

// Relacy has no setting for search::reuses_addresses, so these replace the function that makes its choices.
template <>
unsigned bounded_scheduler<2>::rand(unsigned limit, sched_type t) {
  return choose(self(), limit, t);
}
template <>
unsigned bounded_scheduler<3>::rand(unsigned limit, sched_type t) {
  return choose(self(), limit, t);
}
template <>
unsigned bounded_scheduler<model::most_threads>::rand(unsigned limit, sched_type t) {
  return choose(self(), limit, t);
}

namespace model {
namespace {

runner::maker make_scenario = nullptr;

// Relacy wants an iteration's objects made and ended inside before() and after().
template <int Threads>
struct suite : rl::test_suite<suite<Threads>, Threads> {
  void before() {
    os = make_unwatched<world>();
    os->thread_count = Threads;
    scenario = make_scenario(*os);
  }
  void thread(unsigned index) {
    scenario->run(static_cast<int>(index));
    world::flush_delayed_store();
    world::run_exit_handler();
    world::self().activity = thread_state::finished;
    os->before_blocking();
  }
  void after() {
    scenario->check();
    scenario.reset();
    os->module_state.reset();
    os.reset();
  }

  std::shared_ptr<world> os;
  std::shared_ptr<any_scenario> scenario;
};

// Gives the number of schedules that it ran.
unsigned long long simulate(const std::string& name, int threads, rl::scheduler_type_e scheduler, search how) {
  rl::ostringstream report;  // Allocates outside the heap that Relacy watches.
  std::ostream discarded{nullptr};
  rl::test_params params;
  params.search_type = scheduler;
  params.context_bound = static_cast<unsigned>(std::max(how.preemptions, 0));
  params.iteration_count = how.random_runs;
  params.execution_depth_limit = 20'000;
  params.progress_stream = &discarded;
  params.output_stream = &report;
  const bool passed = threads == 2   ? rl::simulate<suite<2>>(params)
                      : threads == 3 ? rl::simulate<suite<3>>(params)
                                     : rl::simulate<suite<most_threads>>(params);
  if (passed) return params.stop_iteration;
  std::printf("%s\nFAILED: %s: %s\n", report.str().c_str(), name.c_str(), rl::test_result_str(params.test_result));
  std::exit(1);
}

}  // namespace

void runner::explore(const std::string& name, search how, int threads, maker make) {
  if (name.find(filter_) == std::string::npos) return;
  make_scenario = make;
  reuses_addresses = how.reuses_addresses;
  const auto start = std::chrono::steady_clock::now();
  const bool exhaustive = how.preemptions == search::exhaustive;
  const auto random = how.random_runs > 0 ? simulate(name, threads, rl::sched_random, how) : 0;
  const bool searches = how.preemptions != search::none;
  const auto ordered = searches ? simulate(name, threads, exhaustive ? rl::sched_full : rl::sched_bound, how) : 0;
  const std::string bound = !searches    ? "no search"
                            : exhaustive ? "exhaustive"
                                         : std::to_string(how.preemptions) + " preemptions";
  std::printf("ok: %-48s %13s: %8llu  random: %7llu  %5.1f s\n", name.c_str(), bound.c_str(), ordered, random,
              std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  std::fflush(stdout);
  ++checked_;
}

}  // namespace model
