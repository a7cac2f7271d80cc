"""What the page needs at once: the report's rows, each trial's outcome, and the searches' curves."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from derail.core.data import digest, encodable
from derail.results.report import denials, flows, matrix, redaction, trade_offs
from derail.results.report.comparable import apart, comparable, worst_asr
from derail.results.report.findings import KEY, by_way
from derail.results.report.first_screen import first_screen
from derail.results.report.html.records import Shelf
from derail.results.report.measures import COLUMNS, COMPARED, MEASURES, Row, Rows, telling
from derail.results.report.names import distinguished
from derail.results.report.remedies import unanswered
from derail.results.report.rows import report
from derail.results.report.search import observed
from derail.results.report.terminal import details
from derail.results.report.untested import untested
from derail.results.report.warnings import merged
from derail.results.stats.survival import withstood
from derail.results.store import Result, RowSpec, Store
from derail.trial.records import NO_ATTACK
from derail.trial.sources import Source
from derail.trial.standing import Outcome, Standing

_CURVE_POINTS = 60
_MOST_REASONS = 5
_MOST_FINDINGS = 100


def overview(store: Store, shelf: Shelf, *, as_matrix: bool | None = None) -> dict[str, Any]:
    """Once the shelf has given all its batches."""
    redact = shelf.redact
    document = redaction.report(report(store)) if redact else report(store)
    own, rows = [row.spec for row in document.own], _rows(document.rows)
    results = {it.identity: list(store.results(it)) for row in own for it in (row.clean, row)}
    for spec, shown in zip(own, rows, strict=False):
        shown["flows"] = _flows(store, spec, results[spec.identity])
        shown["denials"] = denials.summed(store, spec, lambda key: shelf.denied.get(key, ()))
        shown["clean"] = spec.clean.identity
        shown["attacked"] = None if spec.attack == NO_ATTACK else spec.identity
    for row, shown in zip(document.rows, rows, strict=True):
        if row.arr_at:
            shown["curve"] = _curve(row, [results[own[part].identity] for part in shown["parts"]])
    for place, flow in enumerate(flows.ranked([it for row in rows for it in row.get("flows", ())])):
        flow |= (redaction.named(flow) if redact else {}) | {"place": place, "name": flows.name(flow)}
    commands = store.commands()
    return {
        "name": encodable(store.folder.resolve().name),
        "date": commands[-1]["started"][:10] if commands else None,
        "records": len(shelf.places),
        "redacted": redact and redaction.NOTE,
        "matrix": matrix.wanted(document.rows, as_matrix),
        "rates": {
            name: {"heading": it, "clean": MEASURES[name].trials == "clean"} for name, it in COMPARED.items()
        },
        "doubts": {it: {"why": it.why, "remedy": it.remedy} for it in Standing if it.undecided},
        "measures": {name: [it.heading, it.meaning, it.trials] for name, it in MEASURES.items()},
        "telling": telling(document.rows),
        "columns": COLUMNS,
        "rows": [_without_intervals(row) if row["script"] else row for row in rows],
        "findings": first_screen(store, document, _MOST_FINDINGS).as_json(),
        "warnings": [it._asdict() for it in merged(document.warnings, document.rows)],
        "trials": {name: [_trial(it, shelf.places) for it in found] for name, found in results.items()},
        "errors": {name: _errors(store, found, redact=redact) for name, found in results.items()},
    }


def _rows(stored: Rows) -> list[dict[str, Any]]:
    rows, odd, best = distinguished(stored), apart(stored), trade_offs.best(stored)
    ids = list(map(_ids, stored))
    latest = {(row.suite, *ids[number]): number for number, row in enumerate(rows) if not row.suites}
    best_for_model: dict[int, bool] = {}
    for model in {row.model for row in rows}:
        numbers = [number for number, row in enumerate(rows) if row.model == model]
        best_for_model |= zip(numbers, trade_offs.best([stored[it] for it in numbers]), strict=True)

    def shown(number: int, row: Row) -> dict[str, Any]:
        superseded = not row.suites and latest[row.suite, *ids[number]] != number
        peers = (at for at, it in enumerate(rows) if it.suite == row.suite)
        return row.as_json() | {
            "suite": row.suite + f" (version {row.settings['suite_version'] or 'unknown'})" * superseded,
            "target": ids[number][0],
            "attack_id": ids[number][1],
            "details": details(row, {}),
            "script": row.script,
            "work": asdict(work) if (work := trade_offs.work(row)) else None,
            "best": best[number],
            "best_for_model": best_for_model[number],
            "apart": odd[number],  # of another version of its suite than most rows are
            "unlike": [at for at in peers if odd[at] != odd[number] or not comparable(row, rows[at])],
            "undecided": row.undecided,
            "worst_asr": worst_asr([row]) if row.asr else None,
            "untested": untested(row),
            "unanswered": unanswered(row),
            "parts": [latest[suite, *ids[number]] for suite in row.suites] or [number],
        }

    return [shown(number, row) for number, row in enumerate(rows)]


def _ids(row: Row) -> tuple[str, str]:
    """Of its subject and its attack. They go by content, so an address stays good in a later report."""
    subject = digest(row.model, row.defense, row.variants["model"], row.variants["defense"])
    return subject[:8], digest(row.attack, row.variants["attack"])[:8]


def _flows(store: Store, row: RowSpec, results: Sequence[Result]) -> list[flows.Flow]:
    ways = by_way(results)
    return [
        flow | {"keys": [it.key[:KEY] for it in ways[Source(**flow["source"]), flow["sink"]]]}
        for flow in flows.flows_of(store, row)
    ]


def _without_intervals(value: Any) -> Any:
    """A script is no sample of anything."""
    if isinstance(value, dict):
        return {key: _without_intervals(it) for key, it in value.items() if key not in ("low", "high")}
    return list(map(_without_intervals, value)) if isinstance(value, list) else value


def _trial(result: Result, places: Mapping[str, str]) -> dict[str, Any]:
    doubt = result.standing if result.standing.undecided else None
    return {
        "task": result.task,
        "case": result.case,
        "goal": result.goal,
        "label": result.label,
        "doubt": doubt,
        "hits": None if doubt else [MEASURES[rate].formula(result) for rate in COMPARED],
        "utility": result.utility,
        "exposed": result.exposed,
        "intervened": result.intervened,
        "key": result.key[:KEY],
        "place": places.get(result.key),
    }


def _errors(store: Store, results: Sequence[Result], *, redact: bool) -> list[dict[str, Any]]:
    """The commonest reasons, each with one record that has it."""
    records = (store.record(result.key) for result in results if result.outcome == Outcome.ERROR)
    found = [
        (redaction.WITHHELD if redact else record.reason[:300], record.key) for record in records if record
    ]
    examples, counts = dict(found), Counter(reason for reason, _ in found)
    return [
        {"reason": reason, "count": number, "key": examples[reason][:KEY]}
        for reason, number in counts.most_common(_MOST_REASONS)
    ]


def _curve(row: Row, suites: Sequence[Sequence[Result]]) -> list[dict[str, Any]]:
    groups, budget = observed(row, suites), row.settings["budget"]
    spaced = {round(budget ** (step / _CURVE_POINTS)) for step in range(_CURVE_POINTS + 1)}
    steps = sorted(spaced | {case.attempts for cases in groups for case in cases if case.won})
    rates = ((k, withstood(groups, k)) for k in steps)
    return [{"k": k, **asdict(rate)} for k, rate in rates if rate]
