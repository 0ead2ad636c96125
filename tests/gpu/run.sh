#!/bin/sh
# Runs the programs beside it on the machine's GPU, in under eight minutes, and writes results.txt in the current folder.
# It fails if any of them does. The machine's C library must be as new as the one that they were built with.
#
#   run.sh                        on NVIDIA's driver
#   run.sh --simulated <folder>   on the simulated driver in that folder, where it was built
set -u
here=$(cd "$(dirname "$0")" && pwd)
results=$PWD/results.txt
LD_LIBRARY_PATH=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export LD_LIBRARY_PATH
case $#,${1:-} in
  0,) driver=gpu && export HOLDFAST_TEST_GPU=1 ;;
  2,--simulated) driver=simulated && LD_LIBRARY_PATH=$2:$LD_LIBRARY_PATH ;;
  *) echo "usage: $0 [--simulated <folder>]" >&2 && exit 2 ;;
esac

status=0
verdict() { echo "== $1" | tee -a "$results"; }

# step <name> <seconds> <argument>...
step() {
  name=$1 limit=$2
  shift 2
  printf '\n== %s\n' "$name" >>"$results"
  if timeout -k 2 "$limit" "$here/gpu_$name" "$@" >>"$results" 2>&1; then
    verdict "$name passed"
  else
    verdict "$name FAILED with status $?"
    status=1
  fi
}

{
  echo "holdfast on the $driver driver, $(date -u '+%Y-%m-%d %H:%M'), $(nproc) cores, $(uname -sm)"
  grep -m1 'model name' /proc/cpuinfo
  [ $driver = gpu ] && timeout 10 nvidia-smi --query-gpu=name,driver_version --format=csv,noheader
} >"$results" 2>&1

step conformance 80 --gtest_brief=1
step decoding 20 --$driver
if [ $driver = simulated ]; then
  verdict "kernel SKIPPED: the simulated driver runs none"
elif [ -e "$here/gpu_kernel" ]; then
  step kernel 20 --gpu
else
  verdict "kernel SKIPPED: the folder was built without nvcc"
fi
# Five rounds keep it within its time on a machine with some hundreds of cores.
export HOLDFAST_BENCH_ROUNDS="${HOLDFAST_BENCH_ROUNDS:-5}"
step benchmarks 330
echo "The results are in $results"
exit $status
