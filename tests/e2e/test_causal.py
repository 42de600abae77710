"""`wavelens causal`, held against what really speeding the code up gains."""

import csv
import io
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys

import pytest

from hazards.harness import program as hazard
from support.modes import OLD_KERNEL, PERF, SECCOMP
from support.noise import despite_noise
from support.product import ROOT, WAVELENS, Recording, record, run, wavelens
from support.programs import build

HERE = ROOT / "tests/e2e/causal"
INCLUDE = f"-I{ROOT / 'include'}"
QUICKLY = ("--experiment", "30ms")
ONLY_TARGET = ("--function", "^target", "--speedups", "50", *QUICKLY)
needs_two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")


def first_in_line():
    """The words that put a command ahead of the machine's other work, where that is allowed."""
    # With autogroups a nice value counts only within its session, so a new session gets one too.
    script = '{ echo -20 > /proc/self/autogroup; } 2> /dev/null; exec nice -n -20 "$@"'
    return ("setsid", "--wait", "sh", "-c", script, "sh") if os.geteuid() == 0 else ()


def causal(directory, *command, flags=(), status=0, launcher=(WAVELENS,), **options):
    path = directory / "result.wl"
    result = run(*first_in_line(), *launcher, "causal", "-o", path, *flags, "--", *command, **options)
    assert result.returncode == status, result.stderr
    return Recording(path, result)


def fresh(directory, *command, flags=(), **options):
    return causal(directory, *command, flags=("--force", *flags), **options)


def report(recording, form="json"):
    text = wavelens("report", recording.path, "--view", "causal", "--format", form).stdout
    return json.loads(text) if form == "json" else text


def gains(recording, kind):
    return {
        row["place"]: row["gain"] for row in recording.query(f"select * from causal where kind = '{kind}'")
    }


def words(text):
    return " ".join(text.split())


def two_threads(*flags):
    return build(HERE / "two_threads.c", INCLUDE, *flags)


def requests():
    return build(HERE / "requests.cpp", INCLUDE)


def handovers():
    return build(HERE / "handovers.cpp", INCLUDE, "-std=c++20", "-fopenmp")


def line_of(file, remark):
    [number] = [i for i, line in enumerate((HERE / file).read_text().split("\n"), 1) if line.endswith(remark)]
    return f"{file}:{number}"


def real_gain(percent):
    """Runs with and without the change take turns, as the machine's pace drifts."""

    def time(change):
        return int(run(*first_in_line(), two_threads(), 20, change).stdout)

    return statistics.median(100 * (1 - time(percent) / time(0)) for _ in range(7))


def expect_critical_first(recording, critical="critical", hottest="hottest"):
    rows = {row["place"]: row for row in report(recording)["rows"]}
    measured = real_gain(50)
    print(f"predicted {rows[critical]['gain_50']:.1f}, measured {measured:.1f}")
    assert rows[critical]["rank"] == 1, report(recording, "text")
    assert rows[critical]["gain_50"] == pytest.approx(measured, abs=5), report(recording, "text")
    assert rows[hottest]["gain_50"] == pytest.approx(0, abs=5), report(recording, "text")
    assert 0 < rows[critical]["error_50"] < 15


@needs_two_cores
@despite_noise
def test_the_critical_function_is_first_and_its_gain_is_the_real_one(tmp_path):
    recording = fresh(tmp_path, two_threads("-DPOINTS"), 700, flags=("--speedups", "50", *QUICKLY))
    flat = json.loads(wavelens("report", recording.path, "--view", "flat", "--format", "json").stdout)
    assert flat["rows"][0]["function"] == "hottest"
    expect_critical_first(recording)
    table = recording.result.stderr
    assert "throughput of round" in table
    assert table.index("critical") < table.index("hottest")


@needs_two_cores
@despite_noise
def test_an_unmodified_program_is_measured_end_to_end_and_by_line(tmp_path):
    flags = ("--by", "line", "--top", "2", "--speedups", "50", "--runs", "26")
    recording = fresh(tmp_path, two_threads(), 25, flags=flags)
    assert len(recording.result.stdout.split()) == 26
    assert recording.query("select distinct kind, point from causal") == [
        {"kind": "end_to_end", "point": None}
    ]
    expect_critical_first(
        recording, line_of("two_threads.c", "critical line"), line_of("two_threads.c", "hottest line")
    )


WAYS = ["condition", "semaphore", "barrier", "atomic", "pipe", "mutex", "join", "sleep", "timeout"]


@needs_two_cores
@pytest.mark.parametrize("way", [*WAYS, "openmp active", "openmp passive"])
@despite_noise
def test_waits_are_credited_and_sleeps_are_not(tmp_path, way):
    way, _, policy = way.partition(" ")
    environment = {**os.environ, "OMP_WAIT_POLICY": policy or "passive"}
    recording = fresh(tmp_path, handovers(), way, 1, flags=ONLY_TARGET, env=environment)
    [gain] = gains(recording, "throughput").values()
    print(f"predicted {gain:.1f}")
    assert gain == pytest.approx(25, abs=6)


@despite_noise
def test_long_gaps_between_visits_count(tmp_path):
    recording = fresh(tmp_path, handovers(), "checkpoints", 3, flags=("--speedups", "50", *QUICKLY))
    predicted = gains(recording, "throughput")
    assert (predicted["target"], predicted["other"]) == pytest.approx((33.3, 16.7), abs=5)


@needs_two_cores
@despite_noise
def test_the_start_of_a_short_thread_is_sped_up_too(tmp_path):
    def time(change):
        return int(run(*first_in_line(), handovers(), "tasks", 0.1, change).stdout)

    recording = fresh(tmp_path, handovers(), "tasks", 2, flags=ONLY_TARGET)
    measured = statistics.median(100 * (1 - time(50) / time(0)) for _ in range(3))
    print(f"predicted {gains(recording, 'throughput')}, measured {measured:.1f}")
    assert gains(recording, "throughput") == pytest.approx({"target": measured}, abs=10)
    assert "less than 4 samples each" in words(recording.result.stderr)


def test_points_that_cannot_be_measured_are_named(tmp_path):
    table = words(fresh(tmp_path, handovers(), "faulty", 1, flags=QUICKLY).result.stderr)
    assert "requests of 'leaky' never ended" in table
    assert "'epoch' is reached too seldom" in table and "--point '^epoch$'" in table
    assert "'round'" not in table
    reason = words(fresh(tmp_path, handovers(), "misspelt", 0.3, flags=QUICKLY).result.stderr)
    assert "of 'req' never ended" in reason and "of 'request' ended without beginning" in reason


def test_a_run_that_is_mostly_not_measured_says_so(tmp_path):
    script = f"sleep 1; {handovers()} join 0.6"
    assert "measured 'round' over only" in words(
        fresh(tmp_path, "sh", "-c", script, flags=QUICKLY).result.stderr
    )


def test_a_function_goes_by_its_name_without_parameters(tmp_path):
    (tmp_path / "solve.cpp").write_text(
        '#include "work.h"\nAPART void solve(double units) { WORK(units); }\nint main() { solve(60); }\n'
    )
    program = build(tmp_path / "solve.cpp", f"-I{HERE}")
    recording = fresh(tmp_path, program, flags=("--function", "^solve$", "--runs", "3"))
    [row] = report(recording)["rows"]
    assert row["place"] == "solve(double)"
    # Nothing tells how far one try is from the next.
    assert (row["experiments"], row["impact_error"]) == (1, None)
    assert "too few experiments" in words(recording.result.stderr)
    assert "Near names: solve." in words(
        fresh(tmp_path, program, flags=("--function", "^slove$")).result.stderr
    )


def test_neither_a_launcher_nor_the_api_is_a_place(tmp_path):
    (tmp_path / "busy.c").write_text(
        "#include <wavelens/wavelens.h>\n"
        'int main(void) { for (int i = 0; i < 10000000; ++i) wavelens_progress("step"); }\n'
    )
    script = f"i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done; {build(tmp_path / 'busy.c', INCLUDE)}"
    recording = fresh(tmp_path, "sh", "-c", script, flags=("--experiment", "10ms"))
    assert set(gains(recording, "throughput")) == {"main"}


def test_a_rebuild_ends_the_runs_and_keeps_their_table(tmp_path):
    program = tmp_path / "app"
    shutil.copy(two_threads(), program)
    script = f"./app 4; echo >> count; [ $(wc -l < count) != 4 ] || cp {requests()} app"
    recording = causal(tmp_path, "sh", "-c", script, flags=("--runs", "9"), cwd=tmp_path)
    told = words(recording.result.stderr)
    assert "app has changed" in told and "stopped after 4 of 9 runs" in told and "the whole run" in told


def test_one_rank_of_several_is_refused(tmp_path):
    rank = {**os.environ, "OMPI_COMM_WORLD_RANK": "0", "OMPI_COMM_WORLD_SIZE": "2"}
    assert "wavelens causal -- mpirun" in causal(tmp_path, "true", status=1, env=rank).result.stderr
    assert list(tmp_path.iterdir()) == []


@despite_noise
def test_latency_and_throughput_are_told_apart(tmp_path):
    flags = ("--exclude-function", "helper", "--speedups", "50", *QUICKLY)
    recording = fresh(tmp_path, requests(), 2, flags=flags)
    assert gains(recording, "latency") == pytest.approx({"parse": 25, "reply": 25, "tidy": 0}, abs=6)
    assert gains(recording, "throughput") == pytest.approx({"parse": 12.5, "reply": 12.5, "tidy": 25}, abs=6)

    name = '=<b>"served"\x1b'
    assert {row["point"] for row in report(recording)["rows"]} == {"request", name}
    assert "\x1b" not in report(recording, "text") + recording.result.stderr
    rows = list(csv.DictReader(io.StringIO(report(recording, "csv"))))
    assert [row["rank"] for row in rows] == ["1", "2", "3"] * 2
    assert not any(row["point"].startswith("=") for row in rows)


@despite_noise
def test_fortran(tmp_path):
    program = build(ROOT / "include/wavelens/wavelens.f90", HERE / "steps.f90", "-fno-inline")
    recording = fresh(tmp_path, program, flags=("--speedups", "50", "--top", "1", *QUICKLY))
    rows = recording.query("select kind, point, gain from causal where place like '%advance%'")
    assert [(row["kind"], row["point"]) for row in rows] == [("latency", "solve"), ("throughput", "step")]
    assert [row["gain"] for row in rows] == pytest.approx([50, 50], abs=8)


@pytest.mark.parametrize("by", ["function", "line"])
@despite_noise
def test_python(tmp_path, by):
    options = {"env": {**os.environ, "PYTHONPATH": str(ROOT / "python"), "PYTHONDONTWRITEBYTECODE": "1"}}
    flags = ("--by", by, "--file", "steps", "--top", "1", "--speedups", "50", *QUICKLY)
    recording = fresh(tmp_path, sys.executable, HERE / "steps.py", flags=flags, **options)
    heavy = "heavy" if by == "function" else line_of("steps.py", "heavy line")
    assert gains(recording, "latency") == pytest.approx({heavy: 50}, abs=8)
    assert gains(recording, "throughput") == pytest.approx({heavy: 37.5}, abs=8)


def test_progress_points_do_nothing_under_record(tmp_path):
    recording = record(tmp_path, requests(), 0.05)
    assert recording.value("select count(*) from causal") == 0
    assert "wavelens causal" in report(recording, "text")


@pytest.mark.parametrize("mode", [PERF, OLD_KERNEL, SECCOMP], ids=str)
def test_the_program_is_not_harmed(tmp_path, mode):
    program = build(HERE / "restless.c", INCLUDE)
    flags = ("--function", "^target", "--speedups", "90,100", "--experiment", "20ms")
    recording = causal(tmp_path, program, flags=flags, status=7, launcher=mode.wavelens(tmp_path), timeout=30)
    assert recording.result.stdout == "total 400, faults 0\n"
    assert recording.value("select sum(value) from span_values where name = 'delay_ns'") > 100_000_000
    assert recording.losses().count("took no part") == 0


@pytest.mark.parametrize(
    "name, arguments",
    [
        ("no_retry.c", ()),
        ("cancel_threads.c", ()),
        ("fork_threaded.c", ()),
        ("own_handlers.c", ()),
        ("descriptors.c", ()),
        ("small_stack.c", ()),
        ("many_threads.c", (300, 100)),
    ],
)
def test_a_hazard_runs_as_it_does_alone(tmp_path, name, arguments):
    command = hazard(name, "-Wl,-z,now"), *arguments
    alone = run(*command, cwd=tmp_path)
    flags = ("--runs", "3", "--top", "1", "--speedups", "90")
    recording = causal(tmp_path, *command, flags=flags, cwd=tmp_path)
    assert (alone.returncode, alone.stdout * 3) == (0, recording.result.stdout)
    assert recording.value("select sum(value) from span_values where name = 'delay_ns'") > 0


def test_runs_add_up_and_other_binaries_are_refused(tmp_path):
    program = tmp_path / "app"
    shutil.copy(requests(), program)
    flags = ("--top", "1", "--speedups", "50", *QUICKLY)
    first = report(causal(tmp_path, program, 0.4, flags=(*flags, "--runs", "2")))
    recording = causal(tmp_path, program, 0.4, flags=flags)
    assert "adding to the 2 runs" in recording.result.stderr
    both = report(recording)
    assert (first["runs"], both["runs"]) == (2, 3)
    assert both["rows"][0]["experiments"] > first["rows"][0]["experiments"]
    assert recording.query("select reason from losses where source != 'unwinder'") == []

    def refusal(*command, flags=flags):
        message = causal(tmp_path, *command, flags=flags, status=1).result.stderr
        assert "--force" in message
        assert report(recording) == both
        return message

    assert "--by function, and this command has --by line" in refusal(program, 0.1, flags=("--by", "line"))
    shutil.copy(two_threads(), program)
    assert "is not the program that was measured" in refusal(program, 1)
    program.unlink()
    assert report(recording) == both


def test_a_wrapper_does_not_hide_another_binary(tmp_path):
    program = tmp_path / "app"
    shutil.copy(requests(), program)
    recording = causal(tmp_path, "env", program, 0.3, flags=QUICKLY)
    files = sorted(recording.path.glob("*.wlstream"))
    other = causal(tmp_path, "env", two_threads("-DPOINTS"), 30, flags=QUICKLY, status=1)
    assert "which was not measured there" in other.result.stderr
    shutil.copy(two_threads(), program)
    assert "app has changed" in causal(tmp_path, "env", program, 1, status=1).result.stderr
    assert sorted(recording.path.glob("*.wlstream")) == files


def test_each_run_reads_its_input_from_the_start(tmp_path):
    (tmp_path / "input").write_text("line\n")
    with open(tmp_path / "input") as file:
        recording = causal(
            tmp_path, "sh", "-c", f"cat; {two_threads()} 3 >&2", flags=("--runs", "3"), stdin=file
        )
    assert recording.result.stdout == "line\n" * 3


def test_a_signal_ends_the_runs_though_the_program_takes_it_well(tmp_path):
    script = f"trap 'exit 0' TERM; {two_threads()} 3; sleep 0.3"
    command = [WAVELENS, "causal", "-o", tmp_path / "result.wl", "--runs", "1000", "--", "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() and process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=20) == 0
    assert report(Recording(tmp_path / "result.wl"))["runs"] in (2, 3)


@pytest.mark.parametrize(
    "build_flags, flags, reason",
    [
        ((), ("--function", "absent"), "The scope (--by function --function absent) matches nothing"),
        ((), ("--exclude-module", "two_threads"), "matches nothing"),
        (("-g0",), ("--by", "line"), "Compile it with -g"),
        ((), ("--runs", "1"), "Raise --runs"),
        ((), ("--runs", "2"), "give --runs 3 or more"),
        (("-DPOINTS",), (), "shorten --experiment, or add --end-to-end"),
        (("-DPOINTS",), ("--point", "absent"), "--point matches no progress point"),
    ],
)
def test_no_result_comes_with_its_reason(tmp_path, build_flags, flags, reason):
    recording = causal(tmp_path, two_threads(*build_flags), 4, flags=("--quiet", *flags))
    assert reason in words(recording.result.stderr)
    assert reason in words(report(recording, "text"))
    assert len(recording.result.stdout.split()) == (2 if "2" in flags else 1)


def test_a_command_that_fails_is_not_run_again(tmp_path):
    recording = causal(tmp_path, "sh", "-c", "echo once; exit 3", status=3)
    assert recording.result.stdout == "once\n"
    assert "The command failed" in recording.result.stderr


def test_what_cannot_work_is_refused_before_it_runs(tmp_path):
    for flags in (("--speedups", "0"), ("--speedups", "50,101"), ("--runs", "1.5"), ("--function", "(")):
        assert flags[0] in causal(tmp_path, "true", flags=flags, status=2).result.stderr
    assert "needs a command" in causal(tmp_path, status=2).result.stderr
    assert "not found" in causal(tmp_path, "./absent", status=127).result.stderr
    assert "Link it dynamically" in causal(tmp_path, two_threads("-static"), 1, status=1).result.stderr
    assert list(tmp_path.iterdir()) == []
