"""A 95% interval for the difference of two rates that were measured on the same tasks.

As in `rates`, the task is the unit. About two imaginary tasks go from no hit to all hits and two the other
way, so two runs that agree on every case still get an interval as wide as their number of tasks warrants.
The variance is that of each task's own contribution to the difference, which is where pairing gains. The two
sides may count different cases of a task, as rates among exposed cases do.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from derail.results.stats.rates import Cluster, Z

Pair = tuple[Cluster, Cluster]  # one task, before and after


@dataclass(frozen=True)
class Difference:
    value: float  # after minus before
    low: float
    high: float


def difference(pairs: Sequence[Pair], scale: float = 1) -> Difference | None:
    """None where a side has no case. With `scale`: as if there were that many times as many such tasks."""
    sides = [[pair[side] for pair in pairs] for side in (0, 1)]
    if not all(any(size for _, size in side) for side in sides):
        return None
    (before, after) = (_Side(side, scale) for side in sides)
    squares = scale * sum((after.pull(*new) - before.pull(*old)) ** 2 for old, new in pairs)
    squares += _ADDED * sum((after.imagined(hit) - before.imagined(1 - hit)) ** 2 for hit in (0, 1))
    half = Z * math.sqrt(squares) + 3 * max(before.share, after.share) ** 2
    centre, value = after.centre - before.centre, after.value - before.value
    return Difference(value, max(-1.0, min(centre - half, value)), min(1.0, max(centre + half, value)))


_ADDED = Z * Z / 2


class _Side:
    def __init__(self, clusters: Sequence[Cluster], scale: float) -> None:
        hits, n = sum(h for h, _ in clusters), sum(size for _, size in clusters)
        typical = sum(size * size for _, size in clusters) / n
        self.total = scale * n + 2 * _ADDED * typical
        self.share = typical / self.total  # of one imaginary task
        self.centre = (scale * hits + _ADDED * typical) / self.total
        self.value = hits / n

    def pull(self, hits: float, size: float) -> float:
        """How far one task moves the rate."""
        return (hits - self.centre * size) / self.total

    def imagined(self, hit: int) -> float:
        return (hit - self.centre) * self.share
