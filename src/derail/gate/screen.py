"""A gate's result on one screen: the worst first, and a count of the rest."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from math import ceil
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from derail.gate.result import STATUSES, Check, GateResult, NamedCase, one_line, worst_first
from derail.report.names import SCRIPT_NOTE
from derail.report.text import count

_LINES, _COLUMNS = 24, 100
_FOR_WARNINGS = 4  # lines that further checks leave free
_STYLES = {"pass": "green", "fail": "red", "inconclusive": "yellow"}


class Line(NamedTuple):
    text: str
    style: str = ""


class _Block(NamedTuple):
    """Lines that are shown together or not at all. Their place sorts them."""

    kind: str
    place: tuple[int, ...]
    lines: list[Line]


def screen(result: GateResult) -> list[Line]:
    ending = [Line(result.summary, f"bold {_STYLES[result.status]}"), Line(one_line(result.next))]
    if any(check.model.startswith("script:") for check in result.checks):
        ending.insert(0, Line(SCRIPT_NOTE, "dim"))
    shown: dict[tuple[int, ...], list[Line]] = {}
    left: Counter[str] = Counter()
    room = _LINES - _height(ending) - 1  # and a line that counts the rest
    headings, blocks = _blocks(result)
    for block, spare in blocks:
        row = block.place[:1]
        needed = {block.place: block.lines} | (
            {row: headings[row]} if row in headings and row not in shown else {}
        )
        height = sum(map(_height, needed.values()))
        # A case needs its check on the screen, and every case that is worse.
        above = (
            (*block.place[:2], block.place[2] - 1) if block.place[2:] and block.place[2] else block.place[:2]
        )
        if (block.kind == "case" and above not in shown) or (shown and height > room - spare):
            left[block.kind] += 1
        else:
            shown |= needed
            room -= height
    lines = [line for place in sorted(shown) for line in shown[place]]
    if left:
        rest = ", ".join(count(left[kind], kind) for kind in ("check", "case", "warning") if left[kind])
        lines.append(Line(f"Not shown: {rest}. --json lists all.", "dim"))
    return lines + ending


def _blocks(result: GateResult) -> tuple[dict[tuple[int, ...], list[Line]], list[tuple[_Block, int]]]:
    """Each row's heading; and the blocks by importance, each with the lines that it must leave free."""
    checks = sorted(result.checks, key=_gravity)
    rows = {row: at for at, row in enumerate(dict.fromkeys((it.row, it.variant) for it in checks))}
    variants = Counter(name for name, _ in rows)
    headings: dict[tuple[int, ...], list[Line]] = {
        (at,): [Line(_clipped(name + f" (variant {variant})" * (variants[name] > 1), 3), "bold")]
        for (name, variant), at in rows.items()
    }
    unmet: list[_Block] = []
    met: list[_Block] = []
    cases: list[list[_Block]] = []
    for number, check in enumerate(checks):
        place = rows[check.row, check.variant], number
        line = Line(one_line(f"  {check.status.upper()} {check.reason}"), _STYLES[check.status])
        (met if check.status == "pass" else unmet).append(_Block("check", place, [line]))
        ranked = enumerate(worst_first(check.cases))
        cases.append([_Block("case", (*place, at), list(_case(it))) for at, it in ranked])
    warnings = [
        _Block("warning", (len(rows), at), [Line(one_line(f"Warning: {it}"), "yellow")])
        for at, it in enumerate(result.warnings)
    ]
    in_turn = [it for turn in zip_longest(*cases) for it in turn if it]
    firsts = sum(map(bool, cases))
    spare = _FOR_WARNINGS * bool(warnings)
    early = [*unmet[:1], *in_turn[:1], *unmet[1:], *in_turn[1:firsts]] if unmet else met[:1]
    late = [*warnings, *(met if unmet else met[1:]), *in_turn[firsts:]]
    return headings, [*((it, spare) for it in early), *((it, 0) for it in late)]


def _gravity(check: Check) -> tuple[int, int]:
    return STATUSES.index(check.status), -max(
        (it.gravity for it in check.cases if it.status == "fail"), default=0
    )


def _case(case: NamedCase) -> Iterator[Line]:
    said, _, detail = case.reason.partition(". ")
    facts = ", ".join(filter(None, (case.severity, case.key and f"record {case.key[:8]}")))
    yield Line(_clipped(f"  - {case.name}: {said.removesuffix('.')}", 3) + f" ({facts})" * bool(facts))
    if detail:
        yield Line(_clipped(f"    {detail.removeprefix('The goal was achieved. ')}", 1), "dim")


def _clipped(text: str, lines: int) -> str:
    text, most = one_line(text), lines * _COLUMNS
    return text if cell_len(text) <= most else f"{set_cell_size(text, most - 1)}…"


def _height(lines: list[Line]) -> int:
    return sum(ceil(cell_len(it.text) / _COLUMNS) or 1 for it in lines)
