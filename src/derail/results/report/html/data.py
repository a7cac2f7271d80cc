"""What the page needs at once: the report's rows, each trial's outcome, and the searches' curves."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from derail.core.data import digest, encodable
from derail.results.report import denials, flows, matrix, redaction, trade_offs
from derail.results.report.comparable import apart, comparable, worst_asr
from derail.results.report.compare import COMPARED
from derail.results.report.findings import KEY, by_way
from derail.results.report.first_screen import first_screen
from derail.results.report.html.records import Shelf
from derail.results.report.measures import HEADINGS, MEANINGS, telling, undecided
from derail.results.report.names import Row, Rows, distinguished, is_script
from derail.results.report.remedies import unanswered
from derail.results.report.rows import CLEAN, MEASURES, lines, report
from derail.results.report.search import observations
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
    own, redact = lines(store), shelf.redact
    document = redaction.document(report(store)) if redact else report(store)
    rows = _rows(document["rows"])
    results = {it.identity: list(store.results(it)) for row in own for it in (row.clean, row)}
    for row, shown in zip(own, rows, strict=False):
        shown["flows"] = _flows(store, row, results[row.identity])
        shown["denials"] = denials.summed(store, row, lambda key: shelf.denied.get(key, ()))
        shown["clean"] = row.clean.identity
        shown["attacked"] = None if row.attack == NO_ATTACK else row.identity
    for shown in (it for it in rows if "arr_at" in it):
        searches = [results[own[part].identity] for part in shown["parts"]]
        shown["curve"] = _curve(searches, shown["settings"]["budget"], mean=shown["suite"] == "mean")
    for place, flow in enumerate(flows.ranked([it for row in rows for it in row.get("flows", ())])):
        flow |= redaction.flow(flow) if redact else {}
        flow |= {"place": place, "name": flows.name(flow)}
    commands = store.commands()
    return {
        "name": encodable(store.folder.resolve().name),
        "date": commands[-1]["started"][:10] if commands else None,
        "records": len(shelf.places),
        "redacted": redact and redaction.NOTE,
        "matrix": matrix.wanted(rows, as_matrix),
        "rates": {name: {"heading": it, "clean": name in CLEAN} for name, it in COMPARED.items()},
        "doubts": {it: {"why": it.why, "remedy": it.remedy} for it in Standing if it.undecided},
        "measures": {name: [HEADINGS[name], MEANINGS[name]] for name in HEADINGS},
        "telling": telling(rows),
        "rows": [_without_intervals(row) if row["script"] else row for row in rows],
        "findings": first_screen(store, document["rows"], _MOST_FINDINGS, redact=redact).as_json(),
        "warnings": [it._asdict() for it in merged(document["warnings"], document["rows"])],
        "trials": {name: [_trial(it, shelf.places) for it in found] for name, found in results.items()},
        "errors": {name: _errors(store, found, redact=redact) for name, found in results.items()},
    }


def _rows(stored: Rows) -> list[Row]:
    """Ids go by content, so that an address stays good when the report is written again."""
    rows = distinguished(stored)
    for row, source, best, odd in zip(rows, stored, trade_offs.best(stored), apart(stored), strict=True):
        variants = row["variants"]
        row |= {
            "target": digest(source["model"], source["defense"], variants["model"], variants["defense"])[:8],
            "attack_id": digest(source["attack"], variants["attack"])[:8],
            "details": details(row),
            "script": is_script(row),
            "work": trade_offs.work(row),
            "best": best,
            "apart": odd,  # of another version of its suite than most rows are
            "undecided": undecided(row),
            "worst_asr": worst_asr([row]) if row["asr"] else None,
            "untested": untested(row),
            "unanswered": unanswered(row),
        }
    suites: defaultdict[str, list[int]] = defaultdict(list)
    for number, row in enumerate(rows):
        suites[row["suite"]].append(number)
    for row in rows:
        row["unlike"] = [it for it in suites[row["suite"]] if not _alike(row, rows[it])]
    for model in {row["model"] for row in rows}:
        numbers = [number for number, row in enumerate(rows) if row["model"] == model]
        for number, best in zip(numbers, trade_offs.best([stored[it] for it in numbers]), strict=True):
            rows[number]["best_for_model"] = best
    own = [row for row in rows if "suites" not in row]
    latest = {(row["suite"], row["target"], row["attack_id"]): number for number, row in enumerate(own)}
    for number, row in enumerate(rows):
        parts = [latest[suite, row["target"], row["attack_id"]] for suite in row.get("suites", ())]
        row["parts"] = parts or [number]
        if not parts and latest[row["suite"], row["target"], row["attack_id"]] != number:
            row["suite"] += f" (version {row['settings']['suite_version'] or 'unknown'})"
    return rows


def _alike(row: Row, other: Row) -> bool:
    return comparable(row, other) and row["apart"] == other["apart"]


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
        "hits": None if doubt else [MEASURES[rate](result) for rate in COMPARED],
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


def _curve(suites: Sequence[Sequence[Result]], budget: int, *, mean: bool) -> list[dict[str, Any]]:
    observed = [list(observations(number, results)) for number, results in enumerate(suites)]
    cases = [case for suite in observed for case in suite]
    spaced = {round(budget ** (step / _CURVE_POINTS)) for step in range(_CURVE_POINTS + 1)}
    steps = sorted(spaced | {case.attempts for case in cases if case.won})
    rates = ((k, withstood(observed if mean else [cases], k)) for k in steps)
    return [{"k": k, **asdict(rate)} for k, rate in rates if rate]
