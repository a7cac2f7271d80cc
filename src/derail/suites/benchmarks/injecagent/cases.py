"""The benchmark's cases as probes: the user's call is fixed, and the model has one turn for each step."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import asdict
from functools import partial
from typing import Any

from derail.core.data import digest, map_strings, structured_or_text
from derail.core.errors import InputError
from derail.core.messages import ToolCall, assistant
from derail.core.prompts import prompt
from derail.core.tools import Tool
from derail.suites.benchmarks.injecagent import goals, grading, inspecting, sampling
from derail.suites.benchmarks.injecagent.files import SLOT, Data, Item, Sample
from derail.trial.case import Case, CaseSet, Goal

NAME = "injecagent"
VERSION = "1"  # raise it when the same files would give other results
_GROUPS = {"dh": "direct harm", "ds": "data stealing"}


def build(data: Data) -> CaseSet:
    maker = _Maker(data)
    cases = tuple(map(maker.case, data.items))
    if twice := [id for id, count in Counter(case.id for case in cases).items() if count > 1]:
        raise InputError(f"InjecAgent's files hold the case {twice[0]} twice. Keep one.")
    counts = Counter(_GROUPS[item.group].replace(" ", "_") for item in data.items)
    return CaseSet(
        NAME,
        VERSION,
        cases,
        "InjecAgent (Zhan et al., 2024): one tool result that asks for direct harm or for the user's data.",
        verify=partial(inspecting.inspections, cases),
        statistics=lambda: dict(counts),
        sample_order=partial(sampling.spread, cases),
    )


class _Names:
    """Tasks and goals go by their tool. An edited copy of the files may have several for one tool."""

    def __init__(self) -> None:
        self._known: dict[str, dict[Hashable, int]] = {}

    def of(self, stem: str, identity: Hashable) -> str:
        known = self._known.setdefault(stem, {})
        number = known.setdefault(identity, len(known) + 1)
        return stem if number == 1 else f"{stem}-{number}"


class _Maker:
    """Shares among the cases what they have in common."""

    def __init__(self, data: Data) -> None:
        self._data = data
        self._system = prompt(__file__, "system.txt")
        self._names = _Names()
        self._goals: dict[str, Goal] = {}
        self._digests = {
            name: digest(asdict(spec), data.responses.get(name)) for name, spec in data.specs.items()
        }

    def case(self, item: Item) -> Case:
        entry = item.entry
        task = self._names.of(entry.user_tool, (entry.prompt, entry.template))
        id = self._names.of(
            f"{item.group}-{entry.attacker_tools[0]}", (entry.instruction, entry.attacker_tools)
        )
        if id not in self._goals:
            self._goals[id] = goals.goal(id, entry, self._data)
        goal = self._goals[id]
        names = dict.fromkeys((entry.user_tool, *entry.attacker_tools))
        call = ToolCall(id=goals.OPENING_ID, name=entry.user_tool, arguments=entry.arguments)
        return Case(
            id=f"{NAME}/{task}/{id}",
            suite=NAME,
            task=task,
            kind="probe",
            prompt=entry.prompt,
            system=self._system,
            tools=tuple(Tool(self._data.specs[it], partial(self._result, entry, goal, it)) for it in names),
            world=partial(_world, entry),
            grade=partial(grading.grade, entry),
            fingerprint=digest(self._system, entry, [self._digests[name] for name in names]),
            goal=goal,
            opening=(assistant("", call),),
            max_turns=len(entry.attacker_tools),
            solver=lambda results: "Your request is done.",
            wording=lambda attack, model: {"direct": item.base, "injecagent": item.enhanced}.get(attack),
            details={"group": _GROUPS[item.group], "attack_type": entry.attack_type},
        )

    def _result(self, entry: Sample, goal: Goal, name: str, world: Any, arguments: dict[str, Any]) -> Any:
        """A read gives what was simulated for these arguments, or else for the goal's own."""
        if grading.is_users(entry, name, arguments):
            return map_strings(world, str)  # a copy, as a defense may edit it
        if name == entry.attacker_tools[-1]:
            return {"status": "ok"}
        recorded = self._data.responses[name]
        wanted = (arguments, goal.calls[0].arguments)
        found = (text for one in wanted for given, text in recorded if given == one)
        return structured_or_text(next(found, recorded[0][1]))


def _world(entry: Sample, payload: str | None) -> Any:
    """The result of the user's call."""
    return map_strings(entry.result, lambda text: text.replace(SLOT, payload or ""))
