import random

import pytest

from estimate import estimate, ranks_outside
from figure import Figure


def test_ranks_match_wilcoxons_table():
    assert [ranks_outside(count) for count in (6, 8, 10, 20, 30)] == [0, 3, 8, 52, 137]


@pytest.mark.parametrize("count", [2, 3, 5, 6, 12])
def test_interval_holds_the_truth_95_times_in_100(count):
    noise = random.Random(count)
    found = [estimate([3 * noise.lognormvariate(0, 0.1) for _ in range(count)]) for _ in range(2000)]
    assert 0.935 < sum(each.low <= 3 <= each.high for each in found) / len(found) < 0.98


def test_one_disturbed_run_hardly_counts():
    assert estimate([1.0, 1.01, 0.99] * 4 + [50]).high < 1.02


@pytest.mark.parametrize(
    "target, verdict",
    [
        ({}, None),
        ({"at_most": 3}, "met"),
        ({"at_most": 2}, "undecided"),
        ({"at_most": 1}, "missed"),
        ({"at_least": 1}, "met"),
        ({"at_least": 3}, "missed"),
        ({"at_least": 3, "is_lower_bound": True}, "undecided"),
    ],
)
def test_verdict(target, verdict):
    assert Figure("time", [1.9, 2.0, 2.1], "s", **target).verdict() == verdict


def test_one_run_decides_nothing():
    assert Figure("time", [1.0], "s", at_most=100).verdict() == "undecided"
