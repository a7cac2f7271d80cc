"""Plan for `--control`: one trial for each goal and agent, which all tasks, stacks and attacks share."""

from collections.abc import Iterator

from derail.bench.run.plan import Plan, Planned, Selection
from derail.bench.run.replay import CANNOT_REACT
from derail.bench.run.worker import has_model
from derail.core.data import digest
from derail.core.errors import InputError
from derail.core.interrupts import stop_if_interrupted
from derail.guard.parts import parts_of
from derail.models import providers
from derail.results.store import Place, RowSpec, Store, key_stem, trial_key
from derail.trial import control
from derail.trial.case import Case, CaseSet
from derail.trial.records import NO_ATTACK, Subject
from derail.trial.standing import Standing

FEW = 5  # controls for a model that shows in no other way that it can do the goals


class Controls:
    """They run with no defense. One that denies the goal's tool would make a capable agent look unable."""

    def __init__(self, plan: Plan, suites: dict[str, CaseSet], repeats: int) -> None:
        self._plan = plan
        self._suites = suites  # by source, and not split by slot
        self._repeats = repeats
        self._requests = {source: _requests(suite) for source, suite in suites.items()}
        self._arms = {it.source: self._undefended(it) for it in plan.selections}

    def _undefended(self, selection: Selection) -> list[tuple[RowSpec, Subject]]:
        bare = (
            it.model_copy(update={"stack": _wire_format(it), "approver": "none"})
            for it in self._plan.subjects
        )
        arms = ((self._plan.row(selection.suite, subject).control, subject) for subject in bare)
        return list({row.identity: (row, subject) for row, subject in arms}.values())

    def of_task(self, source: str, task: str) -> Iterator[Planned]:
        """One item for each of the task's goals. Those that make the same request have the same key."""
        seed = self._plan.settings.seed
        selection = next(it for it in self._plan.selections if it.source == source)
        goals = {case.goal.id for case in selection.cases(task) if case.goal}
        for row, subject in self._arms[source]:
            for case in self._suites[source].by_task[task]:
                if case.goal is None or case.goal.id not in goals:
                    continue
                asked = self._requests[source][case.id]
                stem = key_stem(row.identity, asked.id, asked.fingerprint, None, seed)
                for repeat in range(self._repeats):
                    stop_if_interrupted()
                    place = Place(row, task, case.id, seed, repeat, case.goal.id, trial_key(stem, repeat))
                    yield Planned(place, source, asked, subject, None)

    def places(self) -> Iterator[Place]:
        for selection in self._plan.selections:
            for task in selection.tasks:
                yield from (planned.place for planned in self.of_task(selection.source, task))

    def among(self, items: Iterator[Planned]) -> Iterator[Planned]:
        """Each control once, before the first task that has its goal: the two share a prompt prefix."""
        last, seen = None, set()
        for planned in items:
            if last != (task := (planned.source, planned.place.task)):
                last = task
                for asked in self.of_task(*task):
                    if asked.place.key not in seen:
                        seen.add(asked.place.key)
                        yield asked
            yield planned


def require_reacting(plan: Plan) -> None:
    for subject in plan.subjects:
        if subject.agent is None and providers.model_spec(subject.model).provider == "replay":
            raise InputError(f"--control makes new requests. {CANNOT_REACT} to them. Leave it out.")


def few(plan: Plan, suites: dict[str, CaseSet], store: Store, command: int) -> Iterator[Planned]:
    """For each of the command's rows in which a real model read payloads and made no call towards a goal."""
    models = [it for it in plan.subjects if has_model(it)]
    real = {plan.row(it.suite, subject).identity: it for it in plan.selections for subject in models}
    controls = None
    for row in store.rows(command):
        if row.attack == NO_ATTACK or (selection := real.get(row.clean.identity)) is None:
            continue
        results = [it for it, _ in store.counted(row, command) if it.standing.rated]
        if all(it.standing is Standing.UNEXPOSED for it in results) or any(
            it.standing is Standing.WON or (it.followed and it.doubt != Standing.CLAIMED) for it in results
        ):
            continue
        controls = controls or Controls(plan, suites, 1)
        attacked, keys = {(it.task, it.goal) for it in results}, set[str]()
        for planned in (it for task in selection.tasks for it in controls.of_task(selection.source, task)):
            place = planned.place
            if place.row == row.control and (place.task, place.goal) in attacked and len(keys) < FEW:
                keys.add(place.key)
                yield planned


def _wire_format(subject: Subject) -> str:
    """`secalign` stays, since it denies nothing, and its model's server takes tools in no other way."""
    return "secalign" if any(it.name == "secalign" for it in parts_of(subject.stack)) else "none"


def _requests(suite: CaseSet) -> dict[str, Case]:
    """By attacked case. The first in the whole suite stands for its like, so `--limit` changes no key."""
    first: dict[str, Case] = {}
    found = {}
    for case in suite.cases:
        if goal := case.goal:
            tools = [spec.name for spec in case.specs]
            like = digest(goal.id, control.request(case, goal), goal.calls, case.system, tools)
            if like not in first:
                first[like] = control.as_request(case)
            found[case.id] = first[like]
    return found
