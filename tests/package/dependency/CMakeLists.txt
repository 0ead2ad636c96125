# Asks for a dependency that is not installed, from a local archive that exists only if AVAILABLE is set.
# WRONG_HASH makes it expect another archive than that one.
cmake_minimum_required(VERSION 3.25)
project(dependency LANGUAGES NONE)

add_library(holdfast::holdfast INTERFACE IMPORTED)
include(${CMAKE_CURRENT_SOURCE_DIR}/../../../cmake/development.cmake)

# The archive is made anew on each run, and its hash depends on the time, so an earlier download would not match.
file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/downloads)
string(SHA256 hash "another archive")
if(AVAILABLE)
  file(WRITE ${PROJECT_BINARY_DIR}/widget/CMakeLists.txt "message(STATUS \"the widget was fetched\")")
  execute_process(COMMAND ${CMAKE_COMMAND} -E tar czf widget.tar.gz widget WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
  if(NOT WRONG_HASH)
    file(SHA256 ${PROJECT_BINARY_DIR}/widget.tar.gz hash)
  endif()
endif()
holdfast_require(widget HoldfastWidget file://${PROJECT_BINARY_DIR}/widget.tar.gz ${hash} libwidget-dev)
