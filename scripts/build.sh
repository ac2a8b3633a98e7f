#!/usr/bin/env bash
# Installs what is missing, then builds PtxOpt into build/. The other scripts source this one.
#
# Arguments are CMake targets; the default is everything. CMAKE_ARGS adds options for CMake.
# With PTXOPT_KEEP_SYSTEM=1, nothing is installed outside this folder.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${PTXOPT_BUILD:-$root/build}
deps=$root/.deps

debian_packages=(libmlir-22-dev mlir-22-tools llvm-22-dev llvm-22-tools clang-22 lld-22 libzstd-dev
  zlib1g-dev libedit-dev libcurl4-openssl-dev cmake ninja-build ccache python3)
conda_packages=(mlir=22 llvmdev=22 llvm-tools=22 clangxx=22 lld=22 lit zlib zstd-static
  'sysroot_linux-64>=2.28' cmake ninja ccache python)

# Sets `llvm` to a folder that holds MLIR 22, clang and lld, and puts its programs on PATH.
find_toolchain() {
  for llvm in "${LLVM_PREFIX:-}" /usr/lib/llvm-22 "$(llvm-config --prefix 2>/dev/null)" "$deps/conda"; do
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
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  [[ ! ${PTXOPT_KEEP_SYSTEM:-} ]] && type apt-get &>/dev/null || return
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  # One unreachable source should not stop the others from being used.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

install_conda_packages() {
  local installer
  installer=$(type -P micromamba mamba conda | head -n 1) || true
  [[ $installer ]] &&
    "$installer" create -q -y -p "$deps/conda" --override-channels -c conda-forge "$@"
}

set_up() {
  find_toolchain && return
  echo "Installing MLIR 22, clang and CMake" >&2
  install_debian_packages "${debian_packages[@]}" && find_toolchain && return
  install_conda_packages "${conda_packages[@]}" && find_toolchain && return
  echo "Could not install MLIR 22. Install micromamba or conda and run this again," \
    "or set LLVM_PREFIX to a folder with MLIR 22, clang and lld." >&2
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
      -DCMAKE_CXX_FLAGS="-Xclang -fno-pch-timestamp" \
      -DCMAKE_{EXE,SHARED,MODULE}_LINKER_FLAGS=-fuse-ld=lld ${CMAKE_ARGS:-} >&2
  fi
  ninja -C "$build" "$@" >&2
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
  build_targets "$@"
fi
