#!/usr/bin/env bash
# Builds PtxOpt and runs its tests, which need no GPU. Arguments go to lit: --filter=Target/PTX
source "$(dirname "$0")/build.sh"

build_targets
lit -sv --show-unsupported "$build/test" "$@"
