#!/usr/bin/env bash
# Makes the archive and the wheel, and compiles a kernel with each outside the checkout.
source "$(dirname "$0")/build.sh"

build_targets
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$root/examples/saxpy.ptx" .
"$build/bin/ptxopt-as" saxpy.ptx -o expected.cubin

cpack --config "$build/CPackConfig.cmake" -B . >/dev/null
mkdir archive
tar -xf PtxOpt-*.tar.gz -C archive --strip-components=1
archive/bin/ptxopt-as saxpy.ptx -o - | cmp - expected.cubin
archive/bin/ptxopt-run --device=sim expected.cubin "$root/examples/saxpy.json"
cmake -S "$root/examples/library" -B client -G Ninja --log-level=WARNING \
  -DCMAKE_C_COMPILER=clang -DCMAKE_PREFIX_PATH="$scratch/archive" >/dev/null
ninja --quiet -C client
client/compile "$(<saxpy.ptx)" | cmp - expected.cubin

python3 -m venv python
PTXOPT_BUILD=$build python/bin/pip wheel -q "$root"
python/bin/pip install -q ./ptxopt-*.whl
python/bin/ptxopt-as saxpy.ptx -o - | cmp - expected.cubin
python/bin/python -c 'import ptxopt
assert ptxopt.compile(open("saxpy.ptx").read()) == open("expected.cubin", "rb").read()'
echo "The archive and the wheel give the expected cubin"
