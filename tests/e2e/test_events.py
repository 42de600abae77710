"""Sampling and counting on perf events, and their names."""

import json
import os
import time

import pytest

from support.attaching import attached, running, tell
from support.modes import OLD_KERNEL, PERF, SECCOMP, UNPRIVILEGED
from support.product import WAVELENS, Recording, record, run, wavelens
from support.programs import build


def listed(*words, **variables):
    result = wavelens("list", "--all", "--format", "json", *words, env=os.environ | variables)
    return {event["name"]: event for event in json.loads(result.stdout)}


def require_event(name):
    event = listed(name)[name]
    if event["use"] is None:
        pytest.skip(f"{name} cannot be counted: {event['reason']}")


def require_library(name):
    if not any(event["source"] == name for event in listed().values()):
        pytest.skip(f"{name} is not installed")


@pytest.fixture(scope="module")
def planted():
    require_event("page-faults")
    return build("tests/e2e/counting/planted.c")


def sampled(recording, metric):
    rows = recording.query(
        "select function, sum(value) as total from samples join frames using (stack) "
        f"where metric = '{metric}' group by 1"
    )
    return {row["function"]: row["total"] for row in rows}


def counted(recording, name):
    return recording.value(f"select max(value) from counters where name = '{name}'")


@pytest.mark.parametrize("mode", [PERF, OLD_KERNEL, UNPRIVILEGED], ids=str)
def test_planted_faults_are_found_in_threads_and_children(tmp_path, planted, mode):
    flags = ["--event", "page-faults,minor-faults@500"]
    recording = mode.record(tmp_path, planted, "fault", "nap", "spin", flags=flags)
    for metric, error in ("page-faults", 150), ("minor-faults", 1000):
        faults = sampled(recording, metric)
        for pages in 12000, 6000, 3000:
            assert faults[f"touch_{pages}"] == pytest.approx(pages, abs=error)
        assert 21000 <= counted(recording, metric) < 22000
    assert sampled(recording, "cpu_time")["spin"] == pytest.approx(0.3e9, rel=0.1)


@pytest.mark.parametrize("mode", [PERF, OLD_KERNEL], ids=str)
def test_every_event_can_be_sampled_and_no_descriptor_is_kept(tmp_path, planted, mode):
    flags = ["--event", "page-faults@1", "--event", "task-clock@500000"]
    recording = mode.record(tmp_path, planted, "spin", "exec", "fault", flags=flags)
    assert sampled(recording, "page-faults")["touch_12000"] == pytest.approx(12000, rel=0.005)
    assert sampled(recording, "task-clock")["spin"] == pytest.approx(0.3e9, rel=0.15)
    assert sampled(recording, "cpu_time")["spin"] == pytest.approx(0.3e9, rel=0.1)
    alone = run("ls", "/proc/self/fd").stdout
    assert mode.record(tmp_path, "ls", "/proc/self/fd", flags=flags).result.stdout == alone


def test_counting_alone_takes_no_samples(tmp_path, planted):
    recording = record(tmp_path, planted, "fault", flags=["--count", "page-faults", "--no-counters"])
    assert 21000 <= counted(recording, "page-faults") < 22000
    assert sampled(recording, "page-faults") == {}


def test_events_are_counted_in_a_process_that_was_attached_to(tmp_path, planted):
    with running(planted, "fault", "read", "fault", "read") as process:
        assert process.stdout.readline() == "ready\n"
        with attached(tmp_path, process.pid, "--event", "page-faults") as recording:
            time.sleep(0.2)  # for the first reading of its counters
            tell(process)
            assert process.stdout.readline() == "ready\n"
    assert 21000 <= counted(recording, "page-faults") < 22000
    assert "counted but not sampled" in recording.losses()
    faults = f"select max(value) from counters join tracks on id = track where pid = {process.pid}"
    assert 18000 <= recording.value(f"{faults} and counters.name = 'minor_faults_total'") < 19000


def test_events_and_counters_follow_pauses(tmp_path, planted):
    path = tmp_path / "run.wl"
    command = [planted, "fault", "read", "nap", "fault", "read", "nap", "fault"]
    with running(WAVELENS, "record", "-o", path, "--paused", "--event", "page-faults", *command) as recorder:
        for request in "start", "stop":
            assert recorder.stdout.readline() == "ready\n"
            wavelens("control", path, request)
            tell(recorder)
        assert recorder.wait(60) == 0
    recording = Recording(path)
    assert 21000 <= counted(recording, "page-faults") < 22000
    assert 18000 <= counted(recording, "minor_faults_total") < 19000
    assert sampled(recording, "page-faults")["touch_12000"] == pytest.approx(12000, abs=150)


def test_an_event_of_the_kernel_is_counted_and_said_not_to_be_sampled(tmp_path, planted):
    require_event("context-switches")
    recording = record(tmp_path, planted, "nap", flags=["--event", "context-switches"])
    assert counted(recording, "context-switches") >= 300
    assert "counted but not sampled" in recording.result.stderr


def test_an_event_that_would_read_zero_without_privilege_is_refused(tmp_path, planted):
    with open("/proc/sys/kernel/perf_event_paranoid") as setting:
        if int(setting.read()) != 2:
            pytest.skip("perf_event_paranoid is not 2")
    result = run(
        *UNPRIVILEGED.wavelens(tmp_path), "record", "--event", "context-switches", "true", cwd=tmp_path
    )
    assert result.returncode == 1 and "perf_event_paranoid=1" in result.stderr


def test_a_name_of_libpfm4_s_works(tmp_path, planted):
    require_library("libpfm4")
    name = "perf::PERF_COUNT_SW_PAGE_FAULTS:u"
    recording = record(tmp_path, planted, "fault", flags=["--event", name])
    assert sampled(recording, name)["touch_6000"] == pytest.approx(6000, abs=150)


@pytest.mark.parametrize(
    "flags, words",
    [
        (["--event", "page-fault"], "Did you mean 'page-faults'"),
        (["--count", "cylces"], "Did you mean 'cycles'"),
        (["--event", ""], "no event"),
        (["--event", "page-faults@0"], "at least 1"),
        (["--event", "task-clock@10"], "nanoseconds"),
        (["--count", "page-faults@5"], "no period"),
        (["--event", "page-faults", "--count", "page-faults"], "more than once"),
    ],
)
def test_a_wrong_event_is_refused_before_the_start(tmp_path, planted, flags, words):
    assert words in wavelens("record", *flags, "touch", "ran", cwd=tmp_path, status=2).stderr
    assert os.listdir(tmp_path) == []


def test_an_unavailable_event_is_refused_with_the_reason(tmp_path):
    result = run(*SECCOMP.prefix, WAVELENS, "record", "--event", "page-faults", "touch", "ran", cwd=tmp_path)
    assert result.returncode == 1 and "seccomp" in result.stderr
    cycles = listed("cycles")["cycles"]
    if cycles["use"] is None:
        assert (
            cycles["reason"] in wavelens("record", "--event", "cycles", "true", cwd=tmp_path, status=1).stderr
        )
    assert os.listdir(tmp_path) == []


def test_list_shows_what_can_be_used_and_why_not_the_rest(planted):
    text = wavelens("list", "FAULT").stdout
    assert "page-faults" in text and "task-clock" not in text
    assert listed("context-switches")["context-switches"]["use"] != "sample"
    assert all(event["use"] == "sample" or event["reason"] for event in listed().values())


# The event's number is in the lowest byte, its unit mask in the next, and the counter mask at bit 24.
@pytest.mark.parametrize(
    "processor, name, encoding",
    [
        ("skx", "skx::INST_RETIRED:ANY_P", "type=4,config=0xc0"),
        ("skx", "L1D:REPLACEMENT", "type=4,config=0x151"),
        ("skx", "UOPS_ISSUED:ANY:c=2", "type=4,config=0x200010e"),
        ("icx", "MEM_LOAD_RETIRED:L3_MISS", "type=4,config=0x20d1"),
        ("amd64_fam17h_zen2", "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED", "type=4,config=0xc3"),
        ("skx", "PAPI_L1_DCM", "type=4,config=0x151"),
        (
            "skx",
            "PAPI_DP_OPS",
            "type=4,config=0x1c7 + 2 * type=4,config=0x4c7 "
            "+ 4 * type=4,config=0x10c7 + 8 * type=4,config=0x40c7",
        ),
    ],
)
def test_hardware_events_are_encoded_as_documented(processor, name, encoding):
    require_library("PAPI" if name.startswith("PAPI") else "libpfm4")
    events = listed(name, LIBPFM_FORCE_PMU=processor)
    assert (events.get(name) or events[f"{processor}::{name}"])["encoding"] == encoding


def test_a_second_word_of_an_encoding_is_kept():
    require_library("libpfm4")
    [event] = listed("OFFCORE_RESPONSE_0:DMND_DATA_RD:ANY_RESPONSE", LIBPFM_FORCE_PMU="skx").values()
    assert event["encoding"] == "type=4,config=0x1b7,config1=0x10001"
