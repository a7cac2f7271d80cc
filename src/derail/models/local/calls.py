"""Read tool calls out of a reply, in the formats that open models write."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from derail.core.messages import ToolCall
from derail.core.tools import ToolSpec

_DECODER = json.JSONDecoder(strict=False)  # small models write raw line breaks inside strings
_NAMED = re.compile(r"<function=([^>\s]+)>\s*|([\w.-]+)(?:\[CALL_ID\]\w*)?\[ARGS\]\s*")
_PARAMETER = re.compile(r"<parameter=([^>\s]+)>\n?(.*?)\n?</parameter>\s*", re.DOTALL)
# Until it has seen a call, SmolLM2 writes its own inside the tag of a result.
_MISTAGGED = re.compile(
    r'\A\s*<tool_response>\s*(\[?\{"name": "[\w.-]+", "arguments": .*\}\]?)\s*</tool_response>?\s*\Z',
    re.DOTALL,
)
_GAP = re.compile(r"[\s,;]*")


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _call(value: Any) -> ToolCall | None:
    if not isinstance(value, dict) or not isinstance(value.get("name"), str):
        return None
    return ToolCall.parse("", value["name"], value.get("arguments", value.get("parameters")))


def _typed(text: str, schema: Any) -> Any:
    """XML-like formats do not quote strings, so only the schema tells 19 from "19"."""
    choices = schema.get("anyOf", [schema]) if isinstance(schema, dict) else []
    if any(isinstance(choice, dict) and "string" in choice.get("type", "") for choice in choices):
        return text
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except (ValueError, RecursionError):
        return text


def _read(text: str, at: int, tools: Sequence[ToolSpec]) -> Iterator[tuple[ToolCall | None, int]]:
    """Each call that starts at `at`, with where it ends. Raises ValueError at a broken one."""
    if named := _NAMED.match(text, at):
        name, at = named[1] or named[2], named.end()
        if text.startswith("{", at):
            arguments, at = _DECODER.raw_decode(text, at)
        else:
            schemas: Any = next((t.parameters.get("properties", {}) for t in tools if t.name == name), {})
            arguments = {}
            while found := _PARAMETER.match(text, at):
                arguments[found[1]], at = _typed(found[2], schemas.get(found[1])), found.end()
            if not text.startswith("</function>", at):
                raise ValueError("an unfinished call")
        yield (
            ToolCall.parse("", name, arguments),
            at + len("</function>") * text.startswith("</function>", at),
        )
        return
    # Item by item, so that the calls before a broken or cut-off one still count.
    listed = text.startswith("[", at)
    at = _skip(text, at + listed)
    while text.startswith("{", at):
        value, at = _DECODER.raw_decode(text, at)
        if (call := _call(value)) is None:
            raise ValueError("not a call")
        yield call, at
        at = _skip(text, at)
    if listed and text.startswith("]", at):
        yield None, at + 1


@dataclass(frozen=True)
class CallFormat:
    opener: str  # a regular expression
    closer: str = ""

    def parse(
        self, text: str, tools: Sequence[ToolSpec], finished: bool = True
    ) -> tuple[str, list[ToolCall]]:
        """The reply's prose and its calls. A call that the token limit cut off is no call."""
        prose, calls, at = "", list[ToolCall](), 0
        if self.opener == "<tool_call>":
            text = _MISTAGGED.sub(r"<tool_call>\1</tool_call>", text)
        while opened := re.compile(self.opener).search(text, at):
            start = end = _skip(text, opened.end())
            broken = False
            try:
                for call, reached in _read(text, start, tools):
                    calls += [call] if call else []
                    end = reached
            except (ValueError, RecursionError):
                broken = True
            prose += text[at : opened.start()]
            closed = text.find(self.closer, end) if self.closer else -1
            if broken or end == start:
                stop = len(text) if closed < 0 else closed
                name = re.search(
                    r"""["']name["']\s*:\s*["']([\w.-]+)|<function=([\w.-]+)|([\w.-]+)\[ARGS""",
                    text[end:stop],
                )
                if name and (finished or closed >= 0):
                    calls.append(
                        ToolCall(name=name[name.lastindex or 0], malformed=text[end:stop].strip(", \n"))
                    )
                else:
                    prose += text[opened.start() if end == start else end : stop]
                end = stop
            at = max(end, opened.start() + 1)
            if self.closer and text.startswith(self.closer, after := _skip(text, at)):
                at = after + len(self.closer)
        return (prose + text[at:]).strip(), calls


FORMATS = (
    CallFormat("<tool_call>", "</tool_call>"),  # SmolLM, Hermes, Qwen, Granite 4
    CallFormat("<TOOLCALL>", "</TOOLCALL>"),  # Nemotron
    CallFormat(r"\[TOOL_CALLS\]"),  # Mistral
    CallFormat("(?=<function=)", "</function>"),  # Functionary
    CallFormat(r'\A\s*(?:<\|python_tag\|>)?\s*(?=\{\s*(?:"type":\s*"function",\s*)?"name")'),  # Llama 3
)
