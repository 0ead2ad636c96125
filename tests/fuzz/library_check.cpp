// libFuzzer target for the checks and readers that run before a library is opened. Start it with run.sh.
//
// No input may crash or hang one. And whatever a check accepts must lie wholly within the file, as read independently
// through the system's own structures: that is what keeps the dynamic loader from faulting.
#include <elf.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <holdfast/detail/plugins/format/elf.hpp>
#include <holdfast/detail/plugins/format/mach_o.hpp>
#include <holdfast/detail/plugins/format/note_reader.hpp>
#include <holdfast/detail/plugins/format/pe.hpp>
#include <string_view>
#include <vector>

namespace {

void require_within(std::string_view file, std::uint64_t offset, std::uint64_t size) {
  if (offset > file.size() || size > file.size() - offset) std::abort();
}

template <class Record>
Record record_at(std::string_view file, std::uint64_t offset) {
  require_within(file, offset, sizeof(Record));
  Record record;
  std::memcpy(&record, file.data() + offset, sizeof record);
  return record;
}

template <class Header, class Segment>
void require_segments_within(std::string_view file) {
  const auto header = record_at<Header>(file, 0);
  for (std::uint64_t index = 0; index < header.e_phnum; ++index) {
    const auto segment = record_at<Segment>(file, header.e_phoff + index * sizeof(Segment));
    if (segment.p_type == PT_LOAD || segment.p_type == PT_DYNAMIC) {
      require_within(file, segment.p_offset, segment.p_filesz);
    }
  }
}

struct pe_header {
  std::uint32_t signature;
  std::uint16_t machine, section_count;
  std::uint32_t time, symbols, symbol_count;
  std::uint16_t optional_size, flags;
};

struct pe_section {
  char name[8];
  std::uint32_t memory_size, address, size, offset, rest[4];
};

void require_sections_within(std::string_view file) {
  const std::uint64_t start = record_at<std::uint32_t>(file, 0x3C);
  const auto header = record_at<pe_header>(file, start);
  const std::uint64_t table = start + sizeof header + header.optional_size;
  for (std::uint64_t index = 0; index < header.section_count; ++index) {
    const auto section = record_at<pe_section>(file, table + index * sizeof(pe_section));
    if (section.offset != 0 && section.size != 0) require_within(file, section.offset, section.size);
  }
}

using namespace holdfast::detail;

// Whatever is read from notes was in the file, and a refusal has a reason.
void read_notes(std::string_view file, const std::vector<file_image>& areas) {
  plugin_notes notes;
  const holdfast::status outcome = notes.read(areas);
  if (outcome.ok() != outcome.message().empty()) std::abort();
  for (const declared_interface& each : notes.interfaces) {
    if (file.find(each.name + each.standard_library) == std::string_view::npos) std::abort();
  }
  for (const declared_signature& each : notes.signatures) {
    if (file.find(each.interface_name + each.arguments) == std::string_view::npos) std::abort();
  }
  for (const auto& [key, value] : notes.metadata) {
    if (key != "requires" && file.find(key + value) == std::string_view::npos) std::abort();
  }
  for (const std::string_view name : notes.requirements()) {
    if (name.empty() || name.find(',') != std::string_view::npos || name.back() == ' ') std::abort();
  }
}

// Says whether the file passed its check.
template <class Reader>
bool read_library(std::string_view file, machine_type machine) {
  if (!Reader::check::fault_in(file_image{file}, machine).empty()) return false;
  const Reader reader{file_image{file}, machine};
  static_cast<void>(reader.exports(plugin_abi::descriptor_symbol()));
  static_cast<void>(reader.links());
  static_cast<void>(reader.soname());
  static_cast<void>(reader.search_path());
  static_cast<void>(reader.unique_symbols());
  read_notes(file, reader.note_areas());
  return true;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view file{reinterpret_cast<const char*>(data), size};
  constexpr bool big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

  if (read_library<elf_reader>(file, {0, 64, big_endian})) require_segments_within<Elf64_Ehdr, Elf64_Phdr>(file);
  if (read_library<elf_reader>(file, {0, 32, big_endian})) require_segments_within<Elf32_Ehdr, Elf32_Phdr>(file);
  read_library<elf_reader>(file, {EM_S390, 64, !big_endian});
  for (const unsigned bits : {32U, 64U}) {
    if (read_library<pe_reader>(file, {0, bits}) && !big_endian) require_sections_within(file);
  }
  read_library<mach_o_reader>(file, {0x100000C});
  read_notes(file, {file_image{file}});
  return 0;
}
