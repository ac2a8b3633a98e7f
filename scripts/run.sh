#!/usr/bin/env bash
# Builds PtxOpt and compiles a PTX file: scripts/run.sh [FILE.ptx [OPTIONS...]]
#
# The cubin goes to the current folder. With no file, compiles an example and runs it on the
# simulator.
source "$(dirname "$0")/build.sh"

if (($#)); then
  build_targets ptxopt-as
  name=$(basename "$1")
  exec "$build/bin/ptxopt-as" -v -o "${name%.*}.cubin" "$@"
fi

build_targets ptxopt-as ptxopt-run
"$build/bin/ptxopt-as" -v -arch=sm_90 "$root/examples/saxpy.ptx" -o "$build/saxpy.cubin"
"$build/bin/ptxopt-run" --device=sim "$build/saxpy.cubin" "$root/examples/saxpy.json"
