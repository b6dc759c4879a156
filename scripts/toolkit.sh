# shellcheck shell=bash
# Finds a CUDA toolkit, or makes one from NVIDIA's wheels. Needs install.sh.
. scripts/compilers.sh

# These stay at 13.0, because a 13.0 driver takes no newer PTX or CUPTI.
library_wheels=(
    nvidia-cuda-nvcc==13.0.88
    nvidia-cuda-crt==13.0.88
    nvidia-nvvm==13.0.88
    nvidia-cuda-runtime==13.0.96
    nvidia-cuda-cupti==13.0.85
    nvidia-nvtx==13.0.85
)
wheels=(
    "${library_wheels[@]}"
    nvidia-cuda-cccl==13.0.85
    nvidia-cublas==13.1.0.3
    nvidia-cufft==12.0.0.61
    nvidia-nvjitlink==13.0.88
)

# It need not match the toolkit: this one reads the code of CUDA 12 and 13.
cuobjdump_wheel=nvidia-cuda-cuobjdump==13.5.76

# has_tracing_headers NVCC ROOT: distributions package CUPTI and NVTX apart from the compiler.
has_tracing_headers() {
    "$1" -E -x cu -I"$2/extras/CUPTI/include" -include cupti.h -include nvtx3/nvToolsExt.h \
        /dev/null >/dev/null
}

# Prints the root of this nvcc's toolkit, if it can build what the project needs. nvcc is asked
# for its root because the one on PATH may be a wrapper.
working_root() {
    local nvcc root probe=cmake/probe/toolkit.cu
    nvcc=$(command -v "$1") && nvcc=$(realpath "$nvcc") || return
    nvcc=$(usable_nvcc "$nvcc" build/probe/nvcc 2>>build/probe/toolkit.log) || return
    "$nvcc" "$probe" -lcublas -lcufft -o build/probe/toolkit >>build/probe/toolkit.log 2>&1 || return
    root=$(realpath "$("$nvcc" --dryrun "$probe" 2>&1 | sed -n 's/^#\$ TOP=//p')") || return
    has_tracing_headers "$nvcc" "$root" 2>>build/probe/toolkit.log && echo "$root"
}

installed_toolkit() {
    local nvcc
    for nvcc in ${CUDA_HOME:+"$CUDA_HOME/bin/nvcc"} nvcc /usr/local/cuda/bin/nvcc; do
        working_root "$nvcc" && return
    done
    return 1
}

# glibc 2.42 added rsqrt, as noexcept, and CUDA 13.0's declaration must agree with it.
suit_newer_libc() {
    local hosts
    mapfile -t hosts < <(host_compilers)
    if printf '#include <math.h>\nusing ::rsqrt;\n' |
        "${hosts[0]}" -x c++ -fsyntax-only - 2>/dev/null; then
        sed -i -E 's/( rsqrtf?\((double|float) x\));/\1 noexcept;/' "$1/include/crt/math_functions.h"
    fi
}

# adapt_toolkit FOLDER: makes unpacked wheels work as a toolkit.
adapt_toolkit() {
    local library
    # Wheels cannot hold links, and nvcc, the linker and CMake look for these.
    ln -sfn lib "$1/lib64"
    for library in "$1"/lib/lib*.so.*; do
        ln -sf "${library##*/}" "${library%.so.*}.so"
    done
    suit_newer_libc "$1"
}

# make_toolkit FOLDER
make_toolkit() {
    local wheel
    for wheel in "${wheels[@]}"; do
        unpack_cuda_wheel "$wheel" "$1"
    done
    adapt_toolkit "$1"
}

# Puts it where build/smlane looks for it.
fetch_cuobjdump() {
    # shellcheck disable=SC2154 # from install.sh
    unpack_cuda_wheel "$cuobjdump_wheel" "$deps/cuobjdump"
}
