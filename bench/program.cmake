# Adds the benchmark program that is named by ${bench_program}, with its rivals and no workload yet.
set(bench ${CMAKE_CURRENT_LIST_DIR})
set(BENCHMARK_ENABLE_TESTING OFF)
set(BENCHMARK_ENABLE_INSTALL OFF)
holdfast_require(benchmark benchmark
  https://github.com/google/benchmark/archive/refs/tags/v1.9.1.tar.gz
  32131c08ee31eeff2c8968d7e874f3cb648034377dfc32a4c377fa8796d84981 libbenchmark-dev)

# One program, so that the repetitions of all rivals interleave.
add_executable(${bench_program} ${bench}/main.cpp ${bench}/tables.cpp ${bench}/support/allocations.cpp)
target_include_directories(${bench_program} PRIVATE ${bench})
target_link_libraries(${bench_program} PRIVATE holdfast_development benchmark::benchmark)
# Google Benchmark's macros use __COUNTER__, which Clang 22 calls an extension. Version 19 is the first with this option.
# A later -Wpedantic would turn the warning on again, so that is named here, and CMake drops the repeat.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 19)
  target_compile_options(${bench_program} PRIVATE -Wpedantic -Wno-c2y-extensions)
endif()
include(${bench}/peers.cmake)

# Google Benchmark wants a unit from 1.8 on, and refuses one before.
get_target_property(benchmark_is_installed benchmark::benchmark IMPORTED)
set(min_time 0.04s)
if(benchmark_is_installed)
  find_package(benchmark QUIET)
  if(benchmark_VERSION VERSION_LESS 1.8)
    set(min_time 0.04)
  endif()
endif()
set_property(SOURCE ${bench}/main.cpp APPEND PROPERTY COMPILE_DEFINITIONS "HOLDFAST_BENCH_MIN_TIME=\"${min_time}\"")
