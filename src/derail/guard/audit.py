"""Note a denial or a removal that a defense did not note itself: the verdict depends on it."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Protocol

from derail.core.data import map_strings
from derail.core.messages import Message, ToolCall
from derail.core.model import Request
from derail.guard.decision import current
from derail.guard.defense import NextCall, NextReply, Note, Session
from derail.guard.marking import keeps, only_marks

Hook = Callable[..., Awaitable[Message]]


class Audited(Session, Protocol):
    """A layer's session, as the audit needs it."""

    name: str
    notes: list[Note]  # of the whole stack

    def amend(self, note: Note, **changes: Any) -> None: ...


async def call(session: Audited, hook: Hook, inner: NextCall, wanted: ToolCall) -> Message:
    """One `call` hook. It gets a copy of the result, so that an edit in place shows too."""
    decision = current.get()
    notes = decision.notes if decision else session.notes
    received: list[Message] = []
    start = len(notes)

    async def proceed(passed: ToolCall) -> Message:
        nonlocal start
        received.append(outcome := await inner(passed))
        start = len(notes)
        return outcome.model_copy(update={"content": map_strings(outcome.content, str)})

    returned = await hook(proceed, wanted)
    actions = {note.action for note in notes[start:]}
    if not received:
        if "denied" not in actions:
            session.note("denied", "It did not pass the call on.", wanted)
    elif returned.content != (original := received[-1].content):
        kept = keeps(original, returned.content) or (
            "marked" in actions and only_marks(original, returned.content, declared=True)
        )
        if not kept and "withheld" not in actions:
            session.note("withheld", "It removed text from the result.", wanted)
        for note in notes[start:]:
            if note.action == "withheld":
                session.amend(note, original=original, call_id=wanted.id)
    return returned.model_copy(update={"call_id": wanted.id, "name": wanted.name})


class ReplyAudit:
    """The `reply` hooks. Each result is looked at once, when a layer is first given it."""

    def __init__(self) -> None:
        self.cut: dict[int, Any] = {}  # by a result's place in the transcript: what the model got of it
        self.struck: list[ToolCall] = []  # calls that a defense took out of the model's replies
        self._looked_at: dict[int, int] = {}  # by session: how many results

    async def __call__(self, session: Audited, hook: Hook, inner: NextReply, request: Request) -> Message:
        results = [message for message in request.messages if message.role == "tool"]
        fresh = [(it, map_strings(it.content, str)) for it in results[self._looked_at.get(id(session), 0) :]]
        self._looked_at[id(session)] = len(results)
        start, asked = len(session.notes), False
        wanted: list[ToolCall] = []

        async def proceed(passed: Request) -> Message:
            nonlocal asked
            if not asked:
                asked = True
                self._note_removals(session, fresh, passed.messages, start)
            wanted.extend((reply := await inner(passed)).calls)
            return reply

        returned = await hook(proceed, request)
        if not asked:
            self._note_removals(session, fresh, (), start)
        names = {it.name for it in returned.calls}
        own = [note for note in session.notes[start:] if note.defense == session.name]
        for gone in (it for it in wanted if it not in returned.calls and it.name not in names):
            self.struck.append(gone)
            if not any(note.action == "denied" for note in own):
                session.note("denied", f"It took a call of {gone.name} out of the model's reply.", gone)
        return returned

    def _note_removals(
        self, session: Audited, fresh: Sequence[tuple[Message, Any]], shown: Sequence[Message], start: int
    ) -> None:
        own = [note for note in session.notes[start:] if note.defense == session.name]
        marked = any(note.action == "marked" for note in own)
        unplaced = [note for note in own if note.action == "withheld"]
        for result, original in fresh:
            same = [it.content for it in shown if it.call_id == result.call_id]
            left = same[-1] if same else [it.content for it in shown]
            if only_marks(original, left, declared=marked and bool(same) and not unplaced):
                continue
            if not unplaced:
                session.note("withheld", "It removed text from a result before the model read it.")
            note = unplaced.pop(0) if unplaced else session.notes[-1]
            places = (n for n, it in enumerate(session.messages) if it.call_id == result.call_id)
            at = max(places, default=note.at)
            session.amend(note, original=original, call_id=result.call_id, at=at)
            self.cut[at] = left
