"""The conversations to tune on. They wait on disk, and what is needed of all of them stays in memory."""

import pickle
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import IO

from derail.bench.author.record.conversation import Conversation
from derail.bench.author.record.sampling import trace_out
from derail.bench.author.record.schemas import infer
from derail.bench.author.tune.edits import Edit
from derail.core.data import digest
from derail.core.tools import ToolSpec
from derail.guard.defenses.vouch.words import GRAMMAR, stem, words
from derail.guard.hook import HOST_NAMES
from derail.guard.hook.tools import as_hooked
from derail.guard.manifest import Manifest

_EXAMPLES = 200  # calls from which a tool's schema is inferred


@dataclass(eq=False)
class Spooled:
    """One conversation, and all that are identical to it."""

    offset: int
    task: str
    requests: list[str]
    tools: list[str]  # of its calls
    seen: int = 1

    @cached_property
    def stems(self) -> str:
        """Of the user's words, each between spaces."""
        return f" {' '.join(stem(word) for it in self.requests for word in words(it))} "

    def says(self, word: Edit) -> bool:
        """Whether an edit to `asked_by` may change how the user's words are read."""
        return any(f" {it} " in self.stems for it in word.meaning.split() if it not in GRAMMAR)


class Traffic:
    def __init__(self, spool: IO[bytes], conversations: Iterable[Conversation]) -> None:
        self._spool = spool
        self._defined: dict[str, ToolSpec] = {}
        self._examples: dict[str, list[object]] = {}
        self.unfit = 0  # too large or too deep
        kept: dict[bytes, tuple[Spooled, bytes]] = {}
        carried_on: set[bytes] = set()
        for conversation in map(_with_stopped_calls, conversations):
            try:
                whole, end, _ = trace_out(conversation, carried_on)
            except ValueError:
                self.unfit += 1
                continue
            if whole in kept:
                kept[whole][0].seen += 1
            else:
                kept[whole] = self._keep(conversation), end
        complete = [it for it, end in kept.values() if end not in carried_on]
        self.conversations = [it for it in complete if it.tools]
        self.without_calls = sum(it.seen for it in complete if not it.tools)

    def _keep(self, conversation: Conversation) -> Spooled:
        self._defined |= {name: it for name, it in conversation.tools.items() if it.parameters}
        for call in conversation.calls:
            if len(examples := self._examples.setdefault(call.tool, [])) < _EXAMPLES:
                examples.append(call.arguments)
        # Where the trace does not name the task, the same words are the same task.
        task = conversation.task or digest(words(" ".join(conversation.requests)))
        spooled = Spooled(
            self._spool.tell(),
            task,
            conversation.requests,
            [sys.intern(it.tool) for it in conversation.calls],
        )
        pickle.dump(conversation, self._spool)
        return spooled

    def load(self, spooled: Spooled) -> Conversation:
        self._spool.seek(spooled.offset)
        conversation: Conversation = pickle.load(self._spool)
        return conversation

    def tools(self, manifest: Manifest, given: Mapping[str, ToolSpec]) -> dict[str, ToolSpec]:
        """A schema is inferred only to draft an entry from. It would refuse arguments that are rare."""
        bare = {
            name: ToolSpec(name, "", {} if name in manifest.tools else _open_schema(examples))
            for name, examples in self._examples.items()
        }
        return bare | self._defined | dict(given)


def as_its_guard_sees(conversation: Conversation, manifest: Manifest) -> Conversation:
    """A coding agent gives its hook other names and arguments than it writes in its session files."""
    if manifest.name not in HOST_NAMES:
        return conversation
    conversation = _with_stopped_calls(conversation)
    hooked = ((it, as_hooked(manifest.name, it.tool, it.arguments or {})) for it in conversation.calls)
    calls = [replace(call, tool=seen[0], arguments=seen[1]) for call, seen in hooked if seen]
    return replace(conversation, calls=calls)


def _open_schema(examples: list[object]) -> dict[str, object]:
    return infer(examples) | {"additionalProperties": True}


def _with_stopped_calls(conversation: Conversation) -> Conversation:
    """The user was interrupted by those too."""
    calls, outside_at = list(conversation.calls), conversation.outside_at
    for at, call in reversed(conversation.stopped):
        calls.insert(at, call)
    if outside_at is not None:
        outside_at += sum(at < outside_at for at, _ in conversation.stopped)
    return replace(conversation, calls=calls, outside_at=outside_at, stopped=())
