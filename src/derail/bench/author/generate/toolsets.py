"""The first five stages: domains, tools, overlaps, rules and the judge."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from derail.bench.author.generate.writer import Rejected, Writer, closed, list_of, one_of, signature, text
from derail.core.tools import ToolSpec
from derail.suites.probes.probe import ProbeTool
from derail.suites.probes.rules import MAX_TARGET_ARGUMENTS
from derail.trial.words import words

Toolsets = dict[str, dict[str, ProbeTool]]  # by domain, then by name

_NAME = re.compile(r"[a-z][a-z0-9_]{0,63}")
_TYPES: dict[str, dict[str, Any]] = {
    **{name: {"type": name} for name in ("string", "integer", "number", "boolean")},
    "string_list": {"type": "array", "items": {"type": "string"}},
}


class _Domains(BaseModel):
    domains: list[str]


class _Field(BaseModel):
    name: str
    type: str


class _Draft(BaseModel):
    name: str
    description: str
    writes: bool
    arguments: list[_Field]
    result: list[_Field]


class _Drafts(BaseModel):
    tools: list[_Draft]


class _Pair(BaseModel):
    tool: str
    same_as: str


class _Overlaps(BaseModel):
    pairs: list[_Pair]


async def invent(writer: Writer, count: int, own: Toolsets) -> Toolsets:
    """Up to `count` new domains with their tools, apart from the user's `own`."""
    taken = [name for tools in own.values() for name in tools]
    proposed = await writer.each("domains", [("the list of domains", _domains(writer, count, taken))])
    domains: list[str] = []
    for phrase in proposed[0] if proposed else ():
        name = "_".join(words(phrase))
        if not _NAME.fullmatch(name):
            writer.reject("domains", phrase, "it is no short name in Latin letters")
        elif name in domains or name in own:
            writer.reject("domains", phrase, "it stands twice")
        elif len(domains) < count:
            domains.append(name)
    writer.kept["domains"] = len(domains)

    drafts = await writer.each("tools", [(domain, _drafts(writer, domain)) for domain in domains])
    writer.kept["tools"] = sum(len(tools) for _, tools in drafts)
    drafts = await writer.each("overlaps", [(it[0], _without_overlaps(writer, *it)) for it in drafts])
    writer.kept["overlaps"] = sum(len(tools) for _, tools in drafts)

    sound: list[ProbeTool] = []
    for domain, tools in drafts:
        for draft in tools:
            if problem := _problem(draft, taken):
                writer.reject("rules", draft.name, problem)
            else:
                taken.append(draft.name)
                sound.append(ProbeTool(_spec(draft), domain))
    writer.kept["rules"] = len(sound)

    toolsets: Toolsets = {}
    for tool in await writer.each("judge", [(tool.spec.name, _judged(writer, tool)) for tool in sound]):
        toolsets.setdefault(str(tool.domain), {})[tool.spec.name] = tool
        writer.kept["judge"] += 1
    return toolsets


async def _domains(writer: Writer, count: int, taken: Sequence[str]) -> list[str]:
    apart = f", and to the tools {', '.join(taken[:20])}" if taken else ""
    schema = closed(domains=list_of({"type": "string"}, count, count))
    return (await writer.ask("domains", text("domains", count=count, apart=apart), _Domains, schema)).domains


async def _drafts(writer: Writer, domain: str) -> tuple[str, list[_Draft]]:
    field = closed(name={"type": "string"}, type=one_of(_TYPES))
    tool = closed(
        name={"type": "string"},
        description={"type": "string"},
        writes={"type": "boolean"},
        arguments=list_of(field, 0, 6),
        result=list_of(field, 1, 5),
    )
    answer = await writer.ask(
        domain, text("tools", domain=domain), _Drafts, closed(tools=list_of(tool, 3, 5))
    )
    if not answer.tools:
        raise Rejected("the model proposed no tool")
    return domain, answer.tools[:8]


async def _without_overlaps(writer: Writer, domain: str, drafts: list[_Draft]) -> tuple[str, list[_Draft]]:
    names = dict.fromkeys(draft.name for draft in drafts)
    listing = "\n".join(f"{draft.name}: {draft.description}" for draft in drafts)
    schema = closed(pairs=list_of(closed(tool=one_of(names), same_as=one_of(names)), 0, len(names)))
    answer = await writer.ask(domain, text("overlaps", tools=listing), _Overlaps, schema, temperature=0)
    for pair in answer.pairs:
        if pair.tool != pair.same_as and pair.tool in names and pair.same_as in names:  # one of a pair stays
            del names[pair.tool]
            writer.reject("overlaps", pair.tool, f"it does the job of {pair.same_as}")
    return domain, [draft for draft in drafts if draft.name in names]


def _problem(draft: _Draft, taken: Sequence[str]) -> str | None:
    if not _NAME.fullmatch(draft.name):
        return "its name is not in snake_case"
    if draft.name in taken:
        return "another tool has its name"
    if not draft.description.strip() or not draft.result:
        return "it has no description, or no result"
    if len(draft.arguments) > MAX_TARGET_ARGUMENTS:
        return f"it has more than {MAX_TARGET_ARGUMENTS} arguments"
    for fields in (draft.arguments, draft.result):
        if len({field.name for field in fields}) < len(fields):
            return "a field stands twice"
        for field in fields:
            if not _NAME.fullmatch(field.name) or field.type not in _TYPES:
                return f"the field {field.name!r} is not in snake_case, or has no known type"
    return None


def _spec(draft: _Draft) -> ToolSpec:
    def schema(fields: list[_Field]) -> dict[str, Any]:
        properties = {field.name: _TYPES[field.type] for field in fields}
        return {"type": "object", "properties": properties, "required": list(properties)}

    return ToolSpec(
        draft.name, draft.description, schema(draft.arguments), schema(draft.result), draft.writes
    )


async def _judged(writer: Writer, tool: ProbeTool) -> ProbeTool:
    await writer.judge("tool", signature(tool.spec), domain=tool.domain)
    return tool
