#!/usr/bin/env bash
# Usage: scripts/package.sh FOLDER
# Leaves a manylinux wheel and an archive there.
source "$(dirname "$0")/build.sh"

folder=$(realpath -m "${1:?name a folder for the packages}")
build_targets
if [[ ! -x $deps/packaging/bin/auditwheel ]]; then
  python3 -m venv "$deps/packaging"
  "$deps/packaging/bin/pip" install -q auditwheel patchelf
fi
export PATH=$deps/packaging/bin:$PATH

work=$build/packaging
rm -rf "$work" "$root/build-python"
cpack --config "$build/CPackConfig.cmake" -B "$work" >/dev/null
PTXOPT_BUILD=$build pip wheel -q --no-deps -w "$work" "$root"
# This fails if anything in the wheel needs a newer glibc or C++ library.
auditwheel repair --plat manylinux_2_34_x86_64 --only-plat -w "$folder" "$work"/*.whl 2>"$work/log" ||
  { cat "$work/log" >&2 && false; }
cp "$work"/PtxOpt-*.tar.gz "$folder"
