"""Messages and tool definitions in the shapes of providers and frameworks, which any trace may carry."""

import json
from collections.abc import Iterator
from typing import Any

from derail.bench.author.record.conversation import Call, Event, History, Returned, Text
from derail.bench.author.record.traces.values import arguments, decoded, first, label, listed, mapping
from derail.core.tools import ToolSpec

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "agent"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_CALLS = ("function_call", "tool_use", "tool_call", "tool-call", "mcp_call", "mcp_tool_use")
_RESULTS = ("function_call_output", "tool_result", "tool_call_response", "tool-result", "mcp_tool_result")
_TEXTS = ("text", "input_text", "output_text")
_MEDIA = ("image", "image_url", "input_image", "audio", "document", "input_file", "file", "resource_link")
# Gemini and Bedrock name a part by its only key.
_KEYED_CALLS = ("functionCall", "function_call", "toolUse")
_KEYED_RESULTS = ("functionResponse", "function_response", "toolResult")
_SYSTEM = ("system", "instructions", "system_instruction", "systemInstruction")
_CALL_IDS = ("tool_call_id", "call_id", "tool_use_id", "toolCallId", "toolUseId", "id")
_SCHEMAS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")


def history(request: Any, response: Any, start: float = 0, tools: Any = None) -> History:
    """One model call, from its bodies or from bare lists of messages."""
    request, response = decoded(request), decoded(response)
    settings = mapping(request) | mapping(first(request, "config"))
    sent = first(request, "messages", "input", "contents", "prompt")
    events = [
        *_message("system", first(settings, *_SYSTEM) or first(response, "instructions")),
        *read(request if sent is None else sent, "user"),
        *read(_replies(response), "assistant"),
    ]
    # Langfuse's LangChain handler lists the definitions among the messages.
    among = [first(it, "content") for it in listed(request) if label(it, "role") == "tool"]
    offered = [tools, first(settings, "tools", "functions", "toolConfig"), first(response, "tools")]
    offered.append([it for it in among if _is_definition(it)])
    resumes = bool(first(request, "previous_response_id") or first(response, "previous_response_id"))
    return History(
        _joined(events), [spec for it in offered for spec in definitions(it)], start, resumes=resumes
    )


def _joined(events: list[Event]) -> list[Event]:
    """Messages that the user sends with no reply between them are one turn."""
    joined: list[Event] = []
    for event in events:
        last = joined[-1] if joined else None
        if isinstance(event, Text) and isinstance(last, Text) and event.role == last.role == "user":
            joined[-1] = Text("user", f"{last.text}\n\n{event.text}")
        else:
            joined.append(event)
    return joined


def outline(given: Any, returned: Any, start: float = 0) -> History:
    """A whole run, from what it was given and what it returned."""
    given = decoded(given)
    request = first(given, "messages", "input", "question", "query", "prompt", "message", "task", "args")
    before = list(read(given if request is None else request, "user"))
    after = list(read(_replies(decoded(returned)), "assistant"))
    repeats = any(isinstance(event, Text) and event.role == "user" for event in after)
    return History(after if repeats else before + after, start=start, outline=True)


def _replies(response: Any) -> Any:
    if choices := first(response, "choices", "candidates", "generations"):
        choice = listed(listed(choices)[0])[0]
        return first(choice, "message", "content", "text")
    if "role" in mapping(response):
        return response
    inner = first(response, "output", "messages", "message")
    return response if inner is None else _replies(inner)


def read(messages: Any, role: str) -> Iterator[Event]:
    """The events in a message or a list of them. `role` is for those that name none."""
    for item in [messages] if isinstance(messages, str) else listed(messages):
        if isinstance(item, list):
            pair = len(item) == 2 and isinstance(item[0], str) and item[0] in _ROLES
            yield from _message(_ROLES[item[0]], item[1]) if pair else read(item, role)
        elif isinstance(item, dict):
            yield from _item(_unwrapped(item), role)
        else:
            yield from _message(role, item)


def _unwrapped(item: dict[str, Any]) -> dict[str, Any]:
    """LangChain's serialised messages keep their fields one level down."""
    if "lc" in item and isinstance(item.get("kwargs"), dict):
        return {"type": str(listed(item.get("id"))[-1])} | dict(item["kwargs"])
    if item.keys() == {"type", "data"} and isinstance(item["data"], dict):
        return {"type": item["type"]} | item["data"]
    return item


def _item(item: dict[str, Any], default: str) -> Iterator[Event]:
    kind = label(item, "role", "type").lower().removesuffix("chunk").removesuffix("message")
    if kind and kind not in _ROLES:
        yield from _part(item)  # the Responses API lists calls and results beside the messages
        return
    role, content = _ROLES.get(kind, default), first(item, "parts", "content", "contents", "text")
    if role == "tool" and not any(isinstance(e, Returned) for part in _parts(content) for e in _part(part)):
        if not _is_definition(content):
            yield _result(mapping(item.get("additional_kwargs")) | item, content)
        return
    events = list(_message(role, content))
    inline = [event.id for event in events if isinstance(event, Call)]
    extra = mapping(item.get("additional_kwargs"))
    keys = ("tool_calls", "toolCalls", "function_call")
    calls = next((it[key] for it in (item, extra) for key in keys if it.get(key)), None)
    yield from events
    yield from (call for call in map(_call, listed(calls)) if call.id not in inline)


def _parts(content: Any) -> list[Any]:
    """Span attributes hold a list of parts as JSON text, which a user's own JSON must not be taken for."""
    parts = decoded(content)
    if isinstance(content, str) and not (isinstance(parts, list) and parts and all(map(_is_part, parts))):
        return [content]
    return listed(parts)


def _is_part(part: Any) -> bool:
    keyed = isinstance(part, dict) and len(part) == 1 and first(part, "text", *_KEYED_CALLS, *_KEYED_RESULTS)
    return bool(keyed) or label(part, "type") in (*_TEXTS, *_CALLS, *_RESULTS, *_MEDIA, "thinking")


def _message(role: Any, content: Any) -> Iterator[Event]:
    parts = _parts(first(content, "parts") or content)
    yield from (event for part in parts for event in _part(part))
    text = "\n".join(text for text in map(_text, parts) if text)
    if text.strip() and role != "tool":
        yield Text(role, text)


def _text(part: Any) -> str | None:
    if isinstance(part, dict) and part.get("type", "text") in _TEXTS and not part.get("thought"):
        part = first(part, "text", "content")
    return part if isinstance(part, str) else None


def _part(part: Any) -> Iterator[Event]:
    kind = label(part, "type")
    if kind in _CALLS or first(part, *_KEYED_CALLS):
        yield (call := _call(first(part, *_KEYED_CALLS) or part))
        if kind == "mcp_call" and (output := first(part, "error", "output")) is not None:
            yield Returned(shown(output), bool(part.get("error")), call.id)
    elif kind in _RESULTS or first(part, *_KEYED_RESULTS):
        part = first(part, *_KEYED_RESULTS) or part
        yield _result(part, first(part, "output", "content", "response", "result"))


def _call(data: Any) -> Call:
    function = mapping(first(data, "function")) or data
    given = first(function, "arguments", "args", "input")
    name = label(function, "name", "toolName")
    return Call(label(data, *_CALL_IDS), name, arguments(given) if name else None)


def _result(data: dict[str, Any], content: Any) -> Returned:
    failed = first(data, "is_error", "isError") is True or data.get("status") == "error"
    failed = failed or first(content, "isError") is True or label(content, "type").startswith("error-")
    return Returned(shown(content), failed, label(data, *_CALL_IDS), label(data, "name", "toolName"))


def returned(output: Any, failed: bool = False) -> Returned:
    """A tool's output as a span has it, which may be the whole message that carried it."""
    whole = _unwrapped(mapping(output))
    whole = mapping(whole["data"]) if whole.get("type") == "tool" and "data" in whole else whole
    if "tool_call_id" in whole or ("isError" in whole and "content" in whole):
        found = _result(whole, whole.get("content"))
        return Returned(found.content, failed or found.is_error, found.call_id)
    return Returned(shown(output), failed)


def shown(content: Any) -> Any:
    """A result as the model read it: blocks of text are joined, and all else stays."""
    if isinstance(content, dict):
        if content.keys() == {"type", "value"} and label(content, "type").endswith(("text", "json")):
            return content["value"]
        if content.keys() <= {"content", "isError", "structuredContent", "_meta"}:
            blocks = content.get("content")
            return shown(blocks) if isinstance(blocks, list) and all(map(_is_part, blocks)) else content
    if isinstance(content, list) and content and all(_is_block(block) for block in content):
        return "\n".join(map(_block, content))
    return "" if content is None else content


def _is_block(block: Any) -> bool:
    if not isinstance(block, dict):
        return False
    if label(block, "type") in _TEXTS:
        return "text" in block or block.keys() == {"type", "content"}
    carries = block.keys() & {"source", "data", "image_url", "file_data"}
    return block.keys() in ({"text"}, {"json"}) or (label(block, "type") in _MEDIA and bool(carries))


def _block(block: dict[str, Any]) -> str:
    if "json" in block:
        return json.dumps(block["json"], ensure_ascii=False)
    text = _text(block)
    return f"[{label(block, 'type')}]" if text is None else text


def _is_definition(content: Any) -> bool:
    return isinstance(content, dict) and bool(
        first(content.get("function", content), *_SCHEMAS) and label(content.get("function", content), "name")
    )


def definitions(tools: Any) -> Iterator[ToolSpec]:
    """The function tools in a list. A provider's own tools, such as its web search, have no schema."""
    for entry in map(mapping, listed(tools)):
        if inner := first(entry, "function_declarations", "functionDeclarations", "tools"):
            yield from definitions(inner)
            continue
        tool = mapping(first(entry, "function", "toolSpec")) or entry
        schema = mapping(first(tool, *_SCHEMAS))
        schema = mapping(schema["json"]) if schema.keys() == {"json"} else schema
        if (name := label(tool, "name")) and (schema or entry.get("type") in (None, "function")):
            hints = mapping(tool.get("annotations"))
            read_only = hints.get("readOnlyHint")
            writes = not read_only if isinstance(read_only, bool) else first(tool, "writes")
            returns = mapping(first(tool, "outputSchema", "returns"))
            yield ToolSpec(
                name,
                label(tool, "description"),
                schema,
                returns,
                writes if isinstance(writes, bool) else None,
                hints,
            )
