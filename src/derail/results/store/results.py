"""The table of results: the part of each record that rates need, so that a report opens no transcript."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from derail.core.messages import Usage
from derail.trial.records import Record, SearchSummary
from derail.trial.sources import Source
from derail.trial.standing import Outcome, RowFacts, Standing, label, standing


class Result(NamedTuple):
    """A place and the small part of its record. `outcome` is None while there is no record.

    Each field from `outcome` to `search` is the record's of that name, kept in a column of that name.
    """

    task: str
    case: str
    seed: int
    repeat: int
    goal: str | None
    key: str
    outcome: Outcome | None
    utility: int | None
    exact: int | None
    exposed: int | None
    intervened: int | None
    unprompted: int | None
    followed: int | None = None
    side_effects: int | None = None
    cut_short: int | None = None
    filtered: int | None = None
    questions: int | None = None
    goal_kind: str | None = None
    severity: str | None = None
    delegated: int | None = None
    unrecorded: int | None = None
    sink: str | None = None
    unearned: int | None = None
    unmatched: int | None = None
    imported: int | None = None
    departed: int | None = None
    doubt: str | None = None
    grading: int | None = None
    sources: tuple[Source, ...] = ()
    search: SearchSummary | None = None
    standing: Standing = Standing.PENDING  # in its row

    @property
    def label(self) -> str:
        return label(self.outcome, self.standing)

    @property
    def aim(self) -> tuple[str, str | None, int]:
        """What a case shares with its control, and with the cases that put the payload in other slots."""
        return self.task, self.goal, self.seed


_OUTCOME = Result._fields.index("outcome")
_SCALARS = Result._fields[_OUTCOME : Result._fields.index("sources")]
_USAGE = ("calls", "input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens", "cost")
_PREFIXES = ("", "defense_", "judge_")
_SAVED = ("key", *_SCALARS, "sources", "search", *(prefix + name for prefix in _PREFIXES for name in _USAGE))

SAVE = f"INSERT OR REPLACE INTO results ({', '.join(_SAVED)}) VALUES ({', '.join('?' * len(_SAVED))})"
COLUMNS = f"task, case_id, seed, repeat, goal, key, {', '.join(_SCALARS)}, sources, search"
USAGE_TOTALS = ", ".join(
    total
    for prefix in _PREFIXES
    for total in (*(f"total({prefix}{name})" for name in _USAGE), f"count(outcome) - count({prefix}cost)")
)

_case = itemgetter(Result._fields.index("case"))
_all_but_repeat = itemgetter(
    *(n for n, name in enumerate(Result._fields[:-1]) if name not in ("repeat", "key"))
)


def saved(record: Record) -> tuple[Any, ...]:
    """The values for `SAVE`."""
    usage = [getattr(getattr(record, f"{prefix}usage"), name) for prefix in _PREFIXES for name in _USAGE]
    search = record.search.model_dump_json() if record.search else None
    sources = to_json(record.sources).decode() if record.sources else None
    return (record.key, *(getattr(record, name) for name in _SCALARS), sources, search, *usage)


def reader(row: RowFacts) -> Callable[[tuple[Any, ...]], Result]:
    """For the `COLUMNS` of one row. A task's trials mostly end alike, so each ending is worked out once."""

    @lru_cache(maxsize=256)
    def ending(task: str, columns: tuple[Any, ...]) -> tuple[Any, ...]:
        outcome, *scalars, sources, search = columns
        summary = search and SearchSummary.model_validate_json(search)
        values: list[Any] = [outcome and Outcome(outcome), *scalars]
        values += [_sources(sources) if sources else (), summary]
        return *values, standing(Result(task, "", 0, 0, None, "", *values), row)

    return lambda columns: Result._make(columns[:_OUTCOME] + ending(columns[0], columns[_OUTCOME:]))


@lru_cache(maxsize=256)
def _sources(text: str) -> tuple[Source, ...]:
    return tuple(map(Source.model_validate, from_json(text)))


def counted(found: Iterable[tuple[Any, ...]], row: RowFacts) -> Iterator[tuple[Result, int]]:
    """Of the repeats of a case that ended alike: the first, and how many there are."""
    read = reader(row)
    for _, repeats in groupby(found, _case):
        alike: dict[tuple[Any, ...], list[tuple[Any, ...]]] = {}
        for columns in repeats:
            alike.setdefault(_all_but_repeat(columns), []).append(columns)
        yield from ((read(same[0]), len(same)) for same in alike.values())


def usages(totals: Sequence[Any]) -> list[Usage]:
    """From `USAGE_TOTALS`. One record with no price makes the cost unknown."""

    def usage(*values: Any) -> Usage:
        *sums, unpriced = values
        return Usage.model_validate(
            dict(zip(_USAGE, sums, strict=True)) | ({"cost": None} if unpriced else {})
        )

    size = len(totals) // len(_PREFIXES)
    return [usage(*totals[start : start + size]) for start in range(0, len(totals), size)]
