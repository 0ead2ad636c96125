// Reads a library's file and refuses what is not worth opening, before any of its code can run.
#pragma once

#include <bit>
#include <filesystem>
#include <holdfast/detail/platform/dynamic_library.hpp>
#include <holdfast/detail/platform/file.hpp>
#include <holdfast/detail/plugins/failures.hpp>
#include <holdfast/detail/plugins/format/abi.hpp>
#include <holdfast/detail/plugins/format/elf.hpp>
#include <holdfast/detail/plugins/format/file_reader.hpp>
#include <holdfast/detail/plugins/format/mach_o.hpp>
#include <holdfast/detail/plugins/format/note_reader.hpp>
#include <holdfast/detail/plugins/format/pe.hpp>
#include <holdfast/error.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

using native_reader = std::conditional_t<
    os::native_library_format() == os::library_format::elf, elf_reader,
    std::conditional_t<os::native_library_format() == os::library_format::pe, pe_reader, mach_o_reader>>;

constexpr machine_type native_machine() noexcept {
  return {os::native_machine_number(), sizeof(void*) * 8, std::endian::native == std::endian::big};
}

inline status no_entry_point(const std::string& symbol) {
  return {make_error_code(errc::not_a_plugin),
          "it is a library but no plugin: it does not export " + symbol +
              (symbol == plugin_abi::descriptor_symbol() ? ". Put HOLDFAST_PLUGIN in one of its source files" : "")};
}

inline status changed_while_read() {
  return load_failure("the file changed while it was being read. Try again when it is complete");
}

// The system would stop at a zero, and so mean some other file.
inline bool can_name_a_file(const std::filesystem::path& path) noexcept {
  return !path.empty() && path.native().find(std::filesystem::path::value_type{}) == os::native_text::npos;
}

class library_file {
 public:
  // `entry_symbol` is what makes a library a plugin for the caller. The rest is valid only if outcome() is a success.
  library_file(const std::filesystem::path& path, std::string_view entry_symbol) : outcome_(read(path, entry_symbol)) {}

  [[nodiscard]] const status& outcome() const noexcept { return outcome_; }
  [[nodiscard]] bool has_entry_point() const noexcept { return has_entry_point_; }
  // For this caller or, as a holdfast plugin, for another.
  [[nodiscard]] bool is_plugin() const noexcept { return has_entry_point_ || has_descriptor_; }
  [[nodiscard]] const plugin_notes& notes() const noexcept { return notes_; }
  [[nodiscard]] const std::vector<std::string>& links() const noexcept { return links_; }
  [[nodiscard]] const std::string& soname() const noexcept { return soname_; }
  [[nodiscard]] const std::string& search_path() const noexcept { return search_path_; }
  [[nodiscard]] file_reader& bytes() noexcept { return *bytes_; }  // NOLINT(bugprone-unchecked-optional-access)

  // It reads the whole table of symbols, so only a load asks.
  [[nodiscard]] std::vector<unique_symbol> unique_symbols() {
    return native_reader{bytes().image(), native_machine()}.unique_symbols();
  }

  // Whether all that has been read so far came from one version of the file.
  [[nodiscard]] status check_intact() {
    const bool intact = bytes().is_intact();
    const std::error_code error = source_->error();  // NOLINT(bugprone-unchecked-optional-access)
    if (error) return load_failure("the file cannot be read: " + error.message());
    return intact ? status{} : changed_while_read();
  }

  // Before any code of the user's runs, which on Windows could not rename or delete an open file.
  void close() noexcept {
    bytes_.reset();
    source_.reset();
  }

 private:
  status read(const std::filesystem::path& path, std::string_view entry_symbol) {
    if (!can_name_a_file(path)) return load_failure("its path is empty, or has a zero byte in it");
    const os::file_facts facts = os::facts_of(path);
    if (facts.error) return load_failure("the file " + quoted_path(path) + " cannot be read: " + facts.error.message());
    if (!facts.is_regular) return load_failure("there is no regular file of that name");

    const status parsed = parse(bytes_.emplace(source_.emplace(path, os::file::mode::read)).image(), entry_symbol);
    const status intact = check_intact();
    return intact.ok() ? parsed : intact;
  }

  status parse(const file_image& image, std::string_view entry_symbol) {
    if (image.size() == 0) return load_failure("the file is empty");
    std::string fault = native_reader::check::fault_in(image, native_machine());
    if (!fault.empty()) return load_failure(std::move(fault));

    // Only the library's own exports count, so an ordinary one cannot pass off those of a plugin that it links.
    const native_reader reader{image, native_machine()};
    has_descriptor_ = reader.exports(plugin_abi::descriptor_symbol());
    has_entry_point_ = entry_symbol == plugin_abi::descriptor_symbol() ? has_descriptor_ : reader.exports(entry_symbol);
    links_ = reader.links();
    soname_ = reader.soname();
    search_path_ = reader.search_path();
    return notes_.read(reader.note_areas());
  }

  std::optional<os::file> source_;
  std::optional<file_reader> bytes_;
  plugin_notes notes_;
  std::vector<std::string> links_;
  std::string soname_;
  std::string search_path_;
  bool has_descriptor_ = false;
  bool has_entry_point_ = false;
  status outcome_;  // Last, because reading fills in the others.
};

}  // namespace holdfast::inline v0_3::detail
