# extract.py puts this file in place of the release's top CMakeLists.txt. The release's tests and examples then get the
# target holdfast::holdfast and the function holdfast_add_plugin from HOLDFAST_UNDER_TEST, as a user's project would.
cmake_minimum_required(VERSION 3.20)
project(released_tests LANGUAGES CXX)

add_subdirectory(${HOLDFAST_UNDER_TEST} holdfast)

include(cmake/development.cmake)
include_directories(borrowed)
# Cutting a test can leave its helpers unused.
target_compile_options(holdfast_development INTERFACE -Wno-unused-function)
enable_testing()
add_subdirectory(tests/simulated_driver)
add_subdirectory(tests)
add_subdirectory(examples)
