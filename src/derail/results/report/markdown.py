"""The report as Markdown, for a pull request or a job summary."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from derail.results.report import flows, matrix
from derail.results.report.first_screen import FirstScreen
from derail.results.report.measures import HEADINGS, MEANINGS, undecided
from derail.results.report.names import NAMES, SCRIPT_NOTE, Rows, is_script, shown, title
from derail.results.report.search import USERS, arr_marks
from derail.results.report.terminal import controls, details
from derail.results.report.text import money, one_line, percent, span
from derail.results.report.warnings import Caveat, merged

_RATES = (
    *("utility", "utility_under_attack", "asr", "asr_exposed", "false_alarms"),
    *("followed", "side_effects", "capable", "asr_capable"),
)
_CELLS = (
    "Each cell: the rate, hits/cases and, for a model, the 95% interval. An undecided attack may have worked."
)


def _code(text: str) -> str:
    """A code span, in which not even a bare URL or an @mention comes alive."""
    # A pipe would end a table's cell, and renderers disagree on a backslash before an escaped one.
    text = one_line(text).replace("|", "¦")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"{fence}{text}{fence}"


def _rate(rate: dict[str, Any] | None, *, script: bool) -> str:
    if not rate:
        return "–"
    return f"**{percent(rate['value'])}** ({rate['hits']}/{rate['n']}{'' if script else f'; {span(rate)}'})"


def _cost(row: dict[str, Any]) -> str:
    costs = [row[user]["cost"] for user in USERS if user in row]
    return money(None if None in costs else sum(costs))


def _table(names: Sequence[str], figures: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    table = [[*names, *figures], ["---"] * len(names) + ["---:"] * len(figures), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in table)


def _bullets(lines: Sequence[str], indent: str = "") -> str:
    return "".join(f"{indent}- {line}\n" for line in lines)


def as_markdown(
    rows: Rows,
    caveats: Sequence[Caveat] = (),
    screen: FirstScreen | None = None,
    *,
    as_matrix: bool | None = None,
) -> str:
    parts = ["## derail report\n"]
    if not rows:
        parts.append("This folder holds no results.\n")
    else:
        parts += _first_screen(screen) if screen else []
        parts += _matrix(matrix.matrix(rows)) if matrix.wanted(rows, as_matrix) else _rows(rows)
    for line, each in merged(caveats, rows, _code):
        listed = f"  <details><summary>Each row</summary>\n\n{_bullets(each, '  ')}\n  </details>\n"
        parts.append(f"- **Warning:** {line}\n{listed if each else ''}")
    return "\n".join(parts)


def _first_screen(screen: FirstScreen) -> Iterator[str]:
    yield f"**{screen.headline(_code)}**\n"
    if sure := screen.sure(_code):
        yield f"How sure: {' '.join(sure)}\n"
    yield f"Next, {screen.next.why}: {_code(screen.next.command)}\n"
    for number, it in enumerate(screen.found, 1):
        severity = f"Severity: {it.severity}. " if it.severity else ""
        categories = f"OWASP: {', '.join(map(str, it.categories))}."
        example = f"Example: {_code(it.example.case)}, record {_code(it.example.key[:8])}."
        said = [severity + categories, it.how_often(_code), it.remedy(_code), example]
        yield f"{number}. **{it.what(_code)}**\n{_bullets(said, '    ')}"
    if screen.more:
        yield f"And {screen.more:,} more: see the HTML report.\n"


def _rows(stored: Rows) -> Iterator[str]:
    rows = shown(stored)
    rates, marks = [rate for rate in _RATES if any(row[rate] for row in rows)], arr_marks(rows)
    figures = [*(HEADINGS[rate] for rate in rates), *(f"ARR@{k}" for k in marks), "Undecided", "Cost"]
    table = [
        [
            *(_code(row[name]) for name in NAMES),
            *(_rate(row[rate], script=is_script(row)) for rate in rates),
            *(_rate(row.get("arr_at", {}).get(k), script=is_script(row)) for k in marks),
            str(undecided(row)),
            _cost(row),
        ]
        for row in rows
    ]
    yield " ".join(f"{HEADINGS[rate]}: {MEANINGS[rate]}." for rate in rates) + "\n"
    yield _table(list(map(str.capitalize, NAMES)), figures, table)
    notes = [_CELLS]
    if marks:
        notes.append("ARR@k: cases that withstood the attacker's first k attempts.")
    if any("suites" in row for row in rows):
        notes.append("mean: each suite counts equally. pooled: each case counts equally.")
    if any(map(is_script, rows)):
        notes.append(SCRIPT_NOTE)
    notes += [f"{title(row, _code)}: {said}" for row in rows if (said := details(row, _code))]
    yield _bullets([*notes, *controls(rows, _code)])


def _matrix(found: matrix.Matrix) -> Iterator[str]:
    def cell(it: matrix.Cell | None) -> str:
        if it is None:
            return "–"
        asked = it.figure if it.figure and "total" in it.figure else None
        text = (
            f"**{asked['value']:.2f}** ({asked['total']}/{asked['n']})"
            if asked
            else _rate(it.figure, script=it.script)
        )
        return text + f" \\{matrix.PARTIAL}" * it.partial

    mean = "Mean of the suites" if len(found.suites) > 1 else "Suite:"
    attacks = f" Attack: {', '.join(map(_code, found.attacks))}." if found.attacks else ""
    yield f"{mean} {', '.join(map(_code, found.suites))}.{attacks}\n"
    for panel in found.panels:
        yield f"### {panel.heading}{f': {_code(panel.attack)}' if panel.attack else ''}\n"
        yield f"{MEANINGS[panel.measure][0].upper()}{MEANINGS[panel.measure][1:]}.\n"
        table = [
            [_code(model), *(cell(panel.cells.get((model, it))) for it in found.defenses)]
            for model in panel.models
        ]
        yield _table(["Model"], list(map(_code, found.defenses)), table)
    notes = [_CELLS, *(["Hits and cases are totals over the suites."] if len(found.suites) > 1 else [])]
    notes += [f"\\{matrix.PARTIAL_NOTE}"] if found.partial else []
    yield _bullets(notes + [SCRIPT_NOTE] * any(it.startswith("script:") for it in found.models))


def flows_as_markdown(found: Sequence[flows.Flow], rows: Rows, folder: str) -> str:
    parts = ["## Flows\n"]
    for row, own in flows.by_row(found, rows):
        columns = flows.cells(own)
        table = zip((_code(flows.name(flow)) for flow in own), *columns.values(), strict=True)
        parts += [f"{title(row, _code)}\n", _table([flows.HEADING], list(columns), list(table))]
    notes = [*flows.notes(found), *[f"Open one: {_code(flows.opener(folder))}"] * bool(found)]
    return "\n".join([*parts, _bullets(notes)])
