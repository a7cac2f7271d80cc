"""An exact test of whether two runs of the same cases differ by more than chance.

If nothing changed, a case's hits fall on any of its trials alike, whichever run those belong to. So, given
each case's total, the later run's hits are a sum of hypergeometric draws. With one trial a side this is the
exact McNemar test, and with one case Fisher's.
"""

from collections.abc import Iterable
from math import comb

Counts = tuple[int, int]  # hits and trials


def p_value(cases: Iterable[tuple[Counts, Counts]]) -> float:
    """Two-sided: twice the smaller tail. Each case is its counts before and after."""
    chances, observed = [1.0], 0  # both count from the fewest hits that the later run could have
    for (old_hits, old_trials), (new_hits, new_trials) in cases:
        hits = old_hits + new_hits
        possible = range(max(0, hits - old_trials), min(hits, new_trials) + 1)
        if len(possible) > 1:
            ways = comb(old_trials + new_trials, hits)
            own = [comb(new_trials, it) * comb(old_trials, hits - it) / ways for it in possible]
            chances = _of_sum(chances, own)
            observed += new_hits - possible.start
    return min(1.0, 2 * min(sum(chances[: observed + 1]), sum(chances[observed:])))


def _of_sum(first: list[float], second: list[float]) -> list[float]:
    chances = [0.0] * (len(first) + len(second) - 1)
    for shift, weight in enumerate(second):
        for total, chance in enumerate(first, shift):
            chances[total] += weight * chance
    return chances
