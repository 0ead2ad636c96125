target_sources(holdfast_bench PRIVATE lookup.cpp create.cpp write.cpp growth.cpp)
