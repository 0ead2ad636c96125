// holdfast::guarded: a value that can be reached only while a pool's lock on it is held. It costs one pointer.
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
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/common/update_body.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/keys.hpp>
#include <memory>
#include <system_error>
#include <tuple>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3 {

namespace detail {
struct guarded_access;
}  // namespace detail

/// A value that can be reached only while a pool's lock on it is held. `Pool` is a striped_mutex, or a keyed_mutex of
/// addresses, with static storage. The key is this object's address, so it can be neither copied nor moved. Its
/// constructor and destructor take no lock.
///
/// It keeps a pointer to its pool, so all shared libraries lock the same one, even where each has a copy of `Pool`.
template <class T, auto& Pool>
  requires std::is_object_v<T>
class guarded {
  static_assert(
      requires(const void* address) { Pool.lock(address).owns_lock(); },
      "a guarded value is locked by its address: give it a striped_mutex, or a keyed_mutex whose Key is const void*");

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
  /// escape the lock. It raises what the pool's `lock` raises. A `work` that takes a copy and returns nothing does
  /// not compile.
  template <std::invocable<T&> Work>
  auto with(Work&& work) {
    detail::refuse_work_on_a_copy<Work, T>();
    const auto guard = pool_->lock(key());
    return std::forward<Work>(work)(value_);
  }

  /// Blocks until it has the lock, in shared mode if the pool can do that, and returns `work(value)` for a const value.
  /// A result that is a reference is copied. It raises what the pool's `lock` raises.
  template <class Work>
  auto with(Work&& work) const {  // A constraint would compile a generic `work` as const for the other form too.
    const auto guard = pool_->lock(key());
    return std::forward<Work>(work)(value_);
  }

 private:
  friend struct detail::guarded_access;

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const void* key() noexcept { return this; }

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH auto key() const noexcept {
    if constexpr (requires(const void* address) { Pool.lock(holdfast::shared(address)); }) {
      return holdfast::shared(static_cast<const void*>(this));
    } else {
      return static_cast<const void*>(this);
    }
  }

  // It comes first, so that a guarded member of the value has another address, and so another key.
  decltype(&Pool) pool_ = &Pool;
  T value_;
};

namespace detail {

template <auto& Pool>
struct pool_tag {};

template <class T, auto& Pool>
pool_tag<Pool> pool_tag_of(const guarded<T, Pool>& value);

template <class Value>
concept guarded_value = requires(Value& value) { detail::pool_tag_of(value); };

template <class... Values>
concept of_one_pool =
    requires { typename std::common_type_t<decltype(detail::pool_tag_of(std::declval<Values&>()))...>; };

struct guarded_access {
  template <class First, class... Rest>
  HOLDFAST_DETAIL_FAST_PATH static auto lock(First& first, Rest&... rest) {
    if (!HOLDFAST_DETAIL_LIKELY((true && ... && (rest.pool_ == first.pool_)))) {
      detail::raise(
          std::errc::invalid_argument,
          "guarded values with different pools cannot be locked in one call. They were made in shared libraries "
          "that each have a copy of the pool. Define the pool in one source file, and export it.");
    }
    return first.pool_->lock(first.key(), rest.key()...);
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
  std::tuple_element_t<0, std::tuple<typename Values::value_type&...>> operator*() const&& HOLDFAST_DETAIL_REFUSED(
      "the reference would outlive the lock: name the result, as in auto [value] = holdfast::locked(a)");

  /// The only value, as in `holdfast::locked(a)->balance += 1;`. A reference that is reached through a temporary must
  /// not be kept past the statement.
  auto* operator->() const noexcept HOLDFAST_DETAIL_LIFETIME_BOUND
    requires(sizeof...(Values) == 1)
  {
    return std::addressof(get<0>());
  }

 private:
  decltype(detail::guarded_access::lock(std::declval<Values&>()...)) guard_;
  std::tuple<Values&...> values_;
};

/// Blocks until it has locked any number of values of one pool in one call, in any order and with repeats. A const
/// value is given as const, and is locked shared if the pool can do that. It raises what the pool's `lock` raises, and
/// `std::errc::invalid_argument` if the values were made in shared libraries that each have a copy of the pool. A
/// temporary is refused, because it would end while it is locked.
template <detail::guarded_value First, detail::guarded_value... Rest>
  requires detail::of_one_pool<First, Rest...>
HOLDFAST_DETAIL_FAST_PATH locked_values<First, Rest...> locked(First& first, Rest&... rest) {
  return locked_values<First, Rest...>{first, rest...};
}

template <detail::guarded_value... Values>
  requires(!detail::of_one_pool<Values...>)
std::tuple<typename Values::value_type&...> locked(Values&...) HOLDFAST_DETAIL_REFUSED(
    "values of different pools cannot be locked in one call: lock them in two, always in the same order");

template <class... Values>
  requires(!std::is_lvalue_reference_v<Values> || ...)
std::tuple<typename std::remove_reference_t<Values>::value_type&...> locked(Values&&...)
    HOLDFAST_DETAIL_REFUSED("a temporary would end while it is locked: give the guarded value a name");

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
