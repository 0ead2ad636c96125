// The checks of each library format are plain functions of bytes, so all are tested on every system.
#include <holdfast/plugin.hpp>

#include "fixture.hpp"

namespace plugin_test {
namespace {

using holdfast::detail::elf_check;
using holdfast::detail::file_image;
using holdfast::detail::mach_o_check;
using holdfast::detail::machine_type;
using holdfast::detail::pe_check;

struct field {
  std::size_t offset;
  std::uint32_t value;
  std::size_t width = 4;
};

std::string image_of(std::size_t size, bool big_endian, std::initializer_list<field> fields) {
  std::string bytes(size, '\0');
  for (const field& each : fields) {
    for (std::size_t step = 0; step < each.width; ++step) {
      bytes[each.offset + (big_endian ? each.width - 1 - step : step)] = static_cast<char>(each.value >> (8 * step));
    }
  }
  return bytes;
}

// Large files are cut at every byte of their headers and their end, and at intervals between.
template <class Check>
void expect_only_the_whole_passes(std::string_view bytes, machine_type machine) {
  EXPECT_EQ(Check::fault_in(file_image{bytes}, machine), "");
  for (std::size_t size = 0; size < bytes.size(); size += size < 1024 || size + 1024 > bytes.size() ? 1U : 509U) {
    ASSERT_NE(Check::fault_in(file_image{bytes.substr(0, size)}, machine), "") << "cut to " << size;
  }
}

}  // namespace

TEST(LibraryFormats, EveryCutOfARealPluginIsRefused) {
  expect_only_the_whole_passes<holdfast::detail::native_reader::check>(built("codec_1"),
                                                                       holdfast::detail::native_machine());
}

TEST(LibraryFormats, BigEndian32BitElfWithoutSectionsIsUnderstood) {
  const std::string bytes = image_of(200, true,
                                     {{0, 0x7F454C46},
                                      {4, 0x0102, 2},
                                      {16, 3, 2},
                                      {18, 40, 2},  // A library for ARM,
                                      {28, 52},
                                      {42, 32, 2},
                                      {44, 2, 2},  // with two segments:
                                      {52, 1},
                                      {68, 200},
                                      {72, 200},  // the whole file,
                                      {84, 2},
                                      {88, 120},
                                      {100, 16},
                                      {104, 16},
                                      {120, 6}});  // and its dynamic part.
  expect_only_the_whole_passes<elf_check>(bytes, {40, 32, true});
  EXPECT_EQ(elf_check::fault_in(file_image{bytes}, {62}),
            "it is for another architecture: expected x86-64 (64-bit), found ARM (32-bit, big-endian)");
}

TEST(LibraryFormats, PeIsUnderstood) {
  std::string bytes = image_of(512, false,
                               {{0, 0x5A4D, 2},
                                {60, 64},
                                {64, 0x4550},
                                {68, 0xAA64, 2},  // A file for ARM64,
                                {70, 1, 2},
                                {84, 112, 2},
                                {86, 0x2000, 2},
                                {88, 0x20B, 2},  // a DLL,
                                {216, 256},
                                {220, 256}});  // with one section.
  expect_only_the_whole_passes<pe_check>(bytes, {0xAA64});
  EXPECT_EQ(pe_check::fault_in(file_image{bytes}, {0x14C, 32}),
            "it is for another architecture: expected x86 (32-bit), found ARM64 (64-bit)");
  bytes[87] = 0;
  EXPECT_EQ(pe_check::fault_in(file_image{bytes}, {0xAA64}), "it is not a shared library, but a program");
}

TEST(LibraryFormats, MachOIsUnderstoodAloneAndInAUniversalFile) {
  const std::string thin = image_of(
      160, false, {{0, 0xFEEDFACF}, {4, 0x100000C}, {12, 8}, {16, 1}, {20, 72}, {32, 0x19}, {36, 72}, {80, 160}});
  const std::string universal =
      image_of(32, true, {{0, 0xCAFEBABE}, {4, 1}, {8, 0x100000C}, {16, 32}, {20, 160}}) + thin;
  for (const std::string& bytes : {thin, universal}) {
    expect_only_the_whole_passes<mach_o_check>(bytes, {0x100000C});
    EXPECT_EQ(mach_o_check::fault_in(file_image{bytes}, {0x1000007}),
              "it is for another architecture: expected x86-64 (64-bit), found ARM64 (64-bit)");
  }
}

// The trie splits the descriptor's name where it parts from "_h264_probe", so the file does not have it in one piece.
TEST(LibraryFormats, MachOExportIsFoundInATrieThatSplitsItsName) {
  using namespace std::string_view_literals;
  const auto trie =
      "\0\1_h\0\6\0\2"
      "264_probe\0\56oldfast_plugin_descriptor\0\56\2\0\0\0"sv;
  const auto trie_size = static_cast<std::uint32_t>(trie.size());
  const std::string bytes = image_of(48, false,
                                     {{0, 0xFEEDFACF},
                                      {4, 0x100000C},
                                      {12, 8},
                                      {16, 1},
                                      {20, 16},
                                      {32, 0x80000033},
                                      {36, 16},
                                      {40, 48},
                                      {44, trie_size}})
                                .append(trie);
  ASSERT_EQ(mach_o_check::fault_in(file_image{bytes}, {0x100000C}), "");
  const holdfast::detail::mach_o_reader reader{file_image{bytes}, {0x100000C}};
  EXPECT_TRUE(reader.exports("holdfast_plugin_descriptor"));
  EXPECT_TRUE(reader.exports("h264_probe"));
  EXPECT_FALSE(reader.exports("h"));
  EXPECT_FALSE(reader.exports("holdfast_plugin"));
}

// This pins version 1 of the format, which is in plugins that users have built: NEVER change the numbers.
TEST(LibraryFormats, NotesOfVersionOneAreWrittenAndReadAsSpecified) {
  namespace abi = holdfast::detail::plugin_abi;
  constexpr bool big_endian = std::endian::native == std::endian::big;
  const std::string bytes =
      image_of(44, big_endian, {{0, 9}, {4, 26}, {8, 1}, {24, 1}, {28, 1}, {32, 32}, {36, 3}, {40, 3}})
          .replace(12, 8, "holdfast")
          .append("a/1lib\0\0", 8);
  constexpr auto written = abi::make_note<6>(abi::interface_note, 32, "a/1", "lib");
  EXPECT_EQ(std::string_view(reinterpret_cast<const char*>(&written), sizeof written), bytes);

  holdfast::detail::plugin_notes notes;
  const std::string padded = bytes + std::string(12, '\0') + bytes;
  ASSERT_TRUE(notes.read({file_image{padded}.in_order(big_endian)}).ok());
  ASSERT_EQ(notes.interfaces.size(), 2U);
  EXPECT_EQ(notes.interfaces[1].name, "a/1");
  EXPECT_EQ(notes.interfaces[1].value_size, 32U);

  const std::vector<file_image> too_many(30'000, file_image{bytes}.in_order(big_endian));
  EXPECT_NE(notes.read(too_many).message().find("1 MiB"), std::string::npos);
}

}  // namespace plugin_test
