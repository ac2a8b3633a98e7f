#!/bin/bash
# Compiles PTX by a detour, as a command for the fuzzer and the benchmarks.
#
#   route.sh upstream ARGS...       upstream's general passes, then the pipeline
#   route.sh greedy ARGS...         the pipeline, with its patterns under MLIR's greedy driver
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
greedy)
  passes=$(ptxopt-opt --ptxopt-pipeline=check-allocation --dump-pass-pipeline /dev/null 2>&1 >/dev/null |
    sed -e 1d -e s/greedy=false/greedy=true/)
  ptxopt-translate --import-ptx "$input" | ptxopt-opt --pass-pipeline="$passes" |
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
