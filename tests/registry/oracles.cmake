# Versions and ranges, against npm's semver and Python's packaging.
set(oracle_test registry.VersionsAndRangesAgreeWithNpmAndPep440)
if(CMAKE_CROSSCOMPILING)
  holdfast_add_skipped_test(${oracle_test} "the oracles run only beside a native build")
  return()
endif()

# The first Python on the path may be a private one, without the system's packages.
foreach(python python3 /usr/bin/python3)
  execute_process(COMMAND ${python} -c "import packaging.specifiers" RESULT_VARIABLE code OUTPUT_QUIET ERROR_QUIET)
  if(code EQUAL 0)
    set(oracle_python ${python})
  endif()
endforeach()
find_program(HOLDFAST_ORACLE_NODE NAMES node nodejs)
find_path(HOLDFAST_ORACLE_NODE_PATH semver/package.json PATHS ENV NODE_PATH /usr/share/nodejs)
if(NOT oracle_python OR NOT HOLDFAST_ORACLE_NODE OR NOT HOLDFAST_ORACLE_NODE_PATH)
  holdfast_test_lacks(${oracle_test} "needs Node.js with semver, and Python with packaging (node-semver, python3-packaging)")
  return()
endif()

add_executable(registry_version_answers oracles/answers.cpp)
target_link_libraries(registry_version_answers PRIVATE holdfast_development)
add_test(NAME ${oracle_test} COMMAND ${oracle_python} -B ${CMAKE_CURRENT_LIST_DIR}/oracles/compare.py
                                     $<TARGET_FILE:registry_version_answers> ${HOLDFAST_ORACLE_NODE})
set_tests_properties(${oracle_test} PROPERTIES ENVIRONMENT NODE_PATH=${HOLDFAST_ORACLE_NODE_PATH} TIMEOUT 120)
