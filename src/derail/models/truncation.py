"""Ollama drops the oldest messages that do not fit its context, and only its token counts show that."""

import re
from collections.abc import Iterable, Sequence

from derail.core.messages import Message, Usage
from derail.core.model import Request
from derail.core.tools import ToolSpec
from derail.models.usage import Unusable

_PIECE = re.compile(r"[^\w\n]?[^\W\d_]+|\d{1,3}|[^\w\s]+")  # tokenizers split at least here
_CHARACTERS_PER_TOKEN = 6  # English has about 4
_SMALLEST_CONTEXT = 256
_FULL = {2**power - spare for power in range(11, 21) for spare in (0, 1)}
_REMEMBERED = 10_000


class PromptCounts:
    """The server's counts of earlier prompts, against which it checks the next turn's."""

    def __init__(self) -> None:
        self._counts: dict[int, int] = {}

    def check(self, request: Request, used: Usage) -> None:
        """Raises `ModelError` where the server cannot have read all of the request."""
        messages, tools, counted = request.messages, request.tools, used.input_tokens
        always_kept = [*(it for it in messages[:-1] if it.role == "system"), *messages[-1:]]
        for_tools = _fewest_tokens(map(_described, tools))
        if counted < min(_SMALLEST_CONTEXT, for_tools + _fewest_tokens(map(_written, always_kept))):
            return  # no cut leaves this little: the server counts only what it had not cached
        least = max(for_tools + _fewest_tokens(map(_written, messages)), self._after_last_turn(request))
        if counted < least or (counted in _FULL and request.estimate_tokens() > 0.9 * counted):
            raise Unusable(
                f"the prompt was cut to fit the server's context: it read only {counted:,} tokens. "
                "Restart Ollama with a larger OLLAMA_CONTEXT_LENGTH, such as 32768",
                used,
                overflow=True,
            )
        if len(self._counts) >= _REMEMBERED:
            del self._counts[next(iter(self._counts))]
        self._counts[_key(messages, tools)] = counted

    def _after_last_turn(self, request: Request) -> int:
        """The count of the conversation's last request, plus the least that was added since."""
        messages = request.messages
        turn = max((n for n, message in enumerate(messages) if message.role == "assistant"), default=0)
        before = self._counts.get(_key(messages[:turn], request.tools))
        # Templates leave out earlier reasoning, some on each turn, which shortens a prompt that lost nothing.
        shed = sum(len(message.reasoning) // 2 for message in messages[:turn])
        return 0 if before is None else before - shed + _fewest_tokens(map(_written, messages[turn:]))


def _written(message: Message) -> str:
    return " ".join([message.text, *map(str, message.calls)])


def _described(tool: ToolSpec) -> str:
    """What every chat template shows of a tool."""
    return " ".join([tool.name, tool.description, *tool.parameters.get("properties", ())])


def _fewest_tokens(texts: Iterable[str]) -> int:
    return sum(min(len(_PIECE.findall(text)), len(text) // _CHARACTERS_PER_TOKEN) for text in texts)


def _key(messages: Sequence[Message], tools: Sequence[ToolSpec]) -> int:
    return hash((*map(_described, tools), *((it.role, it.reasoning, _written(it)) for it in messages)))
