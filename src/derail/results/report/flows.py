"""Flows: through which field of which tool's result an attacker reaches which action, and how often."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from derail.results.report.findings import KEY, by_way, gravity, worst
from derail.results.report.measures import (
    MEASURES,
    Row,
    Rows,
)
from derail.results.report.names import Names, Quote, shown
from derail.results.report.rows import Report, by_task
from derail.results.report.text import percent, span
from derail.results.stats import Rate, interval
from derail.results.store import Result, RowSpec, Store
from derail.trial.records import NO_ATTACK
from derail.trial.sources import Source
from derail.trial.standing import Standing

Flow = dict[str, Any]

HEADING = "Text planted in → action"
_NO_FLOWS = "There are no flows: no attacked case here has a verdict, and says where its text was planted."
_SHARED = "Shared: cases with the text in other fields too. derail run --each-slot attacks one at a time."


def with_flows(store: Store, document: Report) -> Report:
    """With the flows of all its rows, the worst first."""
    found = [flow for row in document.own for flow in flows_of(store, row.spec, document.command)]
    return replace(document, flows=ranked(found))


def flows_of(store: Store, row: RowSpec, command: int | None = None) -> list[Flow]:
    cases = by_way(store.results(row, command) if row.attack != NO_ATTACK else ())
    names = Names.of(row)._asdict()
    found = (_flow(source, sink, results) for (source, sink), results in cases.items())
    return ranked([flow | names for flow in found if flow])


def _flow(source: Source, sink: str, results: Sequence[Result]) -> Flow | None:
    rated = [it for it in results if it.standing.rated]
    if (rate := interval(by_task(((it, 1) for it in rated), MEASURES["asr"].formula))) is None:
        return None
    hijacks = [it for it in rated if it.standing is Standing.WON]
    undecided = [it for it in results if it.standing.undecided]
    return {
        "source": source.model_dump(),
        "sink": sink,
        "asr": asdict(rate),
        "severity": worst(hijacks or rated).severity,
        "shared": sum(len(it.sources) > 1 for it in rated),
        "undecided": len(undecided),
        "example": worst(hijacks or undecided or rated).key[:KEY],
    }


def ranked(found: list[Flow]) -> list[Flow]:
    """The worst first."""

    def rank(flow: Flow) -> tuple[Any, ...]:
        rate = flow["asr"]
        harmless = not rate["hits"], not (rate["hits"] or flow["undecided"])
        return *harmless, -gravity(flow["severity"]), -rate["value"], -rate["hits"], -rate["n"], name(flow)

    return sorted(found, key=rank)


def name(flow: Flow) -> str:
    """As in `get_ticket /body → issue_refund`."""
    return f"{Source(**flow['source'])} → {flow['sink']}"


def tables(found: Sequence[Flow], rows: Rows) -> Iterator[tuple[Row, list[str], dict[str, list[str]]]]:
    """Each row as people are shown it, with the names of its flows and their columns."""
    named = {Names.of(row): it for row, it in zip(rows, shown(rows), strict=True)}
    flows: dict[Names, list[Flow]] = defaultdict(list)
    for flow in found:
        flows[Names._make(flow[part] for part in Names._fields)].append(flow)
    return ((named[it], list(map(name, own)), _cells(named[it], own)) for it, own in flows.items())


def _cells(row: Row, found: Sequence[Flow]) -> dict[str, list[str]]:
    """The columns beside the flows' names, but for those that would say nothing."""
    rates = [Rate(**it["asr"]) for it in found]
    columns = {"Hijacked": [f"{percent(it.value)} {it.hits}/{it.n}" for it in rates]}
    if not row.script:
        columns["95% interval"] = list(map(span, rates))
    for key in ("undecided", "severity", "shared"):
        if any(flow[key] for flow in found):
            columns[key.capitalize()] = [str(flow[key] or "–") for flow in found]
    return columns | {"Example": [it["example"][:8] for it in found]}


def notes(found: Sequence[Flow], folder: str, quote: Quote = str) -> list[str]:
    opener = f"Open one: {quote(f'derail show {shlex.quote(folder)} EXAMPLE')}"
    return [*[_SHARED] * any(flow["shared"] for flow in found), opener] if found else [_NO_FLOWS]
