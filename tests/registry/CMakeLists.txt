holdfast_add_test(registry
  entries.cpp ids.cpp transactions.cpp registrations.cpp overlays.cpp listeners.cpp factories.cpp serialized.cpp
  near_misses.cpp failed_allocations.cpp properties.cpp threads.cpp modules.cpp
  version_order.cpp ranges.cpp changes.cpp waiting.cpp)

# A program of its own, since it specialises templates that the other tests use.
add_executable(test_registry_own_id_support own_id_support.cpp)
target_link_libraries(test_registry_own_id_support PRIVATE holdfast_development)
add_test(NAME registry.AProgramsOwnHashAndPrintersOfIdsWin COMMAND test_registry_own_id_support)

if(UNIX)
  add_library(registry_reader_module MODULE reader_module.cpp)
  target_link_libraries(registry_reader_module PRIVATE holdfast_development)
  set_target_properties(registry_reader_module PROPERTIES CXX_VISIBILITY_PRESET hidden)
  add_dependencies(test_registry registry_reader_module)
  target_compile_definitions(test_registry PRIVATE "REGISTRY_READER_MODULE=\"$<TARGET_FILE:registry_reader_module>\"")
endif()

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
