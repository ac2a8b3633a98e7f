#!/bin/sh
# Builds the client `runtime` with nvcc and PtxOpt, and runs it on the GPU.
check=$(dirname "$0")/clients/check.py
"$check" build runtime && "$check" run runtime
