#!/usr/bin/env bash
# debugging.sh <gdb or asan> <host> <version 1> <version 2>: crashes each version of a plugin, after a reload and after its
# file was overwritten, and requires the tool to name the function and the line in libraries/crash.cpp.
set -euo pipefail
tool=$1 host=$2
source=$(dirname "$0")/libraries/crash.cpp
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

expect_frame() {
  local line
  line=$(grep -n "// Version $version crashes here" "$source" | cut -d: -f1)
  grep -E "#0 .*crash_in_version_$version.*crash[.]cpp:$line\b" "$work/report" ||
    { cat "$work/report" && echo "$1 does not name line $line of version $version" && exit 1; }
}

debugger=(gdb -nx -batch -iex 'set debuginfod enabled off' -iex 'set disable-randomization off')
for version in 1 2; do
  mkdir "$work/$version"
  run=("$host" "$3" "$4" "$work/$version/crash.so" "$version")
  if [[ $tool = asan ]]; then
    ASAN_OPTIONS=symbolize=1:abort_on_error=0 "${run[@]}" &>"$work/report" || true
    expect_frame AddressSanitizer
  else
    # The system may write no core, or write it elsewhere. gdb's has the same format.
    "${debugger[@]}" -ex run -ex backtrace -ex "generate-core-file $work/core" -ex kill --args "${run[@]}" &>"$work/report" || true
    expect_frame gdb
    "${debugger[@]}" -ex backtrace "$host" "$work/core" &>"$work/report" || true
    expect_frame "gdb, on the core file,"
  fi
done
