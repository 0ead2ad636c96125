#!/bin/sh
# Fuzzes the checks and readers that run before a library is opened.
#
#   tests/fuzz/run.sh [seconds]      (default 30; needs g++, clang++-19, its runtime libraries and llvm-symbolizer-19)
#
# An input that fails is saved in the current folder as crash-*.
set -eu

seconds=${1:-30}
case $seconds in
  '' | *[!0-9]* | 0*) echo "usage: $0 [seconds, at least 1]" >&2 && exit 2 ;;
esac
# Without it, a report has only addresses.
ASAN_SYMBOLIZER_PATH=$(readlink -f "$(command -v llvm-symbolizer-19)") || { echo "llvm-symbolizer-19 is missing" >&2 && exit 1; }
export ASAN_SYMBOLIZER_PATH
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/seeds"

clang++-19 -std=c++20 -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -I"$here/../../include" "$here/library_check.cpp" -o "$work/fuzzer"

# The seeds are real libraries, as small as the linkers make them.
cat >"$work/seed.cpp" <<'END'
#include <holdfast/detail/plugins/format/note_writer.hpp>
using namespace holdfast::detail::plugin_abi;
HOLDFAST_DETAIL_NOTE constexpr auto first = make_note<8>(interface_note, 32, "a/1", "stdc+");
HOLDFAST_DETAIL_NOTE constexpr auto second = make_metadata_note<8, 10>("requires", "a.so, b.so");
HOLDFAST_DETAIL_NOTE constexpr auto third = make_note<20>(signature_note, 32, "a/1", "(int32, & object)");
inline int unique_in_gcc = 1;
int* use_of_it = &unique_in_gcc;
extern "C" { HOLDFAST_DETAIL_EXPORT const void* holdfast_plugin_descriptor = &first; }
END
seed() {
  name=$1
  shift
  "$@" -std=c++20 -I"$here/../../include" -shared -nostdlib "$work/seed.cpp" -o "$work/seeds/$name"
}
small_elf="-fPIC -Wl,-z,noseparate-code,-z,norelro"
seed native.so clang++-19 $small_elf
seed old-hash.so clang++-19 $small_elf -Wl,--hash-style=sysv,-soname,old-hash.so
seed unique.so g++ $small_elf '-Wl,-rpath,$ORIGIN/../lib'
objcopy -O binary --only-section=.note.holdfast "$work/seeds/native.so" "$work/seeds/notes"
# The standard library's headers may be missing for 32 bits.
echo 'int value; int* holdfast_plugin_descriptor = &value;' |
  clang++-19 -m32 $small_elf -shared -nostdlib -x c++ - -o "$work/seeds/32-bit.so" 2>/dev/null ||
  echo "No 32-bit linker: no 32-bit ELF seed."
seed plugin.dll x86_64-w64-mingw32-g++-posix -Wl,-e,0 2>/dev/null || echo "No MinGW: no PE seed."

# No Mach-O linker is assumed: an ARM64 bundle with one empty segment, alone and inside a universal file.
{
  printf '\317\372\355\376\14\0\0\1\0\0\0\0\10\0\0\0\1\0\0\0\110\0\0\0\0\0\0\0\0\0\0\0\31\0\0\0\110\0\0\0'
  head -c 64 /dev/zero
} >"$work/seeds/thin.dylib"
{
  printf '\312\376\272\276\0\0\0\1\1\0\0\14\0\0\0\0\0\0\0\34\0\0\0\150\0\0\0\0'
  cat "$work/seeds/thin.dylib"
} >"$work/seeds/universal.dylib"

"$work/fuzzer" -max_total_time="$seconds" -timeout=5 -use_value_profile=1 -verbosity=0 -print_final_stats=1 "$work/seeds"
