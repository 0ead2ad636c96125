#include <cstring>
#include <stdexcept>
#include <type_traits>

#include "fixtures.hpp"

namespace registry_tests {
struct pooled_codec final : codec {
  [[nodiscard]] int width() const override { return 0; }
  bool is_in_use = true;
};
}  // namespace registry_tests

template <>
struct std::default_delete<registry_tests::pooled_codec> {
  void operator()(registry_tests::pooled_codec* returned) const noexcept { returned->is_in_use = false; }
};

namespace registry_tests {
namespace {

struct counting_creator {
  std::unique_ptr<h264> operator()(int width) { return make_h264(width + ++count); }
  int count = 0;
};

static_assert(!std::is_constructible_v<codec_factory, counting_creator>);
static_assert(std::is_constructible_v<codec_factory, holdfast::serialized<counting_creator>>);
static_assert(!std::is_constructible_v<codec_factory, h264* (*)(int)>, "who would own the result?");
static_assert(std::is_nothrow_move_constructible_v<codec_factory> && std::is_nothrow_move_assignable_v<codec_factory>);

static_assert(std::is_nothrow_move_constructible_v<holdfast::instance<codec>> &&
              !std::is_copy_constructible_v<holdfast::instance<codec>>);
static_assert(!std::is_constructible_v<holdfast::instance<codec>, h264*>);
static_assert(!std::is_constructible_v<holdfast::instance<h264>, holdfast::instance<codec>>);
static_assert(!std::is_constructible_v<std::shared_ptr<codec>, holdfast::instance<codec>&>, "it must be moved");

// The layout as factory.hpp documents it. Plugins that are already built depend on it: never change this test.
TEST(Factories, KeepTheirBinaryLayout) {
  struct made {
    codec* object;
    void* handle;
    void (*dispose)(void*, bool) noexcept;
  };
  struct layout {
    void* state;
    holdfast::detail::made_object<codec> (*create)(const void*, int&&);
    void (*retain)(void*) noexcept;
    void (*release)(void*) noexcept;
  };
  static_assert(std::is_standard_layout_v<codec_factory> && sizeof(codec_factory) == sizeof(layout));
  static_assert(std::is_trivial_v<holdfast::detail::made_object<codec>>);

  bool ended = false;
  layout raw{};
  {
    const codec_factory factory = [captured = with_destructor(1, [&] { ended = true; })](int width) {
      return make_h264(width + *captured);
    };
    std::memcpy(&raw, static_cast<const void*>(&factory), sizeof raw);
    raw.retain(raw.state);
  }
  const auto result = std::bit_cast<made>(raw.create(raw.state, 7));
  EXPECT_EQ(result.object->width(), 8);
  result.dispose(result.handle, true);
  EXPECT_FALSE(ended);
  raw.release(raw.state);
  EXPECT_TRUE(ended);
}

TEST(Factories, CreateThroughTheRegistryAViewAndASnapshot) {
  codecs registry;
  const codec_factory factory = make_h264;
  registry.add("h264", factory);
  EXPECT_EQ(registry.create("h264", 1)->width(), 1);
  EXPECT_EQ(registry.read().create("h264", 2)->width(), 2);
  EXPECT_EQ(registry.snapshot().create("h264", 3)->width(), 3);
  EXPECT_EQ(factory(4)->width(), 4);
  EXPECT_TRUE(raises(errc::not_found, [&] { return registry.create("vp9", 1); }, {"\"vp9\""}));
}

TEST(Factories, PassReferencesAndMoveOnlyArgumentsOn) {
  const holdfast::factory<int, std::unique_ptr<int>, int&> factory = [](std::unique_ptr<int> given, int& calls) {
    ++calls;
    return given;
  };
  int calls = 0;
  EXPECT_EQ(*factory(std::make_unique<int>(5), calls), 5);
  EXPECT_EQ(calls, 1);
}

TEST(Factories, ThatMakeNothingAreAnErrorThatNamesTheEntry) {
  codecs registry;
  const holdfast::origin from{"broken.so"};
  registry.add({"h264", "null"}, [](int /*width*/) { return std::unique_ptr<codec>{}; }, from);
  registry.add({"h264", "empty"}, codec_factory{}, from);
  registry.add({"h264", "no function"}, static_cast<decltype(&make_h264)>(nullptr), from);
  for (const char* version : {"null", "empty", "no function"}) {
    EXPECT_TRUE(raises(std::errc::bad_address, [&] { return registry.create({"h264", version}, 1); },
                       {"\"h264\"", version, "broken.so", "returned null"}));
  }
}

TEST(Factories, PassTheirExceptionsOn) {
  codecs registry;
  registry.add("h264", [](int /*width*/) -> std::unique_ptr<codec> { throw std::length_error{"too wide"}; });
  EXPECT_THROW(static_cast<void>(registry.create("h264", 1)), std::length_error);
}

TEST(Factories, MayChangeTheRegistryAndKeepNoOtherEntryAlive) {
  codecs registry;
  registry.add("other", make_h264);
  const std::weak_ptr<const codec_factory> other = registry.find("other");
  registry.add("once", [&, extra = std::make_shared<int>(1)](int width) {
    registry.remove("once");
    registry.remove("other");
    EXPECT_TRUE(other.expired());
    return make_h264(width + *extra);
  });
  EXPECT_EQ(registry.create("once", 1)->width(), 2);
  EXPECT_TRUE(registry.empty());
}

// Notes when the object ends and when its maker does.
struct Instances : testing::Test {
  struct noting_deleter {
    void operator()(h264* object) const {
      delete object;
      *log += "object ";
    }
    std::string* log;
  };

  holdfast::instance<codec> from_a_registry_that_has_gone() {
    codecs registry;
    registry.add("h264", [this, captured = maker()](int width) {
      return std::unique_ptr<h264, noting_deleter>{new h264{width}, {&log}};
    });
    return registry.create("h264", 1);
  }

  std::shared_ptr<const int> maker() {
    return with_destructor(0, [this] { log += "maker "; });
  }

  std::string log;
};

TEST_F(Instances, EndBeforeTheirMakerOnResetAssignmentAndDestruction) {
  auto made = from_a_registry_that_has_gone();
  EXPECT_EQ(log, "");
  made = from_a_registry_that_has_gone();
  EXPECT_EQ(log, "object maker ");
  made.reset();
  EXPECT_EQ(log, "object maker object maker ");
  log.clear();
  EXPECT_EQ(from_a_registry_that_has_gone()->width(), 1);
  EXPECT_EQ(log, "object maker ");
}

TEST_F(Instances, BecomeSharedPointersWhoseWeakPointersKeepNothing) {
  std::shared_ptr<const codec> shared = from_a_registry_that_has_gone();
  const std::weak_ptr<const codec> weak = shared;
  EXPECT_EQ(log, "");
  shared.reset();
  EXPECT_EQ(log, "object maker ");
}

TEST_F(Instances, StayWholeWhenBecomingASharedPointerFails) {
  auto made = from_a_registry_that_has_gone();
  std::shared_ptr<codec> shared;
  {
    const support::failing_allocation failing{0};
    EXPECT_THROW(shared = std::move(made), std::bad_alloc);
  }
  EXPECT_EQ(log, "");
  EXPECT_EQ(made->width(), 1);  // NOLINT(bugprone-use-after-move): that is the test
}

TEST_F(Instances, BecomeSharedPointersThatTheObjectCanReach) {
  struct self_aware : std::enable_shared_from_this<self_aware> {};
  const std::shared_ptr<self_aware> shared{holdfast::adopt(maker(), new self_aware)};
  EXPECT_EQ(shared->shared_from_this(), shared);
  EXPECT_EQ(std::shared_ptr<codec>{holdfast::instance<h264>{}}.use_count(), 0);
}

TEST_F(Instances, SwapAndTakeNull) {
  holdfast::instance<codec> first = from_a_registry_that_has_gone();
  holdfast::instance<codec> second = nullptr;
  swap(first, second);
  EXPECT_TRUE(first == nullptr && nullptr != second && !first && second);
  EXPECT_EQ(log, "");
  second = nullptr;
  EXPECT_EQ(log, "object maker ");
}

TEST_F(Instances, MayBeReturnedByACreator) {
  codecs registry;
  registry.add("wrapper", [this](int /*width*/) { return from_a_registry_that_has_gone(); });
  auto made = registry.create("wrapper", 0);
  EXPECT_EQ(made->width(), 1);
  EXPECT_EQ(log, "");
  made.reset();
  EXPECT_EQ(log, "object maker ");
}

TEST_F(Instances, AreAdoptedFromRawPointers) {
  holdfast::instance<codec> base = holdfast::adopt(maker(), new h264{1}, noting_deleter{&log});
  EXPECT_EQ(base->width(), 1);
  base = holdfast::adopt(maker(), new h264{2});
  EXPECT_EQ(log, "object maker ");
  base = holdfast::adopt(maker(), static_cast<h264*>(nullptr));
  EXPECT_EQ(base, nullptr);
  EXPECT_EQ(log, "object maker maker maker ");
}

TEST_F(Instances, KeepBothMakersWhenAdoptedTwice) {
  auto twice = holdfast::adopt(maker(), from_a_registry_that_has_gone());
  EXPECT_EQ(log, "");
  twice.reset();
  EXPECT_EQ(log, "object maker maker ");
}

TEST_F(Instances, DestroyTheObjectFirstWhenAdoptionFails) {
  log.reserve(64);
  auto found = maker();
  auto* const raw = new h264{1};
  const support::failing_allocation failing{0};
  EXPECT_THROW(static_cast<void>(holdfast::adopt(std::move(found), raw, noting_deleter{&log})), std::bad_alloc);
  EXPECT_EQ(log, "object maker ");
}

TEST_F(Instances, AreReplacedByOneThatTheyOwn) {
  struct link {
    holdfast::instance<link> inner;
  };
  auto outer = holdfast::adopt(maker(), std::make_unique<link>());
  outer->inner = holdfast::adopt(maker(), std::make_unique<link>());
  const link* const inner = outer->inner.get();
  outer = std::move(outer->inner);
  EXPECT_EQ(outer.get(), inner);
  EXPECT_EQ(log, "maker ");
  outer.reset();
  EXPECT_EQ(log, "maker maker ");
}

TEST_F(Instances, KeepTheirMakerWhicheverThreadsMadeThem) {
  codecs registry;
  registry.add("h264", [captured = maker()](int width) { return make_h264(width); });
  std::vector<holdfast::instance<codec>> made;
  made.reserve(40);
  while (made.size() < 40) made.push_back(support::on_another_thread([&] { return registry.create("h264", 1); }));
  registry.remove("h264");
  made.erase(made.begin() + 1, made.end());
  EXPECT_EQ(log, "");
  made.clear();
  EXPECT_EQ(log, "maker ");
}

TEST(Factories, CountTheirProductsApartOnEachThread) {
  codecs registry;
  registry.add("h264", make_h264);
  const auto factory = registry.find("h264");
  const auto first = registry.create("h264", 1);
  const long owners = factory.use_count();
  EXPECT_EQ(1U, support::allocations_in([&] {
              const auto second = registry.create("h264", 2);
              EXPECT_EQ(factory.use_count(), owners);
            }));
}

struct labelled {
  virtual ~labelled() = default;
  int label = 0;
};
struct labelled_codec final : labelled, codec {
  [[nodiscard]] int width() const override { return label; }
};

TEST_F(Instances, BecomeThoseOfAnyBase) {
  struct first {
    int number = 1;
  };
  struct second {
    int number = 2;
  };
  struct both : first, second {};
  holdfast::instance<codec> polymorphic = holdfast::adopt(maker(), new labelled_codec);
  holdfast::instance<const second> plain = holdfast::adopt(maker(), new both);
  EXPECT_EQ(polymorphic->width(), 0);
  EXPECT_EQ(plain->number, 2);
  polymorphic.reset();
  plain.reset();
  EXPECT_EQ(log, "maker maker ");
}

TEST_F(Instances, EndThroughAProgramsOwnDefaultDelete) {
  pooled_codec pooled;
  codec_factory{[&pooled](int /*width*/) { return std::unique_ptr<pooled_codec>{&pooled}; }}(1).reset();
  EXPECT_FALSE(pooled.is_in_use);
}

struct opaque_handle;

TEST_F(Instances, MayBeOfAnIncompleteType) {
  int handle = 0;
  const auto close = [this](opaque_handle* /*closed*/) { log += "closed "; };
  holdfast::adopt(maker(), reinterpret_cast<opaque_handle*>(&handle), close).reset();
  EXPECT_EQ(log, "closed maker ");
}

}  // namespace
}  // namespace registry_tests
