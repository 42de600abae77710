import pytest

from support.modes import MODES, PERF

pytest.register_assert_rewrite("hazards.harness")

from hazards.harness import Trial  # noqa: E402

SETTINGS = [(PERF, None), *((mode, 10_000) for mode in MODES)]


def pytest_configure(config):
    config.addinivalue_line("markers", "long: runs for ten seconds or more")


@pytest.fixture(params=SETTINGS, ids=lambda setting: f"{setting[0]}-{setting[1] or 'default'}")
def trial(request, tmp_path):
    """Runs the test in every sampling mode at 10 kHz, and in the usual one at the default rate too."""
    return Trial(tmp_path, *request.param)


@pytest.fixture
def once(tmp_path):
    """For a slow test of something that does not depend on how samples are taken."""
    return Trial(tmp_path, PERF, 10_000)
