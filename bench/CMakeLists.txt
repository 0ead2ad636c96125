# Each folder adds its sources.
set(bench_program holdfast_bench)
include(program.cmake)

add_custom_target(run_bench USES_TERMINAL COMMAND holdfast_bench --benchmark_out=${PROJECT_BINARY_DIR}/results.json)

add_subdirectory(locks)
add_subdirectory(async)
add_subdirectory(cell)
add_subdirectory(registry)
add_subdirectory(plugins)
add_subdirectory(contexts)
