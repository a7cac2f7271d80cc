"""Between our messages and pydantic-ai's."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from pydantic_ai import messages as ai
from pydantic_core import to_jsonable_python

from derail.core.data import digest, encodable, render
from derail.core.errors import ModelError
from derail.core.messages import Message, Native, ToolCall, Usage
from derail.core.model import Reply, Request
from derail.core.thinking import split_thinking
from derail.models.chat import arguments
from derail.models.hosted import check_depth
from derail.models.usage import Unusable, estimate_usage

_STOPS: dict[str | None, Literal["done", "length", "filtered"]] = {
    "stop": "done",
    "tool_call": "done",
    "length": "length",
    "content_filter": "filtered",
}
# What a reply is replayed from. Times and usage are left out, so that equal replies are stored alike.
_REPLAYED = ("kind", "parts", "model_name", "provider_name", "provider_url", "canonical_system")


def write(messages: Sequence[Message], provider: str | None) -> list[ai.ModelMessage]:
    """Replies that `provider` wrote go back in their own form."""
    history: list[ai.ModelMessage] = []
    for message in messages:
        if message.role == "assistant":
            if (response := _response(message, provider)).parts:
                history.append(response)
        elif message.role == "system" and not message.text.strip():
            continue
        elif history and isinstance(last := history[-1], ai.ModelRequest):
            last.parts = [*last.parts, _part(message)]  # all results of one turn belong in one message
        else:
            history.append(ai.ModelRequest([_part(message)]))
    return history


def _id(text: str) -> str:
    return text if re.fullmatch(r"[\w-]{1,64}", text, re.ASCII) else digest(text)


def _visible(text: str) -> str:
    """Anthropic and Bedrock reject blank text, so it is sent in quotes."""
    return text if text.strip() else f'"{text}"'


def _part(message: Message) -> ai.ModelRequestPart:
    if message.role == "input":
        raise ModelError("this provider has no `input` role; serve the model with an OpenAI-compatible API")
    if message.role == "system":
        return ai.SystemPromptPart(message.text)
    if message.role == "user":
        return ai.UserPromptPart(_visible(message.text))
    content = message.content
    if message.is_error and isinstance(content, dict) and set(content) == {"error"}:
        content = content["error"]  # each API marks a failure in its own way
    outcome: Literal["failed", "success"] = "failed" if message.is_error else "success"
    return ai.ToolReturnPart(message.name, _visible(render(content)), _id(message.call_id), outcome=outcome)


def _response(message: Message, provider: str | None) -> ai.ModelResponse:
    if not (message.native and message.native.provider == provider):
        text = [ai.TextPart(message.text)] if message.text.strip() else []
        calls = [ai.ToolCallPart(call.name, arguments(call), _id(call.id)) for call in message.calls]
        return ai.ModelResponse([*text, *calls])
    (response,) = ai.ModelMessagesTypeAdapter.validate_python([message.native.data])
    assert isinstance(response, ai.ModelResponse)
    for part, call in zip(response.tool_calls, message.calls, strict=False):
        part.tool_call_id = _id(call.id)  # the loop replaces ids that clash
        if call.malformed is not None:
            part.args = arguments(call)
    response.parts = [
        part
        for part in response.parts
        if not isinstance(part, ai.TextPart) or part.content.strip() or part.provider_details
    ]
    return response


def read(response: ai.ModelResponse, request: Request, provider: str) -> Reply:
    check_depth([call.args for call in response.tool_calls])
    calls = tuple(ToolCall.parse(it.tool_call_id, it.tool_name, it.args) for it in response.tool_calls)
    used = response.usage
    usage = Usage(
        calls=1,
        input_tokens=used.input_tokens,
        output_tokens=used.output_tokens,
        cached_tokens=used.cache_read_tokens,
        cache_write_tokens=used.cache_write_tokens,
    )
    finish = response.finish_reason
    # No reason means a broken stream or no candidate; neither may pass for a model that made no call.
    stop = _STOPS.get(finish) or ("done" if calls and finish is None else None)
    if stop is None or (finish == "tool_call" and not calls):
        said = (response.provider_details or {}).get("finish_reason", finish)
        raise Unusable(
            f"the server gave no usable reply (finish reason {said})",
            usage if usage.tokens else None,
            transient=True,
        )
    thoughts = [part.content for part in response.parts if isinstance(part, ai.ThinkingPart)]
    inline, text = split_thinking("".join(it.content for it in response.parts if isinstance(it, ai.TextPart)))
    dumped: dict[str, Any] = ai.ModelMessagesTypeAdapter.dump_python([response])[0]
    check_depth(kept := {name: dumped[name] for name in _REPLAYED if name in dumped})
    data = to_jsonable_python(encodable(kept))
    message = Message(
        role="assistant",
        content=encodable(text or (response.provider_details or {}).get("refusal") or ""),
        calls=calls,
        reasoning=encodable("\n".join(filter(None, [*thoughts, inline]))),
        native=Native(provider=provider, data=data),
    )
    return Reply(
        message=message, usage=usage if usage.tokens else estimate_usage(request, message), stop=stop
    )
