#!/bin/bash
# Runs every formatter and linter over a built tree, or over the files given. Any finding fails.
set -euo pipefail
cd -P "$(dirname "$0")/.."
. scripts/install.sh

# One version, because each formats and warns a little differently.
llvm=22
chosen=("$@")
failed=()

# files REGEX
files() {
    local file
    git ls-files --cached --others --exclude-standard -- "${chosen[@]}" | while read -r file; do
        if [[ -f $file && $file =~ $1 ]]; then echo "$file"; fi
    done
}

# check NAME REGEX COMMAND...: runs COMMAND on each file that matches.
check() {
    say "$1: $(files "$2" | wc -l) files"
    files "$2" | xargs -r -d '\n' -n 1 -P "$(nproc)" "${@:3}" 2>&1 |
        sed -E '/^[0-9]+ warnings? generated/d' || failed+=("$1")
}

# clang lacks this option of GCC's.
prepare_c() {
    mkdir -p build/lint/c
    sed 's/ -fzero-init-padding-bits=all//' build/compile_commands.json \
        >build/lint/c/compile_commands.json
}

# clang knows few of nvcc's options, and its CUDA prelude includes headers that CUDA 13 lacks.
prepare_cuda() {
    local toolkit
    toolkit=$(sed -n 's|^CUDAToolkit_NVCC_EXECUTABLE:.*=\(.*\)/bin/nvcc$|\1|p' build/CMakeCache.txt)
    mkdir -p build/lint
    touch build/lint/{texture_fetch_functions.h,curand_mtgp32_kernel.h}
    # The kernels are built by a custom command, which CMake does not list.
    jq '. + [{directory: env.PWD, file: "src/kernels/kernels.cu", command: ""}] |
        map(select(.file | endswith(".cu")) | .command = ([
            "clang++", (.command | scan(" -[ID]\\S+| -isystem[= ]\\S+| -std=\\S+")), "-c", .file
        ] | join(" ") | gsub("-isystem="; "-isystem ")))' \
        build/compile_commands.json >build/lint/compile_commands.json
    cuda_flags=(
        -xcuda --cuda-host-only --cuda-path="$toolkit" --cuda-gpu-arch=sm_80 -nocudalib -fgpu-rdc -std=c++20
        -Wno-unknown-cuda-version -Xclang -fcuda-allow-variadic-functions
        -D__CLANG_CUDA_TEXTURE_INTRINSICS_H__ -isystem"$PWD/build/lint"
        -isystem"$toolkit/include/cccl" -I"$PWD/include" -I"$PWD/src"
    )
}

need clang-format-$llvm has clang-format-$llvm
need clang-tidy-$llvm has clang-tidy-$llvm
need jq has jq
need shellcheck has shellcheck
install_missing
venv_install ruff==0.17.9 mypy==2.5.0
prepare_c
prepare_cuda

check clang-format '\.(c|h|cu|cuh|cpp)$' clang-format-$llvm --dry-run -Werror
check shellcheck '\.sh$|^\.ci/run$' shellcheck --external-sources
check 'ruff format' '\.py$' "$venv/bin/ruff" format --diff --quiet
check ruff '\.py$' "$venv/bin/ruff" check --quiet
# In one run, since the modules import each other.
typed='^(python|examples)/.*\.py$'
say "mypy: $(files "$typed" | wc -l) files"
files "$typed" | xargs -r -d '\n' "$venv/bin/mypy" --no-error-summary || failed+=(mypy)
check 'clang-tidy on C' '\.(c|cpp)$' clang-tidy-$llvm --quiet -p build/lint/c
# Two checks do not see stores made in PTX.
check 'clang-tidy on CUDA' '\.cu$' clang-tidy-$llvm --quiet -p build/lint \
    --checks=-readability-non-const-parameter,-misc-const-correctness \
    "${cuda_flags[@]/#/--extra-arg-before=}"

[ ${#failed[@]} = 0 ] || die "lint failed:$(printf ' [%s]' "${failed[@]}")"
