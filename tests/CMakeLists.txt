set(BUILD_GMOCK OFF)
set(INSTALL_GTEST OFF)
set(gtest_force_shared_crt ON CACHE BOOL "")
holdfast_require(googletest GTest
  https://github.com/google/googletest/archive/refs/tags/v1.15.2.tar.gz
  7b42b4d6ed48810c5362c265a17faebe90dc2373c885e5216439d37927f02926 libgtest-dev)
include(GoogleTest)
# Where it is built here, it need not be fast.
get_target_property(gtest_is_installed GTest::gtest IMPORTED)
if(NOT gtest_is_installed AND NOT MSVC)
  target_compile_options(gtest PRIVATE -O0)
endif()

option(HOLDFAST_TEST_TORTURE "Also build and run the torture test" OFF)
option(HOLDFAST_TEST_EXAMPLES "Also build the examples, and run them as tests" ON)
option(HOLDFAST_TEST_BUILDS "Also run the tests that invoke the compiler" ON)
option(HOLDFAST_REQUIRE_ALL "Make it an error, not a skipped test, when something that a test needs is absent" OFF)

function(holdfast_test_lacks name reason)
  if(HOLDFAST_REQUIRE_ALL)
    message(SEND_ERROR "HOLDFAST_REQUIRE_ALL is on, but the test ${name} cannot run: ${reason}")
  endif()
  holdfast_add_skipped_test(${name} "${reason}")
endfunction()

add_library(holdfast_test_support INTERFACE)
# The helpers that the benchmarks also use are in bench/support, because benchmarks use nothing from tests/.
target_include_directories(holdfast_test_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/bench)
target_link_libraries(holdfast_test_support INTERFACE holdfast_development)

add_library(holdfast_test_main OBJECT support/main.cpp ${PROJECT_SOURCE_DIR}/bench/support/allocations.cpp)
target_link_libraries(holdfast_test_main PUBLIC holdfast_test_support GTest::gtest)

# holdfast_add_test(<name> <source>...) builds test_<name>. The sources compile as one unit, which parses GoogleTest
# once. The time-out turns a deadlock into a failure.
function(holdfast_add_test name)
  add_executable(test_${name} ${ARGN})
  target_link_libraries(test_${name} PRIVATE holdfast_test_main)
  set_target_properties(test_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  gtest_discover_tests(test_${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       NO_PRETTY_TYPES NO_PRETTY_VALUES PROPERTIES TIMEOUT 120)
endfunction()

# holdfast_add_hidden_library(<name> <source>) builds a shared library with its own copy of every holdfast global.
function(holdfast_add_hidden_library name source)
  add_library(${name} SHARED ${source})
  target_link_libraries(${name} PRIVATE holdfast_test_support)
  target_compile_definitions(${name} PRIVATE SUPPORT_BUILDING_MODULE)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

if(MSVC)
  set(syntax_flags /std:c++20 /EHsc /Zs /W3 /WX)
else()
  set(syntax_flags -std=c++20 -fsyntax-only -Wall -Werror)
endif()
set(holdfast_syntax_check ${CMAKE_CXX_COMPILER} ${syntax_flags} -I${PROJECT_SOURCE_DIR}/include)
include(compile_fail/compile_fail.cmake)

add_subdirectory(locks)
add_subdirectory(async)
add_subdirectory(monitor)
add_subdirectory(cell)
add_subdirectory(registry)
add_subdirectory(plugins)
add_subdirectory(contexts)
add_subdirectory(scaling)
if(HOLDFAST_TEST_BUILDS)
  add_subdirectory(docs)
  add_subdirectory(gdb)
endif()
if(HOLDFAST_TEST_TORTURE)
  add_subdirectory(torture)
endif()
