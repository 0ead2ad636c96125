set(HOLDFAST_NVIDIA_DRIVER "" CACHE FILEPATH "NVIDIA's own libcuda.so.1, for testing how it loads without a GPU")

add_library(contexts_other_module MODULE other_module.cpp)
target_link_libraries(contexts_other_module PRIVATE holdfast_test_support)
target_compile_definitions(contexts_other_module PRIVATE SUPPORT_BUILDING_MODULE)
target_link_options(contexts_other_module PRIVATE $<$<BOOL:${MINGW}>:-static>)
set_target_properties(contexts_other_module PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

holdfast_add_test(contexts backend_test.cpp conformance_test.cpp context_test.cpp failure_test.cpp guard_test.cpp
                  lock_test.cpp modules_test.cpp owned_test.cpp reset_test.cpp simulator_test.cpp)
target_link_libraries(test_contexts PRIVATE holdfast_driver_client)
target_compile_definitions(test_contexts PRIVATE "OTHER_MODULE=u8\"$<TARGET_FILE:contexts_other_module>\"")
add_dependencies(test_contexts contexts_other_module)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_CXX_FLAGS)
  find_program(HOLDFAST_FFMPEG ffmpeg)
endif()
if(HOLDFAST_FFMPEG)
  add_test(NAME contexts.FFmpegsFramesComeBackWholeAndNothingLeaks
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/ffmpeg.sh ${HOLDFAST_FFMPEG} $<TARGET_FILE_DIR:holdfast_simulated_cuda>)
  set_tests_properties(contexts.FFmpegsFramesComeBackWholeAndNothingLeaks PROPERTIES TIMEOUT 120)
else()
  holdfast_test_lacks(contexts.FFmpeg "needs ffmpeg on Linux, and a simulator that is built with no flags of its own")
endif()

include(${PROJECT_SOURCE_DIR}/examples/contexts/find_egl.cmake)
if(holdfast_why_no_egl)
  holdfast_test_lacks(contexts.Egl "${holdfast_why_no_egl}")
else()
  holdfast_add_test(contexts_egl egl_test.cpp)
  target_link_libraries(test_contexts_egl PRIVATE holdfast_egl)
  target_compile_definitions(test_contexts_egl PRIVATE MESA_IS_REQUIRED=$<BOOL:${HOLDFAST_REQUIRE_ALL}>)
endif()

if(NOT CMAKE_CROSSCOMPILING)
  find_package(CUDAToolkit QUIET)
endif()
include(whole_process.cmake)

# The second program gets other names for most functions from cuda.h.
if(CUDAToolkit_FOUND AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12 AND NOT WIN32)
  foreach(streams Legacy PerThread)
    set(program contexts_with_cuda_h_${streams})
    add_executable(${program} with_cuda_h.cpp)
    target_link_libraries(${program} PRIVATE holdfast_development holdfast_simulated_cuda)
    # Last, so that a folder such as /usr/include does not displace the compiler's own.
    list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_headers)
    target_compile_options(${program} PRIVATE -idirafter${cuda_headers})
    add_test(NAME contexts.WithCudaH.${streams}Streams COMMAND ${program})
    set_tests_properties(contexts.WithCudaH.${streams}Streams PROPERTIES TIMEOUT 120
                         ENVIRONMENT LD_LIBRARY_PATH=$<TARGET_FILE_DIR:holdfast_simulated_cuda>)
  endforeach()
  add_test(NAME contexts.WithCudaH.LeaksArePrintedAtExitIfAsked COMMAND contexts_with_cuda_h_Legacy leak)
  set_tests_properties(contexts.WithCudaH.LeaksArePrintedAtExitIfAsked PROPERTIES TIMEOUT 120
    ENVIRONMENT "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:holdfast_simulated_cuda>;HOLDFAST_SIMULATED_CUDA_LEAKS=1"
    PASS_REGULAR_EXPRESSION "1 leaked, 1 retains[^\n]*\ncuMemAlloc made")
  target_compile_definitions(contexts_with_cuda_h_PerThread PRIVATE CUDA_API_PER_THREAD_DEFAULT_STREAM)
else()
  holdfast_test_lacks(contexts.WithCudaH "needs cuda.h, from the CUDA toolkit 12 or later, and a system other than Windows")
endif()

if(HOLDFAST_TEST_BUILDS)
  include(nvidia_headers.cmake)
endif()

foreach(case UNNAMED_GUARD UNNAMED_DEVICE_GUARD UNNAMED_LOCK)
  holdfast_add_compile_fail_test(contexts.cpp ${case} "with no name ends at once: give it a name")
endforeach()
foreach(case TESTED_TEMPORARY_GUARD TESTED_TEMPORARY_LOCK)
  holdfast_add_compile_fail_test(contexts.cpp ${case} "ends before the code that it is for: give it a name"
                                 MSVC "deleted function")
endforeach()
foreach(case MOVED_GUARD MOVED_LOCK)
  holdfast_add_compile_fail_test(contexts.cpp ${case} "cannot be copied or moved out of its scope: keep the"
                                 MSVC "deleted function")
endforeach()
holdfast_add_compile_fail_test(contexts.cpp SEVENTEEN_MUTEXES "at most 16 mutexes: nest several" MSVC "deleted function")
holdfast_add_compile_fail_test(contexts.cpp ORDINAL_FOR_A_CONTEXT "cannot enter this type: pass a context"
                               MSVC "deleted function")
holdfast_add_compile_fail_test(contexts.cpp DELETER_OF_ANOTHER_HANDLE "this type of handle: pass the function"
                               MSVC "deleted function")
holdfast_add_compile_fail_test(contexts.cpp INCOMPLETE_BACKEND "not a context_backend: give it the types")
holdfast_add_compile_fail_test(contexts.cpp MOVE_ONLY_HANDLE "not a resource_handle: use a pointer")
holdfast_add_compile_fail_test(contexts.cpp DELETER_WITH_AN_UNREAD_NUMBER "would be ignored: give the back end check_result")
