add_library(bench_other_module SHARED other_module.cpp)
target_link_libraries(bench_other_module PRIVATE holdfast_development)
set_target_properties(bench_other_module PROPERTIES VISIBILITY_INLINES_HIDDEN ON WINDOWS_EXPORT_ALL_SYMBOLS ON
                                                    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)

target_sources(holdfast_bench PRIVATE throughput.cpp neighbours.cpp waiting.cpp crowd.cpp cost.cpp monitor.cpp conditions.cpp)
target_link_libraries(holdfast_bench PRIVATE bench_other_module)
