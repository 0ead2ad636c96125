target_sources(holdfast_bench PRIVATE throughput.cpp waiting.cpp crowd.cpp cost.cpp monitor.cpp)
