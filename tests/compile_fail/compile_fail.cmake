# holdfast_add_compile_fail_test(<file> <CASE> <regex>... [MSVC <regex>] [FLAGS <flag>...]) requires that
# compile_fail/<file>, compiled with -D<CASE> and warnings as errors, is refused with a message that names the cause.
# With no case defined the file must compile.
#
# One regex must match within one line of a diagnostic. Give several where GCC and Clang word the message differently.
# In a regex, " ... " stands for any text on the same line, because ".*" would run on into other lines. MSVC gives the
# regex to use in their place with that compiler.
function(holdfast_add_compile_fail_test file case)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "MSVC" "FLAGS")
  if(NOT HOLDFAST_TEST_BUILDS)
    return()
  endif()
  get_filename_component(stem ${file} NAME_WE)
  set(compile ${holdfast_syntax_check} ${PROJECT_SOURCE_DIR}/tests/compile_fail/${file})
  if(NOT TEST compile_fail.${stem}.control)
    add_test(NAME compile_fail.${stem}.control COMMAND ${compile})
  endif()
  add_test(NAME compile_fail.${stem}.${case} COMMAND ${compile} -D${case} ${arg_FLAGS})

  set(patterns "${arg_UNPARSED_ARGUMENTS}")
  if(MSVC AND arg_MSVC)
    set(patterns "${arg_MSVC}")
  endif()
  list(TRANSFORM patterns REPLACE " [.][.][.] " "[^\n]*")
  # A compiler also quotes source lines, which must not count. They lack these labels, which follow a source position.
  # GCC names a concept that is not satisfied on a line with the last label.
  list(TRANSFORM patterns PREPEND ": +(error|note|required for the satisfaction of)[: ][^\n]*")
  # In other locales GCC translates its messages and uses other quotation marks.
  set_tests_properties(compile_fail.${stem}.${case} PROPERTIES
                       PASS_REGULAR_EXPRESSION "${patterns}" ENVIRONMENT LC_ALL=C TIMEOUT 120)
endfunction()

function(holdfast_add_clang_compile_fail_test file case regex)
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang" AND NOT MSVC)
    holdfast_add_compile_fail_test(${file} ${case} "${regex}" FLAGS ${ARGN})
  elseif(HOLDFAST_TEST_BUILDS)
    get_filename_component(stem ${file} NAME_WE)
    holdfast_add_skipped_test(compile_fail.${stem}.${case} "only Clang has this warning")
  endif()
endfunction()
