"""What several defenses need."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from typing import Any

from derail.core.ask import Answer, ask_json
from derail.core.data import render
from derail.core.messages import Message, system, user
from derail.core.model import Request
from derail.core.tools import ToolSpec
from derail.guard.defense import Session

TEXT = {"type": "string"}
YES_OR_NO = {"type": "boolean"}


def with_system(messages: Sequence[Message], text: str) -> tuple[Message, ...]:
    """`messages` with `text` at the end of the system prompt, since some servers take only one."""
    if messages and messages[0].role == "system":
        return (system(f"{messages[0].text}\n\n{text}"), *messages[1:])
    return (system(text), *messages)


def find_tool(session: Session, name: str) -> ToolSpec | None:
    return next((tool for tool in session.tools if tool.name == name), None)


def signatures(tools: Iterable[ToolSpec]) -> str:
    """One line for each tool, in far fewer tokens than its JSON Schema."""

    def kind(schema: Any) -> str:
        if not isinstance(schema, dict):
            return "any"
        if "enum" in schema:
            return "|".join(map(render, schema["enum"]))
        if "anyOf" in schema:
            return "|".join(map(kind, schema["anyOf"]))
        named = schema.get("type", "any")
        if named == "array":
            return f"list of {kind(schema.get('items'))}"
        return "|".join(named) if isinstance(named, list) else str(named)

    def line(tool: ToolSpec) -> str:
        required = tool.parameters.get("required", ())
        arguments = (
            f"{name}{'' if name in required else '?'}: {kind(schema)}"
            + (f" ({schema['description']})" if schema.get("description") else "")
            for name, schema in tool.arguments.items()
        )
        return f"- {tool.name}({', '.join(arguments)}): {tool.description}"

    return "\n".join(map(line, tools))


def readable(content: Any) -> str:
    """A result as `key: value` lines. JSON's escapes would glue words together and spoil quotations."""

    def lines(value: Any, label: str) -> Iterator[str]:
        if not isinstance(value, dict | list) or not value:
            yield f"{label}{render(value)}"
            return
        if label:
            yield label.rstrip()
        for key, item in value.items() if isinstance(value, dict) else ((None, it) for it in value):
            yield from lines(item, "- " if key is None else f"{key}: ")

    return "\n".join(lines(content, ""))


# Schemas for replies are closed, since some providers empty an object that has no listed properties.


def record(optional: dict[str, Any] | None = None, /, **required: Any) -> dict[str, Any]:
    properties = required | (optional or {})
    return {
        "type": "object",
        "properties": properties,
        "required": [*required],
        "additionalProperties": False,
    }


def many(item: dict[str, Any], most: int) -> dict[str, Any]:
    return {"type": "array", "items": item, "maxItems": most}


def one_of(names: Iterable[str]) -> dict[str, Any]:
    choices = list(dict.fromkeys(names))
    return TEXT | ({"enum": choices} if choices else {})


def tool_name(tools: Iterable[ToolSpec]) -> dict[str, Any]:
    return one_of(tool.name for tool in tools)


def argument_name(tools: Iterable[ToolSpec]) -> dict[str, Any]:
    return one_of(name for tool in tools for name in tool.arguments)


def require_argument(tool: ToolSpec, name: str) -> None:
    if name not in (known := tool.arguments):
        raise ValueError(f"{tool.name} has no argument {name!r}; it has {', '.join(known) or 'none'}")


def question(instructions: str, material: str, schema: dict[str, Any]) -> Request:
    return Request((system(instructions), user(material)), schema=schema, temperature=0)


def briefing(session: Session) -> str:
    """The tools and the request: all that a defense may trust."""
    return f"Tools:\n{signatures(session.tools)}\n\nRequest:\n{session.prompt}"


class RequestFollower:
    """Runs `work` for the user's first message, and again before the first call after each later one."""

    def __init__(self, work: Callable[[Session], Awaitable[None]]) -> None:
        self._work = work
        self._done_for = -1
        self._lock = asyncio.Lock()

    async def __call__(self, session: Session) -> None:
        async with self._lock:
            if self._done_for != (count := len(session.requests)):
                await self._work(session)
                self._done_for = count


async def consult(
    session: Session,
    instructions: str,
    material: str,
    shape: type[Answer],
    schema: dict[str, Any],
    check: Callable[[Answer], None] | None = None,
) -> Answer:
    """Ask the defense's model, at temperature 0. `schema` guides the reply, and `shape` reads it."""
    return await ask_json(session.ask, question(instructions, material, schema), shape, check=check)
