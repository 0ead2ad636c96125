#!/usr/bin/env bash
# check.sh [headers] [programs] [plugins]: checks that what worked with the last release works with this checkout.
#
#   headers   Every public header of the release still exists.
#   programs  The release's examples, tests and manual compile against today's headers and CMake package, and pass.
#   plugins   Plugins built with the release's headers work in today's host, and today's work in the release's host.
#
# With no argument it checks all three. The release comes from git history. Where that is missing, the script says so
# and exits with 77, which is not a pass. exceptions.toml lists what is changed in the release's tests, and why.
# It needs Linux, Ninja, Python 3.11 and what the test preset needs, and it builds in build/release.
set -euo pipefail
cd "$(dirname "$0")/../.."
release=a315b524d18023806d236fec33770af9ad862648
root=$(pwd -P)
work=$root/build/release
jobs=$(nproc)

skip() {
  echo "SKIPPED: nothing was checked against the release ${release:0:7}, because $1." >&2
  exit 77
}

refuse() {
  echo "$1" >&2
  exit 1
}

build() { cmake --build "$@" --parallel "$jobs" | { grep -v '^\[[0-9]*/[0-9]*\] ' || true; }; }

# configure_released_tests <build folder> <the holdfast to build them with>
configure_released_tests() {
  cmake -S "$work/source" -B "$1" -G Ninja --log-level=WARNING -DHOLDFAST_UNDER_TEST="$2" >/dev/null
}

check_headers() {
  local header missing=()
  while read -r header; do
    [[ -f $header ]] || missing+=("$header")
  done < <(cd "$work/original" && find include -type f -not -path '*/detail/*')
  ((${#missing[@]} == 0)) || refuse "These public headers of the release are gone: ${missing[*]}"
}

check_programs() {
  configure_released_tests "$work/todays_headers" "$root"
  build "$work/todays_headers"
  # The files of the compile-fail tests must compile as they stand. The cases that must not compile are left out: no
  # working program depends on them, and the wording of their errors may change.
  ctest --test-dir "$work/todays_headers" --parallel "$jobs" --output-on-failure --no-tests=error \
    --exclude-regex '^compile_fail[.][a-z]+[.][A-Z]' | grep -vE '^ +Start +[0-9]+:|\. +Passed +[0-9.]+ sec$'
}

# run_host <build folder of the host> <build folder of the plugins>
run_host() {
  local mixed=$work/mixed_plugins plugin
  # The host stops at its first failure, because later tests would wait for a plugin that never loads.
  local host=(timeout --foreground 120 env HOLDFAST_TEST_LIBRARY_FOLDER="$mixed" "$1/tests/plugins/test_plugins"
    --gtest_brief=1 --gtest_fail_fast --gtest_filter='Plugins.*:BadPlugins.*:ReadOnlyFolder.*')
  rm -rf "$mixed"
  mkdir "$mixed"
  # A host that ignored the folder, or a filter that matched no test, would pass without loading the other side's code.
  ! "${host[@]}" &>/dev/null || refuse "The host in $1 passes without any plugins."

  find "$1/tests/plugins/libraries" -name '*.so' -exec cp {} "$mixed" ';'
  # The guest plugin is not exchanged. It shares cells, pools and registries with its host, and for that the manual
  # requires the same release on both sides. The remaining libraries include no holdfast header.
  for plugin in codec_1 codec_2 plain_3; do
    cp "$(find "$2/tests/plugins/libraries" -name "$plugin.so" -print -quit)" "$mixed"
  done
  "${host[@]}"
}

check_plugins() {
  local today=$root/build/test released=$work/released_headers
  if [[ ! -x $today/tests/plugins/test_plugins ]]; then
    today=$work/todays_tests
    cmake -S . -B "$today" -G Ninja --log-level=WARNING -DHOLDFAST_BUILD_TESTS=ON >/dev/null
  fi
  build "$today" --target test_plugins
  configure_released_tests "$released" "$work/original"
  build "$released" --target test_plugins

  echo "The release's plugins in today's host:"
  run_host "$today" "$released"
  echo "Today's plugins in the release's host:"
  run_host "$released" "$today"
}

(($# > 0)) || set -- headers programs plugins
for check in "$@"; do
  declare -F "check_$check" >/dev/null || refuse "usage: tests/release/check.sh [headers] [programs] [plugins]"
done

[[ -e .git ]] || skip "this is a source archive, which has no git history"
# Any other failure of git is an error here, and not a reason to skip.
shallow=$(git rev-parse --is-shallow-repository)
if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
  [[ $shallow = false ]] || skip "this clone is shallow; git fetch --unshallow gets the release"
  skip "this repository's history does not have that commit"
fi
git archive "$release" | tests/release/extract.py "$work"

for check in "$@"; do
  start=$SECONDS
  echo "== release $check"
  "check_$check"
  echo "== release $check passed in $((SECONDS - start)) s"
done
