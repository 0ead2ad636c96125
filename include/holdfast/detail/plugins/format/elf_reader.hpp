// What an ELF library exports and links, and where its notes are. Like the dynamic loader it reads only segments, so a
// file without section headers does as well. Field names in comments are those of the System V ABI.
#pragma once

#include <cstdint>
#include <holdfast/detail/plugins/format/elf_check.hpp>
#include <holdfast/detail/plugins/format/file_image.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace holdfast::inline v0_3::detail {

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

 private:
  enum : std::uint32_t {
    needed_tag = 1,
    hash_tag = 4,
    string_table_tag = 5,
    soname_tag = 14,
    gnu_hash_tag = 0x6FFFFEF5
  };
  enum : std::uint32_t { longest_file_name = 256 };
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

  [[nodiscard]] std::vector<std::string> names_under(std::uint64_t tag) const {
    std::vector<std::string> names;
    for (const dynamic_entry& entry : tags_) {
      if (entry.tag == tag) names.emplace_back(file_.text(strings_ + entry.value, longest_file_name));
    }
    return names;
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
