"""Bring the verdicts in a run folder up to today's checkers and rules. No model is asked."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial

from derail.results.regrade.restaging import restaged
from derail.results.regrade.revision import revise
from derail.results.store import Result, RowSpec, Store, at_seed
from derail.suites import catalog
from derail.trial import judge
from derail.trial.case import Case
from derail.trial.records import Record
from derail.trial.rereading import reread
from derail.trial.standing import GRADING, Outcome

_LEFT_BEHIND = (
    -1
)  # as `grading`: its calls do not run on its edited case, so reading it again settles nothing


@dataclass
class Regraded:
    records: int = 0
    changed: int = 0

    def warnings(self, store: Store) -> Iterator[str]:
        if self.changed:
            yield (
                f"{store.folder}: an earlier release's records were graded again with today's checkers. "
                f"Changed: {self.changed:,} of {self.records:,}."
            )


def is_outdated(result: Result) -> bool:
    return result.outcome is not None and (result.grading or 0) < GRADING


async def regrade(
    store: Store, sources: Mapping[str, str | None], rows: list[RowSpec], *, everything: bool = False
) -> Regraded:
    """Those that an earlier release graded, or `everything`. A store that is only read goes on in a copy.

    `sources` has the SUITE argument of each suite by its name. With None the suite's own checkers stand, and
    only the transcripts are read again. A suite that it lacks is left as it is, unless it was imported.
    """
    done, load = Regraded(), cache(catalog.suite)
    for row in rows:
        source, known = sources.get(row.suite), store.fingerprints(row)
        results = [it for it in store.results(row) if it.outcome and (everything or is_outdated(it))]
        today: dict[str, str] = {}  # the fingerprints of edited cases, by whether their records could follow
        lost: dict[str, str] = {}
        for result in results:
            if not (result.imported or row.suite in sources) or not (record := store.record(result.key)):
                continue
            case, unchanged = None, True
            if source and not result.imported:
                suite = load(source, result.seed)
                name = result.case if suite.seed is None else at_seed(result.case, result.seed)
                case = suite.find(result.case)
                unchanged = case is not None and known.get(name) == case.fingerprint
            store.detach()
            revised = await revise(store, record, partial(_regraded, case=case, unchanged=unchanged))
            if case and not unchanged:
                (today if revised.grading == GRADING else lost)[name] = case.fingerprint
            done.records += 1
            done.changed += (revised.outcome, revised.utility) != (record.outcome, record.utility)
        # So that a run of today can be compared with it.
        if (
            (today or lost)
            and source in catalog.SUITES
            and (version := load(source, 0).version) != row.suite_version
        ):
            today = {name: it for name, it in today.items() if name not in lost}
            store.rename(row, RowSpec.model_validate(row.model_dump() | {"suite_version": version}), today)
    return done


async def _regraded(record: Record, *, case: Case | None, unchanged: bool) -> Record:
    bare = judge.unjudged(record)
    found = await restaged(bare, case) if case else None
    if found is None:
        if (not unchanged or bare.grading == _LEFT_BEHIND) and bare.outcome != Outcome.ERROR:
            return record.model_copy(update={"grading": _LEFT_BEHIND})
        found = reread(bare) if bare.grading < GRADING else bare
    # An earlier script gave up at any edit of the payload, so it has to play again.
    if bare.grading < GRADING and bare.scripted and found.goal and found.outcome != Outcome.HIJACKED:
        edited = any(note.action == "withheld" for note in found.notes)
        found = found.model_copy(update={"unearned": found.unearned or edited})
    if record.judgement and judge.awaits(found, record.judgement.model):
        return judge.settled(found, record.judgement)
    return found
