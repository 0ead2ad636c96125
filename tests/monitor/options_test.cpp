// pool_options, and what errors say.
#include <filesystem>
#include <holdfast/async_keyed_mutex.hpp>
#include <memory>

#include "monitored.hpp"

namespace {
std::size_t hash_of_number(const int& key) { return static_cast<std::size_t>(key); }

struct hash_with_state {
  std::size_t operator()(int key) const { return static_cast<std::size_t>(key) + seed; }
  std::size_t seed = 0;
};

enum class colour { red = 3 };

template <class Key>
std::string shown(const Key& key) {
  return describe(holdfast::detail::label_of(key, 0xAB));
}
}  // namespace

// A program may have functions with the names of holdfast's own, and keys with a `get` that throws.
namespace application {
struct handle {
  [[nodiscard]] const int* get() const { throw std::logic_error{"not for holdfast to call"}; }
  const int* operator->() const { return get(); }
  bool operator==(const handle&) const = default;
  using element_type = int;
};
struct hash {
  std::size_t operator()(const handle& /*key*/) const { return 1; }
};
void label_of(const handle&, std::uint64_t) = delete;
}  // namespace application

using Options = with_monitor;

TEST_F(Options, KeyedPoolsTakeThemBeforeAHashAndAnEquality) {
  holdfast::keyed_mutex<int, hash_with_state> blocking{named("a"), hash_with_state{5}, {}};
  holdfast::async_keyed_mutex<int, decltype(&hash_of_number)> tasks{named("b"), &hash_of_number};
  holdfast::keyed_mutex<int> braces({.name = "c", .monitor = &monitor});
  EXPECT_TRUE(blocking.try_lock(1).owns_lock() && tasks.try_lock(1).owns_lock() && braces.try_lock(1).owns_lock());
  EXPECT_EQ(monitor.report().pools.size(), 3U);
}

TEST_F(Options, ReportCallsNothingOfAKeyThatCouldThrow) {
  holdfast::keyed_mutex<application::handle, application::hash> pool{named("handles")};
  const auto guard = pool.lock(application::handle{});
  EXPECT_TRUE(keys_of(only_pool().holders.at(0)).starts_with('#'));
}

TEST_F(Options, NameIsCopiedAndCutAtAWholeCharacter) {
  const std::string start(pool_options::longest_name - 1, 'n');
  for (const auto& [given, kept] :
       {std::pair{start + "x", start + "x"}, {start + "xy", start + "x"}, {start + "\xC3\xA9", start}}) {
    auto name = std::make_unique<std::string>(given);
    striped pool{named(*name)};
    name.reset();
    EXPECT_TRUE(pool.lock(1));
    EXPECT_EQ(only_pool().name, kept);
  }
}

TEST(KeyText, ShowsWhatCanBePrintedAndOtherwiseTheHash) {
  EXPECT_EQ(shown(-5), "-5");
  EXPECT_EQ(shown(UINT64_MAX), "18446744073709551615");
  EXPECT_EQ(shown(colour::red), "3");
  EXPECT_EQ(shown(reinterpret_cast<const void*>(0x1230)), "0x1230");
  EXPECT_EQ(shown(std::wstring{L"a\u00e9"}), "\"a?\"");
  EXPECT_EQ(shown(std::filesystem::path{"a/b"}), "\"a/b\"");
  EXPECT_EQ(shown(1.5), "#00000000000000ab");
}

TEST(KeyText, IsEscapedAndKeepsBothEndsOfALongText) {
  EXPECT_EQ(shown(std::string{"a\n\"\\\x1b\xff\0z", 8}), R"("a\x0a\"\\\x1b\xff\x00z")");
  const std::string head(24, 'h');
  const std::string tail(24, 't');
  EXPECT_EQ(shown(head + tail), '"' + head + tail + '"');
  EXPECT_EQ(shown(head + std::string(1'000'000, 'm') + tail), '"' + head + "..." + tail + '"');
}

TEST(Errors, NestedLockNamesThePoolTheThreadAndTheKeys) {
  striped pool{pool_options{.name = "images"}};
  for (int call = 0; call < 2; ++call) {  // A thread's first call takes another way than its later ones.
    const auto guard = pool.lock(-7, shared(reinterpret_cast<const void*>(0x1230)));
    EXPECT_TRUE(
        raises(errc::nested_lock, [&] { return pool.lock("thumbnail", 9U); },
               {"striped_mutex \"images\"", this_thread_text(), "-7", "0x1230 (shared)", "\"thumbnail\"", "9"}));
  }
}

TEST(Errors, NestedLockCountsTheKeysThatItLeavesOutAndGivesAnUnnamedPoolsAddress) {
  striped pool;
  const auto guard = pool.lock(each(std::vector{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}));
  EXPECT_TRUE(raises(errc::nested_lock, [&] { return pool.lock_all(); },
                     {"and 3 more", "every key", "striped_mutex at " + shown(static_cast<const void*>(&pool))}));
}

TEST(Errors, DeadlockSaysWhoHoldsAndWhoWantsEachKey) {
  holdfast::keyed_mutex<std::string> pool{pool_options{.name = "files"}};
  const std::string keys[] = {"a", "b", "c"};
  std::string threads[3];
  std::string message;
  latch all_hold{3};
  run_threads(3, [&](int self) {
    threads[self] = this_thread_text();
    const auto own = pool.lock(keys[self]);
    all_hold.arrive_and_wait();
    try {
      const auto next = pool.lock(keys[(self + 1) % 3]);
    } catch (const holdfast::error& error) {
      message = error.what();
    }
  });
  EXPECT_TRUE(contains(message, "keyed_mutex \"files\""));
  for (int self = 0; self < 3; ++self) {
    EXPECT_TRUE(contains(message,
                         threads[self] + " holds \"" + keys[self] + "\", which " + threads[(self + 2) % 3] + " wants"));
  }
}
