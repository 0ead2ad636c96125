# The tests copy these libraries from this one folder, as <name><extension>.
set(folder ${CMAKE_CURRENT_BINARY_DIR}/libraries/$<CONFIG>)

holdfast_add_test(plugins bad_files_test.cpp builtin_test.cpp callbacks_test.cpp collect_test.cpp copies_test.cpp
                  deployment_test.cpp directory_test.cpp old_versions_test.cpp
                  foreign_test.cpp format_test.cpp guest_test.cpp inspect_test.cpp load_test.cpp needs_test.cpp
                  paths_test.cpp races_test.cpp reload_test.cpp sharing_test.cpp sync_test.cpp)
target_compile_definitions(test_plugins PRIVATE
  LIBRARY_FOLDER="${folder}" LIBRARY_EXTENSION="${CMAKE_SHARED_MODULE_SUFFIX}"
  HELPER_FILE="$<TARGET_FILE_NAME:plugin_test_helper>" EMULATED=$<BOOL:${CMAKE_CROSSCOMPILING}>)

# HOW is holdfast_add_plugin, linkable for a SHARED one of those, or the type of a plain library with default visibility.
function(add_test_library name how source)
  set(target plugin_test_${name})
  if(how STREQUAL "holdfast_add_plugin")
    holdfast_add_plugin(${target} libraries/${source})
  elseif(how STREQUAL "linkable")
    holdfast_add_plugin(${target} SHARED libraries/${source})
  else()
    add_library(${target} ${how} libraries/${source})
  endif()
  target_link_libraries(${target} PRIVATE holdfast_development)
  target_compile_definitions(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${folder} RUNTIME_OUTPUT_DIRECTORY ${folder})
  add_dependencies(test_plugins ${target})
endfunction()

add_test_library(codec_1 holdfast_add_plugin codec.cpp BUILD=1)
add_test_library(codec_2 MODULE codec.cpp BUILD=2)
target_compile_options(plugin_test_codec_2 PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
add_test_library(plain_3 MODULE codec.cpp BUILD=3)
add_test_library(guest holdfast_add_plugin guest.cpp)
# Tests copy and hash it thousands of times, and most of it is its table of symbols.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CXX_FLAGS MATCHES "(^| )-g")
  target_link_options(plugin_test_guest PRIVATE -s)
endif()

add_test_library(version_1 MODULE version_1.cpp)
add_test_library(version_2 MODULE version_1.cpp VERSION=2)
add_test_library(other_standard_library MODULE version_1.cpp OTHER_STANDARD_LIBRARY)

add_test_library(helper SHARED helper.cpp)
set_target_properties(plugin_test_helper PROPERTIES WINDOWS_EXPORT_ALL_SYMBOLS ON)
# Otherwise it is bound to the gcov state of the first plugin that links it, and keeps that one mapped.
target_link_options(plugin_test_helper PRIVATE $<$<BOOL:${HOLDFAST_COVERAGE}>:LINKER:--exclude-libs,libgcov.a>)
add_test_library(dependent holdfast_add_plugin version_1.cpp NEEDS_HELPER)
target_link_libraries(plugin_test_dependent PRIVATE plugin_test_helper)
# Without the build folder in its search path, it finds the helper beside itself or not at all.
set_target_properties(plugin_test_dependent PROPERTIES BUILD_WITH_INSTALL_RPATH ON)

add_test_library(foreign MODULE foreign.cpp)
add_test_library(odd_names holdfast_add_plugin odd_names.cpp)

# The probes differ only in answer.cpp, which includes no header and so costs little.
add_library(plugin_probe_objects OBJECT libraries/probe.cpp libraries/probe_second_file.cpp)
target_link_libraries(plugin_probe_objects PRIVATE holdfast_development)
target_compile_options(plugin_probe_objects PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
set_target_properties(plugin_probe_objects PROPERTIES
                      POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
function(add_probe name how)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "LINKS")
  add_test_library(${name} ${how} answer.cpp ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(plugin_test_${name} PRIVATE plugin_probe_objects ${arg_LINKS})
  set_target_properties(plugin_test_${name} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
endfunction()
add_probe(probe holdfast_add_plugin)
add_probe(helped holdfast_add_plugin HAS_WEAK_FUNCTION CALLS=helper_build LINKS plugin_test_helper)

# Two plugins in the test program itself. The second comes through another static library.
foreach(number 1 2)
  holdfast_add_plugin(plugin_test_builtin_${number} STATIC libraries/builtin.cpp)
  target_compile_definitions(plugin_test_builtin_${number} PRIVATE NUMBER=${number})
endforeach()
add_library(plugin_test_carrier STATIC libraries/answer.cpp)
target_link_libraries(plugin_test_carrier PRIVATE plugin_test_builtin_2)
target_link_libraries(test_plugins PRIVATE plugin_test_builtin_1 plugin_test_carrier)

# Only ELF has sonames, and only its linkers leave a symbol unresolved.
if(UNIX AND NOT APPLE)
  add_test_library(unresolved MODULE version_1.cpp NEEDS_HELPER)
  add_probe(base linkable DEFINES_COUNT)
  add_probe(linking holdfast_add_plugin CALLS=base_count LINKS plugin_test_base)
  add_probe(unlinked holdfast_add_plugin CALLS=base_count)
  add_test_library(middle SHARED answer.cpp CALLS=base_count probe_answer=middle_count)
  target_link_libraries(plugin_test_middle PRIVATE plugin_test_base)
  set_target_properties(plugin_test_middle PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  add_probe(climbing holdfast_add_plugin CALLS=helper_build LINKS plugin_test_helper)
  set_target_properties(plugin_test_climbing PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  add_probe(constant MODULE INLINE_CONSTANT)
  add_probe(far holdfast_add_plugin CALLS=middle_count LINKS plugin_test_middle)
endif()

include(toolchain.cmake)

add_executable(plugin_host_without_exceptions without_exceptions.cpp)
target_link_libraries(plugin_host_without_exceptions PRIVATE holdfast_development)
target_compile_options(plugin_host_without_exceptions PRIVATE
  "$<IF:$<CXX_COMPILER_ID:MSVC>,/EHs-c-;/GR-,-fno-exceptions;-fno-rtti>")
add_dependencies(plugin_host_without_exceptions plugin_test_codec_1 plugin_test_codec_2)
add_test(NAME plugins.HostWithoutExceptionsSurvivesEveryRefusal
         COMMAND plugin_host_without_exceptions $<TARGET_FILE:plugin_test_codec_1> $<TARGET_FILE:plugin_test_codec_2>)
set_tests_properties(plugins.HostWithoutExceptionsSurvivesEveryRefusal PROPERTIES TIMEOUT 120)

holdfast_add_compile_fail_test(plugin.cpp MUTABLE_CREATOR
  "callable as const: wrap a mutable one in holdfast::serialized" MSVC "deleted function")
holdfast_add_compile_fail_test(plugin.cpp WRONG_PRODUCT
  "must convert or point to the type of the registry ... return a std::unique_ptr" MSVC "deleted function")
holdfast_add_compile_fail_test(plugin.cpp OVERSIZED_METADATA "may have 65,536 bytes together: split the value")
holdfast_add_compile_fail_test(plugin.cpp COMPUTED_METADATA "must be constants: write string literals")
holdfast_add_compile_fail_test(plugin.cpp COMPUTED_INTERFACE "must be a constant: write a string literal")
holdfast_add_compile_fail_test(plugin.cpp MUTABLE_ADAPTER
  "an adapter ... is callable as const ... without mutable" MSVC "deleted function")
holdfast_add_compile_fail_test(plugin.cpp COPIED_REGISTRAR "cannot be copied: take it by reference"
  MSVC "plugin_registrar ... deleted function")
