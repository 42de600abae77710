"""What `record` refuses of the options that measure inside kernels, and what it tells the probes."""

import pytest

from support.corpus import CORPUS, needs_corpus
from support.product import record, wavelens


def plan_of(tmp_path, *flags):
    lines = record(tmp_path, "printenv", "WAVELENS_GPU_PLAN", flags=flags).result.stdout.split("\n")
    return [line for line in lines if line]


def refusal(tmp_path, *flags):
    return wavelens("record", "-o", tmp_path / "never.wl", *flags, "--", "true", status=2).stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--gpu-pc-sampling", "--gpu-counters=overview"], "need the same hardware"),
        (["--gpu-pc-sampling", "--no-gpu"], "--no-gpu leaves all"),
        (["--gpu-pc-sampling", "--gpu-sample-cycles=1000"], "such as 512"),
        (["--gpu-sample-cycles=1024"], "Add --gpu-pc-sampling"),
        (["--gpu-counter-interval=1ms"], "Add --gpu-counters"),
        (["--gpu-thread-trace", "--gpu-pc-sampling"], "need the same hardware"),
        (["--gpu-trace-unit=2"], "Add --gpu-thread-trace"),
        (["--gpu-thread-trace", "--gpu-trace-unit=16"], "15"),
        (["--gpu-thread-trace", "--gpu-trace-simd=0.5"], "whole number"),
        (["--gpu-thread-trace", "--gpu-trace-engines=0,x"], "from 0 to 31"),
        (["--gpu-thread-trace", "--gpu-trace-buffer=4096"], "at least"),
        (["--gpu-counter-rerun"], "Add --gpu-counters"),
        (["--gpu-counters=A", "--gpu-counter-rerun", "--gpu-counter-interval=1ms"], "several runs"),
        (["--gpu-counters=,"], "no counter"),
        (["--gpu-counters=a;b"], "'a;b', which is no name"),
        (["--gpu-counters=absent.txt"], "cannot read absent.txt"),
    ],
)
def test_wrong_options_are_refused(tmp_path, flags, words):
    assert words in refusal(tmp_path, *flags)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("pmc: A\nrange: 9:3", "line 2 of"),
        ("pmc: A\ngpu: first", "no number of a GPU"),
        ("jobs:\n  - pmc: [A]", "'jobs:', which wavelens does not understand"),
        ("pmc:\nkernel: k", "names no counter"),
        ("p\0m\0c\0", "not text in UTF-8"),
    ],
)
def test_a_wrong_input_file_is_refused(tmp_path, text, words):
    (tmp_path / "in.txt").write_text(text)
    assert words in refusal(tmp_path, "--gpu-counters", tmp_path / "in.txt")


def test_an_input_file_as_an_editor_saves_it(tmp_path):
    (tmp_path / "in.txt").write_bytes(
        b"\xef\xbb\xbfPMC : A,\tB[1], # C\r\n\r\npmc: A\r\nrange: 3:\r\ngpu:\r\nkernel: j, k"
    )
    assert plan_of(tmp_path, "--gpu-counters", tmp_path / "in.txt") == [
        "counter A",
        "counter B[1]",
        "kernel j",
        "kernel k",
        f"dispatches 3 {2**64 - 1}",
    ]


@needs_corpus
def test_real_input_files(tmp_path):
    plan = plan_of(tmp_path, "--gpu-counters", CORPUS / "pmc_input/pelagos/rocprof_counters.txt")
    assert plan[:2] == ["counter TCC_HIT_sum", "counter TCC_MISS_sum"]
    assert plan[22:] == ["kernel mat_mult", "gpu 0 0", "dispatches 0 0"]
    path = CORPUS / "pmc_perf/compute-vcopy-mi350/perfmon/SQ_LEVEL_WAVES.txt"
    names = path.read_text().split("\n")[0].split()[1:]
    assert plan_of(tmp_path, "--gpu-counters", path)[:-1] == [f"counter {name}" for name in names]
