#include <chrono>
#include <new>
#include <support/allocations.hpp>

#include "fixture.hpp"

namespace plugin_test {

TEST_F(Plugins, BadFilesDoNotStopADirectory) {
  write_file(path_of("a empty"), "");
  deploy("codec_1", "b first");
  deploy("codec_2", "c collides");
  deploy("dependent", "d dependent");
  deploy("version_2", "e newer");
  write_file(folder.path() / HELPER_FILE, read_file(LIBRARY_FOLDER "/" HELPER_FILE));
  write_file(folder.path() / "notes.txt", built("codec_2"));
  fs::create_directory(path_of("subfolder"));

  const auto report = loader.load_directory(folder.path());
  EXPECT_EQ(report.loaded, (std::vector<fs::path>{path_of("b first"), path_of("d dependent")}));
  ASSERT_EQ(report.failed.size(), 4U);
  EXPECT_EQ(report.failed[0].path, path_of("a empty"));
  EXPECT_EQ(report.failed[0].status.code(), errc::load_failed);
  EXPECT_EQ(report.failed[1].status.code(), errc::already_registered);
  EXPECT_NE(report.failed[1].status.message().find("b first"), std::string::npos);
  EXPECT_EQ(report.failed[2].status.code(), errc::incompatible_plugin);
  EXPECT_EQ(report.failed[3].status.code(), errc::not_a_plugin);
  EXPECT_EQ(codecs.size(), 4U);

  EXPECT_EQ(loader.load_directory(folder.path()).loaded, report.loaded);
  EXPECT_EQ(events, 2);
}

TEST_F(Plugins, DirectoryTakesVersionedNames) {
  if (on_windows) GTEST_SKIP() << "a DLL has no version after its extension";
  write_file(folder.path() / "libcodec.so.1.20", built("codec_1"));
  write_file(folder.path() / "libcodec.so.1.debug", "");
  const auto report = loader.load_directory(folder.path());
  EXPECT_EQ(report.loaded.size(), 1U);
  EXPECT_TRUE(report.failed.empty());
}

TEST_F(Plugins, MissingDirectoryIsAnError) {
  const fs::path absent = folder.path() / "absent";
  EXPECT_TRUE(raises(errc::load_failed, [&] { return loader.load_directory(absent); }, {"folder", "absent"}));
  holdfast::status status;
  EXPECT_TRUE(loader.load_directory(status, absent).loaded.empty());
  EXPECT_EQ(status.code(), errc::load_failed);
}

// A first load lists the folder too, to sweep it.
TEST_F(Plugins, FailedAllocationAnywhereInLoadingADirectoryIsSurvived) {
  deploy("version_1");
  int thrown = 0;
  for (std::size_t successes = 0;; ++successes) {
    holdfast::status status;
    try {
      const support::failing_allocation failing{successes};
      loader.load_directory(status, folder.path());
      if (!failing.happened()) break;
    } catch (const std::bad_alloc&) {
      ++thrown;
    }
    ASSERT_EQ(loader.loaded().size(), codecs.size()) << "after " << successes << " allocations";
    loader.unload(file);
    loader.collect();
  }
  EXPECT_GT(thrown, 0);
  EXPECT_EQ(codecs.size(), 1U);
}

TEST_F(Plugins, PrivateCopyIsTheOwnersAloneAndNoPlugin) {
  fs::permissions(deploy("codec_1"), fs::perms::all);
  int seen = 0;
  const when opening{moment::constructor, [&] {
                       for (const auto& entry : fs::directory_iterator{folder.path()}) {
                         if (entry.path() == file) continue;
                         ++seen;
                         const auto shared = entry.status().permissions() & ~fs::perms::owner_all;
                         EXPECT_TRUE(on_windows || shared == fs::perms::none);
                       }
                       const auto report = loader.load_directory(folder.path());
                       EXPECT_EQ(report.loaded.size() + report.failed.size(), 1U);
                     }};
  loader.load(file);
  EXPECT_EQ(seen, 1);
  EXPECT_EQ(private_copies(), 1);
}

TEST_F(Plugins, LoadSweepsOnlyCopiesThatNoProcessHolds) {
  const fs::path left = folder.path() / ".holdfast.0123456789abcdef-1-codec.copy";
  const fs::path users = folder.path() / "codec.copy";
  write_file(left, "");
  write_file(users, "");

  loader.load(deploy("codec_1"));
  EXPECT_FALSE(fs::exists(left));
  EXPECT_TRUE(fs::remove(users));
}

}  // namespace plugin_test
