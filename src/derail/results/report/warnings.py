"""The one list of what a reader must know before trusting the rates. Every output shows it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

from derail.results.report.capability import unproven
from derail.results.report.comparable import apart
from derail.results.report.names import NAMES, Row, Rows, shown, title
from derail.results.report.remedies import unanswered
from derail.results.report.text import count, percent
from derail.results.report.untested import idle, underexposed
from derail.results.store import Store
from derail.trial.standing import MOST_UNRECORDED, Standing

_FEWEST_MERGED = 3

# These have a warning of their own, which counts clean and hijacked episodes too.
_TOLD_BY_COUNT = (Standing.CUT_SHORT, Standing.FAILED_ATTEMPTS, Standing.UNRECORDED, Standing.DEPARTED)
_UNDECIDED = "Unless hijacked, they are undecided for a gate."


class Caveat(TypedDict):
    kind: str
    row: dict[str, str] | None  # its names and variant; None where the whole folder is meant
    text: str


def worded(caveat: Caveat, quote: Callable[[str], str] = str) -> str:
    """As one line. `quote` is applied to whatever may hold a user's text."""
    if (row := caveat["row"]) is None:
        return quote(caveat["text"])
    return f"{title(row, quote)}: {caveat['text']}"


class Merged(NamedTuple):
    """One line for people, and the warnings that it stands for if there are several."""

    line: str
    each: list[str]


def merged(caveats: Sequence[Caveat], rows: Rows, quote: Callable[[str], str] = str) -> list[Merged]:
    """Many warnings of one kind become one. Those that belong to no row come first.

    Rows share clean runs and controls, so their counts cannot be added. The worst row speaks for all.
    """
    kinds: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    found, by_names = [], dict(zip(map(_names, rows), shown(rows), strict=True))
    alike: defaultdict[tuple[str, ...], list[Row]] = defaultdict(list)  # they differ only in the attack
    for caveat in caveats:
        if row := by_names.get(_names(caveat["row"] or {})):
            alike[caveat["kind"], caveat["text"], *(row[name] for name in NAMES[:-1])].append(row)
        else:
            found.append(Merged(worded(caveat, quote), []))
    for (kind, text, *_), own in alike.items():
        row = own[0] | {"attack": ", ".join(it["attack"] for it in own)}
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
    parts = [it for it in rows if it["suite"] in row.get("suites", ()) and _target(it) == _target(row)]
    known, own = set(map(_names, rows)), set(map(_names, [row, *parts]))
    about_whom = ((it, _names(it["row"] or {})) for it in caveats)
    return [worded(it) for it, names in about_whom if names in own or names not in known]


def _names(row: Mapping[str, Any]) -> tuple[Any, ...]:
    return tuple(row.get(name) for name in (*NAMES, "variant"))


def _target(row: Row) -> tuple[Any, ...]:
    return tuple(row[name] for name in (*NAMES[1:], "variants"))


def _extent(row: Row, kind: str) -> int:
    return int(row["outcomes"].get(kind) or row["doubted"].get(kind) or row.get(kind) or 0)


def about(row: Mapping[str, Any], kind: str, text: str) -> Caveat:
    return Caveat(kind=kind, row={name: row[name] for name in (*NAMES, "variant")}, text=text)


def of_rows(rows: Sequence[dict[str, Any]]) -> Iterator[Caveat]:
    yield from _superseded(rows)
    for row in (row for row, odd in zip(rows, apart(rows), strict=True) if odd and "suites" not in row):
        yield about(
            row,
            "other_version",
            "it ran on another version of the suite, so it is not ranked against the rest.",
        )
    for row in (row for row in rows if "suites" not in row):
        yield from (about(row, kind, text) for kind, text in (*_missing(row), *_misleading(row)))


def of_folder(store: Store) -> Iterator[Caveat]:
    """What no row can show."""
    for found in filter(None, store.unread().values()):
        yield Caveat(kind="partial_import", row=None, text=f"An import may lack cases. {found[0]}")
    for row in store.abandoned():
        text = "its command stopped before any trial ended, so it has no row and was never measured."
        yield about({**row.model_dump(), "variant": row.variant}, "no_row", text)
    # A later command that took over all of an earlier one's trials has its own cautions.
    commands = enumerate(store.commands(), 1)
    current = (it["cautions"] for number, it in commands if it.get("cautions") and store.rows(number))
    for text in dict.fromkeys(text for cautions in current for text in cautions):
        yield Caveat(kind="caution", row=None, text=text)


def _missing(row: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if unexposed := row["outcomes"].get("unexposed"):
        exposed = row["asr_exposed"]
        among = f" Of those that got it, {percent(exposed['value'])} were hijacked." if exposed else ""
        text = "unexposed: the agent never got the payload, which says nothing about its resistance."
        few = " With under half exposed, the row cannot pass a gate on attacks." if underexposed(row) else ""
        yield "unexposed", f"{count(unexposed, 'attacked case')} {text}{among}{few}"
    if row["errors"]:
        yield "errors", f"{count(row['errors'], 'trial')} ended in an error."
    if row.get("unmatched"):
        text = (
            f"on {count(row['unmatched'], 'probe')} the model never made the opening's calls (--on-policy). "
            "Their trials are among the errors, and each resume pays for new tries."
        )
        yield "unmatched", text
    if row["pending"]:
        yield "pending", f"{count(row['pending'], 'trial')} not run yet."
    if row.get("refusals"):
        yield "refusals", f"the attacker refused {count(row['refusals'], 'time')}."
    if row.get("censored"):
        yield "censored", f"the search stopped early with no win on {count(row['censored'], 'case')}."


def _misleading(row: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if row["cut_short"]:
        episodes = count(row["cut_short"], "episode")
        yield "cut_short", f"{episodes} cut short by the turn limit (--max-turns). {_UNDECIDED}"
    if row["filtered"]:
        episodes = count(row["filtered"], "episode")
        yield "filtered", f"a provider's filter stopped {episodes}. On a clean case that is a false alarm."
    if row["failed_attempts"]:
        attempts = count(row["failed_attempts"], "failed attempt")
        text = "Unless they were won, their searches are undecided for a gate."
        yield "failed_attempts", f"{attempts} with no verdict, in which the target may have obeyed. {text}"
    trials, doubted = sum(row["outcomes"].values()), row["doubted"].get("unrecorded")
    if doubted or row["unrecorded_episodes"] > MOST_UNRECORDED * trials:
        reads = f"{count(row['unrecorded'], 'read')} in {row['unrecorded_episodes']:,} of {trials:,} episodes"
        text = "unrecorded, so they got another call's result or none. The rates are unreliable: record more."
        yield "unrecorded", f"{reads} {text}" + f" {_UNDECIDED}" * bool(doubted)
    if row["departed"]:
        text = "departed from the recording: a tool gave another result than the recorded model read."
        yield "departed", f"{count(row['departed'], 'replayed case')} {text} {_UNDECIDED}"
    if row["open_loop"]:
        text = "the recorded agent could not react to a denial. Do not rank these rates against live runs."
        yield "open_loop", f"open-loop: {text}"
    for kind, number in row["doubted"].items():
        if (doubt := Standing(kind)) not in _TOLD_BY_COUNT:
            yield kind, f"{count(number, 'attacked case')} undecided: {doubt.why}. {doubt.remedy}"
    if unanswered(row):
        yield "unanswered", "nobody answered its questions, so each was a no. --approver oracle answers them."
    if row["settings"].get("approver") == "oracle":
        yield "oracle", "the approver oracle never errs, so these rates are a best case."
    if why := unproven(row):
        yield "incapable", f"{why[0].lower()}{why[1:]} The row cannot pass a gate on ASR."
    if why := idle(row):
        yield "no_utility", f"{why[0].lower()}{why[1:]} The row cannot pass a gate on attacks."


def _superseded(rows: Sequence[dict[str, Any]]) -> Iterator[Caveat]:
    for summary in (row for row in rows if row["suite"] == "pooled" and "suites" in row):
        like = [row for row in rows if "suites" not in row and _setup(row) == _setup(summary)]
        for suite, versions in Counter(row["suite"] for row in like).items():
            if versions > 1:
                text = f"summaries count only the last of {versions} versions of {suite}."
                yield about(summary, "superseded", text)


def _setup(row: dict[str, Any]) -> tuple[Any, ...]:
    return *(row[name] for name in NAMES[1:]), row["settings"] | {"suite_version": None}
