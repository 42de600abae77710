"""Options from flags, variables and config files, and the names of recordings."""

import json
import os
import re
import socket

import pytest

from support.product import WAVELENS, Recording, record, wavelens


def rate(tmp_path, *flags, **variables):
    recording = record(tmp_path, "true", flags=flags, env=os.environ | variables, cwd=tmp_path)
    return int(recording.value("select value from facts where key = 'rate_hz'"))


def refusal(tmp_path, *flags, **variables):
    """The message. The program must not have started, and nothing may be left behind."""
    before = sorted(tmp_path.iterdir())
    result = wavelens(
        "record", *flags, "--", "touch", "ran", env=os.environ | variables, cwd=tmp_path, status=2
    )
    assert sorted(tmp_path.iterdir()) == before
    return result.stderr


def test_a_flag_beats_a_variable_which_beats_a_file(tmp_path):
    (tmp_path / "wavelens").mkdir()
    (tmp_path / "wavelens/config").write_text("frequency = 101\n")
    (tmp_path / "a.conf").write_text("frequency = 102\n")
    (tmp_path / "b.conf").write_text("frequency = 103\n")
    variables = {"XDG_CONFIG_HOME": str(tmp_path)}
    assert rate(tmp_path, **variables) == 101
    assert rate(tmp_path, "--no-config", **variables) == 1000
    variables["WAVELENS_CONFIG"] = "a.conf"
    assert rate(tmp_path, WAVELENS_FREQUENCY="", **variables) == 102
    assert rate(tmp_path, "--config", "b.conf", **variables) == 103
    variables["WAVELENS_FREQUENCY"] = "104"
    assert rate(tmp_path, "--config", "b.conf", **variables) == 104
    assert rate(tmp_path, "-F", "105", **variables) == 105
    assert rate(tmp_path, "--no-frequency", **variables) == 1000


@pytest.mark.parametrize(
    "line, variables, flags, keeps_source",
    [
        ("no-source", {}, [], False),
        ("source = off", {}, [], False),
        ("no-source = no", {}, [], True),
        ("no-source", {"WAVELENS_NO_SOURCE": "0"}, [], True),
        ("no-source", {"WAVELENS_SOURCE": "TRUE"}, [], True),
        ("", {"WAVELENS_NO_SOURCE": "1"}, [], False),
        ("", {"WAVELENS_NO_SOURCE": "1"}, ["--source"], True),
        ("", {}, ["--source", "--no-source"], False),
    ],
)
def test_a_switch_can_be_turned_both_ways(tmp_path, line, variables, flags, keeps_source):
    (tmp_path / "my.conf").write_text(line)
    recording = record(
        tmp_path, "true", flags=["--config", tmp_path / "my.conf", *flags], env=os.environ | variables
    )
    assert recording.value("select value from facts where key = 'keep_source'") == str(int(keeps_source))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# rates\r\n\r\nfrequency=250\r\n",
        "frequency\u00a0=\u00a0250\n[report]\nformat = JSON",
        "quiet\rfrequency = 250\r",
        "  [Record]  # ours\n\tFREQUENCY\t=\t250  ; a quarter\n[report]\nview = flat",
        "--frequency = '250' # quoted\nkeep_last = \"2 h\"",
    ],
)
def test_a_file_as_people_write_it(tmp_path, text):
    (tmp_path / "my.conf").write_bytes(text.encode())
    assert rate(tmp_path, "--config", "my.conf") == 250


@pytest.mark.parametrize(
    "line, words",
    [
        (b"frequncy = 5", ["my.conf, line 2", "Did you mean 'frequency'"]),
        (b"heap = exakt", ["my.conf, line 2", "Did you mean 'exact'"]),
        (b"io = maybe", ["my.conf, line 2", "on or off"]),
        (b"duration = 1,5", ["my.conf, line 2", "1.5s"]),
        (b"duration =", ["my.conf, line 2", "needs a value"]),
        (b"frequency: 5", ["my.conf, line 2", "name = value"]),
        (b'region = "a', ["my.conf, line 2", "quotes"]),
        (b"view = flat", ["my.conf, line 2", "[report]"]),
        (b"[reprot]", ["my.conf, line 2", "Did you mean 'report'"]),
        (b"io\nno-io", ["line 3) contradicts io (my.conf, line 2)"]),
        ("io".encode("utf-16"), ["my.conf", "UTF-8"]),
    ],
)
def test_a_wrong_line_is_refused_with_its_place(tmp_path, line, words):
    (tmp_path / "my.conf").write_bytes(b"# mine\n" + line)
    message = refusal(tmp_path, "--config", "my.conf")
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    "flags, variables, words",
    [
        ([], {"WAVELENS_LOKS": "1"}, "Did you mean 'WAVELENS_LOCKS'"),
        ([], {"WAVELENS_HEAP": "all"}, "WAVELENS_HEAP cannot be 'all'"),
        ([], {"WAVELENS_DELAY": "-1"}, "WAVELENS_DELAY cannot be '-1'"),
        ([], {"WAVELENS_CONFIG": "absent"}, "cannot read the config file absent"),
        (["--heap", "exact"], {}, "--heap=exact"),
        (["--heap-interval", "4096"], {}, "Add --heap"),
        (["--heap", "--heap-interval", "0"], {}, "from 1 to"),
        (["--every", "1m", "--duration", "60"], {}, "shorter"),
        (["--duration", "nan"], {}, "250ms"),
        (["--keep-last", "1e30d"], {}, "250ms"),
        (["--paused", "--delay", "1"], {}, "both say when to start"),
        (["-p", "1"], {}, "cannot both attach"),
    ],
)
def test_wrong_flags_and_variables_are_refused(tmp_path, flags, variables, words):
    assert words in refusal(tmp_path, *flags, **variables)


@pytest.mark.parametrize("flag", ["--heap", "--io", "--locks", "--region=step"])
def test_what_needs_a_start_under_wavelens_cannot_go_with_attaching(tmp_path, flag):
    assert "--paused" in wavelens("record", "-p", os.getpid(), flag, cwd=tmp_path, status=2).stderr


def test_the_reading_commands_have_settings_too(tmp_path):
    path = record(tmp_path, "true").path
    (tmp_path / "my.conf").write_text("io\n[report]\nview = threads\nformat = csv\n")
    variables = os.environ | {"WAVELENS_REPORT_FORMAT": "json", "WAVELENS_UNHEARD_OF": "1"}
    output = wavelens("report", path, "--config", tmp_path / "my.conf", env=variables).stdout
    assert json.loads(output)["view"] == "threads"


def test_a_nested_wavelens_inherits_the_settings(tmp_path):
    variables = os.environ | {"WAVELENS_OUTPUT": "%p.wl", "WAVELENS_FREQUENCY": "77", "WAVELENS_ROOT": "/opt"}
    wavelens("record", WAVELENS, "record", "true", env=variables, cwd=tmp_path)
    rates = [
        Recording(path).value("select value from facts where key = 'rate_hz'") for path in tmp_path.iterdir()
    ]
    assert rates == ["77", "77"]


@pytest.mark.parametrize(
    "variables, rank, job",
    [
        ({}, 0, 0),
        ({"SLURM_PROCID": "3", "SLURM_JOB_ID": "991"}, 3, 991),
        ({"SLURM_PROCID": "0", "OMPI_COMM_WORLD_RANK": "5", "PBS_JOBID": "7.a/b"}, 5, "7.a_b"),
        ({"PMI_RANK": "1", "RANK": "9", "LOCAL_RANK": "1", "LSB_JOBID": "12"}, 9, 12),
    ],
)
def test_output_names_expand(tmp_path, variables, rank, job):
    words = ["record", "-o", "%h/%r-%j-%%r-5%-%p-%t", "sh", "-c", "echo $PPID"]
    pid = wavelens(*words, env={"PATH": os.environ["PATH"]} | variables, cwd=tmp_path).stdout.strip()
    [path] = (tmp_path / socket.gethostname()).iterdir()
    assert re.fullmatch(rf"{rank}-{job}-%r-5%-{pid}-\d{{8}}-\d{{6}}", path.name)


@pytest.mark.parametrize("choice", ["--kernels=a", "--exclude-kernels=a", "--launches=1", "--gpu-api=all"])
@pytest.mark.parametrize(
    ("rest", "remedy"),
    [(("--no-gpu", "--", "true"), "Keep one of them"), (("-p", os.getpid()), "Leave it out")],
)
def test_a_choice_of_gpu_work_is_refused_where_none_is_traced(tmp_path, choice, rest, remedy):
    result = wavelens("record", "--duration=0.1", choice, *rest, cwd=tmp_path, status=2)
    assert choice.split("=")[0] in result.stderr and remedy in result.stderr
    assert list(tmp_path.iterdir()) == []
