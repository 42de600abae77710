"""Builds a test double of rocprofiler-sdk, and records the scripts that it plays."""

import functools
import os

from e2e.rocm import scripts
from e2e.rocm.scripts import symbol
from support.gpu_runtimes import require_probe, rows
from support.product import ROOT, record, run
from support.programs import build

HERE = ROOT / "tests/e2e/rocm"
ROCM_63, ROCM_64, ROCM_70 = 500, 600, 10000  # the SDK's own versions
KERNELS = symbol(1, "_Z5saxpyPf") + symbol(2, "reduce")
LINKS = "links join spans call on call.id = from_span join spans work on work.id = to_span"


@functools.cache
def sdk_double(include=None):
    real = ("-DWAVELENS_HAS_ROCM", "-isystem", include) if include else ()
    has_detail = not include or (include / "rocprofiler-sdk/experimental/thread-trace/dispatch.h").exists()
    detail = HERE / ("detail.cpp" if has_detail else "no_detail.cpp")
    # `build` knows only of the first source and of the tests' headers.
    others = [HERE / "player.cpp", detail, *(ROOT / "src/probes/rocm").glob("r*.h*")]
    stamp = f"-DSTAMP={max(path.stat().st_mtime_ns for path in others)}"
    flags = (
        "-std=c++20",
        "-shared",
        "-fPIC",
        f"-I{ROOT}/src",
        f"-I{ROOT}/include",
        stamp,
        *real,
        *others[:2],
        "-ldl",
    )
    return build(HERE / "sdk.cpp", *flags, "-Wl,-soname,librocprofiler-sdk.so.1", defaults=("-pthread",))


def library(source, soname, *flags):
    return build(HERE / source, "-shared", "-fPIC", f"-Wl,-soname,{soname}", *flags, "-ldl")


def register_double():
    return library("register.c", "librocprofiler-register.so.0")


def player(tmp_path, usual_sdk=sdk_double):
    """A function that records scripts, each with where it runs. One alone runs on the main thread."""
    require_probe("rocm")

    def play(*steps, agents=scripts.AGENTS, version=ROCM_70, sdk=usual_sdk, variables=(), via=(), **options):
        steps = [("here", step) if isinstance(step, list) else step for step in steps]
        setup = agents + scripts.operations(*(script for _, script in steps))
        words = [
            word
            for n, (where, script) in enumerate(steps)
            for word in (where, scripts.write(tmp_path / f"{n}", script))
        ]
        if sdk is not None:
            for name in ("librocprofiler-sdk.so", "librocprofiler-sdk.so.1", "libhsa-runtime64.so.1"):
                (tmp_path / name).symlink_to(sdk())
        (tmp_path / "librocprofiler-register.so.0").symlink_to(register_double())
        environment = {
            "LD_LIBRARY_PATH": str(tmp_path),
            "SDK_SETUP": str(scripts.write(tmp_path / "setup", setup)),
            "SDK_VERSION": str(version),
        }
        program = build(
            HERE / "program.c", "-fno-optimize-sibling-calls", "-fno-ipa-cp", register_double(), "-ldl"
        )
        environment = os.environ | environment | dict(variables)
        play.environment = environment
        play.alone = lambda: run(*via, program, *words, env=environment)
        if options.pop("only_prepares", False):
            return [*via, program, *words], environment
        return record(tmp_path, *via, program, *words, env=environment, **options)

    return play


def rocm_losses(recording):
    return rows(recording, "select reason, count from losses where source = 'rocm'")
