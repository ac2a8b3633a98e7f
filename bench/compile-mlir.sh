#!/usr/bin/env bash
# Takes ptxas's command line, but compiles NAME.mlir through --gpu-lower-to-ptxopt-pipeline. NAME.ptx
# stands for the NAME.mlir beside it. With PLUGIN=1, stock mlir-opt does the work.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
build=${PTXOPT_BUILD:-$root/build}
options=()
while (($#)); do
  case $1 in
    -o) output=$2 && shift ;;
    *.mlir | *.ptx) input=${1%.*}.mlir ;;
    *) options+=("$1") ;;
  esac
  shift
done

opt=("$build/bin/ptxopt-opt")
[[ ${PLUGIN:-} ]] && opt=(mlir-opt --load-dialect-plugin="$build/lib/PtxOptPlugin.so")
"${opt[@]}" "$input" --pass-pipeline="builtin.module(gpu-lower-to-ptxopt-pipeline{
  kernel-bare-ptr-calling-convention=1 ptxas-cmd-options='${options[*]}'})" |
  python3 "$root/scripts/extract_cubin.py" >"$output"
