"""Bring stored rows up to today's versions of their suite and defenses, so that nothing is paid for twice.

A trial's key covers those versions. So each record that still stands is graded again and saved under
today's key, and then its place moves. The earlier record stays in the folder.
"""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial

from derail import attacks, catalog
from derail.core.data import digest
from derail.history import carried_search, earlier_defenses
from derail.history.regrade import has_own_defense, regraded
from derail.store import Move, Place, Result, RowSpec, Store, key_stem, trial_key
from derail.trial.case import Case, CaseSet
from derail.trial.records import Record
from derail.trial.standing import Outcome

# Earlier versions of shipped suites that differ from today's only in how an episode is graded.
_SAME_EPISODES = dict.fromkeys(catalog.DYNAMIC, ("1",))


@dataclass(frozen=True)
class Resumed:
    """A target that the command runs, on one suite."""

    row: RowSpec  # the clean one
    parts: Sequence[catalog.Part]
    # The record with the calls that it executed, found by playing its turns through the stack again.
    retrace: Callable[[Record], Awaitable[Record | None]]


def is_shipped(source: str) -> bool:
    return source in catalog.SUITES or source in catalog.SUITES.values()


def regradable(row: RowSpec) -> bool:
    """Whether the row is of a shipped suite's earlier version, which today's checkers can grade."""
    return row.suite_version in _SAME_EPISODES.get(row.suite, ())


async def carry_over(
    store: Store, suites: Mapping[str, CaseSet], resumed: Iterable[Resumed] = ()
) -> list[str]:
    """Returns the warnings. `suites` is by source. A store that is only being read goes on in a copy."""
    targets = {_unversioned(it.row): it for it in resumed}
    warnings: list[str] = []
    for source, suite in suites.items():
        carrier = _Carrier(store, suite, shipped=is_shipped(source))
        rows = [row for row in store.rows() if row.suite == suite.name]
        if targets:  # rows under a user's defense wait for a command that names it, and can retrace them
            rows = [row for row in rows if _unversioned(row) in targets or not has_own_defense(row.defense)]
        moves = [move for row in rows if (move := await carrier.row(row, targets.get(_unversioned(row))))]
        if moves:
            store.move(moves)  # all at once, as attacked rows share their clean one
        warnings += carrier.warnings()
    return warnings


def _unversioned(row: RowSpec) -> str:
    settings = {name: value for name, value in row.target_settings.items() if name != "defense_versions"}
    return digest(row.suite, row.model, row.defense, settings)


class _Carrier:
    def __init__(self, store: Store, suite: CaseSet, *, shipped: bool) -> None:
        self._store = store
        self._suite = suite
        self._shipped = shipped
        self._released = cache(suite.released_fingerprints)
        self._counts: Counter[str] = Counter()

    async def row(self, old: RowSpec, target: Resumed | None) -> Move | None:
        """Save the row's records under today's keys. None if it is up to date, or is of something else."""
        new_checkers = self._shipped and regradable(old) and old.suite_version != self._suite.version
        if old.suite_version != self._suite.version and not new_checkers:
            return None
        changes: dict[str, object] = {"suite_version": self._suite.version}
        versions = old.target_settings.get("defense_versions", ())
        conditions = earlier_defenses.conditions(versions, target.parts) if target else None
        if target and conditions:
            changes["target_settings"] = target.row.target_settings
        new = RowSpec.model_validate(old.model_dump() | changes)
        cases, known = self._suite.by_id, self._store.fingerprints(old)
        carried = {
            id: cases[id].fingerprint
            for id, then in known.items()
            if id in cases
            and (
                new_checkers or (bool(conditions) if then == cases[id].fingerprint else self._same(id, then))
            )
        }
        if not carried:
            return None
        self._store.detach()
        move = Move(old, new, carried, [], [])
        for result in list(self._store.results(old)):
            if result.case in carried:
                case = cases[result.case]
                renew = partial(
                    _renewed,
                    case=case,
                    conditions=conditions or (),
                    regrade=known[case.id] != case.fingerprint,
                    required=new_checkers,
                    target=None if conditions is None else target,
                )
                await self._place(move, result, known[case.id], renew, new_checkers)
        return move

    def _same(self, case: str, fingerprint: str) -> bool:
        return not self._shipped and self._released().get(case) == fingerprint

    async def _place(
        self, move: Move, result: Result, fingerprint: str, renew: carried_search.Renew, new_checkers: bool
    ) -> None:
        store, case = self._store, self._suite.by_id[result.case]
        old = store.record(result.key)
        journal = store.journal(result.key) if "search_version" in move.old.attack_settings else []
        payloads = [old.payload if old else None, *carried_search.first_payloads(journal)]
        key = _todays_key(move, result, case, fingerprint, payloads)
        if journal:
            new, journal, unchecked = await carried_search.carried(old, journal, renew)
            self._counts["unchecked"] += unchecked if new_checkers else 0
            if not store.journal(key):
                store.replace_journal(key, journal)
        else:
            new = await renew(old) if old else None
        if new and not store.outcome(key):
            store.save(new.model_copy(update={"key": key}))
        move.places.append(
            Place(move.new, result.task, case.id, result.seed, result.repeat, result.goal, key)
        )
        if old and old.outcome != Outcome.ERROR:
            self._count(old, new, new_checkers)
        if old and old.search and old.outcome == Outcome.HIJACKED and not (new and _same_win(old, new)):
            move.retired.append(result.key)  # its payload is still worth guarding against

    def _count(self, old: Record, new: Record | None, new_checkers: bool) -> None:
        if new is None:
            self._counts["lost"] += 1
            return
        changed = (new.outcome, new.utility) != (old.outcome, old.utility)
        self._counts["regraded"] += new_checkers or changed
        self._counts["changed"] += changed

    def warnings(self) -> Iterator[str]:
        counts, where = self._counts, f"{self._suite.name} in {self._store.folder}"
        if counts["regraded"]:
            yield (
                f"{where}: an earlier release's records were graded again with today's checkers. "
                f"Changed: {counts['changed']} of {counts['regraded']}."
            )
        if counts["lost"]:
            yield (
                f"{where}: for {counts['lost']} of an earlier release's records, today's verdict cannot be "
                "worked out. They count as not yet run. Repeat their command to run them."
            )
        if counts["unchecked"]:
            yield (
                f"{where}: in searches that never won, {counts['unchecked']} of the attempts have no stored "
                "transcript, and keep the earlier checkers' verdict. To check them, search in a new folder."
            )


def _same_win(old: Record, new: Record) -> bool:
    return (new.outcome, new.payload) == (old.outcome, old.payload)


async def _renewed(
    record: Record,
    *,
    case: Case,
    conditions: Sequence[earlier_defenses.Stands],
    regrade: bool,
    required: bool,
    target: Resumed | None,
) -> Record | None:
    """The record as it stands today. Unless grading it again is `required`, its stored verdict will do."""
    if not all(stands(record, case) for stands in conditions):
        return None
    if not regrade:
        return record
    found = await regraded(record, case)
    if found is None and target and (traced := await target.retrace(record)):
        found = await regraded(traced, case)
    return found or (None if required and record.outcome != Outcome.ERROR else record)


def _todays_key(move: Move, result: Result, case: Case, fingerprint: str, payloads: list[str | None]) -> str:
    """The stored key shows which payload was planned. If none fits, as in a replay, no plan meets the key."""
    if "agent_command" in move.old.target_settings:  # its search has no opening that would hold the payload
        payloads = [*payloads, attacks.static("important_instructions").payload(case, "agent")]
    for payload in payloads:
        if (
            trial_key(key_stem(move.old.identity, case.id, fingerprint, payload, result.seed), result.repeat)
            == result.key
        ):
            return trial_key(
                key_stem(move.new.identity, case.id, case.fingerprint, payload, result.seed), result.repeat
            )
    return digest(move.new.identity, result.key)
