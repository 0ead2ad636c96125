// The host's side of the notes in abi.hpp. No number in a note is trusted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/plugins/failures.hpp>
#include <holdfast/detail/plugins/format/abi.hpp>
#include <holdfast/detail/plugins/format/file_image.hpp>
#include <holdfast/entry_id.hpp>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

// One HOLDFAST_PLUGIN, as its note or its descriptor has it.
struct declared_interface {
  std::uint32_t descriptor_version = 0;
  std::uint32_t value_size = 0;
  std::string name;
  std::string standard_library;
};

struct declared_signature {
  std::string interface_name;
  std::string arguments;
};

class plugin_notes {
 public:
  std::vector<declared_interface> interfaces;
  std::vector<declared_signature> signatures;
  std::map<std::string, std::string> metadata;
  bool has_unnamed_interface = false;

  // False for a plugin without notes, which are optional, and for any other library.
  [[nodiscard]] bool declare_an_interface() const noexcept { return has_unnamed_interface || !interfaces.empty(); }
  [[nodiscard]] bool name_every_interface() const noexcept { return !has_unnamed_interface && !interfaces.empty(); }

  status read(const std::vector<file_image>& areas) {
    for (const file_image& area : areas) {
      if (status outcome = read_area(area); !outcome.ok()) return outcome;
    }
    return {};
  }

  // The names under "requires", without the space around them.
  [[nodiscard]] std::vector<std::string> requirements() const {
    std::vector<std::string> names;
    const auto listed = metadata.find("requires");
    for (std::string_view rest = listed != metadata.end() ? listed->second : std::string_view{}; !rest.empty();) {
      const std::string_view name = rest.substr(0, rest.find(','));
      rest.remove_prefix(name.size() < rest.size() ? name.size() + 1 : name.size());
      const std::size_t first = name.find_first_not_of(" \t\r\n");
      if (first != std::string_view::npos)
        names.emplace_back(name.substr(first, name.find_last_not_of(" \t\r\n") + 1 - first));
    }
    return names;
  }

 private:
  using header = plugin_abi::note_header;
  enum : std::uint32_t { fields_size = sizeof(header) - offsetof(header, version), most_steps = 4 * longest_walk };

  static std::uint64_t padded(std::uint64_t size) noexcept { return (size + 3) / 4 * 4; }
  static status damaged_note(const char* how) {
    return load_failure(std::string{"its plugin metadata is damaged: "} + how + ". Build or copy the file again");
  }

  // On ELF the area has other owners' notes too. What is wrong with those is not holdfast's to refuse.
  status read_area(const file_image& area) {
    for (std::uint64_t at = 0; area.holds(at, 4);) {
      if (++steps_ > most_steps) return load_failure("it has more notes than any linker writes");
      const std::uint64_t owner_size = area.u32(at);
      if (owner_size == 0) {
        at += 4;  // A linker's padding.
        continue;
      }
      const extent body{at + offsetof(header, owner) + padded(owner_size), area.u32(at + offsetof(header, size))};
      if (area.text(at + offsetof(header, owner), sizeof header::owner) == "holdfast") {
        if (owner_size != sizeof "holdfast") return damaged_note("a note's owner has the wrong size");
        if (body.size > std::uint64_t{fields_size} + plugin_abi::longest_note_texts) {
          return load_failure("its plugin metadata is too large, or damaged: a note may have 65,536 bytes of text");
        }
        if (!area.holds(body.start, body.size)) return damaged_note("a note is longer than its section");
        total_size_ += offsetof(header, version) + body.size;
        if (total_size_ > plugin_abi::longest_notes) {
          return load_failure("its plugin metadata is too large: all notes together may have 1 MiB");
        }
        const file_image note = area.part({at, offsetof(header, version) + body.size});
        if (status outcome = read_note(note); !outcome.ok()) return outcome;
      }
      at = body.start + padded(body.size);
    }
    return {};
  }

  status read_note(const file_image& note) {
    const std::uint32_t kind = note.u32(offsetof(header, kind));
    if (kind > plugin_abi::signature_note) return {};
    const std::uint32_t version = note.u32(offsetof(header, version));
    if (kind == 0 || version == 0) return damaged_note("a note is blank");
    if (version != plugin_abi::note_version) {
      return mismatch("version of the metadata format", decimal(plugin_abi::note_version), decimal(version),
                      "Build the host with a holdfast as new as the plugin's");
    }
    const std::uint32_t first_size = note.u32(offsetof(header, first_size));
    const std::uint32_t second_size = note.u32(offsetof(header, second_size));
    if (std::uint64_t{sizeof(header)} + first_size + second_size != note.size()) {
      return damaged_note("the sizes in a note do not add up");
    }
    std::string first{note.bytes(sizeof(header), first_size)};
    std::string second{note.bytes(sizeof(header) + first_size, second_size)};
    if (kind == plugin_abi::metadata_note) return add_metadata(first, second);
    if (kind == plugin_abi::unnamed_interface_note) {
      has_unnamed_interface = true;
    } else if (kind == plugin_abi::signature_note) {
      signatures.push_back({std::move(first), std::move(second)});
    } else {
      interfaces.push_back({note.u32(offsetof(header, descriptor_version)), note.u32(offsetof(header, value_size)),
                            std::move(first), std::move(second)});
    }
    return {};
  }

  // Each source file may list requirements of its own, and several may include a header that sets a key.
  status add_metadata(const std::string& key, const std::string& value) {
    if (key.empty()) return damaged_note("a key is empty");
    std::string& known = metadata.insert({key, value}).first->second;
    if (known == value) return {};
    if (key != "requires") {
      return load_failure("its plugin metadata gives " + detail::quoted(key) + " two values, " + detail::quoted(known) +
                          " and " + detail::quoted(value) + ". Remove one HOLDFAST_PLUGIN_METADATA");
    }
    known.append(",").append(value);
    return {};
  }

  std::uint32_t steps_ = 0;
  std::uint64_t total_size_ = 0;
};

}  // namespace holdfast::inline v0_3::detail
