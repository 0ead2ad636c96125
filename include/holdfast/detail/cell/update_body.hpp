// What update() accepts: a body that returns nothing, or false to cancel.
#pragma once

#include <concepts>
#include <holdfast/detail/common/because.hpp>
#include <type_traits>

namespace holdfast::inline v0_3::detail {

template <class Body, class Draft>
concept update_body = std::invocable<Body&, Draft&> && (std::is_void_v<std::invoke_result_t<Body&, Draft&>> ||
                                                        std::same_as<std::invoke_result_t<Body&, Draft&>, bool>);

// A generic body cannot be asked without compiling it for an rvalue.
template <class Body, class Plain = std::decay_t<Body>>
concept has_one_signature = std::is_pointer_v<Plain> || requires { &Plain::operator(); };

template <class Body, class Draft>
concept takes_temporaries = has_one_signature<Body> && std::invocable<Body&, Draft>;

template <class Body, class Draft>
concept changes_in_place =
    because(!takes_temporaries<Body, Draft>, "the body's changes would be lost: it must take T&");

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
