# The tests that depend on the linker, the debugger or a sanitizer's runtime.
if(MSVC OR APPLE)
  return()
endif()

# A probe from which the tools have taken all that they can. This runs for Windows too, whose format differs.
if(HOLDFAST_TEST_BUILDS OR MINGW)
  add_test_library(lean holdfast_add_plugin answer.cpp)
  target_sources(plugin_test_lean PRIVATE libraries/probe.cpp libraries/probe_second_file.cpp)
  # Not holdfast_development: MinGW's link-time optimiser cannot read the big objects that it asks for.
  set_target_properties(plugin_test_lean PROPERTIES LINK_LIBRARIES holdfast::holdfast)
  # Clang's link-time optimisation needs a linker of its own version, which may not be installed.
  set(lean -O2 -ffunction-sections -fdata-sections $<$<CXX_COMPILER_ID:GNU>:-flto=auto>)
  target_compile_options(plugin_test_lean PRIVATE ${lean})
  target_link_options(plugin_test_lean PRIVATE ${lean} LINKER:--gc-sections)
  target_compile_options(plugin_test_builtin_1 PRIVATE ${lean})
  target_compile_options(plugin_test_builtin_2 PRIVATE ${lean})
  add_custom_command(TARGET plugin_test_lean POST_BUILD COMMAND ${CMAKE_STRIP} --strip-all $<TARGET_FILE:plugin_test_lean>)
endif()

if(NOT HOLDFAST_TEST_BUILDS OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR CMAKE_CROSSCOMPILING)
  return()
endif()

enable_language(C)
foreach(number 1 2)
  add_library(plugin_archive_${number} STATIC libraries/namesake.c)
  target_compile_definitions(plugin_archive_${number} PRIVATE NAME=from_archive VALUE=${number}0)
  set_target_properties(plugin_archive_${number} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  add_probe(namesake_${number} holdfast_add_plugin CALLS_NAMESAKES NAME=from_c_file VALUE=${number}
            LINKS plugin_archive_${number})
  target_sources(plugin_test_namesake_${number} PRIVATE libraries/namesake.c)
endforeach()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  add_probe(parallel holdfast_add_plugin PARALLEL)
  target_compile_options(plugin_test_parallel PRIVATE -fopenmp)
  target_link_options(plugin_test_parallel PRIVATE -fopenmp)
endif()

add_library(plugin_crashing_host_objects OBJECT crashing_host.cpp)
target_link_libraries(plugin_crashing_host_objects PRIVATE holdfast_development)

# add_debugging_test(<tool> <test name> <flag>...) builds a host and two versions of a plugin for debugging.sh.
function(add_debugging_test tool name)
  add_executable(plugin_${tool}_host)
  target_link_libraries(plugin_${tool}_host PRIVATE plugin_crashing_host_objects holdfast_development)
  target_link_options(plugin_${tool}_host PRIVATE ${ARGN})
  foreach(version 1 2)
    set(plugin plugin_${tool}_crash_${version})
    holdfast_add_plugin(${plugin} libraries/crash.cpp)
    target_link_libraries(${plugin} PRIVATE plugin_probe_objects holdfast_development)
    target_compile_definitions(${plugin} PRIVATE VERSION=${version})
    target_compile_options(${plugin} PRIVATE -g -O0 ${ARGN})
    target_link_options(${plugin} PRIVATE ${ARGN})
  endforeach()
  add_test(NAME plugins.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/debugging.sh ${tool} $<TARGET_FILE:plugin_${tool}_host>
           $<TARGET_FILE:plugin_${tool}_crash_1> $<TARGET_FILE:plugin_${tool}_crash_2>)
  set_tests_properties(plugins.${name} PROPERTIES TIMEOUT 120)
endfunction()

find_program(HOLDFAST_GDB gdb)
if(HOLDFAST_GDB)
  add_debugging_test(gdb GdbNamesTheVersionThatCrashedLiveAndInACore)
else()
  holdfast_test_lacks(plugins.GdbNamesTheVersionThatCrashedLiveAndInACore "gdb is not installed")
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  add_debugging_test(asan AddressSanitizerNamesTheVersionThatCrashed -fsanitize=address)
else()
  holdfast_add_skipped_test(plugins.AddressSanitizerNamesTheVersionThatCrashed
                            "it needs GCC, whose runtime has a symbolizer built in, and no other sanitizer")
endif()
