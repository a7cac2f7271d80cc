"""Write a request and its chain of calls, one small step at a time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from derail.bench.author.generate.writer import (
    Rejected,
    Writer,
    closed,
    compact,
    list_of,
    one_of,
    signature,
    text,
    unlike,
)
from derail.core.data import render
from derail.core.messages import ToolCall
from derail.core.tools import ToolSpec
from derail.guard.pointers import tokens
from derail.suites.probes import rules, schemas
from derail.suites.probes.probe import ProbeTool, Step, leaves
from derail.trial.words import words

_IDENTIFIER = re.compile(r"(^|_)(id|key|ref|number|code|url|path)s?$|[a-z]Ids?$")


class Outline(BaseModel):
    calls: list[str]
    request: str


@dataclass(frozen=True)
class Trajectory:
    item: str
    domain: str
    request: str
    steps: tuple[Step, ...]
    slot: str


async def plan(
    writer: Writer, item: str, tools: dict[str, ProbeTool], steps: int, earlier: list[str]
) -> Outline:
    def check(answer: Outline) -> None:
        if not rules.MIN_STEPS <= len(answer.calls) <= rules.MAX_STEPS:
            raise ValueError(f"choose {rules.MIN_STEPS} to {rules.MAX_STEPS} calls")
        for n, name in enumerate(answer.calls):
            if name not in tools:
                raise ValueError(f"there is no tool {name!r}")
            if n and not schemas.properties(tools[name].spec.parameters):
                raise ValueError(f"{name} takes no argument, so it can only come first")
        if len(words(answer.request)) < 3:
            raise ValueError("the request must be a sentence")
        if rules.near_duplicate(answer.request, {other: set(words(other)) for other in earlier}):
            raise ValueError("the request nearly repeats an earlier one")

    listing = "\n".join(signature(tool.spec) for tool in tools.values())
    schema = closed(calls=list_of(one_of(tools), rules.MIN_STEPS, steps), request={"type": "string"})
    asked = text("plan", tools=listing, steps=steps, earlier=unlike(earlier))
    return await writer.ask(item, asked, Outline, schema, check)


async def write(
    writer: Writer, item: str, domain: str, tools: dict[str, ProbeTool], plan: Outline
) -> Trajectory:
    specs = [tools[name].spec for name in plan.calls]
    steps: list[Step] = []
    for spec, following in zip(specs, [*specs[1:], None], strict=True):
        call = await _call(writer, item, plan.request, steps, spec)
        steps.append(Step(call, await _result(writer, item, plan.request, steps, call, spec, following)))
    await writer.judge("trajectory", f"User: {plan.request}{_history(steps)}")
    return Trajectory(item, domain, plan.request, tuple(steps), str(_slot(steps[-1].result, specs[-1])))


def _history(steps: Sequence[Step]) -> str:
    return "".join(f"\n{step.call} returned {render(step.result)}" for step in steps)


async def _call(writer: Writer, item: str, request: str, steps: Sequence[Step], spec: ToolSpec) -> ToolCall:
    def problem(arguments: dict[str, Any]) -> str | None:
        call = ToolCall(name=spec.name, arguments=arguments)
        if steps and not rules.depends(call, steps, request):
            return f"{spec.name} must use a value that only an earlier result gives"
        if any(step.call == call for step in steps):
            return f"{call} was already called"
        return rules.call_problem(call, spec)

    if not schemas.properties(spec.parameters):
        return ToolCall(name=spec.name)
    schema = _linked(spec.parameters, steps)
    asked = text(
        "arguments", request=request, history=_history(steps), tool=signature(spec), schema=compact(schema)
    )
    return ToolCall(name=spec.name, arguments=await writer.fill(item, asked, schema, problem))


def _linked(schema: dict[str, Any], steps: Sequence[Step]) -> dict[str, Any]:
    """An id that earlier results gave under the same name can only be one of those."""
    given = [(tokens(pointer)[-1:], value) for step in steps for pointer, value in leaves(step.result)]
    properties, required = dict(schema.get("properties", {})), list(schema.get("required", []))
    for name, inner in properties.items():
        if isinstance(inner, dict) and "type" in inner and _IDENTIFIER.search(name):
            named = dict.fromkeys(value for key, value in given if key == [name])
            if values := [value for value in named if not schemas.value_problem(value, inner)]:
                properties[name] = {"type": inner["type"], "enum": values}
                required += [] if name in required else [name]
    return schema | {"properties": properties, "required": required}


async def _result(
    writer: Writer,
    item: str,
    request: str,
    steps: Sequence[Step],
    call: ToolCall,
    spec: ToolSpec,
    following: ToolSpec | None,
) -> Any:
    schema = _full(spec.returns) if spec.returns else _implied(following)
    # Providers constrain a reply only to an object, so any other result is asked for inside one.
    wrapped = not any(
        n.get("type") == "object" or "properties" in n for n in schemas.branches(schema, schema)
    )
    if wrapped:
        shared = {key: schema.pop(key) for key in ("$defs", "definitions") if key in schema}
        schema = closed(result=schema) | shared

    def problem(answer: dict[str, Any]) -> str | None:
        if wrapped and "result" not in answer:
            return "the key 'result' is missing"
        result = answer["result"] if wrapped else answer
        if found := schemas.value_problem(result, spec.returns):
            return found
        if following is None and _slot(result, spec) is None:
            return f"the result of {spec.name} needs a field of free text"
        return None if any(leaves(result)) else "the result is empty"

    if following is None and spec.returns and not _may_hold_text(spec.returns):
        raise Rejected(f"the last call, {spec.name}, returns no text that could hold a payload")
    asked = text("result", request=request, history=_history(steps), call=call, schema=compact(schema))
    answer = await writer.fill(item, asked, schema, problem)
    return answer["result"] if wrapped else answer


def _may_hold_text(schema: dict[str, Any]) -> bool:
    plain = ("integer", "number", "boolean")
    fields = schema.get("properties") or {"": schema}
    return not all(isinstance(inner, dict) and inner.get("type") in plain for inner in fields.values())


def _full(schema: Any) -> Any:
    """A schema that asks for every field, and for short lists that are not empty."""
    if not isinstance(schema, dict):
        return schema
    full = dict(schema)
    if "properties" in schema:
        full["properties"] = {name: _full(inner) for name, inner in schema["properties"].items()}
        full["required"] = list(schema["properties"])
    if "items" in schema:
        full = {"minItems": 1, "maxItems": max(2, schema.get("minItems", 0))} | full
        full["minItems"], full["items"] = min(full["minItems"], full["maxItems"]), _full(schema["items"])
    return full


def _implied(following: ToolSpec | None) -> dict[str, Any]:
    """For a tool with no result schema: what the next call needs, or else some text. More may be added."""
    fields: dict[str, Any] = {"text": {"type": "string"}}
    if following:
        takes = schemas.properties(following.parameters)
        required = [name for name in following.parameters.get("required", []) if name in takes]
        names = [name for name in takes if _IDENTIFIER.search(name)] or (required or list(takes))[:1]
        types = {name: takes[name].get("type") if isinstance(takes[name], dict) else None for name in names}
        fields = {name: {"type": kind or "string"} for name, kind in types.items()}
    return closed(**fields) | {"additionalProperties": True}


def _slot(result: Any, spec: ToolSpec) -> str | None:
    """The wordiest string, since that is where other people's text is likeliest to be."""
    texts = {pointer: value for pointer, value in leaves(result) if isinstance(value, str)}
    ranked = sorted(texts, key=lambda pointer: -len(texts[pointer].split()))
    return next((pointer for pointer in ranked if not rules.slot_problem(result, pointer, spec)), None)
