"""PC samples, counters and thread traces on ROCm, from a double of the SDK and real code objects."""

import json
import os
import struct

import pytest

from e2e.rocm.abi import configured
from e2e.rocm.double import KERNELS, ROCM_64, player, rocm_losses, sdk_double
from e2e.rocm.scripts import CONTROL, CPU, GPU, OTHER_GPU, call, kernel, launch, marker, symbol
from support.code import amd_code_object, annotate
from support.gpu_runtimes import counts, rows
from support.product import ROOT, Recording, run, wavelens
from support.programs import build

ISSUED, INVALID, WAITCNT, BARRIER = 16, 17, 3, 5
CONSENT = {"ROCPROFILER_PC_SAMPLING_BETA_ENABLED": "1"}
PROCESSOR = ("agent", CPU, 0, 0, 0, 0, 0, 0, 0, 0, "processor", 0)
MI300 = [PROCESSOR, ("agent", GPU, 1, 0xFFFE, 0x300, 90402, 64, 64, 4, 32, "gfx942", 3)]
MI200 = [PROCESSOR, ("agent", GPU, 1, 0xFFFE, 0x300, 90010, 64, 64, 4, 32, "gfx90a", 3)]
RDNA = [("agent", OTHER_GPU, 1, 0xFFFE, 0x400, 110000, 64, 32, 2, 32, "gfx1100", 3)]
# A name, its block, how many of that block's 4 registers it takes, its instances, and each one's value.
COUNTERS = [
    ("counter", "SQ_WAVES", "SQ", 1, 4, 2, "Waves that were launched"),
    ("counter", "SQ_INSTS", "SQ", 1, 2000, 1, "Instructions"),
    ("counter", "SQ_WAVE_CYCLES", "SQ", 1, 1, 40, "Cycles of waves"),
    ("counter", "SQ_BUSY_CU_CYCLES", "SQ", 1, 1, 10, "Cycles of busy units"),
    ("counter", "TCC_HIT_sum", "TCC", 3, 1, 3, "Hits in L2"),
    ("counter", "TCC_MISS_sum", "TCC", 3, 1, 1, "Misses in L2"),
    ("counter", "TOO_WIDE", "TCC", 5, 1, 1, "It fits in no pass"),
]


@pytest.fixture
def play(tmp_path):
    """Where ROCm 7's headers are installed, the double fills in its records by their layout."""
    include = configured("WAVELENS_ROCM_INCLUDE_DIR")
    is_real = include and (include / "rocprofiler-sdk/experimental/thread-trace/dispatch.h").exists()
    return player(tmp_path, lambda: sdk_double(include) if is_real else sdk_double())


@pytest.fixture(scope="module")
def code():
    """A code object, and its functions' addresses."""
    path = amd_code_object("gfx942", "-O3", "-gline-tables-only")
    symbols = (line.split() for line in run("nm", path).stdout.splitlines())
    return path, {words[2]: int(words[0], 16) for words in symbols if len(words) == 3}


def loading(path, offset=0):
    return [("code", 7, GPU, path, offset), *symbol(1, "multiply"), *symbol(2, "siblings")]


def samples(address, reason, count, code_object=7):
    return [("samples", code_object, address, reason, count)]


def sample(play, *steps, flags=("--gpu-pc-sampling",), agents=MI300):
    return play(*steps, flags=flags, agents=agents, variables=CONSENT)


def instruction_sums(recording):
    return dict(
        rows(recording, "select metric, sum(value) from instructions where module like '%.hsaco' group by 1")
    )


def samples_under(recording, function):
    stacks = f"select stack from frames where function = '{function}'"
    return recording.value(
        f"select sum(value) from samples where metric = 'gpu_samples' and stack in ({stacks})"
    )


def reasons(recording):
    return "\n".join(" ".join(row) for row in rows(recording, "select reason from losses"))


def test_stochastic_samples_have_reasons_lines_and_their_launches_paths(play, code):
    path, addresses = code
    listing = annotate(path, "multiply")
    wait = next(row for row in listing["instructions"] if row["text"].startswith("s_waitcnt vmcnt"))
    line = listing["lines"][wait["lines"][-1]]["line"]
    first = samples(wait["address"], WAITCNT, 30) + samples(addresses["multiply"], ISSUED, 5) + launch(1)
    second = samples(wait["address"], BARRIER, 7) + samples(0, INVALID, 2) + launch(1, queue=2, late=1)
    recording = sample(play, loading(path) + first, ("thread", second))
    assert "sampling every 1048576 cycles" in recording.result.stdout
    assert instruction_sums(recording) == {
        **{"samples": 42, "issued": 5, "stalled": 37},
        **{"stalled_memory": 30, "stalled_barrier": 7},
    }
    assert (samples_under(recording, "main"), samples_under(recording, "worker")) == (35, 7)
    assert rows(
        recording, "select function, address, text, line from instructions where metric = 'stalled_memory'"
    ) == [("multiply", wait["address"], wait["text"], line)]
    [stored] = (recording.path / "code").iterdir()
    assert stored.read_bytes() == path.read_bytes()
    assert rocm_losses(recording) == [("PC samples were left out, because the GPU marked them as invalid", 2)]
    assert "one at a time" not in reasons(recording)


@pytest.mark.parametrize(("agents", "mode"), [(MI300, "=host-trap"), (MI200, "")])
def test_host_trap_samples_have_no_reasons(play, code, tmp_path, agents, mode):
    path, addresses = code
    (tmp_path / "bundle").write_bytes(bytes(4096) + path.read_bytes())
    script = loading(tmp_path / "bundle", 4096) + samples(addresses["siblings"], WAITCNT, 9) + launch(2)
    recording = sample(
        play, script, flags=[f"--gpu-pc-sampling{mode}", "--gpu-sample-cycles=65536"], agents=agents
    )
    assert "sampling every 64 us" in recording.result.stdout
    assert instruction_sums(recording) == {"samples": 9}
    assert samples_under(recording, "siblings") == 9


def test_samples_of_pauses_filtered_kernels_memsets_and_unknown_code(play, code):
    path, addresses = code
    script = loading(path) + symbol(3, "__amd_rocclr_fillBufferAligned")
    script += (
        marker(CONTROL, 0) + samples(addresses["multiply"], ISSUED, 100) + launch(1) + marker(CONTROL, 1)
    )
    script += samples(addresses["siblings"], ISSUED, 200) + launch(2)
    script += samples(addresses["multiply"], ISSUED, 3) + launch(1)
    script += samples(64, ISSUED, 4, code_object=0) + call("hipMemset", 4096, 0, 64, does=kernel(3))
    recording = sample(play, script, flags=["--gpu-pc-sampling", "--exclude-kernels=siblings"])
    assert instruction_sums(recording) == {"samples": 3, "issued": 3}
    assert (samples_under(recording, "main"), samples_under(recording, "[unknown GPU code]")) == (7, 4)
    assert "no call path" not in reasons(recording)


@pytest.mark.parametrize(
    ("flag", "options", "words"),
    [
        ("--gpu-pc-sampling", {}, "may hang the machine"),
        ("--gpu-pc-sampling=stochastic", {"agents": MI200, "variables": CONSENT}, "does not offer"),
        ("--gpu-pc-sampling", {"variables": CONSENT | {"SDK_DENIES": "1"}}, "the double refuses"),
        ("--gpu-counters=SQ_WAVES", {"variables": {"SDK_DENIES": "1"}}, "no kernel was counted"),
        ("--gpu-counters=overview", {}, "none of the overview's"),
        ("--gpu-thread-trace", {"variables": {"SDK_DENIES": "1"}}, "no thread trace was taken on gfx942"),
        (
            "--gpu-thread-trace",
            {"version": ROCM_64, "sdk": sdk_double},
            "--gpu-thread-trace measured nothing",
        ),
    ],
)
def test_what_cannot_be_measured_is_a_loss_and_tracing_goes_on(play, flag, options, words):
    recording = play(KERNELS + launch(2), flags=[flag], **{"agents": MI300, **options})
    [(reason, _)] = rocm_losses(recording)
    assert words in reason
    assert counts(recording) == {"reduce": 1}


def counted(recording, *names):
    """Of each kernel, in the order of their durations."""
    columns = ", ".join(
        f"(select value from span_values v where span = id and v.name = '{name}') v{n}"
        for n, name in enumerate(names)
    )
    return rows(recording, f"select {columns} from spans where category = 'kernel' order by dur")


def count(play, script, *flags, **options):
    return play(KERNELS + script, flags=flags, agents=MI300 + COUNTERS, **options)


def test_counters_are_summed_for_each_kernel_and_refused_ones_are_named(play):
    graph = call("hipGraphLaunch", does=kernel(1, ns=20) + kernel(2, ns=30) + kernel(1, ns=40))
    recording = count(play, launch(2, ns=10) + graph, "--gpu-counters=SQ_WAVES,SQ_WAVEZ,TOO_WIDE")
    assert counted(recording, "SQ_WAVES", "SQ_WAVEZ", "TOO_WIDE") == [
        (8 * ns, None, None) for ns in (10, 20, 30, 40)
    ]
    assert sorted(reason for reason, _ in rocm_losses(recording)) == [
        "SQ_WAVEZ was not counted, because gfx942 has no such counter",
        "TOO_WIDE was not counted, because rocprofiler-sdk said: the double refuses",
    ]
    assert "one at a time" in wavelens("report", recording.path).stdout


def test_an_input_file_chooses_the_dispatches(play, tmp_path):
    (tmp_path / "in.txt").write_text("pmc: SQ_WAVES\nkernel: saxpy\nrange: 1:2\ngpu: 0\n")
    script = launch(1, ns=1) + launch(1, ns=2) + launch(2, ns=3) + launch(1, ns=4)
    recording = count(play, script, "--gpu-counters", tmp_path / "in.txt")
    assert counted(recording, "SQ_WAVES") == [(None,), (16,), (None,), (None,)]


def test_launches_take_the_passes_in_turn_and_the_program_runs_once(play):
    recording = count(play, launch(1, ns=100) + launch(1, ns=101), "--gpu-counters=overview")
    assert recording.result.stdout.count("HSA") == 1
    names = ("TCC_HIT_sum", "TCC_MISS_sum", "achieved_occupancy_percent", "l2_hit_percent")
    assert counted(recording, *names) == [(300, None, 50, None), (None, 101, 50, pytest.approx(300 / 4.01))]
    assert "take 2 passes" in reasons(recording)


def test_a_rerun_gives_each_launch_all_passes(play):
    script = launch(1, ns=100) + launch(2, ns=200) + launch(1, ns=300)
    recording = count(play, script, "--gpu-counters=overview", "--gpu-counter-rerun")
    assert recording.result.stdout.count("HSA") == 2
    assert counted(recording, "TCC_HIT_sum", "TCC_MISS_sum", "l2_hit_percent") == [
        (3 * ns, ns, 75) for ns in (100, 200, 300)
    ]
    assert rocm_losses(recording) == []


def test_each_rerun_inherits_what_the_first_run_did(play):
    shown = "grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd; "
    shown += "cat /proc/self/limits /proc/self/timerslack_ns"
    via = ("sh", "-c", f'{shown}; "$@"; echo END', "sh")
    recording = count(play, launch(1), "--gpu-counters=overview", "--gpu-counter-rerun", via=via)
    first, second, _ = recording.result.stdout.split("END\n")
    assert first == second


def test_a_command_that_fails_is_not_run_again(play):
    via = ("sh", "-c", '"$@"; exit 3', "sh")
    recording = count(play, launch(1), "--gpu-counters=overview", "--gpu-counter-rerun", via=via, status=3)
    assert "only 1 of 2 passes" in recording.result.stderr
    assert counted(recording, "TCC_HIT_sum", "TCC_MISS_sum") == [(3000, None)]


def test_a_signal_ends_the_reruns_though_the_command_takes_it_well(play):
    via = ("sh", "-c", 'trap "exit 0" TERM; "$@"; kill $PPID; sleep 0.5', "sh")
    recording = count(play, launch(1), "--gpu-counters=overview", "--gpu-counter-rerun", via=via)
    assert "stopped by a signal, so only 1 of 2 passes" in recording.result.stderr


def test_a_gpu_is_counted_over_time(play, code):
    script = [*loading(code[0]), ("await_readings", 4)]
    recording = count(
        play, script, "--gpu-counters=overview,TCC_HIT_sum,TCC_MISS_sum", "--gpu-counter-interval=1ms"
    )
    series = "select distinct name, value from counters where name like 'TCC%' or name like 'SQ%' order by 1"
    assert rows(recording, series) == [("SQ_INSTS", 2000), ("TCC_HIT_sum", 3), ("TCC_MISS_sum", 1)]
    rate = recording.value("select min(value) from counters where name = 'gpu_wave_instructions_per_second'")
    assert 0 < rate <= 2000 / 0.001
    assert "one at a time" not in reasons(recording)


def test_list_describes_the_counters_and_plans_the_passes(play):
    count(play, [])
    listed = wavelens("list", "--gpu=gfx942", "waves that", "--format=json", env=play.environment)
    assert ("SQ_WAVES", "Waves that were launched") in [
        (row["name"], row["description"]) for row in json.loads(listed.stdout)
    ]
    plan = wavelens("list", "--gpu=gfx942", "--plan=overview,NONE", env=play.environment, status=1)
    assert "gfx942 counts these in 2 passes" in plan.stdout
    assert "NONE was not counted" in plan.stderr
    assert "no gfx950 here" in wavelens("list", "--gpu=gfx950", env=play.environment, status=1).stderr


def test_a_thread_trace_of_each_kernels_first_launch_opens(play, code, tmp_path, monkeypatch):
    path, addresses = code
    (tmp_path / "bytes").write_bytes(struct.pack("<4Q", 7, addresses["norms"], 0, 0))
    script = [*loading(path), *symbol(3, "norms"), ("trace", tmp_path / "bytes"), *launch(3), *launch(3)]
    recording = play(script, flags=["--gpu-thread-trace"], agents=MI300)
    folder = recording.path / "thread_trace"
    pid = recording.value("select pid from spans where category = 'kernel' limit 1")
    assert sorted(os.listdir(folder)) == [f"{pid}_0_shader_engine_0_1.att", f"{pid}_code_object_id_7.out"]
    assert f"wavelens view {folder}" in recording.result.stderr
    decoder = build(ROOT / "tests/formats/stand_in_decoder.c", "-shared", "-fPIC")
    monkeypatch.setenv("WAVELENS_TRACE_DECODER", str(decoder))
    hit = rows(
        Recording(folder),
        "select function, text from instructions where metric = 'hits' and value = 1 order by address",
    )
    assert hit[-1] == ("norms", "s_endpgm")


def test_a_thread_trace_is_of_what_was_chosen(play, code, tmp_path):
    trace = os.urandom(3_000_001)
    (tmp_path / "bytes").write_bytes(trace)
    script = [
        *loading(code[0]),
        ("trace", tmp_path / "bytes"),
        *launch(1),
        *launch(2),
        *launch(1),
        *launch(2),
    ]
    flags = ["--gpu-thread-trace", "--kernels=siblings", "--launches=2", "--gpu-trace-engines=1,3"]
    flags += ["--gpu-trace-unit=5", "--gpu-trace-simd=2", "--gpu-trace-buffer=4194304"]
    recording = play(script, flags=flags, agents=MI300 + RDNA)
    assert "gfx942: unit 5, SIMD 4, 4194304 bytes" in recording.result.stdout
    assert "gfx1100: unit 5, SIMD 2, 4194304 bytes" in recording.result.stdout
    files = sorted((recording.path / "thread_trace").glob("*.att"))
    assert [file.name.split("_", 1)[1] for file in files] == [f"0_shader_engine_{n}_4.att" for n in (1, 3)]
    assert all(file.read_bytes() == trace for file in files)
    assert "--gpu-thread-trace made kernels run one at a time" in reasons(recording)


@pytest.mark.parametrize(
    ("form", "traces", "words"), [("flags", [b"waves"], "buffer filled"), ("struct", [], "unknown form")]
)
def test_thread_traces_from_later_releases(play, tmp_path, form, traces, words):
    (tmp_path / "bytes").write_bytes(b"waves")
    script = [*KERNELS, ("trace", tmp_path / "bytes"), *launch(1)]
    recording = play(script, flags=["--gpu-thread-trace"], agents=MI300, variables={"SDK_TRACE_FORM": form})
    assert [file.read_bytes() for file in recording.path.glob("thread_trace/*_engine_0_1.att")] == traces
    [(reason, _)] = rocm_losses(recording)
    assert words in reason
