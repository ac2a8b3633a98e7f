#!/bin/bash
# Usage: for-target.sh TARGET COMPILER ARGUMENTS...
# Runs the compiler with the input's `.target`, and any `-arch`, changed to TARGET.
set -eu
target=$1 command=("$2" "-arch=$1")
[[ $2 != ptxopt-as ]] || command+=(--experimental-targets)
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
for argument in "${@:3}"; do
  case $argument in
  -arch=*) ;;
  *.ptx)
    sed -E "s/^\.target \w+/.target sm_${target: -2}/" "$argument" >"$folder/in.ptx"
    command+=("$folder/in.ptx")
    ;;
  *) command+=("$argument") ;;
  esac
done
"${command[@]}"
