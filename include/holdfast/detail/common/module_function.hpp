// A function that always runs in the module (the executable or shared library) that built the object holding it.
//
// Every module has its own copy of holdfast's inline code and globals, and may be unloaded. A plain call runs the
// caller's copy. That is wrong in two cases: when the function reaches state that all users of an object must share,
// and when it makes or destroys something that outlives the caller's module. So an object takes the function's
// address when it is built, and calls through that.
#pragma once

#include <holdfast/detail/platform/config.hpp>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3::detail {

// Pointer is a pointer to a function or to a member function.
template <class Pointer>
class module_function {
 public:
  constexpr explicit module_function(Pointer function) noexcept : function_(function) {}

  template <class... Args>
    requires std::is_pointer_v<Pointer>
  HOLDFAST_DETAIL_FAST_PATH decltype(auto) operator()(Args&&... args) const {
    return function_(std::forward<Args>(args)...);
  }

  template <class Object, class... Args>
    requires std::is_member_function_pointer_v<Pointer>
  decltype(auto) operator()(Object& object, Args&&... args) const {
    return (object.*function_)(std::forward<Args>(args)...);
  }

  // A caller that passes its own copy of the function learns whether it is the module that built the object, and so
  // may inline the call.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool is(Pointer function) const noexcept { return function_ == function; }

 private:
  Pointer function_;
};

}  // namespace holdfast::inline v0_3::detail
