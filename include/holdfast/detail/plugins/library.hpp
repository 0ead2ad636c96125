// The library of one load, and the token that keeps it open.
#pragma once

#include <cstdint>
#include <holdfast/detail/platform/sync.hpp>
#include <holdfast/detail/plugins/library_handle.hpp>
#include <holdfast/detail/plugins/plugin_path.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

// Destroying it does not close it: code that was never collected stays mapped until the process ends.
class library {
 public:
  // Only ever moves down this list.
  enum class stage {
    current,  // Being loaded, loaded, or opened for another that needs it.
    retired,  // Unloaded or replaced, but some of its values live, or a library that needs it is open.
    unused,   // It may be closed.
  };

  library(mapping_table& mappings, plugin_path path, const file_version& version, std::vector<use_ptr> needs) noexcept
      : path_(std::move(path)), version_(version), handle_(mappings, std::move(needs)) {}

  // False if the system keeps it mapped, and then what it needs stays open too.
  bool close() noexcept { return handle_.close(); }

  [[nodiscard]] const plugin_path& path() const noexcept { return path_; }
  [[nodiscard]] const file_version& version() const noexcept { return version_; }
  // Only the holder of a library_use may call the next two or, once the stage is `unused`, the thread that has taken
  // the library off the list in open_libraries.
  [[nodiscard]] library_handle& handle() noexcept { return handle_; }
  [[nodiscard]] const std::vector<use_ptr>& needs() const noexcept { return handle_.needs(); }
  [[nodiscard]] bool was_closed() const noexcept { return handle_.was_closed(); }

  // Until its registration has been accepted none of its code is in use, so the thread that opened it may close it.
  [[nodiscard]] bool is_unaccepted_load_of_this_thread() const noexcept {
    return opener_.load(std::memory_order_seq_cst) == sync::thread_id();
  }
  void note_accepted() noexcept { opener_.store(0, std::memory_order_seq_cst); }

  // Whoever sees `unused` also sees the loading thread's work, and that of the values' destructors.
  [[nodiscard]] stage current_stage() const noexcept { return stage_.load(std::memory_order_seq_cst); }
  void advance_to(stage next) noexcept { stage_.store(next, std::memory_order_seq_cst); }

 private:
  const plugin_path path_;
  const file_version version_;
  library_handle handle_;
  sync::atomic<std::uintptr_t> opener_{sync::thread_id()};
  sync::atomic<stage> stage_{stage::current};
};

// Shared by a loaded plugin, each of its values, and the libraries that need it. Destroying it only sets a flag, so any
// code may do that, even the plugin's own.
class library_use {
 public:
  explicit library_use(std::shared_ptr<library> used) noexcept : library_(std::move(used)) {}
  library_use(const library_use&) = delete;
  library_use& operator=(const library_use&) = delete;
  ~library_use() { library_->advance_to(library::stage::unused); }

  [[nodiscard]] library& get() const noexcept { return *library_; }

 private:
  std::shared_ptr<library> library_;
};

}  // namespace holdfast::inline v0_3::detail
