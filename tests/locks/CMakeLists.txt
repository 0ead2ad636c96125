holdfast_add_hidden_library(locks_module module.cpp)
holdfast_add_hidden_library(locks_visible_module visible_module.cpp)
set_target_properties(locks_visible_module PROPERTIES CXX_VISIBILITY_PRESET default VISIBILITY_INLINES_HIDDEN OFF)
holdfast_add_test(locks
  error_test.cpp mutex_test.cpp guard_test.cpp pool_test.cpp pool_failure_test.cpp pool_property_test.cpp
  stripe_key_test.cpp striped_mutex_test.cpp keyed_mutex_test.cpp modules_test.cpp sanitizer_test.cpp
  extend_test.cpp stop_test.cpp clock_test.cpp keyed_fairness_test.cpp)
target_link_libraries(test_locks PRIVATE locks_module locks_visible_module)

holdfast_add_test(wakes wake_test.cpp)
target_compile_definitions(test_wakes PRIVATE HOLDFAST_DETAIL_SYNC_HEADER="locks/counting_sync.hpp")

holdfast_add_compile_fail_test(locks.cpp CHAR_POINTER "could mean its text or its address")
holdfast_add_compile_fail_test(locks.cpp CHAR_POINTER_IN_RANGE "could mean its text or its address")
holdfast_add_compile_fail_test(locks.cpp LITERAL_AS_ADDRESS "could mean its text or its address")
holdfast_add_compile_fail_test(locks.cpp UNHASHABLE "needs a std::hash")
holdfast_add_compile_fail_test(locks.cpp UNHASHABLE_EXACT_KEY "needs a std::hash")
holdfast_add_compile_fail_test(locks.cpp DISCARDED_GUARD "a discarded guard unlocks at once")
holdfast_add_compile_fail_test(locks.cpp SHARED_ON_EXCLUSIVE_POOL "use holdfast::striped_shared_mutex")
holdfast_add_compile_fail_test(locks.cpp NO_STRIPES "at least one stripe")
holdfast_add_clang_compile_fail_test(locks.cpp UNGUARDED_WRITE "writing ... requires holding mutex" -Wthread-safety)
