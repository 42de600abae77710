"""OpenMP's constructs, its workers' stacks and its idle time, on GCC's runtime and on LLVM's."""

import functools
import json
import os
import sys

import pytest

from hazards.harness import MS, WORK_MS, passes_through
from support import workloads
from support.mpi import OPENMPI
from support.openmp import build_openmp, counts_of, each_runtime, environment, library_of
from support.product import ROOT, record, run, wavelens
from support.programs import build, require

SOURCES = "tests/e2e/openmp"
THREADS, ROUNDS, LONG_MS = 3, 20, 300  # as in planted.c
MEMBERS = THREADS * ROUNDS
COUNTS = {
    "parallel": ROUNDS,
    "implicit task": MEMBERS,
    "loop": MEMBERS,
    "critical": 10 * ROUNDS,
    "lock": MEMBERS,
    "barrier": 3 * MEMBERS,
    "task": MEMBERS,
    "taskwait": MEMBERS,
}


def planted(compiler, *flags):
    return build_openmp(f"{SOURCES}/planted.c", compiler, *flags)


def ms_through(stacks, *functions):
    return sum(ns for path, ns in stacks.items() if passes_through(path, functions)) / MS


def sheet_of(recording):
    return json.loads(wavelens("report", recording.path, "--view", "openmp", "--format", "json").stdout)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    @functools.cache
    def record_once(compiler, part, *flags):
        directory = tmp_path_factory.mktemp(part)
        return record(directory, planted(compiler), part, flags=flags, env=environment())

    return record_once


@each_runtime
def test_counts_are_exact(recorded, compiler):
    recording = recorded(compiler, "counts")
    assert recording.result.stdout == f"{45 * ROUNDS} {MEMBERS} {MEMBERS}\n"
    assert counts_of(recording) == COUNTS
    spans = recording.query("select name, count(*) n from spans where category = 'openmp' group by 1")
    assert spans and all(row["n"] <= COUNTS[row["name"]] for row in spans)  # short ones have a budget
    assert all(passes_through(path, ["main", "count_round"]) for path in recording.stacks("openmp_count"))
    sizes = recording.query("select distinct value from span_values where name = 'threads'")
    assert sizes == [{"value": THREADS}] * any(row["name"] == "parallel" for row in spans)


@each_runtime
def test_the_view_has_each_region_by_its_line(recorded, compiler):
    [region] = sheet_of(recorded(compiler, "counts"))["rows"]
    assert (region["function"], region["count"], region["threads"]) == ("count_round", ROUNDS, THREADS)
    lines = (ROOT / SOURCES / "planted.c").read_text().split("\n")
    assert lines[region["line"] - 1].startswith("#pragma omp parallel")


@each_runtime
def test_the_regions_of_one_function_have_a_row_each(tmp_path, compiler):
    source = f"{SOURCES}/three.c"
    rows = sheet_of(record(tmp_path, build_openmp(source, compiler), env=environment()))["rows"]
    lines = enumerate((ROOT / source).read_text().split("\n"), start=1)
    expected = [("main", number, 1) for number, text in lines if text.startswith("#pragma")]
    assert sorted((row["function"], row["line"], row["count"]) for row in rows) == expected


@each_runtime
def test_workers_hang_under_the_opener(recorded, compiler):
    stacks = recorded(compiler, "stacks", "--heap=exact").stacks()
    for calls, threads in (
        (("first_caller", "open_region", "in_region"), THREADS),
        (("second_caller", "open_region", "in_region"), THREADS),
        (("open_region", "open_nested", "in_nested"), 2 * THREADS),
        (("open_region", "in_task"), THREADS),
    ):
        assert ms_through(stacks, "main", *calls) == pytest.approx(threads * WORK_MS, rel=0.25), stacks
        assert ms_through(stacks, "main", calls[-1]) == ms_through(stacks, calls[-1])
    # The opener and the workers have one path, with none of the runtime's frames.
    [path] = {
        path[: path.index("in_region")]
        for path in stacks
        if passes_through(path, ["first_caller", "in_region"])
    }
    assert all("omp_fn" in name or "outlined" in name for name in path[path.index("open_region") + 1 :])


@each_runtime
def test_waits_and_allocations_hang_there_too(recorded, compiler):
    recording = recorded(compiler, "stacks", "--heap=exact")
    waits = recording.stacks("wait_time")
    assert ms_through(waits, "main", "open_region", "sleep_in_region") > 0.7 * THREADS * LONG_MS, waits
    allocated = recording.stacks("alloc_bytes")
    assert ms_through(allocated, "main", "open_region", "allocate_in_region") * MS == pytest.approx(
        THREADS * 12345
    )


@each_runtime
def test_idle_time_goes_to_its_causes(recorded, compiler):
    recording = recorded(compiler, "idleness")
    idle = recording.stacks("openmp_idle_time")
    least_ms = 0.7 * (THREADS - 1) * LONG_MS
    assert ms_through(idle, "main", "serial_section", "[serial]") > least_ms, idle
    assert ms_through(idle, "main", "serial_sleep", "[serial]") > least_ms, idle
    assert ms_through(idle, "main", "open_region", "slow_part", "[imbalance]") > least_ms, idle
    assert ms_through(idle, "main", "hold_lock", "[lock wait]") > 0.7 * LONG_MS, idle
    assert ms_through(idle, "slow_part", "[serial]") == ms_through(idle, "serial_section", "[imbalance]") == 0
    suffered = recording.stacks("openmp_thread_time")
    for label in ("[serial]", "[imbalance]", "[lock wait]", "[overhead]"):
        assert ms_through(idle, label) == pytest.approx(ms_through(suffered, label), rel=0.05, abs=10)

    waits = recording.stacks("wait_time")
    assert ms_through(waits, "[OpenMP idle]") > least_ms
    assert ms_through(waits, "main", "open_region", "[OpenMP barrier]") > least_ms
    kinds = (waits, recording.stacks(), recording.stacks("runnable_time"))  # libomp spins for a lock
    assert sum(ms_through(kind, "main", "hold_lock", "[OpenMP lock]") for kind in kinds) > 0.5 * LONG_MS
    text = wavelens("report", recording.path, "--view", "openmp").stdout
    assert passes_through(text.split(), ["Serial", "serial_section", "barrier", "slow_part"]), text


@each_runtime
def test_spinning_has_a_label(tmp_path, compiler):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("a runtime does not spin with more threads than processors")
    spinning = environment(OMP_WAIT_POLICY="active", KMP_BLOCKTIME="infinite", GOMP_SPINCOUNT="infinite")
    recording = record(tmp_path, planted(compiler, "-DTHREADS=2"), "idleness", env=spinning)
    assert ms_through(recording.stacks(), "[OpenMP idle]") > LONG_MS / 10


@each_runtime
def test_many_regions_have_exact_counts_and_few_spans(tmp_path, compiler):
    regions = 40_000
    recording = record(tmp_path, planted(compiler), "many", regions, env=environment())
    assert counts_of(recording) == {"parallel": regions, "implicit task": 2 * regions, "barrier": 2 * regions}
    batches = 2 + recording.value("select max(ts) from samples") / 0.8e9
    assert 0 < recording.value("select count(*) from spans") < 10_500 * batches


@each_runtime
def test_a_kill_loses_no_open_region(tmp_path, compiler):
    recording = record(tmp_path, planted(compiler), "killed", status=None, env=environment())
    assert counts_of(recording)["implicit task"] == THREADS
    assert ms_through(recording.stacks(), "main", "open_region", "die") > 0.8 * THREADS * LONG_MS


@each_runtime
def test_pauses_count_for_nothing(tmp_path, compiler):
    program = build_openmp(f"{SOURCES}/paused.c", compiler, f"-I{ROOT}/include")
    recording = record(tmp_path, program, flags=["--paused"], env=environment())
    assert ms_through(recording.stacks(), "main", "after_resume") == pytest.approx(2 * WORK_MS, rel=0.25)
    assert counts_of(recording)["parallel"] == 1
    # It sleeps for 100 ms before a pause of 1,000.
    assert 95 < ms_through(recording.stacks("openmp_thread_time"), "[serial]") < 800


def test_a_runtime_that_comes_later_takes_no_part_of_a_library(tmp_path):
    library = build_openmp(f"{SOURCES}/lazy_sum.c", "gcc", "-shared", "-fPIC", "-Wl,-z,lazy")
    command = (build(f"{SOURCES}/late_runtime.c", "-ldl"), library, library_of("clang"))
    recording = record(tmp_path, *command, env=environment())
    assert recording.result.stdout == "5050\n"
    assert counts_of(recording)["lock"] == 100


def test_making_a_task_leaves_the_callers_variables_alone(tmp_path):
    program = build_openmp(f"{SOURCES}/tasks.c", "gcc")
    assert record(tmp_path, program, "counting", env=environment()).result.stdout == "0 lost\n"


def test_a_nested_task_takes_little_more_stack(tmp_path):
    program = build_openmp(f"{SOURCES}/tasks.c", "gcc")
    recorded_bytes = int(record(tmp_path, program, "stack", env=environment()).result.stdout)
    assert 0 <= recorded_bytes - int(run(program, "stack").stdout) <= 160


@each_runtime
def test_recursive_tasks_have_one_path_and_are_timed_once(tmp_path, compiler):
    program = build_openmp(f"{SOURCES}/tasks.c", compiler)
    recording = record(tmp_path, program, "recursion", env=environment())
    assert recording.result.stdout == "2584\n"
    assert [n for path, n in recording.stacks("openmp_count").items() if path[-1] == "[taskwait]"] == [4180]
    times = recording.stacks("openmp_time")
    for label in ("[task]", "[taskwait]"):
        assert 0 < ms_through(times, label) <= ms_through(times, "[implicit task]")


def test_a_taskloop_waits_and_an_unsigned_ordered_loop_is_seen(tmp_path):
    program = build_openmp(f"{SOURCES}/tasks.c", "gcc")
    counts = counts_of(record(tmp_path, program, "loops", env=environment()))
    assert [counts[name] for name in ("loop", "ordered", "task", "taskwait")] == [2, 5, 4, 1]


@each_runtime
def test_the_regions_of_host_teams_are_counted_once(tmp_path, compiler):
    program = build_openmp(f"{SOURCES}/league.c", compiler)
    recording = record(tmp_path, program, env=environment(KMP_TEAMS_THREAD_LIMIT="2"))
    counts = counts_of(recording)
    assert (counts["parallel"], counts["implicit task"]) == (3, 4)
    assert sorted(row["count"] for row in sheet_of(recording)["rows"]) == [1, 2]


def test_gcc_code_on_llvms_runtime_is_counted_once(tmp_path):
    variables = environment(LD_PRELOAD=str(library_of("clang")))
    counts = counts_of(record(tmp_path, planted("gcc"), "counts", env=variables))
    for construct in ("parallel", "implicit task", "critical", "task"):
        assert counts[construct] == COUNTS[construct]


def test_fortran(tmp_path):
    program = build_openmp(f"{SOURCES}/sums.f90", "gfortran", "-fno-inline")
    recording = record(tmp_path, program, env=environment())
    assert int(recording.result.stdout) == 7 * 5050
    assert counts_of(recording) == {"parallel": 7, "implicit task": 21, "loop": 21, "barrier": 21, "lock": 7}


def test_target_regions(tmp_path):
    program = build_openmp(f"{SOURCES}/target.c", "gcc", "-foffload=disable")
    recording = record(tmp_path, program, env=environment())
    assert int(recording.result.stdout) == 3 * 4950
    assert counts_of(recording) == {"target": 3}
    assert all("main" in path for path in recording.stacks("openmp_count"))


def test_private_runtimes_under_python(tmp_path):
    """Two renamed copies of libgomp, as wheels bring them, and libomp."""
    libraries = [planted("clang", "-shared", "-fPIC")]
    for name in (b"libgomp-a.so", b"libgomp-b.so"):
        for source, copy in (
            (library_of("gcc"), tmp_path / name.decode()),
            (planted("gcc", "-shared", "-fPIC", "-Wl,-rpath,$ORIGIN"), tmp_path / f"user-{name.decode()}"),
        ):
            copy.write_bytes(source.read_bytes().replace(b"libgomp.so.1\0", name + b"\0"))
        libraries.append(copy)
    recording = record(tmp_path, sys.executable, ROOT / SOURCES / "wheels.py", *libraries, env=environment())
    assert counts_of(recording)["parallel"] == 3
    expected = pytest.approx(3 * THREADS * WORK_MS, rel=0.25)
    assert ms_through(recording.stacks(), "call_into", "first_caller", "in_region") == expected


@pytest.mark.parametrize("variable", ["OMP_TOOL_LIBRARIES", "LD_PRELOAD"])
def test_another_tool_comes_first(tmp_path, variable):
    tool = build_openmp(f"{SOURCES}/tool.c", "clang", "-shared", "-fPIC", "-Wl,--as-needed")
    recording = record(tmp_path, planted("clang"), "counts", env=environment(**{variable: str(tool)}))
    assert "the other tool runs" in recording.result.stdout
    assert counts_of(recording) == {}
    assert "another OMPT tool" in recording.losses()


@each_runtime
@pytest.mark.parametrize("flags, variables", [(["--no-openmp"], {}), ([], {"OMP_TOOL": "disabled"})])
def test_it_can_be_turned_off(tmp_path, compiler, flags, variables):
    recording = record(tmp_path, planted(compiler), "counts", flags=flags, env=environment(**variables))
    assert counts_of(recording) == {}
    assert "no OpenMP regions" in wavelens("report", recording.path, "--view", "openmp").stdout


def test_with_mpi(tmp_path):
    program = OPENMPI.build(f"{SOURCES}/hybrid.c", "-fopenmp")
    recording = OPENMPI.record(tmp_path, 2, program, env=environment())
    regions = recording.query(
        "select rank, count(*) n from spans where name = 'parallel' group by 1 order by 1"
    )
    assert regions == [{"rank": 0, "n": 2}, {"rank": 1, "n": 2}]
    under_main = "name = 'MPI_Barrier' and function = 'main'"
    assert recording.value(f"select count(*) from spans join frames using (stack) where {under_main}") == 4


def test_gromacs_gives_the_same_results(tmp_path):
    require("gmx")
    command = [*workloads.gromacs(tmp_path, 0.05), "-reprod", "-pin", "off"]
    assert run(*command, "-c", "alone.gro", cwd=tmp_path, env=environment()).returncode == 0
    recording = record(tmp_path, *command, "-c", "recorded.gro", cwd=tmp_path, env=environment())
    assert (tmp_path / "recorded.gro").read_text() == (tmp_path / "alone.gro").read_text()
    assert counts_of(recording)["parallel"] > 500
    in_regions = [path for path in recording.stacks("openmp_count") if path[-1] == "[parallel]"]
    assert all(path[1].startswith("__libc_start_main") for path in in_regions)
    workers = "select sum(value) from samples where metric = 'cpu_time' and tid != pid"
    under_start = "stack in (select stack from frames where function like '__libc_start_main%')"
    assert recording.value(f"{workers} and {under_start}") > 0.5 * recording.value(workers)
