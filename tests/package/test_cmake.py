"""What `cmake --install` gives, and projects that use the library."""

import os
import re

import pytest
from installed import (
    BUILD,
    CONSUMER,
    ROOT,
    VERSION,
    assert_runs_in_a_lane,
    assert_traces,
    cmake_build,
    dynamic,
    run,
)

SONAME = f"libsmlane.so.{VERSION.split('.')[0]}"


@pytest.fixture(scope="module")
def libdir(prefix):
    (archive,) = prefix.rglob("libsmlane.a")
    return archive.parent


def assert_plans(program, shared, **variables):
    assert run(program, **variables).stdout == f"{VERSION} 130\n"
    assert (SONAME in dynamic(program, "NEEDED")) == shared


def assert_all_plan(folder):
    for language in ("c", "cpp"):
        assert_plans(folder / f"{language}-smlane", shared=True)
        assert_plans(folder / f"{language}-static", shared=False)


@pytest.mark.parametrize("package", ["smlane", "smlane-static"])
@pytest.mark.parametrize(
    ("compiler", "source"), [("cc -std=c23", "plan.c"), ("c++ -std=c++23", "plan.cpp")]
)
def test_pkg_config(libdir, tmp_path, package, compiler, source):
    where = {"PKG_CONFIG_LIBDIR": str(libdir / "pkgconfig"), "PKG_CONFIG_PATH": ""}
    flags = run("pkg-config", "--cflags", "--libs", f"{package} = {VERSION}", **where).stdout
    strict = ("-Wall", "-Wextra", "-Werror")
    run(*compiler.split(), *strict, CONSUMER / source, *flags.split(), "-o", tmp_path / "plan")
    assert_plans(tmp_path / "plan", package == "smlane", LD_LIBRARY_PATH=str(libdir))


@pytest.mark.parametrize("header", ["smlane.h", "smlane_device.h"])
@pytest.mark.parametrize(
    ("compiler", "source"), [("cc -std=c11", "plan.c"), ("c++ -std=c++17", "plan.cpp")]
)
def test_the_headers_suit_the_host_compilers_of_nvcc(prefix, header, compiler, source):
    strict = ("-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only")
    run(*compiler.split(), *strict, f"-I{prefix}/include", "-include", header, CONSUMER / source)


def test_find_package(prefix, tmp_path):
    cmake_build(CONSUMER, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DWANTED={VERSION}")
    assert_all_plan(tmp_path)
    assert "99" in run("cmake", "-DWANTED=99", tmp_path, status=1).stderr


def test_fetch_content(repository, tmp_path):
    commit = run("git", "rev-parse", "HEAD", cwd=repository).stdout.strip()
    cmake_build(CONSUMER, tmp_path, f"-DFROM={repository.as_uri()}", f"-DTAG={commit}")
    assert_all_plan(tmp_path)
    run("cmake", "--install", tmp_path, "--prefix", tmp_path / "theirs")
    assert not (tmp_path / "theirs").exists()


def test_the_soname(libdir):
    assert dynamic(libdir / "libsmlane.so", "SONAME") == [SONAME]


def test_the_archive_defines_only_its_own_names(libdir):
    listing = run("nm", "--extern-only", "--defined-only", libdir / "libsmlane.a").stdout
    names = re.findall(r"^\w+ \w (.+)", listing, re.MULTILINE)
    assert {name.split("_")[0] for name in names} == {"smlane", "sml"}


def test_the_whole_archive_links_into_a_shared_library(libdir, tmp_path):
    whole = ("-Wl,--whole-archive", libdir / "libsmlane.a", "-Wl,--no-whole-archive")
    run("cc", "-shared", *whole, "-Wl,--no-undefined", "-o", tmp_path / "plugin.so")
    assert "smlane_open" in run("nm", "--dynamic", tmp_path / "plugin.so").stdout


def test_nothing_leads_back_to_the_first_place(prefix, libdir):
    for path in prefix.rglob("*"):
        assert path.resolve(strict=True).is_relative_to(prefix)
        if path.suffix in (".pc", ".cmake"):
            assert not re.search(f"/opt/first|{re.escape(str(ROOT))}/", path.read_text())
    loaded = run("ldd", libdir / "smlane/smlane").stdout
    assert f"{SONAME} => {libdir}/" in loaded


@pytest.mark.parametrize("name", ["smlane", "smlane-bench", "libsmlane-run.so"])
def test_no_run_path_has_the_current_folder(libdir, name):
    for folder in (BUILD, libdir / "smlane"):
        for path in dynamic(folder / name, "R(?:UN)?PATH"):
            assert all(entry.startswith(("/", "$ORIGIN")) for entry in path.split(":"))


@pytest.mark.parametrize(
    "name", ["libsmlane.so", "smlane/libsmlane-run.so", "smlane/libsmlane-trace.so"]
)
def test_the_libraries_need_nothing_of_the_compiler(libdir, name):
    needed = {need for need in dynamic(libdir / name, "NEEDED") if "ld-linux" not in need}
    assert needed - {SONAME} == {"libc.so.6"}
    assert set(dynamic(libdir / name, "R(?:UN)?PATH")) <= {"$ORIGIN"}


def test_the_command_finds_its_parts(prefix, libdir, tmp_path):
    smlane = prefix / "bin/smlane"
    assert_runs_in_a_lane(smlane, tmp_path)
    assert_traces(smlane, tmp_path)
    on_path = {"PATH": f"{smlane.parent}:{os.environ['PATH']}"}
    preloaded = run("smlane", "run", "--sms", "8", "printenv", "LD_PRELOAD", **on_path).stdout
    assert preloaded == f"{libdir}/smlane/libsmlane-run.so\n"
    assert "latency-sqrt" in run(smlane, "bench", "--help").stdout
