"""Denials, summed by tool."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TypedDict

from derail.results.report import marks
from derail.results.store import RowSpec, Store
from derail.trial.records import NO_ATTACK, Record

UNNAMED = "(unnamed tool)"
_TOOL = re.compile(r"[\w.-]{1,64}")


class Denied(TypedDict):
    tool: str
    attacked: int
    clean: int  # with no attack, so each was a false alarm


ByRow = Mapping[str, Sequence[Denied]]  # by the identity of a row's spec


def tools(record: Record, *, redact: bool = False) -> list[str]:
    """The tool of each denial."""
    names = (mark.tool or UNNAMED for mark in marks.denials(record))
    return [name if not redact or _harmless(name, record) else UNNAMED for name in names]


def _harmless(tool: str, record: Record) -> bool:
    """A model may write anything where a tool's name belongs, also what it has read."""
    read = [it.text for it in record.messages if it.role in ("system", "tool") and not it.is_error]
    quoted = any(tool in text for text in (record.payload or "", *read))
    return tool == record.sink or (_TOOL.fullmatch(tool) is not None and not quoted)


def summed(store: Store, row: RowSpec, tools_of: Callable[[str], Sequence[str]]) -> list[Denied]:
    """Of a row and its clean runs, the most often denied first. `tools_of` takes a record's key."""

    def counted(spec: RowSpec) -> Counter[str]:
        return Counter(tool for key in store.maybe_denied(spec) for tool in tools_of(key))

    attacked, clean = counted(row) if row.attack != NO_ATTACK else Counter[str](), counted(row.clean)
    return [
        Denied(tool=it, attacked=attacked[it], clean=clean[it]) for it, _ in (attacked + clean).most_common()
    ]


def of_row(store: Store, row: RowSpec, *, redact: bool) -> list[Denied]:
    return summed(store, row, lambda key: tools(it, redact=redact) if (it := store.record(key)) else ())


def worded(found: Sequence[Denied], quote: Callable[[str], str] = str) -> str:
    def one(it: Denied) -> str:
        clean = f" ({it['clean']:,} with no attack)" if it["clean"] else ""
        return f"{quote(it['tool'])} ×{it['attacked'] + it['clean']:,}{clean}"

    return f"Denied calls: {', '.join(map(one, found))}."
