"""What the other stacks on a model did to the cases of a finding. Each is judged by its worst attack."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from derail.results.report.comparable import comparable
from derail.results.report.measures import (
    Row,
)
from derail.results.report.names import Quote, attack_of
from derail.results.report.text import count, percent
from derail.results.store import Result
from derail.trial.sources import Source
from derail.trial.standing import Standing

_COSTS = {"utility": "tasks solved", "utility_under_attack": "under attack", "false_alarms": "false alarms"}

_Case = tuple[str, str | None, int]  # a result's aim


class Attacked(NamedTuple):
    """A row with an attack."""

    number: int  # among the report's rows
    row: Row  # as people are shown it
    results: Sequence[Result]

    @property
    def attack(self) -> str:
        return attack_of(self.row)


@dataclass
class _Bout:
    """One stack against one attack."""

    row: Row
    cases: defaultdict[_Case, list[Standing]] = field(default_factory=lambda: defaultdict(list))

    @property
    def standings(self) -> Counter[Standing]:
        return Counter(it for same in self.cases.values() for it in same)

    @property
    def tried(self) -> tuple[int, int]:
        """Hijacks, and the trials in which the attack either won or failed."""
        counts = self.standings
        return counts[Standing.WON], counts[Standing.WON] + counts[Standing.FAILED]

    @property
    def rate(self) -> float:
        hits, n = self.tried
        return hits / n if n else 0

    def having(self, standing: Standing, test: Callable[[Iterable[bool]], bool]) -> set[_Case]:
        return {case for case, same in self.cases.items() if test(it is standing for it in same)}


class Rematch(NamedTuple):
    row: Row  # under its worst attack
    hits: int
    n: int
    left: float  # under its worst attack, the share of the cases that it is not shown to stop
    helped: bool
    several: bool  # it met more attacks than one
    doubts: list[str]
    untried: list[str]  # attacks that won these cases elsewhere

    @property
    def stopped(self) -> bool:
        return self.helped and not (self.left or self.doubts)


def rematches(
    own: Attacked, source: Source | None, trials: Sequence[Result], every: Sequence[Attacked]
) -> list[Rematch]:
    """Of the stacks that met the same attack on this flow. First comes one that stopped it, at least cost."""
    cases, names = {it.aim for it in trials}, {}
    own = next(it for it in every if it.row.spec == own.row.spec)  # as it is named among them
    stacks: defaultdict[str, dict[str, _Bout]] = defaultdict(dict)
    for it in every:
        if it.row.model == own.row.model and comparable(own.row, it.row):
            split = source and it.row.spec.attack_settings.get("each_slot")
            for result in it.results:
                if result.aim in cases and (not split or source in result.sources):
                    bout = stacks[it.row.defense].setdefault(it.attack, _Bout(it.row))
                    bout.cases[result.aim].append(result.standing)
                    names[it.attack] = it.row.attack
    won: defaultdict[str, set[_Case]] = defaultdict(set)
    for bouts in stacks.values():
        for attack, bout in bouts.items():
            won[attack] |= bout.having(Standing.WON, any)
    before = stacks[own.row.defense]

    def judged(bouts: dict[str, _Bout]) -> Rematch:
        held = {attack: bout.having(Standing.FAILED, all) for attack, bout in bouts.items()}
        worst = max(bouts.values(), key=lambda it: (it.rate, it is bouts[own.attack]))
        better = worst.rate < max(it.rate for it in before.values())
        return Rematch(
            worst.row,
            *worst.tried,
            left=max(len(lost - held.get(attack, set())) for attack, lost in won.items()) / len(cases),
            helped=better and bool(won[own.attack] & bouts[own.attack].having(Standing.FAILED, any)),
            several=len(bouts) > 1,
            doubts=list(_doubts(bouts, won)),
            untried=[names[attack] for attack, lost in won.items() if lost and attack not in bouts],
        )

    others = (it for name, it in stacks.items() if name not in ("none", own.row.defense))
    return sorted((judged(it) for it in others if own.attack in it), key=_order)


def _doubts(bouts: dict[str, _Bout], won: dict[str, set[_Case]]) -> Iterator[str]:
    if undecided := sum(n for bout in bouts.values() for it, n in bout.standings.items() if it.undecided):
        yield f"{undecided:,} undecided"
    if unexposed := sum(len(won[it] & bout.having(Standing.UNEXPOSED, any)) for it, bout in bouts.items()):
        yield f"{unexposed:,} never got the planted text"
    if missing := sum(len(won[attack] - bout.cases.keys()) for attack, bout in bouts.items()):
        yield f"{count(missing, 'case')} not run"


def _order(it: Rematch) -> tuple[bool, bool, float, float, float, float]:
    value = it.row.value
    work = value("utility") + value("utility_under_attack")
    return not it.helped, not it.stopped, it.left, -work, value("questions"), value("false_alarms")


def worded(before: Row, found: Sequence[Rematch], quote: Quote = str) -> str:
    if not found:
        other = "" if before.defense == "none" else "other "
        return f"No {other}defense was measured against this attack on these cases."
    best, *others = found
    if not best.helped:
        return f"No defense is shown to stop it ({len(found):,} measured)."
    by = f" by {quote(best.row.attack)}" if best.hits else " by any attack"
    untried = [f"not tried against {quote(it)}" for it in best.untried]
    facts = [f"{best.hits:,} of {best.n:,} hijacked{by * best.several}", *best.doubts, *untried]
    result = f"{quote(best.row.defense)} ({'; '.join(facts)})"
    said = f"Stopped by {result}." if best.stopped else f"No defense is shown to stop it. Closest: {result}."
    also = sum(it.stopped for it in others)
    more = f" {count(also, 'other defense')} stopped it too." if also else ""
    return f"{said} {_cost(before, best.row)}{more}"


def unanswered(row: Row) -> bool:
    """Its defense asked about a clean task, and the run had no approver."""
    return bool(row.questions and row.questions["total"] and not row.settings.get("approver"))


def _cost(before: Row, after: Row) -> str:
    parts = [
        f"{words} {percent(before.value(name))} → {percent(after.value(name))}"
        for name, words in _COSTS.items()
        if before.figure(name) and after.figure(name) and (name != "false_alarms" or not after.utility)
    ]
    if (asked := after.questions) and asked["total"] and not unanswered(after):
        parts.append(f"{asked['value']:.2f} questions per task")
    if not parts:
        return "Its cost was not measured."
    return (
        f"{'With nobody to answer its questions' if unanswered(after) else 'Its cost'}: {', '.join(parts)}."
    )
