"""Kokkos's kernels, regions and deep copies, with the distribution's Kokkos and the one in KOKKOS_ROOT."""

import os
from pathlib import Path

import pytest

from support.openmp import environment
from support.product import record, run, wavelens
from support.programs import build

SOURCE = "tests/e2e/openmp/kernels.cpp"
VARIABLES = ("KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY")


@pytest.fixture(params=["trilinos", "KOKKOS_ROOT"])
def program(request):
    if request.param == "trilinos":
        if not Path("/usr/include/trilinos/Kokkos_Core.hpp").exists():
            pytest.skip("libtrilinos-kokkos-dev is not installed")
        return build(SOURCE, "-O0", "-g0", "-I/usr/include/trilinos", "-ltrilinos_kokkoscore")
    if not (root := os.environ.get("KOKKOS_ROOT")):
        pytest.skip("KOKKOS_ROOT does not name an installation of Kokkos")
    linking = (f"-L{root}/lib", f"-Wl,-rpath,{root}/lib", "-lkokkoscore")
    return build(SOURCE, "-O0", "-g0", "-std=c++20", "-fopenmp", f"-I{root}/include", *linking)


def regions_of(recording):
    rows = recording.query(
        "select name, count(*) n, sum(bytes) b from spans where category = 'region' group by 1"
    )
    return {row["name"]: (row["n"], row["b"]) for row in rows}


def test_kernels_regions_and_copies_are_named(tmp_path, program):
    alone = run(program, env=environment())
    recording = record(tmp_path, program, flags=["--quiet"], env=environment())
    assert recording.result.stdout == alone.stdout
    assert recording.result.stderr == alone.stderr
    regions = regions_of(recording)
    assert [regions[name] for name in ("step", "fill", "prefix", "sum")] == [(5, None)] * 4
    assert regions["deep_copy from (Host) to to (Host)"] == (5, 5 * 8000)
    assert "prefix" in wavelens("report", recording.path, "--view", "regions").stdout


@pytest.mark.parametrize("how", [*VARIABLES, "option"])
def test_another_tool_stays(tmp_path, program, how):
    """It is named under wavelens, as a job's script would do."""
    tool = build("tests/e2e/openmp/kokkos_tool.c", "-shared", "-fPIC")
    is_old = "trilinos" in run("readelf", "-d", program).stdout
    option = f"--kokkos-tools-{'library' if is_old else 'libs'}={tool}"
    command = (program, option) if how == "option" else ("env", f"{how}={tool}", program)
    alone = run(*command, env=environment())
    recording = record(tmp_path, *command, env=environment())
    assert recording.result.stdout == alone.stdout
    assert ("the other tool runs" in alone.stdout) == (not is_old or how != VARIABLES[0])
    assert regions_of(recording) == {}
    assert "it has another tool" in recording.losses()


@pytest.mark.parametrize("variable", ["OWN_TOOL", "WITH_CALLBACK"])
def test_what_the_program_sets_in_its_code_stays(tmp_path, program, variable):
    tool = build("tests/e2e/openmp/kokkos_tool.c", "-shared", "-fPIC")
    is_old = "trilinos" in run("readelf", "-d", program).stdout
    if variable == "WITH_CALLBACK" and "kokkoscore" not in run("readelf", "-d", program).stdout:
        pytest.skip("the callbacks of a Kokkos that is linked statically cannot be seen")
    variables = environment(**{variable: f"--kokkos-tools-{'library' if is_old else 'libs'}={tool}"})
    recording = record(tmp_path, program, env=variables)
    assert ("the other tool runs" if variable == "OWN_TOOL" else "sees fill") in recording.result.stdout
    assert recording.result.stdout == run(program, env=variables).stdout
    assert regions_of(recording) == {}


def test_it_is_turned_off_with_openmp(tmp_path, program):
    assert regions_of(record(tmp_path, program, flags=["--no-openmp"], env=environment())) == {}


def test_other_programs_see_no_variable(tmp_path):
    script = f"import ctypes; print([ctypes.CDLL(None).getenv(name.encode()) for name in {VARIABLES}])"
    assert record(tmp_path, "python3", "-c", script).result.stdout == "[0, 0]\n"
