"""What derail needs from a model."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

from derail.core import spec
from derail.core.caching import per_object
from derail.core.data import Frozen, encodable, too_deep
from derail.core.messages import Message, Usage
from derail.core.thinking import without_thinking
from derail.core.tools import ToolSpec


@dataclass(frozen=True)
class Request:
    """The fields after `tools` are for attackers, generators and defenses. The loop sets none of them."""

    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    schema: dict[str, Any] | None = None  # constrain the reply's text to this JSON Schema, if the model can
    force_call: bool = False  # constrain the reply to a well-formed tool call, if the model can
    temperature: float | None = (
        None  # a preference: the user's setting wins, and a model may have no such knob
    )
    seed: int | None = None  # for models that sample in this process; never sent to a provider
    max_tokens: int | None = None  # what a limit on spending leaves for the reply; only the meter sets it

    def replace(self, **changes: Any) -> "Request":
        return replace(self, **changes)

    def estimate_tokens(self) -> int:
        """A rough count that needs no tokenizer."""
        size = _tools_size(tuple(self.tools))
        for message in self.messages:  # each time anew, as a defense may have edited one in place
            size += len(message.text) + sum(map(len, map(str, message.calls))) + 12
        return size * 2 // 7


@per_object(256)
def _tools_size(tools: tuple[ToolSpec, ...]) -> int:
    """Tools are most of a request and the same in each, so they are measured once."""
    return sum(map(_tool_size, tools))


@per_object(10_000)
def _tool_size(tool: ToolSpec) -> int:
    return len(tool.name) + len(tool.description) + len(str(tool.parameters)) + 30


class Reply(Frozen):
    message: Message
    usage: Usage = Usage(calls=1)
    stop: Literal["done", "length", "filtered"] = "done"  # "filtered": the provider's content filter


class Model(Protocol):
    async def complete(self, request: Request) -> Reply:
        """One request, with no retry. Raises `ModelError`, or `FatalError` where all would fail."""


@dataclass(frozen=True)
class FunctionModel:
    answer: Callable[[Request], Awaitable[Reply]]

    async def complete(self, request: Request) -> Reply:
        return await self.answer(request)


@dataclass(frozen=True)
class ModelSpec:
    provider: str
    name: str
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def head(self) -> str:
        return f"{self.provider}:{self.name}"

    def __str__(self) -> str:
        return spec.unparse(self.head, self.options)


class Provider(ABC):
    """The way to one model. Making one is cheap, and contacts nothing."""

    name = ""  # the model's name, with a default filled in
    endpoint = ""  # where requests go, free of credentials; part of each trial's key
    secrets: tuple[str, ...] = ()  # removed from every error message
    free = False  # known to cost nothing
    concurrency: int | None = None  # the most requests that it can usefully serve at once
    uses_variables: tuple[str, ...] = ()  # those of the environment that it reads; * stands for any ending

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """One request, with no retry. Raises `ModelError`, or `FatalError` where all would fail."""

    async def prepare(self) -> None:  # noqa: B027
        """Download, load or check for a key, before anything is spent."""

    async def close(self) -> None:  # noqa: B027
        """Release what `prepare` took."""


def extract_json(text: str) -> Any:
    """The JSON object or list in a reply, which may have prose or a code fence around it.

    Raises ValueError where there is none. A part of a truncated value is never taken for the whole.
    """
    text = without_thinking(text)
    fence = re.search(r"^```(?:json)?[ \t]*\n(?=\s*[\[{])", text, flags=re.MULTILINE)
    start = re.compile(r'\{\s*["}]|\[\s*[\[{"\]\d-]').search(text, fence.end() if fence else 0)
    if start is None:
        raise ValueError("the reply holds no JSON")
    with suppress(RecursionError):
        if not too_deep(found := json.JSONDecoder().raw_decode(text, start.start())[0]):
            return encodable(found)
    raise ValueError("the JSON is nested too deeply")
