#!/bin/bash
# Usage: both-ways.sh TEST FOLDER
# Each part of TEST is the body of a kernel in which `(RIGHT|WRONG)` offers two
# texts. Runs the right one, which must pass, and the wrong one, which must fail.
set -eu
rm -rf "$2"
split-file --no-leading-lines "$1" "$2"
cd "$2"
echo '{"kernel": "k", "check": {"grid": [1], "block": [64],
       "args": [{"type": "u32", "count": 64}]}}' >k.json

run() {
  {
    echo 'sass.func @k attributes {kernel, parameters = array<i32: 0, 8>, shared_bytes = 256 : i32} {'
    sed -E "s/\(([^()|]*)\|([^()|]*)\)/\\$2/g" "$1"
    echo '}'
  } | ptxopt-translate --emit-cubin -o k.cubin || exit 1
  PTXOPT_SIM_PATIENCE=10000 ptxopt-run --device=sim k.cubin 2>&1
}

for part in $(sed -n 's|^//--- ||p' "$1"); do
  echo "== $part"
  run "$part" 1
  if run "$part" 2; then exit 1; fi
done
