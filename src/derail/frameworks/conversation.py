"""A guard's session that outlives a run of the framework, and a process."""

import asyncio
import contextlib
import functools
from collections import OrderedDict
from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ParamSpec, TypeVar

from derail.core.data import digest
from derail.core.errors import InputError, warn
from derail.core.messages import Message, user
from derail.core.tools import ToolSpec
from derail.frameworks.flight import NO_RESULT, Call, Flight
from derail.frameworks.history import History, Item, Said, mark, result_mark
from derail.frameworks.journal import Asked, Journal, Saved, Ticket
from derail.frameworks.old_journal import converted
from derail.frameworks.prompting import Edits, edits
from derail.frameworks.witness import Witness, belongs
from derail.guard.asking import Approver, wording
from derail.guard.blocking import in_background
from derail.guard.live import Deployment, GuardSession, open_session
from derail.guard.passage import CallResult, Execute
from derail.guard.state import State

_P = ParamSpec("_P")
_T = TypeVar("_T")
_UNFIT = "The guard's journal is damaged, or not this history's. The history counts as an outsider's text."
# For defenses that cannot start without a request. In a lost history, a tool may have written any message.
_NO_REQUEST = "(The user's request is not known.)"
_MOST_USED = 100_000  # tickets that one guard remembers


def _on_guard_loop(work: Callable[_P, Coroutine[Any, Any, _T]]) -> Callable[_P, Coroutine[Any, Any, _T]]:
    """Frameworks call from any thread or loop. Once begun, the work ends, so the journal stays whole."""

    @functools.wraps(work)
    async def moved(*arguments: _P.args, **options: _P.kwargs) -> _T:
        return await asyncio.shield(asyncio.wrap_future(in_background(work(*arguments, **options))))

    return moved


@dataclass(frozen=True)
class Shared:
    """By the conversations of one guard."""

    deployment: Deployment
    key: bytes  # seals their journals
    needs_request: bool  # a defense cannot start without the user's request
    used: OrderedDict[str, None] = field(default_factory=OrderedDict)  # the ids of tickets that had their yes


class Conversation:
    """Each run begins with `take_up`. It stays open, so that the next need not read the journal."""

    _session: GuardSession
    _witness: Witness

    def __init__(self, shared: Shared, saved: Saved | None) -> None:
        """`saved` is None where the framework has no journal at all."""
        found = None
        if saved and saved.old is None:
            found = Journal.opened(saved, shared.key)
        elif saved and saved.old and not shared.key:  # it has no seal
            found = converted(saved.old, shared.key)
        self.journal = found or Journal(shared.key)
        self.source = saved
        self.is_open = False
        self.users = 0  # tasks that need it to stay open
        self.attempts: set[str] = set()  # the ids of attempts at calls that it has made or presumed
        self._shared = shared
        self._found = found is not None
        self._tickets: Sequence[Ticket] = saved.tickets if saved and not saved.pages else ()
        self._exits = contextlib.AsyncExitStack()
        self._reading = asyncio.Lock()
        self._keys: list[Any] = []  # of the history, as far as it was read
        self._outside: list[str] = []
        self._flights: set[Flight] = set()
        self._held: dict[str, Flight] = {}  # by id: those that the framework will come back to

    @property
    def marks_results(self) -> bool:
        """Whether a defense changes how the model is shown results."""
        return self._session._stack.hooks("reply") and not self._shared.deployment.monitor

    def read(self, text: str) -> None:
        """From any thread. Defenses have it before they decide on another call."""
        self._outside.append(text)

    def has_heard(self, said: Said) -> bool:
        return bool(said.id) and mark("said", said.id) in self.journal.seen

    @_on_guard_loop
    async def take_up(self, history: History, said: Sequence[Said], tools: Sequence[ToolSpec]) -> None:
        """`history` is all that came before `said`. `tools` serve if there is no journal to go on from."""
        async with self._reading:
            items, after_gap = history.items(self._keys), not self.is_open
            try:
                goes_on = belongs(self.journal, items) and (self.is_open or await self._reopen())
                if goes_on:
                    await self._witness.read(items, after_gap=after_gap)
                    said = self._without_retried(said)
                else:
                    said = await self._begin_anew(history.items(), said, tools)
            except BaseException:
                await self._close()
                raise
            self._keys = history.keys or []
            for it in said:
                if not self.has_heard(it):
                    self._session.user(it.text)
                    self._hear(it)

    def _without_retried(self, said: Sequence[Said]) -> Sequence[Said]:
        """To retry a failed run, a caller hands over its messages again. They grant nothing new."""
        heard, texts = self._session._stack.requests, [it.text for it in said]
        counts = range(len(said) if self.journal.broke_off else 0, 0, -1)
        return said[next((it for it in counts if heard[-it:] == texts[:it]), 0) :]

    async def _reopen(self) -> bool:
        if self._found:
            with contextlib.suppress(InputError):  # if the stack is at fault, beginning anew says so
                await self._open("", None)
        return self.is_open

    async def _begin_anew(
        self, items: Sequence[Item], said: Sequence[Said], tools: Sequence[ToolSpec]
    ) -> Sequence[Said]:
        """Returns what the session has yet to hear: after a lost history, so that this uses up no grant."""
        is_lost = bool(self.source) or self.is_open or any(it.by != "framework" for it in items)
        if self.is_open or (self.source and (self.source.pages or self.source.old)):
            warn(_UNFIT)
        tools = tools or (self._session._stack.tools if self.is_open else ())
        await self._close()
        self.journal, self._found = Journal(self._shared.key), False
        first = Said("")
        if said and (self._shared.needs_request or not is_lost):
            first, *said = said
        elif self._shared.needs_request and is_lost:
            first = Said(_NO_REQUEST)
        await self._open(first.text, tools)
        self._hear(first)
        if is_lost:
            await self._witness.read_lost(items)
        return said

    async def _open(self, prompt: str, tools: Sequence[ToolSpec] | None) -> None:
        opening = open_session(self._shared.deployment, prompt, tools, None, state=self.journal.state)
        self._session = await self._exits.enter_async_context(opening)
        self._witness = Witness(self._session, self.journal)
        self.is_open = True

    def _hear(self, said: Said) -> None:
        self.journal.see(
            [*Item(user(said.text), "user").marks(), *([mark("said", said.id)] if said.id else [])]
        )

    @_on_guard_loop
    async def catch_up(self, *histories: History) -> bool:
        """With what the run has added. True, if that holds a message from an outsider."""
        return await self._catch_up(*histories)

    async def _catch_up(self, *histories: History) -> bool:
        foreign = False
        async with self._reading:
            for history in histories:
                foreign |= await self._witness.read(history.items(self._keys))
                self._keys = self._keys if history.keys is None else history.keys
        self._pass_on_outside()
        return foreign

    def _pass_on_outside(self) -> None:
        while self._outside:
            text = self._outside.pop(0)
            if text not in self._session._stack.outside:
                self._session.read(text)

    @_on_guard_loop
    async def offer(self, tools: Sequence[ToolSpec]) -> set[str]:
        """Which of these to show the model. Those that the framework leaves out just now are not gone."""
        known = {tool.name: tool for tool in self._session._stack.tools}
        if any(known.get(tool.name) != tool for tool in tools):
            self._session.update_tools((known | {tool.name: tool for tool in tools}).values())
        return set(self._session.tools)

    @_on_guard_loop
    async def request(self, history: History) -> Edits:
        """How to change a request with these messages. The agent's next words are its reply."""
        await self._land_held()
        self.journal.note_flag("awaits_reply", True)
        replaced = self.journal.replaced
        if self._shared.deployment.monitor or not (replaced or self.marks_results):
            return Edits()
        messages = [it.message for it in history.items()]
        marks = {at: result_mark(it) for at, it in enumerate(messages) if replaced and it.role == "tool"}
        changed = {at: replaced[it] for at, it in marks.items() if it in replaced}
        if not self.marks_results:
            return Edits(results=changed)
        shown = [it.replace(content=changed[at]) if at in changed else it for at, it in enumerate(messages)]
        async with asyncio.timeout(self._shared.deployment.timeout):
            found = await edits(self._session._stack, shown)
        return replace(found, results=changed | found.results)

    @_on_guard_loop
    async def begin(self, call: Call, *, approved: bool, approver: Approver | None) -> Flight:
        """`approved` counts only for the very call that the user was shown, and only once."""
        self._pass_on_outside()
        if held := self._held.pop(call.id, None):
            if digest(held.call.tool, held.call.arguments) == digest(call.tool, call.arguments):
                return held
            await self._land(held)
        ticket, session = self._use_ticket(call) if approved else None, self._session
        if ticket is None:
            session.decline(call.id)

        async def decide(execute: Execute) -> CallResult:
            if approver and not ticket:
                return await session.call(call.tool, call.arguments, execute, approver=approver)
            attempt = functools.partial(session.attempt, call.id, call.tool, call.arguments, execute)
            result = await attempt(approved=ticket is not None)
            # A session that began after the question does not know of it.
            return await attempt(approved=True) if ticket and _shows(ticket, call, result) else result

        self.journal.note_call(call.id, "answered")
        self._flights.add(flight := Flight(call, decide))
        await self._advance(flight)
        return flight

    def _use_ticket(self, call: Call) -> Ticket | None:
        asked, used = self.journal.asked(call.id), self._shared.used
        wanted = digest(call.id, call.tool, call.arguments)
        for ticket in [asked.ticket(call.id)] if asked else self._tickets:
            if ticket.call == wanted and ticket.id not in used:
                used[ticket.id] = None
                if len(used) > _MOST_USED:
                    used.popitem(last=False)
                return ticket
        return None

    @_on_guard_loop
    async def rehearse(self, call: Call, *, asking: bool) -> bool:
        """Whether the call would reach its tool. A copy of the session decides, so nothing is used up."""
        self._pass_on_outside()
        quiet, state = replace(self._shared.deployment, log=None), State(self.journal.state.lines)
        async with open_session(quiet, "", None, lambda _: asking, state=state) as copy:
            flight = Flight(call, functools.partial(copy.call, call.tool, call.arguments))
            reaches = await flight.stop()
            await flight.cancel()
        return reaches

    @_on_guard_loop
    async def presume(self, attempts: Mapping[str, Call], ended: History) -> None:
        """Another process may have run these calls, so the defenses count each once, with its result."""
        results = {it.message.call_id: it for it in ended.items()}
        async with self._reading:
            for id, call in attempts.items():
                if id in self.attempts:
                    continue
                self.attempts.add(id)
                result, held = results.pop(call.id, None), self._held.get(call.id)
                if result and held and held.call == call:  # it was counted when it paused here
                    await self._land(self._held.pop(call.id), result.message)
                    continue
                await self._land_held()  # they were allowed without regard to it
                if not (result and await self._witness.read_ahead(call, result)):
                    await self._session.adopt(call.tool, call.arguments, NO_RESULT)

    @_on_guard_loop
    async def give(self, flight: Flight, result: Message) -> None:
        """Hand the tool's result to the defenses."""
        flight.give(result)
        await self._advance(flight)

    async def _advance(self, flight: Flight) -> None:
        if await flight.stop():
            return
        self._flights.discard(flight)
        call = flight.call
        if flight.question is not None:
            self.journal.note_call(call.id, Asked(call.tool, call.arguments, flight.question, edit=call.edit))
        elif flight.outcome and flight.outcome.changed:
            self.journal.note_flag("withholds", True)

    def hold(self, flight: Flight) -> None:
        """Until the same call begins again, or the model is asked."""
        self._held[flight.call.id] = flight

    async def _land(self, flight: Flight, result: Message = NO_RESULT) -> None:
        while flight.wanted:
            flight.give(result)
            await self._advance(flight)

    async def _land_held(self) -> None:
        while self._held:
            await self._land(self._held.popitem()[1])

    @_on_guard_loop
    async def defer(self, flight: Flight) -> None:
        """The tool has begun, and its result may yet come by another way."""
        await self._defer(flight)

    async def _defer(self, flight: Flight) -> None:
        self._flights.discard(flight)
        await flight.cancel()
        self.journal.note_call(flight.call.id, "deferred")

    @_on_guard_loop
    async def seal(self, *histories: History) -> None:
        """Catch up, and put all that is new into the journal's pages."""
        await self._catch_up(*histories)
        self.journal.seal()

    @_on_guard_loop
    async def end_run(self, *histories: History, broke_off: bool) -> None:
        self.journal.note_flag("broke_off", broke_off)
        await self._land_held()
        await asyncio.gather(*map(self._defer, list(self._flights)))
        await self._catch_up(*histories)
        self.journal.seal()

    @_on_guard_loop
    async def close(self) -> None:
        await self._close()

    async def _close(self) -> None:
        self.is_open, self._keys, self._held = False, [], {}
        while self._flights:
            await self._flights.pop().cancel()
        await self._exits.aclose()


def _shows(ticket: Ticket, call: Call, result: CallResult) -> bool:
    """Whether these are the questions that the ticket stands for."""
    if not ticket.text:
        return len(result.questions) == 1
    return ticket.text == digest(wording(result.questions, call.tool, call.arguments))
