"""Installs the package in each way, outside the checkout. It downloads the build requirements."""

import json
import re
import sys
import zipfile

import pytest
from installed import VERSION, assert_runs_in_a_lane, assert_traces, run

LAYOUT = "a=2,b=rest"
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")
OFFLINE_BUILD = (*PIP, "wheel", "--no-build-isolation", "--no-index", "--no-cache-dir")


def install(folder, *arguments, **variables):
    """Into a new environment that holds nothing else, not even pip."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    return run(*PIP, "--python", folder, "install", "-v", "--no-cache-dir", *arguments, **variables)


def assert_plans(folder):
    python = folder / "bin/python"
    for command in ([folder / "bin/smlane"], [python, "-m", "smlane"]):
        plan = run(*command, "plan", "--device", "h100-sxm", "--json", LAYOUT, PATH="")
        assert [lane["sms"] for lane in json.loads(plan.stdout)["lanes"]] == [2, 130]
    code = f"import smlane; print(smlane.plan({LAYOUT!r}, 'h100-sxm').lanes[1].sms)"
    assert run(python, "-c", code, PATH="").stdout == "130\n"


@pytest.fixture(scope="module")
def dist(repository, tmp_path_factory):
    """The sdist, and the wheel built from it by the tools that are here, with no index."""
    folder = tmp_path_factory.mktemp("dist")
    code = f"import build_backend; build_backend.build_sdist({str(folder)!r})"
    run(sys.executable, "-c", code, cwd=repository, PYTHONPATH="scripts")
    run(*OFFLINE_BUILD, *folder.glob("*.tar.gz"), cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(dist):
    (path,) = dist.glob(f"smlane-{VERSION}-py3-none-linux_*.whl")
    return path


@pytest.fixture(scope="module")
def sdist(dist):
    return dist / f"smlane-{VERSION}.tar.gz"


def test_the_wheel_installs(wheel, tmp_path):
    install(tmp_path, "--no-index", wheel)
    assert_plans(tmp_path)
    assert run(tmp_path / "bin/smlane", "plan", "--device", "h100-sxm", "a=", status=2).stderr
    assert "smlane-bench" in run(tmp_path / "bin/smlane", "bench", status=1).stderr


def test_check_runs_from_the_wheel(wheel, tmp_path):
    install(tmp_path, "--no-index", wheel)
    command = (tmp_path / "bin/smlane", "check", "--json", LAYOUT)
    result = json.loads(run(*command, status=1, PATH="", CUDA_LAUNCH_BLOCKING="1").stdout)
    assert [failure["id"] for failure in result["failures"]] == ["launch-blocking"]


@pytest.mark.parametrize("entry", ["smlane", "python -m smlane"])
def test_run_passes_on_nothing_of_python(wheel, tmp_path, entry):
    install(tmp_path, "--no-index", wheel)
    (library,) = tmp_path.glob("lib/*/site-packages/smlane/libsmlane-run.so")
    program, *module = entry.split()
    command = ("env", "-i", tmp_path / "bin" / program, *module, "run", "--sms", "8")
    assert sorted(run(*command, "env").stdout.splitlines()) == [
        f"CUDA_INJECTION64_PATH={library}",
        f"LD_PRELOAD={library}",
        "SMLANE_RUN=run@@run=8",
    ]
    ignored = ("grep", "SigIgn", "/proc/self/status")
    assert run(*command, *ignored).stdout == run(*ignored).stdout
    assert not run(*command, "sh", "-c", "exit 7", status=7).stderr


def test_run_and_trace_work_from_the_wheel(wheel, tmp_path):
    install(tmp_path, "--no-index", wheel)
    assert_runs_in_a_lane(tmp_path / "bin/smlane", tmp_path)
    assert_traces(tmp_path / "bin/smlane", tmp_path)


@pytest.mark.parametrize("way", ["--user", "--target", "--prefix"])
def test_the_command_works_outside_an_environment(wheel, tmp_path, way):
    root = tmp_path / "root"
    run(sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", tmp_path / "env")
    python, user = tmp_path / "env/bin/python", {"PYTHONUSERBASE": str(root)}
    where = [way] if way == "--user" else [way, root]
    run(*PIP, "--python", python, "install", "--no-index", *where, wheel, **user)
    assert_runs_in_a_lane(root / "bin/smlane", tmp_path)
    assert_traces(root / "bin/smlane", tmp_path)
    (package,) = root.glob("**/smlane/__main__.py")
    version = run(python, "-m", "smlane", "--version", PYTHONPATH=str(package.parents[1]))
    assert version.stdout == f"smlane {VERSION}\n"


def test_uninstalling_removes_the_command(wheel, tmp_path):
    install(tmp_path, "--no-index", wheel)
    run(*PIP, "--python", tmp_path, "uninstall", "--yes", "smlane")
    assert not list(tmp_path.glob("**/*smlane*"))


def test_occupancy_runs_from_the_wheel(wheel, tmp_path):
    install(tmp_path, "--no-index", wheel)
    log = tmp_path / "build.log"
    log.write_text(
        "ptxas info    : Compiling entry function '_Z5scaleIfEvPT_' for 'sm_90'\n"
        "ptxas info    : Used 88 registers, used 1 barriers, 4096 bytes smem\n"
    )
    command = (tmp_path / "bin/smlane", "occupancy", log, "--arch=sm_90", "--block=256", "--json")
    (kernel,) = json.loads(run(*command, PATH="").stdout)["kernels"]
    assert (kernel["name"], kernel["blocks_per_sm"]) == ("void scale<float>(float*)", 2)


def test_the_sdist_installs_with_no_toolkit(sdist, tmp_path):
    log = install(tmp_path, sdist, SMLANE_CUDA_WHEELS="1")
    assert "nvidia-cuda-nvcc" in log.stdout + log.stderr
    assert_plans(tmp_path)


def test_a_git_url_installs(repository, tmp_path):
    install(tmp_path, f"git+{repository.as_uri()}")
    assert_plans(tmp_path)


def test_the_wheel_holds_what_it_should(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
        metadata = archive.read(f"smlane-{VERSION}.dist-info/METADATA").decode()
    built = {name for name in names if not re.search(r"\.py$|\.dist-info/|/$", name)}
    expected = (
        "smlane",
        "libsmlane.so.0",
        "libsmlane-run.so",
        "libsmlane-trace.so",
        "py.typed",
        "include/smlane.h",
        "include/smlane_device.h",
    )
    launcher = f"smlane-{VERSION}.data/scripts/smlane"
    assert built == {launcher, *(f"smlane/{name}" for name in expected)}
    assert f"smlane-{VERSION}.dist-info/licenses/licenses/jansson.txt" in names
    assert "Requires-Dist" not in metadata


@pytest.mark.parametrize(
    "name",
    [
        f"smlane-{VERSION}.data/scripts/smlane",
        "smlane/smlane",
        "smlane/libsmlane.so.0",
        "smlane/libsmlane-run.so",
        "smlane/libsmlane-trace.so",
    ],
)
def test_the_binaries_need_glibc_alone(wheel, name, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        headers = run("objdump", "-p", archive.extract(name, tmp_path)).stdout
    needed = {need for need in re.findall(r"NEEDED\s+(\S+)", headers) if "ld-linux" not in need}
    assert needed - {"libsmlane.so.0"} == {"libc.so.6"}
    assert set(re.findall(r"R(?:UN)?PATH\s+(\S+)", headers)) <= {"$ORIGIN"}


@pytest.mark.parametrize(
    ("variables", "advice"),
    [
        ({"CC": "absent-cc"}, "GCC 16 or Clang 22"),
        ({"NVCC_CCBIN": "absent-c++"}, "g++ 15 or older"),
        ({"SMLANE_CUDA_WHEELS": "1"}, "pip install nvidia-cuda-nvcc=="),
    ],
)
def test_a_missing_tool_is_named(repository, tmp_path, variables, advice):
    assert advice in run(*OFFLINE_BUILD, repository, cwd=tmp_path, status=1, **variables).stderr
