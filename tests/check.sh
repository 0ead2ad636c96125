#!/usr/bin/env bash
# check.sh <check>...: the checks that need more than the test preset does. docs/verification.md lists them, and
# .ci/run shows what to install. Each builds in build/<check>. A check that runs the tests can be limited to some folders
# of tests/, as in windows:locks,cell.
set -euo pipefail
cd "$(dirname "$0")/.."
jobs=$(nproc)
googletest=-DFETCHCONTENT_SOURCE_DIR_GOOGLETEST=${GOOGLETEST_SOURCES:-/usr/src/googletest}
warnings=(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wold-style-cast -Werror)
strict=(-std=c++20 -Iinclude -fsyntax-only "${warnings[@]}")

# Asio and the examples are slow to compile. Only the checks that ask for Asio have it, and EXAMPLES=ON adds the examples.
configure() {
  cmake -S . -B "build/$1" -G Ninja --log-level=WARNING -DHOLDFAST_BUILD_TESTS=ON -DHOLDFAST_TEST_BUILDS=OFF \
    -DHOLDFAST_WERROR=ON -DHOLDFAST_USE_ASIO=OFF -DHOLDFAST_TEST_EXAMPLES="${EXAMPLES:-OFF}" "${@:2}"
}

suite() {
  configure "$@"
  local folder
  for folder in "${folders[@]}"; do
    cmake --build "build/$1" --parallel "$jobs" --target "${folder}all" | { grep -v '^\[[0-9]*/[0-9]*\] ' || true; }
    ctest --test-dir "build/$1/$folder" --parallel "$jobs" --output-on-failure --no-tests=error |
      grep -vE '^ +Start +[0-9]+:|\. +Passed +[0-9.]+ sec$'
  done
}

# The two Asio adapters are one template, so Boost's is left out.
sanitized() {
  suite "$1" -DHOLDFAST_{TEST_TORTURE,USE_ASIO}=ON -DHOLDFAST_BOOST_ASIO_INCLUDE=OFF -DCMAKE_CXX_FLAGS="$2 -g1"
}
check_tsan() { sanitized tsan -fsanitize=thread; }
check_asan() { sanitized asan "-fsanitize=address,undefined -fno-sanitize-recover=all"; }
check_optimised() { suite optimised -DHOLDFAST_TEST_TORTURE=ON -DCMAKE_CXX_FLAGS=-O2; }
check_gcc11() { suite gcc11 -DCMAKE_CXX_COMPILER=g++-11; }

# Programs of another ABI that this machine runs itself. They count as cross builds, so that CMake leaves out the
# machine's own libraries.
other_abi() { suite "$@" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_CROSSCOMPILING_EMULATOR=env "$googletest"; }

# It uses the oldest g++, which saves CI a build. Debian's link to the x86 kernel headers is in a package that conflicts
# with the cross compilers, so their folder is named.
check_x86_32() {
  other_abi x86_32 -DCMAKE_CXX_COMPILER=g++-11 -DCMAKE_C_COMPILER=gcc-11 \
    -DCMAKE_{C,CXX}_FLAGS="-m32 -idirafter /usr/include/x86_64-linux-gnu"
  # Under qemu a folder's offsets have 64 bits, which the plain readdir refuses.
  qemu-i386 build/x86_32/tests/plugins/test_plugins --gtest_brief=1 --gtest_filter='Plugins.*Directory*:Sync.Follows*'
}

check_musl() {
  : "${ZIG:?name the zig program in ZIG}"
  other_abi musl -DCMAKE_CXX_COMPILER="$PWD/tests/zig-musl.sh"
  # Zig has the kernel's headers, which Alpine may lack, so this sees that none is reached.
  tests/zig-musl.sh -std=c++20 -Iinclude -E tests/package/consumer/program.cpp >build/musl/preprocessed.txt
  ! grep -E '^# 1 ".*/(linux|asm)/' build/musl/preprocessed.txt || refuse "holdfast includes a header of the kernel"
}

check_newest() {
  suite newest -DCMAKE_CXX_COMPILER="${NEWEST_CXX:?name the newest g++ in NEWEST_CXX}" -DCMAKE_CXX_STANDARD=23 \
    -DCMAKE_CXX_FLAGS=-O2 "$googletest" -DCMAKE_DISABLE_FIND_PACKAGE_OpenGL=ON
}

check_clang() { suite clang -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_CXX_FLAGS="-stdlib=libc++" "$googletest"; }

# Clang and libc++ on the portable fallback: as near to macOS as Linux gets.
check_portable() {
  suite portable -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_CXX_FLAGS="-stdlib=libc++ -DHOLDFAST_PORTABLE" "$googletest" \
    -DHOLDFAST_TEST_BUILDS=ON
}

check_arm64() {
  suite arm64 -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
    -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CROSSCOMPILING_EMULATOR="$PWD/tests/qemu-aarch64.sh" \
    "$googletest"
}

check_windows() {
  export WINEPREFIX=$PWD/build/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=" LC_ALL=C.UTF-8
  mkdir -p "$WINEPREFIX"
  # A server and services that stay up, and so hold no test's output open.
  wineserver --persistent </dev/null &>/dev/null
  trap 'wineserver --kill' EXIT
  tests/wine.sh wineboot --init </dev/null &>/dev/null
  # MinGW's own linker takes as long over these programs as the compiler does. It still links the libraries.
  suite windows -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_CXX_COMPILER=x86_64-w64-mingw32-g++-posix \
    -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc-posix -DCMAKE_CROSSCOMPILING_EMULATOR="$PWD/tests/wine.sh" \
    "$googletest" -DCMAKE_{SHARED,MODULE}_LINKER_FLAGS=-static -DCMAKE_EXE_LINKER_FLAGS="-static -fuse-ld=lld"
}

# Every header, and a program that uses every family, is compiled for these systems, but not linked or run. EXAMPLES=ON
# adds the examples. Those for Asio, EGL and LADSPA take those libraries' headers from this machine.
check_other_systems() {
  local work=build/other_systems target source examples=()
  [[ ${EXAMPLES:-OFF} = OFF ]] || mapfile -t examples < <(git ls-files 'examples/*.cpp')
  mkdir -p $work/include
  ln -sf /usr/include/{asio,asio.hpp,EGL,GLES2,KHR,ladspa.h} $work/include
  find include -name '*.hpp' -not -name boost_asio.hpp -not -name wait_portable.hpp -printf '#include <%P>\n' |
    sort >$work/every_header.cpp
  for target in aarch64-macos x86_64-freebsd; do
    for source in $work/every_header.cpp tests/package/consumer/program.cpp "${examples[@]}"; do
      echo "-target $target -c $source -o $work/$target.${source//\//.}.o"
    done
  done | xargs -L 1 -P "$jobs" "${ZIG:?name the zig program in ZIG}" c++ -std=c++20 -fexperimental-library -g0 \
    -fno-sanitize=undefined -Wall -Wextra -Werror -Wno-nullability-completeness -Iinclude -Iexamples{,/contexts} \
    -isystem $work/include -DASIO_HAS_{CO_AWAIT,STD_COROUTINE,STD_INVOKE_RESULT}=1 -DGREETING='"Hello"' \
    -D{SIMULATED_CUDA,SIMULATED_NVCUVID,LINK_BOTH}='u8"library"'
}

# Its futex call is unlike that of the other processors. There is no glibc here to run a program with.
check_riscv32() {
  local work=build/riscv32 library
  mkdir -p $work
  for library in gnu musl; do
    "${ZIG:?name the zig program in ZIG}" c++ -target riscv32-linux-$library -std=c++20 -O1 -fno-exceptions -Iinclude \
      -Wall -Werror -Wno-nullability-completeness -c tests/other_systems/timed_wait.cpp -o $work/$library.o
  done
  "$ZIG" cc -target riscv32-linux-musl -O1 $work/musl.o -o $work/timed_wait
  timeout 60 qemu-riscv32 $work/timed_wait
}

check_long_torture() {
  for build in tsan asan optimised; do
    "check_$build"
    "build/$build/tests/torture/torture" 600
  done
}

# The adapters on today's Asio and Boost, and the manual's bridge to folly's cancellation. Each variable is a prefix.
check_frameworks() {
  configure frameworks -DHOLDFAST_USE_ASIO=ON -DHOLDFAST_ASIO_INCLUDE="${ASIO_ROOT:?}/include" \
    -DHOLDFAST_BOOST_ASIO_INCLUDE="${BOOST_ROOT:?}/include" -DHOLDFAST_FOLLY_ROOT="${FOLLY_ROOT:?}"
  local program
  for program in asio boost_asio folly; do
    cmake --build build/frameworks --parallel "$jobs" --target test_$program | { grep -v '^\[[0-9]*/[0-9]*\] ' || true; }
    timeout 120 build/frameworks/tests/async/test_$program --gtest_brief=1
  done
}

check_format() { git ls-files '*.hpp' '*.cpp' '*.cu' | xargs clang-format-19 --dry-run --Werror; }

# Version 22 passes over the system's headers, and so takes less than half the time of 19.
check_tidy() {
  configure tidy -DCMAKE_CXX_COMPILER=clang++-19 \
    -DHOLDFAST_{BUILD_BENCHMARKS,BUILD_MODELS,TEST_TORTURE,TEST_EXAMPLES,USE_ASIO}=ON
  run-clang-tidy-22 -p build/tidy -config-file .clang-tidy -j "$jobs" -quiet -checks=-bugprone-suspicious-include |
    { grep -vE '^(\[ *[0-9]+/[0-9]+\]|[0-9]+ warnings? generated|$)' || true; }
  # Files that only tests compile.
  printf '%s\n' tests/{package/consumer,compile_fail,fuzz,other_systems,release}/*.cpp tests/async/guard_across*.cpp \
    bench/plugins/small_host.cpp tests/gpu/guard_cost.cpp $(git ls-files 'packaging/*.cpp') |
    xargs -P "$jobs" -I{} clang-tidy-22 --quiet {} -- -std=c++20 -Iinclude -Itests -Ibench -Iexamples
}

refuse() {
  echo "$1" >&2
  exit 1
}

check_headers() {
  tests/headers.py g++ -std=c++20 "${warnings[@]}"

  local all='#include <holdfast/holdfast.hpp>' compiler header
  clang++-19 "${strict[@]}" -Wthread-safety tests/package/consumer/program.cpp
  # Some of GCC's warnings come only from its optimiser.
  for compiler in g++ ${NEWEST_CXX:-}; do
    "$compiler" "${strict[@]/-fsyntax-only/-c}" -O2 tests/package/consumer/program.cpp -o /dev/null
  done
  g++-11 -m32 -idirafter /usr/include/x86_64-linux-gnu "${strict[@]}" tests/package/consumer/program.cpp
  clang++-14 "${strict[@]}" tests/package/consumer/program.cpp
  printf '%s\n' "$all" '#include <windows.h>' | x86_64-w64-mingw32-g++-posix "${strict[@]}" -x c++ -
  printf '%s\n' '#include <windows.h>' "$all" | x86_64-w64-mingw32-g++-posix "${strict[@]}" -x c++ -

  for header in $(find include -name '*.hpp' -not -path '*/detail/*' -not -name version.hpp -printf '%P\n'); do
    [[ $(echo "#include <$header>" | g++ -std=c++17 -Iinclude -fsyntax-only -x c++ - 2>&1 | grep -c 'error:') = 1 ]] ||
      refuse "$header does not give exactly one error as C++17"
  done

  local release
  release=v$(sed -nE 's/^#define HOLDFAST_VERSION_M(AJ|IN)OR //p' include/holdfast/version.hpp | paste -sd_)
  ! grep -rnE '^(inline )?namespace (holdfast|v[0-9])' include | grep -vE " $release( |::)|/error.hpp:.*holdfast [{]" ||
    refuse "a namespace is not inside the release's, which is holdfast::inline $release"

  ! grep -rnE '^#.*(_WIN32|__linux__|__APPLE__|__FreeBSD__|_MSC_VER)' include --exclude-dir=platform ||
    refuse "an #if on the system stands outside detail/platform"
  # These rest on std::atomic::wait, which loses wake-ups with MinGW's GCC 12: a test that uses one hangs at random.
  ! git grep -nE '^#include <(barrier|latch|semaphore|stop_token)>' -- ':!*/platform/stop_token.hpp' ':!tests/model' ||
    refuse "use support::latch, or yield in a loop"
}

(($# > 0)) || refuse "usage: tests/check.sh <check>..., from: $(compgen -A function check_ | cut -c7- | xargs)"
for request in "$@"; do
  IFS=: read -r check names <<<"$request"
  declare -F "check_$check" >/dev/null || refuse "no such check: $check"
  folders=()
  for name in ${names//,/ }; do
    [[ -f tests/$name/CMakeLists.txt ]] || refuse "no such folder of tests: $name"
    folders+=("tests/$name/")
  done
  [[ $names ]] || folders=("")
  start=$SECONDS
  echo "== $request"
  ("check_$check")
  echo "== $request passed in $((SECONDS - start)) s"
done
