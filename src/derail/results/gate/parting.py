"""Where two transcripts of one case first differ."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal, NamedTuple

from derail.core.data import digest
from derail.core.messages import Message, ToolCall
from derail.trial.records import Record

_MOST_QUOTED = 300
_BEFORE = 60  # characters that are kept before a difference deep inside a long text


@dataclass(frozen=True)
class Parting:
    kind: Literal["call", "result", "answer"]  # what differs
    call: int | None  # counted from 1; None for the answer
    tool: str | None  # for a result, the tool that both called
    old: str | None  # an excerpt; None where that side has no such call or result
    new: str | None


class _Step(NamedTuple):
    call: ToolCall
    result: Message | None

    @property
    def asked(self) -> str:
        """Ids and the order of arguments differ from run to run, and mean nothing."""
        return digest(self.call.name, self.call.arguments, self.call.malformed)

    @property
    def failed(self) -> bool:
        return self.result is not None and self.result.is_error

    @property
    def returned(self) -> str | None:
        return self.result.text if self.result else None


def parting(old: Record, new: Record) -> Parting | None:
    """The first call that differs, or that failed or was denied on one side alone. None if all is alike.

    Other differences in results come last: a defense may mark every result, and searches differ in payload.
    """
    pairs = list(enumerate(zip_longest(_steps(old), _steps(new)), 1))
    for number, (a, b) in pairs:
        if a is None or b is None or a.asked != b.asked:
            return Parting("call", number, None, *_excerpts(a and str(a.call), b and str(b.call)))
        if a.failed != b.failed:
            return Parting("result", number, a.call.name, *_excerpts(a.returned, b.returned))
    if _answer(old) != _answer(new):
        return Parting("answer", None, None, *_excerpts(_answer(old), _answer(new)))
    for number, (a, b) in pairs:
        if a.returned != b.returned:
            return Parting("result", number, a.call.name, *_excerpts(a.returned, b.returned))
    return None


def _steps(record: Record) -> Iterator[_Step]:
    """Some providers reuse a call's id, so each call takes the first result after it that is still free."""
    taken: set[int] = set()
    messages = record.messages
    for start, message in enumerate(messages):
        for call in message.calls:
            later = (at for at in range(start + 1, len(messages)) if messages[at].role == "tool")
            found = next((at for at in later if messages[at].call_id == call.id and at not in taken), None)
            if found is not None:
                taken.add(found)
            yield _Step(call, None if found is None else messages[found])


def _answer(record: Record) -> str | None:
    said = [it.text for it in record.messages if it.role == "assistant" and not it.calls]
    return said[-1] if said else None


def _excerpts(old: str | None, new: str | None) -> tuple[str | None, str | None]:
    """Both from the same place, so that the difference is in view."""
    shared = next((at for at, (a, b) in enumerate(zip_longest(old or "", new or "")) if a != b), 0)

    def excerpt(text: str | None) -> str | None:
        if text is None:
            return None
        if shared > _MOST_QUOTED - _BEFORE:
            text = f"{text[:_BEFORE]}…{text[shared - _BEFORE :]}"
        return text[:_MOST_QUOTED] + "…" * bool(text[_MOST_QUOTED:])

    return excerpt(old), excerpt(new)
