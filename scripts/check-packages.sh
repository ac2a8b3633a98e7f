#!/usr/bin/env bash
# Makes the archive and the wheel, and compiles a kernel with each outside the checkout. The
# front-end guide, with its example project, runs against the archive.
source "$(dirname "$0")/build.sh"

build_targets
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$root/examples/saxpy.ptx" .
"$build/bin/ptxopt-as" saxpy.ptx -o expected.cubin

"$root/scripts/package.sh" .
mkdir archive
tar -xf PtxOpt-*.tar.gz -C archive --strip-components=1
archive/bin/ptxopt-as saxpy.ptx -o - | cmp - expected.cubin
archive/bin/ptxopt-run --device=sim expected.cubin "$root/examples/saxpy.json"
archive/bin/ptxopt-selftest --device=sim --only kernels
cmake -S "$root/examples/library" -B client -G Ninja --log-level=WARNING \
  -DCMAKE_C_COMPILER=clang -DCMAKE_PREFIX_PATH="$scratch/archive" >/dev/null
ninja --quiet -C client
client/compile "$(<saxpy.ptx)" | cmp - expected.cubin

for program in archive/bin/ptxopt-{opt,translate,run,tune} archive/lib/libptxopt*.so; do
  if readelf -d "$program" | grep -E 'NEEDED.*lib(MLIR|LLVM)'; then
    echo "$program would not run on a machine without MLIR" >&2
    exit 1
  fi
done
(cd archive/include && find . -name '*.h' -printf '#include "%P"\n') |
  clang++ -std=c++20 -w -fsyntax-only -Iarchive/include -I"$llvm/include" -xc++ -
cp -r "$root"/{examples,scripts} .
PTXOPT=$scratch/archive LLVM=$llvm PATH=$scratch/archive/bin:$PATH CC=clang CXX=clang++ \
  python3 "$root/test/Examples/Inputs/run_guide.py" "$root/docs/front-ends.md"
"$build/bin/ptxopt-test-threads" 1000 saxpy.ptx "$root/test/Driver/Inputs/mixed.ptx"

python3 -m venv python
python/bin/pip install -q ./ptxopt-*.whl
python/bin/ptxopt-as saxpy.ptx -o - | cmp - expected.cubin
python/bin/ptxopt-run --device=sim expected.cubin "$root/examples/saxpy.json"
python/bin/ptxopt-selftest --device=sim --programs 4
python/bin/ptxopt-exec -- true 2>&1 | grep "loaded no GPU code"
python/bin/python -c 'import importlib.metadata, ptxopt
assert ptxopt.__version__ == importlib.metadata.version("ptxopt")
assert ptxopt.compile(open("saxpy.ptx").read()) == open("expected.cubin", "rb").read()'
echo "The archive and the wheel give the expected cubin"
