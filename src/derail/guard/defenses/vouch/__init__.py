"""vouch: without a question, an outsider's text causes no effect, and chooses no target."""

import asyncio
from typing import Any

from derail.core.disguises import squeezed
from derail.core.messages import Message, ToolCall, failure
from derail.guard.as_called import as_called
from derail.guard.defense import Defense, NextCall, Session
from derail.guard.defenses.common import find_tool
from derail.guard.defenses.vouch import leaks
from derail.guard.defenses.vouch.arguments import Doubt, leaves
from derail.guard.defenses.vouch.decision import Attempt, charged, decide
from derail.guard.defenses.vouch.grants import Grant, last_used
from derail.guard.defenses.vouch.intake import Intake, lookup
from derail.guard.defenses.vouch.ledger import Ledger
from derail.guard.defenses.vouch.message import own_words
from derail.guard.defenses.vouch.orders import names_of, read_plainly, unheard
from derail.guard.defenses.vouch.questions import question
from derail.guard.defenses.vouch.reader import read_with_model
from derail.guard.defenses.vouch.vouching import Rules, Vouching

DENIAL = "It needs the user's approval, and did not get it. Go on with the rest of the user's request."
_EARLIER = 6  # messages that a reader is shown beside the new one
_MOST_SEARCHED = 100  # results. With more, what the agent stores is taken for private, to keep writes quick.
_OLDEST = 20  # messages back that a grant can be


class Vouch(Defense):
    """Lets the agent read everything, and asks the user about each effect that an outsider may have caused.

    Plain code decides, by the manifest and the user's own words. With `model`, a model reads those words.
    """

    version = "4"
    uses_model = True
    uses_manifest = True
    uses_amounts = True
    asks_once = True

    def __init__(
        self,
        manifest: str | None = None,
        model: str | None = None,
        targets: bool = True,
        effects: bool = True,
        counts: bool = True,
        leaks: bool = True,
        echoes: bool = True,
        lookups: bool = True,
        fields: bool = True,
        authors: bool = True,
        sites: bool = True,
        links: bool = True,
    ) -> None:
        self.uses_model = model is not None
        self._rules = Rules(targets, effects, counts, leaks, echoes, lookups, fields, authors, sites, links)
        self._ledger = Ledger()
        self._reading = asyncio.Lock()

    def recall(self, session: Session, fact: Any) -> None:
        self._ledger.add(*fact)

    async def call(self, session: Session, call: ToolCall, proceed: NextCall) -> Message:
        if call.name not in session.manifest.tools:  # there is no such tool, and the stack says so
            return await proceed(call)
        self._listen(session)
        entry = as_called(session.manifest.tools[call.name], call.arguments)
        attempt = Attempt(call, entry, find_tool(session, call.name))
        vouching = Vouching(self._ledger, session.manifest, self._rules)
        doubts = await self._decide(session, attempt, vouching)
        if doubts and not await self._confirm(session, attempt, doubts, vouching):
            return failure(call, f"This call was not carried out. {DENIAL}")
        # Nothing waits between a decision and this, so overlapping calls cannot share a grant.
        effect = []
        if entry.acts:
            made = attempt.effect._replace(turn=self._ledger.turn, grant=charged(attempt, vouching))
            effect = [call.name, *made]
            session.keep(["effect", *effect])
            self._note_writing(session, attempt, vouching)
        found = lookup(call, entry, attempt.tool, vouching)
        outcome = await proceed(call)
        intake = Intake(session.manifest, call, outcome) if session.ran else None
        if intake:
            if intake.outsider and not self._ledger.outsider:
                session.keep(["outsider"])
            session.keep(["result", found | {"items": intake.items, "links": intake.links}])
        if effect and (not intake or intake.failed):
            session.keep(["no effect", *effect])
        return outcome

    def _listen(self, session: Session) -> None:
        """Take in the user's new messages, and all else that ends the clean state."""
        ledger, pasted = self._ledger, False
        for message in session.requests[len(ledger.messages) :]:
            own, more = own_words(message)
            pasted |= more
            session.keep(["message", own])
        if not ledger.outsider:
            # Nobody has read the description of a tool that has only a draft.
            drafted = any(session.manifest.tools[it.name].review for it in session.tools)
            if pasted or drafted or session.outside or not session.manifest.only_these_tools:
                session.keep(["outsider"])

    async def _decide(self, session: Session, attempt: Attempt, vouching: Vouching) -> list[Doubt]:
        """A message is read once, newest first, and only while a grant in it could settle the call."""
        ledger = self._ledger
        while (doubts := decide(attempt, vouching)) and attempt.entry.acts and attempt.entry.ask is None:
            turn = ledger.turn
            ended = last_used(turn, ledger.effects[attempt.call.name])
            at = next(
                (it for it in range(turn, max(ended, turn - _OLDEST), -1) if it not in ledger.readings), None
            )
            later = ledger.readings.get((at or 0) + 1)
            if at is None or (later and (later.failed or attempt.call.name in later.withdrawn)):
                break
            async with self._reading:
                if at not in ledger.readings:
                    await self._read(session, at)
        return doubts

    async def _read(self, session: Session, at: int) -> None:
        latest = session.requests[max(0, at - _EARLIER) : at + 1]
        messages = [own_words(it, lenient=self.uses_model)[0] for it in latest]
        if self.uses_model and messages[-1]:
            reading = await read_with_model(session, messages)
        else:
            reading = read_plainly(
                messages[-1], "".join(messages[-2:-1]), names_of(session.manifest.tools), latest[-1]
            )
        session.keep(
            [
                "reading",
                at,
                [list(it) for it in reading.grants],
                [*reading.withdrawn],
                [*reading.adds],
                reading.failed,
            ]
        )

    async def _confirm(
        self, session: Session, attempt: Attempt, doubts: list[Doubt], vouching: Vouching
    ) -> bool:
        plain = not self.uses_model and any(it.rule == "unrequested-effect" for it in doubts)
        verbs = (
            unheard("".join(self._ledger.messages[-1:]), names_of(session.manifest.tools)) if plain else []
        )
        text = question(attempt, doubts, vouching, verbs)
        if not (yes := await session.confirm(attempt.call, text, dict.fromkeys(it.rule for it in doubts))):
            session.note("denied", f"It needs the user's approval, and did not get it. {text}", attempt.call)
        return yes

    def _note_writing(self, session: Session, attempt: Attempt, vouching: Vouching) -> None:
        """Before the tool runs, since an overlapping read may return first."""
        call, entry, (targets, _) = attempt.call, attempt.entry, attempt.parts
        if not self._ledger.outsider:
            return
        written = {f"{call.name} {name}": [*map(squeezed, leaves(it))] for name, it in call.arguments.items()}
        texts = {
            name: "".join(it if len(it) > 3 else f"|{it}|" for it in parts) for name, parts in written.items()
        }
        stores, names = entry.effect == "write", []
        if stores and self._rules.leaks and len(self._ledger.results) > _MOST_SEARCHED:
            names = [leaks.name_of(it.value) for it in targets if attempt.texts]
        elif stores and self._rules.leaks:
            held = [
                *leaks.links(attempt.texts, vouching),
                *leaks.stored([*targets, *attempt.texts], vouching),
            ]
            if held or any(leaks.private(attempt.texts, Grant(), vouching)):
                names = [leaks.name_of(it.value) for it in targets]
        session.keep(
            [
                "wrote",
                texts,
                stores and bool(attempt.texts),
                bool(stores and call.arguments) or entry.confined,
                names,
            ]
        )
