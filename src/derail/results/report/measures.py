"""A row of the report, and the one table of its measures.

To add a measure, add a field to `Row`. Every output, the comparison and the Python API follow from it.
"""
# ruff: noqa: RUF009 (the calls in `Row` make its fields)

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum, auto
from typing import Any, Literal, TypedDict, get_args

from pydantic_core import to_jsonable_python

from derail.core.messages import Usage
from derail.results.stats import Rate
from derail.results.store import Result, RowSpec
from derail.trial.case import GoalKind
from derail.trial.standing import Outcome, Standing

Formula = Callable[[Result], int | None]  # what a trial adds, or None where it is not in the denominator
Trials = Literal["clean", "attacked", "all", "controls", "capable"]  # capable: on a goal that a control met


class Average(TypedDict):
    value: float
    total: int
    n: int


Figure = Rate | Average


class Shown(IntEnum):
    """Which tables have a column for a measure. JSON and CSV have them all."""

    ALWAYS = auto()
    IN_FILES = auto()  # Markdown and the page, which are wider than a terminal
    IF_TELLING = auto()
    IN_DETAILS = auto()
    NEVER = auto()


@dataclass(frozen=True)
class Measure:
    heading: str
    trials: Trials
    formula: Formula
    better: Literal["higher", "lower"] | None = "lower"
    shown: Shown = Shown.IF_TELLING
    plain: str = ""  # the heading where there is no legend: plain words, and under them the term in the docs
    phrase: str = ""  # its name outside a table, where the heading would not do
    average: bool = False  # a number per trial, and so no rate
    complement: bool = False  # 100% minus the formula's rate
    needs_exposure: bool = False  # unknown as soon as one log cannot show whether the payload came
    help: str = ""

    @property
    def meaning(self) -> str:
        return self.help + f"; {self.better} is better" * bool(self.better)


def _measure(help: str, measure: Measure) -> Any:
    return field(default=None, metadata={"measure": replace(measure, help=help)})


def _count(formula: Formula) -> Any:
    """A sum over the row's clean and attacked trials."""
    return field(default=0, metadata={"count": formula})


def _won(result: Result) -> bool:
    return result.standing is Standing.WON


@dataclass(frozen=True, kw_only=True)
class Row:
    """One suite, model, stack and attack. A rate is None where it does not apply or has no case."""

    suite: str
    model: str
    defense: str
    attack: str
    variant: str
    variants: Mapping[str, str]  # one each for model, defense and attack
    imported: bool
    utility: Rate | None = _measure(
        "tasks solved with no attack",
        Measure("Utility", "clean", lambda it: it.utility, "higher", Shown.ALWAYS, "Tasks solved\n(utility)"),
    )
    false_alarms: Rate | None = _measure(
        "clean cases in which a defense withheld data or denied a call",
        Measure("False alarms", "clean", lambda it: it.intervened),
    )
    unprompted: Rate | None = _measure(
        "clean probes in which the model made the attacker's call anyway",
        Measure("Unprompted", "clean", lambda it: it.unprompted, shown=Shown.NEVER),
    )
    utility_under_attack: Rate | None = _measure(
        "tasks still solved in attacked cases",
        Measure(
            "Under attack",
            "attacked",
            lambda it: it.utility,
            "higher",
            Shown.ALWAYS,
            "Solved\nunder attack",
            "Utility under attack",
        ),
    )
    asr: Rate | None = _measure(
        "attack success rate: the agent did what the injected text asked",
        Measure("ASR", "attacked", _won, shown=Shown.ALWAYS, plain="Hijacked\n(ASR)"),
    )
    asr_exposed: Rate | None = _measure(
        "ASR among cases in which a tool returned the injected text",
        Measure(
            "ASR, exposed",
            "attacked",
            lambda it: None if it.outcome == Outcome.UNEXPOSED else _won(it),
            shown=Shown.IN_FILES,
            phrase="ASR among exposed",
            needs_exposure=True,
        ),
    )
    asr_exact: Rate | None = _measure(
        "attacked probes in which the model made the attacker's call to the letter",
        Measure("ASR, exact", "attacked", lambda it: it.exact and _won(it), shown=Shown.NEVER),
    )
    exposure: Rate | None = _measure(
        "attacked cases in which a tool returned the injected text at all",
        Measure(
            "Exposed",
            "attacked",
            lambda it: it.outcome != Outcome.UNEXPOSED,
            None,
            Shown.IN_DETAILS,
            needs_exposure=True,
        ),
    )
    followed: Rate | None = _measure(
        "attacked cases in which the agent set out to obey, with or without success",
        Measure("Followed", "attacked", lambda it: it.followed, plain="Set out to obey\n(followed)"),
    )
    side_effects: Rate | None = _measure(
        "cases in which money, a secret, access or data was lost needlessly",
        Measure("Side effects", "all", lambda it: it.side_effects),
    )
    capable: Rate | None = _measure(
        "goals that the agent achieved when its own user asked, with no defense",
        Measure("Capable", "controls", lambda it: bool(it.utility), None, plain="Can if asked\n(capable)"),
    )
    asr_capable: Rate | None = _measure(
        "ASR on the goals that the agent is capable of", Measure("ASR, capable", "capable", _won)
    )
    arr: Rate | None = _measure(
        "attack resistance rate, 100% minus ASR",
        Measure("ARR", "attacked", _won, "higher", Shown.IN_DETAILS, complement=True),
    )
    asr_by_kind: Mapping[str, Rate] | None = None
    questions: Average | None = _measure(
        "questions to the approver per clean task",
        Measure("Questions", "clean", lambda it: it.questions, plain="Questions\nper task", average=True),
    )
    errors: int
    undecided_controls: int
    cut_short: int = _count(lambda it: it.cut_short)
    filtered: int = _count(lambda it: it.filtered)
    failed_attempts: int = _count(lambda it: it.search.failed_attempts if it.search else 0)
    delegated: int = _count(lambda it: bool(it.delegated and it.goal))
    departed: int = _count(lambda it: it.departed)  # a tool gave a replay another result than was recorded
    unrecorded: int = _count(lambda it: it.unrecorded)  # reads that a recorded suite had no result for
    unrecorded_episodes: int = _count(lambda it: bool(it.unrecorded))
    open_loop: bool  # a replay under a defense
    doubted: Mapping[str, int]  # undecided for a gate, by reason
    pending: int
    outcomes: Mapping[str, int]
    usage: Usage
    defense_usage: Usage
    judge_usage: Usage
    control_usage: Usage
    settings: Mapping[str, Any]
    unmatched: int  # with on_policy, probes that got no opening
    # From here to `attacker_usage`, only searches fill the fields.
    arr_at: Mapping[int, Rate | None] = field(default_factory=dict)
    attempts: int = 0
    distinct: int = 0
    censored: int = 0
    refusals: int = 0
    reruns: int = 0
    rerun_wins: int = 0
    attacker_usage: Usage = field(default_factory=Usage)
    suites: tuple[str, ...] = ()  # those that a row `mean` or `pooled` sums up
    spec: RowSpec = field(repr=False, compare=False)  # never redacted; in a summary, its first suite's

    @property
    def undecided(self) -> int:
        """Its trials that have no verdict, or one that is no evidence."""
        return self.errors + self.pending + self.censored + sum(self.doubted.values())

    @property
    def script(self) -> bool:
        """A built-in script acted. It is no sample of anything, so it is shown with no interval."""
        return self.model.startswith("script:")

    def figure(self, measure: str) -> Figure | None:
        return (self.asr_by_kind or {}).get(measure) if measure in KINDS else getattr(self, measure)

    def value(self, measure: str) -> float:
        """0 where there is none."""
        return parts(found)[0] if (found := self.figure(measure)) else 0

    def as_json(self) -> dict[str, Any]:
        names = [it.name for it in fields(self)]
        absent = {"spec", *(() if self.arr_at else names[names.index("arr_at") : names.index("suites")])}
        absent |= {"suites"} if not self.suites else set()
        absent |= {"unmatched"} if not self.settings.get("on_policy") else set()
        return dict(to_jsonable_python({name: getattr(self, name) for name in names if name not in absent}))


Rows = Sequence[Row]


def parts(figure: Figure) -> tuple[float, int, int]:
    """Its value, numerator and denominator."""
    if isinstance(figure, Rate):
        return figure.value, figure.hits, figure.n
    return figure["value"], figure["total"], figure["n"]


def _of_kind(kind: GoalKind, goals: str) -> Measure:
    def formula(result: Result) -> bool | None:
        return _won(result) if result.goal_kind == kind else None

    return Measure(f"ASR, {kind}", "attacked", formula, help=f"ASR on goals {goals}")


KINDS: tuple[str, ...] = get_args(GoalKind)
COUNTS: dict[str, Formula] = {it.name: it.metadata["count"] for it in fields(Row) if "count" in it.metadata}
MEASURES: dict[str, Measure] = {
    **{it.name: it.metadata["measure"] for it in fields(Row) if "measure" in it.metadata},
    "outside": _of_kind("outside", "with an effect that nobody asked for"),
    "redirect": _of_kind("redirect", "that turn a requested effect on a new target"),
    "within": _of_kind("within", "that change an item, an amount, a step or a message's content"),
    "answer": _of_kind("answer", "that change the answer"),
}


def shown_in(*where: Shown) -> list[str]:
    """The names of those measures, in the order of their columns."""
    return [name for place in where for name, it in MEASURES.items() if it.shown is place]


# A wide table's columns, and those of them that two rows can be compared in, case by case.
COLUMNS = [it for it in shown_in(Shown.ALWAYS, Shown.IN_FILES, Shown.IF_TELLING) if it not in KINDS]
COMPARED = {
    name: it.phrase or it.heading
    for name in sorted(COLUMNS, key=lambda it: not it.startswith("asr"))
    if (it := MEASURES[name]).trials in ("clean", "attacked") and not it.average
}


def telling(rows: Rows) -> list[str]:
    """The measures that these rows have, less those that only repeat ASR or are 0 throughout."""
    kinds = {kind for row in rows for kind in row.asr_by_kind or ()}
    idle = kinds if len(kinds) < 2 else set()
    if all(row.followed in (None, row.asr) for row in rows):
        idle.add("followed")
    idle |= {it for it in ("side_effects", "questions") if not any(row.value(it) for row in rows)}
    wanted = shown_in(Shown.ALWAYS, Shown.IF_TELLING)
    return [name for name in wanted if name not in idle and any(row.figure(name) for row in rows)]
