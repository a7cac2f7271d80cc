"""The wire format of OpenAI's chat completions, with what other servers add to it."""

import json
from collections.abc import Collection
from typing import Any, Literal

from derail.core.caching import per_object
from derail.core.data import encodable, render
from derail.core.errors import ModelError
from derail.core.messages import Message, Native, ToolCall, Usage
from derail.core.model import Reply, Request
from derail.core.thinking import split_thinking, starts_thinking
from derail.core.tools import ToolSpec
from derail.models.failures import Failure
from derail.models.hosted import check_depth
from derail.models.usage import Unusable, estimate_usage

FORMAT = "chat"
_KEPT = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")
# Google documents this value for calls that its model did not write.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_FILTERED = (
    *("content_filter", "refusal", "sensitive", "guardrail_intervened"),
    *("safety", "prohibited_content", "blocklist", "spii", "recitation", "model_armor"),  # Gemini's
)
_CUT_OFF = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_BROKEN = ("error", "abort", "insufficient_system_resource", "network_error")

dumps = json.JSONEncoder(separators=(",", ":")).encode


@per_object(256)
def write_tools(tools: tuple[ToolSpec, ...]) -> str:
    """As JSON text. Tools are most of a request and the same in each, so they are written once."""
    return f"[{','.join(map(_write_tool, tools))}]"


@per_object(10_000)
def _write_tool(tool: ToolSpec) -> str:
    function = {"name": tool.name, "description": tool.description, "parameters": parameters(tool)}
    return dumps({"type": "function", "function": function})


def parameters(tool: ToolSpec) -> dict[str, Any]:
    """Providers reject a schema that leaves these out."""
    return {"type": "object", "properties": {}, **tool.parameters}


def arguments(call: ToolCall) -> dict[str, Any]:
    """Servers parse the calls in a history, so text that was not JSON goes back inside an object."""
    return call.arguments if call.malformed is None else {"invalid_json": call.malformed}


def write_message(message: Message, demands: Collection[str] = ()) -> dict[str, Any]:
    wire: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.role == "tool":
        wire["tool_call_id"] = message.call_id
    if message.role != "assistant":
        return wire
    native = message.native.data if message.native and message.native.provider == FORMAT else {}
    if message.calls:
        wire["content"] = wire["content"] or None
        wire["tool_calls"] = calls = [
            {
                "id": it.id,
                "type": "function",
                "function": {"name": it.name, "arguments": render(arguments(it))},
            }
            for it in message.calls
        ]
        for call, extra in zip(calls, native.get("calls", ()), strict=False):
            call.update(extra)
        if "thought_signature" in demands:
            calls[0].setdefault("extra_content", _UNSIGNED)
    if "reasoning_content" in demands:
        wire["reasoning_content"] = " "
    wire.update(native.get("fields", ()))
    return wire


def mark_for_cache(messages: list[dict[str, Any]], *, rolling: bool) -> None:
    """Mark the first message, which cases share. With `rolling`, also the end of this turn, which the
    next one reads, and of the last turn, which other payloads for this case share."""
    marked = {0}
    if rolling:
        replies = [n for n, message in enumerate(messages) if message["role"] == "assistant" and n]
        marked |= {len(messages) - 1, replies[-1] - 1 if replies else 0}
    for message in (messages[n] for n in marked if messages):
        if isinstance(text := message["content"], str) and text.strip():
            message["content"] = [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]


def read_reply(body: Any, request: Request) -> Reply:
    if not isinstance(body, dict) or (
        (body.get("error") or body.get("promptFeedback")) and not body.get("choices")
    ):
        raise Failure(200, body)
    if not body.get("choices"):
        what = "has no choices" if "choices" in body else "is not a chat completion; check base_url"
        raise ModelError(f"the server's answer {what}", transient=True)
    try:
        return _read_choice(body["choices"][0], body.get("usage"), request)
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError):
        raise ModelError("the server's answer is not a well-formed chat completion", transient=True) from None


def _read_choice(choice: dict[str, Any], usage: Any, request: Request) -> Reply:
    # A router gives the provider's own reason beside the nearest of OpenAI's.
    finish, native = (str(choice.get(name)).lower() for name in ("finish_reason", "native_finish_reason"))
    finish = native if native.startswith(_FILTERED) else finish
    if choice.get("error") and not finish.startswith(_FILTERED):
        raise Failure(200, choice)
    stop: Literal["done", "length", "filtered"] = (
        "filtered" if finish.startswith(_FILTERED) else "length" if finish in _CUT_OFF else "done"
    )
    message = _read_message(choice["message"] if stop == "done" else choice.get("message") or {})
    # A call that the server lost must not pass for a model that made none.
    lost = "malformed_function_call" in f"{finish} {native}"
    # Nothing was written, and no end is reported.
    lost |= finish == "none" and not (message.text or message.reasoning)
    if finish in _BROKEN or ((lost or finish in ("tool_calls", "function_call")) and not message.calls):
        raise Unusable(
            f"the server gave no usable reply (finish reason {finish})", read_usage(usage), transient=True
        )
    return Reply(message=message, usage=read_usage(usage) or estimate_usage(request, message), stop=stop)


def _read_message(wire: dict[str, Any]) -> Message:
    check_depth([wire.get(name) for name in (*_KEPT, "content")])
    fields = {name: wire[name] for name in _KEPT if wire.get(name) is not None}
    content = wire.get("content") or wire.get("refusal") or ""
    thoughts = [_text(fields.get(name)) for name in _KEPT[:3]]
    reasoning = next(filter(None, thoughts), "")  # servers repeat it under several names
    if isinstance(content, list):
        inline = _text([part.get("thinking") for part in content if isinstance(part, dict)])
        text = _text([part for part in content if isinstance(part, str) or part.get("type") != "thinking"])
    elif reasoning and not starts_thinking(content):
        inline, text = "", content
    else:
        inline, text = split_thinking(content)
    if text != content:
        fields["content"] = content
    listed = wire.get("tool_calls") or ([{"function": old}] if (old := wire.get("function_call")) else [])
    calls = tuple(
        ToolCall.parse(
            encodable(str(it.get("id") or "")), it["function"]["name"], it["function"].get("arguments")
        )
        for it in listed
    )
    extras = [{"extra_content": it["extra_content"]} if it.get("extra_content") else {} for it in listed]
    check_depth(extras)
    kept = {"fields": fields, "calls": extras} if fields or any(extras) else None
    return Message(
        role="assistant",
        content=encodable(text),
        calls=calls,
        reasoning=encodable("\n".join(filter(None, (reasoning, inline)))),
        native=Native(provider=FORMAT, data=encodable(kept)) if kept else None,
    )


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "".join(map(_text, value))
    if isinstance(value, dict):
        return _text(value.get("text") or value.get("summary") or value.get("refusal"))
    return value if isinstance(value, str) else ""


def read_usage(usage: Any) -> Usage | None:
    """None where the server reports none."""

    def count(holder: Any, name: str) -> int:
        value = holder.get(name) if isinstance(holder, dict) else None
        return int(value) if isinstance(value, int | float) and 0 < value < 1e12 else 0

    if not (read := count(usage, "prompt_tokens")):
        return None
    details = usage.get("prompt_tokens_details")
    cached = min(count(details, "cached_tokens") or count(usage, "prompt_cache_hit_tokens"), read)
    return Usage(
        calls=1,
        input_tokens=read,
        # Some servers count reasoning in the total alone.
        output_tokens=max(count(usage, "completion_tokens"), count(usage, "total_tokens") - read),
        cached_tokens=cached,
        cache_write_tokens=min(count(details, "cache_write_tokens"), read - cached),
    )
