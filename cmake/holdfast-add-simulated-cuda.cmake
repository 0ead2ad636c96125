# holdfast_add_simulated_cuda(<target>)
#
# Builds <holdfast/testing/simulated_cuda.hpp> into a shared library with the file name and SONAME of NVIDIA's driver:
# libcuda.so.1, or nvcuda.dll on Windows. The library gets a folder of its own, $<TARGET_FILE_DIR:target>, so that no
# program finds it by accident.
function(holdfast_add_simulated_cuda target)
  _holdfast_add_simulated_library(${target} holdfast/testing/simulated_cuda.hpp cuda nvcuda)
endfunction()

# This function is not for users. It builds one header into a library that has the name of one of NVIDIA's.
function(_holdfast_add_simulated_library target header posix_name windows_name)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}")
  file(CONFIGURE OUTPUT "${folder}/${posix_name}.cpp" CONTENT "#include <${header}>\n")
  add_library(${target} SHARED "${folder}/${posix_name}.cpp")
  target_link_libraries(${target} PRIVATE holdfast::holdfast)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${folder}" RUNTIME_OUTPUT_DIRECTORY "${folder}" CXX_VISIBILITY_PRESET hidden
    # macOS matches a loaded library by this name.
    BUILD_WITH_INSTALL_NAME_DIR ON INSTALL_NAME_DIR "" MACOSX_RPATH OFF)
  if(WIN32)
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${windows_name})
    target_link_options(${target} PRIVATE $<$<BOOL:${MINGW}>:-static>)
  else()
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${posix_name} SUFFIX .so.1)
  endif()
endfunction()
