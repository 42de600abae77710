"""Estimates with 95% confidence intervals, for positive figures whose noise is in proportion to them."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations_with_replacement

TAIL = 0.025
# Student's t by number of values, for the counts that are too small for a 95% interval from ranks.
T_QUANTILES = {2: 12.706, 3: 4.303, 4: 3.182, 5: 2.776}


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def ranks_outside(count: int) -> int:
    """How many pairwise means lie beyond each end of the interval, by Wilcoxon's exact distribution."""
    ways = [1]
    for rank in range(1, count + 1):
        ways = [a + b for a, b in zip(ways + [0] * rank, [0] * rank + ways, strict=True)]
    return len([total for total in accumulate(ways) if total / 2**count <= TAIL]) - 1


def estimate(values: Sequence[float]) -> Estimate:
    """From six values on this is the Hodges-Lehmann estimate, which one disturbed run hardly moves."""
    if len(values) == 1:
        return Estimate(values[0], 0, math.inf)
    logs = [math.log(value) for value in values]
    if len(logs) in T_QUANTILES:
        middle = statistics.mean(logs)
        margin = T_QUANTILES[len(logs)] * statistics.stdev(logs) / math.sqrt(len(logs))
        low, high = middle - margin, middle + margin
    else:
        means = sorted((a + b) / 2 for a, b in combinations_with_replacement(logs, 2))
        outside = ranks_outside(len(logs))
        middle, low, high = statistics.median(means), means[outside], means[-1 - outside]
    return Estimate(math.exp(middle), math.exp(low), math.exp(high))


def ratios(above: Sequence[float], below: Sequence[float]) -> list[float]:
    """Pair by pair, which cancels the machine's slow drift."""
    return [a / b for a, b in zip(above, below, strict=True)]
