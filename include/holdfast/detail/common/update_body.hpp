// What update() and with() accept: a function that changes its argument, and not a copy of it.
#pragma once

#include <concepts>
#include <type_traits>

namespace holdfast::inline v0_3::detail {

// It returns nothing, or false to cancel.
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

// For with(), which also serves readers. A function that takes a copy and returns nothing is taken for a lost change.
template <class Work, class Value>
constexpr void refuse_work_on_a_copy() noexcept {
  static_assert(!has_call_by_value<std::decay_t<Work>, void, Value>,
                "changes to a by-value argument would be lost: take T& or auto&, or const T& to read");
}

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
