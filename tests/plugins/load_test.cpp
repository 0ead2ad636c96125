#include <support/allocations.hpp>

#include "fixture.hpp"

namespace plugin_test {

TEST_F(Plugins, LoadAddsAllEntriesAsOneChange) {
  EXPECT_TRUE(loader.load(deploy("codec_1")));
  EXPECT_EQ(events, 1);
  EXPECT_EQ(codecs.size(), 3U);
  EXPECT_EQ(codecs.create({"h264", "1.2"}, 1920)->width(), 1920);
  for (const auto& entry : codecs.snapshot()) EXPECT_EQ(fs::path{entry.origin()}, file);

  const auto plugins = loader.loaded();
  ASSERT_EQ(plugins.size(), 1U);
  EXPECT_EQ(plugins[0].path, file);
  EXPECT_EQ(plugins[0].entries, (std::vector<holdfast::entry_id>{{"h264", "1.2"}, "vp9", "only in 1"}));
}

TEST_F(Plugins, UnloadRemovesAllEntriesAsOneChange) {
  loader.load(deploy("codec_1"));
  EXPECT_TRUE(loader.unload(file));
  EXPECT_FALSE(loader.unload(file));
  EXPECT_EQ(events, 2);
  EXPECT_TRUE(codecs.empty());
  EXPECT_TRUE(loader.loaded().empty());
}

TEST_F(Plugins, UnloadLeavesAnEntryThatTheHostReplaced) {
  loader.load(deploy("codec_1"));
  codecs.replace("vp9", codec_factory{});
  codecs.remove("only in 1");
  loader.unload(file);
  EXPECT_EQ(codecs.size(), 1U);
  EXPECT_TRUE(codecs.contains("vp9"));
}

TEST_F(Plugins, UnloadFromAnOverlayUncoversTheParentsEntry) {
  SKIP_WITHOUT_UNLOADING();
  loader.load(deploy("codec_1"));
  auto mine = codecs.overlay();
  codec_loader my_loader{mine, "test.codec/1", &host_data};
  my_loader.load(deploy("codec_2", "mine"));
  EXPECT_EQ(mine.create("h264", 0)->build(), 2);
  my_loader.unload(path_of("mine"));
  EXPECT_EQ(mine.create("h264", 0)->build(), 1);
  EXPECT_EQ(my_loader.collect().closed.size(), 1U);
}

TEST_F(Plugins, UnloadLeavesAnEntryThatTheHostReplacedWithItsOwnValue) {
  loader.load(deploy("codec_1"));
  codecs.replace("vp9", codecs.find("vp9"));
  loader.unload(file);
  EXPECT_TRUE(loader.collect().closed.empty());
  EXPECT_EQ(codecs.create("vp9", 0)->build(), 1);
  codecs.remove("vp9");
}

TEST_F(Plugins, UnloadFromAnOverlayLeavesHiddenWhatTheHostRemoved) {
  SKIP_WITHOUT_UNLOADING();
  codecs.add("vp9", codec_factory{});
  auto mine = codecs.overlay();
  codec_loader my_loader{mine, "test.codec/1", &host_data};
  my_loader.load(deploy("codec_1"));
  mine.remove("vp9");
  my_loader.unload(file);
  EXPECT_FALSE(mine.contains("vp9"));
  EXPECT_EQ(my_loader.collect().closed.size(), 1U);
}

TEST_F(Plugins, WhatAnOverlayHidBeforeTheLoadIsHiddenAfterTheUnload) {
  codecs.add("vp9", codec_factory{});
  auto mine = codecs.overlay();
  mine.remove("vp9");
  codec_loader my_loader{mine, "test.codec/1", &host_data};
  my_loader.load(deploy("codec_1"));
  my_loader.reload(deploy("codec_2"));
  EXPECT_EQ(mine.create("vp9", 0)->build(), 2);
  my_loader.unload(file);
  EXPECT_FALSE(mine.contains("vp9"));
  my_loader.collect();
}

TEST_F(Plugins, PluginWithNoEntriesIsLoadedAllTheSame) {
  host_data.what = behaviour::offers_nothing;
  EXPECT_TRUE(loader.load(deploy("codec_1")));
  EXPECT_FALSE(loader.load(file));
  EXPECT_TRUE(loader.collect().closed.empty());
  EXPECT_TRUE(loader.unload(file));
  EXPECT_EQ(events, 0);
}

TEST_F(Plugins, StatusFormsReportAndAreOverwritten) {
  holdfast::status status;
  EXPECT_FALSE(loader.load(status, file));
  EXPECT_EQ(status.code(), errc::load_failed);
  EXPECT_TRUE(raises(errc::load_failed, [&] { return loader.load(file); }, {status.message()}));
  EXPECT_FALSE(loader.unload(status, file));
  EXPECT_TRUE(status.ok());
  loader.reload(status, file);
  EXPECT_EQ(status.code(), errc::load_failed);
  EXPECT_TRUE(loader.load(status, deploy("codec_1")));
  EXPECT_TRUE(status.ok());
}

TEST_F(Plugins, VersionOneLayoutLoads) {
  loader.load(deploy("version_1"));
  const auto made = codecs.create({"mpeg", "2.0", "old"}, 720);
  EXPECT_EQ(made->build(), 100);
  EXPECT_EQ(made->width(), 720);
  EXPECT_EQ(host_data.live_factories, 1);
  const codec_factory copy = *codecs.find({"mpeg", "2.0", "old"});
  EXPECT_EQ(copy(1)->width(), 1);
  EXPECT_EQ(host_data.live_factories, 1) << "a copy shares the host's wrapper";

  host_data.what = behaviour::declines;
  EXPECT_TRUE(raises(errc::load_failed, [&] { loader.reload(file); }, {"version 1 declines"}));
}

TEST_F(Plugins, FailedAllocationAnywhereInAReloadOrUnloadChangesNothing) {
  deploy("version_1");
  const holdfast::id_view id{"mpeg", "2.0", "old"};
  // Gives whether the call got through with no allocation failing.
  const auto attempt = [&](std::size_t successes, const std::function<void(holdfast::status&)>& call) {
    loader.load(file);
    const auto before = codecs.find(id);
    holdfast::status status;
    bool failed = true;
    bool disturbed = false;
    {
      const support::failing_allocation failure{successes};
      try {
        call(status);
        failed = !status.ok();
      } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): `failed` stays true
      }
      disturbed = failure.happened();
    }
    EXPECT_EQ(codecs.find(id) == before, failed) << successes;
    EXPECT_EQ(loader.loaded().size(), codecs.size()) << successes;
    return !disturbed;
  };

  std::size_t successes = 0;
  while (!attempt(successes, [&](holdfast::status& status) { loader.reload(status, file); })) ++successes;
  EXPECT_GT(successes, 10U);
  successes = 0;
  while (!attempt(successes, [&](holdfast::status& status) { loader.unload(status, file); })) ++successes;
  EXPECT_TRUE(codecs.empty());
}

}  // namespace plugin_test
