"""scikit-build-core, with NVIDIA's wheels as the toolkit on machines that have none."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

Settings = dict[str, str | list[str]] | None


def toolkit_script(code: str, *arguments: str) -> str:
    """Ends the build if the code fails, which has then said why."""
    script = f". scripts/install.sh; . scripts/toolkit.sh; {code}"
    command = ["bash", "-ec", script, "bash", *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout.strip()


def output_of(*command: str) -> str | None:
    try:
        return subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
    except (OSError, subprocess.CalledProcessError):
        return None


def check_c_compiler() -> None:
    toolkit_script('check_c_compiler "${CC:-cc}"')


def check_host_compiler() -> None:
    """nvcc preprocesses with a C++ compiler, although all host code is C."""
    toolkit_script('[ -n "$(host_compilers)" ] || die "$(host_compiler_advice)"')


def root_of(nvcc: str) -> str | None:
    """Asks nvcc, because the one on PATH may be a wrapper."""
    program = os.path.realpath(shutil.which(nvcc) or nvcc)
    with tempfile.TemporaryDirectory() as scratch:
        program = toolkit_script('usable_nvcc "$@" 2>/dev/null || true', program, f"{scratch}/nvcc")
        steps = output_of(program, "--dryrun", "-E", "-x", "cu", os.devnull) or ""
        major = re.search(r"__CUDACC_VER_MAJOR__=(\d+)", steps)
        top = re.search(r"^#\$ TOP=(.+)", steps, re.MULTILINE)
        if not top or not major or int(major[1]) < 13:
            return None
        root = os.path.realpath(top[1])
        works = toolkit_script('! has_tracing_headers "$@" 2>/dev/null || echo yes', program, root)
    return root if works else None


def installed_toolkit() -> str | None:
    if os.environ.get("SMLANE_CUDA_WHEELS") == "1":
        return None
    roots = filter(None, map(os.environ.get, ("CUDAToolkit_ROOT", "CUDA_HOME")))
    compilers = [*(f"{root}/bin/nvcc" for root in roots), "nvcc", "/usr/local/cuda/bin/nvcc"]
    return next(filter(None, map(root_of, compilers)), None)


def library_wheels() -> list[str]:
    return toolkit_script('echo "${library_wheels[@]}"').split()


def toolkit_from_wheels(scratch: str) -> str:
    """Adapts a copy, since the wheels may lie in the user's own environment."""
    check_host_compiler()
    for folder in sys.path:
        wheels, toolkit = Path(folder, "nvidia", "cu13"), f"{scratch}/cuda"
        if (wheels / "bin" / "nvcc").exists():
            # PyTorch's gigabytes of libraries may share that folder.
            unused = shutil.ignore_patterns("libcu[bfprs]*", "libnvrtc*", "libnvJitLink*")
            shutil.copytree(wheels, toolkit, ignore=unused)
            toolkit_script('adapt_toolkit "$1"', toolkit)
            return toolkit
    sys.exit(
        "smlane: found no CUDA toolkit 13.0+. Set CUDA_HOME, leave out --no-build-isolation, or "
        f"run: pip install {' '.join(library_wheels())}"
    )


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    check_c_compiler()
    requirements = build.get_requires_for_build_wheel(config_settings)
    if installed_toolkit():
        return requirements
    check_host_compiler()
    return requirements + library_wheels()


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    check_c_compiler()
    with tempfile.TemporaryDirectory() as scratch:
        toolkit = installed_toolkit() or toolkit_from_wheels(scratch)
        settings = {"cmake.define.CUDAToolkit_ROOT": toolkit, **(config_settings or {})}
        return build.build_wheel(wheel_directory, settings, metadata_directory)
