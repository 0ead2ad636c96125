# Checks the package that find_package has just found: where it is, and which requests for a version it accepts.
set(folder "${holdfast_DIR}")
cmake_path(IS_PREFIX FROM "${folder}" NORMALIZE is_ours)
if(NOT is_ours)
  message(FATAL_ERROR "holdfast was found in ${folder}, which is not under ${FROM}")
endif()

function(expect_request version expected)
  find_package(holdfast ${version} ${ARGN} QUIET PATHS "${folder}" NO_DEFAULT_PATH)
  if(NOT holdfast_FOUND EQUAL expected)
    message(FATAL_ERROR "Asking for holdfast ${version} ${ARGN} set holdfast_FOUND to ${holdfast_FOUND}")
  endif()
endfunction()

math(EXPR next_minor "${holdfast_VERSION_MINOR} + 1")
math(EXPR next_patch "${holdfast_VERSION_PATCH} + 1")
expect_request(${holdfast_VERSION_MAJOR}.${next_minor} 0)
expect_request(${holdfast_VERSION_MAJOR}.${holdfast_VERSION_MINOR}.${next_patch} 0)
expect_request(${VERSION} 1 EXACT)
