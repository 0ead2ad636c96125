// One load's handle to a mapping: chooses what to open, opens it, and closes it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/platform/dynamic_library.hpp>
#include <holdfast/detail/plugins/library_file.hpp>
#include <holdfast/detail/plugins/mapping_table.hpp>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

struct open_method {
  std::filesystem::path copy_folder;  // Empty to open the file itself.
  bool may_share = false;
  mapping_table::request request;
};

inline status shadowed_by_old_version() {
  return load_failure(
      "under global_symbols a new version would call the code of the old one, which is still mapped. Unload and "
      "collect that one in each loader, and then call load");
}

// Only one thread uses it at a time, but for its const calls. Destroying it closes nothing.
class library_handle {
 public:
  library_handle(mapping_table& mappings, std::vector<use_ptr> needs) noexcept : mappings_(mappings) {
    own_.needs = std::move(needs);
  }
  library_handle(const library_handle&) = delete;
  library_handle& operator=(const library_handle&) = delete;

  // Runs the library's constructors, unless it joins a mapping that is there.
  status open(const std::filesystem::path& file, const file_version& version, library_file& contents,
              const open_method& method) {
    // A library with global symbols exists once, so if a load has had to open it in place, this one does too.
    const bool is_open_in_place = method.request.is_global && mappings_.contains(key_in_place(file, version));
    if (!method.copy_folder.empty() && !is_open_in_place) {
      if (status copied = join_copy(file, version, contents, method); !copied.ok()) return copied;
    }
    const bool in_place = own_.joined == nullptr;
    if (in_place) {
      if (status joined = join_file_itself(file, version, method); !joined.ok()) return joined;
    }
    contents.close();
    const auto has_changed = [&] {
      found_file_changed_ = in_place && !os::facts_of(file).stamp.matches(version.stamp);
      return found_file_changed_;
    };
    if (has_changed()) return changed_while_read();
    std::string why;
    const auto scope = method.request.is_global ? os::symbol_scope::global : os::symbol_scope::local;
    handle_ = os::open_library(own_.joined->name().c_str(), why, scope);
    if (has_changed()) return changed_while_read();
    if (handle_ == nullptr) {
      // The copy of a resident library may have been removed, and the library unmapped since. Closing this handle drops
      // that record, so the next attempt writes a new copy.
      found_file_changed_ = !in_place && os::facts_of(own_.joined->name()).is_missing();
      return refused_by_system(file, std::move(why));
    }
    if (mappings_.note_opened(own_, handle_, in_place)) return {};
    return load_failure(
        std::string{method.copy_folder.empty() ? "private_copy is off" : "its folder is read-only or full"} +
        ", so it was opened in place, and the system gives back the old code while that is mapped. "
        "Unload and collect it first, or let the loader write a private copy");
  }

  // Takes a handle of its own to another load's mapping. The answer is that of mapping_table::join_bound.
  mapping_table::answer open_again(const mapping_table::mapping_ptr& theirs) {
    const answer given = mappings_.join_bound(theirs, own_);
    if (given != answer::joined) return given;
    std::string why;
    handle_ = os::open_library(own_.joined->name().c_str(), why);
    return handle_ != nullptr && mappings_.note_opened(own_, handle_, false) ? given : answer::in_transition;
  }

  // It may run the library's destructors. False if the system keeps it mapped though nobody has it open, and then
  // what it needs stays open too.
  bool close() noexcept {
    const bool is_first = !std::exchange(was_closed_, true);
    if (own_.joined == nullptr) return own_.needs.clear(), true;
    const mapping_table::closing_scope closing{mappings_};
    if (is_first) {
      mappings_.begin_leaving(own_, actions_);
      for (; !actions_.empty(); actions_.pop_front()) actions_.front()();
      if (handle_ != nullptr) os::close_library(std::exchange(handle_, nullptr));
      mappings_.finish_leaving(own_);
    }
    const auto is_resident = [&](const void* handle) { return os::is_resident(handle, own_.joined->name().c_str()); };
    if (!mappings_.forget_if_unmapped(own_.joined, is_resident)) return false;
    own_.joined.reset();
    own_.needs.clear();
    return true;
  }

  void on_close(std::function<void()> action) { actions_.push_front(std::move(action)); }

  [[nodiscard]] void* symbol(const char* name) const noexcept { return os::find_symbol(handle_, name); }
  [[nodiscard]] bool is(const void* handle) const noexcept { return handle_ == handle; }
  [[nodiscard]] const std::vector<use_ptr>& needs() const noexcept { return own_.needs; }
  [[nodiscard]] bool was_closed() const noexcept { return was_closed_; }
  // Whether open() failed because the file that it was to open has gone, or is no longer the one that was checked.
  [[nodiscard]] bool found_file_changed() const noexcept { return found_file_changed_; }

  // For a handle whose adapter has returned.
  [[nodiscard]] bool has_close_actions_for_mapping_of(const library_handle& other) const noexcept {
    return !actions_.empty() && own_.joined == other.own_.joined;
  }

 private:
  using answer = mapping_table::answer;

  static status outcome_of(answer given) {
    if (given == answer::joined) return {};
    if (given == answer::shadowed) return shadowed_by_old_version();
    return load_failure(
        "it is being opened or closed at this moment, and there can be no second copy. Try again later");
  }

  // Joins nothing if the folder takes no new file.
  status join_copy(const std::filesystem::path& file, const file_version& version, library_file& contents,
                   const open_method& method) {
    const std::uint64_t hash = version.hash.value_or(0);
    if (method.may_share) {
      const os::native_text& text = file.native();
      const mapping::key_type key{text, hash_bytes(text.data(), text.size() * sizeof text[0], hash)};
      answer given = mappings_.join(key, nullptr, method.request, own_);
      if (given == answer::absent) {
        if (status written = write_and_join(key, file, hash, contents, method, given); !written.ok()) return written;
      }
      if (given == answer::absent) return {};
      if (given == answer::joined || given == answer::shadowed || method.request.is_global) return outcome_of(given);
    }
    answer given = answer::absent;
    const status written =
        write_and_join({file.native(), private_copy::fresh_number()}, file, hash, contents, method, given);
    return given == answer::absent ? written : outcome_of(given);
  }

  // Leaves `given` as it is unless there is a copy to join.
  status write_and_join(const mapping::key_type& key, const std::filesystem::path& file, std::uint64_t hash,
                        library_file& contents, const open_method& method, answer& given) {
    const auto made = new_shared<mapping>();
    made->key = key;
    const auto write = [&] { return made->copy.create(method.copy_folder, file, key.second, contents.bytes(), hash); };
    std::error_code error = write();
    if (error == std::errc::no_such_file_or_directory && method.copy_folder != file.parent_path()) {
      std::filesystem::create_directories(method.copy_folder, error);
      if (!error) error = write();
    }
    if (os::is_unwritable(error)) return {};
    if (error) {
      return load_failure("a private copy cannot be written in " + quoted_path(method.copy_folder) + ": " +
                          error.message());
    }
    status intact = contents.bytes().is_small() ? status{} : contents.check_intact();
    if (intact.ok()) given = mappings_.join(key, made, method.request, own_);
    if (own_.joined != made) mappings_.discard(made);
    return intact;
  }

  // Only a load that tried to copy a large file has its hash, and all must arrive at the same key. The time of
  // writing is left out where it can be, because touching a file does not make it another version.
  static mapping::key_type key_in_place(const std::filesystem::path& file, const file_version& version) {
    const os::file_stamp& stamp = version.stamp;
    const std::uint64_t written = os::inodes_are_unique ? 0 : stamp.written;
    const std::uint64_t identity = mix(mix(mix(stamp.device) ^ stamp.inode) ^ stamp.size);
    return {file.native(), identity ^ (version.is_small ? version.hash.value_or(0) : written)};
  }

  // The system has one mapping of a file, so here there are no fresh statics to be had.
  status join_file_itself(const std::filesystem::path& file, const file_version& version, const open_method& method) {
    const mapping_table::request request{method.request.loader, false, method.request.is_global};
    // This comes first because glibc keeps each name that finds a mapped file, for as long as it is mapped.
    const answer given = mappings_.join(key_in_place(file, version), nullptr, request, own_);
    if (given != answer::absent) return outcome_of(given);
    const auto made = new_shared<mapping>();
    made->key = key_in_place(file, version);
    made->respelled = os::respelled(file, private_copy::fresh_number());
    const bool is_name_taken = os::mapped_as(file.c_str()) != nullptr;
    made->in_place = is_name_taken ? made->respelled : file;
    made->was_unmapped = !is_name_taken || os::mapped_as(made->respelled.c_str()) == nullptr;
    return outcome_of(mappings_.join(made->key, made, request, own_));
  }

  [[nodiscard]] status refused_by_system(const std::filesystem::path& file, std::string why) const {
    // The system blames a name that the user has never seen.
    const std::string name = os::path_text(own_.joined->name()) + ": ";
    if (why.starts_with(name)) why.erase(0, name.size());
    const std::filesystem::path folder = own_.joined->copy.path().parent_path();
    if (!folder.empty() && folder != file.parent_path()) {
      why += ". It was opened from the copy_folder " + quoted_path(folder) + ", which is therefore its $ORIGIN";
    }
    return load_failure("the system could not open it, or a library that it needs: " + why);
  }

  mapping_table& mappings_;
  mapping_table::membership own_;
  void* handle_ = nullptr;
  close_actions actions_;
  bool was_closed_ = false;
  bool found_file_changed_ = false;
};

}  // namespace holdfast::inline v0_3::detail
