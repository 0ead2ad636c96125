// One opened revision of a plugin's library, and the token that keeps it open.
#pragma once

#include <cstdint>
#include <filesystem>
#include <holdfast/detail/platform/dynamic_library.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <holdfast/detail/plugins/library_file.hpp>
#include <holdfast/detail/plugins/private_copy.hpp>
#include <memory>
#include <string>
#include <utility>

namespace holdfast::detail {

// Destroying it does not close it: code that was never collected stays mapped until the process ends.
class library {
 public:
  // Only ever moves down this list.
  enum class stage {
    current,  // Being loaded, or loaded.
    retired,  // Unloaded or replaced, but some of its values live.
    unused,   // None does: it may be closed.
  };

  // `path` is absolute, as the user spelled it. `file` has no links in it.
  library(std::filesystem::path path, std::filesystem::path file) noexcept
      : path_(std::move(path)), file_(std::move(file)) {}

  // Runs the library's constructors.
  status open() {
    if (status prepared = choose_what_to_open(); !prepared.ok()) return prepared;
    std::string why;
    handle_.store(os::open_library(opened_as_.c_str(), why));
    copy_.remove();
    if (handle_.load() != nullptr) return {};
    // The system blames a name that the user has never seen.
    const std::string name = os::path_text(opened_as_) + ": ";
    if (why.starts_with(name)) why.erase(0, name.size());
    while (!why.empty() && (why.back() == '\n' || why.back() == '\r' || why.back() == '.')) why.pop_back();
    return load_failure("the system could not open it, or a library that it needs: " + why);
  }

  // Runs the library's destructors, the first time. False if the system keeps it mapped.
  bool close() noexcept {
    if (void* const handle = handle_.exchange(nullptr)) {
      closed_handle_ = handle;
      os::close_library(handle);
    }
    copy_.remove();
    return closed_handle_ == nullptr || !os::is_resident(closed_handle_, opened_as_.c_str());
  }

  [[nodiscard]] bool was_closed() const noexcept { return closed_handle_ != nullptr; }

  // Only files that were opened in place can share a mapping. `other` may be in the middle of open().
  [[nodiscard]] bool shares_mapping_with(const library& other) const noexcept {
    void* const theirs = other.handle_.load();
    return this != &other && theirs != nullptr && (theirs == handle_.load() || theirs == closed_handle_);
  }
  [[nodiscard]] bool is_same_version_as(const library& other) const noexcept { return stamp_ == other.stamp_; }

  [[nodiscard]] const void* descriptor() const noexcept { return os::find_symbol(handle_.load(), descriptor_symbol()); }
  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
  [[nodiscard]] const std::filesystem::path& file() const noexcept { return file_; }

  // From its construction until its registration has returned.
  [[nodiscard]] bool is_starting_on_this_thread() const noexcept {
    return starter_.load() == sync::thread_id() && current_stage() == stage::current;
  }
  void note_started() noexcept { starter_.store(0); }

  // seq_cst, so whoever sees `unused` also sees the work of the values' destructors.
  [[nodiscard]] stage current_stage() const noexcept { return stage_.load(); }
  void advance_to(stage next) noexcept { stage_.store(next); }

 private:
  status choose_what_to_open() {
    library_file contents;
    if (status read = contents.read(file_); !read.ok()) return read;
    stamp_ = contents.stamp;
    const std::error_code error = copy_.create(file_, contents.bytes);
    const bool read_only = error == std::errc::permission_denied || error == std::errc::read_only_file_system ||
                           error == std::errc::operation_not_permitted;
    if (error && !read_only) return load_failure("a private copy cannot be written beside it: " + error.message());
    opened_as_ = error ? os::respelled(file_, private_copy::fresh_number()) : copy_.path();
    return {};
  }

  std::filesystem::path path_;
  std::filesystem::path file_;
  std::filesystem::path opened_as_;
  private_copy copy_;
  os::file_stamp stamp_;
  sync::atomic<void*> handle_{nullptr};  // Storing it publishes the members above.
  void* closed_handle_ = nullptr;
  sync::atomic<std::uintptr_t> starter_{sync::thread_id()};
  sync::atomic<stage> stage_{stage::current};
};

// Shared by a loaded plugin and each of its values. Destroying it only sets a flag, so any code may do that, even the
// plugin's own.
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

}  // namespace holdfast::detail
