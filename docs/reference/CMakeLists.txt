# The API reference. Building writes it to html/ in the build folder, and fails if check.py finds a fault in it.

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
find_package(Doxygen 1.9.4 QUIET)
if(NOT DOXYGEN_FOUND)
  message(FATAL_ERROR "The API reference needs Doxygen 1.9.4 or later. Install it (on Debian and Ubuntu: "
                      "apt install doxygen) and run again.")
endif()

# -B keeps Python's caches out of the source tree.
set(python ${Python3_EXECUTABLE} -B)
set(inputs ${DOXYGEN_EXECUTABLE} ${PROJECT_VERSION} ${PROJECT_SOURCE_DIR}/include)

add_custom_target(reference ALL VERBATIM
  COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/build.py ${inputs} ${PROJECT_BINARY_DIR})

add_test(NAME reference.planted_faults COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/planted_faults.py ${inputs})
set_tests_properties(reference.planted_faults PROPERTIES TIMEOUT 300)
