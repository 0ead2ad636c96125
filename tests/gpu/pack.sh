#!/usr/bin/env bash
# pack.sh <folder> <program>...: fills the folder with run.sh, the programs, and the libraries that they link, but for the
# C library's. It fails if that comes to 50 MB.
set -euo pipefail
folder=$1
shift
rm -rf "$folder"
mkdir -p "$folder/lib"
cp "$(dirname "$0")/run.sh" "$@" "$folder"
strip "$folder"/gpu_*
ldd "$@" | sed -n 's|^\s*\(\S*\) => \(/.*\) (0x.*|\1 \2|p' | sort -u | while read -r name file; do
  [[ $name =~ ^lib(c|m|dl|rt|pthread)\.so ]] || cp -L "$file" "$folder/lib/$name"
done
size=$(du -sm "$folder" | cut -f1)
echo "$folder has $size MB"
((size < 50))
