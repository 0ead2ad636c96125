#include "probes.hpp"

namespace plugin_test {

class Foreign : public Probes {
 protected:
  using build_function = int();
  using build_factory = holdfast::factory<int>;

  // Gives a loader whose adapter offers "build", and then does `more`.
  template <class More>
  host_of<build_factory> adapted(More more, holdfast::plugin_options options = {}) {
    const auto adapter = [this, more](auto* build, auto& plugin) {
      plugin.add("build", [build] { return std::make_unique<int>(build()); });
      plugin.on_close(
          [this, stop = plugin.template symbol<void(int*)>("foreign_stop")] { stop(&stopped.emplace_back()); });
      more(plugin);
    };
    return host_of<build_factory>{holdfast::entry_point<build_function>("foreign_build", adapter), std::move(options)};
  }

  fs::path put_foreign(int build) { return put("a", as_build(built("foreign"), build)); }

  static void nothing(holdfast::foreign_registrar<build_factory>& /*plugin*/) {}

  std::vector<int> stopped;
};

TEST_F(Foreign, ReloadsAndStaysOpenWhileItsInstancesLive) {
  SKIP_WITHOUT_UNLOADING();
  auto foreign = adapted(&nothing);
  foreign.loader.load(put_foreign(1));
  auto old = foreign.entries.create("build");
  foreign.loader.reload(put_foreign(2));
  EXPECT_EQ(*foreign.entries.create("build"), 2);
  EXPECT_EQ(foreign.loader.collect().kept.size(), 1U);
  EXPECT_TRUE(stopped.empty());
  old.reset();
  EXPECT_EQ(foreign.loader.collect().closed.size(), 1U);
  EXPECT_EQ(stopped, std::vector<int>{1});
}

TEST_F(Foreign, AdapterHasThePathTheHostDataAndOtherSymbols) {
  int calls = 0;
  const auto look = [&](auto& plugin) {
    ++calls;
    EXPECT_EQ(plugin.path(), path_of("a"));
    EXPECT_EQ(plugin.host_data(), &calls);
    EXPECT_EQ(*plugin.template symbol<const int>("foreign_limit"), 64);
    EXPECT_EQ(plugin.template symbol<void()>("foreign_absent"), nullptr);
  };
  adapted(look, {.host_data = &calls}).loader.load(put_foreign(1));
  EXPECT_EQ(calls, 1);
}

TEST_F(Foreign, LibraryWithoutTheSymbolIsNoPluginAndIsNotOpened) {
  auto foreign = adapted(&nothing);
  EXPECT_TRUE(raises(errc::not_a_plugin, [&] { return foreign.loader.load(put_probe("b")); }, {"foreign_build"}));
  EXPECT_EQ(constructed, 0);
}

TEST_F(Foreign, AdapterThatDeclinesOrThrowsLeavesTheOldVersionAndTearsDownTheNew) {
  int round = 0;
  auto foreign = adapted([&](auto& plugin) {
    if (++round == 2) plugin.fail("too old");
    if (round == 3) throw std::runtime_error{"too new"};
  });
  foreign.loader.load(put_foreign(1));
  EXPECT_TRUE(raises(errc::load_failed, [&] { foreign.loader.reload(put_foreign(2)); }, {file_name("a"), "too old"}));
  EXPECT_TRUE(raises(errc::load_failed, [&] { foreign.loader.reload(put_foreign(3)); }, {"too new"}));
  EXPECT_EQ(*foreign.entries.create("build"), 1);
  EXPECT_EQ(stopped, (std::vector<int>{2, 3}));
}

TEST_F(Foreign, LatestCloseActionRunsFirstAndMayBeMoveOnly) {
  auto foreign = adapted([&](auto& plugin) {
    plugin.on_close([this, number = std::make_unique<int>(9)] { stopped.push_back(*number); });
  });
  foreign.loader.load(put_foreign(1));
  foreign.clear();
  EXPECT_EQ(stopped, (std::vector<int>{9, 1}));
}

TEST_F(Foreign, MappingThatTwoLoadsShareIsTornDownOnlyAfterBoth) {
  auto foreign = adapted(&nothing, {.private_copy = false});
  auto second = adapted(&nothing, {.private_copy = false});
  foreign.loader.load(put_foreign(1));
  second.loader.load(path_of("a"));
  foreign.clear();
  EXPECT_TRUE(stopped.empty());
  second.clear();
  EXPECT_EQ(stopped, (std::vector<int>{1, 1}));
}

TEST_F(Foreign, UnchangedFileThatIsReloadedInPlaceIsStartedAndTornDownOnce) {
  int starts = 0;
  auto foreign = adapted([&](auto& /*plugin*/) { ++starts; }, {.private_copy = false});
  foreign.loader.load(put_foreign(1));
  for (int round = 0; round < 3; ++round) {
    foreign.loader.reload(path_of("a"));
    EXPECT_TRUE(foreign.loader.collect().kept.empty());
  }
  EXPECT_EQ(*foreign.entries.create("build"), 1);
  EXPECT_EQ(starts, 1);
  EXPECT_TRUE(stopped.empty());
  foreign.clear();
  EXPECT_EQ(stopped, std::vector<int>{1});
}

TEST_F(Foreign, LoadDuringATearDownIsRefusedOnAnyThread) {
  std::function<void()> inside;
  auto foreign = adapted([&](auto& plugin) { plugin.on_close(std::exchange(inside, [] {})); }, {.private_copy = false});
  const auto is_refused = [&] {
    return raises(errc::load_failed, [&] { return foreign.loader.load(path_of("a")); }, {"Try again"});
  };
  int refusals = 0;
  inside = [&] {
    refusals = (is_refused() ? 1 : 0) + (support::on_another_thread([&] { return bool{is_refused()}; }) ? 1 : 0);
  };
  foreign.loader.load(put_foreign(1));
  foreign.clear();
  EXPECT_EQ(refusals, 2);
  EXPECT_TRUE(foreign.loader.load(path_of("a")));
}

TEST_F(Foreign, VersionThatADependantIsBoundToIsNotTornDownUnderIt) {
  SKIP_WITHOUT_UNLOADING();
  SKIP_WITHOUT_SONAMES();
  int closes = 0;
  const auto count_closes = [&](auto* /*entry*/, auto& plugin) {
    if (plugin.path() == path_of("base")) plugin.on_close([&] { ++closes; });
  };
  host_of<int> foreign{holdfast::entry_point<const char>("holdfast_plugin_descriptor", count_closes)};
  foreign.loader.load(deploy("base", "base"));
  foreign.loader.reload(path_of("base"));
  foreign.loader.load(deploy("linking", "linking"));
  foreign.loader.collect();
  EXPECT_EQ(closes, 0);
  foreign.clear();
  EXPECT_EQ(closes, 2);
}

// Loads the linkable probes as foreign libraries, so that "base" can have a close action.
class ForeignLinks : public Probes {
 protected:
  std::function<void()> on_closing_base = [] {};
  int closes = 0;
  host_of<int> foreign{
      holdfast::entry_point<const char>("holdfast_plugin_descriptor", [this](auto* /*entry*/, auto& plugin) {
        if (plugin.path() == path_of("base")) plugin.on_close([this] { on_closing_base(), ++closes; });
      })};
};

TEST_F(ForeignLinks, DependantIsNotBoundToAVersionInItsTearDown) {
  SKIP_WITHOUT_UNLOADING();
  SKIP_WITHOUT_SONAMES();
  foreign.loader.load(deploy("base", "base"));
  foreign.loader.reload(path_of("base"));
  deploy("linking", "linking");
  on_closing_base = [&] {
    EXPECT_TRUE(raises(errc::load_failed, [&] { return foreign.loader.load(path_of("linking")); }, {"old version"}));
  };
  foreign.loader.collect();
  EXPECT_EQ(closes, 1);
  on_closing_base = [] {};
  EXPECT_TRUE(foreign.loader.load(path_of("linking")));
  foreign.clear();
}

#if !defined(_WIN32)
TEST_F(ForeignLinks, DependantIsNotBoundToAResidentVersionThatWasTornDown) {
  SKIP_WITHOUT_UNLOADING();
  SKIP_WITHOUT_SONAMES();
  foreign.loader.load(deploy("base", "base"));
  void* const keeping = ::dlopen(file_name("base").c_str(), RTLD_NOW | RTLD_NOLOAD);
  ASSERT_NE(keeping, nullptr);
  foreign.loader.reload(path_of("base"));
  EXPECT_EQ(foreign.loader.collect().kept.size(), 1U);
  EXPECT_TRUE(raises(errc::load_failed, [&] { return foreign.loader.load(deploy("linking", "linking")); },
                     {file_name("base"), "on_close actions have run"}));
  ::dlclose(keeping);
  EXPECT_TRUE(foreign.loader.load(path_of("linking")));
  foreign.clear();
}
#endif

TEST_F(Foreign, ReloadThatFindsItsVersionServingStillBeatsOneThatStartedEarlier) {
  SKIP_WITHOUT_LINKS();
  std::function<void()> meanwhile;
  auto foreign = adapted([&](auto& /*plugin*/) { meanwhile ? std::exchange(meanwhile, nullptr)() : void(); },
                         {.private_copy = false});
  const auto point_at = [&](const std::string& stem) {
    fs::remove(path_of("a"));
    fs::create_symlink(path_of(stem), path_of("a"));
    return path_of("a");
  };
  put("one", as_build(built("foreign"), 1));
  put("two", as_build(built("foreign"), 2));
  foreign.loader.load(point_at("one"));
  meanwhile = [&] { foreign.loader.reload(point_at("one")); };
  foreign.loader.reload(point_at("two"));
  EXPECT_EQ(*foreign.entries.create("build"), 1);
}

}  // namespace plugin_test
