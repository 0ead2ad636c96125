# Stand-ins for NVIDIA's two libraries, with their file names and SONAMEs, in a folder that no search path names.
# A program links them, calls simulator::load(), or is run with that folder on LD_LIBRARY_PATH.
holdfast_add_simulated_cuda(holdfast_simulated_cuda)
_holdfast_add_simulated_library(holdfast_simulated_nvcuvid holdfast/testing/detail/video.hpp nvcuvid nvcuvid)
target_link_libraries(holdfast_simulated_cuda PRIVATE holdfast_development)
target_link_libraries(holdfast_simulated_nvcuvid PRIVATE holdfast_development holdfast_simulated_cuda)
set_target_properties(holdfast_simulated_cuda holdfast_simulated_nvcuvid PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulated_driver
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulated_driver)

add_library(holdfast_link_both MODULE link_both.cpp)
target_link_libraries(holdfast_link_both PRIVATE holdfast_simulated_cuda holdfast_simulated_nvcuvid)

# What tests, examples and benchmarks link: simulator.hpp and driver_calls.hpp.
add_library(holdfast_driver_client STATIC client.cpp)
target_include_directories(holdfast_driver_client PUBLIC ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(holdfast_driver_client PRIVATE holdfast_development)
target_compile_definitions(holdfast_driver_client PRIVATE
  "SIMULATED_CUDA=u8\"$<TARGET_FILE:holdfast_simulated_cuda>\""
  "SIMULATED_NVCUVID=u8\"$<TARGET_FILE:holdfast_simulated_nvcuvid>\""
  "LINK_BOTH=u8\"$<TARGET_FILE:holdfast_link_both>\"")
add_dependencies(holdfast_driver_client holdfast_link_both)
