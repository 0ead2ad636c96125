// holdfast::registry_entry<T>: what enumerating a registry's snapshot or view yields.
//
//   for (const auto& entry : codecs.snapshot()) std::cout << entry.id().name << " from " << entry.origin() << '\n';
#pragma once

#include <holdfast/detail/registry/table/record.hpp>
#include <holdfast/entry_id.hpp>
#include <memory>
#include <string>
#include <utility>

namespace holdfast::inline v0_3 {
namespace detail {
template <class T>
struct entry_access;
}

/// An id with its value and origin, as enumerating a snapshot or view yields it. It never changes. A reference is valid
/// while its snapshot or view is; a copy keeps the value alive by itself.
template <class T>
class registry_entry : detail::record {
 public:
  /// The id that it was registered under.
  [[nodiscard]] const entry_id& id() const noexcept { return key; }
  /// The registered value.
  [[nodiscard]] const T& value() const noexcept { return *static_cast<const T*>(record::value.get()); }
  /// Where it was registered: "file:line", a plugin's path, or the text given as holdfast::origin.
  [[nodiscard]] const std::string& origin() const noexcept { return origin_text(); }
  /// Gives a pointer that keeps the value alive, as `registry::find` does.
  [[nodiscard]] std::shared_ptr<const T> share() const noexcept { return {record::value, std::addressof(value())}; }

 private:
  friend struct detail::entry_access<T>;

  registry_entry(entry_id its_id, std::shared_ptr<const T> its_value, detail::origin_ref its_source) noexcept
      : record(std::move(its_id), std::move(its_value), std::move(its_source)) {}
};

}  // namespace holdfast::inline v0_3
