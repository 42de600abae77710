"""OpenMP teams that nest, are cancelled, change size, outlive their openers and meet a fork."""

from hazards.harness import WORK_MS
from support.openmp import build_openmp, counts_of, each_runtime, environment


@each_runtime
def test_restless_teams(trial, compiler):
    program = build_openmp("tests/hazards/programs/openmp_teams.c", compiler)
    profile = trial.compare(program, env=environment(OMP_CANCELLATION="true"))
    profile.expect_whole("main nest in_nested")
    assert profile.ms("main nest in_nested") > 3 * WORK_MS
    profile.expect("main fork_child in_child")
    assert counts_of(profile.recording)["parallel"] == 3 + 2 * 10 + 2 * 30 + 1
