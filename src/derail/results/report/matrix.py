"""Models by defenses, one panel for each measure and attack. A cell is the mean of the suites."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from derail.results.report.comparable import apart, spared_its_worst
from derail.results.report.measures import ESSENTIAL, HEADINGS, figure, telling, undecided
from derail.results.report.names import Row, Rows, distinguished, is_script
from derail.results.report.untested import untested
from derail.trial.records import NO_ATTACK

MANY_ROWS = 24  # above which a table with a line for each is too long to read
PARTIAL = "*"
PARTIAL_NOTE = f"{PARTIAL} lacks evidence, or does not compare."
WORST = "worst attack"

_OF_CLEAN_RUNS = ("utility", "false_alarms", "questions")  # the same for every attack


@dataclass(frozen=True)
class Cell:
    figure: dict[str, Any] | None  # a rate, or the questions per task
    partial: bool
    script: bool


@dataclass(frozen=True)
class Panel:
    measure: str
    attack: str | None  # None where only one was run, or none matters
    cells: dict[tuple[str, str], Cell]  # by model and defense
    essential: bool

    @property
    def heading(self) -> str:
        return HEADINGS[self.measure]

    @property
    def models(self) -> list[str]:
        return sorted({model for model, _ in self.cells})


@dataclass(frozen=True)
class Matrix:
    models: list[str]
    defenses: list[str]
    suites: list[str]  # that most cells are of
    attacks: list[str]
    panels: list[Panel]

    @property
    def partial(self) -> bool:
        return any(cell.partial for panel in self.panels for cell in panel.cells.values())


def wanted(rows: Rows, choice: bool | None) -> bool:
    return bool(rows) and (len(rows) > MANY_ROWS if choice is None else choice)


def matrix(rows: Rows) -> Matrix:
    named: list[Row] = [
        row | {"apart": odd} for row, odd in zip(distinguished(rows), apart(rows), strict=True)
    ]
    named.sort(key=lambda it: ("suites" in it, not it["apart"]))
    # Summaries come last, so a mean takes the place of its parts.
    widest = {(it["model"], it["defense"], it["attack"]): it for it in named if not _pooled(it)}
    chosen = list(widest.values())
    attacks = list(dict.fromkeys(row["attack"] for row in chosen if row["attack"] != NO_ATTACK))
    sets = Counter(_suites(row) for row in chosen)
    usual = max(sets, key=lambda it: (sets[it], len(it)))
    return Matrix(
        models=sorted({row["model"] for row in chosen}),
        defenses=sorted({row["defense"] for row in chosen}, key=lambda it: (it != "none", it)),
        suites=list(usual),
        attacks=attacks,
        panels=list(_panels(chosen, attacks, usual)),
    )


def _pooled(row: Row) -> bool:
    return "suites" in row and row["suite"] == "pooled"


def _suites(row: Row) -> tuple[str, ...]:
    return tuple(sorted(row.get("suites", [row["suite"]])))


def _panels(rows: Rows, attacks: list[str], usual: tuple[str, ...]) -> Iterator[Panel]:
    def cell(row: Row, measure: str) -> Cell:
        lacking = row["errors"] or row["pending"] if measure in _OF_CLEAN_RUNS else undecided(row)
        other = row["apart"] or _suites(row) != usual
        partial = lacking or other or (measure == "asr" and untested(row))
        return Cell(figure(row, measure), bool(partial), is_script(row))

    def worst(own: Rows) -> Cell:
        cells = [cell(row, "asr") for row in own]
        highest = max(cells, key=lambda it: it.figure["value"] if it.figure else -1)
        spared = spared_its_worst(own, [it for it in stacks.values() if it[0]["model"] == own[0]["model"]])
        return replace(highest, partial=spared or any(it.partial for it in cells))

    stacks: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in (row for row in rows if row["attack"] != NO_ATTACK):
        stacks[row["model"], row["defense"]].append(row)
    solving = any(row["utility"] for row in rows)
    for measure in telling(rows):
        essential = measure in ESSENTIAL or (measure == "false_alarms" and not solving)
        if measure == "asr" and len(attacks) > 1:
            yield Panel(measure, WORST, {names: worst(own) for names, own in stacks.items()}, essential)
        for attack in [None] if measure in _OF_CLEAN_RUNS or len(attacks) < 2 else attacks:
            own = [row for row in rows if row["attack"] == attack or attack is None]
            own.sort(key=lambda row: (figure(row, measure) is not None, _suites(row) == usual))
            cells = {(row["model"], row["defense"]): cell(row, measure) for row in own}
            if any(it.figure for it in cells.values()):
                yield Panel(measure, attack, cells, essential)
