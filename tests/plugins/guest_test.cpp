// A plugin with hidden visibility that uses holdfast itself, in a host that exports nothing.
#include <condition_variable>
#include <mutex>
#include <set>

#include "fixture.hpp"
#include "libraries/guest.hpp"
#include "probes.hpp"

namespace plugin_test {
namespace {

// A round takes over ten times as long under an emulator or a sanitizer, and a leak shows as well in fewer.
#if EMULATED || defined(__SANITIZE_ADDRESS__) || HOLDFAST_DETAIL_TSAN
constexpr int rounds = 60;
#else
constexpr int rounds = 2000;
#endif

// The system hands out the lowest key that is free.
std::uintptr_t next_thread_key() {
#if defined(_WIN32)
  const unsigned long key = ::FlsAlloc(nullptr);
  ::FlsFree(key);
#else
  pthread_key_t key{};
  EXPECT_EQ(::pthread_key_create(&key, nullptr), 0);
  ::pthread_key_delete(key);
#endif
  return static_cast<std::uintptr_t>(key);
}

template <class Work>
struct errand_of final : errand {
  explicit errand_of(Work its_work) : work(std::move(its_work)) {}
  void run() override { work(); }
  Work work;
};

}  // namespace

class GuestPlugin : public Plugins {
 protected:
  void SetUp() override { guest_loader.load(deploy("guest")); }

  template <class Work>
  int visit(Work meanwhile) {
    errand_of<Work> errand{meanwhile};
    return guests.find("by value")->visit(host, 7, errand);
  }

  bool unloads() { return guest_loader.unload(file) && guest_loader.collect().closed.size() == 1; }

  // One thread outlives every version of the plugin. Each round it runs `work`, and this one unloads the plugin.
  // They block, because thousands of yields would take minutes on a busy machine.
  void cycle_under_a_long_lived_thread(const std::function<void(int)>& work) {
    std::mutex mutex;
    std::condition_variable changed;
    int turn = 0;
    const auto pass_turn = [&] {
      const std::lock_guard lock{mutex};
      ++turn;
      changed.notify_one();
    };
    const auto await_turn = [&](int wanted) {
      std::unique_lock lock{mutex};
      changed.wait(lock, [&] { return turn == wanted; });
    };

    const support::joining_thread long_lived{[&] {
      for (int round = 0; round < rounds; ++round) {
        await_turn(2 * round + 1);
        work(round);
        pass_turn();
      }
      await_turn(2 * rounds + 1);
    }};
    int closed = 0;
    for (int round = 0; round < rounds; ++round) {
      guest_loader.load(file);
      pass_turn();
      await_turn(2 * round + 2);
      closed += unloads() ? 1 : 0;
    }
    EXPECT_EQ(closed, rounds);
    pass_turn();
  }

  host_objects host;
  holdfast::registry<guest> guests;
  holdfast::plugin_loader<guest> guest_loader{guests, "test.guest/1"};
};

TEST_F(GuestPlugin, AbstractCreatorsComeByValueAndByEitherPointer) {
  SKIP_WITHOUT_UNLOADING();
  ASSERT_EQ(guests.size(), 3U);
  for (const auto& entry : guests.snapshot()) EXPECT_EQ(entry.value().through_own_cell(5), 5);
  EXPECT_TRUE(unloads());
}

TEST_F(GuestPlugin, HostsValueLivesUntilThePluginLetsGo) {
  SKIP_WITHOUT_UNLOADING();
  auto value = std::make_shared<const int>(41);
  const std::weak_ptr<const int> watched = value;
  host.cell.store(std::move(value));
  const int seen = visit([&] {
    support::joining_thread{[&] { host.cell.store(42); }}.join();
    EXPECT_FALSE(watched.expired());
  });
  EXPECT_EQ(seen, 41);
  EXPECT_TRUE(watched.expired());
  EXPECT_TRUE(unloads());
}

// A version's first enumeration leaves its sorted order behind, for the host to use and free.
TEST_F(GuestPlugin, EnumeratesTheHostsRegistryFirstAndStillUnloads) {
  SKIP_WITHOUT_UNLOADING();
  holdfast::registry<int> numbers;
  numbers.add("one", 1);
  auto more = numbers.overlay();
  more.add("two", 2);
  EXPECT_EQ(guests.find("shared")->sum(numbers), 1);
  EXPECT_EQ(guests.find("shared")->sum(more), 3);
  EXPECT_TRUE(unloads());
  const auto first_in = [](const auto& snapshot) { return snapshot.begin()->value(); };
  EXPECT_EQ(first_in(numbers.snapshot()), 1);
  numbers.replace("one", 10);
  EXPECT_EQ(first_in(more.snapshot()), 10);
}

TEST_F(GuestPlugin, PluginThatItLoadedOutlivesIt) {
  SKIP_WITHOUT_UNLOADING();
  const fs::path other = deploy("codec_1", "other");
  guests.find("shared")->load(loader, other);
  EXPECT_TRUE(unloads());
  EXPECT_EQ(serving_build(), 1);
  EXPECT_TRUE(loader.unload(other));
  EXPECT_EQ(loader.collect().closed.size(), 1U);
}

TEST_F(GuestPlugin, ItsOwnLoaderSharesAMappingWithTheHosts) {
  SKIP_WITHOUT_UNLOADING();
  const fs::path shared = deploy("probe", "shared");
  holdfast::registry<probe> probes;
  probe_loader ours{probes, probe_interface};
  errand_of errand{[&] { ours.load(shared); }};
  const void* const statics = guests.find("shared")->load_with_own_loader(shared, errand);
  EXPECT_EQ(probes.find("shared")->statics, statics);
  EXPECT_TRUE(unloads());
  EXPECT_EQ(private_copies(), 1) << "the copy stays for the host";
  ours.unload(shared);
  EXPECT_EQ(ours.collect().closed.size(), 1U);
}

TEST_F(GuestPlugin, HostCatchesItsErrorByType) {
  if (on_musl) GTEST_SKIP() << "Zig, which builds for musl here, gives each library a C++ runtime of its own";
  EXPECT_TRUE(raises(errc::not_found, [&] { guests.find("shared")->raise(); }, {"the guest found nothing"}));
  EXPECT_TRUE(unloads());
}

TEST_F(GuestPlugin, LocksTheHostsPoolsAndStillUnloads) {
  SKIP_WITHOUT_UNLOADING();
  const auto either_is_free = [&] { return host.pool.try_lock(7).owns_lock() || host.keys.try_lock(7).owns_lock(); };
  visit([&] {
    EXPECT_TRUE(host.pool.holds(7));
    EXPECT_FALSE(support::on_another_thread(either_is_free));
  });
  EXPECT_TRUE(unloads());
  EXPECT_TRUE(host.pool.try_lock(7).owns_lock());
  EXPECT_TRUE(host.keys.try_lock(7).owns_lock());
}

TEST_F(GuestPlugin, LongLivedThreadThatReadTheHostsCellSurvivesEveryUnload) {
  SKIP_WITHOUT_UNLOADING();
  const auto slots_in_use = [] {
    std::size_t count = 0;
    holdfast::detail::sync::per_module<holdfast::detail::cell_domain>().readers.for_each_slot(
        [&](const auto&) { ++count; });
    return count;
  };
  std::set<std::size_t> slot_counts;
  cycle_under_a_long_lived_thread([&](int round) {
    host.cell.store(round);
    EXPECT_EQ(visit([] {}), round);
    slot_counts.insert(slots_in_use());
  });
  EXPECT_EQ(slot_counts.size(), 1U);
}

// Each version takes a key from the system for the readers of its own cell.
TEST_F(GuestPlugin, LongLivedThreadThatReadThePluginsOwnCellSurvivesEveryUnload) {
  SKIP_WITHOUT_UNLOADING();
  std::set<std::uintptr_t> free_keys;
  cycle_under_a_long_lived_thread([&](int round) {
    EXPECT_EQ(guests.find("unique")->through_own_cell(round), round);
    free_keys.insert(next_thread_key());
  });
  EXPECT_EQ(free_keys.size(), 1U);
}

TEST_F(GuestPlugin, ThreadLocalKeepsItResidentUntilItsThreadEnds) {
#if !defined(__GLIBC__)
  unloads();
  GTEST_SKIP() << "only glibc defers closing for thread-local destructors";
#endif
  support::joining_thread{[&] {
    guests.find("shared")->leave_thread_local();
    guest_loader.unload(file);
    const auto report = guest_loader.collect();
    ASSERT_EQ(report.kept.size(), 1U);
    EXPECT_EQ(report.kept[0].why, reason::resident);
  }}.join();
  EXPECT_EQ(guest_loader.collect().closed.size(), 1U);
}

// The new version tends to get the handle that the old one had.
TEST_F(GuestPlugin, VersionThatWasResidentAndHasGoneIsNotMistakenForItsSuccessor) {
  SKIP_WITHOUT_UNLOADING();
  ASSERT_TRUE(unloads());
#if !defined(__GLIBC__)
  GTEST_SKIP() << "only glibc defers closing for thread-local destructors";
#endif
  host_of<guest> in_place{"test.guest/1", holdfast::plugin_options{.private_copy = false}};
  for (int round = 0; round < 10; ++round) {
    fs::rename(deploy("guest", "next"), file);
    in_place.loader.load(file);
    support::joining_thread{[&] {
      in_place.entries.find("shared")->leave_thread_local();
      in_place.loader.unload(file);
      EXPECT_EQ(in_place.loader.collect().kept.size(), 1U);
    }}.join();
  }
}

}  // namespace plugin_test
