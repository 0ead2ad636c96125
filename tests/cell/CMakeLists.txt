holdfast_add_hidden_library(cell_module module.cpp)
holdfast_add_test(cell read_test.cpp write_test.cpp lifetime_test.cpp barrier_test.cpp modules_test.cpp wait_test.cpp)
target_link_libraries(test_cell PRIVATE cell_module)

# Clang can keep thread-local storage under a thread key, as macOS does. The runtime of a cross build may lack that.
holdfast_add_test(thread_exit thread_exit_test.cpp)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CROSSCOMPILING)
  target_compile_options(test_thread_exit PRIVATE -femulated-tls)
endif()

holdfast_add_compile_fail_test(cell.cpp WRITE_THROUGH_VIEW
  "assignment of read-only location ... operator[*]"
  "cannot assign to return value because function 'operator[*]' returns a const value"
  MSVC "cannot assign to a variable that is const")
holdfast_add_compile_fail_test(cell.cpp DISCARDED_VIEW "a discarded view protects nothing")
holdfast_add_compile_fail_test(cell.cpp UPDATE_BY_VALUE "it must take T&")
holdfast_add_clang_compile_fail_test(cell.cpp DANGLING_REFERENCE "temporary bound to local reference 'value' will be destroyed")
holdfast_add_compile_fail_test(cell.cpp SLICING_UPDATE "could slice ... evaluated to" MSVC "could slice")
