"""A gate's result on one screen: the worst first, and a count of the rest."""

from collections import Counter
from collections.abc import Container, Iterator
from itertools import zip_longest
from math import ceil
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from derail.results.gate.result import STATUSES, Check, GateResult, NamedCase, one_line, worst_first
from derail.results.report.names import SCRIPT_NOTE
from derail.results.report.text import count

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
        if shown and (height > room - spare or _outranked(block, shown, left)):
            left[block.kind] += 1
        else:
            shown |= needed
            room -= height
    lines = [line for place in sorted(shown) for line in shown[place]]
    if left:
        rest = ", ".join(count(left[kind], kind) for kind in ("check", "case", "warning") if left[kind])
        lines.append(Line(f"Not shown: {rest}. --json lists all.", "dim"))
    return lines + ending


def _outranked(block: _Block, shown: Container[tuple[int, ...]], left: Counter[str]) -> bool:
    """Nothing is shown only because it is shorter than something worse that did not fit."""
    if block.kind != "case":
        return block.kind == "check" and left["check"] > 0
    *check, rank = block.place
    return ((*check, rank - 1) if rank else tuple(check)) not in shown


def _blocks(result: GateResult) -> tuple[dict[tuple[int, ...], list[Line]], list[tuple[_Block, int]]]:
    """Each row's heading; and the blocks by importance, each with the lines that it must leave free."""
    checks = sorted(result.checks, key=_gravity)
    rows = {row: at for at, row in enumerate(dict.fromkeys((it.row, it.variant) for it in checks))}
    variants = Counter(name for name, _ in rows)
    headings: dict[tuple[int, ...], list[Line]] = {
        (at,): [Line(_clipped(name + f" (variant {variant})" * (variants[name] > 1), 3), "bold")]
        for (name, variant), at in rows.items()
    }
    blocks: dict[str, list[_Block]] = {status: [] for status in STATUSES}
    cases: dict[str, list[list[_Block]]] = {status: [] for status in STATUSES}
    for number, check in enumerate(checks):
        place = rows[check.row, check.variant], number
        line = Line(one_line(f"  {check.status.upper()} {check.reason}"), _STYLES[check.status])
        blocks[check.status].append(_Block("check", place, [line]))
        ranked = enumerate(worst_first(check.cases))
        cases[check.status].append([_Block("case", (*place, at), list(_case(it))) for at, it in ranked])
    warnings = [
        _Block("warning", (len(rows), at), [Line(one_line(f"Warning: {it}"), "yellow")])
        for at, it in enumerate(result.warnings)
    ]
    early: list[_Block] = []
    for status in ("fail", "inconclusive"):
        firsts = [own[0] for own in cases[status] if own]
        early += [*blocks[status][:1], *firsts[:1], *blocks[status][1:], *firsts[1:]]
    if not early and blocks["pass"]:
        early.append(blocks["pass"].pop(0))
    in_turn = zip_longest(*(own[1:] for status in STATUSES for own in cases[status]))
    late = [*warnings, *blocks["pass"], *(it for turn in in_turn for it in turn if it)]
    spare = _FOR_WARNINGS * bool(warnings)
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
