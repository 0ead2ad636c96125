#include "fixture.hpp"

namespace plugin_test {

TEST_F(Plugins, OnlyCollectClosesALibrary) {
  SKIP_WITHOUT_UNLOADING();
  int closes = 0;
  const when closing{moment::destructor, [&] { ++closes; }};
  loader.load(deploy("codec_1"));
  loader.reload(deploy("codec_2"));
  loader.unload(file);
  EXPECT_EQ(host_data.live_factories, 0);
  EXPECT_EQ(closes, 0);
#if defined(__linux__)
  EXPECT_GT(folder.mappings(), 0);
#endif

  EXPECT_EQ(loader.collect().closed, (std::vector<fs::path>{file, file}));
  EXPECT_EQ(closes, 2);
  EXPECT_EQ(folder.mappings(), 0);
  EXPECT_TRUE(loader.collect().closed.empty());
}

TEST_F(Plugins, CollectSaysWhyMuslKeepsALibraryAndNewVersionsStillRun) {
  if (can_unload_libraries) GTEST_SKIP() << "this system unloads libraries";
  int closes = 0;
  const when closing{moment::destructor, [&] { ++closes; }};
  loader.load(deploy("codec_1"));
  loader.reload(deploy("codec_2"));
  const auto report = loader.collect();
  EXPECT_EQ(serving_build(), 2);
  EXPECT_EQ(closes, 0);
  EXPECT_TRUE(report.closed.empty());
  ASSERT_EQ(report.kept.size(), 1U);
  EXPECT_EQ(report.kept[0].why, reason::resident);
  EXPECT_NE(report.kept[0].message.find("musl never unloads"), std::string::npos);
}

TEST_F(Plugins, CollectSaysNothingOfALoadedPlugin) {
  loader.load(deploy("codec_1"));
  const auto report = loader.collect();
  EXPECT_TRUE(report.closed.empty());
  EXPECT_TRUE(report.kept.empty());
}

TEST_F(Plugins, EachKindOfHoldKeepsItsLibraryOpen) {
  SKIP_WITHOUT_UNLOADING();
  const auto expect_kept_by = [&](const auto& take) {
    loader.load(deploy("codec_1"));
    {
      const auto hold = take();
      loader.unload(file);
      const auto report = loader.collect();
      EXPECT_TRUE(report.closed.empty());
      ASSERT_EQ(report.kept.size(), 1U);
      EXPECT_EQ(report.kept[0].path, file);
      EXPECT_EQ(report.kept[0].why, reason::in_use);
    }
    EXPECT_EQ(loader.collect().closed.size(), 1U);
  };
  expect_kept_by([&] { return codecs.create("h264", 0); });
  expect_kept_by([&] { return codecs.find("h264"); });
  expect_kept_by([&] { return codecs.snapshot(); });
  expect_kept_by([&] { return codecs.read(); });
  expect_kept_by([&] { return (*codecs.find("h264"))(0); });
  expect_kept_by([&] {
    const auto snapshot = codecs.snapshot();
    return snapshot.begin()->value()(0);
  });
  expect_kept_by([&] { return codec_factory{*codecs.find("h264")}; });
}

TEST_F(Plugins, ObjectFromACopyOfAFactoryRunsItsOwnVersionAfterAReload) {
  SKIP_WITHOUT_UNLOADING();
  loader.load(deploy("codec_1"));
  auto made = codec_factory{*codecs.find("h264")}(7);
  loader.reload(deploy("codec_2"));
  ASSERT_TRUE(loader.collect().closed.empty());
  EXPECT_EQ(made->build(), 1);
  EXPECT_EQ(made->width(), 7);
  made.reset();
  EXPECT_EQ(loader.collect().closed.size(), 1U);
}

TEST_F(Plugins, ObjectsAndSnapshotsOutliveTheLoaderAndTheRegistry) {
  host_data.ns = "lasting";
  auto short_lived = std::make_unique<holdfast::registry<codec_factory>>();
  int closes = 0;
  const when closing{moment::destructor, [&] { ++closes; }};
  codec_loader{*short_lived, "test.codec/1", &host_data}.load(deploy("codec_1"));

  const auto made = short_lived->create({"h264", "", "lasting"}, 0);
  const auto snapshot = short_lived->snapshot();
  short_lived.reset();
  EXPECT_EQ(made->build(), 1);
  EXPECT_EQ(snapshot.create({"vp9", "", "lasting"}, 0)->build(), 1);
  EXPECT_EQ(closes, 0);
  stays_mapped = true;
}

TEST_F(Plugins, CollectWorksAfterTheRegistryHasEnded) {
  SKIP_WITHOUT_UNLOADING();
  auto short_lived = std::make_unique<holdfast::registry<codec_factory>>();
  codec_loader longer_lived{*short_lived, "test.codec/1", &host_data};
  longer_lived.load(deploy("codec_1"));
  longer_lived.unload(file);
  short_lived.reset();
  EXPECT_EQ(longer_lived.collect().closed.size(), 1U);
}

TEST_F(Plugins, ExpiredWeakPointersOutliveTheLibrary) {
  SKIP_WITHOUT_UNLOADING();
  loader.load(deploy("codec_1"));
  const std::weak_ptr<const codec_factory> factory = codecs.find("h264");
  const std::weak_ptr<codec> object = std::shared_ptr<codec>{codecs.create("h264", 0)};
  loader.unload(file);
  EXPECT_EQ(loader.collect().closed.size(), 1U);
  EXPECT_TRUE(factory.expired());
  EXPECT_TRUE(object.expired());
}

TEST_F(Plugins, PluginCodeMayDropTheLastReferenceToItself) {
  SKIP_WITHOUT_UNLOADING();
  loader.load(deploy("codec_1"));
  std::shared_ptr<codec> last = codecs.create("h264", 0);
  loader.unload(file);
  const codec* const itself = last.get();
  itself->let_go(std::move(last));
  EXPECT_EQ(host_data.live_factories, 0);
  EXPECT_EQ(loader.collect().closed.size(), 1U);
}

TEST_F(Plugins, PluginsExceptionMayBeInFlightWhenItsLastObjectDies) {
  SKIP_WITHOUT_UNLOADING();
  loader.load(deploy("codec_1"));
  std::string text;
  try {
    const auto last = codecs.create("h264", 0);
    loader.unload(file);
    last->jam();
  } catch (const std::exception& thrown) {
    EXPECT_EQ(host_data.live_factories, 0);
    text = thrown.what();
  }
  EXPECT_EQ(text, "the codec is jammed");
  EXPECT_EQ(loader.collect().closed.size(), 1U);
}

TEST_F(Plugins, CollectAlsoClosesWhatAClosingLibraryLetGoOf) {
  SKIP_WITHOUT_UNLOADING();
  loader.load(deploy("codec_1"));
  auto held_by_the_second = codecs.create("h264", 0);
  loader.reload(deploy("codec_2"));
  loader.unload(file);
  const when closing{moment::destructor, [&] { held_by_the_second.reset(); }};
  EXPECT_EQ(loader.collect().closed.size(), 2U);
}

}  // namespace plugin_test
