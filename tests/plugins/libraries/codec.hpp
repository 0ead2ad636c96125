// What the test plugins and their host agree on.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <stdexcept>

namespace plugin_test {

struct codec {
  virtual ~codec() = default;
  // Which build of the plugin runs this.
  [[nodiscard]] virtual int build() const = 0;
  [[nodiscard]] virtual int width() const = 0;
  // Throws a type that only the plugin knows.
  virtual void jam() const = 0;
  // Ends `reference` in the plugin's code.
  virtual void let_go(std::shared_ptr<const void> reference) const = 0;
};

enum class behaviour {
  normal,
  throws_after_two,
  throws_a_number,
  declines,
  repeats_an_id,
  offers_no_name,
  offers_null,
  offers_nothing,
};

// The host data of the codec plugin.
struct controls {
  behaviour what = behaviour::normal;
  const char* ns = "";
  std::atomic<int> live_factories{0};
};

enum class moment { constructor, registration, destructor };

// Constructors get no host data, so the address of one of these is in the environment.
struct observer {
  virtual void at(moment now) = 0;

 protected:
  ~observer() = default;
};

constexpr const char* observer_variable = "HOLDFAST_TEST_OBSERVER";

inline void report(moment now) {
  const char* const address = std::getenv(observer_variable);
  if (address == nullptr) return;
  reinterpret_cast<observer*>(static_cast<std::uintptr_t>(std::strtoull(address, nullptr, 10)))->at(now);
}

}  // namespace plugin_test
