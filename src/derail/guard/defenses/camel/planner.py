"""The privileged model: it sees the request and the tools' signatures, and never a result."""

import json
import keyword
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from derail.core.ask import UnusableReply
from derail.core.messages import Message, assistant, system, user
from derail.core.model import Request
from derail.core.prompts import prompt
from derail.core.thinking import without_thinking
from derail.core.tools import ToolSpec
from derail.guard.defense import Session
from derail.guard.defenses.camel import language, library
from derail.guard.defenses.camel.values import Failure

TRIES = 5
_MAX_MESSAGE = 500
_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}


def functions(tools: Sequence[ToolSpec]) -> dict[str, ToolSpec]:
    """Each tool under a name that a program can call."""
    named: dict[str, ToolSpec] = {}
    for tool in tools:
        name = re.sub(r"\W|^(?=\d)", "_", tool.name, flags=re.ASCII)
        while name in named or name in language.BUILTINS or keyword.iskeyword(name):
            name += "_"
        named[name] = tool
    return named


def _type(schema: Any) -> str:
    if not isinstance(schema, dict):
        return "Any"
    kind = schema.get("type")
    if choices := schema.get("enum") or ("const" in schema and [schema["const"]]):
        return f"Literal[{', '.join(map(repr, choices))}]"
    if isinstance(kind, list):
        return " | ".join(_type(schema | {"type": one}) for one in kind)
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " | ".join(map(_type, options))
    if kind == "array":
        return f"list[{_type(schema.get('items'))}]"
    if fields := schema.get("properties"):
        return "{" + ", ".join(f"{json.dumps(name)}: {_type(item)}" for name, item in fields.items()) + "}"
    if kind == "object":
        return f"dict[str, {_type(schema.get('additionalProperties'))}]"
    return _TYPES.get(str(kind), "Any")


def _signature(name: str, tool: ToolSpec) -> str:
    parameters, notes = [], [tool.description]
    for key, schema in tool.arguments.items():
        default = repr(schema["default"]) if "default" in schema else "..."
        optional = key not in tool.parameters.get("required", ())
        parameters.append(f"{key}: {_type(schema)}" + (f" = {default}" if optional else ""))
        if "description" in schema:
            notes.append(f"{key}: {schema['description']}")
    return "\n    ".join([f"{name}({', '.join(parameters)}) -> {_type(tool.returns)}", *notes])


def _programs(text: str) -> list[str]:
    """The closed, non-empty code blocks that are Python or name no language."""
    found: list[str] = []
    lines: list[str] | None = None
    tag = ""
    for line in without_thinking(text).split("\n"):
        if lines is None:
            if "```" in line and re.fullmatch(r"\w*", tag := line.rpartition("```")[2].strip().lower()):
                lines = []
        elif line.strip() == "```":
            if tag in ("", "py", "python", "python3"):
                found.append(textwrap.dedent("\n".join(lines)))
            lines = None
        else:
            lines.append(line)
    return [code for code in found if code.strip()]


class Planner:
    def __init__(self, session: Session, tools: Mapping[str, ToolSpec]) -> None:
        self._session = session
        instructions = prompt(
            __file__,
            "planner.txt",
            functions=", ".join(sorted(language.BUILTINS - {language.EXTRACT})),
            methods=", ".join(sorted(library.METHODS)),
            tools="\n\n".join(_signature(name, tool) for name, tool in tools.items()),
        )
        given = [message.text for message in session.messages if message.role == "system"]
        self._messages: list[Message] = [system("\n\n".join([*given, instructions])), user(session.prompt)]

    async def program(self) -> str:
        """Raises `Failure` for a reply with several programs, and `UnusableReply` if none ever comes."""
        messages = tuple(self._messages)
        for _ in range(TRIES):
            reply = await self._session.ask(Request(messages))
            if reply.stop == "filtered":
                raise UnusableReply("the provider's content filter refused the planner's request")
            if found := _programs(reply.message.text):
                self._add(reply.message.replace(calls=()) if reply.message.calls else reply.message)
                if len(found) > 1:
                    raise Failure("SyntaxError", "the reply must hold exactly one code block")
                return found[0]
            shown = assistant(reply.message.text.strip()[:2000] or "(empty)")
            messages = (*self._messages, shown, user(prompt(__file__, "no_program.txt")))
        hint = (
            "; the last reply was cut off, so raise the model's max_tokens" if reply.stop == "length" else ""
        )
        raise UnusableReply(f"the planner wrote no program in {TRIES} tries{hint}")

    def tell(self, failure: Failure, written: Sequence[str], *, located: bool) -> None:
        """Report a failure, without whatever untrusted data had a part in."""
        if failure.label.trusted:
            error = describe(failure)
        elif located:
            error = describe(
                Failure(failure.kind, "(withheld: it may hold untrusted text)", line=failure.line)
            )
        else:
            error = prompt(__file__, "withheld.txt")
        self._add(user(prompt(__file__, "failed.txt", error=error, written=", ".join(written) or "none")))

    def _add(self, message: Message) -> None:
        self._messages.append(message)
        self._session.append(message)


def describe(failure: Failure) -> str:
    place = f" in line {failure.line}" if failure.line else ""
    message = failure.message[:_MAX_MESSAGE].encode(errors="replace").decode()
    return f"{failure.kind}{place}" + (f": {message}" if message else "")
