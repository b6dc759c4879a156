"""What the tests of every kind of installation share."""

import json
import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VERSION = re.search(r'SMLANE_VERSION "(.+)"', (ROOT / "include/smlane.h").read_text())[1]
BUILD = Path(os.environ.get("SMLANE_BUILD", ROOT / "build")).resolve()
CONSUMER = ROOT / "tests/package/consumer"
LIBRARY_ONLY = ("-DSMLANE_TOOLS=OFF", "-DSMLANE_BENCH=OFF", "-DSMLANE_TESTS=OFF")
STAND_IN = {"LD_LIBRARY_PATH": str(BUILD / "tests/fake/lib")}


def run(*command, cwd="/", status=0, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        command, cwd=cwd, env=inherited | variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def mock(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o700)
    return path


def cmake_build(source, folder, *options):
    run("cmake", "-S", source, "-B", folder, *options)
    run("cmake", "--build", folder, "--parallel", os.environ.get("JOBS", str(os.cpu_count())))


def dynamic(path, tag):
    """The values of a tag, such as NEEDED, in a program or a library."""
    return re.findall(rf"^\s+{tag}\s+(.*)", run("objdump", "-p", path).stdout, re.MULTILINE)


def assert_runs_in_a_lane(smlane, folder):
    command = (smlane, "run", "--sms", "8", BUILD / "tests/run_client", "start")
    done = run(*command, SMLANE_RUNTIME_DIR=str(folder / "runtime"), **STAND_IN)
    assert done.stdout == "8 SMs\n"


def assert_traces(smlane, folder):
    trace, client = folder / "trace.json", BUILD / "tests/trace_client"
    run(smlane, "trace", "-o", trace, client, "start", "streams", **STAND_IN)
    (lane,) = json.loads(run(smlane, "trace", "--json", "--read", trace).stdout)["lanes"]
    assert (lane["sms"], lane["kernels"]) == (132, 5)
