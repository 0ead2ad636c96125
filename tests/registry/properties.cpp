#include <map>
#include <optional>
#include <random>
#include <tuple>

#include "fixtures.hpp"

namespace registry_tests {
namespace {

// Namespace, name and version number; 0 is no version. The tuple's order is that of enumeration.
using model_id = std::tuple<std::string, std::string, int>;
using model_entries = std::map<model_id, int>;

holdfast::entry_id id_of(const model_id& id) {
  const auto& [ns, name, version] = id;
  return {name, version == 0 ? std::string{} : std::string{"1."}.append(std::to_string(version)), ns};
}

// Layer 0 is the root, and each later one an overlay of the one before. `absent` hides.
struct model {
  [[nodiscard]] int value_at(std::size_t layers_seen, const model_id& id) const {
    while (layers_seen-- > 0) {
      if (const auto found = layers[layers_seen].find(id); found != layers[layers_seen].end()) return found->second;
    }
    return absent;
  }

  [[nodiscard]] model_entries merged(std::size_t level) const {
    model_entries all;
    for (std::size_t each = level + 1; each-- > 0;) all.insert(layers[each].begin(), layers[each].end());
    std::erase_if(all, [](const auto& entry) { return entry.second == absent; });
    return all;
  }

  std::vector<model_entries> layers;
};

void expect_contents(const number_snapshot& snapshot, const model_entries& expected) {
  ASSERT_EQ(snapshot.size(), expected.size());
  ASSERT_EQ(static_cast<std::size_t>(snapshot.end() - snapshot.begin()), expected.size());
  auto entry = snapshot.begin();
  for (const auto& [id, value] : expected) {
    ASSERT_TRUE(entry->id() == id_of(id) && entry->value() == value) << to_string(entry->id());
    ASSERT_EQ(snapshot.find(entry->id()), &entry->value());
    const auto& [ns, name, version] = id;
    const auto unversioned = expected.find({ns, name, 0});
    const auto preferred = unversioned != expected.end() ? unversioned : --expected.upper_bound({ns, name, 1000});
    ASSERT_EQ(snapshot.at({name, {}, ns}), preferred->second) << name;
    ++entry;
  }
}

// No two writes give the same value.
holdfast::registry_changes changes_of(const model_entries& before, const model_entries& after) {
  holdfast::registry_changes expected;
  for (const auto& [id, value] : before) {
    if (!after.contains(id)) expected.removed.push_back(id_of(id));
  }
  for (const auto& [id, value] : after) {
    if (!before.contains(id)) expected.added.push_back(id_of(id));
    if (before.contains(id) && before.at(id) != value) expected.replaced.push_back(id_of(id));
  }
  return expected;
}

void change_both(numbers::transaction& tx, model& expected, std::size_t level, const model_id& id, unsigned kind,
                 int value) {
  model_entries& own = expected.layers[level];
  const auto has_only_versions = [&](const model_entries& entries) {
    const auto& [ns, name, version] = id;
    return !entries.contains(id) && entries.lower_bound(id) != entries.upper_bound({ns, name, 1000});
  };
  if (kind >= 4 && std::get<2>(id) == 0 && has_only_versions(kind < 9 ? expected.merged(level) : own)) {
    ASSERT_TRUE(raises(errc::invalid_id, [&] {
      if (kind < 6) return tx.replace(id_of(id), value);
      kind < 9 ? tx.remove(id_of(id)) : tx.revert(id_of(id));
    }));
  } else if (kind < 4 && own.contains(id) && own[id] != absent) {
    ASSERT_TRUE(raises(errc::already_registered, [&] { tx.add(id_of(id), value); }));
  } else if (kind < 6) {
    kind < 4 ? tx.add(id_of(id), value) : tx.replace(id_of(id), value);
    own[id] = value;
  } else if (kind < 9) {
    const bool was_there = expected.value_at(level + 1, id) != absent;
    ASSERT_EQ(tx.remove(id_of(id)), was_there);
    if (was_there) own.erase(id);
    if (was_there && expected.value_at(level, id) != absent) own[id] = absent;
  } else {
    ASSERT_EQ(tx.revert(id_of(id)), own.erase(id) == 1);
  }
  if (std::get<2>(id) != 0) {
    const int* const found = tx.find(id_of(id));
    ASSERT_EQ(found != nullptr ? *found : absent, expected.value_at(level + 1, id));
  }
}

void check_against_maps(unsigned seed, std::size_t depth, unsigned names, unsigned versions, int rounds) {
  std::mt19937 random{seed};
  const auto below = [&](std::size_t bound) { return static_cast<unsigned>(random() % bound); };
  std::vector<numbers> stack(1);
  while (stack.size() < depth) stack.push_back(stack.back().overlay());
  model expected{std::vector<model_entries>(depth)};
  std::vector<std::pair<number_snapshot, model_entries>> kept;
  int writes = 0;
  for (int round = 1; round <= rounds; ++round) {
    const std::size_t level = below(depth);
    std::optional<model> if_cancelled;
    if (below(20) == 0) if_cancelled = expected;
    stack[level].update([&](numbers::transaction& tx) {
      for (unsigned steps = 1 + below(10); steps > 0; --steps) {
        model_id id{below(4) == 0 ? "acme" : "", numbered(static_cast<int>(below(names))), below(versions)};
        std::get<1>(id).append(below(3) == 0 ? "_that_is_longer" : "");
        change_both(tx, expected, level, id, below(10), ++writes);
      }
      return !if_cancelled;
    });
    if (if_cancelled) expected = *if_cancelled;
    if (round % (rounds / 6) == 0) kept.emplace_back(stack[level].snapshot(), expected.merged(level));
  }
  for (std::size_t level = 0; level < depth; ++level)
    kept.emplace_back(stack[level].snapshot(), expected.merged(level));
  for (const auto& entry : stack.front().snapshot()) ASSERT_TRUE(stack.front().remove(entry.id()));
  kept.emplace_back(stack.front().snapshot(), model_entries{});
  // Only now, so that each is first read after all the later changes.
  for (const auto& [snapshot, entries] : kept) expect_contents(snapshot, entries);
  for (std::size_t at = 1; at < kept.size(); ++at) {
    ASSERT_TRUE(holdfast::changes(kept[at - 1].first, kept[at].first) ==
                changes_of(kept[at - 1].second, kept[at].second));
  }
}

TEST(Properties, ManyNamesMatchAMapAndOldSnapshotsNeverChange) { check_against_maps(1, 1, 3000, 2, 720); }
TEST(Properties, ManyVersionsMatchAMapAndOldSnapshotsNeverChange) { check_against_maps(2, 1, 2, 120, 240); }

TEST(Properties, OverlaysMatchMergedMapsAndOldSnapshotsNeverChange) {
  for (unsigned seed = 3; seed < 7; ++seed) check_against_maps(seed, seed - 1, 4, 5, 120);
}

}  // namespace
}  // namespace registry_tests
