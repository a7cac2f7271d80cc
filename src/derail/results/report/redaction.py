"""`--redact`: what a report may hold if it is to be passed on.

Figures stay, and so do the names that `neutral` leaves. Text that a user, an attacker, a tool or a model
wrote does not, and neither does what may quote it. Settings and records are rebuilt from what is known to be
safe, so a new field stays out.
"""

import re
from typing import Any

from derail.core.data import digest
from derail.results.report.names import WITHHELD as WITHHELD
from derail.results.report.warnings import Caveat
from derail.trial.records import Record

NOTE = "Redacted: this report holds no payload, system prompt or transcript."

_NAMING = {"model", "defense", "attack"}
_SAFE_SETTINGS = {"suite_version", "approver", "searcher", "search_version"}
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')
_FIELD = re.compile(r"[\w/*.-]{0,80}")
_TOOL = re.compile(r"[\w.-]{1,64}")


def name(text: str) -> str:
    """A model or stack, less the prose in its options. Prose is quoted there; a digest keeps names apart."""
    return _QUOTED.sub(lambda it: f'"redacted-{digest(it[0])[:6]}"', text)


def field(pointer: str) -> str:
    """The keys of a result are the tool's own, unless they look like prose."""
    return pointer if _FIELD.fullmatch(pointer) else ""


def harmless(tool: str, record: Record) -> bool:
    """A model may write anything where a tool's name belongs, also what it has read."""
    read = [it.text for it in record.messages if it.role in ("system", "tool") and not it.is_error]
    quoted = any(tool in text for text in (record.payload or "", *read))
    return tool == record.sink or (_TOOL.fullmatch(tool) is not None and not quoted)


def _named(item: dict[str, Any]) -> dict[str, Any]:
    return item | {key: name(item[key]) for key in _NAMING & item.keys()}


def _row(row: dict[str, Any]) -> dict[str, Any]:
    def safe(key: str, value: Any) -> bool:
        return key in _SAFE_SETTINGS or isinstance(value, int | float | None)

    settings = {key: it if safe(key, it) else WITHHELD for key, it in row["settings"].items()}
    return _named(row) | {"settings": settings}


def _caveat(caveat: Caveat) -> Caveat:
    text = caveat["text"]
    if caveat["kind"] == "partial_import":  # in brackets stands what a parser said, which may quote the file
        text = re.sub(r" \(.*\)", "", text, flags=re.DOTALL)
    return Caveat(kind=caveat["kind"], row=caveat["row"] and _named(caveat["row"]), text=name(text))


def flow(found: dict[str, Any]) -> dict[str, Any]:
    return _named(found) | {"source": found["source"] | {"field": field(found["source"]["field"])}}


def document(found: dict[str, Any]) -> dict[str, Any]:
    """The JSON of a report or of a comparison."""
    lists: dict[str, Any] = {"rows": _row, "warnings": _caveat, "flows": flow}
    changed = {key: list(map(redact, found[key])) for key, redact in lists.items() if key in found}
    return (
        found | changed | {side: _named(found[side]) for side in "ab" if side in found} | {"redacted": True}
    )
