#!/usr/bin/env bash
# compare_with_listplugins.sh <listplugins> <example_audio_effects> <LADSPA folder> <folder for copies>: requires the
# example to list the libraries and effects that LADSPA's own tool does.
set -euo pipefail
expected=$(LADSPA_PATH=$3 "$1" | sort)
found=$("$2" "$3" "$4" 2>/dev/null | sort)
diff <(echo "$expected") <(echo "$found")
echo "$(grep -c ':$' <<<"$found") libraries and $(grep -c ')$' <<<"$found") effects, as listplugins has them."
