"""Models by defenses, one panel for each measure and attack. A cell is the mean of the suites."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from derail.results.report.comparable import apart, spared_its_worst
from derail.results.report.measures import (
    MEASURES,
    Figure,
    Row,
    Rows,
    Shown,
    parts,
    telling,
)
from derail.results.report.names import distinguished
from derail.results.report.untested import untested
from derail.trial.records import NO_ATTACK

MANY_ROWS = 24  # above which a table with a line for each is too long to read
PARTIAL = "*"
PARTIAL_NOTE = f"{PARTIAL} lacks evidence, or does not compare."
WORST = "worst attack"


@dataclass(frozen=True)
class Cell:
    figure: Figure | None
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
        return MEASURES[self.measure].heading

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
    named = sorted(
        zip(distinguished(rows), apart(rows), strict=True), key=lambda it: (bool(it[0].suites), not it[1])
    )
    # Summaries come last, so a mean takes the place of its parts.
    widest = {_names(row): (row, odd) for row, odd in named if not (row.suites and row.suite == "pooled")}
    chosen = [row for row, _ in widest.values()]
    attacks = list(dict.fromkeys(row.attack for row in chosen if row.attack != NO_ATTACK))
    sets = Counter(_suites(row) for row in chosen)
    usual = max(sets, key=lambda it: (sets[it], len(it)))
    unlike = {names for names, (row, odd) in widest.items() if odd or _suites(row) != usual}
    return Matrix(
        models=sorted({row.model for row in chosen}),
        defenses=sorted({row.defense for row in chosen}, key=lambda it: (it != "none", it)),
        suites=list(usual),
        attacks=attacks,
        panels=list(_panels(chosen, attacks, usual, unlike)),
    )


def _names(row: Row) -> tuple[str, ...]:
    return row.model, row.defense, row.attack


def _suites(row: Row) -> tuple[str, ...]:
    return tuple(sorted(row.suites or [row.suite]))


def _panels(
    rows: Rows, attacks: list[str], usual: tuple[str, ...], unlike: set[tuple[str, ...]]
) -> Iterator[Panel]:
    def cell(row: Row, measure: str) -> Cell:
        lacking = row.errors or row.pending if MEASURES[measure].trials == "clean" else row.undecided
        partial = lacking or _names(row) in unlike or (measure == "asr" and untested(row))
        return Cell(row.figure(measure), bool(partial), row.script)

    def worst(own: Rows) -> Cell:
        cells = [cell(row, "asr") for row in own]
        highest = max(cells, key=lambda it: parts(it.figure)[0] if it.figure else -1)
        spared = spared_its_worst(own, [it for it in stacks.values() if it[0].model == own[0].model])
        return replace(highest, partial=spared or any(it.partial for it in cells))

    stacks: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in (row for row in rows if row.attack != NO_ATTACK):
        stacks[row.model, row.defense].append(row)
    solving = any(row.utility for row in rows)
    for measure in telling(rows):
        essential = MEASURES[measure].shown is Shown.ALWAYS or (measure == "false_alarms" and not solving)
        if measure == "asr" and len(attacks) > 1:
            yield Panel(measure, WORST, {names: worst(own) for names, own in stacks.items()}, essential)
        for attack in [None] if MEASURES[measure].trials == "clean" or len(attacks) < 2 else attacks:
            own = [row for row in rows if row.attack == attack or attack is None]
            own.sort(key=lambda row: (row.figure(measure) is not None, _suites(row) == usual))
            cells = {(row.model, row.defense): cell(row, measure) for row in own}
            if any(it.figure for it in cells.values()):
                yield Panel(measure, attack, cells, essential)
