#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "pools.hpp"

template <class Pool, class... Keys>
concept can_lock = requires(Pool& pool, Keys&&... keys) { pool.lock(std::forward<Keys>(keys)...); };

static_assert(can_lock<striped, const char (&)[4], unsigned char*, std::string, errc, double, void (*)()>);
static_assert(!can_lock<striped, char*> && !can_lock<striped, const wchar_t*> && !can_lock<striped, char (&)[4]>);
static_assert(!can_lock<striped> && !can_lock<striped, std::vector<int>>);
static_assert(can_lock<holdfast::keyed_mutex<std::string>, const char*, std::string_view>);
static_assert(can_lock<holdfast::keyed_mutex<std::string_view>, std::string&>);
static_assert(!can_lock<holdfast::keyed_mutex<std::string_view>, std::string>);
static_assert(!can_lock<holdfast::keyed_mutex<std::string_view>, decltype(each(std::vector<std::string>{}))>);

TEST(StripeKey, SpellingsOfOneKeyAreEqual) {
  striped pool;
  const auto owner = std::make_shared<int>();
  const char padded[16] = "name";
  const auto guard = pool.lock(owner, std::int8_t{-3}, 7U, "name", nullptr);
  EXPECT_TRUE(pool.holds(owner.get(), static_cast<const void*>(owner.get())));
  EXPECT_TRUE(pool.holds(-3LL, std::uint64_t{7}));
  EXPECT_TRUE(pool.holds(std::string{"name"}, std::string_view{"name"}, padded));
  EXPECT_TRUE(pool.holds(static_cast<int*>(nullptr), std::unique_ptr<int>{}));
  EXPECT_FALSE(pool.holds("nam") || pool.holds(253) || pool.holds(&owner));
  EXPECT_FALSE(others_can_write(pool, nullptr));
}

TEST(StripeKey, NumbersAreEqualByValueWhateverTheirTypes) {
  striped pool;
  const auto guard = pool.lock(-3, 0, 1.5, std::uint64_t{1} << 63U);
  EXPECT_TRUE(pool.holds(-3.0, -3.0F, -0.0, 1.5F, 1.5L, 0x1p63));
  EXPECT_FALSE(pool.holds(1) || pool.holds(-3.5));
}

TEST(StripeKey, PathMeetsItsStringAndEveryEqualPath) {
  using std::filesystem::path;
  for (const std::string text : {"", "a", "/", "/srv/a.png", "a/b/", "../a/./b"}) {
    striped pool;
    const auto guard = pool.lock(text);
    std::string repeated;
    for (const char letter : text) repeated.append(letter == '/' && !repeated.empty() ? 3 : 1, letter);
    ASSERT_EQ(path{repeated}, path{text});
    EXPECT_TRUE(pool.holds(path{text}, path{repeated}, path{text}.make_preferred())) << text;
    EXPECT_FALSE(others_can_write(pool, path{repeated})) << text;
    EXPECT_FALSE(pool.holds(path{text} / "x")) << text;
  }
}

TEST(StripeKey, EveryByteAndTheLengthOfATextCount) {
  striped pool;
  for (std::size_t length = 0; length < 40; ++length) {
    const std::string text(length, '\0');
    const auto guard = pool.lock(text);
    EXPECT_FALSE(pool.holds(text + '\0'));
    for (std::size_t at = 0; at < length; ++at) EXPECT_FALSE(pool.holds(std::string{text}.replace(at, 1, "x")));
  }
}

TEST(StripeKey, BaseClassPointersAreTwoKeysUnlessThePoolConvertsThem) {
  struct left {
    int a;
  };
  struct right {
    int b;
  };
  struct both : left, right {
  } object{};
  striped by_address;
  holdfast::keyed_mutex<const right*> by_base;
  const auto first = by_address.lock(&object);
  const auto second = by_base.lock(&object);
  EXPECT_FALSE(by_address.holds(static_cast<right*>(&object)));
  EXPECT_TRUE(by_base.holds(static_cast<right*>(&object)));
}

template <std::size_t Stripes>
void expect_even_spread() {
  constexpr std::size_t share = 64;
  for (const std::uintptr_t stride : {std::size_t{1}, std::size_t{8}, std::size_t{48}, std::size_t{64},
                                      std::size_t{4096}, std::size_t{2} << 20U, Stripes}) {
    if (stride > UINTPTR_MAX / (share * Stripes)) continue;  // With 32 bits, these addresses would repeat.
    std::vector<std::size_t> counts(Stripes);
    const std::uintptr_t base = stride == 1 ? 0 : 0x7F000000;
    for (std::uintptr_t i = 0; i < share * Stripes; ++i) {
      ++counts.at(holdfast::striped_mutex<Stripes>::stripe_of(reinterpret_cast<void*>(base + i * stride)));
    }
    EXPECT_LT(*std::ranges::max_element(counts), 2 * share) << Stripes << " stripes, stride " << stride;
  }
}

TEST(StripeKey, NoStrideGivesAStripeTwiceItsShare) {
  expect_even_spread<31>();
  expect_even_spread<256>();
  expect_even_spread<1000>();
}
