"""Programs whose stacks and times are known, and real ones, in every sampling mode."""

from collections import defaultdict

import pytest

from support import workloads
from support.modes import MODES, PERF, SECCOMP, UNPRIVILEGED, open_to_all
from support.product import cpu_under
from support.programs import build, require

every_mode = pytest.mark.parametrize("mode", MODES, ids=str)
INCOMPLETE = ("[incomplete stack]", "[sampling signal blocked]")


def shares(nanoseconds):
    return {name: 100 * value / sum(nanoseconds.values()) for name, value in nanoseconds.items()}


def record_split(directory, mode, plan, *flags):
    """The true percentages, and the recorded ones."""
    # Ticks give a quarter of the samples, and they alone divide kernel time between two functions.
    seconds = 6 if mode.uses_timers or plan == "faulting" else 3
    recording = mode.record(directory, build("tests/e2e/accuracy/split.c"), plan, seconds, flags=flags)
    truth = {name: int(value) for name, value in map(str.split, recording.result.stdout.splitlines())}
    stacks = recording.stacks()
    return shares(truth), shares({name: cpu_under(stacks, name) for name in truth})


@every_mode
def test_a_one_two_three_split(tmp_path, mode):
    truth, recorded = record_split(tmp_path, mode, "thirds")
    assert recorded == pytest.approx(truth, abs=2)
    assert recorded == pytest.approx(shares({"one": 1, "two": 2, "three": 3}), abs=2)


@every_mode
@pytest.mark.parametrize("plan", ["reading", "faulting"])
def test_time_in_the_kernel_is_charged_to_its_cause(tmp_path, mode, plan):
    truth, recorded = record_split(tmp_path, mode, plan)
    assert truth[plan] > 15
    assert recorded == pytest.approx(truth, abs=3)


@pytest.mark.parametrize("mode", [PERF, SECCOMP], ids=str)
@pytest.mark.parametrize("plan", ["reading", "faulting"])
def test_page_faults_are_told_from_system_calls_and_computing(tmp_path, mode, plan):
    recording = mode.record(tmp_path, build("tests/e2e/accuracy/split.c"), plan, 1)
    cpu, faults = recording.stacks(), recording.stacks("fault_time")
    for name in recording.result.stdout.split()[::2]:
        share = cpu_under(faults, name) / cpu_under(cpu, name)
        assert share == (pytest.approx(0.8, abs=0.2) if name == "faulting" else pytest.approx(0, abs=0.1)), (
            name
        )


@pytest.mark.parametrize("mode", [PERF, SECCOMP], ids=str)
def test_a_hook_s_time_in_the_kernel_is_charged_to_its_caller(tmp_path, mode):
    truth, recorded = record_split(tmp_path, mode, "closing", "--io")
    assert truth["closing"] > 15
    assert recorded == pytest.approx(truth, abs=3)


@pytest.mark.parametrize("rate", [100, 10000])
def test_the_split_holds_at_other_rates(tmp_path, rate):
    truth, recorded = record_split(tmp_path, PERF, "reading", "-F", rate)
    assert recorded == pytest.approx(truth, abs=3 if rate > 1000 else 8)


@pytest.mark.parametrize("mode, rate", [(PERF, 1000), (PERF, 5000), (PERF, 50), (SECCOMP, 50)], ids=str)
def test_the_asked_rate_is_delivered(tmp_path, mode, rate):
    recording = mode.record(tmp_path, build("tests/e2e/accuracy/split.c"), "thirds", 1, flags=("-F", rate))
    assert recording.value(
        "select 1e9 * count(*) / sum(value) from samples where metric = 'cpu_time'"
    ) == pytest.approx(rate, rel=0.2)


SHADOW_BUILDS = [(mode, "gcc", "-O2") for mode in MODES] + [
    (PERF, "gcc", "-O0"),
    (PERF, "gcc", "-O3 -no-pie -fno-plt -fcf-protection"),
    (PERF, "gcc", "-Os -fno-omit-frame-pointer"),
    (PERF, "clang", "-O2"),
]


@pytest.mark.parametrize("mode, compiler, flags", SHADOW_BUILDS, ids=str)
def test_stacks_match_the_shadow_stack(tmp_path, mode, compiler, flags):
    recording = mode.record(tmp_path, build("tests/e2e/accuracy/shadow.c", *flags.split(), compiler=compiler))
    shadows = {
        int(tid): path.split(";") for tid, path in map(str.split, recording.result.stdout.splitlines())
    }
    paths = defaultdict(list)
    for row in recording.query(
        "select tid, stack, function from (select distinct tid, stack from samples) join frames using (stack)"
        " where module = 'shadow' and function not in ('spin', 'cpu_ns') and function not like '%@plt'"
        " and kind != 'loop' order by stack, tid, depth"
    ):
        paths[row["tid"], row["stack"]].append(row["function"])
    in_leaf = [(tid, path[: path.index("leaf") + 1]) for (tid, _), path in paths.items() if "leaf" in path]
    assert all(path == shadows[tid] for tid, path in in_leaf)
    assert len({tid for tid, _ in in_leaf}) >= (20 if mode.uses_timers else len(shadows))
    assert "stack" not in recording.losses()


@pytest.mark.parametrize("flags", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
@pytest.mark.parametrize("function", ["no_table", "wrong_table", "frame_in_rbx", "on_own_stack"])
def test_callers_of_odd_code_are_found(tmp_path, function, flags):
    recording = PERF.record(tmp_path, build("tests/e2e/accuracy/odd_code.c", flags), function)
    stacks = recording.stacks()
    assert cpu_under(stacks, function) > 0.9 * cpu_under(stacks)
    for path in (path for path in stacks if function in path):
        callers = path[: path.index(function)]
        assert callers[-1] == "caller"
        assert (
            len(callers) == 2
            if function == "on_own_stack"
            else (callers[0], callers[-2]) == ("_start", "main")
        )
    assert ("searching the stack" in recording.losses()) == function.endswith("_table")


@pytest.mark.parametrize("mode", [PERF, UNPRIVILEGED, SECCOMP], ids=str)
@pytest.mark.parametrize(
    "name, tool", [("cc1plus", "g++"), ("sqlite3",) * 2, ("zstd",) * 2, ("gromacs", "gmx")]
)
def test_real_programs_have_whole_stacks_and_true_totals(tmp_path, mode, name, tool):
    require(tool)
    command = getattr(workloads, name)(tmp_path, 0.5)
    open_to_all(tmp_path)
    timed = ["bash", "-c", 'TIMEFORMAT="%U %S"; time "$@" >/dev/null 2>&1', "bash", *command]
    recording = mode.record(tmp_path, *timed, cwd=tmp_path, flags=["--quiet"])
    rusage_ns = 1e9 * sum(map(float, recording.result.stderr.split()[:2]))

    stacks = recording.stacks()
    whole = sum(value for path, value in stacks.items() if path[0] not in INCOMPLETE)
    total = cpu_under(stacks)
    print(f"{name}, {mode}: {whole / total:.3%} whole, {total / rusage_ns:.2%} of getrusage")
    assert whole >= 0.999 * total
    assert total == pytest.approx(rusage_ns, rel=0.03)
    # A stack can begin in few places: each program's entry point, the loader's, and clone.
    assert len({path[0] for path in stacks if path[0] not in INCOMPLETE}) <= 8
