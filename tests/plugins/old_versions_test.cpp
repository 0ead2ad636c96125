// A load that succeeds runs the new code throughout, and collect unmaps nothing that may still run.
#include "probes.hpp"

namespace plugin_test {

namespace os = holdfast::detail::os;

class OldVersions : public Probes {
 protected:
  // As an installer does it: the old file stays whole for those that have it mapped.
  static void install(const fs::path& path, const std::string& bytes) {
    if (on_windows && fs::exists(path)) fs::rename(path, fs::path{path}.concat(".old"));
    write_file(fs::path{path}.concat(".new"), bytes);
    fs::rename(fs::path{path}.concat(".new"), path);
  }

  static os::mapped_library open_as_the_program(const fs::path& path) {
    std::string why;
    return os::mapped_library::adopt(os::open_library(path.c_str(), why));
  }

  const fs::path helper = folder.path() / HELPER_FILE;
};

TEST_F(OldVersions, ChangedLibraryBesideThePluginIsRefusedUntilAllAreCollected) {
  install(helper, helper_bytes(2));
  host.loader.load(deploy("helped", "a"));
  install(helper, helper_bytes(3));
  EXPECT_TRUE(raises(errc::load_failed, [&] { host.loader.reload(path_of("a")); }, {HELPER_FILE, "has changed"}));
  EXPECT_TRUE(raises(errc::load_failed, [&] { return host.loader.load(deploy("helped", "b")); }, {HELPER_FILE}));
  EXPECT_EQ(host["a"].answer(), 200);
  EXPECT_EQ(constructed, 1);
  if (!can_unload_libraries) return;
  host.loader.unload(path_of("a"));
  EXPECT_EQ(host.loader.collect().closed, paths{path_of("a")});
  host.loader.load(path_of("a"));
  EXPECT_EQ(host["a"].answer(), 300);
}

TEST_F(OldVersions, LibraryThatWasInstalledAgainWithTheSameBytesIsNoChange) {
  SKIP_WITHOUT_UNLOADING();
  install(helper, helper_bytes(2));
  host.loader.load(deploy("helped", "a"));
  install(helper, helper_bytes(2));
  host.loader.reload(path_of("a"));
  EXPECT_EQ(constructed, 2);
  EXPECT_EQ(host["a"].answer(), 200);
}

TEST_F(OldVersions, NextReleasesFolderDoesNotRunOnTheLastOnesLibrary) {
  SKIP_WITHOUT_UNLOADING();
  SKIP_WITHOUT_LINKS();
  const fs::path current = folder.path() / "current";
  for (const int release : {2, 3}) {
    const fs::path place = folder.path() / std::to_string(release);
    fs::create_directory(place);
    write_file(place / HELPER_FILE, helper_bytes(release));
    write_file(place / file_name("a"), built("helped"));
  }
  fs::create_directory_symlink("2", current);
  host.loader.load(current / file_name("a"));
  fs::remove(current);
  fs::create_directory_symlink("3", current);
  EXPECT_TRUE(raises(errc::load_failed, [&] { host.loader.reload(current / file_name("a")); }, {"has changed"}));
}

TEST_F(OldVersions, LibraryThatTheProgramMappedBeforeItChangedIsRefusedToo) {
  SKIP_WITHOUT_UNLOADING();
  SKIP_WITHOUT_SONAMES();
  install(helper, helper_bytes(2));
  const os::mapped_library programs = open_as_the_program(helper);
  install(helper, helper_bytes(3));
  EXPECT_TRUE(raises(errc::load_failed, [&] { return host.loader.load(deploy("helped", "a")); }, {"has changed"}));
}

TEST_F(OldVersions, DependantIsNotBoundToAnOlderVersionOfAPluginThanTheLoadedOne) {
  SKIP_WITHOUT_UNLOADING();
  SKIP_WITHOUT_SONAMES();
  host.loader.load(deploy("base", "base"));
  host.loader.reload(put("base", built("base") + "another version"));
  EXPECT_TRUE(raises(errc::load_failed, [&] { return host.loader.load(deploy("linking", "linking")); },
                     {file_name("base"), "old version", "collect"}));
  host.loader.collect();
  host.loader.load(path_of("linking"));
  EXPECT_EQ(host["linking"].answer(), 1);
  EXPECT_EQ(host["base"].answer(), 2);
}

TEST_F(OldVersions, LinkedPluginWithoutItsSonameIsNotMappedASecondTime) {
  SKIP_WITHOUT_UNLOADING();
  SKIP_WITHOUT_SONAMES();
  host.loader.load(put("base", patched(built("base"), file_name("base"), "x")));
  EXPECT_TRUE(raises(errc::load_failed, [&] { return host.loader.load(deploy("linking", "linking")); }, {"soname"}));
}

#if defined(__clang__) || !defined(__GLIBC__)
#define SKIP_WITHOUT_UNIQUE_SYMBOLS() GTEST_SKIP() << "only GCC with glibc has unique symbols"
#else
#define SKIP_WITHOUT_UNIQUE_SYMBOLS() static_cast<void>(0)
#endif

TEST_F(OldVersions, VariableThatAnOlderVersionMadeUniqueIsRefused) {
  SKIP_WITHOUT_UNIQUE_SYMBOLS();
  loader.load(deploy("plain_3"));
  write_file(file, built("plain_3") + "another version");
  EXPECT_TRUE(raises(errc::load_failed, [&] { loader.reload(file); }, {"registrations", "-fno-gnu-unique"}));
  fs::rename(file, path_of("codec-2"));
  EXPECT_TRUE(raises(errc::load_failed, [&] { return loader.load(path_of("codec-2")); }, {"registrations"}));
  EXPECT_EQ(constructed, 1);
  loader.unload(file);
  // Another test in this process may have defined the symbol first.
  expected_to_stay = loader.collect().kept.size();
}

TEST_F(OldVersions, UniqueConstantIsRefusedOnlyIfItDiffers) {
  SKIP_WITHOUT_UNIQUE_SYMBOLS();
  probe_loader lasting{host.entries, probe_interface};
  stays_mapped = true;
  lasting.load(deploy("constant", "a"));
  lasting.reload(put("a", built("constant") + "another version"));
  EXPECT_TRUE(
      raises(errc::load_failed, [&] { lasting.reload(put("a", as_build(built("constant"), 2))); }, {"inline_build"}));
  EXPECT_EQ(host["a"].answer(), 1);
}

TEST(UniqueSymbols, OfTheStandardLibraryAreLetThrough) {
  using holdfast::detail::is_standard_symbol;
  for (const char* name : {"_ZZNSt19_Sp_make_shared_tag5_S_tiEvE5__tag", "_ZSt19piecewise_construct",
                           "_ZGVZNKSt8__detail11_AnyMatcherE5__nul", "_ZN9__gnu_cxx5valueE"}) {
    EXPECT_TRUE(is_standard_symbol(name)) << name;
  }
  for (const char* name :
       {"count", "Start", "_ZZ13registrationsvE5count", "_ZN4Stat5countE", "_ZN4acme5cacheISt6vectorE"}) {
    EXPECT_FALSE(is_standard_symbol(name)) << name;
  }
}

TEST_F(OldVersions, PluginThatTheProgramHasOpenedIsUsedAsItIs) {
  SKIP_WITHOUT_UNLOADING();
  const os::mapped_library programs = open_as_the_program(put_probe("a"));
  host.loader.load(path_of("a"));
  host.loader.reload(path_of("a"));
  EXPECT_EQ(constructed, 1);
  EXPECT_EQ(private_copies(), 0);
  EXPECT_EQ(host.loader.loaded().at(0).mapped_path, path_of("a"));
  install(path_of("a"), as_build(probe_bytes, 2));
  EXPECT_TRUE(
      raises(errc::load_failed, [&] { host.loader.reload(path_of("a")); }, {"the program has linked or opened"}));
  EXPECT_EQ(host["a"].answer(), 1);
  host.clear();
}

TEST_F(OldVersions, PluginThatTheProgramLinksByAnotherSpellingAndThatHasChangedIsRefused) {
  SKIP_WITHOUT_UNLOADING();
  SKIP_WITHOUT_SONAMES();
  const os::mapped_library programs = open_as_the_program(folder.path() / "." / deploy("base", "base").filename());
  install(path_of("base"), built("base") + "another version");
  EXPECT_TRUE(raises(errc::load_failed, [&] { return host.loader.load(path_of("base")); }, {"the program has linked"}));
}

TEST_F(OldVersions, OpenMpsRuntimeOutlivesThePluginThatStartedItsThreads) {
  SKIP_WITHOUT_LIBRARY("parallel", "it is built only by GCC on Linux, with HOLDFAST_TEST_BUILDS and no sanitizer");
  host.loader.load(deploy("parallel", "a"));
  EXPECT_EQ(host["a"].answer(), 2);
  host.clear();
  EXPECT_EQ(folder.mappings(), 0);
  EXPECT_GT(support::mappings_with("libgomp"), 0);
}

}  // namespace plugin_test
