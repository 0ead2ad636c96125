#!/usr/bin/env bash
# ffmpeg.sh <ffmpeg> <the simulated driver's folder>: has an unchanged FFmpeg upload frames and download them again, and
# requires the same frames as without that, and no leak.
set -euo pipefail
ffmpeg=("$1" -hide_banner -loglevel error -nostdin)
log=$(mktemp)
trap 'rm -f "$log"' EXIT

# The width is no multiple of a row's alignment.
frames=(-f lavfi -i testsrc2=size=322x242:rate=25:duration=0.4)
for format in nv12 yuv444p; do
  expected=$("${ffmpeg[@]}" "${frames[@]}" -vf "format=$format" -f framemd5 -)
  for device in 0 1 0,primary_ctx=1 1,primary_ctx=1; do
    found=$(LD_LIBRARY_PATH=$2 HOLDFAST_SIMULATED_CUDA_LEAKS=1 "${ffmpeg[@]}" -init_hw_device "cuda=gpu:$device" \
      -filter_hw_device gpu "${frames[@]}" -vf "format=$format,hwupload,hwdownload,format=$format" -f framemd5 - 2>"$log") || true
    if [[ $found != "$expected" || $(<"$log") != "simulated CUDA driver: 0 leaked, 0 retains of primary contexts left" ]]; then
      echo "$format on device $device: the frames differ, or something leaked" && cat "$log" && exit 1
    fi
  done
done
echo "$(grep -c '^0,' <<<"$expected") frames came back whole each time"
