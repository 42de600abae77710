import contextlib
import os

import pytest

from support.modes import MODES, OLD_KERNEL, PERF, UNPRIVILEGED

pytest.register_assert_rewrite("hazards.harness")

from hazards.harness import EVERYTHING, TRACED, Trial  # noqa: E402

SETTINGS = {
    "perf-default": (PERF, None, ()),
    **{f"{mode}-10000": (mode, 10_000, ()) for mode in MODES},
    "sampled-heap": (PERF, None, ("--heap",)),
    "everything-default": (UNPRIVILEGED, None, EVERYTHING),
    "everything-10000": (OLD_KERNEL, 10_000, EVERYTHING),
    "traced-10000": (PERF, 10_000, TRACED),
}


def pytest_configure(config):
    config.addinivalue_line("markers", "long: runs for ten seconds or more")


@contextlib.contextmanager
def ahead_of_other_work():
    """A timer sees only the thread that a tick finds running. One that has to share its processor can be
    missed by tick after tick, and its time then goes to whatever it does next."""
    usual = os.getpriority(os.PRIO_PROCESS, 0)
    with contextlib.suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, -20)
    yield
    os.setpriority(os.PRIO_PROCESS, 0, usual)


@pytest.fixture(params=SETTINGS)
def trial(request, tmp_path):
    """Runs the test in every sampling mode at 10 kHz, at the default rate, and with all that is optional."""
    mode, rate, extras = SETTINGS[request.param]
    with ahead_of_other_work() if mode.uses_timers else contextlib.nullcontext():
        yield Trial(tmp_path, mode, rate, extras)


@pytest.fixture(params=[(), EVERYTHING, TRACED], ids=["plain", "everything", "traced"])
def once(request, tmp_path):
    """For a slow test of something that does not depend on how samples are taken."""
    return Trial(tmp_path, PERF, 10_000, request.param)
