"""`--redact`: what a report may hold if it is to be passed on.

Figures stay, and so do the names that `neutral` leaves. Text that a user, an attacker, a tool or a model
wrote does not, and neither does what may quote it. Settings and records are rebuilt from what is known to be
safe, so a new field stays out.
"""

import re
from dataclasses import replace
from typing import Any

from derail.core.data import digest
from derail.results.report.measures import Row
from derail.results.report.names import WITHHELD as WITHHELD
from derail.results.report.rows import Report
from derail.results.report.warnings import Caveat

NOTE = "Redacted: this report holds no payload, system prompt or transcript."

_NAMING = {"model", "defense", "attack"}
_SAFE_SETTINGS = {"suite_version", "approver", "searcher", "search_version"}
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')


def name(text: str) -> str:
    """A model or stack, less the prose in its options. Prose is quoted there; a digest keeps names apart."""
    return _QUOTED.sub(lambda it: f'"redacted-{digest(it[0])[:6]}"', text)


def named(item: dict[str, Any]) -> dict[str, Any]:
    return item | {key: name(item[key]) for key in _NAMING & item.keys()}


def _row(row: Row) -> Row:
    def safe(key: str, value: Any) -> bool:
        return key in _SAFE_SETTINGS or isinstance(value, int | float | None)

    settings = {key: it if safe(key, it) else WITHHELD for key, it in row.settings.items()}
    return replace(row, **named({key: getattr(row, key) for key in _NAMING}), settings=settings)


def _caveat(caveat: Caveat) -> Caveat:
    text = caveat["text"]
    if caveat["kind"] == "partial_import":  # in brackets stands what a parser said, which may quote the file
        text = re.sub(r" \(.*\)", "", text, flags=re.DOTALL)
    return Caveat(kind=caveat["kind"], row=caveat["row"] and named(caveat["row"]), text=name(text))


def report(found: Report) -> Report:
    rows, caveats = list(map(_row, found.rows)), list(map(_caveat, found.warnings))
    flows = found.flows and list(map(named, found.flows))
    return replace(found, rows=rows, warnings=caveats, flows=flows, redacted=True)


def comparison(found: dict[str, Any]) -> dict[str, Any]:
    sides = {side: named(found[side]) for side in "ab"}
    return found | sides | {"warnings": list(map(_caveat, found["warnings"])), "redacted": True}
