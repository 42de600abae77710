"""Runs `explain` on programs with known problems. How near its savings come is for the benchmark to say."""

import csv
import io
import json
import re
import sys
from pathlib import Path

import pytest

from support.corpus import CORPUS, needs_corpus
from support.explaining import assert_is_found, explained, findings_of_twin, recorded
from support.gpu_runtimes import opencl_program
from support.noise import despite_noise
from support.planted import ON_CPU, ON_OPENCL
from support.product import record, run, wavelens
from support.programs import build
from support.pythons import python

EXAMPLES = {example.name: example for example in ON_CPU + ON_OPENCL}
RESNET = CORPUS / "kineto/kineto-tb/samples"


@pytest.fixture(params=EXAMPLES)
def example(request, monkeypatch):
    if EXAMPLES[request.param] in ON_OPENCL:
        opencl_program()
        monkeypatch.setenv("POCL_MAX_PTHREAD_COUNT", "1")
    return EXAMPLES[request.param]


@pytest.fixture(scope="module")
@despite_noise
def contended(tmp_path_factory):
    recording = recorded(
        tmp_path_factory.mktemp("contended"), EXAMPLES["lock_contention.c"], flags=["--locks"]
    )
    for part in [(), ("--from", "0.05", "--to", "0.3")]:
        assert [each["kind"] for each in explained(recording.path, *part)["findings"][:1]] == [
            "lock_contention"
        ]
    return recording


def report(path, *options):
    return json.loads(wavelens("report", path, "--format", "json", *options).stdout)


@despite_noise
def test_the_planted_problem_comes_first_and_its_twin_is_clean(tmp_path, example):
    assert_is_found(tmp_path, example)
    # A host that steals time does throttle it.
    kinds = {finding["kind"] for finding in findings_of_twin(tmp_path, example)}
    assert kinds <= {"cpu_hot_spot", "throttling"}


@pytest.fixture
def libc_without_debug_file(tmp_path, monkeypatch):
    """As on most machines. A copy with another build id matches none."""
    libc = Path(run("gcc", "-print-file-name=libc.so.6").stdout.strip())
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", run("readelf", "-n", libc).stdout)[1])
    (tmp_path / libc.name).write_bytes(libc.read_bytes().replace(build_id, build_id[::-1]))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))


@despite_noise
@pytest.mark.parametrize("example", ["thread_imbalance.c", "gil.py", "polling.c"], indirect=True)
def test_waits_are_known_without_libcs_debug_file(tmp_path, example, libc_without_debug_file):
    assert_is_found(tmp_path, example)
    findings_of_twin(tmp_path, example)


def test_the_text_has_place_evidence_remedy_and_link(contended):
    text = wavelens("explain", contended.path).stdout
    [line] = EXAMPLES["lock_contention.c"].lines()
    assert "\n1. Threads queue for a lock in add_under_lock\n   Saves     up to " in text
    assert f"lock_contention.c:{line} in add_under_lock" in " ".join(text.split())
    assert "Evidence  2 threads compete" in text and "Remedy    Do the work outside the lock" in text
    assert f"/lock_contention.c&line={line}\n" in text
    assert "record with --locks" not in text


def test_findings_lead_the_summaries(contended):
    title = "  1. Threads queue for a lock in add_under_lock (lock_contention.c:"
    closing = contended.result.stderr.split("\n")
    assert closing[1].startswith("  What to fix (more: wavelens explain ") and closing[2].startswith(title)
    assert wavelens("report", contended.path).stdout.startswith("What to fix\n" + title)
    findings = explained(contended.path)["findings"]
    assert report(contended.path)["findings"] == findings
    assert report(contended.path, "--view", "findings")["rows"] == findings
    table = wavelens("report", contended.path, "--view", "findings", "--format", "csv").stdout
    assert next(csv.DictReader(io.StringIO(table)))["kind"] == "lock_contention"


def test_the_critical_path_passes_through_the_lock_and_has_no_gaps(contended):
    path = report(contended.path, "--view", "critical-path")
    stretches = path["stretches"]
    assert [each["ts"] for each in stretches[1:]] == [each["ts"] + each["dur"] for each in stretches[:-1]]
    assert (
        sum(each["dur"] for each in stretches) == path["length"] == sum(row["time"] for row in path["rows"])
    )
    assert "lock" in {each["after"] for each in stretches}
    # All the work is done under the lock, so all of it is on the path, whichever thread did it.
    on_path = sum(
        row["time"] for row in path["rows"] if (row["state"], row["name"]) == ("running", "add_under_lock")
    )
    assert on_path > 0.8 * contended.value("select sum(value) from samples where metric = 'cpu_time'")


def test_a_part_of_the_time_is_explained_alone(contended):
    part = explained(contended.path, "--from", "0.05", "--to", "0.3")
    assert (part["start_ns"], part["wall_ns"]) == (50_000_000, 250_000_000)
    assert part["findings"][0]["kind"] == "lock_contention"
    beyond = explained(contended.path, "--from", "1000")
    assert beyond["findings"] == [] and "Choose an earlier --from" in beyond["notes"][0]


@despite_noise
def test_it_names_the_flag_that_would_decide(tmp_path):
    path = recorded(tmp_path, EXAMPLES["tiny_io.c"], flags=[]).path
    result = explained(path)
    assert (result["findings"][0]["kind"], result["findings"][0]["function"]) == ("io", "save_each")
    assert [each["flag"] for each in result["not_recorded"]] == ["--io"]
    assert "are tiny, record with --io." in wavelens("explain", path).stdout


@despite_noise
@pytest.mark.parametrize("example", ["opencl/tiny_copies.c"], indirect=True)
def test_it_asks_for_fewer_samples_where_they_slow_the_program(tmp_path, example):
    recording = recorded(tmp_path, example, flags=[])
    if report(recording.path)["sampler"] != "perf events":
        pytest.skip("perf events are refused here, and timers cost a sleep nothing")
    result = explained(recording.path)
    assert result["findings"][0]["kind"] == "tiny_copies"
    assert [each["flag"] for each in result["not_recorded"]] == ["-F 250"]
    assert explained(recorded(tmp_path, example).path)["not_recorded"] == []


@despite_noise
def test_work_that_nobody_waits_for_is_no_finding(tmp_path):
    script = tmp_path / "a b&c.py"
    script.write_text(
        "import os, time\n"
        "def background():\n"
        "    while True: pass\n"
        "def doze():\n"
        "    time.sleep(0.5)\n"
        "child = os.fork() or background()\n"
        "doze()\n"
        "os.kill(child, 9)\n"
        "os.wait()\n"
    )
    findings = explained(record(tmp_path, sys.executable, script).path)["findings"]
    assert "background" not in {each["function"] for each in findings}
    finding = findings[0]
    assert (finding["kind"], finding["function"], finding["line"]) == ("blocking", "doze", 5)
    assert finding["link"].endswith("/a%20b%26c.py&line=5")


@despite_noise
def test_the_path_follows_a_shell_into_its_children(tmp_path):
    program = build(EXAMPLES["hot_spot.c"].source, compiler="gcc", defaults=("-O2", "-g"))
    findings = explained(record(tmp_path, "sh", "-c", '"$0" fixed; "$0"; true', program).path)["findings"]
    assert (findings[0]["kind"], findings[0]["function"]) == ("cpu_hot_spot", "count_by_searching")


def test_too_little_to_go_by_is_said(tmp_path):
    text = wavelens("explain", record(tmp_path, "true").path, "--to", "0.02").stdout
    assert "too short to judge" in text or "nothing to replay" in text
    folded = tmp_path / "stacks.folded"
    folded.write_text("main;solve 90\nmain;load 10\n")
    assert explained(folded)["findings"] == [] and "nothing to replay" in wavelens("explain", folded).stdout
    assert report(folded, "--view", "critical-path")["rows"] == []
    assert "no.wl" in wavelens("explain", tmp_path / "no.wl", status=1).stderr
    assert "csv" in wavelens("explain", folded, "--format", "csv", status=2).stderr


@needs_corpus
def test_resnet_waits_for_its_loader_only_without_workers():
    alone = explained(RESNET / "resnet50_num_workers_0")
    first = alone["findings"][0]
    assert first["kind"] == "data_loader" and "DataLoader" in first["function"]
    # PyTorch's own analysis gives the loader 59,262 µs of a step of 177,592.
    assert first["saving_ns"] / alone["wall_ns"] == pytest.approx(59_262 / 177_592, rel=0.05)
    kinds = {finding["kind"] for finding in explained(RESNET / "resnet50_num_workers_4")["findings"]}
    assert not kinds & {"data_loader", "gpu_starved"}


@needs_corpus
def test_the_first_convolution_of_a_trace_is_start_up():
    findings = explained(CORPUS / "kineto/hta/critical_path/simple_add")["findings"]
    assert [each["function"] for each in findings] == ["aten::uniform_"]  # which fills the model's weights


@needs_corpus
def test_a_hot_spot_of_a_trace_is_sent_to_no_command_that_refuses_it():
    [finding] = explained(CORPUS / "kineto/hta/triton_example")["findings"]
    assert "wavelens record" in finding["remedy"] and "annotate" not in finding["remedy"]


@needs_corpus
@pytest.mark.parametrize("trace", ["hta/nccl_parser_config", "hta/trace_filter", "hta/critical_path/alexnet"])
def test_the_path_of_a_real_trace_is_as_long_as_the_trace(trace):
    path = CORPUS / "kineto" / trace
    sql = "select max(ts + dur) end from spans where category in ('kernel', 'copy', 'function', 'region')"
    [last] = json.loads(wavelens("query", path, sql, "--format", "json").stdout)
    assert report(path, "--view", "critical-path")["length"] == pytest.approx(last["end"], rel=0.001)


@despite_noise
def test_a_holder_that_never_lets_go_is_found_and_not_its_joiner(tmp_path):
    findings = explained(record(tmp_path, build("tests/e2e/explain/one_turn_each.c")).path)["findings"]
    assert [(each["kind"], each["function"]) for each in findings[:1]] == [("lock_contention", "take_turn")]


@despite_noise
def test_a_process_that_was_forked_during_an_import_is_no_start_up(tmp_path):
    (tmp_path / "helpers.py").write_text(
        "import multiprocessing\n"
        "def crunch():\n"
        "    total = 0\n"
        "    for i in range(8_000_000): total += i % 7\n"
        "helper = multiprocessing.get_context('fork').Process(target=crunch)\n"
        "helper.start()\n"
    )
    (tmp_path / "main.py").write_text("import helpers\nhelpers.helper.join()\n")
    findings = explained(record(tmp_path, sys.executable, tmp_path / "main.py").path)["findings"]
    assert [(each["kind"], each["function"]) for each in findings[:1]] == [("cpu_hot_spot", "crunch")]


@despite_noise
@pytest.mark.parametrize("words", [(), ("parent",)])
def test_the_path_passes_through_children_that_are_slow_to_end(tmp_path, words):
    path = record(tmp_path, build("tests/e2e/explain/one_child_at_a_time.c"), *words).path
    result = explained(path)
    assert [(each["kind"], each["function"]) for each in result["findings"]] == [("cpu_hot_spot", "fill")]
    assert result["findings"][0]["percent"] > 50


def first_finding(directory, source, interpreter=sys.executable):
    """Of a Python script that may call `crunch`, or run it in a child with `busy`."""
    crunch = "def crunch(count):\n    for i in range(count): i % 7\n"
    busy = f"def busy(count): return [sys.executable, '-Sc', {crunch!r} + f'crunch({{count}})']\n"
    (directory / "script.py").write_text(f"import multiprocessing, subprocess, sys\n{crunch}{busy}{source}")
    return explained(record(directory, interpreter, directory / "script.py").path)["findings"][0]


@despite_noise
def test_a_wait_with_a_timeout_leads_to_the_child(tmp_path):
    finding = first_finding(tmp_path, "subprocess.run(busy(20_000_000), timeout=60)\n")
    assert (finding["kind"], finding["function"]) == ("cpu_hot_spot", "crunch")


@despite_noise
@pytest.mark.parametrize(
    ("use", "kind"),
    [
        ("[pool.apply(crunch, [2_000_000]) for _ in range(12)]", "serial_section"),
        ("[pool.map(crunch, [4_000_000, 400_000], 1) for _ in range(6)]", "thread_imbalance"),
    ],
)
def test_a_pool_that_works_by_turns_is_told_from_one_with_uneven_work(tmp_path, use, kind):
    source = f"with multiprocessing.get_context('fork').Pool(2) as pool: {use}\n"
    assert first_finding(tmp_path, source)["kind"] == kind


@despite_noise
@pytest.mark.parametrize(
    ("workers", "use", "kind"),
    [
        ("Process", "[pool.submit(crunch, 2_000_000).result() for _ in range(12)]", "serial_section"),
        ("Process", "list(pool.map(crunch, [24_000_000, 1_500_000]))", "thread_imbalance"),
        ("Thread", "list(pool.map(crunch, [2_000_000] * 12))", "gil_contention"),
    ],
)
def test_only_futures_that_are_awaited_one_by_one_take_turns(tmp_path, workers, use, kind):
    source = f"import concurrent.futures\nwith concurrent.futures.{workers}PoolExecutor(2) as pool: {use}\n"
    assert first_finding(tmp_path, source)["kind"] == kind


@despite_noise
def test_threads_that_share_a_gil_are_not_told_to_work_at_once(tmp_path):
    source = (
        "import concurrent.futures, time\n"
        "with concurrent.futures.ThreadPoolExecutor(2) as pool:\n"
        "    list(pool.map(time.sleep, [0.01] * 2))\n"
        "    for _ in range(6): pool.submit(crunch, 6_000_000).result()\n"
    )
    assert first_finding(tmp_path, source)["kind"] == "cpu_hot_spot"


def test_no_step_of_a_script_falls_off_the_path(tmp_path):
    program = build(EXAMPLES["hot_spot.c"].source, compiler="gcc", defaults=("-O2", "-g"))
    for _ in range(4):
        recording = record(tmp_path, "bash", "-c", '"$0" fixed; "$0" | cat; true', program)
        rows = report(recording.path, "--view", "critical-path")["rows"]
        on_path = sum(row["time"] for row in rows if row["state"] == "running")
        assert on_path > 0.8 * recording.value("select sum(value) from samples where metric = 'cpu_time'")


@despite_noise
def test_a_hot_spot_names_the_library_function_behind_the_dispatchers(tmp_path):
    source = (
        "import numpy\n"
        "table = numpy.random.rand(100_000, 8)\n"
        "def nearest(row): return numpy.argsort(table @ row, kind='stable')[:5]\n"
        "for row in table[:80]: nearest(row)\n"
    )
    finding = first_finding(tmp_path, source, python("3.12"))
    assert (finding["kind"], finding["function"]) == ("cpu_hot_spot", "nearest")
    assert "sort" in finding["title"].partition(", mostly in ")[2].lower()


@despite_noise
@pytest.mark.parametrize(
    ("calls", "title"),
    [
        ("score_together(2**20, 2**20); library.choose_alone(2**22)", "step is a CPU hot spot"),
        ("score_together(2**19, 2**22)", "Some threads have more to do in step"),
    ],
)
def test_only_a_librarys_parallel_work_can_be_uneven(tmp_path, calls, title):
    library = build("tests/e2e/explain/library.c", "-shared", "-fPIC", "-fopenmp")
    source = (
        f"import ctypes\nlibrary = ctypes.CDLL({str(library)!r})\n"
        f"def step(): library.{calls}\n"
        "for _ in range(60): step()\n"
    )
    assert first_finding(tmp_path, source)["title"].startswith(title)


@despite_noise
def test_no_flag_is_promised_for_a_lock_inside_the_c_library(tmp_path):
    result = explained(record(tmp_path, build("tests/e2e/explain/shared_rand.c", "-pthread")).path)
    remedies = [each["remedy"] for each in result["findings"] if each["kind"] == "lock_contention"]
    assert len(remedies) == 1 and "rand_r" in remedies[0]
    assert result["not_recorded"] == []
