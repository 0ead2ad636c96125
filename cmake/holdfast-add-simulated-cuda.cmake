# holdfast_add_simulated_cuda(<target>)
#
# Builds <holdfast/testing/simulated_cuda.hpp> into a shared library with the file name and SONAME of NVIDIA's driver:
# libcuda.so.1, or nvcuda.dll on Windows. The library gets a folder of its own, $<TARGET_FILE_DIR:target>, so that no
# program finds it by accident. A program gets it by linking the target, or by having that folder on its search path.
function(holdfast_add_simulated_cuda target)
  _holdfast_add_simulated_library(${target} holdfast/testing/simulated_cuda.hpp cuda nvcuda)
endfunction()

# This function is not for users. It builds one header into a library that has the name of one of NVIDIA's.
function(_holdfast_add_simulated_library target header posix_name windows_name)
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    message(FATAL_ERROR "The simulated CUDA driver is written in C++. Call enable_language(CXX) before adding ${target}.")
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}")
  file(CONFIGURE OUTPUT "${folder}/${posix_name}.cpp" CONTENT "#include <${header}>\n")
  add_library(${target} SHARED "${folder}/${posix_name}.cpp")
  target_link_libraries(${target} PRIVATE holdfast::holdfast)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${folder}" RUNTIME_OUTPUT_DIRECTORY "${folder}" CXX_VISIBILITY_PRESET hidden
    # macOS matches a loaded library by this name.
    BUILD_WITH_INSTALL_NAME_DIR ON INSTALL_NAME_DIR "" MACOSX_RPATH OFF)
  # A project's defaults for one configuration must neither rename the library nor put it beside other programs.
  foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
    string(TOUPPER "${configuration}" configuration)
    foreach(property ${configuration}_POSTFIX LIBRARY_OUTPUT_DIRECTORY_${configuration}
                     RUNTIME_OUTPUT_DIRECTORY_${configuration})
      set_property(TARGET ${target} PROPERTY ${property})
    endforeach()
  endforeach()
  if(WIN32)
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${windows_name})
    target_link_options(${target} PRIVATE $<$<BOOL:${MINGW}>:-static>)
  else()
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${posix_name} SUFFIX .so.1)
    # This is the name that -lcuda looks for.
    add_custom_command(TARGET ${target} POST_BUILD VERBATIM COMMAND "${CMAKE_COMMAND}" -E create_symlink
                       "$<TARGET_FILE_NAME:${target}>" "$<TARGET_FILE_DIR:${target}>/lib${posix_name}.so")
  endif()
  if(NOT WIN32 AND NOT APPLE)
    # A program that reaches the driver only through holdfast names none of its symbols. The linker would then drop the
    # library, and the program could open a real driver instead.
    target_link_options(${target} INTERFACE "LINKER:--push-state,--no-as-needed,$<TARGET_FILE:${target}>,--pop-state")
  endif()
endfunction()
