#!/bin/bash
# Builds a program with nvcc and ptxopt-as as its ptxas, in four ways, and runs it on the GPU.
# It uses printf, assert, malloc, managed variables, recursion and virtual calls.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
cuda=$(dirname "$(dirname "$(realpath "$(command -v nvcc)")")")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
ln -s "$root/build/bin/ptxopt-as" "$work/ptxas"

cd "$root/test/Target/Cubin/Inputs/nvcc"
for options in "" "-G" "-rdc=true library.cu" "-G -rdc=true library.cu"; do
  # Its profile would put nvcc's own ptxas first.
  # shellcheck disable=SC2086
  PATH=$work:$PATH:$cuda/bin:$cuda/nvvm/bin CICC_PATH=$cuda/nvvm/bin nvcc --dont-use-profile \
    -ldir "$cuda/nvvm/libdevice" -I"$cuda/include" -I"$cuda/include/cccl" -L"$cuda/lib64" -L"$cuda/lib" \
    -gencode arch=compute_90,code=sm_90 $options main.cu -o "$work/program"
  "$work/program" 2>/dev/null | diff - expected.txt
  echo "right: nvcc $options"
done
