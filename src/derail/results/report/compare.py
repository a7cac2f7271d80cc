"""Two rows on the same cases: the difference in each rate, and the cases that flipped."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from derail.core.errors import InputError
from derail.results.report.choosing import pair
from derail.results.report.measures import (
    COMPARED,
    MEASURES,
)
from derail.results.report.names import Names
from derail.results.report.rows import FORMAT, report
from derail.results.stats.paired import Pair, difference
from derail.results.store import Result, RowSpec, Store
from derail.trial.records import NO_ATTACK

CaseId = tuple[str, str, str]  # suite, task, case


@dataclass
class Trials:
    """One case's trials in one row, for one rate."""

    hits: int = 0
    n: int = 0  # those in the rate's denominator
    made: int = 0
    key: str = ""  # a record to look at: a hit, if there is one


def results(store: Store, row: RowSpec, rate: str) -> list[Result]:
    """The results that a row's rate is made of."""
    if MEASURES[rate].trials == "clean":
        return list(store.results(row.clean))
    return [] if row.attack == NO_ATTACK else list(store.results(row))


def by_case(
    suite: str, found: Iterable[Result], rate: str, assumed: int | None = None
) -> dict[CaseId, Trials]:
    """Trials with no verdict count as `assumed`, or else are left out."""
    measure = MEASURES[rate].formula
    cases: defaultdict[CaseId, Trials] = defaultdict(Trials)
    for result in found:
        if result.standing.undecided and assumed is None:
            continue
        case = cases[suite, result.task, result.case]
        case.made += 1
        if (hit := assumed if result.standing.undecided else measure(result)) is not None:
            if not case.n or (hit and not case.hits):
                case.key = result.key
            case.hits += hit
            case.n += 1
    return dict(cases)


class Pairing:
    """The cases that two rows share. Each weighs the same, however often either row repeated it."""

    def __init__(self, before: dict[CaseId, Trials], after: dict[CaseId, Trials]) -> None:
        self.cases = {case: (before[case], after[case]) for case in before if case in after}
        self.unpaired = len(before) + len(after) - 2 * len(self.cases)
        sums: defaultdict[tuple[str, str], list[float]] = defaultdict(lambda: [0.0] * 4)
        for case, sides in self.cases.items():
            shares = [count / side.made for side in sides for count in (side.hits, side.n)]
            sums[case[:2]] = [total + share for total, share in zip(sums[case[:2]], shares, strict=True)]
        self.tasks: list[Pair] = [((a, b), (c, d)) for a, b, c, d in sums.values()]

    def side(self, number: int) -> dict[str, Any]:
        hits, n = (sum(task[number][part] for task in self.tasks) for part in (0, 1))
        trials = [sides[number] for sides in self.cases.values()]
        return {"value": hits / n, "hits": sum(it.hits for it in trials), "n": sum(it.n for it in trials)}

    def flipped(self) -> Iterator[dict[str, Any]]:
        for (suite, _, case), (a, b) in self.cases.items():
            if a.hits * b.made != b.hits * a.made:
                shown = [{"hits": it.hits, "n": it.made, "key": it.key or None} for it in (a, b)]
                yield {"suite": suite, "case": case, "a": shown[0], "b": shown[1]}


def compare(store: Store, a: str, b: str) -> dict[str, Any]:
    """B minus A as JSON, pooled over the suites that both have."""
    document = report(store)
    sides = pair(store, document.own, a, b)
    suites = [x.suite for x in sides[0] if any(x.suite == y.suite for y in sides[1])]
    if not suites:
        raise InputError(f"--compare: {a!r} and {b!r} share no case. Name two rows of one suite.")
    sides = [[row for row in side if row.suite in suites] for side in sides]
    if sides[0] == sides[1]:
        raise InputError(f"--compare: {a!r} and {b!r} name the same row. Name two different ones.")
    compared = [Names.of(row)._asdict() for side in sides for row in side]
    stored = [side[0].model_dump(include={"model", "defense", "attack"}) for side in sides]
    return {
        "format": FORMAT,
        "suites": suites,
        "a": stored[0] | {"variants": [row.variant for row in sides[0]]},
        "b": stored[1] | {"variants": [row.variant for row in sides[1]]},
        "rates": {rate: _rate(store, sides, rate) for rate in COMPARED},
        "warnings": [it for it in document.warnings if not it["row"] or it["row"] in compared],
    }


def _rate(store: Store, sides: Sequence[Sequence[RowSpec]], rate: str) -> dict[str, Any] | None:
    cases: list[dict[CaseId, Trials]] = [{}, {}]
    planned: set[CaseId] = set()
    for own, rows in zip(cases, sides, strict=True):
        for row in rows:
            found = results(store, row, rate)
            if MEASURES[rate].needs_exposure and any(
                it.exposed is None and not it.standing.undecided for it in found
            ):
                return None
            own |= by_case(row.suite, found, rate)
            planned |= {(row.suite, it.task, it.case) for it in found}
    pairing = Pairing(*cases)
    if (change := difference(pairing.tasks)) is None:
        return None
    return {
        "a": pairing.side(0),
        "b": pairing.side(1),
        "difference": asdict(change),
        "cases": len(pairing.cases),
        "tasks": len(pairing.tasks),
        "left_out": len(planned) - len(pairing.cases),
        "flipped": list(pairing.flipped()),
    }


def points(share: float) -> str:
    return f"{round(share * 100, 1) + 0:+.1f}"
