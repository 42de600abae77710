"""rocprofv3's JSON."""

import json
import random

import pytest

from support.amd_json import json_document
from support.amd_run import answers, expectations, random_run, sample_expectations
from support.product import Recording, wavelens

KERNEL_COUNT = "select count(*) from spans where category = 'kernel'"


@pytest.fixture
def run():
    return random_run(random.Random(1))


def write(path, document, **options):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(document, **options))
    return Recording(path)


def process_in(document):
    return document["rocprofiler-sdk-tool"][0]


@pytest.mark.parametrize("are_tables_last", [False, True])
def test_gives_the_run(tmp_path, run, are_tables_last):
    recording = write(tmp_path / "r.json", json_document(run), sort_keys=are_tables_last)
    expected = expectations(run) | sample_expectations(run)
    assert answers(recording.path, expected) == expected
    assert recording.query("select distinct module, address / line as step from instructions") == [
        {"module": "file:///solve#offset=8192", "step": 8}
    ]
    assert recording.value("select max(host) from tracks") == "node7"


def test_each_process_has_its_own_tables(tmp_path):
    runs = [random_run(random.Random(seed), pid=seed) for seed in (2, 3)]
    found = write(tmp_path / "r.json", json_document(*runs))
    rows = found.query("select pid, name from spans where category = 'kernel' order by pid, ts")
    assert rows == [{"pid": run.pid, "name": kernel.name} for run in runs for kernel in run.kernels]


def test_counters_alone_give_the_kernels_in_the_early_layout_too(tmp_path, run):
    document = json_document(run)
    process_in(document)["buffer_records"] = {}
    for counted in process_in(document)["callback_records"]["counter_collection"]:
        counted["records"] = [
            {"counter_id": each["counter_id"], "record_counter": {"counter_value": each["value"]}}
            for each in counted["records"]
        ]
    sql = "select dur, value from spans join span_values v on span = id where v.name = 'SQ_WAVES' order by ts"
    assert write(tmp_path / "r.json", document).query(sql) == [
        {"dur": kernel.end - kernel.start, "value": kernel.counters["SQ_WAVES"]} for kernel in run.kernels
    ]


def test_passes_merge(tmp_path, run):
    for number, counter in enumerate(["SQ_WAVES", "VALUBusy"], 1):
        one = random_run(random.Random(1))
        for kernel in one.kernels:
            kernel.counters = {counter: kernel.counters[counter]}
            kernel.start += (number - 1) * 10**12
            kernel.end += (number - 1) * 10**12
        write(tmp_path / f"pmc_{number}" / "r.json", json_document(one))
    expected = expectations(run) | sample_expectations(run)
    assert answers(tmp_path, expected) == expected


def test_a_cut_off_file_gives_what_it_holds_with_one_warning(tmp_path, run):
    text = json.dumps(json_document(run))
    path = tmp_path / "r.json"
    path.write_text(text[: text.index('"marker_api"', text.index('"hip_api"')) + 30])
    assert Recording(path).value(KERNEL_COUNT) == len(run.kernels)
    assert (
        Recording(path).value("select count(*) from spans where category = 'gpu_api'") == len(run.calls) - 2
    )
    assert Recording(path).value("select sum(count) from losses where reason like '%is cut off%'") == 1


def test_only_a_file_that_gave_something_says_so(tmp_path, run):
    text = json.dumps(json_document(run))
    path = tmp_path / "r.json"
    path.write_text(text[:-2])
    assert "so only what comes before was read" in Recording(path).losses()
    path.write_text(text[:60])
    message = wavelens("report", path, status=1).stderr
    assert "is cut off" in message
    assert "was read" not in message


def test_what_the_tables_lack_is_named_by_its_number(tmp_path, run):
    document = json_document(run)
    process_in(document).update(strings={}, kernel_symbols=[], counters=[], agents=[])
    recording = write(tmp_path / "r.json", document)
    assert recording.value("select min(name) from spans where category = 'kernel'") == "[kernel 101]"
    assert recording.value("select count(*) from spans where name = '[operation 0 of kind 1]'") == 2


def test_unread_records_are_counted(tmp_path, run):
    document = json_document(run)
    process_in(document)["buffer_records"]["page_migration"] = [{}, {}]
    process_in(document)["buffer_records"]["hip_api"].append({"kind": 0, "operation": 0})
    recording = write(tmp_path / "r.json", document)
    assert recording.value("select count from losses where reason like '%page_migration%'") == 2
    assert recording.value("select count from losses where reason like '%has no times%'") == 1
