"""Holds the rules of src/runtime/README.md on what the injected libraries import and export."""

import re

import pytest

from support.product import ROOT, WAVELENS, run

LIBRARIES = WAVELENS.parents[1] / "lib/wavelens"
RUNTIME = LIBRARIES / "libwavelens_runtime.so"

# None of these is called on a signal path. Think of that before adding one.
RUNTIME_IMPORTS = re.compile(
    r"(__)?environ|__errno_location|getauxval|sigaddset|dl(sym|error|addr|open|close|_iterate_phdr)"
    r"|posix_spawnattr_\w+|pthread_(attr_\w+|getcpuclockid|key_create|setspecific)"
)
HIDDEN = {"__start_wavelens_next", "__stop_wavelens_next"}  # ld lists them, but nothing can bind to them
SYSTEM_LIBRARIES = ("libc.so.6", "libpthread.so.0", "libstdc++.so.6")
# What an older glibc lacks.
NEWER = re.compile(
    r"__isoc23_\w+|close_range|closefrom|pthread_\w+_clock\w+|pthread_clockjoin_np|sem_clockwait"
)


def symbols(library, *flags):
    rows = map(str.split, run("nm", "-D", *flags, library).stdout.splitlines())
    return {row[-1].split("@")[0] for row in rows if row[-2] not in ("w", "v")}


def needed(library):
    return set(re.findall(r"NEEDED.*\[(.+?)[.-]", run("readelf", "-d", library).stdout))


def test_the_runtime_imports_no_allocator_and_no_lock():
    imports = symbols(RUNTIME, "--undefined-only")
    assert "dlsym" in imports
    assert [name for name in imports if not RUNTIME_IMPORTS.fullmatch(name)] == []
    assert needed(RUNTIME) <= {"libc", "libdl", "libpthread"}
    assert "BIND_NOW" in run("readelf", "-d", RUNTIME).stdout


def test_the_runtime_exports_only_its_hooks():
    source = "".join(path.read_text() for path in (ROOT / "src/runtime").rglob("*.cpp"))
    hooks = set(re.findall(r"^WAVELENS_HOOK [^(]*?(\w+)\(", source, re.MULTILINE))
    mangled = set(re.findall(r'"(_Z\w+)"', source))
    hooks -= set(re.findall(r"^WAVELENS_HOOK [^(]*?(\w+)\([^)]*\)\s+asm\(", source, re.MULTILINE))
    assert symbols(RUNTIME, "--defined-only") == hooks | mangled | {
        "dlopen",  # these two are in assembly
        "dlmopen",
        "wavelens_trace_host",
        "wavelens_probe_host",
    }


# A probe calls these only outside its hooks, or where the function that it stands in for would.
PROBE_IMPORTS = {
    "causal": set(),
    "heap": {"abort", "dladdr", "dlopen", "dlclose"},
    "io": {"dirfd", "ftello", "stdin", "stdout"},
    "locks": {"_pthread_cleanup_push", "_pthread_cleanup_pop"},
}


@pytest.mark.parametrize("name", PROBE_IMPORTS)
def test_a_preloaded_probe_imports_little_and_exports_only_hooks(name):
    probe = LIBRARIES / f"libwavelens_{name}.so"
    assert symbols(probe, "--undefined-only") == PROBE_IMPORTS[name] | {
        "dlsym",
        "dlerror",
        "__errno_location",
    }
    assert needed(probe) <= {"libc", "libdl", "libpthread"}
    assert "BIND_NOW" in run("readelf", "-d", probe).stdout

    files = (run("g++", f"-print-file-name={file}").stdout.strip() for file in SYSTEM_LIBRARIES)
    replaced = set().union(*(symbols(file, "--defined-only") for file in files))
    others = {symbol for symbol in symbols(probe, "--defined-only") - replaced if not NEWER.fullmatch(symbol)}
    assert others - HIDDEN == {f"wavelens_{name}_probe"}


def test_the_cuda_probe_shares_no_cxx_runtime_and_links_no_cuda():
    probe = LIBRARIES / "libwavelens_cuda.so"
    if not probe.exists():
        pytest.skip("built without CUDA")
    assert symbols(probe, "--defined-only") - {"wavelens_list_counters"} == {
        "InitializeInjection",
        "wavelens_attach",
    }
    assert needed(probe) <= {"libc", "libdl", "libpthread", "ld"}
    assert "STATIC_TLS" not in run("readelf", "-d", probe).stdout


PROBE_ENTRIES = {
    "opencl": {"clGetLayerInfo", "clInitLayer", "wavelens_attach"},
    "level_zero": {"wavelens_attach", "wavelens_attach_layer"},
    "mpi": {"wavelens_attach"},
    "openmp": {"wavelens_attach", "ompt_start_tool"},
}


@pytest.mark.parametrize("name", PROBE_ENTRIES)
def test_a_probe_behind_a_loader_shares_no_cxx_runtime_and_links_no_loader(name):
    probe = LIBRARIES / f"libwavelens_{name}.so"
    if not probe.exists():
        pytest.skip(f"built without {name}")
    assert symbols(probe, "--defined-only") == PROBE_ENTRIES[name]
    assert needed(probe) <= {"libc", "libdl", "libpthread", "ld"}
    assert "STATIC_TLS" not in run("readelf", "-d", probe).stdout


def test_the_stub_imports_nothing_and_its_loader_exports_one_hook():
    assert symbols(LIBRARIES / "libwavelens_stub.so") == set()
    late = LIBRARIES / "libwavelens_late.so"
    assert symbols(late, "--defined-only") == {"__gmon_start__"}
    assert needed(late) <= {"libwavelens_trace", "libwavelens_runtime", "libc", "libdl", "libpthread"}


def test_the_kokkos_probe_exports_only_a_tools_functions():
    probe = LIBRARIES / "libwavelens_kokkos.so"
    exports = symbols(probe, "--defined-only")
    assert {name for name in exports if not name.startswith("kokkosp_")} == {"wavelens_offer"}
    assert needed(probe) <= {"libc", "libdl", "libpthread", "ld"}


def test_the_tracer_calls_nothing_that_it_could_have_patched():
    probe = LIBRARIES / "libwavelens_trace.so"
    assert symbols(probe, "--undefined-only") == {"dlsym", "dlerror", "getauxval"}  # only as it starts
    hooks = {"__cyg_profile_func_enter", "__cyg_profile_func_exit"}
    assert symbols(probe, "--defined-only") == hooks | {"wavelens_trace_probe"}
    assert "BIND_NOW" in run("readelf", "-d", probe).stdout
