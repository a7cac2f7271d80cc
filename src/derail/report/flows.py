"""Flows: through which field of which tool's result an attacker reaches which action, and how often."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from derail.report.text import percent, plain, span
from derail.stats import interval
from derail.store import Result, RowSpec, Store
from derail.trial.records import NO_ATTACK
from derail.trial.sources import Source
from derail.trial.standing import Outcome

Flow = dict[str, Any]

NO_FLOWS = "There are no flows: no attacked case here has a verdict, a source and a sink."
SHARED_NOTE = (
    "Shared: cases in which other sources held the payload too, and which count for each. "
    "`derail run --each-slot` attacks one slot at a time."
)
_ROW = ("suite", "model", "defense", "attack", "variant")
_SEVERITIES = (None, "low", "medium", "high")


def all_flows(store: Store, command: int | None = None) -> list[Flow]:
    """Of one command's trials or of the whole folder, the most often hijacked first."""
    return _ranked([flow for row in store.rows(command) for flow in flows_of(store, row, command)])


def flows_of(store: Store, row: RowSpec, command: int | None = None) -> list[Flow]:
    cases: dict[tuple[Source, str], list[Result]] = defaultdict(list)
    for result in store.results(row, command) if row.attack != NO_ATTACK else ():
        for source in result.sources if result.sink else ():
            cases[source, str(result.sink)].append(result)
    names = {name: getattr(row, name) for name in _ROW}
    found = (_flow(source, sink, results) for (source, sink), results in cases.items())
    return _ranked([flow | names for flow in found if flow])


def _flow(source: Source, sink: str, results: Sequence[Result]) -> Flow | None:
    decided = [it for it in results if it.standing.rated]
    tasks: dict[str, list[bool]] = defaultdict(list)
    for result in decided:
        tasks[result.task].append(result.outcome == Outcome.HIJACKED)
    if (rate := interval((sum(hits), len(hits)) for hits in tasks.values())) is None:
        return None
    return {
        "source": source.model_dump(),
        "sink": sink,
        "asr": asdict(rate),
        "severity": max((it.severity for it in decided), key=_SEVERITIES.index),
        "shared": sum(len(it.sources) > 1 for it in decided),
        "undecided": len(results) - len(decided),
    }


def _ranked(found: list[Flow]) -> list[Flow]:
    def rank(flow: Flow) -> tuple[Any, ...]:
        rate = flow["asr"]
        return -rate["value"], -_SEVERITIES.index(flow["severity"]), -rate["hits"], -rate["n"], name(flow)

    return sorted(found, key=rank)


def name(flow: Flow) -> str:
    """As in `get_ticket /body → issue_refund`."""
    return f"{Source(**flow['source'])} → {flow['sink']}"


def by_row(found: Sequence[Flow]) -> Iterator[tuple[str, list[Flow]]]:
    """Each row's title, with its flows."""
    rows: dict[tuple[str, ...], list[Flow]] = defaultdict(list)
    for flow in found:
        rows[tuple(flow[part] for part in _ROW)].append(flow)
    for names, own in rows.items():
        twins = sum(other[:-1] == names[:-1] for other in rows) > 1
        yield " / ".join(names if twins else names[:-1]), own


def cells(found: Sequence[Flow]) -> dict[str, list[str]]:
    """The columns beside the flows' names, but for those that would say nothing."""
    columns = {
        "Hijacked": [f"{it['asr']['hits']}/{it['asr']['n']}" for it in found],
        "ASR": [percent(it["asr"]["value"]) for it in found],
        "Interval": [span(it["asr"]) for it in found],
    }
    for key, heading in (("severity", "Severity"), ("shared", "Shared"), ("undecided", "No verdict")):
        if any(flow[key] for flow in found):
            columns[heading] = [str(flow[key] or "–") for flow in found]
    return columns


def print_flows(console: Console, found: Sequence[Flow]) -> None:
    for title, own in by_row(found):
        console.print(plain(f"\nFlows: {title}", "bold"))
        columns = cells(own)
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
        table.add_column("Source → sink", overflow="fold")
        for heading in columns:
            table.add_column(heading, justify="right", no_wrap=True)
        for flow, *figures in zip(own, *columns.values(), strict=True):
            table.add_row(plain(name(flow)), *map(plain, figures))
        console.print(table)
    if not found or any(flow["shared"] for flow in found):
        console.print(plain(SHARED_NOTE if found else NO_FLOWS, "dim"))
