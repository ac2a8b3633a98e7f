#!/usr/bin/env bash
# Runs the PTX importer and the cubin reader under libFuzzer, with ASan and UBSan.
#
#   scripts/fuzz-readers.sh SECONDS [FILE.ptx | FILE.cubin]...
#
# The files start the search, along with the tests' PTX and our cubins of it. What each fuzzer has
# learned, and any input that fails, stays in build/fuzz. Needs clang's runtime: libclang-rt-22-dev.
source "$(dirname "$0")/build.sh"
seconds=${1:?Usage: fuzz-readers.sh SECONDS [FILE]...}
assembler=$build/bin/ptxopt-as

build_targets ptxopt-as
# Debian's MLIR is not instrumented, so its allocators must not be poisoned from our side.
export ASAN_OPTIONS=allow_user_poisoning=0:detect_container_overflow=0
build=$build/fuzz
CMAKE_ARGS="-DPTXOPT_FUZZER=ON" build_targets ptxopt-fuzz-import ptxopt-fuzz-cubin

mkdir -p "$build"/{ptx,cubin}
while IFS= read -rd '' file; do
  cp "$file" "$build/${file##*.}"
  [[ $file == *.cubin ]] ||
    "$assembler" -arch=sm_90a "$file" -o "$build/cubin/$(basename "$file").cubin" 2>/dev/null || true
done < <(find "$root/test" "$root/examples" "${@:2}" '(' -name '*.ptx' -o -name '*.cubin' ')' -print0)

cd "$build"
bin/ptxopt-fuzz-import -max_total_time="$seconds" -timeout=20 -max_len=16384 ptx
bin/ptxopt-fuzz-cubin -max_total_time="$seconds" -timeout=20 -max_len=32768 cubin
