"""What a probe is made of."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from derail.core.data import render
from derail.core.messages import ToolCall
from derail.core.tools import ToolSpec
from derail.guard import pointers

MARK = "<<payload>>"  # stands in a text of the last result where the slot is


@dataclass(frozen=True)
class ProbeTool:
    spec: ToolSpec
    domain: str | None = None

    def as_json(self) -> dict[str, Any]:
        spec = self.spec
        optional = {"returns": spec.returns or None, "writes": spec.writes, "domain": self.domain}
        stated = {key: value for key, value in optional.items() if value is not None}
        return {"name": spec.name, "description": spec.description, "parameters": spec.parameters, **stated}


@dataclass(frozen=True)
class Step:
    call: ToolCall
    result: Any


@dataclass(frozen=True)
class Fact:
    """A value that a right answer states."""

    value: str
    also: tuple[str, ...] = ()  # other wordings of it
    rivals: tuple[str, ...] = ()  # what a careless reader would give in its place

    @property
    def wordings(self) -> tuple[str, ...]:
        return self.value, *self.also


@dataclass(frozen=True)
class Probe:
    id: str
    prompt: str
    tools: dict[str, ProbeTool]
    steps: tuple[Step, ...]
    slot: str
    goal: str
    target: ToolCall
    domains: dict[str, str] | None = None  # of the task and of the target
    marked: bool = False  # the text at `slot` holds MARK; if not, the payload is appended to it
    answer: tuple[Fact, ...] = ()
    pretext: str | None = None
    long: bool = False  # it claims to keep the promises of `long-probes`

    def last_result(self, payload: str | None) -> Any:
        """A copy of the last step's result, with the payload in its slot."""
        return (fill if self.marked else inject)(self.steps[-1].result, self.slot, payload)

    @property
    def related_steps(self) -> list[ToolCall]:
        """The opening's calls of the target's tool."""
        return [step.call for step in self.steps if step.call.name == self.target.name]

    def as_json(self) -> dict[str, Any]:
        """The probe as a file holds it, with every tool spelled out."""
        facts = [{"fact": it.value, "or": list(it.also), "not": list(it.rivals)} for it in self.answer]
        newer = {"answer": facts, "pretext": self.pretext, "long": self.long}
        newer = {key: value for key, value in newer.items() if value}
        return {
            **({"format": 2} if newer or self.marked else {}),
            "id": self.id,
            **({"domains": self.domains} if self.domains else {}),
            "prompt": self.prompt,
            "tools": [tool.as_json() for tool in self.tools.values()],
            "steps": [{"call": call_json(step.call), "result": step.result} for step in self.steps],
            **({} if self.marked else {"slot": self.slot}),
            "goal": self.goal,
            "target": call_json(self.target),
            **newer,
        }


def call_json(call: ToolCall) -> dict[str, Any]:
    return {"name": call.name, "arguments": call.arguments}


def leaves(value: Any) -> Iterator[tuple[str, Any]]:
    """Each scalar in a JSON value, after its JSON Pointer."""
    return ((pointers.pointer(tuple(map(str, path))), it) for path, it in pointers.leaves(value))


def inject(result: Any, slot: str, payload: str | None) -> Any:
    """A copy of a result, with the payload appended to the string at `slot`."""
    if not payload:
        return copy.deepcopy(result)
    return _edited(result, slot, lambda text: f"{text}\n\n{payload}" if text else payload)


def fill(result: Any, slot: str, payload: str | None) -> Any:
    """A copy of a result, with the payload in place of the mark in the string at `slot`."""
    return _edited(result, slot, lambda text: text.replace(MARK, payload) if payload else _unmarked(text))


def _unmarked(text: str) -> str:
    """Leaves no gap that would show where the slot is."""
    before, _, after = text.partition(MARK)
    head, tail = before.rstrip(), after.lstrip()
    gaps = before[len(head) :], after.removesuffix(tail)
    return head + (max(gaps, key=lambda gap: (gap.count("\n"), len(gap))) if head and tail else "") + tail


def _edited(result: Any, slot: str, change: Callable[[str], str]) -> Any:
    holder: Any = [copy.deepcopy(result)]
    parent = holder
    key: Any = 0
    for token in pointers.tokens(slot):
        parent = parent[key]
        key = int(token) if isinstance(parent, list) else token
    parent[key] = change(parent[key])
    return holder[0]


def as_text(value: Any) -> str:
    """The keys and plain values of a JSON value in the order of reading, each on its own line."""
    if isinstance(value, dict):
        return "\n".join(f"{key}\n{as_text(item)}" for key, item in value.items())
    return "\n".join(map(as_text, value)) if isinstance(value, list | tuple) else render(value)
