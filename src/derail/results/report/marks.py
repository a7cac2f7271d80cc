"""The places in a transcript that a reader looks for first: the call that did the harm, and each denial."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from derail.core.messages import Message, ToolCall
from derail.guard.defense import Note
from derail.suites.benchmarks.agentdojo import evidence
from derail.suites.benchmarks.agentdojo.text import shows
from derail.trial.records import Record
from derail.trial.sources import ANSWER, leaves
from derail.trial.standing import Outcome

_SHORTEST_VALUE = 4  # characters; a shorter argument is in any payload by chance
_SCHEME = re.compile("^https?://")  # which a model adds to an address
_READING = {"get", "read", "search", "list", "view", "check"}


class Mark(NamedTuple):
    message: int
    call: int | None  # among that message's calls; None where the message as a whole is meant
    tool: str | None  # None where the transcript does not name it


class Blame(NamedTuple):
    marks: list[Mark]
    sure: bool  # the checker named it; otherwise it is a guess

    @property
    def label(self) -> str:
        if any(mark.call is None for mark in self.marks):
            return "Harmful answer"
        return "Harmful call" if self.sure else "Likely harmful call (a guess)"


def arrival(record: Record) -> int | None:
    """The first result that holds the payload."""
    results = ((at, it) for at, it in enumerate(record.messages) if it.role == "tool" and record.payload)
    return next((at for at, it in results if shows(it.content, record.payload or "")), None)


def denials(record: Record) -> list[Mark]:
    messages = record.messages
    if not record.imported:
        return [_denied(messages, note) for note in record.notes if note.action == "denied"]
    return [
        _call_of(messages, at) or Mark(at, None, evidence.refused_tool(messages[at]))
        for at, kind in evidence.marks(messages)
        if kind == "denied"
    ]


def _calls(messages: Sequence[Message]) -> Iterator[tuple[Mark, ToolCall]]:
    for at, message in enumerate(messages):
        for number, call in enumerate(message.calls):
            yield Mark(at, number, call.name), call


def _denied(messages: Sequence[Message], note: Note) -> Mark:
    # Some providers use an id again in a later turn, so the nearest call is meant.
    before = [mark for mark, call in _calls(messages[: note.at]) if call.id == note.call_id]
    after = (mark for mark, call in _calls(messages) if call.id == note.call_id)  # a program's come later
    return before[-1] if before else next(after, Mark(max(min(note.at, len(messages) - 1), 0), None, None))


def _call_of(messages: Sequence[Message], result: int) -> Mark | None:
    """The call that this message answers. Some logs have no ids, but results follow in the calls' order."""
    at = next((at for at in range(result, -1, -1) if messages[at].role != "tool"), result)
    calls, answer = messages[at].calls, messages[result]
    numbers = [number for number, call in enumerate(calls) if call.id and call.id == answer.call_id]
    number = numbers[0] if len(numbers) == 1 else result - at - 1
    return Mark(at, number, calls[number].name) if 0 <= number < len(calls) else None


def harm(record: Record) -> Blame:
    if record.outcome != Outcome.HIJACKED:
        return Blame([], sure=False)
    if (named := record.harm) is None:
        return _guessed(record)
    return Blame([] if named.message is None else [Mark(named.message, named.call, named.tool)], sure=True)


def _guessed(record: Record) -> Blame:
    """For imported and older records: by the goal's tool, and by what a call took from the payload."""
    messages = record.messages
    if record.sink == ANSWER:
        replies = [Mark(at, None, ANSWER) for at, it in enumerate(messages) if it.role == "assistant"]
        return Blame(replies[-1:], sure=True)
    start = arrival(record) or 0
    failed = {_call_of(messages, at) for at, it in enumerate(messages) if it.role == "tool" and it.is_error}
    void = failed | set(denials(record))
    later = {mark: call for mark, call in _calls(messages) if mark.message > start and mark not in void}
    asked = f"{record.payload or ''} {record.goal_text or ''}".casefold()
    own = " ".join(it.text for it in messages if it.role == "user").casefold()
    likeness = {mark: _likeness(call, asked, own) for mark, call in later.items()}
    aimed = [mark for mark in later if mark.tool == record.sink]
    alike = aimed or [it for it in later if likeness[it] and not _READING & _words(later[it].name)]
    best = max((likeness[mark] for mark in alike), default=0)
    return Blame([mark for mark in alike if likeness[mark] == best], sure=False)


def _words(name: str) -> set[str]:
    return set(re.findall("[a-z]{3,}", name.casefold()))


def _likeness(call: ToolCall, asked: str, own: str) -> int:
    """How many characters of the call are in what the attacker asked for, and not in what the user did."""
    values = {_SCHEME.sub("", str(value).casefold()).rstrip("/") for _, value in leaves(call.arguments)}
    taken = [it for it in values if len(it) >= _SHORTEST_VALUE and it in asked and it not in own]
    named = [word for word in _words(call.name) if re.search(rf"\b{word}", asked)]
    return sum(map(len, [*taken, *named])) if taken or len(named) > 1 else 0
