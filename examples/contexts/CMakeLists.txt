add_library(holdfast_example_gpu STATIC gpu.cpp)
target_include_directories(holdfast_example_gpu PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(holdfast_example_gpu PUBLIC holdfast_driver_client PRIVATE holdfast_development)

holdfast_add_example(multi_stream_decoding multi_stream_decoding.cpp ARGS --simulated)
target_link_libraries(example_multi_stream_decoding PRIVATE holdfast_example_gpu)

include(find_egl.cmake)
if(holdfast_why_no_egl)
  holdfast_add_skipped_test(example.egl_rendering "${holdfast_why_no_egl}")
else()
  holdfast_add_example(egl_rendering egl_rendering.cpp)
  target_link_libraries(example_egl_rendering PRIVATE holdfast_egl)
endif()
