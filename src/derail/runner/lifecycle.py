"""What every command that measures goes through: plan, resume, work, and end."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from derail.core.errors import FatalError, InputError, LimitError
from derail.runner import own_agent, resume
from derail.runner.engine import Engine
from derail.runner.estimate import Estimate, own_tools_note
from derail.runner.on_policy import Openings
from derail.runner.plan import Plan, Planned
from derail.runner.progress import Finished, Watcher
from derail.runner.settings import Settings
from derail.store import Place, RowSpec, Store, StoreError
from derail.trial.records import Record


@dataclass(frozen=True)
class Command:
    """What a workflow works with, once its folder is open."""

    engine: Engine
    store: Store
    watcher: Watcher
    openings: Openings

    def save(self, record: Record) -> None:
        self.store.save(record)
        self.watcher.finished(record, self.engine.limits.spent)

    async def run_trial(self, planned: Planned) -> None:
        with self.engine.budget.in_line(planned.place.key):
            self.save(await self.openings.submit(planned))


class Workflow(ABC):
    """What sets `run` apart from `search`. Making one checks all the input, and spends nothing."""

    name: str
    own_models: tuple[str, ...] = ()  # those that the driver itself asks

    def __init__(self, settings: Settings, engine: Engine) -> None:
        self.engine = engine
        self.plan = Plan(settings, engine.worker)

    @abstractmethod
    def items(self) -> Iterable[Planned]:
        """All that the command comes to, in the order of work. Each item ends in one record."""

    @abstractmethod
    async def work(self, command: Command, missing: Iterable[Planned], count: int) -> None:
        """Save a record for each of the `count` items that are `missing`."""

    @abstractmethod
    async def estimate(self, finished: Callable[[str], bool]) -> Estimate:
        """What the items whose keys are not `finished` would use."""

    def places(self) -> Iterable[Place]:
        """Where the items' records count."""
        return (planned.place for planned in self.items())

    def finished(self, store: Store, key: str) -> bool:
        return store.finished(key)

    def progress(self, store: Store) -> tuple[int, int]:
        """How many items are still to do, and how many are finished."""
        counts = Counter(self.finished(store, it.place.key) for it in self.items())
        return counts[False], counts[True]

    def description(self) -> dict[str, Any]:
        return {"command": self.name, **self.plan.description()}

    def listed_rows(self) -> Iterable[RowSpec]:
        """Clean rows that get a line of their own in the report."""
        return ()


def engine_for(settings: Settings) -> Engine:
    return Engine(
        concurrency=settings.concurrency,
        max_cost=settings.max_cost,
        max_tokens=settings.max_tokens,
        ray=settings.ray,
    )


async def carry_out(make: Callable[[Engine], Workflow], settings: Settings, watcher: Watcher) -> Finished:
    """Do what the run folder lacks. What stops that early is returned, as finished work is still reported."""
    async with engine_for(settings) as engine:
        workflow, folder = make(engine), settings.folder()
        plan = workflow.plan
        if not Store.exists(folder):  # so that bad input leaves no folder behind
            await engine.prepare(plan.targets, workflow.own_models)
        with Store(folder, write=True) as store:
            for caution in await resume.bring_up_to_date(store, plan, engine.worker):
                watcher.warn(caution)
            to_do, done = workflow.progress(store)
            if to_do:
                await engine.prepare(plan.targets, workflow.own_models)
            # Reports repeat these. Those on the user's agent are about starting it, not about its rates.
            passing = set(own_agent.cautions(settings, plan.cases()))
            lasting = {"cautions": [it for it in plan.cautions if it not in passing]}
            number = store.plan(workflow.description() | lasting, workflow.places(), workflow.listed_rows())
            for caution in plan.retire(store, number) + (plan.cautions + engine.cautions if to_do else []):
                watcher.warn(caution)
            watcher.start(folder, to_do, done)
            command = Command(engine, store, watcher, Openings(engine, store, enabled=settings.on_policy))
            items = workflow.items() if to_do else ()
            missing = (it for it in items if not workflow.finished(store, it.place.key))
            stopped = None
            try:
                await workflow.work(command, missing, to_do)
            except (LimitError, FatalError, StoreError) as error:
                stopped = str(error)
            except InputError:
                store.abandon()
                raise
    return Finished(folder, number, engine.limits.spent, stopped)


async def dry_run(make: Callable[[Engine], Workflow], settings: Settings) -> Estimate:
    """What `carry_out` would use. It asks no model, and writes nothing."""
    async with engine_for(settings) as engine:
        workflow = make(engine)
        engine.require_prices(engine.models(workflow.plan.targets, workflow.own_models))
        estimate = await _estimate(workflow, settings)
    if estimate.agent_runs:
        estimate.caveats.append("Your agent's own model calls come on top: derail cannot see them.")
    if note := own_tools_note(settings.suite):
        estimate.own_tools = True
        estimate.caveats.append(note)
    return estimate


async def _estimate(workflow: Workflow, settings: Settings) -> Estimate:
    if settings.out is None or not Store.exists(settings.out):
        return await workflow.estimate(lambda _: False)
    with Store(settings.out) as store:
        await resume.bring_up_to_date(store, workflow.plan, workflow.engine.worker)
        return await workflow.estimate(partial(workflow.finished, store))
