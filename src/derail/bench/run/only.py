"""`--only`: the cases that a command is held to, by id or in a case list."""

import json
from collections.abc import Iterable, Iterator, Sequence
from os.path import isfile
from pathlib import Path
from typing import NamedTuple

from derail.core.errors import InputError, unknown
from derail.core.files import check_format, read_data
from derail.trial.case import CaseSet

_FORMAT = 1


class _Wanted(NamedTuple):
    suite: str | None  # None: whichever has the case
    case: str


def case_list(cases: Iterable[tuple[str, str]]) -> str:
    """The text of a file that names each suite and case."""
    listed = [{"suite": suite, "case": case} for suite, case in dict.fromkeys(cases)]
    return json.dumps({"format": _FORMAT, "cases": listed}, indent=2) + "\n"


def chosen(given: Sequence[str], suites: Sequence[CaseSet]) -> dict[str, set[str]]:
    """The ids of the cases, by the name of their suite."""
    found: dict[str, set[str]] = {suite.name: set() for suite in suites}
    for text in given:
        is_case = any(text in suite.by_id for suite in suites)
        is_file = not is_case and (text.endswith(".json") or isfile(text))
        for wanted in _read(Path(text)) if is_file else [_Wanted(None, text)]:
            named = [suite for suite in suites if wanted.suite in (None, suite.name)]
            if not named:
                raise InputError(
                    f"--only: {text} has cases of the suite {wanted.suite}. Name that suite too."
                )
            if not (having := [suite for suite in named if wanted.case in suite.by_id]):
                raise InputError(f"--only: {_lacking(wanted.case, named)}")
            for suite in having:
                found[suite.name].add(wanted.case)
    return found


def _lacking(case: str, suites: Sequence[CaseSet]) -> object:
    if any(suite.find(case) for suite in suites):
        return f"{case} is one slot of a case. Add --each-slot."
    return unknown("case", case, [id for suite in suites for id in suite.by_id])


def _read(path: Path) -> Iterator[_Wanted]:
    data = read_data(path)
    if isinstance(data, dict):
        check_format(data, path, _FORMAT)
    if not (isinstance(data, dict) and isinstance(entries := data.get("cases"), list)):
        raise InputError(f'{path}: has no list "cases". Write one with `derail diff --flipped FILE`.')
    if not entries:
        raise InputError(f"{path}: lists no case, so there is nothing to run.")
    for number, entry in enumerate(entries, 1):
        match entry:
            case {"suite": str(suite), "case": str(case)}:
                yield _Wanted(suite, case)
            case _:
                raise InputError(f'{path}: entry {number} needs "suite" and "case", both as text.')
