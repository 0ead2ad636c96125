// One load's handle to a library, and the token that keeps it open.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/platform/dynamic_library.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <holdfast/detail/plugins/library_file.hpp>
#include <holdfast/detail/plugins/mapping_table.hpp>
#include <holdfast/detail/plugins/plugin_path.hpp>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace holdfast::detail {

class library_use;
using use_ptr = std::shared_ptr<library_use>;

struct open_method {
  std::filesystem::path copy_folder;  // Empty to open the file itself.
  bool may_share = false;
  os::symbol_scope scope = os::symbol_scope::local;
};

// Destroying it does not close it: code that was never collected stays mapped until the process ends.
class library {
 public:
  // Only ever moves down this list.
  enum class stage {
    current,  // Being loaded, loaded, or opened for another that needs it.
    retired,  // Unloaded or replaced, but some of its values live, or a library that needs it is open.
    unused,   // It may be closed.
  };

  library(mapping_table& mappings, plugin_path path, const file_version& version) noexcept
      : mappings_(mappings), path_(std::move(path)), version_(version) {}

  // Runs the library's constructors, unless it joins a mapping that is there.
  status open(library_file& contents, const open_method& method) {
    if (!method.copy_folder.empty()) {
      if (status copied = join_copy(contents, method); !copied.ok()) return copied;
    }
    const bool in_place = mapping_ == nullptr;
    if (in_place) {
      if (status intact = contents.check_intact(); !intact.ok()) return intact;
      join_file_itself();
    }
    contents.close();
    std::string why;
    handle_ = os::open_library(mapping_->opened_as.c_str(), why, method.scope);
    if (handle_ == nullptr) return refused_by_system(std::move(why));
    if (mappings_.note_opened(*mapping_, handle_, in_place)) return {};
    return load_failure(
        std::string{method.copy_folder.empty() ? "private_copy is off" : "its folder is read-only or full"} +
        ", so it was opened in place, and the system gives back the old code while that is mapped. "
        "Unload and collect it first, or let the loader write a private copy");
  }

  // The first call may run the library's destructors. False if the system keeps it mapped though nobody has it open.
  bool close() noexcept {
    if (!std::exchange(was_closed_, true) && mapping_ != nullptr) {
      mappings_.begin_leaving(*mapping_, actions_);
      for (; !actions_.empty(); actions_.pop_front()) actions_.front()();
      if (handle_ != nullptr) os::close_library(std::exchange(handle_, nullptr));
      mappings_.finish_leaving(*mapping_);
    }
    const auto is_resident = [&](const void* handle) { return os::is_resident(handle, mapping_->opened_as.c_str()); };
    if (mapping_ != nullptr && !mappings_.forget_if_unmapped(mapping_, is_resident)) return false;
    mapping_.reset();
    needs_.clear();
    return true;
  }

  // These two are for the thread that loads it, until its registration has returned.
  void keep_open(std::vector<use_ptr> needs) noexcept { needs_ = std::move(needs); }
  void on_close(std::function<void()> action) { actions_.push_front(std::move(action)); }

  [[nodiscard]] void* symbol(const char* name) const noexcept { return os::find_symbol(handle_, name); }
  [[nodiscard]] bool was_closed() const noexcept { return was_closed_; }
  [[nodiscard]] const plugin_path& path() const noexcept { return path_; }
  [[nodiscard]] const file_version& version() const noexcept { return version_; }

  // Until its registration has been accepted none of its code is in use, so the thread that opened it may close it.
  [[nodiscard]] bool is_on_trial_on_this_thread() const noexcept { return opener_.load() == sync::thread_id(); }
  void note_accepted() noexcept { opener_.store(0); }

  // seq_cst, so whoever sees `unused` also sees the loading thread's work, and that of the values' destructors.
  [[nodiscard]] stage current_stage() const noexcept { return stage_.load(); }
  void advance_to(stage next) noexcept { stage_.store(next); }

 private:
  // Leaves mapping_ null if the folder takes no new file.
  status join_copy(library_file& contents, const open_method& method) {
    const os::native_text& file = path_.file.native();
    const std::uint64_t hash = version_.hash.value_or(0);
    if (status intact = contents.check_intact(); !intact.ok()) return intact;
    mapping::key_type key{file, method.may_share ? hash_bytes(file.data(), file.size() * sizeof file[0], hash)
                                                 : private_copy::fresh_number()};
    mapping_ = mappings_.join(key);
    if (mapping_ != nullptr) return {};

    const std::shared_ptr<mapping> made = std::make_unique<mapping>();
    made->key = std::move(key);
    const auto write = [&] {
      return made->copy.create(method.copy_folder, path_.file, made->key.second, contents.bytes(), hash);
    };
    std::error_code error = write();
    if (error == std::errc::no_such_file_or_directory && method.copy_folder != path_.file.parent_path()) {
      std::filesystem::create_directories(method.copy_folder, error);
      if (!error) error = write();
    }
    if (os::is_unwritable(error)) return {};
    if (error) {
      return load_failure("a private copy cannot be written in " + quoted_path(method.copy_folder) + ": " +
                          error.message());
    }
    if (status intact = contents.check_intact(); !intact.ok()) return intact;
    made->opened_as = made->copy.path();
    mapping_ = mappings_.add(made);
    return {};
  }

  void join_file_itself() {
    const os::file_stamp& stamp = version_.stamp;
    const std::shared_ptr<mapping> made = std::make_unique<mapping>();
    made->key = {path_.file.native(), mix(mix(stamp.inode) ^ stamp.size) ^ version_.hash.value_or(stamp.written)};
    made->opened_as =
        os::is_open(path_.file.c_str()) ? os::respelled(path_.file, private_copy::fresh_number()) : path_.file;
    mapping_ = mappings_.add(made);
  }

  [[nodiscard]] status refused_by_system(std::string why) const {
    // The system blames a name that the user has never seen.
    const std::string name = os::path_text(mapping_->opened_as) + ": ";
    if (why.starts_with(name)) why.erase(0, name.size());
    while (!why.empty() && (why.back() == '\n' || why.back() == '\r' || why.back() == '.')) why.pop_back();
    const std::filesystem::path folder = mapping_->copy.path().parent_path();
    if (!folder.empty() && folder != path_.file.parent_path()) {
      why += ". It was opened from the copy_folder " + quoted_path(folder) + ", which is therefore its $ORIGIN";
    }
    return load_failure("the system could not open it, or a library that it needs: " + why);
  }

  mapping_table& mappings_;
  const plugin_path path_;
  const file_version version_;
  // These belong to the loading thread, and once the stage is `unused`, to whoever takes the library off the list.
  std::shared_ptr<mapping> mapping_;
  void* handle_ = nullptr;
  std::vector<use_ptr> needs_;
  close_actions actions_;
  bool was_closed_ = false;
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

}  // namespace holdfast::detail
