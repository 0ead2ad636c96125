# Settings and helpers for holdfast's own tests, examples and benchmarks. Users of the library never see them.

if(NOT CMAKE_CXX_STANDARD)
  set(CMAKE_CXX_STANDARD 20)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(HOLDFAST_WERROR "Treat warnings in holdfast's own programs as errors" OFF)

add_library(holdfast_development INTERFACE)
target_link_libraries(holdfast_development INTERFACE holdfast::holdfast)
if(MSVC)
  target_compile_options(holdfast_development INTERFACE /W4 /utf-8 /bigobj $<$<BOOL:${HOLDFAST_WERROR}>:/WX>)
else()
  target_compile_options(holdfast_development INTERFACE
    -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${HOLDFAST_WERROR}>:-Werror> $<$<BOOL:${MINGW}>:-Wa,-mbig-obj>)
  # GCC spends a fifth of its time on these programs collecting garbage, unless it may first grow to about 800 MB.
  target_compile_options(holdfast_development INTERFACE
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=393216>)
endif()

option(HOLDFAST_COVERAGE "Add the target coverage, which needs GCC and Python" OFF)
if(HOLDFAST_COVERAGE)
  add_compile_options(--coverage -fprofile-update=atomic)
  add_link_options(--coverage)
  add_custom_target(coverage USES_TERMINAL
    COMMAND ${CMAKE_CTEST_COMMAND} --output-on-failure --parallel 2
    COMMAND ${PROJECT_SOURCE_DIR}/tests/coverage.py ${PROJECT_BINARY_DIR})
endif()

# holdfast_add_example(<name> <source>... [ARGS <argument>...]) builds example_<name>, and runs it as a test.
function(holdfast_add_example name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ARGS")
  add_executable(example_${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(example_${name} PRIVATE holdfast_development)
  add_test(NAME example.${name} COMMAND example_${name} ${arg_ARGS})
  set_tests_properties(example.${name} PROPERTIES TIMEOUT 120 SKIP_RETURN_CODE 77)
endfunction()

# holdfast_add_skipped_test(<name> <reason>) stands for a test that cannot be built here, so that it shows as skipped.
function(holdfast_add_skipped_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: ")
endfunction()

# Makes a dependency's targets available: from the system if it is there, else from a pinned release, whose
# archive must have the given SHA-256 hash.
# FETCHCONTENT_SOURCE_DIR_<NAME> builds it from local sources, as cross builds must.
function(holdfast_require name package url sha256 debian_package)
  string(TOUPPER ${name} upper_name)
  if(NOT FETCHCONTENT_SOURCE_DIR_${upper_name})
    find_package(${package} QUIET)
    if(${package}_FOUND)
      return()
    endif()
    # FetchContent's own failure would not say what to install.
    set(archive "${PROJECT_BINARY_DIR}/downloads/${name}.tar.gz")
    if(NOT EXISTS "${archive}")
      file(DOWNLOAD ${url} "${archive}.part" STATUS outcome INACTIVITY_TIMEOUT 30 TLS_VERIFY ON)
      list(POP_FRONT outcome code)
      if(NOT code EQUAL 0)
        message(FATAL_ERROR "${package} is not installed, and downloading ${url} failed: ${outcome}. "
                            "Install it (on Debian and Ubuntu: apt install ${debian_package}) and run again.")
      endif()
      file(RENAME "${archive}.part" "${archive}")
    endif()
    # An archive from an earlier run is checked too. A wrong one is deleted, so that the next run downloads it again.
    file(SHA256 "${archive}" actual)
    if(NOT actual STREQUAL sha256)
      file(REMOVE "${archive}")
      message(FATAL_ERROR "The archive from ${url} has the SHA-256 hash ${actual}, but ${sha256} was expected. "
                          "It was deleted without being unpacked. Run again to download it again, or install "
                          "${package} (on Debian and Ubuntu: apt install ${debian_package}).")
    endif()
  endif()
  if(POLICY CMP0135)
    cmake_policy(SET CMP0135 NEW)
  endif()
  include(FetchContent)
  FetchContent_Declare(${name} URL "${PROJECT_BINARY_DIR}/downloads/${name}.tar.gz")
  FetchContent_MakeAvailable(${name})
endfunction()

# holdfast_asio and holdfast_boost_asio exist where those libraries are installed. Only holdfast's own programs use them.
option(HOLDFAST_USE_ASIO "Build the tests, example and benchmark that need Asio, where it is installed" ON)
function(holdfast_find_asio name header)
  string(TOUPPER HOLDFAST_${name}_INCLUDE folder)
  if(HOLDFAST_USE_ASIO)
    find_path(${folder} ${header})
  endif()
  if(HOLDFAST_USE_ASIO AND ${folder})
    add_library(holdfast_${name} INTERFACE)
    target_include_directories(holdfast_${name} SYSTEM INTERFACE ${${folder}})
    target_link_libraries(holdfast_${name} INTERFACE $<$<BOOL:${WIN32}>:ws2_32> $<$<BOOL:${WIN32}>:mswsock>)
    # Asio 1.22 does not know that recent versions of Clang have coroutines.
    target_compile_definitions(holdfast_${name} INTERFACE
      "$<$<CXX_COMPILER_ID:Clang>:ASIO_HAS_CO_AWAIT=1;ASIO_HAS_STD_COROUTINE=1>")
    # Asio has fences, which GCC warns that ThreadSanitizer does not see.
    target_compile_options(holdfast_${name} INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
  endif()
endfunction()
holdfast_find_asio(asio asio/experimental/awaitable_operators.hpp)
holdfast_find_asio(boost_asio boost/asio/experimental/awaitable_operators.hpp)
