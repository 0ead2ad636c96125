#!/usr/bin/env bash
# way_in.sh <way> <version>: builds and runs consumer/ outside the checkout, getting holdfast that way.
# CONSUMER_CMAKE names the CMake that the consumer uses, to check the oldest supported.
set -euo pipefail
way=$1 version=$2
root=$(cd "$(dirname "$0")/../.." && pwd)
cmake=${CONSUMER_CMAKE:-cmake}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$root/tests/package/consumer" consumer
mkdir holdfast build
cp -r "$root"/{CMakeLists.txt,LICENSE,cmake,gdb,include} holdfast

with_cmake() {
  "$cmake" -S consumer -B build -DWAY="$1" -DFROM="$2"
  "$cmake" --build build
  test -f build/driver/libcuda.so.1 -a -f build/driver/libcuda.so
  env -u LD_LIBRARY_PATH build/with_simulator
  test "$(build/without_simulator || echo $?)" = 3
  LD_LIBRARY_PATH=build/driver build/without_simulator
  "$cmake" --install build --prefix installed
  test "$(find installed -type f)" = installed/bin/program
}

with_flags() {
  "${CXX:-c++}" -std=c++20 consumer/program.cpp -o build/program "$@"
  "${CXX:-c++}" -std=c++20 consumer/plugin.cpp -o build/plugin.so -shared -fPIC "$@"
}

install_and_move() {
  "$cmake" -S holdfast -B holdfast-build
  "$cmake" --install holdfast-build --prefix "$work/prefix"
  mv prefix moved
  cmp holdfast/gdb/holdfast_printers.py moved/share/holdfast/gdb/holdfast_printers.py
  rm -r holdfast holdfast-build
}

case $way in
  fetch_content)
    git -C holdfast init -q -b main
    git -C holdfast add .
    git -C holdfast -c user.name=test -c user.email=test@example.invalid commit -qm test
    with_cmake fetch_content "file://$work/holdfast" ;;
  add_subdirectory) with_cmake add_subdirectory "$work/holdfast" ;;
  find_package) install_and_move; with_cmake find_package "$work/moved" ;;
  cpack)
    "$cmake" -S holdfast -B holdfast-build
    "$cmake" --build holdfast-build --target package
    tar xf "holdfast-build/holdfast-$version.tar.gz"
    rm -r holdfast holdfast-build
    with_cmake find_package "$work/holdfast-$version" ;;
  pkg_config)
    install_and_move
    export PKG_CONFIG_PATH=$work/moved/share/pkgconfig
    read -ra flags <<< "$(pkg-config --cflags --libs "holdfast = $version")"
    with_flags "${flags[@]}" ;;
  include_path) with_flags -I holdfast/include -pthread -ldl ;;
  no_exceptions) with_flags -I holdfast/include -pthread -ldl -fno-exceptions -fno-rtti -O1 -Wall -Wextra -Werror ;;
  *) echo "unknown way: $way" >&2; exit 2 ;;
esac
test "$(build/program build/plugin.so)" = "holdfast $version works"
