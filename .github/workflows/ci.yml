# The commonest checks, and the systems that .ci/run cannot reach.
name: ci

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: cmake --workflow --preset demo
      - run: cmake --workflow --preset test

  sanitizers:
    strategy:
      fail-fast: false
      matrix:
        check: [tsan, asan]
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y ninja-build libgtest-dev libasio-dev
      # The sanitizers' runtimes cannot lay out their memory under the kernel's widest address randomisation.
      - run: sudo sysctl vm.mmap_rnd_bits=28
      - run: EXAMPLES=ON tests/check.sh ${{ matrix.check }}
