"""Raw .att files: with a stand-in for AMD's decoder, and the real ones where that is installed."""

import json
import os
import shutil
import struct
from pathlib import Path

import pytest

from support.corpus import CORPUS, needs_corpus
from support.product import Recording, run, wavelens
from support.wave_trace import path_through, wave_along, write_folder

VARIABLE = "WAVELENS_TRACE_DECODER"
KERNEL = """static float twice(float x) {
  return x + x;
}
kernel void scale(global float* data) {
  data[1] = twice(data[0]);
}
"""


def build_decoder(path, *flags):
    result = run("cc", "-shared", "-fPIC", *flags, Path(__file__).with_name("stand_in_decoder.c"), "-o", path)
    assert result.returncode == 0, result.stderr
    return path


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    return build_decoder(tmp_path_factory.mktemp("lib") / "librocprof-trace-decoder.so")


@pytest.fixture
def folder(tmp_path, stand_in, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(stand_in))
    (tmp_path / "thread_trace").mkdir()
    return tmp_path / "thread_trace"


def write_trace(folder, address=0x1000, engine=0, dispatch=1, warning=0, status=0):
    file = folder / f"12_7_shader_engine_{engine}_{dispatch}.att"
    file.write_bytes(struct.pack("<4Q", 3, address, warning, status))


def write_code_object(folder):
    """Returns the kernel's address."""
    if not all(map(shutil.which, ("clang", "ld.lld", "llvm-objdump"))):
        pytest.skip("a code object takes clang, lld and llvm-objdump")
    source, built = folder.parent / "scale.cl", folder / "12_gfx90a_code_object_id_3.out"
    source.write_text(KERNEL)
    result = run(
        "clang", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib", "-O2", "-g", source, "-o", built
    )
    assert result.returncode == 0, result.stderr
    return next(
        int(line.split()[0], 16) for line in run("nm", built).stdout.splitlines() if line.endswith(" scale")
    )


def test_waves_get_their_code_and_lines_from_the_code_object(folder):
    address = write_code_object(folder)
    for engine in (0, 2):
        write_trace(folder, address, engine)
    recording = Recording(folder)
    rows = recording.query("select * from instructions where metric = 'hits' order by address")
    assert (rows[0]["address"], rows[-1]["text"]) == (address, "s_endpgm")
    assert {(row["function"], row["module"], row["value"]) for row in rows} == {("scale", "code object 3", 2)}
    [addition] = [row for row in rows if row["text"].startswith("v_add_f32")]
    frames = recording.query(
        f"select function, line from frames where stack = {addition['stack']} order by depth"
    )
    assert frames == [{"function": "scale", "line": 5}, {"function": "twice", "line": 2}]
    waits = sum(row["text"].startswith("s_waitcnt") for row in rows)
    assert (
        recording.value("select sum(value) from instructions where metric = 'stall'") == 2 * 100 * waits > 0
    )
    assert recording.value("select count(*) from links") == 2 * waits
    places = recording.query(
        "select t.name from spans s join tracks t on t.id = track where s.name = 'scale' order by 1"
    )
    assert [row["name"] for row in places] == [
        f"SE{engine} {place}" for engine in (0, 2) for place in ("CU1 SIMD2 slot 3", "CU5 SIMD0 slot 0")
    ]
    assert recording.value("select value from counters where name = 'shader_clock_hz'") == 2e9
    assert recording.losses() == ""


def test_what_the_decoder_could_not_do_is_a_loss(folder):
    write_trace(folder, warning=1)
    write_trace(folder, dispatch=2, status=4)
    recording = Recording(folder)
    assert recording.value("select count(*) from spans where category = 'wave'") == 4
    assert recording.value("select count(*) from tracks where name like 'agent_7_dispatch__'") == 2
    for words in ("the GPU dropped", "_0_2.att could not be decoded", "whose code is not in the trace"):
        assert words in recording.losses()


def test_the_binary_only_decoder_is_refused_with_how_to_get_the_other(folder, tmp_path, monkeypatch):
    write_trace(folder)
    monkeypatch.setenv(VARIABLE, str(build_decoder(tmp_path / "old.so", "-DBINARY_ONLY")))
    message = wavelens("report", folder, status=1).stderr
    assert "old.so is not AMD's open-source" in message and "ROCm/rocm-systems" in message


def test_a_decoder_that_is_installed_later_reads_the_rest(folder, stand_in, monkeypatch):
    write_folder(folder / "ui_output_agent_7_dispatch_1", [wave_along(path_through(1, 1))])
    write_trace(folder, dispatch=1)
    write_trace(folder, dispatch=12)
    dispatches = "select count(*) from tracks where kind = 'process'"
    monkeypatch.setenv(VARIABLE, str(folder / "absent.so"))
    assert Recording(folder).value(dispatches) == 1
    assert "rocprof-trace-decoder" in Recording(folder).losses()
    monkeypatch.delenv(VARIABLE)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(stand_in.parent))
    assert Recording(folder).value(dispatches) == 2


@needs_corpus
@pytest.mark.skipif(VARIABLE not in os.environ, reason=f"{VARIABLE} does not name AMD's open-source decoder")
@pytest.mark.parametrize("trace", ["aiter-triton-gemm", "wave-gfx950-perfcounters"])
def test_real_traces_have_the_waves_of_their_ui_output(trace):
    [raw] = {file.parent for file in (CORPUS / "thread_trace" / trace).glob("*/*.att")}
    occupancy = json.loads(next(raw.parent.glob("ui_output_*/occupancy.json")).read_text())
    changes = sum(len(rows) for engine, rows in occupancy.items() if engine.isdigit())
    assert Recording(raw).value("select count(*) from spans where category = 'wave'") == changes // 2
