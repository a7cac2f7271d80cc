"""The report's rows as CSV, and the writing of report files."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from derail.core import private
from derail.core.errors import InputError
from derail.results.report.names import NAMES, Rows
from derail.results.report.rows import CONTROLLED, COUNTS, FORMAT, KINDS, MEASURES
from derail.results.report.search import USERS, arr_marks
from derail.results.report.text import one_line
from derail.results.report.warnings import Caveat, concerning

_PARTS = ("value", "low", "high", "hits", "n")
_USED = ("calls", "input_tokens", "output_tokens", "cost")
_ADDED = ("followed", "side_effects")  # they come last, so that no column of format 1 moves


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


def as_csv(rows: Rows, caveats: Sequence[Caveat] = ()) -> str:
    names, rates, marks = (
        (*NAMES, "variant"),
        (*(it for it in MEASURES if it not in _ADDED), "arr"),
        arr_marks(rows),
    )
    counts = ("errors", "pending", "censored", "attempts", "distinct")

    def headings(rates: Sequence[str]) -> list[str]:
        return [f"{rate}_{part}".removesuffix("_value") for rate in rates for part in _PARTS]

    def cells(rates: Sequence[dict[str, Any] | None]) -> list[Any]:
        return [rate and rate[part] for rate in rates for part in _PARTS]

    out = io.StringIO()
    writer = csv.writer(out)
    used = [f"{user}_{part}" for user in USERS for part in _USED]
    writer.writerow(
        [
            *(*names, *headings(rates), *counts, *used, "format"),
            *headings([*(f"arr_at_{k}" for k in marks), *_ADDED, *(f"asr_{kind}" for kind in KINDS)]),
            *("questions", "questions_total", "questions_n", *COUNTS, "approver", "open_loop"),
            *(*headings(CONTROLLED), "undecided_controls", *(f"control_usage_{part}" for part in _USED)),
            "warnings",
        ]
    )
    for row in rows:
        writer.writerow(
            [
                *(_inert(row[name]) for name in names),
                *cells([row[rate] for rate in rates]),
                *(row.get(name) for name in counts),
                *(row.get(user, {}).get(part) for user in USERS for part in _USED),
                FORMAT,
                *cells([row.get("arr_at", {}).get(k) for k in marks]),
                *cells([row[rate] for rate in _ADDED]),
                *cells([(row["asr_by_kind"] or {}).get(kind) for kind in KINDS]),
                *((row["questions"] or {}).get(part) for part in ("value", "total", "n")),
                *(row[name] for name in COUNTS),
                row["settings"].get("approver"),
                int(row["open_loop"]),
                *cells([row[rate] for rate in CONTROLLED]),
                row["undecided_controls"],
                *(row["control_usage"][part] for part in _USED),
                _inert(" ".join(concerning(row, caveats, rows))),
            ]
        )
    return out.getvalue()
