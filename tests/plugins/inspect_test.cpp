#include <cstring>
#include <map>
#include <support/allocations.hpp>

#include "probes.hpp"

namespace plugin_test {

class Inspect : public Probes {
 protected:
  // Where each field of a note lies, counted from the start of its first text. docs/plugin-format.md has the layout.
  enum field : int { size = -40, kind = -36, version = -20, abi = -16, value_size = -12, first_size = -8 };

  [[nodiscard]] std::string with(std::string_view texts, field where, std::uint32_t value) const {
    char bytes[sizeof value];
    std::memcpy(bytes, &value, sizeof value);
    return patched(probe_bytes, texts, {bytes, sizeof bytes}, where);
  }

  // The note is the only place where the name is followed by the standard library's.
  const std::string interface_texts = std::string{probe_interface} + HOLDFAST_DETAIL_STANDARD_LIBRARY;

  void expect_refused_unopened(const std::string& bytes, errc code, std::string_view phrase) {
    EXPECT_TRUE(raises(code, [&] { return host.loader.load(put("bad", bytes)); }, {file_name("bad"), phrase}));
    EXPECT_EQ(constructed, 0);
  }

  void expect_unreadable(const std::string& bytes, errc code, std::string_view phrase) {
    expect_refused_unopened(bytes, code, phrase);
    EXPECT_TRUE(raises(code, [&] { return holdfast::inspect_plugin(path_of("bad")); }, {file_name("bad"), phrase}));
  }

  void expect_the_probes_notes(const fs::path& plugin) {
    holdfast::plugin_info info = holdfast::inspect_plugin(plugin);
    EXPECT_TRUE(info.inspectable);
    EXPECT_EQ(info.interfaces, (std::vector<std::string>{"test.number/1", "test.probe/1", "test.second/1"}));
    EXPECT_EQ(info.metadata.erase("requires"), 1U);
    EXPECT_EQ(info.metadata, (std::map<std::string, std::string>{{"summary", ""}, {"vendor", "Acme"}}));
    EXPECT_EQ(constructed, 0);
    EXPECT_EQ(private_copies(), 0);
  }
};

TEST_F(Inspect, GivesInterfacesAndMetadataFromEveryFileAndRunsNothing) { expect_the_probes_notes(put_probe("a")); }

TEST_F(Inspect, NotesAndDescriptorsSurviveStripGcSectionsAndLinkTimeOptimisation) {
  SKIP_WITHOUT_LIBRARY("lean", "it is built only with HOLDFAST_TEST_BUILDS, and for MinGW");
  expect_the_probes_notes(deploy("lean", "a"));
  host_of<int> numbers{"test.number/1"};
  numbers.loader.load(path_of("a"));
  EXPECT_EQ(numbers.entries.size(), 2U);
}

TEST_F(Inspect, PluginWithoutNotesIsNotInspectable) {
  const holdfast::plugin_info info = holdfast::inspect_plugin(deploy("version_1"));
  EXPECT_FALSE(info.inspectable);
  EXPECT_TRUE(info.interfaces.empty());
}

TEST_F(Inspect, OrdinaryLibraryAndMissingFileAreErrors) {
  EXPECT_TRUE(raises(errc::not_a_plugin, [&] { return holdfast::inspect_plugin(deploy("foreign")); }));
  holdfast::status status;
  EXPECT_FALSE(holdfast::inspect_plugin(status, path_of("absent")).inspectable);
  EXPECT_EQ(status.code(), errc::load_failed);
  EXPECT_TRUE(holdfast::inspect_plugin(status, put_probe("a")).inspectable);
  EXPECT_TRUE(status.ok());
}

TEST_F(Inspect, InterfaceNameMayBeAnyConstantExpression) {
  const holdfast::plugin_info info = holdfast::inspect_plugin(deploy("odd_names"));
  EXPECT_FALSE(info.inspectable);
  EXPECT_EQ(info.interfaces, std::vector<std::string>{"odd.computed/1"});
  host_of<std::pair<int, int>> pairs{"odd.computed/1"};
  host_of<int> numbers{"odd.later/1"};
  pairs.loader.load(file);
  numbers.loader.load(file);
  EXPECT_EQ(pairs["pair"].second, 2);
  EXPECT_EQ(numbers["later"], 3);
  EXPECT_TRUE(raises(errc::incompatible_plugin, [&] { return host.loader.load(file); }, {"odd.later/1"}));
}

TEST_F(Inspect, OtherInterfaceOrAbiIsRefusedBeforeAnyConstructorRuns) {
  const errc code = errc::incompatible_plugin;
  expect_refused_unopened(patched(probe_bytes, probe_interface, "test.other/1"), code, "another interface");
  expect_refused_unopened(patched(probe_bytes, interface_texts, "?", 12), code, "standard library ABI");
  expect_refused_unopened(with(interface_texts, value_size, 1), code, "type of entry");
  expect_refused_unopened(with(interface_texts, abi, 2), code, "plugin ABI: expected 1, found 2");
}

TEST_F(Inspect, DamagedOversizedOrNewerNoteIsAClearError) {
  expect_unreadable(with("vendorAcme", first_size, 7), errc::load_failed, "do not add up");
  expect_unreadable(with("vendorAcme", first_size, 0xFFFFFFFF), errc::load_failed, "do not add up");
  expect_unreadable(with("vendorAcme", size, 60'000), errc::load_failed, "longer than its section");
  expect_unreadable(with("vendorAcme", size, 0xFFFFFFFF), errc::load_failed, "too large");
  expect_unreadable(with("vendorAcme", kind, 0), errc::load_failed, "blank");
  expect_unreadable(with("vendorAcme", version, 2), errc::incompatible_plugin, "metadata format: expected 1, found 2");
}

TEST_F(Inspect, TwoValuesForAKeyAreAnError) {
  std::string bytes = probe_bytes;
  bytes.replace(bytes.find("vendorAcme"), 10, "vendorApex");
  expect_unreadable(bytes, errc::load_failed, R"("vendor" two values)");
}

TEST_F(Inspect, NoteOfALaterKindIsSkipped) {
  EXPECT_FALSE(holdfast::inspect_plugin(put("a", with("vendorAcme", kind, 99))).metadata.contains("vendor"));
  EXPECT_TRUE(host.loader.load(path_of("a")));
}

TEST_F(Inspect, HugeFileIsRefusedFromItsHeadersAlone) {
  if (on_windows) GTEST_SKIP() << "it needs sparse files of 8 GiB";
  fs::resize_file(put("a magic only", "\177ELF"), std::uintmax_t{2} << 30U);
  fs::resize_file(deploy("foreign", "b ordinary"), std::uintmax_t{8} << 30U);
  fs::resize_file(deploy("guest", "c other interface"), std::uintmax_t{8} << 30U);
  put_probe("d");
  const std::size_t before = support::allocations_so_far().bytes;
  const auto report = host.loader.load_directory(folder.path());
  EXPECT_LT(support::allocations_so_far().bytes - before, 2'000'000U);
  EXPECT_EQ(report.failed.size(), 3U);
  EXPECT_EQ(report.loaded, paths{path_of("d")});
}

TEST_F(Inspect, LoadingTakesMemoryThatDoesNotGrowWithTheFile) {
  fs::resize_file(put_probe("a"), std::uintmax_t{20} << 20U);
  const std::size_t before = support::allocations_so_far().bytes;
  host.loader.load(path_of("a"));
  EXPECT_LT(support::allocations_so_far().bytes - before, 1'000'000U);
  EXPECT_EQ(host["a"].answer(), 1);
}

}  // namespace plugin_test
