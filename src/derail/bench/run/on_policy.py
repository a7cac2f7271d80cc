"""One on-policy opening for each probe and model, which all its trials share."""

import asyncio
from collections import defaultdict

from derail.bench.run.engine import Engine
from derail.bench.run.paid import PaidReplies, usage
from derail.bench.run.plan import Planned
from derail.bench.run.worker import record_of
from derail.core.data import digest
from derail.core.errors import EpisodeError
from derail.core.messages import Message, Usage
from derail.results.store import Store
from derail.suites.probes.on_policy import TRIES, NoMatch, sample
from derail.trial.records import Record, Trial
from derail.trial.standing import Outcome


class Openings:
    """Submits trials. If `enabled`, a probe's trials get the one opening that the store keeps for it."""

    def __init__(self, engine: Engine, store: Store, *, enabled: bool) -> None:
        self._engine = engine
        self._store = store
        self._enabled = enabled
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._failures: dict[str, EpisodeError] = {}  # not stored: like any error, tried again on resume
        self._unbilled: dict[str, Usage] = {}  # of those failures

    async def submit(self, planned: Planned, trial: Trial | None = None) -> Record:
        """`trial` is a variation of the planned one. A probe's first record carries its opening's usage."""
        trial = trial or planned.trial()
        item, replies = planned.place.key, self._store.replies
        if not (self._enabled and planned.case.opening):
            return await self._engine.submit(trial, item, replies)
        key = self._key(planned)
        try:
            opening = await self._opening(planned, key)
            record = await self._engine.submit(trial.model_copy(update={"opening": opening}), item, replies)
        except EpisodeError as error:
            row = planned.place.row
            record = record_of(
                trial,
                planned.case,
                (row.model, row.defense),
                outcome=Outcome.ERROR,
                reason=f"No verdict: {error}.",
                failure=str(error),
                unmatched=isinstance(error, NoMatch),
            )
        sampling = self._unbilled.pop(key, Usage())
        if record.outcome != Outcome.ERROR and (paid := replies.of(key)):
            sampling = usage(paid)
            replies.forget(key)
        return record.model_copy(update={"usage": record.usage + sampling})

    async def _opening(self, planned: Planned, key: str) -> tuple[Message, ...]:
        async with self._locks[key]:
            if key in self._failures:
                raise self._failures[key].with_traceback(None)
            if stored := self._store.journal(key):
                return tuple(map(Message.model_validate, stored[0][1]))
            turns = await self._sample(planned, key)
            self._store.append(key, "opening", turns)
            return turns

    async def _sample(self, planned: Planned, key: str) -> tuple[Message, ...]:
        case, replies = planned.case, self._store.replies
        paid = PaidReplies(key, replies)
        model = paid.around(self._engine.model(planned.subject.model))
        try:
            with self._engine.budget.account(planned.place.key, key, TRIES * len(case.opening)):
                return await sample(case, model, system=planned.subject.system, seed=planned.place.seed)
        except EpisodeError as error:
            self._failures[key], self._unbilled[key] = error, usage(replies.of(key))
            if isinstance(error, NoMatch):
                replies.forget(key)
            else:
                paid.failed()
            raise

    def _key(self, planned: Planned) -> str:
        model = self._engine.model(planned.subject.model).identity
        return digest("opening", model, planned.subject.system, planned.case.fingerprint, planned.place.seed)
