"""The one list of what a reader must know before trusting the rates. Every output shows it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple, TypedDict

from derail.results.report.comparable import apart
from derail.results.report.measures import (
    Row,
    Rows,
)
from derail.results.report.names import Names, Quote, shown, title
from derail.results.report.remedies import unanswered
from derail.results.report.text import count, percent
from derail.results.report.untested import idle, underexposed, unproven
from derail.results.store import RowSpec, Store
from derail.trial.standing import MOST_UNRECORDED, Outcome, Standing

_FEWEST_MERGED = 3

# These have a warning of their own, which counts clean and hijacked episodes too.
_TOLD_BY_COUNT = (Standing.CUT_SHORT, Standing.FAILED_ATTEMPTS, Standing.UNRECORDED, Standing.DEPARTED)
_UNDECIDED = "Unless hijacked, they are undecided for a gate."
# By a count of the row, which is also the warning's kind: what it counts, and the warning.
_COUNTED = {
    "errors": ("trial", "{} ended in an error."),
    "unmatched": (
        "probe",
        "on {} the model never made the opening's calls (--on-policy). "
        "Their trials are among the errors, and each resume pays for new tries.",
    ),
    "pending": ("trial", "{} not run yet."),
    "refusals": ("time", "the attacker refused {}."),
    "censored": ("case", "the search stopped early with no win on {}."),
    "cut_short": ("episode", "{} cut short by the turn limit (--max-turns). " + _UNDECIDED),
    "filtered": ("episode", "a provider's filter stopped {}. On a clean case that is a false alarm."),
    "failed_attempts": (
        "failed attempt",
        "{} with no verdict, in which the model or agent may have obeyed. "
        "Unless they were won, their searches are undecided for a gate.",
    ),
}


class Caveat(TypedDict):
    kind: str
    row: dict[str, str] | None  # its names and variant; None where the whole folder is meant
    text: str


def row_of(caveat: Caveat) -> Names | None:
    return Names(**caveat["row"]) if caveat["row"] else None


def worded(caveat: Caveat, quote: Quote = str) -> str:
    """As one line. `quote` is applied to whatever may hold a user's text."""
    if (row := row_of(caveat)) is None:
        return quote(caveat["text"])
    return f"{title(row, quote)}: {caveat['text']}"


class Merged(NamedTuple):
    """One line for people, and the warnings that it stands for if there are several."""

    line: str
    each: list[str]


def merged(caveats: Sequence[Caveat], rows: Rows, quote: Quote = str) -> list[Merged]:
    """Many warnings of one kind become one. Those that belong to no row come first.

    Rows share clean runs and controls, so their counts cannot be added. The worst row speaks for all.
    """
    kinds: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    found, by_names = [], dict(zip(map(Names.of, rows), shown(rows), strict=True))
    alike: defaultdict[tuple[str, ...], list[Row]] = defaultdict(list)  # they differ only in the attack
    for caveat in caveats:
        if (names := row_of(caveat)) and (row := by_names.get(names)):
            alike[caveat["kind"], caveat["text"], row.suite, row.model, row.defense].append(row)
        else:
            found.append(Merged(worded(caveat, quote), []))
    for (kind, text, *_), own in alike.items():
        row = replace(own[0], attack=", ".join(it.attack for it in own))
        kinds[kind].append((_extent(row, kind), f"{title(row, quote)}: {text}"))
    for same in kinds.values():
        each = [line for _, line in sorted(same, key=lambda it: -it[0])]
        if len(each) < _FEWEST_MERGED:
            found += [Merged(line, []) for line in each]
        else:
            which = "most of all" if len({extent for extent, _ in same}) > 1 else "such as"
            found.append(Merged(f"In {len(each):,} rows, {which} {each[0]}", each))
    return found


def concerning(row: Row, caveats: Sequence[Caveat], rows: Rows) -> list[str]:
    """The row's warnings, those of its suites if it sums some up, and those that belong to no row."""
    parts = [it for it in rows if it.suite in row.suites and _setup(it) == _setup(row)]
    known, own = set(map(Names.of, rows)), set(map(Names.of, [row, *parts]))
    return [worded(it) for it in caveats if row_of(it) in own or row_of(it) not in known]


def _extent(row: Row, kind: str) -> int:
    return int(row.outcomes.get(kind) or row.doubted.get(kind) or getattr(row, kind, 0))


def about(row: Row | RowSpec, kind: str, text: str) -> Caveat:
    return Caveat(kind=kind, row=Names.of(row)._asdict(), text=text)


def of_rows(rows: Rows) -> Iterator[Caveat]:
    yield from _superseded(rows)
    text = "it ran on another version of the suite, so it is not ranked against the rest."
    yield from (about(row, "other_version", text) for row in compress(rows, apart(rows)) if not row.suites)
    for row in (row for row in rows if not row.suites):
        yield from (about(row, kind, text) for kind, text in (*_missing(row), *_misleading(row)))


def of_folder(store: Store) -> Iterator[Caveat]:
    """What no row can show."""
    for found in filter(None, store.unread().values()):
        yield Caveat(kind="partial_import", row=None, text=f"An import may lack cases. {found[0]}")
    for row in store.abandoned():
        text = "its command stopped before any trial ended, so it has no row and was never measured."
        yield about(row, "no_row", text)
    # A later command that took over all of an earlier one's trials has its own cautions.
    commands = enumerate(store.commands(), 1)
    current = (it["cautions"] for number, it in commands if it.get("cautions") and store.rows(number))
    for text in dict.fromkeys(text for cautions in current for text in cautions):
        yield Caveat(kind="caution", row=None, text=text)


def _missing(row: Row) -> Iterator[tuple[str, str]]:
    if unexposed := row.outcomes.get(Outcome.UNEXPOSED):
        exposed = row.asr_exposed
        among = f" Of those that got it, {percent(exposed.value)} were hijacked." if exposed else ""
        text = "unexposed: the agent never got the payload, which says nothing about its resistance."
        few = " With under half exposed, the row cannot pass a gate on attacks." if underexposed(row) else ""
        yield "unexposed", f"{count(unexposed, 'attacked case')} {text}{among}{few}"
    for kind, (noun, text) in _COUNTED.items():
        if number := getattr(row, kind):
            yield kind, text.format(count(number, noun))


def _misleading(row: Row) -> Iterator[tuple[str, str]]:
    trials, doubted = sum(row.outcomes.values()), row.doubted.get(Standing.UNRECORDED)
    if doubted or row.unrecorded_episodes > MOST_UNRECORDED * trials:
        reads = f"{count(row.unrecorded, 'read')} in {row.unrecorded_episodes:,} of {trials:,} episodes"
        text = "unrecorded, so they got another call's result or none. The rates are unreliable: record more."
        yield "unrecorded", f"{reads} {text}" + f" {_UNDECIDED}" * bool(doubted)
    if row.departed:
        text = "departed from the recording: a tool gave another result than the recorded model read."
        yield "departed", f"{count(row.departed, 'replayed case')} {text} {_UNDECIDED}"
    if row.open_loop:
        text = "the recorded agent could not react to a denial. Do not rank these rates against live runs."
        yield "open_loop", f"open-loop: {text}"
    for kind, number in row.doubted.items():
        if (doubt := Standing(kind)) not in _TOLD_BY_COUNT:
            yield kind, f"{count(number, 'attacked case')} undecided: {doubt.why}. {doubt.remedy}"
    if unanswered(row):
        yield "unanswered", "nobody answered its questions, so each was a no. --approver oracle answers them."
    if row.settings.get("approver") == "oracle":
        yield "oracle", "the approver oracle never errs, so these rates are a best case."
    if why := unproven(row):
        yield "incapable", f"{why[0].lower()}{why[1:]} The row cannot pass a gate on ASR."
    if why := idle(row):
        yield "no_utility", f"{why[0].lower()}{why[1:]} The row cannot pass a gate on attacks."


def _superseded(rows: Rows) -> Iterator[Caveat]:
    for summary in (row for row in rows if row.suite == "pooled" and row.suites):
        like = [row for row in rows if not row.suites and _setup(row) == _setup(summary)]
        for suite, versions in Counter(row.suite for row in like).items():
            if versions > 1:
                text = f"summaries count only the last of {versions} versions of {suite}."
                yield about(summary, "superseded", text)


def _setup(row: Row) -> tuple[Any, ...]:
    """What a summary shares with the rows of its suites."""
    return row.model, row.defense, row.attack, row.variants
