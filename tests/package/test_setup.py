"""What set-up refuses, and the host compiler that it finds for nvcc, with mocks of the tools."""

import os
import shutil

import pytest
from installed import ROOT, mock, run

UNCHOSEN = {"CUDAHOSTCXX": "", "NVCC_CCBIN": ""}
# Like nvcc 13.0 where the default is GCC 16.
FUSSY_NVCC = '[ -n "$NVCC_CCBIN" ] && [ "$("$NVCC_CCBIN")" -le 15 ] && echo "$NVCC_CCBIN"'


@pytest.fixture
def refusal(repository, tmp_path):
    clone = tmp_path / "clone"
    run("git", "clone", repository, clone)

    def refusal(**variables):
        path = f"{tmp_path}:{os.environ['PATH']}"
        message = run("make", "tools", cwd=clone, status=2, PATH=path, **variables).stderr
        assert not (clone / "build").exists()
        return message

    return refusal


@pytest.mark.parametrize(
    ("macros", "found"), [("__GNUC__ 15", "is GCC 15"), ("__clang_major__ 21", "is Clang 21")]
)
def test_an_old_compiler_is_refused(refusal, tmp_path, macros, found):
    message = refusal(CC=str(mock(tmp_path / "old", f"echo '#define {macros}'")))
    assert "GCC 16 or Clang 22" in message
    assert found in message


def test_a_missing_compiler_is_refused(refusal):
    assert "`absent-cc` does not run" in refusal(CC="absent-cc")


@pytest.mark.parametrize(("script", "found"), [("echo cmake version 4.3.9", "4.3.9"), ("", "none")])
def test_an_old_cmake_is_refused(refusal, tmp_path, script, found):
    mock(tmp_path / "cmake", script)
    assert f"CMake 4.4 or later, but PATH has {found}" in refusal()


@pytest.fixture
def tools(tmp_path):
    """Runs code with compilers.sh, where PATH has GCC 16 and no other compiler."""
    for name in ("sort", "cut", "awk", "sed", "mkdir", "chmod"):
        (tmp_path / name).symlink_to(shutil.which(name))
    mock(tmp_path / "g++", "echo 16")
    mock(tmp_path / "nvcc", FUSSY_NVCC)

    def tools(code, **options):
        script = f". scripts/install.sh; . scripts/compilers.sh; PATH=$0; {code}"
        return run(
            "bash", "-euo", "pipefail", "-c", script, tmp_path, cwd=ROOT, **UNCHOSEN | options
        )

    return tools


@pytest.mark.parametrize(("chosen", "taken"), [("", "g++-14"), ("g++-12", "g++-12")])
def test_nvcc_gets_the_newest_host_compiler_or_the_chosen_one(tools, tmp_path, chosen, taken):
    for version in (9, 12, 14, 17):
        mock(tmp_path / f"g++-{version}", f"echo {version}")
    nvcc = tools('usable_nvcc "$0/nvcc" "$0/made/nvcc"', NVCC_CCBIN=chosen).stdout.strip()
    assert run(nvcc, **UNCHOSEN).stdout == f"{tmp_path / taken}\n"


def test_an_nvcc_that_takes_the_default_is_left_alone(tools, tmp_path):
    nvcc = mock(tmp_path / "nvcc", "")
    assert tools('usable_nvcc "$0/nvcc" "$0/made/nvcc"').stdout == f"{nvcc}\n"


def test_a_missing_host_compiler_is_named(tools):
    assert "g++ 15 or older" in tools('usable_nvcc "$0/nvcc" "$0/made/nvcc"', status=1).stderr


def test_the_newest_host_compiler_is_asked_of_apt(tools, tmp_path):
    mock(tmp_path / "apt-cache", "printf 'g++-%s - GNU C++ compiler\\n' 16 14 9")
    assert tools('need_host_compiler; echo "${missing[@]}"').stdout == "g++-14\n"
