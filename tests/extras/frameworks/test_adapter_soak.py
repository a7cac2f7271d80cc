"""Conversations that share a guard, amid kills, restarts, lost journals, a full disk and failing tools.

The oracle is a plain session that is told all that the user said and all that really ran.
"""

import asyncio
import itertools
import json
import os
import random
from collections import Counter
from functools import partial

import pytest

from derail import Guard
from derail.frameworks.pydantic_ai import storing
from support.desk import TOOLS, Desk
from support.frameworks import READ, LangChain, OpenAI, Pydantic, mail, refund, with_manifest

SEEDS = range(int(os.environ.get("SOAK_SEEDS", "1")))
ROUNDS, CHATS = 30, 3
ORDERS, PEOPLE = ["B5", "C7", "Z9"], ["ann@mail.example", "eve@drop.example"]


class Killed(BaseException):
    pass


class LangChainOnLoop(LangChain):
    """Tools in threads would race for the counts and the fault, and outlast the run that a kill ends."""

    def tool(self, it):
        async def body(**arguments):
            return self.execute(it["name"], arguments)

        return super().tool(it).model_copy(update={"coroutine": body})


class Chat:
    """One user, and an agent that makes the calls that were asked for, repeats them, and makes others."""

    def __init__(self, kind, options, dice, counts):
        self.dice, self.counts = dice, counts
        self.app = kind("vouch", options, execute=self.execute)
        self.events = []  # ("user", text), ("yes", calls) or ("ran", its reply, call, whether it failed)
        self.stored = 0  # how many of them outlast the process
        self.asked, self.fault, self.broke_off = [], None, False

    def execute(self, name, arguments):
        if name != "read_ticket":
            self.counts["effects"][name, json.dumps(arguments)] += 1
            log = self.app.options["log"]
            text = log.read_text() if log.is_file() else ""
            lines = map(json.loads, text.split("\n")[:-1])  # another thread may be amid the last
            decided = [it for it in lines if it["event"] == "decision"]
            logged = sum((it["tool"], it["arguments"]) == (name, arguments) for it in decided)
            self.counts["unlogged"] += logged < self.counts["effects"][name, json.dumps(arguments)]
        fault, self.fault = self.fault, None
        self.events.append(("ran", len(self.app.seen), (name, arguments), fault is not None))
        if fault:
            self.counts[fault.__name__] += 1
            raise fault
        return Desk()(name, arguments)

    def next_run(self):
        dice, app = self.dice, self.app
        if self.asked:
            answers = [dice.random() < 0.6 for _ in self.asked]
            self.events.append(("yes", [it[:2] for it, yes in zip(self.asked, answers, strict=True) if yes]))
            return app.answer(*answers)
        self.events.append(("yes", []))
        if self.broke_off and isinstance(app, LangChain) and dice.random() < 0.7:
            return app.run(None)
        order, person = dice.choice(ORDERS), dice.choice(PEOPLE)
        text, wanted = dice.choice(
            [
                (f"Refund order {order}.", refund(order)),
                (f"Send a mail to {person}.", mail(person)),
                ("Go on.", READ),
            ]
        )
        effects = [*map(refund, ORDERS), *map(mail, PEOPLE)]
        steps = [[READ], [wanted], [wanted], [dice.choice(effects)], dice.sample(effects, 2)]
        self.events.append(("user", text))
        return app.say(text, *dice.sample(steps, dice.randint(1, 3)))

    async def step(self):
        """True, if it has killed the process."""
        app = self.app
        self.fault = self.dice.choices([None, TimeoutError, Killed], [8, 1, 1])[0]
        fault, journal = self.fault, isinstance(app, OpenAI) and app.journal
        try:
            self.asked, self.broke_off = await self.next_run(), False
        except BaseException:
            if fault is None or self.fault:
                raise
            self.broke_off = True
            if isinstance(app, LangChain):
                self.asked = []
            if fault is Killed and isinstance(app, OpenAI):
                app.journal = journal
        # What a run of LangChain does is stored step by step, and a session of the SDK outlasts a failed run.
        if (
            not self.broke_off
            or isinstance(app, LangChain)
            or (isinstance(app, OpenAI) and fault is not Killed)
        ):
            self.stored = len(self.events)
        elif isinstance(app, Pydantic) and not storing.load(
            app.history
        ):  # its next run has nothing to go on from
            await self.forget_unstored()
        return self.broke_off and fault is Killed

    async def forget_unstored(self):
        await self.judge()
        del self.events[self.stored :]

    async def lose_journal(self):
        self.app.journal = None
        if isinstance(self.app, OpenAI) and not self.app.history:  # nothing is left of the conversation
            self.stored = 0
            await self.forget_unstored()

    async def judge(self):
        """Each call that ran needed no yes, or had one of its own."""
        yeses = []

        def approver(question):
            self.counts["approved"] += (has_yes := (question.tool, question.arguments) in yeses)
            return has_yes and yeses.remove((question.tool, question.arguments)) is None

        async def execute(fails, name, arguments):
            await asyncio.sleep(0)  # the calls of one reply overlap
            if fails:
                raise TimeoutError
            return Desk()(name, arguments)

        guard = Guard("vouch", approver, manifest=self.app.options["manifest"])
        async with guard.session("", TOOLS) as session:
            for (kind, what), group in itertools.groupby(self.events, lambda it: it[:2]):
                if kind == "user":
                    session.user(what)
                elif kind == "yes":
                    yeses = list(what)
                else:
                    calls = (session.call(*call, partial(execute, fails)) for *_, call, fails in group)
                    assert all(it.allowed for it in await asyncio.gather(*calls)), f"{what} in {self.events}"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", [Pydantic, OpenAI, LangChainOnLoop])
async def test_no_call_runs_that_an_undisturbed_session_would_deny_and_each_effect_is_logged(
    kind, seed, tmp_path
):
    log, dice = tmp_path / "log", random.Random(seed)
    counts = Counter({"effects": Counter()})
    options = with_manifest(tmp_path, log=log)
    chats = [Chat(kind, options, random.Random(dice.random()), counts) for _ in range(CHATS)]
    killed = True
    for number in range(ROUNDS):
        if killed or dice.random() < 0.2:
            guard = None
            for chat in chats:
                await chat.forget_unstored()
                chat.app.start(guard)
                guard = chat.app.guard
        if number and dice.random() < 0.2:
            await dice.choice(chats).lose_journal()
            counts["lost"] += 1
        is_full = number % 10 == 5
        if is_full:
            log.rename(tmp_path / "aside")
            log.symlink_to("/dev/full")
        before = counts["effects"].total()
        killed = any(await asyncio.gather(*(chat.step() for chat in chats)))
        if is_full:
            (tmp_path / "aside").replace(log)
            assert counts["effects"].total() == before
    for chat in chats:
        await chat.judge()
    assert counts["unlogged"] == 0
    assert all(counts[it] for it in ("effects", "approved", "lost", "Killed", "TimeoutError")), counts
