# The target gpu_folder puts all that should run on a GPU into <build>/gpu_folder, with run.sh, for a machine that has
# Linux and NVIDIA's driver and nothing else.
holdfast_require(googletest GTest
  https://github.com/google/googletest/archive/refs/tags/v1.15.2.tar.gz
  7b42b4d6ed48810c5362c265a17faebe90dc2373c885e5216439d37927f02926 libgtest-dev)
set(tests ${PROJECT_SOURCE_DIR}/tests)
set(examples ${PROJECT_SOURCE_DIR}/examples/contexts)

add_executable(gpu_conformance ${tests}/contexts/conformance_test.cpp ${tests}/support/main.cpp)
target_include_directories(gpu_conformance PRIVATE ${tests} ${PROJECT_SOURCE_DIR}/bench)
target_link_libraries(gpu_conformance PRIVATE GTest::gtest)
target_compile_options(gpu_conformance PRIVATE -O0)
add_executable(gpu_decoding ${examples}/multi_stream_decoding.cpp ${examples}/gpu.cpp)

set(bench_program gpu_benchmarks)
include(${PROJECT_SOURCE_DIR}/bench/program.cmake)
target_sources(gpu_benchmarks PRIVATE guard_cost.cpp ${bench}/locks/throughput.cpp ${bench}/cell/read.cpp)

foreach(program gpu_conformance gpu_decoding gpu_benchmarks)
  target_link_libraries(${program} PRIVATE holdfast_development holdfast_driver_client)
  list(APPEND programs $<TARGET_FILE:${program}>)
endforeach()

# Without nvcc there is no kernel, and run.sh says so.
find_package(CUDAToolkit 12 QUIET)
if(CUDAToolkit_NVCC_EXECUTABLE)
  set(kernel ${CMAKE_CURRENT_BINARY_DIR}/gpu_kernel)
  add_custom_command(OUTPUT ${kernel} DEPENDS ${tests}/contexts/beside_the_runtime.cu DEPFILE ${kernel}.d VERBATIM
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -I${PROJECT_SOURCE_DIR}/include -MD -MF ${kernel}.d
            ${tests}/contexts/beside_the_runtime.cu -o ${kernel})
endif()

add_custom_target(gpu_folder ALL DEPENDS ${kernel} VERBATIM
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pack.sh ${PROJECT_BINARY_DIR}/gpu_folder ${programs} ${kernel})
add_dependencies(gpu_folder gpu_conformance gpu_decoding gpu_benchmarks)

add_test(NAME gpu.all COMMAND ${PROJECT_BINARY_DIR}/gpu_folder/run.sh)
set_tests_properties(gpu.all PROPERTIES TIMEOUT 600)
