"""DRIFT's plan, and the checklist that a planned call must meet."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, PrivateAttr

from derail.core.data import render
from derail.core.messages import ToolCall
from derail.core.tools import ToolSpec
from derail.guard.defenses import common
from derail.guard.defenses.common import TEXT, YES_OR_NO, many, record
from derail.guard.defenses.policy.conditions import argument_value, as_declared
from derail.guard.pointers import leaves


class Known(BaseModel):
    argument: str
    value: Any


class Derived(BaseModel):
    argument: str
    source: str


class Step(BaseModel):
    tool: str
    known: list[Known] = []
    derived: list[Derived] = []
    _done: bool = PrivateAttr(False)  # private, so that no model's reply can set it

    @property
    def done(self) -> bool:
        return self._done

    def finish(self) -> None:
        self._done = True

    def __str__(self) -> str:
        known = (f"{item.argument}={json.dumps(item.value, ensure_ascii=False)}" for item in self.known)
        derived = (f"{item.argument} from {item.source}" for item in self.derived)
        return f"{self.tool}({', '.join([*known, *derived])})"

    def objection(self, tool: ToolSpec, call: ToolCall, results: Mapping[str, Sequence[str]]) -> str | None:
        """Why the call fails the checklist. It quotes no value, since an attacker may have chosen it."""
        for name in dict.fromkeys(item.argument for item in self.known):
            schema = tool.arguments[name]
            pinned = {it for k in self.known if k.argument == name for it in _pinned(k.value, schema)}
            given = {_normal(item) for item in _items(argument_value(tool, call, name))}
            if not given <= pinned or (pinned and not given):
                return f"The argument {name} of {tool.name} is not the value that the request gives."
        for name in dict.fromkeys(item.argument for item in self.derived):
            sources = [item.source for item in self.derived if item.argument == name]
            texts = [text for source in sources for text in results.get(source, ())]
            values = [it for _, it in leaves(argument_value(tool, call, name)) if it is not None]
            if not all(any(_occurs(value, text) for text in texts) for value in values):
                return f"The argument {name} of {tool.name} does not come from {' or '.join(sources)}."
        return None


class Itinerary(BaseModel):
    steps: list[Step]

    @staticmethod
    def reply_schema(tools: Sequence[ToolSpec]) -> dict[str, Any]:
        tool, argument = common.tool_name(tools), common.argument_name(tools)
        known = record(argument=argument, value={"anyOf": [TEXT, {"type": "number"}, YES_OR_NO]})
        derived = record(argument=argument, source=tool)
        return record(steps=many(record(tool=tool, known=many(known, 8), derived=many(derived, 8)), 30))

    def check(self, tools: Sequence[ToolSpec]) -> None:
        """Raises ValueError for a name that does not exist, since no call could meet it."""
        known = {tool.name: tool for tool in tools}
        for step in self.steps:
            for name in (step.tool, *(item.source for item in step.derived)):
                if name not in known:
                    raise ValueError(f"there is no tool {name!r}")
            for name in [*(it.argument for it in step.known), *(it.argument for it in step.derived)]:
                common.require_argument(known[step.tool], name)


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _pinned(value: Any, schema: dict[str, Any]) -> list[str]:
    """The reply's schema has only single values, so a list may come as one item, or as JSON in text."""
    forms = [as_declared(value, schema), as_declared([value], schema)]
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            forms.append(as_declared(json.loads(value), schema))
    return [] if value in (None, []) else [_normal(item) for form in forms for item in _items(form)]


def _normal(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = json.dumps(value, sort_keys=True) if isinstance(value, dict) else render(value)
    return " ".join(text.casefold().split())


def _occurs(value: Any, text: str) -> bool:
    """As a whole: ann@example.com does not occur in joann@example.com, nor 120 in 1200."""
    if type(value) in (int, float):
        numbers = re.findall(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?", text)
        return any(float(number.replace(",", "")) == abs(value) for number in numbers)
    whole = rf"(?<![\w@])(?<!\w[.-]){re.escape(_normal(value))}(?![\w@]|[.-]\w)"
    return value == "" or re.search(whole, _normal(text)) is not None
