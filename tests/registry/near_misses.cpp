#include <random>

#include "fixtures.hpp"

namespace registry_tests {
namespace {

std::string miss_text(const numbers& registry, holdfast::id_view id) {
  try {
    return std::to_string(value_at(registry, id));
  } catch (const holdfast::error& miss) {
    EXPECT_EQ(miss.code(), errc::not_found);
    return miss.what();
  }
}

testing::AssertionResult suggests(const numbers& registry, holdfast::id_view id, std::string_view suggestion) {
  const std::string text = miss_text(registry, id);
  return testing::AssertionResult{text.find(suggestion) != std::string::npos} << text;
}

void expect_each_kind_of_near_miss(numbers& registry) {
  registry.add({"resize", "1"}, 1);
  EXPECT_TRUE(suggests(registry, {"resize", "2"}, R"("resize" version "1" (other version))"));
  EXPECT_TRUE(suggests(registry, {"resize", "1", "acme"}, R"("resize" version "1" (other namespace))"));
  EXPECT_TRUE(suggests(registry, "ReSize", R"("resize" version "1" (other letter case))"));
  for (const char* typo : {"resise", "rezsize", "esize", "resiz", "rseize"}) {
    EXPECT_TRUE(suggests(registry, typo, R"("resize" version "1" (one letter off))"));
  }
  registry.add("EfficientNMS_TRT", 1);
  registry.add("EfficientNMS_ONNX_TRT", 1);
  EXPECT_TRUE(suggests(registry, "EfficientNMS", R"(mean "EfficientNMS_TRT" (longer name), or "EfficientNMS_ONNX)"));
  EXPECT_TRUE(suggests(registry, "EfficientNMS_TRT_Plugin", R"(mean "EfficientNMS_TRT" (shorter name))"));
  registry.add({"relu", "", "aten"}, 1);
  registry.add("nn.gelu", 1);
  EXPECT_TRUE(suggests(registry, "aten::relu", R"(mean "relu" in namespace "aten" (name and namespace split)"));
  EXPECT_TRUE(suggests(registry, {"gelu", "", "nn"}, R"(mean "nn.gelu" (name and namespace split)"));
  for (const char* name :
       {"abs", "and", "all", "any", "add_", "addmm", "add_relu.Tensor", "add_.Tensor", "add.Tensor"}) {
    registry.add({name, "", "aten"}, 1);
  }
  EXPECT_TRUE(suggests(registry, {"add", "", "aten"}, R"(mean "add.Tensor" in namespace "aten" (longer name))"));
  EXPECT_TRUE(suggests(registry, "add", R"(mean "add.Tensor" in namespace "aten" (longer name, other namespace))"));
}

TEST(NearMisses, SayWhatDiffers) {
  numbers registry;
  expect_each_kind_of_near_miss(registry);
  EXPECT_TRUE(suggests(registry, "rasise", "(two letters off)"));
  registry.add("rosier", 1);
  EXPECT_FALSE(suggests(registry, "resiez", "(two letters off)"));
  EXPECT_TRUE(suggests(registry, "rasisa", "No entry has a similar name"));
  EXPECT_TRUE(suggests(decltype(registry){}, "rasisa", "The registry is empty"));
}

TEST(NearMisses, AreFoundAmongThousandsOfNames) {
  numbers registry;
  registry.update([](numbers::transaction& tx) {
    for (int number = 0; number < 8000; ++number) tx.add({numbered(number), {}, "bulk"}, number);
  });
  expect_each_kind_of_near_miss(registry);
  for (int number = 1000; number < 1008; ++number) {
    EXPECT_TRUE(suggests(registry, numbered(number), numbered(number) + R"(" in namespace "bulk" (other namespace))"));
    const std::string typo = numbered(number).replace(0, 1, "g");
    EXPECT_TRUE(suggests(registry, {typo, {}, "bulk"}, numbered(number) + R"(" in namespace "bulk" (one letter off))"));
  }
  EXPECT_TRUE(suggests(registry, "nothing like it", "No entry has a similar name"));
}

TEST(NearMisses, SayWhenNotEveryNameWasComparedAndStartWithTheNearest) {
  numbers registry;
  const std::string name(4000, 'n');
  registry.update([&](numbers::transaction& tx) {
    for (int number = 0; number < 1100; ++number) tx.add({"other", {}, numbered(number)}, number);
  });
  EXPECT_TRUE(suggests(registry, name, "not every name was compared"));
  registry.add({name + 's', {}, "z"}, 1);
  EXPECT_TRUE(suggests(registry, {name, {}, "z"}, "(one letter off)"));
}

// Alone in a registry, a name cannot be jumped over.
TEST(NearMisses, AreNotHiddenByNamesThatStartAlike) {
  std::mt19937 random{1};
  const auto any_id = [&] {
    std::string name(1 + random() % 8, ' ');
    for (char& letter : name) letter = "aabbA.c"[random() % 7];
    return holdfast::entry_id{name, {}, random() % 3 == 0 ? "a" : ""};
  };
  int suggestions = 0;
  for (int round = 0; round < 150; ++round) {
    const holdfast::entry_id wanted = any_id();
    numbers all;
    numbers related;
    for (int count = 0; count < 30; ++count) {
      const holdfast::entry_id id = any_id();
      if (id == wanted) continue;
      numbers alone;
      alone.add(id, 1);
      all.replace(id, 1);
      if (suggests(alone, wanted, "Did you mean")) related.replace(id, 1);
    }
    if (!suggests(related, wanted, "Did you mean")) continue;
    ++suggestions;
    ASSERT_EQ(miss_text(all, wanted), miss_text(related, wanted));
  }
  EXPECT_GT(suggestions, 50);
}

TEST(NearMisses, NameTheNamespaceAndEscapeGarbage) {
  numbers registry;
  registry.add({"relu", "1", "acme"}, 1);
  EXPECT_EQ(miss_text(registry, {"relu", "1"}),
            R"("relu" version "1" is not registered. )"
            R"(Did you mean "relu" version "1" in namespace "acme" (other namespace)?)");
  EXPECT_TRUE(suggests(registry, {"relu", "1", std::string_view{"\xff\0\n\"", 4}}, R"(namespace "\xff\x00\x0a\"")"));
  EXPECT_LT(miss_text(registry, std::string(4096, '\x01')).size(), 1000U);
}

TEST(NearMisses, AreFewWithTheClosestAndNewestFirst) {
  numbers registry;
  registry.add("relu6", 1);
  for (int version = 1; version <= 50; ++version) registry.add({"relu", std::to_string(version)}, 1);
  const std::string text = miss_text(registry, {"relu", "51"});
  EXPECT_NE(text.find(R"(mean "relu" version "50" (other version), or "relu" version "49")"), std::string::npos)
      << text;
  EXPECT_NE(text.find(R"("46" (other version)?)"), std::string::npos) << text;
}

TEST(NearMisses, AreTheVersionsOnBothSidesOfAMissingOne) {
  numbers registry;
  for (int minor = 1; minor <= 40; ++minor) {
    if (minor != 12) registry.add({"relu", "1." + std::to_string(minor)}, 1);
  }
  const auto versions_in = [&](holdfast::id_view id) {
    const std::string text = miss_text(registry, id);
    std::string versions;
    for (std::size_t at = text.find("mean"); (at = text.find("version \"", at)) != std::string::npos; at += 9) {
      versions.append(text, at + 9, text.find('"', at + 9) - at - 9).append(" ");
    }
    return versions;
  };
  EXPECT_EQ(versions_in({"relu", "1.12"}), "1.11 1.13 1.10 1.14 1.9 ");
  EXPECT_EQ(versions_in({"relu", "0.1"}), "1.1 1.2 1.3 1.4 1.5 ");
  EXPECT_EQ(versions_in({"relu", "1.020"}), "1.20 1.19 1.21 1.18 1.22 ");
}

TEST(NearMisses, LeaveOutWhatAnOverlayHides) {
  numbers parent;
  parent.add("relu", 1);
  parent.add("softmax", 1);
  numbers mine = parent.overlay();
  EXPECT_TRUE(suggests(mine, "Relu", "other letter case"));
  mine.remove("relu");
  EXPECT_TRUE(suggests(mine, "Relu", "No entry has a similar name"));
}

}  // namespace
}  // namespace registry_tests
