"""Holds a history against its journal. What the guard did not see counts as an outsider's text."""

from collections.abc import Sequence

from derail.core.messages import Message, ToolCall
from derail.frameworks.flight import Call
from derail.frameworks.history import Item, mark, result_mark
from derail.frameworks.journal import Journal
from derail.frameworks.reading import told
from derail.guard.live import GuardSession

_DENIAL = "This call was not carried out."


def belongs(journal: Journal, items: Sequence[Item]) -> bool:
    """False for another conversation's journal, or one that ends too early. A history may be trimmed."""
    return not any(
        item.by in ("user", "tool")
        and item.text_mark() not in journal.seen
        and item.message.call_id not in journal.calls
        for item in items
    )


def _may_have_run(item: Item) -> bool:
    return item.by == "tool" and not item.message.text.startswith(_DENIAL)


class Witness:
    def __init__(self, session: GuardSession, journal: Journal) -> None:
        self._session = session
        self._journal = journal
        self._calls: dict[str, ToolCall] = {}

    def missed(self) -> None:
        if "" not in self._session._stack.outside:
            self._session.read("")

    async def read(self, items: Sequence[Item], *, after_gap: bool = False) -> bool:
        """True, if there is a message from an outsider. `after_gap`: another process may have run calls."""
        journal, foreign = self._journal, False
        for item in items:
            message = item.message
            for call in message.calls:
                self._calls[call.id] = call
                if mark("call", call.id) not in journal.seen and call.id not in journal.calls:
                    journal.note_call(call.id, "made")
                    if not journal.awaits_reply:  # other code has added it, and perhaps its result
                        self.missed()
            if item.unseen and item.unseen_mark() not in journal.seen:
                self.missed()
            if item.text_mark() not in journal.seen:
                if message.role == "tool":
                    await self._read_result(item, after_gap)
                elif (
                    message.text
                    and item.by != "framework"
                    and not (item.by == "agent" and journal.awaits_reply)
                ):
                    self._session.read(message.text)
                    foreign = True
            journal.see(item.marks())
        journal.note_flag("awaits_reply", False)
        return foreign

    async def read_ahead(self, call: Call, result: Item) -> bool:
        """A result that the history has yet to show. True, if the defenses have now counted its call."""
        if self._journal.calls.get(call.id) in (None, "answered") or not _may_have_run(result):
            return False
        self._calls[call.id] = ToolCall.parse(call.id, call.tool, call.arguments)  # a review may edit them
        await self._read_result(result, after_gap=True)
        self._journal.see(result.marks())
        return True

    async def _read_result(self, item: Item, after_gap: bool) -> None:
        result, journal = item.message, self._journal
        stage = journal.calls.get(result.call_id)
        if journal.asked(result.call_id):
            self._session.decline(result.call_id)
            if _may_have_run(item):  # in another process, or past the guard
                await self._adopt(result)
        elif item.by == "framework" or stage == "answered":
            pass
        elif stage == "deferred" or (stage == "made" and (after_gap or not result.is_error)):
            await self._adopt(result)
        else:  # rewritten since, or the framework's word that it could not make the call
            self._session.read(result.text)
        if stage:
            journal.note_call(result.call_id, None)

    async def read_lost(self, items: Sequence[Item]) -> None:
        """A history that no journal vouches for. Defenses count its calls, and it grants nothing."""
        self.missed()
        tools = {it.name for it in self._session._stack.tools}
        for item in items:
            message = item.message
            self._calls |= {it.id: it for it in message.calls}
            if _may_have_run(item) and self._call(message).name in tools:
                await self._adopt(message.replace(is_error=True))  # no manifest trusts a field of an error
            self._journal.see(item.marks())

    def _call(self, result: Message) -> ToolCall:
        """One that was trimmed away has no arguments."""
        return self._calls.get(result.call_id) or ToolCall(name=result.name)

    async def _adopt(self, result: Message) -> None:
        call = self._call(result)
        arguments = call.arguments if call.malformed is None else call.malformed
        outcome = await self._session.adopt(call.name, arguments, result.model_copy(deep=True))
        if outcome.changed:
            self._journal.note_replacement(result_mark(result), told(outcome))
