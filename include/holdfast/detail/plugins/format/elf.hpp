// ELF libraries: whether one is whole enough to hand to dlopen, what it exports and links, and where its notes are.
// Field names in comments are those of the System V ABI.
#pragma once

#include <algorithm>
#include <cstdint>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/plugins/format/file_image.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace holdfast::inline v0_3::detail {

// The 32-bit and 64-bit layouts differ mostly in the size of a word, so a field lies some words past a fixed offset.
class elf_layout {
 protected:
  enum : std::uint32_t { loaded_segment = 1, dynamic_segment = 2, note_segment = 4 };  // p_type
  enum : std::uint32_t { end_tag = 0, symbol_table_tag = 6 };                          // d_tag

  explicit elf_layout(const file_image& file)
      : file_(file.in_order(file.number(5, 1) == 2)), word_(file.number(4, 1) == 1 ? 4 : 8) {}

  [[nodiscard]] std::uint64_t word_at(std::uint64_t offset, std::uint64_t words) const {
    return file_.number(offset + words * word_, word_);
  }
  [[nodiscard]] std::uint64_t header_field(std::uint64_t offset) const {
    return file_.u16(offset + std::uint64_t{3} * word_);
  }

  file_image file_;
  unsigned word_;
};

class elf_check : elf_layout {
 public:
  // What is wrong with the file, or nothing.
  static std::string fault_in(const file_image& identity, const machine_type& expected) {
    if (identity.bytes(0, 4) != "\177ELF") return "it is not a shared library: it does not start as an ELF file does";
    const std::uint64_t word_class = identity.number(4, 1);
    const std::uint64_t byte_order = identity.number(5, 1);
    if (!identity.holds(0, word_class == 1 ? 52 : 64)) return identity.cut_short("its header");
    if ((word_class != 1 && word_class != 2) || (byte_order != 1 && byte_order != 2)) {
      return damaged("its header names no word size or no byte order");
    }

    const elf_check check{identity};
    const machine_type found{check.file_.u16(18), check.word_ * 8, byte_order == 2};
    if (!expected.accepts(found)) return wrong_machine(expected, found, &machine_name);
    if (check.file_.u16(16) != shared_object) return "it is not a shared library, but another kind of ELF file";
    const std::string fault = check.fault_in_segments();
    return fault.empty() ? check.fault_in_sections() : fault;
  }

 private:
  enum : std::uint32_t { shared_object = 3 };                      // e_type
  enum : std::uint32_t { string_section = 3, empty_section = 8 };  // sh_type

  explicit elf_check(const file_image& file) : elf_layout(file) {}

  static const char* machine_name(std::uint32_t number) noexcept {
    switch (number) {
      case 3: return "x86";
      case 21: return "PowerPC";
      case 22: return "s390";
      case 40: return "ARM";
      case 62: return "x86-64";
      case 183: return "ARM64";
      case 243: return "RISC-V";
      default: return nullptr;
    }
  }

  [[nodiscard]] std::string fault_in_segments() const {
    const std::uint64_t table = word_at(24, 1);   // e_phoff
    const std::uint64_t step = header_field(30);  // e_phentsize
    const std::uint64_t count = header_field(32);
    if (step != 8 + 6 * word_) return damaged("its program headers have the wrong size");
    if (!file_.holds(table, step * count)) return file_.cut_short("its program headers");

    bool has_code = false;
    std::uint64_t dynamic = 0;
    for (std::uint64_t segment = table; segment < table + step * count; segment += step) {
      const std::uint32_t type = file_.u32(segment);
      if (type != loaded_segment && type != dynamic_segment) continue;
      const std::uint64_t size = word_at(segment, 4);  // p_filesz, after p_offset and two addresses
      if (!file_.holds(word_at(segment, 1), size)) return file_.cut_short("a segment");
      if (size > word_at(segment, 5)) return damaged("a segment is larger than its memory");
      if (type == dynamic_segment) dynamic = segment;
      has_code = has_code || type == loaded_segment;
    }
    if (!has_code || dynamic == 0) return damaged("it has nothing to load, or no dynamic segment");
    if (!names_symbols(word_at(dynamic, 1), word_at(dynamic, 4))) return damaged("its dynamic segment is incomplete");
    return {};
  }

  // False for the zeros of a file that was given its size first and is being filled in.
  [[nodiscard]] bool names_symbols(std::uint64_t start, std::uint64_t size) const {
    const std::uint64_t step = std::uint64_t{2} * word_;
    bool has_symbols = false;
    for (std::uint64_t entry = start; entry + step <= start + size && entry < start + longest_walk * step;
         entry += step) {
      if (word_at(entry, 0) == end_tag) return has_symbols;
      has_symbols = has_symbols || word_at(entry, 0) == symbol_table_tag;
    }
    return false;
  }

  // The dynamic loader ignores sections, but their table is written last: if it is sound, so is what precedes it.
  [[nodiscard]] std::string fault_in_sections() const {
    const std::uint64_t table = word_at(24, 2);   // e_shoff
    const std::uint64_t step = header_field(34);  // e_shentsize
    const std::uint64_t count = header_field(36);
    const std::uint64_t names = header_field(38);  // e_shstrndx
    if (table == 0 || count == 0) return {};       // Stripped, or too many to count in the header.
    if (!file_.holds(table, step * count)) return file_.cut_short("its section headers");
    if (step != 16 + 6 * word_ || file_.u32(table + 4) != 0 ||
        (names != 0 && names < count && file_.u32(table + names * step + 4) != string_section)) {
      return damaged("its section headers are not where its header says");
    }
    for (std::uint64_t section = table + step; section < table + step * count; section += step) {
      const std::uint32_t type = file_.u32(section + 4);
      if (type != 0 && type != empty_section && !file_.holds(word_at(section + 8, 2), word_at(section + 8, 3))) {
        return file_.cut_short("a section");
      }
    }
    return {};
  }
};

// Like the dynamic loader it reads only segments, so a file without section headers does as well.
class elf_reader : elf_layout {
 public:
  using check = elf_check;

  // The file has passed its check.
  elf_reader(const file_image& file, const machine_type& /*machine*/) : elf_layout(file) {
    extent dynamic;
    for_each_segment(dynamic_segment, [&](std::uint64_t segment) { dynamic = data_of(segment); });
    const std::uint64_t step = std::uint64_t{2} * word_;
    for (std::uint64_t count = 0; count < dynamic.size / step && count < longest_walk; ++count) {
      const std::uint64_t tag = word_at(dynamic.start + count * step, 0);
      if (tag == end_tag) break;
      tags_.push_back({tag, word_at(dynamic.start + count * step, 1)});
    }
    strings_ = table(string_table_tag);
    symbols_ = table(symbol_table_tag);
  }

  [[nodiscard]] bool exports(std::string_view name) const {
    if (const std::uint64_t hashes = table(gnu_hash_tag); hashes != absent) return is_in_gnu_hash(hashes, name);
    if (const std::uint64_t hashes = table(hash_tag); hashes != absent) return is_in_hash(hashes, name);
    return true;  // A table of some other kind, which only the dynamic loader can search.
  }

  [[nodiscard]] std::vector<file_image> note_areas() const {
    std::vector<file_image> areas;
    for_each_segment(note_segment, [&](std::uint64_t segment) { areas.push_back(file_.part(data_of(segment))); });
    return areas;
  }

  // The sonames of the libraries that it links.
  [[nodiscard]] std::vector<std::string> links() const { return names_under(needed_tag); }

  [[nodiscard]] std::string soname() const {
    const std::vector<std::string> names = names_under(soname_tag);
    return names.empty() ? std::string{} : names.front();
  }

  // The folders in which the system looks for those libraries, with colons between them.
  [[nodiscard]] std::string search_path() const {
    std::vector<std::string> lists = names_under(runpath_tag, longest_search_path);
    if (lists.empty()) lists = names_under(rpath_tag, longest_search_path);
    return lists.empty() ? std::string{} : lists.front();
  }

  // Those that it defines.
  [[nodiscard]] std::vector<unique_symbol> unique_symbols() const {
    constexpr std::uint64_t unique_binding = 10;  // STB_GNU_UNIQUE
    const std::uint64_t step = word_ == 4 ? 16 : 24;
    std::vector<unique_symbol> found;
    for (std::uint64_t symbol = symbols_, left = symbol_count(); left > 0 && file_.holds(symbol, step); --left) {
      const std::uint64_t info = symbol + (word_ == 4 ? 12 : 4);  // st_info, st_other and st_shndx
      if (file_.number(info, 1) >> 4U == unique_binding && file_.u16(info + 2) != 0)
        found.push_back(describe(symbol, info));
      symbol += step;
    }
    return found;
  }

 private:
  enum : std::uint32_t {
    needed_tag = 1,
    hash_tag = 4,
    string_table_tag = 5,
    soname_tag = 14,
    rpath_tag = 15,
    runpath_tag = 29,
    gnu_hash_tag = 0x6FFFFEF5
  };
  enum : std::uint32_t { longest_file_name = 256, longest_symbol = 1024, longest_search_path = 1U << 16U };
  // Past the end of any file, even with an offset added.
  enum : std::uint64_t { absent = std::uint64_t{1} << 62U };

  struct dynamic_entry {
    std::uint64_t tag;
    std::uint64_t value;
  };

  template <class Visit>
  void for_each_segment(std::uint32_t type, Visit visit) const {
    const std::uint64_t first = word_at(24, 1);   // e_phoff
    const std::uint64_t step = header_field(30);  // e_phentsize
    for (std::uint64_t index = 0, count = header_field(32); index < count; ++index) {
      if (file_.u32(first + index * step) == type) visit(first + index * step);
    }
  }

  // p_offset and p_filesz.
  [[nodiscard]] extent data_of(std::uint64_t segment) const { return {word_at(segment, 1), word_at(segment, 4)}; }

  // Where in the file the table is whose address the tag gives.
  [[nodiscard]] std::uint64_t table(std::uint64_t tag) const {
    std::uint64_t offset = absent;
    for (const dynamic_entry& entry : tags_) {
      if (entry.tag != tag) continue;
      for_each_segment(loaded_segment, [&](std::uint64_t segment) {
        const std::uint64_t within = entry.value - word_at(segment, 2);  // p_vaddr
        if (within < data_of(segment).size) offset = data_of(segment).start + within;
      });
      break;
    }
    return offset;
  }

  [[nodiscard]] std::vector<std::string> names_under(std::uint64_t tag, std::size_t longest = longest_file_name) const {
    std::vector<std::string> names;
    for (const dynamic_entry& entry : tags_) {
      if (entry.tag == tag) names.emplace_back(file_.text(strings_ + entry.value, longest));
    }
    return names;
  }

  // Only the hash table tells. In GNU's, the chain of the highest bucket ends with the last symbol.
  [[nodiscard]] std::uint64_t symbol_count() const {
    const std::uint64_t hashes = table(gnu_hash_tag);
    if (hashes == absent) return file_.u32(table(hash_tag) + 4);
    const std::uint64_t bucket_count = file_.u32(hashes);
    const std::uint64_t first_hashed = file_.u32(hashes + 4);
    const std::uint64_t buckets = hashes + 16 + std::uint64_t{file_.u32(hashes + 8)} * word_;
    if (!file_.holds(buckets, 4 * bucket_count)) return 0;
    std::uint64_t last = 0;
    for (std::uint64_t at = 0; at < bucket_count; ++at)
      last = (std::max<std::uint64_t>)(last, file_.u32(buckets + 4 * at));
    if (last < first_hashed) return 0;
    const std::uint64_t end = last + longest_walk;
    while (last < end && (file_.u32(buckets + 4 * (bucket_count + last - first_hashed)) & 1U) == 0) ++last;
    return last + 1;
  }

  // A thread's variable has no address in the file, and a constant that holds an address is in a writable segment.
  [[nodiscard]] unique_symbol describe(std::uint64_t symbol, std::uint64_t info) const {
    constexpr std::uint64_t thread_variable = 6;  // STT_TLS
    constexpr std::uint32_t writable = 2;         // PF_W
    unique_symbol found{std::string{file_.text(strings_ + file_.u32(symbol), longest_symbol)}, true};
    if ((file_.number(info, 1) & 0xFU) == thread_variable) return found;
    for_each_segment(loaded_segment, [&](std::uint64_t segment) {
      const std::uint64_t within = word_at(symbol, 1) - word_at(segment, 2);  // st_value and p_vaddr
      if (within >= data_of(segment).size || (file_.u32(segment + (word_ == 4 ? 24 : 4)) & writable) != 0) return;
      const std::uint64_t size = word_at(symbol, 2);
      const std::string_view bytes = file_.bytes(
          data_of(segment).start + within, static_cast<std::size_t>((std::min<std::uint64_t>)(size, longest_walk)));
      found.is_writable = false;
      found.hash = hash_bytes(bytes.data(), bytes.size(), size);
    });
    return found;
  }

  [[nodiscard]] bool defines(std::uint64_t index, std::string_view name) const {
    const std::uint64_t symbol = symbols_ + index * (word_ == 4 ? 16 : 24);
    return file_.u16(symbol + (word_ == 4 ? 14 : 6)) != 0 &&  // st_shndx
           file_.text(strings_ + file_.u32(symbol), name.size() + 1) == name;
  }

  // Four counts and a Bloom filter, then the buckets, then each symbol's hash with its lowest bit ending the chain.
  [[nodiscard]] bool is_in_gnu_hash(std::uint64_t hashes, std::string_view name) const {
    std::uint32_t hash = 5381;
    for (const char letter : name) hash = hash * 33 + static_cast<unsigned char>(letter);
    const std::uint64_t bucket_count = file_.u32(hashes);
    const std::uint64_t first_hashed = file_.u32(hashes + 4);
    if (bucket_count == 0) return false;
    const std::uint64_t buckets = hashes + 16 + std::uint64_t{file_.u32(hashes + 8)} * word_;
    const std::uint64_t first = file_.u32(buckets + 4 * (hash % bucket_count));
    if (first == 0 || first < first_hashed) return false;
    for (std::uint64_t index = first; index < first + longest_walk; ++index) {
      const std::uint32_t stored = file_.u32(buckets + 4 * (bucket_count + index - first_hashed));
      if ((stored | 1U) == (hash | 1U) && defines(index, name)) return true;
      if ((stored & 1U) != 0) break;
    }
    return false;
  }

  // Two counts, then the buckets, then each symbol's successor.
  [[nodiscard]] bool is_in_hash(std::uint64_t hashes, std::string_view name) const {
    std::uint32_t hash = 0;
    for (const char letter : name) {
      hash = (hash << 4U) + static_cast<unsigned char>(letter);
      hash = (hash ^ (hash >> 24U & 0xF0U)) & 0x0FFFFFFFU;
    }
    const std::uint64_t bucket_count = file_.u32(hashes);
    if (bucket_count == 0) return false;
    std::uint64_t index = file_.u32(hashes + 8 + 4 * (hash % bucket_count));
    for (std::uint32_t steps = 0; index != 0 && steps < longest_walk; ++steps) {
      if (defines(index, name)) return true;
      index = file_.u32(hashes + 8 + 4 * (bucket_count + index));
    }
    return false;
  }

  std::vector<dynamic_entry> tags_;
  std::uint64_t strings_ = absent;
  std::uint64_t symbols_ = absent;
};

}  // namespace holdfast::inline v0_3::detail
