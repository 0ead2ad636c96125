#include "fixture.hpp"

#if !defined(_WIN32)
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace plugin_test {

TEST_F(Plugins, EverySpellingNamesTheLoadedFile) {
  loader.load(deploy("codec_1"));
  fs::create_directory(folder.path() / "below");
  fs::create_hard_link(file, path_of("hard"));
  std::vector<fs::path> spellings{folder.path() / "." / file.filename(),
                                  folder.path() / "below" / ".." / file.filename(), path_of("hard")};
  if (on_windows) {
    spellings.push_back(path_of("CODEC"));
    spellings.emplace_back(file.generic_string());
  } else {
    fs::create_symlink(file, path_of("soft"));
    fs::create_directory_symlink(folder.path(), folder.path() / "around");
    spellings.push_back(path_of("soft"));
    spellings.push_back(folder.path() / "around" / file.filename());
  }

  for (const fs::path& spelling : spellings) EXPECT_FALSE(loader.load(spelling)) << spelling;
  EXPECT_EQ(events, 1);
  for (const fs::path& spelling : spellings) loader.reload(spelling);
  ASSERT_EQ(loader.loaded().size(), 1U);
  EXPECT_EQ(loader.loaded()[0].path, file);
}

TEST_F(Plugins, BareNameIsAFileInTheWorkingDirectory) {
  deploy("codec_1");
  const fs::path before = fs::current_path();
  fs::current_path(folder.path());
  holdfast::status status;
  loader.load(status, file.filename());
  fs::current_path(before);
  EXPECT_EQ(status.message(), "");
  EXPECT_TRUE(loader.unload(file));
}

TEST_F(Plugins, PathMayHaveSpacesAndAnyLetters) {
  const fs::path place = folder.path() / u8"mes plug-ins \u00e9\u4e2d";
  const fs::path plugin = place / u8"c\u00f6dec \U0001F3AC" LIBRARY_EXTENSION;
  fs::create_directory(place);
  write_file(plugin, built("codec_1"));
  EXPECT_EQ(loader.load_directory(place).loaded, std::vector<fs::path>{plugin});
  write_file(plugin, "");
  EXPECT_TRUE(raises(errc::load_failed, [&] { loader.reload(plugin); },
                     {"c\xC3\xB6"
                      "dec \xF0\x9F\x8E\xAC"}));
}

TEST_F(Plugins, NameMayBeAsLongAsTheSystemAllows) {
  if (on_windows) GTEST_SKIP() << "Windows limits the whole path";
  EXPECT_TRUE(loader.load(deploy("codec_1", std::string(248, 'n'))));
}

TEST_F(Plugins, EmptyPathAndPathWithAZeroByteAreRefused) {
  EXPECT_TRUE(raises(errc::load_failed, [&] { return loader.load(""); }));
  const fs::path cut = deploy("codec_1").string() + std::string{"\0.txt", 5};
  EXPECT_TRUE(raises(errc::load_failed, [&] { return loader.load(cut); }, {"zero byte"}));
  loader.load(file);
  EXPECT_FALSE(loader.unload(cut));
}

TEST_F(Plugins, DeletedFileUnloadsAndItsSuccessorIsAnotherPlugin) {
  loader.load(deploy("codec_1"));
  fs::remove(file);
  EXPECT_TRUE(loader.load(deploy("version_1", "may reuse the inode")));
  EXPECT_TRUE(loader.unload(file));
  EXPECT_EQ(codecs.size(), 1U);
}

TEST_F(Plugins, ReloadFollowsALinkThatNowPointsElsewhere) {
  if (on_windows) GTEST_SKIP() << "symbolic links need a privilege on Windows";
  fs::create_symlink(deploy("codec_1", "release 1"), file);
  loader.load(file);
  fs::remove(file);
  fs::create_symlink(deploy("codec_2", "release 2"), file);
  loader.reload(file);
  EXPECT_EQ(serving_build(), 2);
  EXPECT_EQ(loader.loaded().size(), 1U);
}

#if defined(_WIN32)
TEST_F(Plugins, PathWithTwoLeadingSeparatorsLoads) {
  const fs::path device_path = LR"(\\.\)" + deploy("codec_1").native();
  EXPECT_TRUE(loader.load(device_path));
  EXPECT_FALSE(loader.load(file));
}
#else
TEST_F(Plugins, PipeIsRefusedWithoutWaitingForAWriter) {
  ASSERT_EQ(::mkfifo(file.c_str(), 0600), 0);
  EXPECT_TRUE(raises(errc::load_failed, [&] { return loader.load(file); }, {"no regular file"}));
}

class InPlace : public Plugins {
 protected:
  void TearDown() override {
    direct.unload(file);
    direct.collect();
    Plugins::TearDown();
  }

  codec_loader direct{codecs, "test.codec/1", {.host_data = &host_data, .private_copy = false}};
};

TEST_F(InPlace, UnchangedFileReloadsAndCollects) {
  direct.load(deploy("codec_1"));
  direct.reload(file);
  const auto report = direct.collect();
  EXPECT_EQ(report.closed.size(), 1U);
  EXPECT_TRUE(report.kept.empty());
  EXPECT_EQ(serving_build(), 1);
}

TEST_F(InPlace, FileRenamedOverTheOldOneRunsTheNewCode) {
#if defined(__APPLE__)
  GTEST_SKIP() << "dyld may know a library by its real path";
#endif
  direct.load(deploy("codec_1"));
  const auto old = codecs.create("h264", 0);
  fs::rename(deploy("codec_2", "next"), file);
  direct.reload(file);
  EXPECT_EQ(serving_build(), 2);
  EXPECT_EQ(old->build(), 1);
}

TEST_F(InPlace, ReloadFailsRatherThanPassOffTheOldCodeAsNew) {
  direct.load(deploy("codec_1"));
  std::ofstream{file, std::ios::app} << "changed, but the same inode";
  EXPECT_TRUE(raises(errc::load_failed, [&] { direct.reload(file); }, {"gives back the old code"}));
  EXPECT_EQ(serving_build(), 1);
}
#endif

}  // namespace plugin_test
