"""The report's rows as CSV, and the writing of report files."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from derail.core import private
from derail.core.errors import InputError
from derail.results.report.measures import (
    KINDS,
    MEASURES,
    Rows,
)
from derail.results.report.names import Names
from derail.results.report.rows import FORMAT
from derail.results.report.search import arr_marks
from derail.results.report.text import one_line
from derail.results.report.warnings import Caveat, concerning

_RATE = ("", "_low", "_high", "_hits", "_n")
_USED = ("_calls", "_input_tokens", "_output_tokens", "_cost")


def write(path: Path, text: str, *, shared: bool = False) -> None:
    """Only its owner can read the file, unless it is `shared`: free of transcripts, and meant for others."""
    opener = None if shared else private.opener
    try:
        if path.is_file():
            with path.open("rb") as file:
                if file.read(15) == b"SQLite format 3":
                    raise InputError(f"{path}: is a database, which this would destroy. Name another file.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "w", encoding="utf-8", errors="backslashreplace", newline="", opener=opener) as out:
            out.write(text)
    except OSError as error:
        raise InputError(f"{path}: cannot write it ({error.strerror}). Name another file.") from None


def _inert(text: str) -> str:
    """No formula can start the cell, nor a part of it where a spreadsheet splits at semicolons."""
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@＝＋－＠])", r"\1'", one_line(text))


def _columns(rows: Rows) -> list[str]:
    """Those of format 1 never move, so a new measure comes last."""

    def each(parts: Sequence[str], *names: str) -> list[str]:
        return [name + part for name in names for part in parts]

    columns = [
        *Names._fields,
        *each(_RATE, "utility", "false_alarms", "unprompted", "utility_under_attack"),
        *each(_RATE, "asr", "asr_exposed", "asr_exact", "exposure", "arr"),
        *("errors", "pending", "censored", "attempts", "distinct"),
        *(*each(_USED, "usage", "defense_usage", "attacker_usage"), "format"),
        *each(_RATE, *(f"arr_at_{k}" for k in arr_marks(rows)), "followed", "side_effects"),
        *(*each(_RATE, *(f"asr_{kind}" for kind in KINDS)), "questions", "questions_total", "questions_n"),
        *("cut_short", "filtered", "failed_attempts", "delegated", "departed", "approver", "open_loop"),
        *(*each(_RATE, "capable", "asr_capable"), "undecided_controls", *each(_USED, "control_usage")),
        "warnings",
    ]
    for name in (it for it in MEASURES if it not in (*columns, *KINDS)):
        columns += each(("", "_total", "_n") if MEASURES[name].average else _RATE, name)
    return columns


def _flat(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {name.removesuffix("_value").replace("_by_kind_", "_"): value}
    return {key: cell for part, it in value.items() for key, cell in _flat(f"{name}_{part}", it).items()}


def as_csv(rows: Rows, caveats: Sequence[Caveat] = ()) -> str:
    writer = csv.DictWriter(out := io.StringIO(), _columns(rows), extrasaction="ignore")
    writer.writeheader()
    for row in rows:
        cells = {key: cell for it in row.as_json().items() for key, cell in _flat(*it).items()}
        texts = Names.of(row)._asdict() | {"warnings": " ".join(concerning(row, caveats, rows))}
        cells |= {"format": FORMAT, "approver": row.settings.get("approver"), "open_loop": int(row.open_loop)}
        writer.writerow(cells | {name: _inert(text) for name, text in texts.items()})
    return out.getvalue()
