#include "fixture.hpp"

namespace plugin_test {

// Each bad library is tried as a new plugin, and as the next version of one that is serving.
class BadPlugins : public Plugins {
 protected:
  void SetUp() override { loader.load(deploy("codec_1")); }

  void expect_refused(errc code, std::initializer_list<std::string_view> phrases) {
    const std::string name = file.filename().string();
    const int mappings = folder.mappings();
    const int copies = private_copies();
    holdfast::registry<codec_factory> others;
    codec_loader fresh{others, "test.codec/1", &host_data};

    EXPECT_TRUE(raises(code, [&] { loader.reload(file); }, phrases));
    EXPECT_TRUE(raises(code, [&] { return fresh.load(file); }, {name}));

    EXPECT_EQ(serving_build(), 1);
    EXPECT_EQ(codecs.size(), 3U);
    EXPECT_EQ(events, 1);
    EXPECT_EQ(host_data.live_factories, 3);
    EXPECT_TRUE(others.empty());
    EXPECT_TRUE(fresh.loaded().empty());
    if (!can_unload_libraries) return;
    EXPECT_EQ(folder.mappings(), mappings);
    EXPECT_TRUE(private_copies() == copies || stays_mapped);
  }

  void expect_refused(behaviour what, errc code, std::initializer_list<std::string_view> phrases) {
    deploy("codec_2");
    host_data.what = what;
    expect_refused(code, phrases);
  }
};

TEST_F(BadPlugins, MissingFileIsRefused) {
  fs::remove(file);
  expect_refused(errc::load_failed, {"cannot reload the plugin"});
}

TEST_F(BadPlugins, FolderIsRefused) {
  fs::remove(file);
  fs::create_directory(file);
  expect_refused(errc::load_failed, {"no regular file"});
}

TEST_F(BadPlugins, EmptyFileIsRefused) {
  write_file(file, "");
  expect_refused(errc::load_failed, {"is empty"});
}

TEST_F(BadPlugins, TextIsRefused) {
  write_file(file, "INPUT(libcodec.so.1)\n");
  expect_refused(errc::load_failed, {"not a shared library"});
}

TEST_F(BadPlugins, HalfAFileIsRefused) {
  const std::string whole = built("codec_2");
  write_file(file, whole.substr(0, whole.size() / 2));
  expect_refused(errc::load_failed, {"cut short"});
}

TEST_F(BadPlugins, FileThatHasItsSizeButNotYetItsContentsIsRefused) {
  std::string bytes = built("codec_2");
  bytes.replace(4096, bytes.size() - 4096, bytes.size() - 4096, '\0');
  write_file(file, bytes);
  expect_refused(errc::load_failed, {"partly written"});
}

TEST_F(BadPlugins, OtherArchitectureIsRefused) {
  std::string bytes = built("codec_2");
  const std::size_t machine = bytes.starts_with("MZ")       ? bytes.find(std::string_view{"PE\0\0", 4}) + 4
                              : bytes.substr(1, 3) == "ELF" ? 18
                                                            : 4;
  bytes[machine] = bytes[machine + 1] = 0x11;
  write_file(file, bytes);
  expect_refused(errc::load_failed, {"another architecture: expected ", ", found machine "});
}

TEST_F(BadPlugins, UnresolvedSymbolIsRefused) {
  if (built("unresolved").empty()) GTEST_SKIP() << "this system's linker leaves no symbol unresolved";
  deploy("unresolved");
  expect_refused(errc::load_failed, {"helper_build"});
}

TEST_F(BadPlugins, MissingDependencyIsRefused) {
  deploy("dependent");
  stays_mapped = on_windows;  // Wine never unmaps a library whose imports failed, so its copy cannot be removed.
  expect_refused(errc::load_failed,
                 {"a library that it needs", on_windows ? "but not PATH. AddDllDirectory adds" : HELPER_FILE});
}

TEST_F(BadPlugins, OrdinaryLibraryIsRefused) {
  write_file(file, read_file(LIBRARY_FOLDER "/" HELPER_FILE));
  expect_refused(errc::not_a_plugin, {"HOLDFAST_PLUGIN"});
}

TEST_F(BadPlugins, LibraryThatOnlyMentionsTheDescriptorIsRefused) {
  write_file(file, read_file(LIBRARY_FOLDER "/" HELPER_FILE) + "holdfast_plugin_descriptor");
  expect_refused(errc::not_a_plugin, {"HOLDFAST_PLUGIN"});
}

TEST_F(BadPlugins, OtherInterfaceIsRefused) {
  deploy("guest");
  expect_refused(errc::incompatible_plugin, {R"(expected "test.codec/1", found "test.guest/1")"});
}

TEST_F(BadPlugins, OtherAbiNumberIsRefused) {
  deploy("version_2");
  expect_refused(errc::incompatible_plugin, {"plugin ABI: expected 1, found 2"});
}

TEST_F(BadPlugins, OtherStandardLibraryIsRefused) {
  deploy("other_standard_library");
  expect_refused(errc::incompatible_plugin, {"standard library ABI: expected \"", R"(found "libacme++ 3")"});
}

TEST_F(BadPlugins, OtherTypeUnderTheSameInterfaceNameIsRefused) {
  codec_loader mistaken{codecs, "test.guest/1"};
  EXPECT_TRUE(raises(errc::incompatible_plugin, [&] { return mistaken.load(deploy("guest")); }, {"type of entry"}));
}

TEST_F(BadPlugins, ThrowAfterTwoEntriesAddsNothingAndItsTextOutlivesTheLibrary) {
  expect_refused(behaviour::throws_after_two, errc::load_failed, {"the codec is jammed"});
}

TEST_F(BadPlugins, ThrowOfAnyTypeStaysInThePlugin) {
  expect_refused(behaviour::throws_a_number, errc::load_failed, {"not a std::exception"});
}

TEST_F(BadPlugins, DecliningGivesItsReason) {
  expect_refused(behaviour::declines, errc::load_failed, {"no licence was found"});
}

TEST_F(BadPlugins, RepeatedIdIsRefused) {
  expect_refused(behaviour::repeats_an_id, errc::already_registered, {R"("vp9" twice)"});
}

TEST_F(BadPlugins, EmptyNameIsRefused) {
  expect_refused(behaviour::offers_no_name, errc::invalid_id, {"needs a name"});
}

TEST_F(BadPlugins, OverlongNamespaceIsRefused) {
  const std::string ns(4097, 'n');
  host_data.ns = ns.c_str();
  expect_refused(behaviour::normal, errc::invalid_id, {"4,096"});
}

TEST_F(BadPlugins, NullValueIsRefused) {
  expect_refused(behaviour::offers_null, errc::load_failed, {R"(null pointer as "av1")"});
}

TEST_F(Plugins, CollisionOnTheThirdEntryAddsNothingAndNamesTheFirstOwner) {
  codecs.add("only in 1", codec_factory{}, holdfast::origin{"the host"});
  EXPECT_TRUE(raises(errc::already_registered, [&] { return loader.load(deploy("codec_1")); },
                     {"codec" LIBRARY_EXTENSION, R"("only in 1" is already registered, from the host)"}));
  EXPECT_EQ(codecs.size(), 1U);
  EXPECT_EQ(events, 1);
  EXPECT_EQ(host_data.live_factories, 0);
  EXPECT_TRUE(folder.mappings() == 0 || !can_unload_libraries);
}

TEST_F(Plugins, CollisionInAReloadLeavesTheOldVersionServing) {
  loader.load(deploy("codec_1"));
  codecs.add("only in 2", codec_factory{});
  EXPECT_TRUE(raises(errc::already_registered, [&] { loader.reload(deploy("codec_2")); }));
  EXPECT_EQ(serving_build(), 1);
  EXPECT_TRUE(codecs.contains("only in 1"));
}

}  // namespace plugin_test
