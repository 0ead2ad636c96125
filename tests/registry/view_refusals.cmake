# MSVC does not show the advice of a refusing overload.
foreach(call FIND_IN FIND_OF_A_RANGE_IN FIND_EXACT_IN AT_IN AT_OF_A_RANGE_IN BEGIN_OF END_OF)
  holdfast_add_compile_fail_test(registry_views.cpp ${call}_A_TEMPORARY
    "would outlive this temporary view or snapshot: name it first" MSVC "deleted function")
endforeach()
holdfast_add_compile_fail_test(registry_views.cpp VERSION_AS_AN_ARGUMENT
  "arguments after the id must match ... Write a version as" MSVC "deleted function")
holdfast_add_compile_fail_test(registry_views.cpp VALUE_CHANGED_THROUGH_VIEW
  "assignment of read-only location ... find[(]"
  "read-only variable is not assignable"
  MSVC "cannot assign to a variable that is const")
