"""MPI in real applications, in Python, and where it is absent or of an unknown kind."""

import json
import re
import shutil
from pathlib import Path

import pytest

from support.mpi import OPENMPI, assert_collectives_agree, each_mpi, messages, mpi_spans
from support.product import ROOT, cpu_under, record, run, wavelens
from support.programs import build, require

PYTHON = "/usr/bin/python3"


def mpi_losses(recording):
    return recording.query("select reason, remedy from losses where source = 'mpi'")


def mpi_span_count(recording):
    return recording.value("select count(*) from spans where category = 'mpi'")


def test_mpi4py_has_its_python_frames(tmp_path):
    if run(PYTHON, "-c", "import mpi4py").returncode != 0:
        pytest.skip("python3-mpi4py is not installed")
    recording = OPENMPI.record(tmp_path, 2, PYTHON, ROOT / "tests/e2e/mpi/talk.py")
    assert recording.result.stdout == "hello\n"
    spans = mpi_spans(recording)
    assert messages(spans, "sent") == messages(spans, "received")
    own = ("main", "trade", "agree", "chat")
    calls = [
        (span["name"][4:], *[name for name in span["path"] if name in own])
        for span in spans
        if span["rank"] == 1 and span["category"] == "mpi"
    ]
    assert calls[1:-1] == [
        *[("Recv", "main", "trade")] * 3,
        *[("Barrier", "main"), ("Barrier", "main", "agree")] * 2,
        ("Mprobe", "main", "chat"),
        ("Mrecv", "main", "chat"),
    ]
    assert [span["bytes"] for span in spans if "received" in span][:3] == [1, 2, 3]
    [probe] = [span for span in spans if span["name"] == "MPI_Mprobe"]
    assert [span["ts"] for span in spans if "received" in span][3:] == [probe["ts"]]


def test_calls_through_dlsym_are_said_to_be_missing(tmp_path):
    require("mpirun.mpich")
    script = (
        "import ctypes; mpi = ctypes.CDLL('libmpich.so.12'); print(mpi.MPI_Init(0, 0), mpi.MPI_Finalize())"
    )
    recording = record(tmp_path, PYTHON, "-c", script)
    assert recording.result.stdout == "0 0\n"
    [loss] = mpi_losses(recording)
    assert "dlsym" in loss["remedy"]


@each_mpi
def test_a_plugin_brings_mpi_and_may_be_loaded_again(tmp_path, mpi):
    plugin = mpi.build("tests/e2e/mpi/basics.c", "-shared", "-fPIC", "-Dmain=run")
    broken = mpi.build("tests/e2e/mpi/basics.c", "-shared", "-fPIC", "-DMPI_Put=missing", "-Wl,-z,now")
    recording = mpi.record(tmp_path, 2, build("tests/e2e/mpi/host.c"), plugin, broken, cwd=tmp_path)
    assert recording.result.stdout == "6\n"
    spans = mpi_spans(recording)
    assert len(messages(spans, "sent")) == 8
    assert messages(spans, "sent") == messages(spans, "received")
    assert mpi_losses(recording) == []


def test_no_mpi_leaves_the_probe_out(tmp_path):
    program = OPENMPI.build("tests/e2e/mpi/basics.c", f"-I{ROOT}/include")
    recording = OPENMPI.record(tmp_path, 2, program, flags=["--no-mpi"], cwd=tmp_path)
    assert recording.result.stdout == "6\n"
    assert mpi_span_count(recording) == 0


def with_library(*flags):
    library = build("tests/e2e/mpi/other_library.c", "-shared", "-fPIC", *flags)
    return build("tests/e2e/mpi/optional.c", "-Wl,--no-as-needed", library)


def test_a_program_without_mpi_or_with_stubs_sees_nothing_of_the_probe(tmp_path):
    assert "libwavelens_mpi" not in record(tmp_path, "cat", "/proc/self/maps").result.stdout
    for program, output in ((build("tests/e2e/mpi/optional.c"), "-1 0\n"), (with_library(), "42 0\n")):
        recording = record(tmp_path, program)
        assert recording.result.stdout == output
        assert (mpi_span_count(recording), mpi_losses(recording)) == (0, [])


@pytest.mark.parametrize("table", ["gnu", "sysv"])
def test_an_unknown_library_is_named_and_still_sampled(tmp_path, table):
    recording = record(tmp_path, with_library("-DPROFILING", f"-Wl,--hash-style={table}"))
    assert recording.result.stdout == "42 0\n"
    [loss] = mpi_losses(recording)
    assert "other_library is of neither" in loss["reason"]
    assert "OpenMPI, MPICH" in loss["remedy"]
    assert "other_library is of neither" in recording.result.stderr
    assert mpi_span_count(recording) == 0
    assert cpu_under(recording.stacks(), "MPI_Barrier") > 0


def example(path):
    if not Path(path).exists():
        pytest.skip(f"{path} is not installed")
    return Path(path)


def run_both_ways(directory, command, result_of, ranks=2):
    """Checks that the results are the same, and returns the recording."""
    alone = run(*OPENMPI.launcher(ranks), *command, cwd=directory)
    assert alone.returncode == 0, alone.stderr
    expected = result_of(alone.stdout)
    recording = OPENMPI.record(directory, ranks, *command, cwd=directory)
    assert expected
    assert result_of(recording.result.stdout) == expected
    assert mpi_losses(recording) == []
    assert_sensible_reports(recording, ranks)
    return recording


def assert_sensible_reports(recording, ranks):
    calls, waits, traffic, spread = (
        json.loads(wavelens("report", recording.path, "--view", name, "--format", "json").stdout)
        for name in ("mpi", "ranks", "messages", "spread")
    )
    facts = {row["key"]: row["value"] for row in recording.query("select * from facts")}
    assert 0 < waits["peer_wait_time"] < calls["mpi_time"] < ranks * int(facts["wall_ns"])
    assert sum(row["caused"] for row in waits["rows"]) == waits["peer_wait_time"]
    assert waits["absences"] == waits["open_calls"] == []
    assert traffic["messages"] == int(facts["messages"]) and facts["partial_collectives"] == "0"
    assert spread["members"] == ranks and spread["rows"][0]["min"] > 0
    assert "before they were sent" not in recording.losses()


def assert_plausible(spans, least_messages):
    sent = messages(spans, "sent")
    assert len(sent) >= least_messages
    assert sent == messages(spans, "received")
    assert_collectives_agree(spans)
    assert all("__libc_start_main" in span["path"] and "unfinished" not in span for span in spans)


def test_lammps(tmp_path):
    require("lmp")
    command = ("lmp", "-in", example("/usr/share/lammps/examples/melt/in.melt"), "-log", "none")
    recording = run_both_ways(
        tmp_path, command, lambda text: re.findall(r"Step .*?(?=Loop time)", text, re.DOTALL)
    )
    spans = mpi_spans(recording)
    assert_plausible(spans, 1000)
    assert any("CommBrick::forward_comm" in span["path"][-1] for span in spans if "sent" in span)


WATER = """#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spc.itp"
[system]
water
[molecules]
SOL 216
"""
SETTINGS = "nsteps = 50\nnstcalcenergy = 10\nnstenergy = 10\nrcoulomb = 0.5\nrvdw = 0.5\ncoulombtype = pme\n"


def test_gromacs(tmp_path, monkeypatch):
    require("gmx_mpi")
    monkeypatch.setenv("GMX_MAXBACKUP", "-1")
    (tmp_path / "topol.top").write_text(WATER)
    (tmp_path / "grompp.mdp").write_text(SETTINGS)
    box = example("/usr/share/gromacs/top/spc216.gro")
    prepared = run(*OPENMPI.launcher(1), "gmx_mpi", "grompp", "-c", box, "-maxwarn", "2", cwd=tmp_path)
    assert prepared.returncode == 0, prepared.stderr
    command = ("gmx_mpi", "mdrun", "-ntomp", "1", "-reprod", "-pin", "off")
    recording = run_both_ways(tmp_path, command, lambda _: (tmp_path / "confout.gro").read_text())
    assert_plausible(mpi_spans(recording), 200)


def test_hpcc(tmp_path):
    require("hpcc")
    text = example("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    text = re.sub(r"\d+(\s+Ps)", r"1\1", re.sub(r"\d+(\s+Ns)", r"200\1", text))
    (tmp_path / "hpccinf.txt").write_text(text)

    def results(_):
        report = Path(shutil.move(tmp_path / "hpccoutf.txt", tmp_path / "last")).read_text()
        return re.findall(
            r"^(?:Success|HPL_[RAXB]norm\w|PTRANS_residual|MPIFFT_maxErr|\w+_Errors)=.*", report, re.MULTILINE
        )

    recording = run_both_ways(tmp_path, ["hpcc"], results)
    totals = (
        "select count(*) as n, sum(bytes) as bytes from spans join span_values v on span = id and v.name ="
    )
    [sent], [received] = (recording.query(f"{totals} '{end}'") for end in ("sent", "received"))
    assert sent == received
    assert sent["n"] > 1000
