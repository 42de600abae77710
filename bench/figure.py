"""A measured figure, judged against its target."""

import math
from dataclasses import dataclass, replace

from estimate import Estimate, estimate


@dataclass(frozen=True)
class Figure:
    name: str
    values: list[float]
    unit: str
    at_most: float | None = None
    at_least: float | None = None
    is_lower_bound: bool = False
    is_exact: bool = False  # one reading that no timing noise touches

    def estimate(self) -> Estimate:
        if self.is_exact:
            return Estimate(self.values[0], self.values[0], self.values[0])
        found = estimate(self.values)
        return replace(found, high=math.inf) if self.is_lower_bound else found

    def verdict(self) -> str | None:
        """A target is met or missed only if the whole interval is on one side of it."""
        if self.at_most is None and self.at_least is None:
            return None
        found = self.estimate()
        floor, ceiling = self.at_least or 0, self.at_most or math.inf
        if floor <= found.low and found.high <= ceiling:
            return "met"
        return "missed" if found.high < floor or found.low > ceiling else "undecided"

    def text(self) -> str:
        found = self.estimate()
        value = f"{'>' if self.is_lower_bound else ''}{found.value:.4g}"
        interval = f"[{found.low:.4g}, {found.high:.4g}]"
        target = f"<= {self.at_most:g}" if self.at_most else f">= {self.at_least:g}" if self.at_least else ""
        row = f"  {self.name:<50}{value:>8} {self.unit:<3}{interval:<23}{target:<9}{self.verdict() or ''}"
        return row.rstrip()

    def data(self) -> dict[str, object]:
        found = self.estimate()
        high = found.high if math.isfinite(found.high) else None
        return {**vars(self), "value": found.value, "low": found.low, "high": high, "verdict": self.verdict()}
