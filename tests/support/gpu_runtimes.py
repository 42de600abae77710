"""Builds the programs that use OpenCL and Level Zero, and asks a recording about their work."""

import functools
import os
import re
from pathlib import Path

import pytest

from support.product import ROOT, WAVELENS, public_directory, run
from support.programs import build

PLAIN_CALLS = ("-fno-optimize-sibling-calls", f"-I{ROOT}/include")
# With no layer to load, a loader is like one that has no layers.
WITHOUT_LAYERS = ("env", "OPENCL_LAYERS=")
WORK = "category in ('kernel', 'copy', 'memset')"


def require_probe(name):
    if not (WAVELENS.parents[1] / f"lib/wavelens/libwavelens_{name}.so").exists():
        pytest.skip(f"built without the {name} probe")


@functools.cache
def opencl_program():
    """It has run once, so that the driver has its kernels compiled."""
    require_probe("opencl")
    folders = [
        folder for folder in ("/usr/include", "/usr/local/cuda/include") if Path(folder, "CL/cl.h").exists()
    ]
    if not folders:
        pytest.skip("OpenCL's headers are not installed")
    cache = os.environ["POCL_CACHE_DIR"] = str(public_directory() / "pocl")
    flags = ("-idirafter", folders[0], "-L/usr/local/cuda/lib64", "-l:libOpenCL.so.1", "-ldl")
    program = build("tests/e2e/opencl/queues.c", *PLAIN_CALLS, *flags)
    result = run(program, "basic")
    if result.returncode == 77 and "TEST_OPENCL_PLATFORM" not in os.environ:
        pytest.skip("PoCL is not installed")
    assert result.returncode == 0, result.stderr
    run("chmod", "-R", "a+rwX", cache)  # some tests run as another user
    return program


def level_zero_loader(program):
    return re.search(r"libze_loader.so.1 => (\S+)", run("ldd", program).stdout)[1]


@functools.cache
def level_zero_command():
    """The words that run a program on the test driver through the real loader, and then the test program."""
    require_probe("level_zero")
    if not Path("/usr/include/level_zero/ze_ddi.h").exists():
        pytest.skip("Level Zero's headers are not installed")
    program = build("tests/e2e/level_zero/lists.c", *PLAIN_CALLS, "-l:libze_loader.so.1", "-ldl")
    source = "tests/e2e/level_zero/driver.c"
    own = {
        f"{'ze' if kind == 'TABLE' else 'zet'}Get{name}ProcAddrTable"
        for kind, name in re.findall(r"^(TABLE|TOOLS)\((\w+)", (ROOT / source).read_text(), re.M)
    }
    wanted = set(
        re.findall(r"\bze[str]?Get\w+ProcAddrTable", run("nm", "-D", level_zero_loader(program)).stdout)
    )
    aliases = (f"-Wl,--defsym={name}=no_table" for name in sorted(wanted - own))
    return "env", f"ZE_ENABLE_ALT_DRIVERS={build(source, '-shared', '-fPIC', *aliases)}", program


def under(function):
    return f"stack in (select stack from frames where function = '{function}')"


def rows(recording, sql):
    return [tuple(row.values()) for row in recording.query(sql)]


def counts(recording, condition=WORK):
    return dict(rows(recording, f"select name, count(*) from spans where {condition} group by name"))


def path_of(recording, condition):
    """The one call path of these spans, from main."""
    stack = recording.value(f"select distinct stack from spans where {condition}")
    path = [
        name
        for (name,) in rows(
            recording, f"select function from frames where stack = {stack} and kind != 'loop' order by depth"
        )
    ]
    return path[path.index("main") :]


def values_of(recording, condition):
    spans = f"select id from spans where {condition}"
    pairs = rows(recording, f"select distinct name, value from span_values where span in ({spans})")
    assert len(pairs) == len(dict(pairs))
    return dict(pairs)


def transfers(recording, function):
    """In order: the name, the bytes, and whether the host's memory was pageable."""
    pageable = "select value from span_values v where span = id and v.name = 'pageable'"
    kinds = "category in ('copy', 'memset')"
    return rows(
        recording,
        f"select name, bytes, ({pageable}) from spans where {kinds} and {under(function)} order by ts",
    )


def memory_in_use(recording):
    return [
        value
        for (value,) in rows(
            recording, "select value from counters where name = 'gpu_allocated_bytes' order by ts"
        )
    ]


def expect_sound(recording):
    """All work has a call and a path, none starts before its call, and nothing was lost."""
    total = recording.value(f"select count(*) from spans where {WORK}")
    linked, earliest = rows(
        recording,
        "select count(*), min(work.ts - call.ts) from links join spans call on call.id = from_span "
        f"join spans work on work.id = to_span where work.{WORK} and work.stack is not null",
    )[0]
    assert linked == total > 0
    assert earliest >= 0
    assert recording.query("select reason from losses where source in ('opencl', 'level_zero', 'ring')") == []
