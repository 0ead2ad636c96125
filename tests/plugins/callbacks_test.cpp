// Code that the loader runs may call back, because it runs under no lock.
#include "fixture.hpp"

namespace plugin_test {

TEST_F(Plugins, ConstructorRegistrationAndDestructorMayUseTheLoaderAndTheRegistry) {
  SKIP_WITHOUT_UNLOADING();
  deploy("codec_1");
  deploy("version_1", "other");
  for (const moment each : {moment::constructor, moment::registration, moment::destructor}) {
    // Windows forbids loading from a DLL's constructors and destructors.
    const bool may_load = !on_windows || each == moment::registration;
    int calls = 0;
    const when calling_back{each, [&] {
                              ++calls;
                              codecs.replace("from inside", codec_factory{});
                              EXPECT_TRUE(loader.loaded().empty());
                              if (!may_load) return;
                              EXPECT_TRUE(loader.load(path_of("other")));
                              EXPECT_TRUE(loader.unload(path_of("other")));
                              loader.collect();
                            }};
    loader.load(file);
    loader.unload(file);
    loader.collect();
    EXPECT_EQ(calls, 1);
    EXPECT_TRUE(codecs.remove("from inside"));
  }
}

TEST_F(Plugins, PluginsThatLoadEachOtherLoadOnceEach) {
  host_data.what = behaviour::offers_nothing;
  deploy("codec_1");
  deploy("codec_2", "other");
  int registrations = 0;
  const when registering{moment::registration, [&] {
                           ++registrations;
                           loader.load(file);
                           loader.load(path_of("other"));
                         }};
  EXPECT_TRUE(loader.load(file));
  EXPECT_EQ(registrations, 2);
  EXPECT_EQ(loader.loaded().size(), 2U);
}

TEST_F(Plugins, ListenerSeesTheNewListAndMayReloadAndUnload) {
  std::vector<std::size_t> plugins_seen;
  const auto listening = codecs.subscribe([&](const auto&, const auto& after) {
    plugins_seen.push_back(loader.loaded().size());
    if (after.contains("only in 1")) loader.reload(deploy("codec_2"));
    if (after.contains("only in 2")) loader.unload(file);
    loader.collect();
  });
  EXPECT_TRUE(loader.load(deploy("codec_1")));
  EXPECT_EQ(plugins_seen, (std::vector<std::size_t>{1, 1, 0}));
  EXPECT_TRUE(codecs.empty());
}

TEST_F(Plugins, CallsFromInsideUpdateAreRefusedEvenIfTheyWouldChangeNothing) {
  loader.load(deploy("codec_1"));
  codecs.update([&](auto&) {
    EXPECT_TRUE(raises(errc::nested_update, [&] { return loader.load(file); }));
    holdfast::status status;
    EXPECT_FALSE(loader.unload(status, file));
    EXPECT_EQ(status.code(), errc::nested_update);
  });
  EXPECT_EQ(serving_build(), 1);
}

// The first touch of a thread_local with a destructor would wait for the dynamic loader's lock, which the
// constructor's thread holds.
TEST_F(Plugins, ThreadReadsAndWritesForTheFirstTimeWhileAnotherIsInsideDlopen) {
  support::latch started;
  support::latch inside;
  support::latch done;
  const when opening{moment::constructor, [&] {
                       codecs.add("from the constructor", codec_factory{});
                       inside.count_down();
                       done.wait();
                     }};
  const support::joining_thread newcomer{[&] {
    started.count_down();
    inside.wait();
    EXPECT_TRUE(codecs.read().contains("from the constructor"));
    codecs.add("from the newcomer", codec_factory{});
    EXPECT_TRUE(loader.loaded().empty());
    done.count_down();
  }};
  started.wait();  // On Windows no thread can start while a library is being opened.
  loader.load(deploy("codec_1"));
  EXPECT_EQ(codecs.size(), 5U);
}

}  // namespace plugin_test
