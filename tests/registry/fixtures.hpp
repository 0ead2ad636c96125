// What the registry's tests share. Few value types, because each costs compile time.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <holdfast/registry.hpp>
#include <memory>
#include <string>
#include <support/allocations.hpp>
#include <support/errors.hpp>
#include <support/threads.hpp>
#include <utility>
#include <vector>

namespace registry_tests {

using holdfast::errc;
using numbers = holdfast::registry<int>;
using number_snapshot = numbers::snapshot_type;
using support::raises;

constexpr int absent = -1;

inline int value_in(const numbers& registry, holdfast::id_view id) {
  const auto found = registry.find(id);
  return found ? *found : absent;
}

// Raises what `at` does. `wanted` is an id or a query.
template <class Wanted>
int value_at(const numbers& registry, const Wanted& wanted) {
  const auto view = registry.read();
  return view.at(wanted);
}

// "a=1 a@2=5 ns:b=3"
inline std::string listing(const number_snapshot& snapshot) {
  std::string text;
  for (const auto& entry : snapshot) {
    if (!text.empty()) text += ' ';
    if (!entry.id().ns.empty()) text.append(entry.id().ns).append(":");
    text += entry.id().name;
    if (!entry.id().version.empty()) text.append("@").append(entry.id().version);
    text.append("=").append(std::to_string(entry.value()));
  }
  return text;
}

inline std::string listing(const numbers& registry) { return listing(registry.snapshot()); }

inline std::string numbered(int number) { return std::string{"name_"}.append(std::to_string(number)); }

// A value whose destruction runs `action`.
inline std::shared_ptr<const int> with_destructor(int value, std::function<void()> action) {
  return {new int{value}, [action = std::move(action)](const int* ended) {
            delete ended;
            action();
          }};
}

using change_handler = std::function<void(const number_snapshot&, const number_snapshot&)>;

inline holdfast::subscription on_change(const numbers& registry, std::function<void()> action) {
  return registry.subscribe(change_handler{[action = std::move(action)](const auto&, const auto&) { action(); }});
}

// Notes each change as "before -> after".
inline holdfast::subscription record_changes(const numbers& registry, std::vector<std::string>& log) {
  return registry.subscribe(change_handler{[&log](const number_snapshot& before, const number_snapshot& after) {
    log.push_back(listing(before).append(" -> ").append(listing(after)));
  }});
}

struct codec {
  virtual ~codec() = default;
  [[nodiscard]] virtual int width() const = 0;
};

struct h264 final : codec {
  explicit h264(int its_width) : stored(its_width) {}
  [[nodiscard]] int width() const override { return stored; }
  int stored;
};

inline std::unique_ptr<h264> make_h264(int width) { return std::make_unique<h264>(width); }

using codec_factory = holdfast::factory<codec, int>;
using codecs = holdfast::registry<codec_factory>;

}  // namespace registry_tests
