holdfast_add_plugin(bench_reader_plugin reader_plugin.cpp)
target_link_libraries(bench_reader_plugin PRIVATE holdfast_development)

target_sources(holdfast_bench PRIVATE plugins_bench.cpp)
target_compile_definitions(holdfast_bench PRIVATE READER_PLUGIN="$<TARGET_FILE:bench_reader_plugin>")
add_dependencies(holdfast_bench bench_reader_plugin)

# The rivals there are the system's own calls.
if(UNIX)
  holdfast_add_plugin(bench_named_plugin named_plugin.cpp)
  target_link_libraries(bench_named_plugin PRIVATE holdfast_development)
  target_sources(holdfast_bench PRIVATE folder_bench.cpp)
  target_compile_definitions(holdfast_bench PRIVATE NAMED_PLUGIN="$<TARGET_FILE:bench_named_plugin>")
  add_dependencies(holdfast_bench bench_named_plugin)
endif()
