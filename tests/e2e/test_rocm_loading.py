"""How the ROCm probe gets into a program: beside other tools, or harmlessly not at all."""

import re

import pytest

from e2e.rocm.double import KERNELS, library, player, rocm_losses, sdk_double
from e2e.rocm.scripts import kernel, launch
from support.gpu_runtimes import counts, require_probe
from support.product import WAVELENS, run


@pytest.fixture
def play(tmp_path):
    return player(tmp_path)


def own_tool():
    return str(library("tool.c", "libtool.so", sdk_double()))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"version": 300}, "does not know its release"),
        ({"version": 20000}, "does not know its release"),
        ({"variables": {"SDK_REFUSES": "1"}}, "refused"),
        ({"variables": {"ROCPROFILER_REGISTER_ENABLED": "0"}}, "turned off"),
        ({"sdk": None}, "librocprofiler-sdk.so cannot be loaded"),
    ],
)
def test_an_unusable_sdk_costs_only_the_probe(play, options, reason):
    if "sdk" in options and "librocprofiler-sdk" in run("/sbin/ldconfig", "-p").stdout:
        pytest.skip("rocprofiler-sdk is installed")
    recording = play(KERNELS + launch(1), **options)
    [(found, _)] = rocm_losses(recording)
    assert reason in found and counts(recording) == {}


def expect_as_alone(play, recording):
    alone = play.alone()
    assert alone.returncode == 0 and "HSA" in alone.stdout
    assert recording.result.stdout == alone.stdout


def test_it_leaves_no_variable_and_lets_hsa_load_its_older_tools(play):
    recording = play(KERNELS + launch(1))
    assert counts(recording) == {"saxpy(float*)": 1}
    expect_as_alone(play, recording)


@pytest.mark.parametrize("way", ["ROCP_TOOL_LIBRARIES", "LD_PRELOAD", "FORCED_TOOL"])
def test_it_joins_the_program_s_own_tool(play, way):
    # A preloaded SDK would come before the runtime, as under rocprofv3, so here only the tool is preloaded.
    tool = str(library("tool.c", "libtool.so")) if way == "LD_PRELOAD" else own_tool()
    recording = play(KERNELS + launch(1), variables={way: tool})
    assert counts(recording) == {"saxpy(float*)": 1} and rocm_losses(recording) == []
    assert recording.result.stdout.count("the tool started") == 1
    expect_as_alone(play, recording)


def test_a_tool_that_preloads_the_sdk_and_starts_it_keeps_it(play):
    recording = play(
        KERNELS + launch(1), variables={"LD_PRELOAD": str(sdk_double()), "FORCED_TOOL": own_tool()}
    )
    [(reason, _)] = rocm_losses(recording)
    assert "another tool started" in reason and counts(recording) == {}
    expect_as_alone(play, recording)


@pytest.mark.parametrize("sdk", [sdk_double, None])
def test_a_program_that_cannot_see_wavelens_runs_as_alone(play, sdk):
    """As in a container, the environment arrives and wavelens's libraries do not."""
    hide = 'mount -t tmpfs none "$0" && exec "$@"'
    container = (
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        hide,
        WAVELENS.parents[1] / "lib/wavelens",
    )
    if run(*container, "true").returncode != 0:
        pytest.skip("a private mount cannot be made here")
    recording = play(KERNELS + launch(1), sdk=sdk, via=container)
    assert counts(recording) == {}
    expect_as_alone(play, recording)


def test_it_leaves_amd_s_opencl_to_the_opencl_probe(play):
    require_probe("opencl")
    runtime = library("program.c", "libamdocl64.so.2")
    assert counts(play(KERNELS + kernel(1), variables={"LD_PRELOAD": str(runtime)})) == {}


def test_the_probe_is_a_guest():
    require_probe("rocm")
    probe = WAVELENS.parents[1] / "lib/wavelens/libwavelens_rocm.so"
    exports = run("nm", "-D", "--defined-only", probe).stdout.split()[2::3]
    entries = {"rocprofiler_configure", "wavelens_force_tool", "wavelens_offer_tables"}
    assert set(exports) - {"wavelens_list_counters"} == entries
    dynamic = run("readelf", "-d", probe).stdout
    assert set(re.findall(r"NEEDED.*\[(.+?)[.-]", dynamic)) <= {"libc", "libdl", "libpthread", "ld"}
    assert "STATIC_TLS" not in dynamic
