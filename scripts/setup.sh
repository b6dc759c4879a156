#!/bin/bash
# setup.sh [--tools] [CMAKE_ARGUMENT]...: installs whatever the build lacks, then configures build/.
# --tools leaves out the benchmark, the examples and the tests, and the downloads that they need.
set -euo pipefail
cd -P "$(dirname "$0")/.."
. scripts/install.sh
. scripts/toolkit.sh

# nvcc, linker options and library search paths each split at some of these.
case $PWD in *[[:space:],:\;\#\$\"\'\`\\]*)
    die "cannot build in '$PWD': move it to a path without spaces, quotes or any of , : ; # \$ \\"
esac

# The compiler that CMake will take: an argument's, the one that it remembers, or CC.
remembered=$(sed -n 's/^CMAKE_C_COMPILER:[A-Z]*=//p' build/CMakeCache.txt 2>/dev/null) || true
given=$(printf '%s\n' "$@" | sed -nE 's/^(-D)?CMAKE_C_COMPILER(:[A-Z]+)?=//p' | tail -n 1)
export CC=${given:-${remembered:-${CC:-cc}}}
# Not installed here, since most distributions' packages of these two are too old.
check_c_compiler "$CC" "${remembered:+, after make clean}"
check_cmake

rm -rf build/probe
mkdir -p build/probe

# Tells these options, which a full set-up takes back, from the same ones chosen by the user.
narrowed=build/narrowed
tools_only=false
scope=()
size='1.3 GB'
if [ "${1-}" = --tools ]; then
    shift
    tools_only=true
    scope=(-DSMLANE_BENCH=OFF -DSMLANE_TESTS=OFF)
    wheels=("${library_wheels[@]}")
    size='0.3 GB'
    touch $narrowed
elif [ -e $narrowed ]; then
    scope=(-USMLANE_BENCH -USMLANE_TESTS)
fi

cmake_args=("$@")
links() { echo 'int main() {}' | $CC -include stdio.h -x c - -o build/probe/program; }
has_library() { cmake -S cmake/probe -B build/probe/cmake "${cmake_args[@]}" -DLIBRARY="$1"; }

need libc6-dev links
need libjansson-dev has_library jansson
need libcmocka-dev has_library cmocka
if ! toolkit=$(installed_toolkit); then
    need_host_compiler
    [ -e "$deps/cuda/wheels/${wheels[-1]}" ] || need_venv
fi
install_missing

# No toolkit passes its probe without a host compiler, so look again.
if [ -z "$toolkit" ] && ! toolkit=$(installed_toolkit); then
    toolkit=$deps/cuda
    [ ! -s build/probe/toolkit.log ] || say "build/probe/toolkit.log says why nvcc was passed over"
    say "found no working CUDA toolkit 13.0+ with cuBLAS, cuFFT, CUPTI and NVTX: using" \
        "NVIDIA's wheels in build/deps/cuda ($size)"
    make_toolkit "$toolkit"
fi

# Only `smlane occupancy FILE` runs it, so a machine with no network still builds.
has cuobjdump || has "$toolkit/bin/cuobjdump" || (fetch_cuobjdump) ||
    say "going on without cuobjdump: smlane occupancy will read only cubins and build logs"

cmake -S . -B build -DCUDAToolkit_ROOT="$toolkit" "${scope[@]}" "$@"
$tools_only || rm -f $narrowed
