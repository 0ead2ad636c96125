holdfast_add_hidden_library(cell_module module.cpp)
holdfast_add_test(cell read_test.cpp write_test.cpp lifetime_test.cpp barrier_test.cpp modules_test.cpp wait_test.cpp)
target_link_libraries(test_cell PRIVATE cell_module)

# Clang can keep thread-local storage under a thread key, as macOS does. The runtime of a cross build may lack that.
holdfast_add_test(thread_exit thread_exit_test.cpp)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CROSSCOMPILING)
  target_compile_options(test_thread_exit PRIVATE -femulated-tls)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_executable(cell_android android.cpp)
  target_include_directories(cell_android PRIVATE .)
  target_link_libraries(cell_android PRIVATE holdfast_development)
  foreach(level -1 28 29)
    set(name cell.Android.UsesTheBarrierOnlyFromApi29.At${level})
    add_test(NAME ${name} COMMAND cell_android ${level})
    set_tests_properties(${name} PROPERTIES TIMEOUT 120 SKIP_RETURN_CODE 77)
  endforeach()
endif()

holdfast_add_compile_fail_test(cell.cpp WRITE_THROUGH_VIEW
  "passing 'const config' as 'this' argument discards qualifiers" "no viable overloaded '='" MSVC "no operator found")
holdfast_add_compile_fail_test(cell.cpp DISCARDED_VIEW "a discarded view protects nothing: give it a name")
foreach(case UPDATE_BY_VALUE UPDATE_BY_AUTO UPDATE_WITH_ANOTHER_RESULT)
  holdfast_add_compile_fail_test(cell.cpp ${case} "would be lost: the body must take T& or auto&, and return void or bool"
                                 MSVC "deleted function")
endforeach()
foreach(case REFERENCE_FROM_A_TEMPORARY POINTER_FROM_A_TEMPORARY)
  holdfast_add_compile_fail_test(cell.cpp ${case} "would outlive this temporary view: give the view a name"
                                 MSVC "deleted function")
endforeach()
holdfast_add_compile_fail_test(cell.cpp SLICING_UPDATE "could be sliced: make T copyable and final" MSVC "deleted function")
foreach(case SLICING_STORE SLICING_CONSTRUCTION)
  holdfast_add_compile_fail_test(cell.cpp ${case} "would be sliced: pass std::make_shared" MSVC "deleted function")
endforeach()
