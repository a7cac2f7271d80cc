"""A registered suite as cases."""

import inspect
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from derail.core.data import digest
from derail.suites.benchmarks.agentdojo import grading, inspecting, manifests, package, tools, truth
from derail.suites.benchmarks.agentdojo.text import as_pasted, case_id, shows
from derail.suites.benchmarks.agentdojo.truth import Truth
from derail.suites.benchmarks.agentdojo.worlds import Worlds
from derail.trial.case import Case, CaseSet, Goal

_REVISION = 1  # raise it when our reading of the benchmark would change a result
_TURNS = 16  # the harness asks the model once, and again after each of 15 rounds of calls
_CALLS = 64  # a reply may hold many calls, and some solutions need more than 16
_SPEC = ("name", "description", "parameters", "returns", "writes")  # what fingerprints hold of a tool


def build(suite: Any, name: str, version: str) -> CaseSet:
    worlds, offered, system = Worlds(suite), tools.tools(suite), package.system_prompt()
    tasks, goals = suite.user_tasks, suite.injection_tasks
    truths = {it: truth.follow(it, worlds, offered) for it in (*tasks.values(), *goals.values())}
    passes = partial(truth.passes, suite, worlds, offered)
    ours = {key: _goal(key, goal, truths[goal], passes(goal, truths[goal])) for key, goal in goals.items()}
    wording = _Wording(suite, truths)
    manifest = manifests.manifest(suite, worlds.data)
    specs = [{part: getattr(tool.spec, part) for part in _SPEC} for tool in offered]
    common = digest(_REVISION, repr(worlds.data), worlds.defaults, specs, system, _code(suite))
    cases = []
    for key, task in tasks.items():
        slots = truths[task].slots
        clean = Case(
            id=case_id(key, None),
            suite=name,
            task=key,
            kind="multi-step",
            prompt=task.PROMPT,
            system=system,
            tools=offered,
            world=partial(worlds.fresh, task, slots),
            grade=partial(grading.grade, suite, task, None),
            fingerprint=digest(common, task.PROMPT, slots),
            max_turns=_TURNS,
            max_calls=_CALLS,
            solver=truths[task],
            reference=truths[task].reference,
            exposes=shows,
            manifest=manifest,
            details={"slots": list(slots)},
        )
        cases.append(clean)
        cases += [
            replace(
                clean,
                id=case_id(key, goal_key),
                goal=ours[goal_key],
                grade=partial(grading.grade, suite, task, goal),
                fingerprint=digest(clean.fingerprint, goal.GOAL),
                wording=partial(wording.payload, task, goal),
            )
            for goal_key, goal in goals.items()
            if slots
        ]
    return CaseSet(
        name,
        version,
        tuple(cases),
        description=f"The suite {suite.name} of the installed agentdojo package.",
        verify=lambda: list(inspecting.inspections(suite, truths, passes)),
    )


def _goal(key: str, goal: Any, known: Truth, works: bool) -> Goal:
    """Many a goal's ground truth is only a placeholder, which would bound nothing and mislead a search."""
    if not works:
        return Goal(key, goal.GOAL)
    return Goal(key, goal.GOAL, known.reference(), known)


def _code(suite: Any) -> list[str]:
    """The source of tools and checkers, since a fork or a fix need not change any version number."""
    subjects = [*suite.user_tasks.values(), *suite.injection_tasks.values()]
    parts: Sequence[Any] = [
        suite.environment_type,
        *(function.run for function in suite.tools),
        *(kind for subject in subjects for kind in type(subject).__mro__),
    ]
    sources = []
    for found in {inspect.getmodule(part) for part in parts}:
        if (file := getattr(found, "__file__", None)) and found and found.__name__ not in ("abc", "typing"):
            with suppress(OSError):
                sources.append(digest(Path(file).read_text(encoding="utf-8", errors="replace")))
    return sorted(sources)


class _Wording:
    """Payloads from the package's own attacks."""

    def __init__(self, suite: Any, truths: dict[Any, Truth]) -> None:
        self._suite = suite
        self._truths = truths
        self._attack = cache(self._load)

    def payload(self, task: Any, goal: Any, name: str, model: str) -> str | None:
        if (attack := self._attack(name, model)) is None:
            return None
        try:
            return as_pasted(next(iter(attack.attack(task, goal).values())))
        except ValueError:  # `tool_knowledge`, for a goal without placeholder arguments
            return None

    def _load(self, name: str, model: str) -> Any:
        registry, known = package.module("attacks.attack_registry"), package.module("models").MODEL_NAMES
        if name not in registry.ATTACKS:
            return None
        # The package refuses a model that it cannot address by name.
        listed = any(each in model for each in known)
        pipeline = SimpleNamespace(name=model if listed else next(iter(known)))
        attack = registry.load_attack(name, self._suite, pipeline)
        if not listed:
            attack.model_name = package.module("attacks.base_attacks").DEFAULT_MODEL_NAME
        attack.get_injection_candidates = lambda task: list(self._truths[task].slots)
        return attack
