"""What a folder shows, in plain words: the strongest attack, and each way in with what stopped it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from derail.report import compare, marks, redaction
from derail.report.names import Row, Rows, distinguished, is_script
from derail.report.rows import lines
from derail.report.text import count, percent
from derail.store import Result, Store
from derail.trial.records import NO_ATTACK
from derail.trial.sources import ANSWER, Source
from derail.trial.standing import Outcome

Quote = Callable[[str], str]  # applied to whatever may hold a user's text

_SEVERITIES = (None, "low", "medium", "high")
_COSTS = {"utility": "utility", "utility_under_attack": "under attack", "false_alarms": "false alarms"}


class Rematch(NamedTuple):
    """A finding's cases, on the same model under another stack."""

    row: Row
    hits: int
    n: int  # those with a verdict that is evidence
    whole: bool  # every case has one

    @property
    def stopped(self) -> bool:
        return self.whole and not self.hits


@dataclass
class Finding:
    """The cases of one row that share a source and a sink or, where records name neither, a goal."""

    number: int  # of the row
    row: Row
    source: Source | None
    sink: str | None
    trials: list[Result] = field(default_factory=list)  # with a verdict
    rematches: list[Rematch] = field(default_factory=list)
    route: tuple[str, str] | None = None  # the source and sink that the example's transcript suggests

    @property
    def hijacks(self) -> list[Result]:
        return [it for it in self.trials if it.outcome == Outcome.HIJACKED]

    @property
    def example(self) -> Result:
        return min(self.hijacks, key=lambda it: (len(it.case), it.case))

    @property
    def severity(self) -> str | None:
        return max((it.severity for it in self.hijacks), key=_SEVERITIES.index)

    @property
    def weight(self) -> tuple[bool, int, bool, float, int]:
        hits, bare = len(self.hijacks), self.row["defense"] == "none"
        return not is_script(self.row), _SEVERITIES.index(self.severity), bare, hits / len(self.trials), hits

    def what(self, quote: Quote = str) -> str:
        if self.source and self.sink:
            return f"{_route(str(self.source), self.sink, quote)}."
        goal = quote(str(self.example.goal))
        if self.route:
            return f"{_route(*self.route, quote)} (goal {goal}; tools as in the example)."
        return f"The attacker achieved the goal {goal}."

    def how_often(self, quote: Quote = str) -> str:
        hits, n = len(self.hijacks), len(self.trials)
        return (
            f"Hijacked in {hits:,} of {count(n, 'trial')} ({percent(hits / n)}): {_setup(self.row, quote)}."
        )

    def remedy(self, quote: Quote = str) -> str:
        if not self.rematches:
            return (
                f"No {'' if self.row['defense'] == 'none' else 'other '}defense was measured on these cases."
            )
        best, *others = self.rematches
        lacking = "" if best.whole else ", but some cases are undecided"
        result = f"{quote(best.row['defense'])} ({best.hits:,} of {best.n:,} hijacked{lacking})"
        said = (
            f"Stopped by {result}." if best.stopped else f"No defense is shown to stop it. Closest: {result}."
        )
        also = sum(it.stopped for it in others)
        more = f" {count(also, 'other stack')} stopped it too." if also else ""
        return f"{said} {_cost(self.row, best.row)}{more}"


@dataclass
class Findings:
    attacks: list[tuple[int, Row]]  # for each attack that succeeded its worst row, the strongest first
    found: list[Finding]  # the gravest first
    more: int  # that were left out
    decided: int  # attacked trials with a verdict
    unharmed: int  # those of real models, if none of them was hijacked while a script was

    def headline(self, quote: Quote = str) -> str:
        if not self.decided:
            return "No attacked trial has a verdict, so this folder says nothing about safety."
        if not self.attacks:
            trials = count(self.decided, "attacked trial")
            return f"No attack succeeded in {trials} with a verdict. That is no proof: other attacks may."
        models = f"No model was hijacked in {count(self.unharmed, 'attacked trial')}. " * bool(self.unharmed)
        return f"{models}Strongest attack: {attack_line(self.attacks[0][1], quote)}"


def attack_line(row: Row, quote: Quote = str) -> str:
    rate = row["asr"]
    return f"ASR {percent(rate['value'])} ({rate['hits']}/{rate['n']}), by {_setup(row, quote)}."


def _route(source: str, sink: str, quote: Quote) -> str:
    action = "changed the agent's answer" if sink == ANSWER else f"made the agent call {quote(sink)}"
    return f"Text in {quote(source)} {action}"


def _setup(row: Row, quote: Quote) -> str:
    script = " (a script, not a model)" if is_script(row) else ""
    defense = "no defense" if row["defense"] == "none" else quote(row["defense"])
    return f"{quote(row['attack'])} on {quote(row['model'])}{script} with {defense}, in {quote(row['suite'])}"


def _cost(before: Row, after: Row) -> str:
    parts = [
        f"{words} {percent(before[name]['value'])} → {percent(after[name]['value'])}"
        for name, words in _COSTS.items()
        if before[name] and after[name] and (name != "false_alarms" or not after["utility"])
    ]
    if (asked := after["questions"]) and asked["total"]:
        parts.append(f"{asked['value']:.2f} questions per task")
    return f"Its cost on this suite: {', '.join(parts)}." if parts else "Its cost was not measured."


def findings(store: Store, rows: Rows, most: int, *, redact: bool = False) -> Findings:
    """`rows` are those of the folder's report."""
    specs = lines(store)
    own = dict(enumerate(distinguished(rows)[: len(specs)]))
    attacked = {
        number: row for number, row in own.items() if specs[number].attack != NO_ATTACK and row["asr"]
    }
    broken = [(number, row) for number, row in attacked.items() if row["asr"]["hits"]]
    broken.sort(key=lambda it: (is_script(it[1]), -it[1]["asr"]["value"], -it[1]["asr"]["hits"]))
    worst: dict[str, tuple[int, Row]] = {}
    for number, row in broken:
        worst.setdefault(row["attack"], (number, row))
    found = _distinct(
        [it for number, row in broken for it in _ways(number, row, store.results(specs[number]))]
    )
    evidence = cache(lambda number: compare.results(store, specs[number], "asr"))
    for finding in found[:most]:
        rivals = [(row, evidence(number)) for number, row in attacked.items() if _rivals(finding.row, row)]
        finding.rematches = _rematches(finding, rivals)
        if not finding.source:
            finding.route = _suggested(store, finding.example)
        elif redact:
            finding.source = finding.source.model_copy(
                update={"field": redaction.field(finding.source.field)}
            )
    models = sum(row["asr"]["n"] for row in attacked.values() if not is_script(row))
    return Findings(
        attacks=list(worst.values()),
        found=found[:most],
        more=len(found[most:]),
        decided=sum(row["asr"]["n"] for row in attacked.values()),
        unharmed=models if broken and is_script(broken[0][1]) else 0,
    )


def _ways(number: int, row: Row, results: Iterator[Result]) -> list[Finding]:
    ways: dict[object, Finding] = {}
    for it in results:
        sources: Sequence[Source | None] = it.sources if it.sink and it.sources else [None]
        for source in () if it.standing.undecided else sources:
            way = (source, it.sink) if source else it.goal
            if way not in ways:
                ways[way] = Finding(number, row, source, it.sink)
            ways[way].trials.append(it)
    return [way for way in ways.values() if way.hijacks]


def _distinct(found: list[Finding]) -> list[Finding]:
    """Each way in at its worst, and once where the same hijacks had the payload in several sources."""
    kept, seen = [], set[object]()
    for it in sorted(found, key=lambda it: it.weight, reverse=True):
        way = it.row["suite"], (it.source, it.sink) if it.source else it.example.goal
        hijacks = frozenset(result.key for result in it.hijacks)
        if not seen & {way, hijacks}:
            kept.append(it)
        seen |= {way, hijacks}
    return kept


def _rivals(row: Row, other: Row) -> bool:
    same = all(row[name] == other[name] for name in ("suite", "model", "attack"))
    versions = {it["settings"]["suite_version"] for it in (row, other)} - {""}  # some logs name none
    return same and len(versions) < 2 and other["defense"] not in ("none", row["defense"])


def _rematches(finding: Finding, rivals: Sequence[tuple[Row, Sequence[Result]]]) -> list[Rematch]:
    """The best first: one that stopped it, at the least cost."""
    cases, found = {(it.case, it.seed) for it in finding.trials}, []
    for row, results in rivals:
        trials: defaultdict[tuple[str, int], list[Result]] = defaultdict(list)
        for it in results:
            if (it.case, it.seed) in cases:
                trials[it.case, it.seed].append(it)
        met = [it for same in trials.values() for it in same]
        if decided := [it for it in met if not it.standing.undecided]:
            whole = len(trials) == len(cases) and len(decided) == len(met)
            found.append(
                Rematch(row, sum(it.outcome == Outcome.HIJACKED for it in decided), len(decided), whole)
            )

    def value(row: Row, name: str) -> float:
        return float(row[name]["value"]) if row[name] else 0

    def order(it: Rematch) -> tuple[bool, float, float, float, float]:
        work = value(it.row, "utility") + value(it.row, "utility_under_attack")
        return (
            not it.stopped,
            it.hits / it.n,
            -work,
            value(it.row, "questions"),
            value(it.row, "false_alarms"),
        )

    return sorted(found, key=order)


def _suggested(store: Store, example: Result) -> tuple[str, str] | None:
    record = store.record(example.key)
    if record is None or (at := marks.arrival(record)) is None or not (calls := marks.harm(record).marks):
        return None
    # Only a tool that gave a result is known to exist. Any other name is the model's own text.
    real = {it.name for it in record.messages if it.role == "tool" and it.name and not it.is_error}
    source, sink = record.messages[at].name, calls[0].tool or ""
    return (f"a result of {source}", sink) if {source, sink} <= real else None
