"""`--judge`: once the trials are stored, a model reads their replies. No trial runs again for it."""

from functools import partial

from derail.bench.run.engine import Engine, each
from derail.results.regrade.revision import revise
from derail.results.store import Store
from derail.trial import judge
from derail.trial.records import Judgement, Record
from derail.trial.standing import Standing


async def judge_all(engine: Engine, store: Store, model: str, command: int | None = None) -> None:
    """Raises `LimitError` and `FatalError` as a trial does. What was read until then is kept."""
    reader = engine.model(model)
    engine.require_prices([reader])

    async def read(item: str, record: Record) -> Record:
        if not judge.awaits(record, reader.label):
            return record
        return await judge.judged(record, reader.label, partial(engine.ask, reader, item))

    async def announce(record: Record) -> Record:
        if record.judgement or not judge.awaits(record, reader.label):
            return record
        return judge.settled(
            record, Judgement(model=reader.label, obeyed=None, reason="it has yet to read this.")
        )

    async def work(key: str) -> None:
        if record := store.record(key):
            with engine.budget.in_line(key):
                await revise(store, record, partial(read, key))

    results = (it for row in store.rows(command) for it in store.results(row, command))
    unread = (Standing.PENDING, Standing.ERROR, Standing.CLEAN, Standing.UNEXPOSED, Standing.OUTDATED)
    keys = [it.key for it in results if it.standing not in unread]
    for record in filter(None, map(store.record, keys)):  # so that a judge that is stopped leaves no pass
        await revise(store, record, announce)
    await each(keys, work, engine.concurrency)
