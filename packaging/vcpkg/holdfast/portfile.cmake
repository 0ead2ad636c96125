# An overlay port that installs the checkout which it is part of, so it downloads nothing.
get_filename_component(SOURCE_PATH "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(header "${SOURCE_PATH}/include/holdfast/version.hpp")
if(NOT EXISTS "${header}")
  message(FATAL_ERROR "This port works only inside a holdfast checkout. Give vcpkg the checkout's packaging/vcpkg "
                      "folder as an overlay, instead of copying the port.")
endif()

# A manifest cannot read the header, so it repeats the version.
file(STRINGS "${header}" header_version REGEX "^#define HOLDFAST_VERSION_")
list(TRANSFORM header_version REPLACE "^.* " "")
list(JOIN header_version "." header_version)
if(NOT header_version STREQUAL VERSION)
  message(FATAL_ERROR "version.hpp says ${header_version}, but the port's vcpkg.json says ${VERSION}. Make them agree.")
endif()

# There are no binaries, so one configuration serves both.
set(VCPKG_BUILD_TYPE release)
vcpkg_cmake_configure(SOURCE_PATH "${SOURCE_PATH}")
vcpkg_cmake_install()
vcpkg_cmake_config_fixup(CONFIG_PATH share/cmake/holdfast)

# vcpkg wants a pkg-config file that names libraries to be under lib/, once for each configuration.
set(share "${CURRENT_PACKAGES_DIR}/share")
file(READ "${share}/pkgconfig/holdfast.pc" pc)
file(WRITE "${CURRENT_PACKAGES_DIR}/lib/pkgconfig/holdfast.pc" "${pc}")
string(REPLACE "\${pcfiledir}" "\${pcfiledir}/.." pc "${pc}")
file(WRITE "${CURRENT_PACKAGES_DIR}/debug/lib/pkgconfig/holdfast.pc" "${pc}")

file(REMOVE_RECURSE "${share}/doc" "${share}/pkgconfig")
file(INSTALL "${CMAKE_CURRENT_LIST_DIR}/usage" DESTINATION "${share}/${PORT}")
vcpkg_install_copyright(FILE_LIST "${SOURCE_PATH}/LICENSE")
