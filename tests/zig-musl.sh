#!/usr/bin/env bash
# A C++ compiler for musl. Programs are linked dynamically, since static ones cannot load plugins.
arguments=()
while (($# > 0)); do
  # Zig refuses these options of the linker, or wants them in another form.
  case "$1 ${2:-}" in
    "-Xlinker --push-state" | "-Xlinker --no-as-needed") shift ;;
    "-Xlinker --pop-state") shift && arguments+=(-Wl,--no-whole-archive) ;;
    "-Xlinker --whole-archive") shift && arguments+=(-Wl,--whole-archive) ;;
    "-Xlinker /"* | -Wl,-rpath-link,*) ;;
    *) arguments+=("$1") ;;
  esac
  shift
done
exec "$ZIG" c++ -target x86_64-linux-musl -dynamic -fexperimental-library -fno-sanitize=undefined -g0 \
  -Wno-nullability-completeness "${arguments[@]}"
