# holdfast_add_compile_fail_test(<file> <CASE> <regex>... [MSVC <regex>] [FLAGS <flag>...]) requires that
# compile_fail/<file>, compiled with -D<CASE> and warnings as errors, is refused with a message that names the cause
# and the remedy. With no case defined the file must compile.
#
# One regex must match the first error, which must be within the first ten lines. Give several where GCC and Clang word
# the message differently. In a regex, " ... " stands for any text. MSVC gives the regex to use in their place with that
# compiler.
function(holdfast_add_compile_fail_test file case)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "MSVC" "FLAGS")
  if(NOT HOLDFAST_TEST_BUILDS)
    return()
  endif()
  get_filename_component(stem ${file} NAME_WE)
  set(source ${PROJECT_SOURCE_DIR}/tests/compile_fail/${file})
  set(compile ${holdfast_syntax_check} ${source})
  set(control ${compile})
  if(NOT MSVC)
    set(header ${CMAKE_CURRENT_BINARY_DIR}/compile_fail/${stem}.hpp)
    string(REPLACE ";" "$<SEMICOLON>" flags "${holdfast_syntax_check}")
    set(control ${CMAKE_COMMAND} -DCOMPILE=${flags} -DSOURCE=${source} -DHEADER=${header}
                -P ${PROJECT_SOURCE_DIR}/tests/compile_fail/control.cmake)
    list(APPEND compile -include ${header} -Wfatal-errors)
  endif()
  if(NOT TEST compile_fail.${stem}.control)
    add_test(NAME compile_fail.${stem}.control COMMAND ${control})
    set_tests_properties(compile_fail.${stem}.control PROPERTIES FIXTURES_SETUP compile_fail.${stem} TIMEOUT 120)
  endif()

  set(patterns "${arg_UNPARSED_ARGUMENTS}")
  if(MSVC AND arg_MSVC)
    set(patterns "${arg_MSVC}")
  endif()
  list(TRANSFORM patterns REPLACE " [.][.][.] " ".*")
  list(JOIN patterns "|" pattern)
  list(APPEND compile -D${case} ${arg_FLAGS})
  add_test(NAME compile_fail.${stem}.${case}
           COMMAND ${CMAKE_COMMAND} "-DCOMPILE=${compile}" "-DPATTERN=${pattern}"
                   -P ${PROJECT_SOURCE_DIR}/tests/compile_fail/expect_refusal.cmake)
  # In other locales GCC translates its messages and uses other quotation marks.
  set_tests_properties(compile_fail.${stem}.${case} PROPERTIES
                       ENVIRONMENT LC_ALL=C FIXTURES_REQUIRED compile_fail.${stem} TIMEOUT 120)
endfunction()

function(holdfast_add_clang_compile_fail_test file case regex)
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang" AND NOT MSVC)
    holdfast_add_compile_fail_test(${file} ${case} "${regex}" FLAGS ${ARGN})
  elseif(HOLDFAST_TEST_BUILDS)
    get_filename_component(stem ${file} NAME_WE)
    holdfast_add_skipped_test(compile_fail.${stem}.${case} "only Clang has this warning")
  endif()
endfunction()
