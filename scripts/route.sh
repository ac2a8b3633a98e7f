#!/bin/bash
# Compiles PTX by a detour, as a command for the fuzzer and the benchmarks.
#
#   route.sh upstream ARGS...       upstream's general passes, then the pipeline
#   route.sh export TOOL ARGS...    the optimized ptx dialect, as PTX for TOOL
#
# ARGS end in `IN.ptx -o OUT.cubin`. Only TOOL reads the others.
set -euo pipefail
input=${*: -3:1} output=${*: -1}

case $1 in
upstream)
  ptxopt-translate --import-ptx "$input" |
    ptxopt-opt --inline --canonicalize --sccp --cse --ptxopt-pipeline |
    ptxopt-translate --emit-cubin -o "$output"
  ;;
export)
  exported=$(mktemp --suffix=.ptx)
  trap 'rm -f "$exported"' EXIT
  ptxopt-translate --import-ptx "$input" | ptxopt-opt --ptxopt-ptx-pipeline |
    ptxopt-translate --export-ptx -o "$exported"
  "${@:2:$#-4}" "$exported" -o "$output"
  ;;
*)
  echo "route.sh: no route is named '$1'" >&2
  exit 2
  ;;
esac
