# The headers, a CMake package, a pkg-config file and a CPack archive. All work after the prefix has moved.
# The library has no binaries, so its package files go under share/ and suit every architecture.

# Not GNUInstallDirs, which would put its variables in a consumer's cache. Values that are set still count.
set(include_folder include)
set(data_folder share)
if(CMAKE_INSTALL_INCLUDEDIR)
  set(include_folder "${CMAKE_INSTALL_INCLUDEDIR}")
endif()
if(CMAKE_INSTALL_DATADIR)
  set(data_folder "${CMAKE_INSTALL_DATADIR}")
endif()
set(package_folder "${data_folder}/cmake/holdfast")

install(DIRECTORY include/holdfast DESTINATION "${include_folder}")
install(FILES LICENSE DESTINATION "${data_folder}/doc/holdfast")
install(FILES gdb/holdfast_printers.py DESTINATION "${data_folder}/holdfast/gdb")
install(TARGETS holdfast EXPORT holdfast-targets INCLUDES DESTINATION "${include_folder}")
install(EXPORT holdfast-targets NAMESPACE holdfast:: DESTINATION "${package_folder}")

# A break between releases stops few programs, and the changelog gives its step.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(holdfast-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/holdfast-config.cmake cmake/holdfast-add-plugin.cmake cmake/holdfast-add-simulated-cuda.cmake
              "${PROJECT_BINARY_DIR}/holdfast-config-version.cmake" DESTINATION "${package_folder}")

cmake_path(ABSOLUTE_PATH include_folder BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" OUTPUT_VARIABLE pc_includes)
cmake_path(ABSOLUTE_PATH data_folder BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" OUTPUT_VARIABLE pc_data)
cmake_path(RELATIVE_PATH pc_includes BASE_DIRECTORY "${pc_data}/pkgconfig")
set(pc_libraries "-pthread")
if(WIN32)
  string(APPEND pc_libraries " -lsynchronization")
elseif(CMAKE_DL_LIBS)
  string(APPEND pc_libraries " -l${CMAKE_DL_LIBS}")
endif()
configure_file(cmake/holdfast.pc.in holdfast.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/holdfast.pc" DESTINATION "${data_folder}/pkgconfig")

if(holdfast_is_top_level)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME "holdfast-${PROJECT_VERSION}")
  set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
  set(CPACK_SOURCE_IGNORE_FILES "/[.]git/" "/build/")
  include(CPack)
endif()
