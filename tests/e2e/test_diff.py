"""`diff`: what changed, whether that is noise, and the gate."""

import csv
import json
import re
import subprocess

import pytest

from support.corpus import CORPUS, needs_corpus
from support.product import ROOT, WAVELENS, record, wavelens
from support.programs import build

MS = 1_000_000


def stages(*flags):
    return build("tests/e2e/diff/stages.cpp", f"-I{ROOT / 'include'}", *flags)


def diff(*words, status=0):
    return json.loads(wavelens("diff", *words, "--format", "json", status=status).stdout)


def changed(rows):
    return {row["name"]: row["change"] for row in rows if row["verdict"] in ("more", "less")}


def refusal(*words, status=1):
    """Its cause and its remedy."""
    return wavelens("diff", *words, status=status).stderr.splitlines()[-2:]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("runs")
    commands = {
        "before": (stages(), 1, 300, 100),
        "again": (stages(), 1, 300, 100),
        "rebuilt": (stages("-DREBUILT", "-O1"), 1, 100, 100),
        "wider": (stages(), 2, 300, 100),
    }
    return {name: record(directory, *command).path for name, command in commands.items()}


def trace(path, **durations):
    """A Chrome trace with one kernel or region after another. Microseconds."""
    events, start = [], 0
    for name, duration in durations.items():
        is_kernel = name.startswith("void ")
        kind = (
            {"cat": "kernel", "pid": 0, "args": {"device": 0, "stream": 7}}
            if is_kernel
            else {"cat": "user_annotation", "pid": 1}
        )
        events.append({"ph": "X", "name": name, "ts": start, "dur": duration, "tid": 7, **kind})
        start += duration
    path.write_text(json.dumps({"traceEvents": events}))
    return path


def traces(directory, name, durations):
    return [trace(directory / f"{name}{i}.json", step=each) for i, each in enumerate(durations)]


def test_changes_are_found_across_a_rebuild(runs):
    result = diff(runs["before"], runs["rebuilt"], "--sort", "inclusive")
    functions = changed(result["functions"])
    assert functions["prepare(long)"] == pytest.approx(-200 * MS, rel=0.15)
    assert functions["added()"] == pytest.approx(100 * MS, rel=0.15)
    assert functions.keys().isdisjoint({"steady()", "share(int)", "prepare(int)"})
    assert changed(result["paths"])["main → prepare(long)"] == functions["prepare(long)"]
    assert result["totals"][1]["change"] == pytest.approx(-100 * MS, rel=0.3)
    assert [row["name"] for row in result["regions"]] == ["preparing"]
    assert result["warnings"] == []


def test_a_program_does_not_differ_from_itself(runs):
    result = diff(runs["before"], runs["again"], "--sort", "inclusive")
    assert len(result["functions"]) >= 4
    assert [name for name, ns in changed(result["functions"]).items() if abs(ns) > 20 * MS] == []
    assert "No change beyond noise in" in wavelens("diff", runs["before"], runs["again"]).stdout


def test_another_tools_format_matches(runs, tmp_path):
    wavelens("export", runs["before"], "--format", "chrome", "-o", tmp_path / "run.json")
    [region] = diff(runs["before"], tmp_path / "run.json", "--metric", "cpu_time", "--list", "regions")[
        "regions"
    ]
    assert region["after"] == pytest.approx(region["before"], rel=0.001)


@needs_corpus
def test_a_kernel_and_its_counters_match_across_tools():
    sides = CORPUS / "pmc_perf/compute-vcopy-mi200", CORPUS / "rocprofv2_csv/compute-vcopy-mi300x"
    result = diff(*sides)
    # A spreadsheet has spoilt the second's times.
    assert (
        result["kernels"] == result["functions"] == result["totals"] == []
        and "kernels' times" in result["warnings"][0]
    )
    assert "is not known" in refusal(*sides, "--fail-above", 10, "--kernel", "vecCopy")[0]
    counters = {row["name"]: row for row in result["counters"]}
    assert counters["SQ_WAVES"]["before"] == counters["SQ_WAVES"]["after"] == 16384


@needs_corpus
def test_the_data_loaders_time_is_what_workers_save():
    slow, fast = (CORPUS / f"kineto/kineto-tb/samples/resnet50_num_workers_{count}" for count in (0, 4))
    savings = [row["name"] for row in diff(slow, fast)["functions"] if row["change"] < 0]
    assert "DataLoader" in savings[0]


def test_kernels_match_whatever_a_tool_or_a_build_adds(tmp_path):
    before = {
        "void add(int) [clone .kd]": 10,
        "void map<f::{lambda()#1}>()": 20,
        "void cut<1>()": 5,
        "void cut<2>()": 6,
    }
    after = {"void add(int)": 30, "void map<f::{lambda()#2}>()": 15, "void cut<1>()": 5}
    rows = diff(trace(tmp_path / "a.json", **before), trace(tmp_path / "b.json", **after))["kernels"]
    assert [(row["name"], row["before"], row["after"], row["verdict"]) for row in rows] == [
        ("void add(int)", 10_000, 30_000, "more"),
        ("void cut<2>()", 6000, 0, "less"),
        ("void map<f::{lambda()#2}>()", 20_000, 15_000, "less"),
        ("void cut<1>()", 5000, 5000, "same"),
    ]


def test_names_are_joined_only_where_it_is_clear_which_became_which(tmp_path):
    before = {"void each<Relu>()": 1, "void each<Mul>()": 2, "void tile<16>()": 3, "step#1": 4, "step#2": 5}
    after = {"void each<Add>()": 10, "void each<Gelu>()": 20, "void tile<32>()": 30, "step#3": 7}
    result = diff(trace(tmp_path / "a.json", **before), trace(tmp_path / "b.json", **after))
    rows = {row["name"]: (row["before"], row["after"], row["name_before"]) for row in result["kernels"]}
    assert len(rows) == 5 and rows["void each<Add>()"] == (0, 10_000, None)
    assert rows["void tile<32>()"] == (3000, 30_000, "void tile<16>()")
    assert changed(result["regions"]) == {"step": -2000}


def test_methods_of_different_classes_stay_apart(tmp_path):
    recordings = []
    for name in ("Conv", "Attention"):
        source = (
            f"class {name}:\n  def forward(self):\n    for _ in range(3_000_000): pass\n{name}().forward()"
        )
        (tmp_path / "model.py").write_text(source)
        recordings.append(record(tmp_path, "/usr/bin/python3", tmp_path / "model.py").path)
    rows = {row["name"]: row for row in diff(*recordings)["functions"]}
    assert rows["Conv.forward"]["after"] == 0 == rows["Attention.forward"]["before"]


def test_addresses_match_only_within_one_build(tmp_path):
    same, rebuilt = (
        record(tmp_path, stages("-s", f"-Wl,--build-id=0x{id}"), 1, 50, 50).path
        for id in ("0a0b0c0d", "01020304")
    )

    def names(*sides):
        return {row["name"][:9] for row in diff(*sides)["functions"] if row["module"] == "stages"}

    assert (names(same, same), names(same, rebuilt)) == ({"stages+0x"}, {"stages (n"})


def test_a_part_of_a_run_passes_no_gate(runs, tmp_path):
    part = record(tmp_path, stages(), 1, 300, 100, flags=("--duration", "0.1")).path
    assert "only a stretch" in refusal(runs["before"], part, "--fail-above", 10, "--metric", "cpu_time")[0]
    assert "Part of" in diff(runs["before"], part)["warnings"][0]
    for metric in ("cpu_time", "fault_time", "wait_time", "runnable_time"):
        late = ("--fail-above", 10, "--metric", metric, "--from", 1000)
        assert "nothing passes the filters" in refusal(runs["before"], runs["again"], *late)[0]
    sleeping = record(tmp_path, "sleep", 2).path
    asleep = ("--fail-above", 10, "--metric", "cpu_time", "--from", 1.5, "--to", 1.6)
    assert "is not known" in refusal(sleeping, sleeping, *asleep)[0]


@needs_corpus
def test_copies_do_not_make_two_programs_alike():
    sides = (
        CORPUS / "rocprofv3_csv/pelagos-systrace",
        CORPUS / "kineto/kineto-tb/samples/resnet50_num_workers_0",
    )
    assert "next to nothing in common" in diff(*sides)["warnings"][0]


def test_repeated_runs_tell_noise_from_change(tmp_path):
    before = traces(tmp_path, "a", [90, 100, 110])
    [near] = diff(*before, "vs", *traces(tmp_path, "b", [100, 110, 120]))["regions"]
    [far] = diff(*before, "vs", *traces(tmp_path, "c", [140, 150, 160]))["regions"]
    assert (near["change"], near["verdict"], far["verdict"]) == (10_000, "noise", "more")
    assert near["margin"] == pytest.approx(4.604 * 10_000 * (2 / 3) ** 0.5)


@pytest.mark.parametrize(
    ("after", "status"),
    [([100, 101, 300, 108, 250], 0), ([130, 131, 169, 140, 260], 3), ([50, 50, 50, 50, 50], 0)],
    ids=["a busy machine", "slower", "faster"],
)
def test_the_gate_goes_by_the_faster_runs(tmp_path, after, status):
    sides = (*traces(tmp_path, "a", [100, 101, 130, 108, 200]), "vs", *traces(tmp_path, "b", after))
    for subject in [(), ("--region", "step")]:
        gate = diff(*sides, "--fail-above", 10, *subject, status=status)["gate"]
        assert (gate["before"], gate["tripped"]) == (100_500, status == 3)
        assert gate["runs_after"] == [1000 * each for each in after]


def test_runs_that_took_turns_are_compared_with_their_neighbours(tmp_path):
    def sleep(side, turn, seconds):
        wavelens("record", "-o", tmp_path / side / f"{turn}.wl", "--", "sleep", seconds)

    for turn in range(8):
        sleep("old", turn, 0.02 if turn < 2 else 0.1)  # as if the machine had been fast for a moment
        sleep("same", turn, 0.1)
        sleep("slow", turn, 0.2)
    for turn in range(8):
        sleep("later", turn, 0.1)

    def gate(side, status):
        return diff(tmp_path / "old", tmp_path / side, "--fail-above", 40, status=status)["gate"]

    same, slow, later = gate("same", 0), gate("slow", 3), gate("later", 3)
    assert same["is_close"] and not slow["is_close"]
    assert (same["before"], same["after"]) in zip(same["runs_before"], same["runs_after"], strict=True)
    assert later["before"] == pytest.approx(sum(sorted(later["runs_before"])[:4]) / 4)
    assert [each["pairs"] for each in (same, slow, later)] == [8, 8, 0]

    # A run that is missing, or named twice, leaves the others paired.
    old, new = ([tmp_path / side / f"{turn}.wl" for turn in range(8)] for side in ("old", "same"))
    uneven = (*old, old[0], "vs", *new[:7], "--fail-above", 40)
    result = diff(*uneven)
    assert (result["gate"]["pairs"], len(result["before"])) == (7, 8)
    assert result["warnings"][-1].endswith("0.wl is named twice, and counts once.")
    assert "in the median of 7 pairs" in " ".join(wavelens("diff", *uneven).stdout.split())
    # Six against one has a chance of 1 in 16.
    assert diff(*old[1:], "vs", *new[1:], "--fail-above", 100)["gate"]["is_close"]


def test_a_gate_that_the_means_contradict_says_so(tmp_path):
    sides = (*traces(tmp_path, "a", [100] * 6), "vs", *traces(tmp_path, "b", [100, 200] * 3))
    text = " ".join(wavelens("diff", *sides, "--fail-above", 10).stdout.split())
    assert "(+0.0%) in the lower half of each side's runs" in text and "Chance may have decided" in text


def test_one_run_on_both_sides_gets_a_warning(runs):
    assert diff(runs["before"], runs["before"])["warnings"] == [f"{runs['before']} is on both sides."]
    diff(runs["before"], runs["before"], "--fail-above", 0)
    careless = (runs["before"].parent, runs["wider"], "--fail-above", 10)
    assert "is on both sides" in refusal(*careless, status=2)[0]


def test_waiting_that_was_left_out_is_not_0(tmp_path):
    busy = ("sh", "-c", "for i in 1 2 3 4 5 6; do timeout 0.2 sh -c 'while :; do :; done' & done; wait")
    sides = record(tmp_path, *busy).path, record(tmp_path, *busy, flags=["--no-waiting"]).path
    assert "no metric" in refusal(*sides, "--metric", "runnable_time", "--fail-above", 10)[0]


def test_page_faults_are_sampled_and_a_fix_may_leave_none(tmp_path):
    program = build("examples/planted/fresh_pages.c")
    faulting = record(tmp_path, program).path
    brief = (record(tmp_path, "true") for _ in range(20))
    quiet = next(each for each in brief if not each.stacks("fault_time"))
    rows = diff(faulting, quiet.path, "--metric", "fault_time")["functions"]
    assert rows[0]["verdict"] == "less" and rows[0]["margin"] > 0
    gated = ("--metric", "fault_time", "--fail-above", 10)
    assert diff(quiet.path, quiet.path, *gated)["gate"]["after"] == 0
    assert diff(quiet.path, faulting, *gated, status=3)["gate"]["before"] == 0


def test_page_faults_that_could_not_be_seen_are_not_0(tmp_path):
    source = "examples/planted/fresh_pages.c"
    faulting = record(tmp_path, build(source)).path
    for unseen in (record(tmp_path, build(source, "-static")).path, trace(tmp_path / "a.json", step=1)):
        assert "no metric" in refusal(faulting, unseen, "--metric", "fault_time", "--fail-above", 10)[0]
    half_seen = record(tmp_path, "sh", "-c", '"$0"; "$1"', build(source), build(source, "-static")).path
    sides = (faulting, half_seen, "--metric", "fault_time")
    assert "not measured" in refusal(*sides, "--fail-above", 10)[0]
    assert any("lacks the fault_time" in warning for warning in diff(*sides)["warnings"])


def test_a_fix_may_leave_no_waiting(tmp_path):
    brief = (record(tmp_path, "true") for _ in range(20))
    busy = next(each for each in brief if not each.stacks("wait_time"))
    sleeping = record(tmp_path, "sleep", 0.2).path
    gate = diff(sleeping, busy.path, "--metric", "wait_time", "--fail-above", 10)["gate"]
    assert (gate["after"], gate["percent"]) == (0, -100)


def test_the_gate_watches_only_its_kernel(tmp_path):
    before = trace(
        tmp_path / "a.json", **{"void add<1>(int)": 10, "void add<2>(int)": 10, "void mul<1>()": 100}
    )
    after = trace(tmp_path / "b.json", **{"void add<4>(long)": 23, "void mul<1>()": 50})
    assert diff(before, after, "--fail-above", 10, "--kernel", "add", status=3)["gate"]["percent"] == 15
    assert (
        "the gate failed"
        in wavelens("diff", before, after, "--fail-above=10", "--kernel=add", status=3).stderr
    )
    diff(before, after, "--fail-above", 15, "--kernel", "add")
    diff(before, after, "--fail-above", 10)
    cause, remedy = refusal(before, after, "--fail-above", 10, "--kernel", "mull")
    assert "a.json" in cause and "no kernel 'mull'" in cause and "Did you mean 'mul'" in remedy


def test_the_gate_takes_a_metric_in_a_region(runs):
    words = ("--fail-above", 10, "--metric", "cpu_time", "--region", "preparing")
    gate = diff(runs["rebuilt"], runs["before"], *words, status=3)["gate"]
    assert (gate["before"], gate["after"]) == pytest.approx((100 * MS, 300 * MS), rel=0.15)


def test_a_tripped_gate_outlasts_a_closed_pipe(tmp_path):
    words = [WAVELENS, "diff", *traces(tmp_path, "a", [100, 200]), "--fail-above", "10"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.close()
    assert process.returncode == 3


def test_a_run_that_failed_passes_no_gate(runs, tmp_path):
    failed = record(tmp_path, stages(), 1, 1, 1, 7, status=7).path
    assert "ended with exit status 7" in refusal(runs["before"], failed, "--fail-above", 10)[0]
    assert "ended with exit status 7" in diff(runs["before"], failed)["warnings"][0]


def test_a_folder_stands_for_its_recordings(runs):
    result = diff(runs["before"].parent, runs["again"])
    assert result["before"] == sorted(map(str, runs.values()))


def test_scaling_loss_is_the_work_that_was_added(runs):
    """Each thread does all of the shared work, as if that did not scale."""
    strong = diff(runs["before"], runs["wider"], "--scaling", "strong", "--sort", "inclusive")
    assert [strong["scaling"][key] for key in ("workers", "before", "after")] == ["threads", 1, 2]
    losses = {row["name"]: row["loss_percent"] for row in strong["functions"]}
    assert (losses["share(int)"], losses["prepare(int)"]) == pytest.approx((100 / 6, 0), abs=4)
    wall = strong["totals"][0]
    assert strong["scaling"]["efficiency_percent"] == pytest.approx(50 * wall["before"] / wall["after"])
    weak = diff(runs["before"], runs["wider"], "--scaling", "weak", "--sizes", "2,4", "--sort", "inclusive")
    [shared] = [row for row in weak["functions"] if row["name"] == "share(int)"]
    assert (shared["before"], shared["after"]) == pytest.approx((50 * MS, 50 * MS), rel=0.15)
    assert (
        "smaller run to the larger"
        in refusal(runs["wider"], runs["before"], "--scaling", "weak", status=2)[0]
    )
    assert "same numbers of ranks" in refusal(runs["before"], runs["again"], "--scaling", "weak")[0]


def test_runs_that_cannot_be_judged_say_so(runs, tmp_path):
    other = record(tmp_path, build("tests/hazards/programs/varied_stacks.c", "-s", "-fno-inline")).path
    assert "next to nothing in common" in diff(runs["before"], other)["warnings"][0]
    brief = record(tmp_path, "true").path
    assert "too few to judge" in wavelens("diff", runs["before"], brief).stdout


def test_a_program_whose_hot_function_was_replaced_is_the_same_program(tmp_path):
    program = build("examples/planted/lock_contention.c", "-pthread")
    sides = record(tmp_path, program).path, record(tmp_path, program, "fixed").path
    assert diff(*sides)["warnings"] == []


def test_names_stay_text(tmp_path):
    name = "=a|b`c<script>@me*\x1b[31m"
    sides = trace(tmp_path / "a.json", **{name: 10}), trace(tmp_path / "b.json", **{name: 20})
    text = wavelens("diff", *sides, "--format", "markdown", "--list", "regions").stdout
    table = text[text.index("### Regions") :].split("\n\n")[1].split("\n")
    unescaped = [re.sub(r"\\.", "", line) for line in table]
    assert len({line.count("|") for line in unescaped}) == 1
    assert not set("`<@*\x1b") & set(unescaped[2]) and "+100.0%" in table[2] and "@me" not in text
    rows = list(csv.DictReader(wavelens("diff", *sides, "--format", "csv").stdout.splitlines()))
    assert rows[-1]["list"] == "regions" and not rows[-1]["name"].startswith("=")
    assert "\x1b" not in wavelens("diff", *sides).stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("a", "one from after"),
        ("a b c", "one from after"),
        ("a b vs", "one from after"),
        ("a b --region x", "what --fail-above compares"),
        ("a b --fail-above 1 --region x --kernel y", "not both"),
        ("a b --sizes 1,2", "for --scaling"),
        ("a b --fail-above ten", "ten"),
    ],
)
def test_wrong_usage(words, cause):
    assert cause in refusal(*words.split(), status=2)[0]
