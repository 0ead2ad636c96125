# Runs TIDY on guard_across_co_await.cpp, with the setting exactly as it stands in the manual under SOURCE.
file(READ ${SOURCE}/docs/async.md page)
string(REGEX MATCH "```yaml\n([^`]*)```" block "${page}")
execute_process(COMMAND ${TIDY} "--config=${CMAKE_MATCH_1}" ${SOURCE}/tests/async/guard_across_co_await.cpp
                        -- -std=c++20 -I${SOURCE}/include OUTPUT_VARIABLE output ERROR_VARIABLE output)
if(NOT output MATCHES "'striped_guard' persists across" OR NOT output MATCHES "'keyed_guard' persists across"
   OR output MATCHES "'async_guard'|error:")
  message(FATAL_ERROR "clang-tidy did not flag exactly the blocking guards:\n${output}")
endif()
