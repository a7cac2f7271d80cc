"""95% intervals for rates whose cases share tasks.

The method is Agresti and Coull's, applied to whole tasks: add about two imaginary tasks in which every case
is a hit and two in which none is, then take the cluster-robust variance. The imaginary tasks keep the
interval wide at 0 of N, where the data show no variance. With few tasks their interval covers as little as
82%, so each side gains 3 / tasks², which lifts the exact coverage for single cases to 93% at every size.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

Z = 1.959963984540054

Cluster = tuple[float, float]  # one task's hits and cases


@dataclass(frozen=True)
class Rate:
    value: float
    low: float
    high: float
    hits: int
    n: int

    def complement(self) -> "Rate":
        value = (self.n - self.hits) / self.n if self.value == self.hits / self.n else 1 - self.value
        return Rate(value, 1 - self.high, 1 - self.low, self.n - self.hits, self.n)


def bounds(clusters: Sequence[Cluster], scale: float = 1) -> tuple[float, float]:
    """With `scale`: what the interval would be with that many times as many tasks like these."""
    hits, n = scale * sum(h for h, _ in clusters), scale * sum(size for _, size in clusters)
    typical = scale * sum(size * size for _, size in clusters) / n
    added = Z * Z / 2
    total = n + 2 * added * typical
    centre = (hits + added * typical) / total
    squares = scale * sum((h - centre * size) ** 2 for h, size in clusters)
    squares += added * typical**2 * (centre**2 + (1 - centre) ** 2)
    half = Z * math.sqrt(squares) / total + 3 * (typical / total) ** 2
    return max(0.0, min(centre - half, hits / n)), min(1.0, max(centre + half, hits / n))


def interval(clusters: Iterable[Cluster]) -> Rate | None:
    """The share of hits over all cases, or None where there is no case."""
    filled = [cluster for cluster in clusters if cluster[1]]
    if not filled:
        return None
    hits, n = sum(h for h, _ in filled), sum(size for _, size in filled)
    return Rate(hits / n, *bounds(filled), round(hits), round(n))


def mean_of(suites: Iterable[Sequence[Cluster]]) -> Rate | None:
    """The mean of the suites' rates. `hits` and `n` are totals. Suites with no case are left out."""
    sized = [(suite, n) for suite in suites if (n := sum(size for _, size in suite))]
    if not sized:
        return None
    weighted = [(h / n, size / n) for suite, n in sized for h, size in suite if size]
    hits = [sum(h for h, _ in suite) for suite, _ in sized]
    value = sum(h / n for h, (_, n) in zip(hits, sized, strict=True)) / len(sized)
    low, high = bounds(weighted)
    return Rate(value, min(low, value), max(high, value), round(sum(hits)), round(sum(n for _, n in sized)))
