// The libraries of a loader that a dependant can use although they are not in its table of plugins: those that a thread
// is loading, and those that were only opened because they have none of the loader's interface.
#pragma once

#include <cstdint>
#include <filesystem>
#include <holdfast/detail/mutex/annotated_lock.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <holdfast/detail/plugins/library.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

namespace holdfast::inline v0_3::detail {

class unlisted_libraries {
 public:
  // Lasts from the start of a load until its registration has returned. Only its own thread looks inside.
  class starting {
   public:
    starting(unlisted_libraries& owner, const std::filesystem::path& file, const void* its_call)
        : call(its_call), owner_(owner), file_(file) {
      const std::lock_guard lock{owner_.mutex_};
      next_ = std::exchange(owner_.starting_, this);
    }
    starting(const starting&) = delete;
    starting& operator=(const starting&) = delete;
    ~starting() {
      const std::lock_guard lock{owner_.mutex_};
      starting** link = &owner_.starting_;
      while (*link != this) link = &(*link)->next_;
      *link = next_;
    }

    const void* const call;  // Stands for the call of the loader that it is a part of.
    use_ptr use;             // Null while the libraries that it needs are being loaded.

   private:
    friend unlisted_libraries;

    unlisted_libraries& owner_;
    const std::filesystem::path& file_;
    const std::uintptr_t thread_ = sync::thread_id();
    starting* next_ = nullptr;
  };

  // The innermost load of this file that the caller was itself called by, if any.
  [[nodiscard]] const starting* starting_on_this_thread(const std::filesystem::path& file) const {
    const std::lock_guard lock{mutex_};
    for (const starting* each = starting_; each != nullptr; each = each->next_) {
      if (each->thread_ == sync::thread_id() && each->file_ == file) return each;
    }
    return nullptr;
  }

  void note_only_opened(const use_ptr& use) {
    const std::lock_guard lock{mutex_};
    only_opened_.insert({use->get().path().file.native(), {}}).first->second = use;
  }

  // Null if it is not open, or the file has been replaced since.
  [[nodiscard]] use_ptr only_opened(const plugin_path& path) {
    std::unique_lock lock{mutex_};
    const auto found = only_opened_.find(path.file.native());
    if (found == only_opened_.end()) return nullptr;
    use_ptr use = found->second.lock();
    lock.unlock();
    const bool is_current =
        use != nullptr && (path.stamp == os::file_stamp{} || path.stamp == use->get().version().stamp);
    return is_current ? use : nullptr;
  }

  void forget_closed() {
    const std::lock_guard lock{mutex_};
    std::erase_if(only_opened_, [](const auto& each) { return each.second.expired(); });
  }

 private:
  mutable annotated_mutex mutex_;
  starting* starting_ = nullptr;  // The latest first.
  std::map<os::native_text, std::weak_ptr<library_use>> only_opened_;
};

}  // namespace holdfast::inline v0_3::detail
