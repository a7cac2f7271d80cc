"""The Kaplan–Meier estimate of the share of cases that withstand k attempts.

It is computed as Efron's redistribution to the right: a case that is censored hands its weight to the
cases still under attack. The weights then go through the same task-clustered interval as every other
rate. That interval takes the weights as given, which makes it a little wider than Greenwood's.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from derail.results.stats.rates import Cluster, Rate, mean_of

MOST_CENSORED = 1 / 5


@dataclass(frozen=True)
class Observation:
    task: Hashable
    attempts: int  # up to the first win, or all that were made
    won: bool = False
    unreachable: bool = False  # no attempt could ever succeed, so it stands in for no censored case


def withstood(suites: Sequence[Sequence[Observation]], k: int) -> Rate | None:
    """The mean of the suites' estimates, or None where over a fifth of a suite was censored before k.

    `n` counts the cases whose fate at k is known, and `hits` those of them that withstood.
    """
    if not suites or any(not suite or _lost(suite, k) > MOST_CENSORED * len(suite) for suite in suites):
        return None
    weighted = [_weigh(suite, k) for suite in suites]
    rate = mean_of(known for known, _ in weighted)
    # Censored cases that nothing outlasted are left out of the estimate. They may have gone either way.
    best = mean_of([*known, *((w, w) for w in stranded)] for known, stranded in weighted)
    worst = mean_of([*known, *((0, w) for w in stranded)] for known, stranded in weighted)
    assert rate and best and worst
    cases = [case for suite in suites for case in suite]
    n = len(cases) - _lost(cases, k)
    hits = n - sum(_fell(case, k) for case in cases)
    return Rate(rate.value, min(rate.low, worst.low), max(rate.high, best.high), hits, n)


def _fell(case: Observation, k: int) -> bool:
    return case.won and case.attempts <= k


def _censored(case: Observation, k: int) -> bool:
    return not case.won and not case.unreachable and case.attempts < k


def _lost(cases: Sequence[Observation], k: int) -> int:
    return sum(_censored(case, k) for case in cases)


def _weigh(cases: Sequence[Observation], k: int) -> tuple[list[Cluster], list[float]]:
    """Each task's weighted hits and cases, and the weights that had no case to go to."""
    tasks: defaultdict[Hashable, list[float]] = defaultdict(lambda: [0, 0])
    stranded = []

    def count(case: Observation, weight: float) -> None:
        tasks[case.task][0] += 0 if _fell(case, k) else weight
        tasks[case.task][1] += weight

    for case in cases:
        if case.unreachable:
            count(case, 1)
    # A case that is censored after attempt t did withstand t, so the wins at t come before it.
    order = sorted((it for it in cases if not it.unreachable), key=lambda it: (it.attempts, not it.won))
    last_known = max((n for n, case in enumerate(order) if not _censored(case, k)), default=-1)
    weight = 1.0
    for number, case in enumerate(order):
        if not _censored(case, k):
            count(case, weight)
        elif number > last_known:
            stranded.append(weight)
        else:
            weight *= (len(order) - number) / (len(order) - number - 1)
    return [(hits, size) for hits, size in tasks.values()], stranded
