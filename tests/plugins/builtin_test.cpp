#include <array>

#include "probes.hpp"

namespace plugin_test {

using Builtin = Probes;

TEST_F(Builtin, AllLinkedPluginsLoadOnceInOneTransaction) {
  host_of<int> numbers{"test.builtin/1"};
  EXPECT_TRUE(numbers.loader.load_builtin());
  EXPECT_FALSE(numbers.loader.load_builtin());
  EXPECT_EQ(numbers["number 1"], 1);
  EXPECT_EQ(numbers["number 2"], 2);
  EXPECT_EQ(numbers.entries.generation(), 1U);
}

TEST_F(Builtin, TheyAreOnePluginWithTheProgramsPath) {
  host_of<int> numbers{"test.builtin/1"};
  numbers.loader.load_builtin();
  ASSERT_EQ(numbers.loader.loaded().size(), 1U);
  const holdfast::loaded_plugin listed = numbers.loader.loaded()[0];
  EXPECT_EQ(listed.path.stem(), "test_plugins");
  EXPECT_TRUE(fs::equivalent(listed.mapped_path, listed.path));
  EXPECT_TRUE(numbers.loader.unload(listed.path));
  EXPECT_TRUE(numbers.entries.empty());
  EXPECT_TRUE(numbers.loader.collect().kept.empty());
  EXPECT_TRUE(numbers.loader.load_builtin());
}

TEST_F(Builtin, InterfaceThatNoneHasIsNoPlugin) {
  EXPECT_TRUE(raises(errc::not_a_plugin, [&] { return host.loader.load_builtin(); }, {probe_interface, "STATIC"}));
}

TEST_F(Builtin, AnotherTypeOrOtherArgumentsAreIncompatible) {
  host_of<probe> larger{"test.builtin/1"};
  EXPECT_TRUE(raises(errc::incompatible_plugin, [&] { return larger.loader.load_builtin(); }, {"type of entry"}));
  host_of<holdfast::factory<codec, int, int>> longer{"test.width/1"};
  EXPECT_TRUE(raises(errc::incompatible_plugin, [&] { return longer.loader.load_builtin(); }, {"(int32, int32)"}));
}

TEST_F(Builtin, FailureChangesNothing) {
  host_of<int> numbers{"test.builtin/1"};
  numbers.entries.add("number 2", 0);
  holdfast::status outcome;
  EXPECT_FALSE(numbers.loader.load_builtin(outcome));
  EXPECT_EQ(outcome.code(), errc::already_registered);
  EXPECT_EQ(numbers.entries.size(), 1U);
  host_of<int> declined{"test.builtin/1", &host_data};
  EXPECT_TRUE(raises(errc::load_failed, [&] { return declined.loader.load_builtin(); }, {"no host data"}));
  EXPECT_TRUE(declined.loader.loaded().empty());
}

TEST_F(Builtin, BodyThatLoadsItselfChangesNothing) {
  host_of<int> numbers{"test.builtin/1"};
  const when registering{moment::registration, [&] { EXPECT_FALSE(numbers.loader.load_builtin()); }};
  EXPECT_TRUE(numbers.loader.load_builtin());
}

class declared_only;
enum class small : std::uint8_t {};

// The texts are stored in plugins, and every compiler must write the same.
TEST(Signature, HasHowEachArgumentIsPassedItsKindAndItsSize) {
  using holdfast::detail::plugin_abi::signature_text;
  using every_kind = holdfast::factory<codec, bool, std::int64_t, small, float, const char*, std::array<char, 20>,
                                       std::string&&, const std::array<char, 3>&, int&, declared_only&>;
  EXPECT_EQ(signature_text<every_kind>(),
            "(bool, int64, uint8, float32, pointer, object20, && object, const& object, & int32, & object)");
  EXPECT_EQ(signature_text<holdfast::factory<codec>>(), "()");
  EXPECT_EQ(signature_text<probe>(), "?");
  EXPECT_EQ((signature_text<holdfast::factory<codec, declared_only>>()), "?");
}

TEST_F(Builtin, FileWhoseFactoryHasOtherArgumentsIsRefusedBeforeItsConstructorsRun) {
  host_of<holdfast::factory<codec, int, int>> longer{"test.codec/1", &host_data};
  EXPECT_TRUE(raises(errc::incompatible_plugin, [&] { return longer.loader.load(deploy("codec_1")); },
                     {R"text(expected "(int32, int32)", found "(int32)")text"}));
  EXPECT_EQ(constructed, 0);
}

}  // namespace plugin_test
