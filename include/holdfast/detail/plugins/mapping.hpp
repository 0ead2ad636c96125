// One mapping of a library, which any number of loads may share. mapping_table.hpp has the rules.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <holdfast/detail/platform/sync.hpp>
#include <holdfast/detail/plugins/private_copy.hpp>
#include <list>
#include <memory>
#include <set>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

// How the loader makes its shared objects. Under GCC, std::make_shared defines a unique symbol, which would keep a
// plugin that has a loader of its own from unloading. Going through a std::unique_ptr takes much longer to compile.
template <class T, class... Args>
std::shared_ptr<T> new_shared(Args&&... args) {
  return std::shared_ptr<T>(new T(std::forward<Args>(args)...));  // NOLINT(modernize-make-shared)
}

using close_actions = std::list<std::function<void()>>;

// A token that keeps a library open. See library.hpp.
class library_use;
using use_ptr = std::shared_ptr<library_use>;

class mapping {
 public:
  // The plugin's file, and a number for the version or the load. Whoever comes with the same key shares the mapping.
  using key_type = std::pair<os::native_text, std::uint64_t>;

  enum class phase {
    opening,       // It may be inside dlopen, or have failed there.
    open,          // It has a handle, so the library is whole and stays so.
    leaving,       // It may be inside dlclose.
    tearing_down,  // The same, but it was the last, and runs the close actions first.
  };

  // One load.
  struct member {
    std::uintptr_t opener;
    phase now;
    std::vector<use_ptr> needs;  // A copy, because a member outlasts a loader that was destroyed without collecting.
  };

  // These five are set before the mapping is in a table.
  key_type key;
  private_copy copy;
  std::filesystem::path in_place;   // The name of a file that is opened without a copy,
  std::filesystem::path respelled;  // and another spelling of it.
  bool was_unmapped = false;        // The system had no mapping of that file, so it will make a new one.

  // What the dynamic loader knows it by.
  [[nodiscard]] const std::filesystem::path& name() const noexcept { return in_place.empty() ? copy.path() : in_place; }

 private:
  friend class mapping_table;

  [[nodiscard]] bool has(phase wanted) const noexcept {
    return std::any_of(members_.begin(), members_.end(), [&](const member& each) { return each.now == wanted; });
  }

  // Null if all are leaving.
  [[nodiscard]] const member* staying_member() const noexcept {
    const auto found = std::find_if(members_.begin(), members_.end(), [](const member& each) {
      return each.now == phase::opening || each.now == phase::open;
    });
    return found != members_.end() ? &*found : nullptr;
  }

  [[nodiscard]] bool is_opening_on_this_thread() const noexcept {
    return std::any_of(members_.begin(), members_.end(), [](const member& each) {
      return each.now == phase::opening && each.opener == sync::thread_id();
    });
  }

  [[nodiscard]] bool may_be_mapped() const noexcept { return !members_.empty() || is_resident_; }

  // The table's mutex guards the rest.
  std::list<member> members_;
  std::set<std::uint64_t> loaders_;  // Each that has ever joined.
  std::uint64_t joins_ = 0;          // How many loads have ever joined.
  const void* handle_ = nullptr;
  close_actions actions_;
  bool is_global_ = false;
  bool was_torn_down_ = false;                // Its close actions have run, and no load has started it again.
  bool is_resident_ = false;                  // The system kept it when the last member had left.
  sync::atomic<std::uint32_t> is_ending_{0};  // 1 while a member is tearing down. Atomic only to be waited on.
};

}  // namespace holdfast::inline v0_3::detail
