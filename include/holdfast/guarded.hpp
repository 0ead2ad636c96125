// holdfast::guarded: a value that can be reached only while a pool's lock on it is held, at no cost in size.
//
// Across shared libraries, define the pool in one source file and export it. A guarded value finds its pool by that
// variable's address, so with an `inline` or `static` pool each library may lock a copy of its own, and exclude nobody.
//
//   constinit holdfast::striped_mutex<> locks;
//   holdfast::guarded<account, locks> a, b;
//   auto [from, to] = holdfast::locked(a, b);   // both are locked until the scope ends
//   const int balance = a.with([](account& x) { return x.balance; });
//
// The pool's nesting rule applies: on a striped pool, lock all the values that you need in one call.
#pragma once

#include <concepts>
#include <cstddef>
#include <holdfast/detail/common/because.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/keys.hpp>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3 {

namespace detail {
// clang-format off
template <auto& Pool>
concept pool_of_addresses = because(requires(const void* address) { Pool.lock(address).owns_lock(); },
    "the pool of a guarded value is a striped_mutex, or a keyed_mutex whose Key is const void*");
// clang-format on

struct guarded_access;
}  // namespace detail

/// A value that can be reached only while a pool's lock on it is held, at no cost in size. `Pool` is a striped_mutex,
/// or a keyed_mutex of addresses, with static storage. The key is this object's address, so it can be neither copied
/// nor moved. Its constructor and destructor take no lock.
template <class T, auto& Pool>
  requires std::is_object_v<T> && detail::pool_of_addresses<Pool>
class guarded {
 public:
  /// What `with` and `locked` give a reference to.
  using value_type = T;

  /// Value-initialises the value, so a number starts at zero.
  constexpr guarded()
    requires std::default_initializable<T>
      : value_() {}

  /// Takes over a value, as in `guarded<int, locks> count = 5;`.
  constexpr guarded(T&& value)
    requires std::move_constructible<T>
      : value_(std::move(value)) {}

  /// Constructs the value from `parts`.
  template <class... Parts>
    requires(sizeof...(Parts) > 0) && std::constructible_from<T, Parts...>
  constexpr explicit guarded(Parts&&... parts) : value_(std::forward<Parts>(parts)...) {}

  guarded(const guarded&) = delete;
  guarded& operator=(const guarded&) = delete;

  /// Blocks until it has the lock, and returns `work(value)`. A result that is a reference is copied, so that it cannot
  /// escape the lock. It raises what the pool's `lock` raises.
  template <std::invocable<T&> Work>
  auto with(Work&& work) {
    const auto guard = Pool.lock(key());
    return std::forward<Work>(work)(value_);
  }

  /// Blocks until it has the lock, in shared mode if the pool can do that, and returns `work(value)` for a const value.
  /// A result that is a reference is copied. It raises what the pool's `lock` raises.
  template <class Work>
  auto with(Work&& work) const {  // A constraint would compile a generic `work` as const for the other form too.
    const auto guard = Pool.lock(key());
    return std::forward<Work>(work)(value_);
  }

 private:
  friend struct detail::guarded_access;

  static constexpr auto& pool = Pool;

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const void* key() noexcept { return this; }

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH auto key() const noexcept {
    if constexpr (requires(const void* address) { Pool.lock(holdfast::shared(address)); }) {
      return holdfast::shared(static_cast<const void*>(this));
    } else {
      return static_cast<const void*>(this);
    }
  }

  T value_;
};

namespace detail {

template <auto& Pool>
struct pool_tag {};

template <class T, auto& Pool>
pool_tag<Pool> pool_tag_of(const guarded<T, Pool>& value);

template <class Value>
concept guarded_value = requires(Value& value) { detail::pool_tag_of(value); };

// clang-format off
template <class... Values>
concept of_one_pool = because(
    requires { typename std::common_type_t<decltype(detail::pool_tag_of(std::declval<Values&>()))...>; },
    "values of different pools cannot be locked in one call: lock them in two, always in the same order");
// clang-format on

struct guarded_access {
  template <class First, class... Rest>
  HOLDFAST_DETAIL_FAST_PATH static auto lock(First& first, Rest&... rest) {
    return First::pool.lock(first.key(), rest.key()...);
  }

  template <class Value>
  HOLDFAST_DETAIL_FAST_PATH static auto& value_of(Value& value) noexcept {
    return value.value_;
  }
};

}  // namespace detail

/// The references that `locked` gives. It holds the values' locks until it ends, which must be on the thread that made
/// it.
template <detail::guarded_value... Values>
class [[nodiscard("the values are unlocked at once")]] locked_values {
 public:
  /// Blocks until it has locked the values, as `locked` does, and raises what the pool's `lock` raises.
  HOLDFAST_DETAIL_FAST_PATH explicit locked_values(Values&... values)
    requires detail::of_one_pool<Values...>
      : guard_(detail::guarded_access::lock(values...)), values_(values...) {}

  locked_values(const locked_values&) = delete;
  locked_values& operator=(const locked_values&) = delete;
  /// Unlocks the values. References to them must not be used afterwards.
  HOLDFAST_DETAIL_FAST_PATH ~locked_values() = default;

  /// Gives the value of the argument of `locked` at `Index`. Structured bindings use this.
  template <std::size_t Index>
    requires(Index < sizeof...(Values))
  [[nodiscard]] auto& get() const noexcept HOLDFAST_DETAIL_LIFETIME_BOUND {
    return detail::guarded_access::value_of(std::get<Index>(values_));
  }

  /// The only value. It is refused on a temporary, where the reference would outlive the lock.
  auto& operator*() const& noexcept
    requires(sizeof...(Values) == 1)
  {
    return get<0>();
  }
  /// This is refused, because the reference would outlive the lock.
  void operator*() const&& = delete;

  /// The only value, as in `holdfast::locked(a)->balance += 1;`.
  auto* operator->() const noexcept
    requires(sizeof...(Values) == 1)
  {
    return std::addressof(get<0>());
  }

 private:
  decltype(detail::guarded_access::lock(std::declval<Values&>()...)) guard_;
  std::tuple<Values&...> values_;
};

/// Blocks until it has locked any number of values of one pool in one call, in any order and with repeats. A const
/// value is given as const, and is locked shared if the pool can do that. It raises what the pool's `lock` raises.
template <detail::guarded_value First, detail::guarded_value... Rest>
  requires detail::of_one_pool<First, Rest...>
HOLDFAST_DETAIL_FAST_PATH locked_values<First, Rest...> locked(First& first, Rest&... rest) {
  return locked_values<First, Rest...>{first, rest...};
}

/// Locking a temporary is refused, because it would end while it is locked.
template <class... Values>
  requires(!std::is_lvalue_reference_v<Values> || ...)
void locked(Values&&... values) = delete;

}  // namespace holdfast::inline v0_3

/// Lets a structured binding take one name for each argument of `holdfast::locked`.
template <class... Values>
struct std::tuple_size<holdfast::locked_values<Values...>> : std::integral_constant<std::size_t, sizeof...(Values)> {};

/// Gives each name in a structured binding of `holdfast::locked` its type.
template <std::size_t Index, class... Values>
struct std::tuple_element<Index, holdfast::locked_values<Values...>> {
  /// A reference to the value, which is const if that argument was.
  using type = decltype(std::declval<holdfast::locked_values<Values...>&>().template get<Index>());
};
