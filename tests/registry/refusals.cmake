# The advice is a comment on the deleted constructor, so here the source line that the note quotes has to match.
holdfast_add_compile_fail_test(registry.cpp MUTABLE_CREATOR_IN_FACTORY
  "(declared|marked deleted) here\n ... wrap it in holdfast::serialized"
  MSVC "factory ... deleted function")
holdfast_add_compile_fail_test(registry.cpp MUTABLE_CREATOR_IN_ADD
  "callable_as_const_or_wrapped_in_holdfast_serialized")
holdfast_add_compile_fail_test(registry.cpp VALUE_CHANGED_THROUGH_VIEW
  "assignment of read-only location ... find[(]"
  "read-only variable is not assignable"
  MSVC "cannot assign to a variable that is const")
holdfast_add_compile_fail_test(registry.cpp DISCARDED_REGISTRATION
  "ignoring returned value of type 'holdfast::registration'"
  "ignoring return value of function declared with 'nodiscard'"
  MSVC "nodiscard")
holdfast_add_compile_fail_test(registry.cpp DISCARDED_SUBSCRIPTION
  "ignoring returned value of type 'holdfast::subscription'"
  "ignoring return value of function declared with 'nodiscard'"
  MSVC "nodiscard")
holdfast_add_compile_fail_test(registry.cpp CREATOR_OF_A_RAW_POINTER "returns a unique_ptr")
holdfast_add_compile_fail_test(registry.cpp VERSION_AS_AN_ARGUMENT "the arguments must match the factory")
