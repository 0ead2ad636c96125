// A monitor for each test, and short ways to read its report.
#pragma once

#include <holdfast/lock_monitor.hpp>
#include <locks/pools.hpp>
#include <string>
#include <vector>

using holdfast::lock_report;
using holdfast::pool_options;

struct with_monitor : testing::Test {
  pool_options named(std::string_view name) { return {.name = name, .monitor = &monitor}; }

  lock_report::pool only_pool() const {
    const lock_report report = monitor.report();
    EXPECT_EQ(report.pools.size(), 1U);
    return report.pools.at(0);
  }

  // Gives a thread that is listed as a waiter by the time that this returns.
  template <class Work>
  joining_thread waiting_thread(Work work) const {
    const std::uint64_t before = only_pool().waits;
    joining_thread thread{work};
    support::wait_until([&] { return only_pool().waits > before; });
    return thread;
  }

  holdfast::lock_monitor monitor;
};

// Such as "1 2s", where `s` marks a shared key.
inline std::string keys_of(const lock_report::thread& thread) {
  std::string text;
  for (const lock_report::key& key : thread.keys)
    text.append(text.empty() ? "" : " ").append(key.text).append(key.shared ? "s" : "");
  return text;
}

inline testing::AssertionResult contains(const std::string& text, std::string_view part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << part << "\" is not in:\n" << text;
}

inline std::string this_thread_text() {
  return holdfast::detail::describe_thread(holdfast::detail::os::system_thread_id());
}

using blocking_pools = testing::Types<striped, keyed>;
