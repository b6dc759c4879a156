# shellcheck shell=bash
# Checks the C compiler and CMake, and finds nvcc a host compiler. The checks need install.sh.

# required PREFIX: the version that follows PREFIX in the top CMakeLists.txt.
required() { sed -nE "s/^$1 ([0-9.]+).*/\1/p" CMakeLists.txt; }
at_least() { printf '%s\n' "$2" "$1" | sort --check=quiet --version-sort; }

# check_c_compiler COMMAND [ADVICE]
check_c_compiler() {
    local gcc clang macros found
    gcc=$(required 'set\(oldest_GNU') clang=$(required 'set\(oldest_Clang')
    macros=$($1 -E -dM -x c /dev/null 2>/dev/null) || macros=
    if [[ $macros =~ __clang_major__\ ([0-9]+) ]]; then
        found="is Clang ${BASH_REMATCH[1]}"
        ((BASH_REMATCH[1] < clang)) || return 0
    elif [[ $macros =~ __GNUC__\ ([0-9]+) ]]; then
        found="is GCC ${BASH_REMATCH[1]}"
        ((BASH_REMATCH[1] < gcc)) || return 0
    fi
    die "building needs GCC $gcc or Clang $clang, or later, but \`$1\` ${found:-does not run}." \
        "Name one in CC, as in CC=gcc-$gcc or CC=clang-$clang${2-}"
}

check_cmake() {
    local wanted found
    wanted=$(required 'cmake_minimum_required\(VERSION')
    found=$(cmake --version 2>/dev/null | sed -n 's/^cmake version //p') || found=
    at_least "$found" "$wanted" ||
        die "building needs CMake $wanted or later, but PATH has ${found:-none}." \
            "Get it from cmake.org, or with: pipx install cmake"
}

# The newest that every nvcc from 13.0 on takes.
newest_host_gcc=15

# Prints the user's choice if it works. With no choice, each g++ that is old enough, newest first.
host_compilers() {
    local chosen=${CUDAHOSTCXX:-${NVCC_CCBIN-}} name program
    if [ -n "$chosen" ]; then
        [ ! -d "$chosen" ] || chosen+=/g++
        ! "$chosen" -E -x c++ /dev/null >/dev/null 2>&1 || command -v "$chosen"
        return
    fi
    { compgen -c g++ || true; } | sort -u | while read -r name; do
        [[ ! $name =~ ^g\+\+(-[0-9]+)?$ ]] || type -ap "$name"
    done | while read -r program; do
        echo "$("$program" -dumpversion | cut -d. -f1) $program"
    done | sort -snr | awk -v newest=$newest_host_gcc '$1 <= newest { sub(/^[^ ]* /, ""); print }'
}

host_compiler_advice() {
    local chosen=${CUDAHOSTCXX:-${NVCC_CCBIN-}}
    echo "nvcc needs a host compiler that it supports${chosen:+, and \`$chosen\` is not one}." \
        "Install g++ $newest_host_gcc or older (on Debian or Ubuntu: apt install g++-12)," \
        "or name one in NVCC_CCBIN"
}

# usable_nvcc NVCC WRAPPER: prints NVCC if it takes the default compiler. Otherwise it writes and
# prints WRAPPER, which gives it another, so that no later command depends on the environment.
usable_nvcc() {
    local host
    if [ -z "${CUDAHOSTCXX-}${NVCC_CCBIN-}" ] && "$1" -E -x cu /dev/null >/dev/null; then
        echo "$1"
        return
    fi
    while read -r host; do
        NVCC_CCBIN=$host "$1" -E -x cu /dev/null >/dev/null || continue
        mkdir -p "${2%/*}"
        printf '#!/bin/bash\nNVCC_CCBIN=%q exec %q "$@"\n' "$host" "$1" >"$2"
        chmod +x "$2"
        echo "$2"
        return
    done < <(host_compilers)
    host_compiler_advice >&2
    return 1
}

installable_host_gcc() {
    apt-cache search --names-only '^g\+\+-[0-9]+$' 2>/dev/null | sed -E 's/^g\+\+-([0-9]+).*/\1/' |
        sort -n | awk -v newest=$newest_host_gcc '$1 <= newest { n = $1 } END { print n; exit !n }'
}

need_host_compiler() {
    local version
    [ -z "$(host_compilers)" ] || return 0
    [ -z "${CUDAHOSTCXX-}${NVCC_CCBIN-}" ] || die "$(host_compiler_advice)"
    # A fresh system has no package lists.
    installable_host_gcc >/dev/null || apt_get update 2>/dev/null || true
    version=$(installable_host_gcc) || version=$newest_host_gcc
    missing+=("g++-$version")
}
