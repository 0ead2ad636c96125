#include "probes.hpp"

namespace plugin_test {

using Sharing = Probes;

TEST_F(Sharing, LoadersOfTwoInterfacesShareOneMapping) {
  host.loader.load(put_probe("a"));
  const int mappings = folder.mappings();
  host_of<probe> second{"test.second/1"};
  second.loader.load(put_probe("a"));  // Written again, with the same bytes.
  EXPECT_EQ(second["a"].statics, host["a"].statics);
  EXPECT_EQ(constructed, 1);
  EXPECT_EQ(folder.mappings(), mappings);
  EXPECT_EQ(private_copies(), 1);

  host.clear();
  EXPECT_EQ(second["a"].answer(), 1);
  EXPECT_EQ(private_copies(), 1);
}

TEST_F(Sharing, RacingLoadersShareOneMapping) {
  SKIP_WITHOUT_UNLOADING();
  const fs::path a = put_probe("a");
  for (int round = 1; round <= 10; ++round) {
    host_of<probe> hosts[3]{host_of<probe>{probe_interface}, host_of<probe>{probe_interface},
                            host_of<probe>{"test.second/1"}};
    support::run_threads(3, [&](int index) { hosts[index].loader.load(a); });
    EXPECT_EQ(constructed, round);
    EXPECT_EQ(*hosts[0]["a"].statics, 3);
    EXPECT_EQ(private_copies(), 1);
  }
}

TEST_F(Sharing, LoadRunsEveryBodyThatHasItsInterface) {
  host_of<int> numbers{"test.number/1"};
  numbers.loader.load(put_probe("a"));
  EXPECT_EQ(numbers["from the first file"], 1);
  EXPECT_EQ(numbers["from the second file"], 2);
  EXPECT_EQ(numbers.entries.generation(), 1U);
}

TEST_F(Sharing, OtherBytesOrAnotherPathGetAMappingOfTheirOwn) {
  host.loader.load(put_probe("a"));
  host_of<probe> second{"test.second/1"};
  second.loader.load(put_probe("a", 2));
  second.loader.load(put_probe("b"));
  EXPECT_EQ(constructed, 3);
  EXPECT_EQ(host["a"].answer(), 1);
  EXPECT_EQ(second["a"].answer(), 2);
}

TEST_F(Sharing, ReloadOfTheSameBytesGivesOnlyThatLoaderFreshStatics) {
  host_of<probe> second{"test.second/1"};
  host.loader.load(put_probe("a"));
  second.loader.load(path_of("a"));
  host.loader.reload(path_of("a"));
  EXPECT_EQ(*host["a"].statics, 1);
  EXPECT_EQ(*second["a"].statics, 2);
  second.loader.reload(path_of("a"));
  EXPECT_EQ(*second["a"].statics, 1);
}

TEST_F(Sharing, LoadersThatReloadANewVersionShareThatToo) {
  host_of<probe> second{"test.second/1"};
  host.loader.load(put_probe("a"));
  second.loader.load(path_of("a"));
  host.loader.reload(put_probe("a", 2));
  second.loader.reload(path_of("a"));
  EXPECT_EQ(second["a"].statics, host["a"].statics);
  EXPECT_EQ(second["a"].answer(), 2);
}

TEST_F(Sharing, RollingBackGivesFreshStaticsThoughAnotherLoaderKeptTheOldOnes) {
  host_of<probe> second{"test.second/1"};
  host.loader.load(put_probe("a"));
  second.loader.load(path_of("a"));
  host.loader.reload(put_probe("a", 2));
  host.loader.collect();
  host.loader.reload(put_probe("a"));
  EXPECT_EQ(*host["a"].statics, 1);
}

TEST_F(Sharing, ConstructorOrDestructorThatLoadsItsOwnFileGetsAWholeLibrary) {
  SKIP_WITHOUT_UNLOADING();
  if (on_windows) GTEST_SKIP() << "Windows forbids loading from a DLL's constructors and destructors";
  put_probe("a");
  for (const moment each : {moment::constructor, moment::destructor}) {
    host_of<probe> second{probe_interface};
    bool is_first = true;
    const when loading_again{each, [&] {
                               if (std::exchange(is_first, false)) second.loader.load(path_of("a"));
                             }};
    host.loader.load(path_of("a"));
    host.clear();
    EXPECT_EQ(*second["a"].statics, 1);
    EXPECT_EQ(second["a"].answer(), 1);
  }
}

TEST_F(Sharing, PluginWithoutNotesGetsAMappingForEachLoad) {
  host_of<codec_factory> second{"test.codec/1", &host_data};
  loader.load(deploy("version_1"));
  second.loader.load(file);
  EXPECT_EQ(private_copies(), 2);
}

TEST_F(Sharing, PathIsTheUsersFile) {
  host.loader.load(put_probe("a"));
  EXPECT_EQ(host["a"].path, path_of("a"));
}

TEST_F(Sharing, OptionsCarryHostData) {
  host_of<codec_factory> with_options{"test.codec/1", holdfast::plugin_options{.host_data = &host_data}};
  with_options.loader.load(deploy("codec_1"));
  EXPECT_EQ(host_data.live_factories, 3);
}

TEST_F(Sharing, GlobalSymbolsReachLibrariesThatAreOpenedLater) {
  SKIP_WITHOUT_SONAMES();
  host.loader.load(deploy("base", "base"));
  EXPECT_TRUE(
      raises(errc::load_failed, [&] { return host.loader.load(deploy("unlinked", "module")); }, {"base_count"}));
  host.clear();

  host_of<probe> global{probe_interface, holdfast::plugin_options{.global_symbols = true}};
  global.loader.load(path_of("base"));
  host.loader.load(path_of("module"));
  EXPECT_EQ(host["module"].answer(), 1);
  EXPECT_EQ(global["base"].answer(), 2);
  EXPECT_EQ(host.entries.size(), 1U) << "each library has its own descriptors";
  host.clear();
}

TEST_F(Sharing, UnderGlobalSymbolsANewVersionWaitsUntilTheOldIsCollected) {
  SKIP_WITHOUT_UNLOADING();
  host_of<probe> global{probe_interface, holdfast::plugin_options{.global_symbols = true}};
  global.loader.reload(put_probe("a"));
  EXPECT_TRUE(raises(errc::load_failed, [&] { global.loader.reload(path_of("a")); }, {"Unload and collect"}));
  EXPECT_TRUE(raises(errc::load_failed, [&] { global.loader.reload(put_probe("a", 2)); }, {"global_symbols"}));
  EXPECT_EQ(global["a"].answer(), 1);
  global.loader.unload(path_of("a"));
  EXPECT_TRUE(raises(errc::load_failed, [&] { return global.loader.load(path_of("a")); }, {"Unload and collect"}));
  global.loader.collect();
  global.loader.load(path_of("a"));
  EXPECT_EQ(global["a"].answer(), 2);
}

TEST_F(Sharing, AnotherLoadersGlobalSymbolsAlsoKeepOutANewVersion) {
  SKIP_WITHOUT_UNLOADING();
  host_of<probe> global{probe_interface, holdfast::plugin_options{.global_symbols = true}};
  global.loader.load(put_probe("a"));
  EXPECT_TRUE(raises(errc::load_failed, [&] { return host.loader.load(put_probe("a", 2)); }, {"in each loader"}));
  global.clear();
  EXPECT_TRUE(host.loader.load(path_of("a")));
}

TEST_F(Sharing, EachPluginCallsItsOwnFunctionFromACFileOrAStaticLibrary) {
  SKIP_WITHOUT_LIBRARY("namesake_1", "it is built only natively on Linux, with HOLDFAST_TEST_BUILDS");
  host_of<probe> global{probe_interface, holdfast::plugin_options{.global_symbols = true}};
  global.loader.load(deploy("namesake_1", "first"));
  global.loader.load(deploy("namesake_2", "second"));
  EXPECT_EQ(global["first"].answer(), 11);
  EXPECT_EQ(global["second"].answer(), 22);
}

}  // namespace plugin_test
