# holdfast beside NVIDIA's own headers and compiler. These are tests, not targets, so that a toolkit which does not
# suit the host compiler cannot break the build.
set(includes -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/examples)

# holdfast_add_declarations_test(<name> <folder> <flag>...) compiles declarations.cpp in both include orders.
function(holdfast_add_declarations_test name folder)
  if(MSVC)
    set(flags /std:c++20 /EHsc /Zs /I${folder})
  else()
    # Last, so that a folder such as /usr/include does not displace the compiler's own.
    set(flags -std=c++20 -fsyntax-only -Wall -Wextra -Werror -idirafter ${folder})
  endif()
  set(compile ${CMAKE_CXX_COMPILER} ${flags} ${includes} ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/declarations.cpp)
  add_test(NAME ${name}IncludedFirst COMMAND ${compile})
  add_test(NAME ${name}IncludedLast COMMAND ${compile} -DHOLDFAST_FIRST)
endfunction()

if(CUDAToolkit_FOUND AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_headers)
  holdfast_add_declarations_test(contexts.Declarations.MatchCudaH ${cuda_headers})
else()
  holdfast_test_lacks(contexts.Declarations.MatchCudaH "needs cuda.h, from the CUDA toolkit 12 or later")
endif()

if(NOT CMAKE_CROSSCOMPILING)
  find_path(HOLDFAST_NVCUVID_INCLUDE ffnvcodec/dynlink_cuviddec.h)
endif()
if(HOLDFAST_NVCUVID_INCLUDE)
  holdfast_add_declarations_test(contexts.Declarations.MatchNvcuvid ${HOLDFAST_NVCUVID_INCLUDE} -DNVCUVID)
else()
  holdfast_test_lacks(contexts.Declarations.MatchNvcuvid "needs the nvcuvid header (libffmpeg-nvenc-dev)")
endif()

if(CUDAToolkit_NVCC_EXECUTABLE AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12)
  set(program ${CMAKE_CURRENT_BINARY_DIR}/beside_the_runtime${CMAKE_EXECUTABLE_SUFFIX})
  add_test(NAME contexts.Nvcc.BuildsItBesideTheRuntime
           COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -Werror all-warnings ${includes}
                   ${CMAKE_CURRENT_SOURCE_DIR}/beside_the_runtime.cu -o ${program})
  set_tests_properties(contexts.Nvcc.BuildsItBesideTheRuntime PROPERTIES FIXTURES_SETUP nvcc_program)
  add_test(NAME contexts.Nvcc.ItAgreesWithTheRuntime COMMAND ${program})
  set_tests_properties(contexts.Nvcc.ItAgreesWithTheRuntime PROPERTIES FIXTURES_REQUIRED nvcc_program TIMEOUT 120)
else()
  holdfast_test_lacks(contexts.Nvcc "needs nvcc, from the CUDA toolkit 12 or later")
endif()
