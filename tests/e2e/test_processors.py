"""The runtime and the tracer on aarch64 and ppc64le, under emulation."""

import pytest

from hazards.harness import MS, WORK_MS, passes_through
from support.calls import CHOSEN, check_control_flow, timed
from support.emulation import AARCH64, PPC64LE, each_processor
from support.product import cpu_under

HOOKS = "-finstrument-functions"
NOPS = "-fpatchable-function-entry=1"
SVE = "-march=armv8.2-a+sve"
SIGNED = "-mbranch-protection=standard"
# qemu's own algorithm for signatures is far faster than Arm's.
SIGNING = ("-cpu", "max,pauth-impdef=on")

PATHS = {
    "deep": "main " + "deep " * 201,
    "with_array": "main with_array",
    "with_large_frame": "main with_large_frame",
    "in_handler": "main raises in_handler",
    "in_thread": "in_thread",
    "in_context": "in_context",
    "compare": "main compare",
    "calls_libc": "main calls_libc",
}


def cases(*rows):
    names = [" ".join(map(str, (processor.name, compiler, *flags))) for processor, compiler, *flags in rows]
    values = [(processor, compiler, flags) for processor, compiler, *flags in rows]
    return pytest.mark.parametrize(("processor", "compiler", "flags"), values, ids=names)


def options_for(processor):
    return SIGNING if processor is AARCH64 else ()


@cases(
    (AARCH64, "gcc"),
    (AARCH64, "gcc", "-fomit-frame-pointer", SIGNED, NOPS, SVE),
    (AARCH64, "clang"),
    (PPC64LE, "gcc"),
    (PPC64LE, "gcc", "-O0", NOPS),
    (PPC64LE, "clang"),
)
def test_samples_have_whole_stacks(tmp_path, processor, compiler, flags):
    program = processor.build("tests/e2e/processors/stacks.c", *flags, compiler=compiler)
    tracing = ("--trace", "^(leaf|deep|with_.*|in_.*)$") if NOPS in flags else ()
    recording = processor.record(tmp_path, program, "x", flags=tracing, options=options_for(processor))
    stacks = recording.stacks()
    for function, calls in PATHS.items():
        paths = {path: ns for path, ns in stacks.items() if function in path}
        assert [path for path in paths if path[0].startswith("[")] == []
        whole = sum(ns for path, ns in paths.items() if passes_through(path, calls.split()))
        assert whole / MS == pytest.approx(2 * WORK_MS, rel=0.3), function
    assert cpu_under(stacks, "leaf") > 5 * WORK_MS * MS


@each_processor
def test_a_hook_knows_its_caller(tmp_path, processor):
    program = processor.build("tests/e2e/processors/stacks.c")
    recording = processor.record(tmp_path, program, "x", flags=("--heap=exact",))
    leaks = {path[-2:]: size for path, size in recording.stacks("leak_bytes").items()}
    assert leaks["main", "allocates"] == 12345


@cases(
    (AARCH64, "gcc", HOOKS),
    (AARCH64, "gcc", NOPS),
    (AARCH64, "gcc", "-fpatchable-function-entry=4,2", "-O0", "-fno-PIE", "-no-pie"),
    (AARCH64, "gcc", NOPS, SIGNED),
    (AARCH64, "clang", HOOKS, SIGNED),
    (AARCH64, "clang", NOPS, "-fuse-ld=lld"),
    (PPC64LE, "gcc", HOOKS),
    (PPC64LE, "gcc", NOPS),
    (PPC64LE, "gcc", NOPS, "-O0", "-fno-PIE", "-no-pie"),
    (PPC64LE, "clang", HOOKS),
)
def test_counts_are_exact_and_calls_nest(tmp_path, processor, compiler, flags):
    program = processor.build("tests/e2e/trace/control_flow.cpp", *flags, compiler=compiler)
    check_control_flow(processor.record(tmp_path, program, flags=CHOSEN, options=options_for(processor)))


@each_processor
def test_arguments_and_results_pass_unchanged(tmp_path, processor):
    program = processor.build("tests/e2e/trace/values.c", NOPS)
    counts = timed(processor.record(tmp_path, program, flags=CHOSEN))
    assert list(counts.values()) == [20_000] * 10


@pytest.mark.parametrize(
    ("processor", "flags", "options"),
    [(AARCH64, (), ("-cpu", "cortex-a72")), (AARCH64, (SVE, "-s"), SIGNING), (PPC64LE, (NOPS,), ())],
    ids=["aarch64", "stripped SVE", "ppc64le"],
)
def test_registers_are_kept_and_a_plain_handler_works(tmp_path, processor, flags, options):
    program = processor.build("tests/e2e/processors/registers.c", *flags)
    tracing = ("--trace", ".", "--trace-module", "registers")
    counts = timed(processor.record(tmp_path, program, flags=tracing, options=options))
    assert list(counts.values()).count(1000) == (2 if SVE in flags else 1)


@each_processor
def test_libraries_are_traced_each_time_that_they_load(tmp_path, processor):
    """They are found by the program's own search path, which the hook on dlopen must not hide."""
    flags = ("-shared", "-fPIC", "-fno-semantic-interposition")
    linked = processor.build("tests/e2e/trace/library.c", *flags, "-DNAME=t_linked", HOOKS)
    late = processor.build("tests/e2e/trace/library.c", *flags, "-DNAME=t_late", NOPS)
    loader = processor.build(
        "tests/e2e/trace/loader.c", linked, f"-Wl,--enable-new-dtags,-rpath,{late.parent}"
    )
    assert timed(processor.record(tmp_path, loader, late.name, flags=CHOSEN)) == {
        "t_linked": 101,
        "t_late": 33,
    }


@each_processor
def test_code_with_no_hooks_is_told_which_flag_it_needs(tmp_path, processor):
    recording = processor.record(tmp_path, processor.build("tests/e2e/trace/values.c"), flags=CHOSEN)
    assert timed(recording) == {}
    assert recording.query("select distinct skip_reason from traced_functions") == [
        {"skip_reason": f"needs {NOPS}"}
    ]
