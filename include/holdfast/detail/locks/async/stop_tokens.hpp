// The tokens that can stop a request: std::stop_token, and any other that has the members of C++26's stoppable_token.
#pragma once

#include <concepts>
#include <holdfast/detail/platform/stop_token.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <type_traits>

namespace holdfast::inline v0_3::detail {

// The token of a request that was given none.
struct never_stop {
  template <class Callback>
  struct callback_type {
    callback_type(never_stop /*token*/, Callback /*callback*/) noexcept {}
  };
  static constexpr bool stop_requested() noexcept { return false; }
};

template <class Token>
struct stop_traits {
  template <class Callback>
  using callback = typename Token::template callback_type<Callback>;
  // Such a token need not keep its source alive, so its callback must end before the request goes on.
  static constexpr bool owns_source = false;
  static bool is_stopped(const Token& token) noexcept { return token.stop_requested(); }
};

#if HOLDFAST_DETAIL_STOP_TOKEN
template <>
struct stop_traits<std::stop_token> {
  template <class Callback>
  using callback = sync::stop_callback<Callback>;
  static constexpr bool owns_source = true;
  static bool is_stopped(const std::stop_token& token) noexcept { return sync::stop_requested(token); }
};

// A request keeps its type when it is given one of these.
using usual_stop_token = std::stop_token;
#else
using usual_stop_token = never_stop;
#endif

template <class Token>
concept stoppable_token = std::same_as<Token, usual_stop_token> || requires(const Token token) {
  requires std::is_nothrow_copy_constructible_v<Token>;
  typename Token::template callback_type<void (*)() noexcept>;
  { token.stop_requested() } -> std::convertible_to<bool>;
};

}  // namespace holdfast::inline v0_3::detail
