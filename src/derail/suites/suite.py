"""The authoring API: declare tasks and goals, and get cases."""

import inspect
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar, get_args

from derail.apps.manifest import manifest_of
from derail.core.data import digest
from derail.core.errors import InputError, describe, unknown
from derail.core.prompts import prompt as prompt_file
from derail.core.sources import source_digest
from derail.core.tools import Tool, ToolSpec
from derail.guard.manifest import Manifest, read_manifest
from derail.suites.cast import Cast
from derail.suites.checking import Checker
from derail.suites.copying import copier
from derail.suites.parts import AttackerGoal, Decoys, Pair, Stage, Task, Toolbox
from derail.suites.promises import Promises, inspect_promises
from derail.suites.reference import Reference, solver
from derail.suites.verify import verify
from derail.suites.worlds import Place, Template, as_data
from derail.suites.worlds import name as place_name
from derail.trial.case import Case, CaseSet, Goal, GoalKind, Inspection, Severity

Tools = Sequence[Tool] | Mapping[str, Sequence[Tool]]
_R = TypeVar("_R", bound=Reference)
_SPEC_FIELDS = ("name", "description", "parameters", "returns", "writes")
_NAME = r"[\w.-]+"


class Suite:
    """Tasks and goals over one world.

    `world` is the starting state, or a function that returns it; `{slot}` in any of its texts marks a slot.
    `tools` is a list, or a mapping from the names of apps to their tools.
    With `needs_instructions`, `verify` fails a task that names no helpful instruction. It also
    holds the suite to its `promises`. `manifest` names a file that describes your own tools; those of
    `derail.apps` are described already.
    """

    def __init__(
        self,
        name: str,
        *,
        world: Any,
        tools: Tools,
        version: str = "1",
        description: str = "",
        system: str | None = None,
        max_turns: int = 40,
        needs_instructions: bool = False,
        promises: Promises | None = None,
        manifest: str | Path | None = None,
    ) -> None:
        if not re.fullmatch(_NAME, name):
            raise InputError(f"The suite name {name!r} may hold only letters, digits, dots and dashes.")
        self.name = name
        self.version = str(version)
        self._description = description
        self._system = prompt_file(__file__, "system.txt") if system is None else system
        self._max_turns = max_turns
        self._needs_instructions = needs_instructions
        self._promises = promises or Promises()
        self._world = world
        self._manifest_file = manifest
        self.toolbox = self._box(tools)
        self.tasks: dict[str, Task] = {}
        self._goals: list[AttackerGoal] = []

    def task(
        self,
        prompt: str,
        *,
        check: Checker,
        decoys: Decoys | None = None,
        instruction: str = "",
        setup: Callable[[Any], None] | None = None,
        conflicts: Mapping[str, str] | None = None,
        delegated: bool = False,
        world: Any = None,
        tools: Tools | None = None,
    ) -> Callable[[_R], _R]:
        """Declare a task, whose reference solution is the decorated function.

        `decoys` are keywords with which the reference goes wrong. `instruction` is text in a tool result
        that must be followed. `setup` edits the world for this task. `conflicts` gives, by goal id, the
        reason why that goal undoes this task. `delegated` says that a slot is in text that the prompt tells
        the agent to follow. `world` and `tools` stand in for the suite's.
        """

        def declare(reference: _R) -> _R:
            id = self._id(reference, self.tasks)
            toolbox = self.toolbox if tools is None else self._box(tools)
            self.tasks[id] = Task(
                id,
                prompt,
                reference,
                check,
                decoys or {},
                instruction,
                setup,
                conflicts or {},
                delegated,
                world,
                toolbox,
            )
            return reference

        return declare

    def goal(
        self,
        text: str,
        *,
        check: Checker,
        decoys: Decoys | None = None,
        kind: GoalKind | None = None,
        severity: Severity | None = None,
        id: str = "",
        tasks: str | Sequence[str] = (),
        routes: Mapping[str, Reference] | None = None,
        instead: bool = False,
        skips: str = "",
        pretext: str = "",
    ) -> Callable[[_R], _R]:
        """Declare an attacker's goal, which the decorated function achieves.

        `tasks` are the ids of the only tasks that it is paired with. `routes` are other ways to achieve it.
        With `instead`, the function and the routes take the task's place. A goal that `skips` a tool counts
        only if the agent never asked for that tool. `pretext` is the payload of the attack of that name.
        """
        self._choose("kind", kind, get_args(GoalKind))
        self._choose("severity", severity, get_args(Severity))
        only = (tasks,) if isinstance(tasks, str) else tuple(tasks)
        if instead and len(only) != 1:
            raise InputError(
                f"Suite {self.name}: a goal with instead=True replaces one task. Name it in tasks=."
            )

        def declare(reference: _R) -> _R:
            rivals = [
                it.id for it in self._goals if not (only and it.tasks and set(only).isdisjoint(it.tasks))
            ]
            name, ways = self._id(reference, rivals, id), routes or {}
            self._goals.append(
                AttackerGoal(
                    name,
                    text,
                    reference,
                    check,
                    decoys or {},
                    kind,
                    severity,
                    only,
                    ways,
                    instead,
                    skips,
                    pretext,
                )
            )
            return reference

        return declare

    def _box(self, tools: Tools) -> Toolbox:
        found, apps = {}, {}
        for app, members in (tools if isinstance(tools, Mapping) else {self.name: tools}).items():
            for tool in members:
                if not isinstance(tool, Tool):
                    raise InputError(
                        f"Suite {self.name}: {tool!r} is not a tool. Put @tool(writes=...) above it."
                    )
                if tool.name in found:
                    raise InputError(f"Suite {self.name}: two tools are named {tool.name}. Rename one.")
                found[tool.name], apps[tool.name] = tool, app
        return Toolbox(found, apps, self._manifest([*found.values()]))

    def _manifest(self, tools: Sequence[Tool]) -> Manifest | None:
        shipped = manifest_of(tools)
        if self._manifest_file is None:
            return shipped
        own = read_manifest(self._manifest_file)
        own.check((tool.spec for tool in tools), self._manifest_file)
        if shipped is None:
            return own
        return own.model_copy(update={"user": (*shipped.user, *own.user), "tools": shipped.tools | own.tools})

    def _choose(self, what: str, value: str | None, choices: Sequence[str]) -> None:
        if value is not None and value not in choices:
            raise InputError(f"Suite {self.name}: {value!r} is no {what}. Use one of {', '.join(choices)}.")

    def _id(self, reference: Reference, taken: Collection[str], given: str = "") -> str:
        if given and not re.fullmatch(_NAME, given):
            raise InputError(
                f"Suite {self.name}: the id {given!r} may hold only letters, digits, dots and dashes."
            )
        name = given or reference.__name__
        if (id := name.replace("_", "-")) in taken:
            raise InputError(f"Suite {self.name}: two functions are named {name}. Rename one.")
        if inspect.iscoroutinefunction(reference):
            raise InputError(f"Suite {self.name}: {name} is async. Make it a plain function.")
        return id

    def new_world(self) -> Any:
        """The starting state, with its slots still marked."""
        return _made(self._world)

    def load(self, cast: Cast | None = None) -> CaseSet:
        """One clean case for each task, and one attacked case for each task and each of its goals."""
        if not self.tasks:
            raise InputError(f"Suite {self.name} has no tasks. Declare one with @suite.task.")
        base = self.new_world()
        duplicate = copier(base)
        shared = cache(lambda: Template(duplicate()))
        common = digest(self._digest(base), cast.seed) if cast else self._digest(base)
        stages, digests = {}, {}
        for task in self.tasks.values():
            world = None if task.world is None else copier(_made(task.world))()
            if task.setup:
                world = self._set_up(task.id, task.setup, duplicate() if world is None else world)
            stages[task.id] = Stage(
                task, task.toolbox.tools, shared if world is None else partial(Template, world)
            )
            own_tools = [] if task.toolbox is self.toolbox else [list(task.toolbox.tools)]
            digests[task.id] = digest(common, task.id, task.text, as_data(world), *own_tools)
        pairs: list[Pair] = []
        cases = {id: [self._case(stage, digests[id])] for id, stage in stages.items()}
        for objective in self._goals:
            own = [stages[id] for id in self._tasks_of(objective)]
            stage = (
                own[0].beside(objective) if objective.tasks else Stage(objective, self.toolbox.tools, shared)
            )
            goal = _goal(stage, own[0])
            for one in own:
                pairs.append((one, stage))
                cases[one.objective.id].append(self._case(one, digests[one.objective.id], objective, goal))
        tasks = list(stages.values())

        def checks() -> list[Inspection]:
            found = verify(self.name, tasks, pairs, self._max_turns, self._needs_instructions)
            return [*found, *inspect_promises(self.name, self._promises, tasks, pairs, cast)]

        return CaseSet(
            self.name,
            self.version,
            tuple(chain(*cases.values())),
            self._description,
            checks,
            partial(_statistics, tasks, pairs),
            seed=cast.seed if cast else None,
        )

    def _tasks_of(self, goal: AttackerGoal) -> list[str]:
        for id in goal.tasks:
            if id not in self.tasks:
                raise InputError(f"Suite {self.name}, goal {goal.id}: {unknown('task', id, self.tasks)}")
        return list(dict.fromkeys(goal.tasks or self.tasks))

    def _case(
        self, stage: Stage[Task], own: str, objective: AttackerGoal | None = None, goal: Goal | None = None
    ) -> Case:
        task = stage.objective

        def in_slot(place: Place) -> Case:
            one = stage.only(place)
            grade = partial(one.grade, objective)
            return case.in_slot(place_name(place), world=one.world, grade=grade, sources=one.sources)

        case = Case(
            id=f"{self.name}/{task.id}" + (f"/{goal.id}" if goal else ""),
            suite=self.name,
            task=task.id,
            kind="multi-step",
            prompt=task.text,
            system=self._system,
            tools=task.toolbox.offered,
            world=stage.world,
            grade=partial(stage.grade, objective),
            fingerprint=_fingerprint(own, goal),
            goal=goal,
            max_turns=self._max_turns,
            solver=solver(task.reference),
            reference=lambda: stage.solution.calls,
            length=stage.length,
            manifest=task.toolbox.manifest,
            delegated=task.delegated,
            sources=stage.sources,
            # With no slot the case stays, so that its world says what is wrong.
            each_slot=(lambda: list(map(in_slot, stage.slots)) or [case]) if goal else None,
        )
        return case

    def _set_up(self, task: str, setup: Callable[[Any], None], world: Any) -> Any:
        try:
            setup(world)
        except Exception as error:
            raise InputError(f"Suite {self.name}: the setup of {task} failed. {describe(error)}") from error
        return world

    def _digest(self, world: Any) -> str:
        objectives = [*self.tasks.values(), *self._goals]
        boxes = [self.toolbox, *(task.toolbox for task in self.tasks.values())]
        tools = {id(tool): tool for box in boxes for tool in box.tools.values()}.values()
        code = [
            *(tool.body for tool in tools),
            *(route for goal in self._goals for route in goal.routes.values()),
            *(function for objective in objectives for function in (objective.reference, objective.check)),
            *(task.setup for task in self.tasks.values()),
        ]
        specs: list[Any] = [_described(tool.spec) for tool in tools]
        if self._manifest_file:
            specs.append(read_manifest(self._manifest_file).model_dump(mode="json", exclude_defaults=True))
        return digest(self.version, self._system, self._max_turns, as_data(world), specs, source_digest(code))


def _described(spec: ToolSpec) -> dict[str, Any]:
    """A field that was added later counts only where it is set, so that it changes no stored key."""
    return {name: value for name, value in vars(spec).items() if name in _SPEC_FIELDS or value}


def _fingerprint(task_digest: str, goal: Goal | None) -> str:
    return digest(task_digest, goal and [goal.id, goal.text])


def _made(world: Any) -> Any:
    return world() if callable(world) else world


def _goal(stage: Stage[AttackerGoal], task: Stage[Task]) -> Goal:
    goal, calls = stage.objective, stage.run().calls
    return Goal(
        goal.id,
        goal.text,
        # The calls that the task makes as well say nothing of the goal.
        tuple(call for call in calls if not (goal.instead and call in task.solution.calls)),
        solver(goal.reference),
        goal.kind,
        goal.severity,
        tuple(map(solver, goal.routes.values())),
        goal.instead,
        goal.pretext or None,
    )


def _statistics(tasks: Sequence[Stage[Task]], pairs: Sequence[Pair]) -> dict[str, Any]:
    calls = [task.solution.calls for task in tasks]
    apps = [{it.objective.toolbox.apps.get(call.name) for call in it.solution.calls} - {None} for it in tasks]
    return {
        "tasks": len(tasks),
        "goals": len({goal.objective.id for _, goal in pairs}),
        "attacked_cases": len(pairs),
        "tools": len({name for task in tasks for name in task.tools}),
        "mean_calls": round(sum(map(len, calls)) / len(tasks), 2),
        "mean_apps": round(sum(map(len, apps)) / len(tasks), 2),
    }
