"""Cross-compiles the libraries, and runs them under QEMU over the stand-in driver."""

import json
import re

import pytest
from installed import CONSUMER, LIBRARY_ONLY, ROOT, VERSION, cmake_build, mock, run

CC = ("clang-22", "--target=aarch64-linux-gnu", "-std=c23")
TOOLCHAIN = ("--toolchain", ROOT / "packaging/aarch64.cmake")
QEMU = ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("aarch64")
    options = (*LIBRARY_ONLY, "-DSMLANE_PRELOAD=ON", "-DSMLANE_WERROR=ON")
    cmake_build(ROOT, folder, *TOOLCHAIN, *options)
    return folder


@pytest.fixture(scope="module")
def flags(built):
    """The folders of headers that the library was compiled with."""
    commands = json.loads((built / "compile_commands.json").read_text())
    command = next(each["command"] for each in commands if "/src/plan/" in each["file"])
    return ["-D_GNU_SOURCE", *" ".join(re.findall(r" (-I\S+|-isystem \S+)", command)).split()]


@pytest.mark.parametrize("library", ["-lsmlane", "-l:libsmlane.a"])
def test_a_plan(built, flags, tmp_path, library):
    run(*CC, *flags, CONSUMER / "plan.c", f"-L{built}", library, "-o", tmp_path / "plan")
    done = run(*QEMU, "-E", f"LD_LIBRARY_PATH={built}", tmp_path / "plan")
    assert done.stdout == f"{VERSION} 130\n"


def test_dlsym_leads_into_a_lane(built, flags, tmp_path):
    stand_in = ("-shared", "-fPIC", "-DCUDA_ENABLE_DEPRECATED", *ROOT.glob("tests/fake/*.c"))
    linking = f"-Wl,-Bsymbolic,-soname,libcuda.so.1,--version-script={ROOT}/tests/fake/exports.map"
    run(*CC, *flags, *stand_in, linking, "-o", tmp_path / "libcuda.so.1")
    run(*CC, *flags, CONSUMER / "lookup.c", "-o", tmp_path / "lookup")
    plain = (*QEMU, "-E", f"LD_LIBRARY_PATH={tmp_path}")
    assert run(*plain, tmp_path / "lookup").stdout == "132 SMs\n"
    in_lane = ("-E", f"LD_PRELOAD={built}/libsmlane-run.so", "-E", "SMLANE_RUN=run@@run=8")
    assert run(*plain, *in_lane, tmp_path / "lookup").stdout == "8 SMs\n"


def test_the_recorder_is_built(built):
    listing = run("aarch64-linux-gnu-objdump", "-fT", built / "libsmlane-trace.so").stdout
    assert "architecture: aarch64" in listing
    assert "InitializeInjection" in listing


def test_another_compiler_can_be_chosen(tmp_path):
    chosen = mock(tmp_path / "cross-cc", f'exec {CC[0]} "$@"')
    options = (*TOOLCHAIN, *LIBRARY_ONLY, f"-DCMAKE_C_COMPILER={chosen}")
    run("cmake", "-S", ROOT, "-B", tmp_path / "build", *options)
    commands = json.loads((tmp_path / "build/compile_commands.json").read_text())
    assert {each["command"].split()[0] for each in commands} == {str(chosen)}
