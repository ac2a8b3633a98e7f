#!/usr/bin/env bash
# Installs what is missing, then builds PtxOpt into build/. The other scripts source this one.
#
# Arguments are CMake targets; the default is everything. CMAKE_ARGS adds options for CMake.
# LLVM_PREFIX names an MLIR 22 to use. With PTXOPT_KEEP_SYSTEM=1, no system package is installed.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${PTXOPT_BUILD:-$root/build}
deps=$root/.deps

debian_packages=(libmlir-22-dev mlir-22-tools llvm-22-dev llvm-22-tools clang-22 lld-22 libzstd-dev
  zlib1g-dev libedit-dev libcurl4-openssl-dev cmake ninja-build ccache python3)

# Sets `llvm` to a folder that holds MLIR 22, clang and lld, and puts its programs on PATH.
find_toolchain() {
  for llvm in "${LLVM_PREFIX:-}" /usr/lib/llvm-22 "$(llvm-config --prefix 2>/dev/null)"; do
    if [[ -f $llvm/lib/cmake/mlir/MLIRConfig.cmake && -x $llvm/bin/mlir-tblgen &&
      -x $llvm/bin/clang++ && -x $llvm/bin/ld.lld && $("$llvm/bin/llvm-config" --version) == 22.* ]] &&
      PATH=$llvm/bin:$PATH type cmake ninja lit &>/dev/null; then
      export PATH=$llvm/bin:$llvm/libexec/llvm:$PATH
      return
    fi
  done
  return 1
}

install_debian_packages() {
  local log as_root=(env DEBIAN_FRONTEND=noninteractive)
  [[ ! ${PTXOPT_KEEP_SYSTEM:-} ]] && type apt-get &>/dev/null || return
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  echo "Installing $*" >&2
  # One unreachable source should not stop the others from being used.
  "${as_root[@]}" apt-get update -qq || true
  # apt explains a conflict on standard output, and not at all with -qq.
  log=$("${as_root[@]}" apt-get install -q -y --no-install-recommends "$@" 2>&1) && return
  echo "$log" >&2
  return 1
}

set_up() {
  find_toolchain && return
  install_debian_packages "${debian_packages[@]}" && find_toolchain && return
  echo "Found no MLIR 22 with clang, lld, CMake, Ninja and lit. Install them, and set LLVM_PREFIX" \
    "to MLIR's folder. Debian's packages are: ${debian_packages[*]}" >&2
  return 1
}

build_targets() {
  set_up
  # With these, ccache can cache the files that use the precompiled header.
  export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
  if [[ ! -f $build/build.ninja || ${CMAKE_ARGS:-} ]]; then
    # shellcheck disable=SC2086
    cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$llvm" \
      -DCMAKE_C_COMPILER="$llvm/bin/clang" -DCMAKE_CXX_COMPILER="$llvm/bin/clang++" \
      -DCMAKE_CXX_COMPILER_LAUNCHER="$(type -P ccache || true)" \
      -DCMAKE_CXX_FLAGS="-Xclang -fno-pch-timestamp ${CXXFLAGS:-}" \
      -DCMAKE_{EXE,SHARED,MODULE}_LINKER_FLAGS="-fuse-ld=lld ${LDFLAGS:-}" ${CMAKE_ARGS:-} >&2
  fi
  ninja -C "$build" "$@" >&2
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
  build_targets "$@"
fi
