#!/usr/bin/env bash
# Usage: scripts/package.sh FOLDER
# Leaves a manylinux wheel and an archive there.
source "$(dirname "$0")/build.sh"

folder=$(realpath -m "${1:?name a folder for the packages}")
set_up
"$root/scripts/build-optimized.sh"
if [[ ! -x $deps/packaging/bin/auditwheel ]]; then
  python3 -m venv "$deps/packaging"
  "$deps/packaging/bin/pip" install -q auditwheel patchelf
fi
export PATH=$deps/packaging/bin:$PATH

work=$build/packaging
rm -rf "$work" "$root/build-python"
name=PtxOpt-$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")-Linux
cmake --install "$build" --prefix "$work/$name" --strip >/dev/null
for binary in bin/ptxopt-as lib/libptxopt.so; do
  strip "$build/optimized/$binary" -o "$work/$name/$binary"
done
PTXOPT_BUILD=$build PTXOPT_BINARIES=$work/$name pip wheel -q --no-deps -w "$work" "$root"
# This fails if anything in the wheel needs a newer glibc or C++ library.
auditwheel repair --plat manylinux_2_34_x86_64 --only-plat -w "$folder" "$work"/*.whl 2>"$work/log" ||
  { cat "$work/log" >&2 && false; }
tar -czf "$folder/$name.tar.gz" -C "$work" --owner=0 --group=0 "$name"
