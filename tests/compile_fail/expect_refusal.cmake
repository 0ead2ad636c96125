# Runs the command COMPILE, which must fail with a first error that is in its first ten lines and matches PATTERN.
execute_process(COMMAND ${COMPILE} RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
if(status EQUAL 0)
  message(FATAL_ERROR "It compiled.")
endif()

string(REGEX MATCH ": (fatal )?error[: ][^\n]*" error "${output}")
string(FIND "${output}" "${error}" start)
string(SUBSTRING "${output}" 0 ${start} before)
string(REGEX REPLACE "[^\n]" "" lines_before "${before}")
string(LENGTH "${lines_before}" lines_before)
if(NOT error MATCHES "${PATTERN}" OR lines_before GREATER_EQUAL 10)
  message(FATAL_ERROR "The first error must be in the first ten lines, and match ${PATTERN}\n${output}")
endif()
