// The registry and its rivals behind one interface: find() gives an id's value, and write() replaces one.
//
// An id is passed by reference, since copying one that has just been written stalls the processor.
//
// A rival's key is the whole id, and it is looked up without allocating. To answer a lookup with no version in one
// probe, it also keeps each name's newest value under an empty version.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstring>
#include <functional>
#include <holdfast/registry.hpp>
#include <holdfast/snapshot_cell.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "ids.hpp"

#if HOLDFAST_BENCH_ABSEIL
#include <absl/hash/hash.h>
#endif
#if HOLDFAST_BENCH_BOOST
#include <boost/unordered/unordered_flat_map.hpp>
#endif
#if HOLDFAST_BENCH_FOLLY
#include <folly/container/F14Map.h>
#include <folly/synchronization/Hazptr.h>
#endif

namespace bench {

using holdfast::entry_id;
using holdfast::id_view;

// Built once, because every benchmark is run many times.
template <class Map>
Map& filled(const id_list& all) {
  static std::map<const id_list*, std::unique_ptr<Map>> made;
  std::unique_ptr<Map>& map = made[&all];
  if (map == nullptr) map = std::make_unique<Map>(all);
  return *map;
}

struct holdfast_map {
  explicit holdfast_map(const id_list& all) {
    entries.update([&](auto& tx) {
      for (const entry_id& id : all) tx.add(id, 1);
    });
  }
  template <class Id>
  int find(const Id& id) const {
    const auto view = entries.read();
    return *view.find(id);
  }
  void write(id_view id) { entries.replace(id, 1); }
  holdfast::registry<int> entries;
};

struct holdfast_owning_map : holdfast_map {
  using holdfast_map::holdfast_map;
  int find(const id_view& id) const { return *entries.find(id); }
};

// The overlay shadows one entry in a hundred.
struct holdfast_overlay_map : holdfast_map {
  explicit holdfast_overlay_map(const id_list& all) : holdfast_map(all) {
    for (std::size_t at = 0; at < all.size(); at += 100) mine.add(all[at], 1);
  }
  int find(const id_view& id) const {
    const auto view = mine.read();
    return *view.find(id);
  }
  holdfast::registry<int> mine = entries.overlay();
};

// Rivals get Abseil's hash where it is installed, except that folly's own is faster for one string.
inline std::size_t hash_of(std::string_view text) {
#if HOLDFAST_BENCH_ABSEIL
  return absl::Hash<std::string_view>{}(text);
#else
  return std::hash<std::string_view>{}(text);
#endif
}

// One way to key a map by an id: three strings.
struct key_in_parts {
  using type = entry_id;
  struct hash {
    using is_transparent = void;
    std::size_t operator()(const id_view& id) const {
      return hash_of(id.name) + 3 * hash_of(id.version) + 5 * hash_of(id.ns);
    }
  };
  struct equal {
    using is_transparent = void;
    bool operator()(const id_view& left, const id_view& right) const {
      return left.name == right.name && left.version == right.version && left.ns == right.ns;
    }
  };
  static type stored(id_view id) { return {id.name, id.version, id.ns}; }
  template <class Table>
  static const auto& find(const Table& table, const id_view& id) {
    return table.find(id)->second;
  }
};

// The other: one string, which a lookup joins on its stack.
struct joined_key {
  using type = std::string;
  struct hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const { return hash_of(text); }
  };
  using equal = std::equal_to<>;
  static type stored(id_view id) {
    buffer text;
    return type{join(text, id)};
  }
  template <class Table>
  static const auto& find(const Table& table, const id_view& id) {
    buffer text;
    return table.find(join(text, id))->second;
  }

 private:
  using buffer = char[128];
  static std::string_view join(buffer& text, const id_view& id) {
    if (id.version.empty() && id.ns.empty()) return id.name;
    char* end = text;
    for (const std::string_view part : {id.name, id.version, id.ns}) {
      if (!part.empty()) std::memcpy(end, part.data(), part.size());
      end += part.size();
      *end++ = '\0';
    }
    return {text, static_cast<std::size_t>(end - text)};
  }
};

// It cannot be written while it is read.
template <template <class...> class Table, class Key, class Value = int>
struct bare_map {
  explicit bare_map(const id_list& all, const Value& value = 1) {
    for (const entry_id& id : all) {
      table.emplace(Key::stored(id), value);
      table.emplace(Key::stored({id.name, {}, id.ns}), value);
    }
  }
  const Value& find(const id_view& id) const { return Key::find(table, id); }
  void set(id_view id) { table[Key::stored(id)] = 1; }
  Table<typename Key::type, Value, typename Key::hash, typename Key::equal> table;
};

struct mutex_map {
  explicit mutex_map(const id_list& all) : map(all) {}
  int find(const id_view& id) const {
    const std::lock_guard guard{mutex};
    return map.find(id);
  }
  void write(id_view id) {
    const std::lock_guard guard{mutex};
    map.set(id);
  }
  bare_map<std::unordered_map, joined_key> map;
  mutable std::mutex mutex;
};

#if HOLDFAST_BENCH_BOOST
// Boost has no hazard pointer, so this takes holdfast's, which is faster than folly's.
template <class Key>
struct boost_hazard_map {
  using contents = bare_map<boost::unordered_flat_map, Key>;
  explicit boost_hazard_map(const id_list& all) : cell(contents{all}) {}
  template <class Id>
  int find(const Id& id) const {
    return cell.read()->find(id);
  }
  holdfast::snapshot_cell<contents> cell;
};
#endif

#if HOLDFAST_BENCH_FOLLY
template <class Key>
using folly_map = bare_map<folly::F14FastMap, Key>;

struct joined_key_with_follys_hash : joined_key {
  using hash = folly::F14FastMap<std::string, int>::hasher;
  using equal = folly::F14FastMap<std::string, int>::key_equal;
};

// For names alone, as folly's own users write it.
struct folly_name_map {
  explicit folly_name_map(const id_list& all) {
    for (const entry_id& id : all) table.emplace(id.name, 1);
  }
  int find(const std::string& name) const { return table.find(name)->second; }
  folly::F14FastMap<std::string, int> table;
};

template <class Contents>
struct folly_hazard_map {
  struct node : folly::hazptr_obj_base<node> {
    explicit node(Contents from) : map(std::move(from)) {}
    Contents map;
  };
  explicit folly_hazard_map(const id_list& all) : current(new node{Contents{all}}) {}
  ~folly_hazard_map() { delete current.load(); }
  template <class Id>
  int find(const Id& id) const {
    auto holder = folly::make_hazard_pointer();
    return holder.protect(current)->map.find(id);
  }
  // There is one writer.
  void write(id_view id) {
    auto* const next = new node{current.load()->map};
    next->map.set(id);
    current.exchange(next)->retire();
  }
  std::atomic<node*> current;
};
#endif

}  // namespace bench
