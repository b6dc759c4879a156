#!/bin/bash
# Runs the packaging tests, which need the network and so are not part of `make test`.
set -euo pipefail
cd -P "$(dirname "$0")/../.."
. scripts/install.sh

need git has git
need pkg-config has pkg-config
need groff-base has groff
need zsh has zsh
need clang-22 has clang-22
need binutils-aarch64-linux-gnu has aarch64-linux-gnu-ld
need libgcc-12-dev-arm64-cross compgen -G '/usr/lib/gcc-cross/aarch64-linux-gnu/*/libgcc.a'
need libc6-dev-arm64-cross test -e /usr/aarch64-linux-gnu/include/stdio.h
need qemu-user has qemu-aarch64
install_missing
[ -n "${SMLANE_BUILD:-}" ] || make

venv_install "$pytest" scikit-build-core==1.2.1 pip==26.3.1
# Where make had to fetch a toolkit, it stands for an installed one.
[ ! -d "$deps/cuda" ] || export CUDA_HOME=$deps/cuda CUDAToolkit_ROOT=$deps/cuda
exec "$venv/bin/python" -m pytest tests/package "$@"
