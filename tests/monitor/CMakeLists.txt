holdfast_add_hidden_library(monitor_module module.cpp)
holdfast_add_test(monitor
  options_test.cpp report_test.cpp collision_test.cpp order_test.cpp lifetime_test.cpp tasks_test.cpp guarded_test.cpp)
target_link_libraries(test_monitor PRIVATE monitor_module)
# In a unity build, GCC takes the frame of a coroutine that holds a lambda for a type in a header.
target_compile_options(test_monitor PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

add_executable(static_lifetimes static_lifetimes.cpp)
target_link_libraries(static_lifetimes PRIVATE holdfast_test_support)
add_test(NAME monitor.StaticPoolsAndMonitorsWorkAfterTheirDestructors COMMAND static_lifetimes)
set_tests_properties(monitor.StaticPoolsAndMonitorsWorkAfterTheirDestructors PROPERTIES TIMEOUT 120
                     PASS_REGULAR_EXPRESSION "all checks passed" FAIL_REGULAR_EXPRESSION "Sanitizer|runtime error")

holdfast_add_compile_fail_test(guarded.cpp DIFFERENT_POOLS "values of different pools")
holdfast_add_compile_fail_test(guarded.cpp POOL_OF_NUMBERS "keyed_mutex whose Key is const void")
holdfast_add_compile_fail_test(guarded.cpp DISCARDED_LOCK "unlocked at once")
holdfast_add_compile_fail_test(guarded.cpp TEMPORARY_VALUE "would end while it is locked: give ... a name")
holdfast_add_compile_fail_test(guarded.cpp REFERENCE_PAST_THE_LOCK "would outlive the lock: name the result")
holdfast_add_compile_fail_test(guarded.cpp WORK_ON_A_COPY "would be lost: take T& or auto&")
