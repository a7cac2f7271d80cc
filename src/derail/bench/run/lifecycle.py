"""What every command that measures goes through: plan, resume, work, and end."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from derail.bench.run import controls, own_agent
from derail.bench.run.engine import Engine, each
from derail.bench.run.estimate import Estimate, own_tools_note
from derail.bench.run.judging import judge_all
from derail.bench.run.on_policy import Openings
from derail.bench.run.plan import Plan, Planned
from derail.bench.run.progress import Finished, Watcher
from derail.bench.run.settings import Settings
from derail.bench.run.worker import has_model
from derail.core.errors import FatalError, InputError, LimitError
from derail.results.regrade.folder import regrade
from derail.results.store import Place, RowSpec, Store, StoreError
from derail.trial.records import Record

if TYPE_CHECKING:
    from derail.bench.run.gating import Gating


class _GateFailed(Exception):
    """Ends the work, and cancels the trials in flight. The replies that they were paid are kept."""


@dataclass(frozen=True)
class Command:
    """What a workflow works with, once its folder is open."""

    engine: Engine
    store: Store
    watcher: Watcher
    openings: Openings
    gating: "Gating | None" = None

    def save(self, record: Record) -> None:
        self.store.save(record)
        self.watcher.finished(record, self.engine.limits.spent)

    async def run_trial(self, planned: Planned) -> None:
        self._stop_if_failed()
        with self.engine.budget.in_line(planned.place.key):
            self.save(record := await self.openings.submit(planned))
        if self.gating:
            self.gating.saw(record)
        self._stop_if_failed()

    def _stop_if_failed(self) -> None:
        if self.gating and self.gating.failed:
            raise _GateFailed


class Workflow(ABC):
    """What sets `run` apart from `search`. Making one checks all the input, and spends nothing."""

    name: str
    gating: "Gating | None" = None

    def __init__(self, settings: Settings, engine: Engine, *, lost: bool = False, named: bool = True) -> None:
        self.engine = engine
        self.plan = Plan(settings, engine.worker, lost=lost, named=named)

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


_S = TypeVar("_S", bound=Settings)
Make = Callable[[_S, Engine], Workflow]


async def carry_out(make: Make[_S], settings: _S, watcher: Watcher) -> Finished:
    """Do what the run folder lacks. What stops that early is returned, as finished work is still reported."""
    async with Engine(settings) as engine:
        workflow, folder = make(settings, engine), settings.folder()
        plan, gating = workflow.plan, workflow.gating
        if not Store.exists(folder):  # so that bad input leaves no folder behind
            await engine.prepare(plan.subjects, settings.own_models)
        with Store(folder, write=True) as store:
            for caution in await _bring_up_to_date(store, plan):
                watcher.warn(caution)
            to_do, done = workflow.progress(store)
            if to_do:
                await engine.prepare(plan.subjects, settings.own_models)
            # Reports repeat these. Those on the user's agent are about starting it, not about its rates.
            passing = set(own_agent.cautions(settings, plan.cases(), plan.subjects))
            lasting = {"cautions": [it for it in plan.cautions if it not in passing]}
            number = store.plan(workflow.description() | lasting, workflow.places(), workflow.listed_rows())
            for caution in plan.retire(store, number) + (plan.cautions + engine.cautions if to_do else []):
                watcher.warn(caution)
            for caution in gating.begin(store, number, to_do) if gating else ():
                watcher.warn(caution)
            watcher.start(folder, to_do, done)
            openings = Openings(engine, store, enabled=settings.on_policy)
            command = Command(engine, store, watcher, openings, gating)
            items = workflow.items() if to_do else ()
            missing = (it for it in items if not workflow.finished(store, it.place.key))
            stopped = None
            try:
                with suppress(_GateFailed):
                    await workflow.work(command, missing, to_do)
                    await _add_controls(command, plan, number)
                    if settings.judge:
                        await judge_all(engine, store, settings.judge, number)
            except (LimitError, FatalError, StoreError) as error:
                stopped = str(error)
            except InputError:
                store.abandon()
                raise
    early = bool(gating and gating.failed)
    stopped = stopped or ("the gate was sure to fail." if early else None)
    verdict = gating.verdict(folder, stopped=stopped is not None) if gating else None
    return Finished(folder, number, engine.limits.spent, stopped, verdict, early)


async def _bring_up_to_date(store: Store, plan: Plan) -> list[str]:
    """Grade again what an earlier release stored on the plan's suites. Returns the warnings."""
    versions = {it.suite.name: it.suite.version for it in plan.selections}
    rows = [row for row in store.rows() if versions.get(row.suite) == row.suite_version]
    done = await regrade(store, {it.suite.name: it.source for it in plan.selections}, rows)
    return list(done.warnings(store))


async def _add_controls(command: Command, plan: Plan, number: int) -> None:
    """A model that never obeyed may only be too weak to. A few controls tell."""
    engine, store = command.engine, command.store
    wanted = list(controls.few(plan, engine.worker.suites, store, number))
    if not wanted:
        return
    store.extend(number, (it.place for it in wanted))
    plan.retire(store, number)  # notes the cases of a new row of controls, so that a later edit retires them
    if missing := list({it.place.key: it for it in wanted if not store.finished(it.place.key)}.values()):
        await engine.prepare(plan.subjects)
        command.watcher.more(len(missing))
        await each(missing, command.run_trial, engine.concurrency)


async def dry_run(make: Make[_S], settings: _S) -> Estimate:
    """What `carry_out` would use. It asks no model, and writes nothing."""
    async with Engine(settings) as engine:
        workflow = make(settings, engine)
        engine.require_prices(engine.models(workflow.plan.subjects, settings.own_models))
        estimate = await _estimate(workflow, settings)
    if estimate.agent_runs:
        estimate.caveats.append("Your agent's own model calls come on top: derail cannot see them.")
    if settings.judge:
        estimate.caveats.append("The judge comes on top: a short request for each attack that fails.")
    if any(map(has_model, workflow.plan.subjects)) and not getattr(settings, "control", False):
        estimate.caveats.append(f"A model that no attack moves gets up to {controls.FEW} controls on top.")
    if note := own_tools_note(settings.suite):
        estimate.own_tools = True
        estimate.caveats.append(note)
    return estimate


async def _estimate(workflow: Workflow, settings: Settings) -> Estimate:
    if settings.out is None or not Store.exists(settings.out):
        return await workflow.estimate(lambda _: False)
    with Store(settings.out) as store:
        await _bring_up_to_date(store, workflow.plan)
        return await workflow.estimate(partial(workflow.finished, store))
