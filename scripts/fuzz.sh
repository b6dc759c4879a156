#!/bin/bash
# fuzz.sh [FOLDER]: runs libFuzzer on each parser, from a fixed seed. Needs a built tree.
# SEED=N takes another seed, LONGER=N makes N times the runs, and ONLY=NAME picks one row below.
set -euo pipefail
cd -P "$(dirname "$0")/.."
. scripts/install.sh
. scripts/compilers.sh
. scripts/instrument.sh

# The inputs' name, the fuzzer, and the number of runs.
rows=(
    'trace trace 15000'
    'spool spool 10000'
    'layout layout 50000'
    'log kernels 25000'
    'cubin kernels 50000'
    'container kernels 10000'
    'cuobjdump cuobjdump 10000'
    'profile profile 50000'
    'result result 15000'
    'values values 100000'
    'setting setting 30000'
    'environment environment 50000'
)

# fuzz INPUTS FUZZER RUNS
fuzz() {
    local place=$folder/runs/$1 runs=$(($3 * ${LONGER:-1}))
    mkdir -p "$place/found"
    if env -C "$place" "$folder/tests/fuzz_$2" -seed="${SEED:-1}" -runs=$runs -reload=0 \
        -timeout=20 -close_fd_mask=3 found "$folder/runs/seeds/$1" >"$place/log" 2>&1; then
        say "fuzzing $1: $(tail -n 1 "$place/log")"
    else
        tail -n 60 "$place/log" >&2
        die "fuzzing $1 failed. Give $folder/tests/fuzz_$2 the input that it saved in $place"
    fi
}

llvm=$(required 'set\(oldest_Clang')
has_libfuzzer() { compgen -G "$("clang-$llvm" -print-runtime-dir)/libclang_rt.fuzzer*"; }

need "clang-$llvm" has "clang-$llvm"
need "libclang-rt-$llvm-dev" has_libfuzzer
install_missing

folder=$(realpath -m "${1:-build/fuzz}")
build_instrumented "$folder" fuzzers "$address_flags -fsanitize=fuzzer-no-link" \
    -DCMAKE_C_COMPILER="clang-$llvm" -DSMLANE_FUZZ=ON
rm -rf "$folder/runs"
mkdir -p "$folder/runs/seeds"
nvcc=$(usable_nvcc "$nvcc" "$folder/nvcc/nvcc" 2>/dev/null) || die "$(host_compiler_advice)"
tests/fuzz/seeds.sh "$folder/runs/seeds" "$nvcc"

export folder
export -f fuzz say die
printf '%s\n' "${rows[@]}" | grep "^${ONLY-}" | xargs -L 1 -P "$jobs" bash -c 'fuzz "$@"' fuzz ||
    die "fuzzing found a fault"
