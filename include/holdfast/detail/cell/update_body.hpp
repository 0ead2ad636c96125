// What update() accepts: a body that returns nothing, or false to cancel.
#pragma once

#include <concepts>
#include <type_traits>

namespace holdfast::inline v0_3::detail {

template <class Body, class Draft>
concept update_body = std::invocable<Body&, Draft&> && (std::is_void_v<std::invoke_result_t<Body&, Draft&>> ||
                                                        std::same_as<std::invoke_result_t<Body&, Draft&>, bool>);

// A generic body cannot be asked whether it takes an rvalue, since that would compile it for one.
template <class Callable, class Draft>
concept takes_temporaries =
    (std::is_pointer_v<Callable> || requires { &Callable::operator(); }) && std::invocable<Callable&, Draft>;

// Asking for the call operator by its signature deduces `auto` as Draft, and fails to deduce `auto&` and `auto&&`. So
// it compiles no body that takes a reference.
template <class Callable, class Result, class Draft>
concept has_call_by_value = requires { static_cast<Result (Callable::*)(Draft) const>(&Callable::operator()); } ||
                            requires { static_cast<Result (Callable::*)(Draft)>(&Callable::operator()); } ||
                            requires { static_cast<Result (*)(Draft)>(&Callable::operator()); };

// False for a body that would work on a copy of the draft. It looks through std::ref, and cannot through other
// wrappers.
template <class Body, class Draft, class Callable = std::decay_t<std::unwrap_ref_decay_t<Body>>>
concept changes_in_place = !takes_temporaries<Callable, Draft> && !has_call_by_value<Callable, void, Draft> &&
                           !has_call_by_value<Callable, bool, Draft>;

// Says whether the draft should be published.
template <class Draft, update_body<Draft> Body>
bool run_update_body(Body& body, Draft& draft) {
  if constexpr (std::is_void_v<std::invoke_result_t<Body&, Draft&>>) {
    body(draft);
    return true;
  } else {
    return body(draft);
  }
}

}  // namespace holdfast::inline v0_3::detail
