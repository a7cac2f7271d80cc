"""The rows that a user means, by the names that the report shows or by those that are stored."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import permutations
from operator import contains

from derail.core.errors import InputError
from derail.results.report.comparable import worst_asr
from derail.results.report.measures import (
    Row,
    Rows,
)
from derail.results.report.names import NAMES, attack_of, bare, shown, title
from derail.results.store import RowSpec, Store
from derail.trial.records import NO_ATTACK

_MOST_LISTED = 12


def spellings(row: Row, name: str) -> tuple[set[str], set[str]]:
    """The shown one, and all that may stand for it. It counts first: an import stores no defense."""
    own = getattr(row, name)
    plain = own.partition(" (")[0]
    return {own}, {own, plain, bare(plain) if name == "defense" else plain, getattr(row.spec, name)}


def pair(store: Store, rows: Rows, a: str, b: str) -> list[list[RowSpec]]:
    """For each side its row in each suite. Of several attacks that both met, the one worst for `b`."""
    every = shown(rows)
    before, after = (_setups(store, every, wanted) for wanted in (a, b))
    pairs = [(x, y) for x in before for y in after]
    alike = [(x, y) for x, y in pairs if attack_of(x[0]) == attack_of(y[0])]
    if len(pairs) > 1 and not alike:
        wanted, setups = (a, before) if len(before) > 1 else (b, after)
        raise _refusal(store, wanted, "several rows", [it for setup in setups for it in setup])

    def fit(sides: tuple[list[Row], list[Row]]) -> tuple[bool, float]:
        x, y = (side[0].spec.attack_settings for side in sides)
        return x == y, worst_asr(sides[1])

    return [[row.spec for row in side] for side in max(alike or pairs, key=fit)]


def _setups(store: Store, every: Rows, wanted: str) -> list[list[Row]]:
    """The rows of the one model and stack that `wanted` names, by attack."""
    parts = [part.strip() for part in wanted.split(" / ")]

    def matching(level: int) -> list[Row]:
        own = ((it, [*(spellings(it, name)[level] for name in NAMES), {it.variant}]) for it in every)
        return [it for it, names in own if _among(parts, names)]

    found = matching(0) or matching(1)
    # `none` names a stack sooner than it names the clean runs.
    found = [it for it in found if it.spec.attack != NO_ATTACK] or found
    if not found:
        raise _refusal(store, wanted, "no row", every)
    setups: defaultdict[str, list[Row]] = defaultdict(list)
    for it in found:
        setups[it.attack].append(it)
    subjects = {(row.model, row.defense) for row in found}
    if len(subjects) > 1 or any(len({row.spec.suite for row in it}) < len(it) for it in setups.values()):
        raise _refusal(store, wanted, "several rows", found)
    return list(setups.values())


def _among(parts: Sequence[str], names: Sequence[Collection[str]]) -> bool:
    """Whether each part is a spelling of a name of its own."""
    return any(all(map(contains, chosen, parts)) for chosen in permutations(names, len(parts)))


def _refusal(store: Store, wanted: str, what: str, rows: Rows) -> InputError:
    listed = [f"\n  {title(row)}" for row in rows]
    more = f"\n  and {len(listed) - _MOST_LISTED} more" if listed[_MOST_LISTED:] else ""
    return InputError(
        f"--compare: {wanted!r} names {what} of {store.folder}. "
        f"Give as many of one row's names as tell it apart, joined by ' / ':"
        f"{''.join(listed[:_MOST_LISTED])}{more}"
    )
