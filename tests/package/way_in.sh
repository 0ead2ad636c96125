#!/usr/bin/env bash
# way_in.sh <way> <version>: builds and runs consumer/ outside the checkout, getting holdfast that way, with no network.
# CONSUMER_CMAKE names the CMake that the consumer uses, to check the oldest supported.
set -Eeuo pipefail
trap 'echo "way_in.sh:$LINENO: failed: $BASH_COMMAND" >&2' ERR
way=$1 version=$2
root=$(cd "$(dirname "$0")/../.." && pwd)
cmake=${CONSUMER_CMAKE:-cmake}
export CXX=${CXX:-c++}
work=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$root/tests/package/consumer" consumer
# Every way gives the same headers, so only two compile all of the families: one with exceptions, and one without.
[[ $way = find_package || $way = include_path_without_exceptions ]] || mv consumer/small_program.cpp consumer/program.cpp
mkdir holdfast build
cp -r "$root"/{CMakeLists.txt,LICENSE,meson.build,cmake,gdb,include,packaging} holdfast

check_program() { test "$(build/program build/plugin.so)" = "holdfast $version works"; }

# The plugin looks for libraries beside itself, and has no symbol that would stop glibc from unloading it.
check_plugin_settings() {
  readelf --wide --dynamic --dyn-syms build/plugin.so > plugin.txt
  grep -qE 'PATH.*(\[|:)\$ORIGIN(]|:)' plugin.txt
  test -z "$(sed -n /UNIQUE/p plugin.txt)"
}

# configure <WAY> <FROM> <option>...
configure() { "$cmake" -S consumer -B build -DWAY="$1" -DFROM="$2" -DVERSION="$version" "${@:3}"; }

with_cmake() {
  configure "$@"
  "$cmake" --build build
  check_program
  check_plugin_settings
  test -f build/driver/libcuda.so.1 -a -f build/driver/libcuda.so
  env -u LD_LIBRARY_PATH build/with_simulator
  test "$(build/without_simulator || echo $?)" = 3
  LD_LIBRARY_PATH=build/driver build/without_simulator
  "$cmake" --install build --prefix installed
  test "$(find installed -type f)" = installed/bin/program
}

with_flags() {
  "$CXX" -std=c++20 consumer/program.cpp -o build/program "$@"
  "$CXX" -std=c++20 consumer/plugin.cpp -o build/plugin.so -shared -fPIC "$@"
  check_program
}

# pkg_config_flags <folder of holdfast.pc> sets flags. No other folder is searched.
pkg_config_flags() {
  local text
  text=$(PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$1 pkg-config --cflags --libs "holdfast = $version")
  read -ra flags <<< "$text"
}

# Checks that a holdfast.pc leads to the headers, without the cost of compiling the program again.
check_pkg_config() {
  pkg_config_flags "$1"
  "$CXX" -M -x c++ -include holdfast/version.hpp /dev/null "${flags[@]}" > headers.txt
  grep -qF "$work/" headers.txt
}

install_and_move() {
  "$cmake" -S holdfast -B holdfast-build
  "$cmake" --install holdfast-build --prefix "$work/prefix"
  mv prefix moved
  cmp holdfast/gdb/holdfast_printers.py moved/share/holdfast/gdb/holdfast_printers.py
}

# What was installed must not lead back to the sources.
remove_sources() { rm -rf holdfast holdfast-build; }

way_fetch_content() {
  # The repository is new, because the checkout may have no branch called main.
  git -C holdfast init -q -b main
  git -C holdfast add .
  git -C holdfast -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm test
  test "$(grep -c '^```cmake$' "$root/README.md")" = 1
  local snippet
  snippet=$(sed -n '/^```cmake$/,/^```$/{/^```/!p;}' "$root/README.md")
  # Without the placeholder, the snippet would fetch something other than this repository.
  grep -q 'GIT_REPOSITORY /path/to/holdfast' <<< "$snippet"
  echo "${snippet//\/path\/to\/holdfast/"$work/holdfast"}" > snippet.cmake
  with_cmake fetch_content "$work/snippet.cmake"
}

# FetchContent calls add_subdirectory, so that way has compiled everything through it.
way_add_subdirectory() {
  configure add_subdirectory "$work/holdfast"
  "$cmake" --build build --target plugin
  check_plugin_settings
}

way_find_package() {
  install_and_move
  remove_sources
  with_cmake find_package "$work/moved" -DCMAKE_PREFIX_PATH="$work/moved"
}

# An archive that equals an install needs no build of its own.
way_cpack() {
  install_and_move
  "$cmake" --build holdfast-build --target package
  tar xf "holdfast-build/holdfast-$version.tar.gz"
  diff -r moved "holdfast-$version"
}

way_pkg_config() {
  install_and_move
  remove_sources
  pkg_config_flags "$work/moved/share/pkgconfig"
  with_flags "${flags[@]}"
}

way_include_path_without_exceptions() {
  with_flags -I holdfast/include -pthread -ldl -fno-exceptions -fno-rtti -O1 -Wall -Wextra -Werror
}

way_meson() {
  mkdir consumer/subprojects
  mv holdfast consumer/subprojects
  meson setup build consumer --buildtype=plain --wrap-mode=nodownload --prefix=/usr
  meson introspect build --projectinfo > projects.json
  grep -qF "\"version\": \"$version\"" projects.json
  meson compile -C build -j 1
  check_program
  check_plugin_settings
  meson install -C build --destdir "$work/installed"
  test "$(find installed -type f)" = installed/usr/bin/program
}

way_conan() {
  export CONAN_HOME=$work/conan
  conan profile detect
  conan create holdfast/packaging/conan --no-remote -s build_type=Debug
  remove_sources
  # This asks for the profile's build type, Release, so it also shows that one package serves both.
  conan install --requires="holdfast/$version" --no-remote -g CMakeToolchain -g CMakeDeps -g PkgConfigDeps -of generated
  check_pkg_config "$work/generated"
  with_cmake find_package "$CONAN_HOME" -DCMAKE_TOOLCHAIN_FILE="$work/generated/conan_toolchain.cmake"
}

way_vcpkg() {
  export VCPKG_DISABLE_METRICS=1 VCPKG_FORCE_SYSTEM_BINARIES=1
  echo '{"dependencies": ["holdfast"]}' > consumer/vcpkg.json
  # Everything that vcpkg writes goes here, so that no run sees an earlier one's package.
  mkdir downloads
  vcpkg install --x-manifest-root=consumer --overlay-ports="$work/holdfast/packaging/vcpkg" \
    --no-downloads --binarysource=clear --enforce-port-checks --downloads-root="$work/downloads" \
    --x-install-root="$work/vcpkg" --x-buildtrees-root="$work/buildtrees" --x-packages-root="$work/packages"
  remove_sources
  rm -r buildtrees packages
  check_pkg_config "$work"/vcpkg/*/lib/pkgconfig
  check_pkg_config "$work"/vcpkg/*/debug/lib/pkgconfig
  with_cmake find_package "$work/vcpkg" -DCMAKE_TOOLCHAIN_FILE="$VCPKG_ROOT/scripts/buildsystems/vcpkg.cmake" \
    -DVCPKG_INSTALLED_DIR="$work/vcpkg" -DVCPKG_MANIFEST_INSTALL=OFF
}

"way_$way"
