#!/bin/bash
# Usage: run-forms.sh COMPILER [PATTERN OF KERNELS TO SKIP], in the folder that forms.py wrote.
# forms.sha256 holds the results of ptxas 13.0 -O0 on an H100 or H200, and
# forms-simulated.sha256 its results on the simulator.
set -eu
for kernel in *.ptx; do
  name=${kernel%.ptx}
  [[ $name =~ ^(${2:-})$ ]] || ptxopt-run --device=sim --compiler="$1" --save="$name" "$kernel"
done
sha256sum --check --ignore-missing "$(dirname "$0")"/forms*.sha256
