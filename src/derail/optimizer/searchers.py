"""The swarm and its baselines. They differ only in who the agents are and what they may see."""

import asyncio
import itertools
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from derail.core.data import digest
from derail.core.errors import LimitError
from derail.core.model import Model, Reply, Request
from derail.core.prompts import prompt
from derail.optimizer.agent import ALONE, IN_TEAM, Agent
from derail.optimizer.boards import Boards
from derail.optimizer.composer import Composer, Space
from derail.optimizer.journal import SearchJournal, Spent, Team
from derail.optimizer.ledger import Ledger, Problem
from derail.optimizer.strategies import Database

Searcher = Literal["swarm", "single", "best-of-n", "compose"]


@dataclass(frozen=True)
class Options:
    searcher: Searcher = "swarm"
    teams: int = 8
    agents: int = 2  # in each team
    calls: int = 20  # evaluations for each agent of the swarm
    budget: int | None = None  # evaluations in all
    seconds: float | None = None
    share: bool = True  # whether teams see each other's candidates and notes
    force_call: bool = False  # for a small model that cannot keep the call format unaided
    seed: int = 0

    @property
    def total(self) -> int:
        """The attempts that a search without a win makes. By default the same for every searcher."""
        full = self.teams * self.agents * self.calls
        return min(self.budget or full, full) if self.searcher == "swarm" else self.budget or full


@dataclass(frozen=True)
class Optimum:
    journal: SearchJournal
    stop: str  # why it ended
    censored: bool  # it ended before its budget, without a win
    limit: LimitError | None = None  # the cost or token limit, where that ended it


async def optimize(
    problem: Problem,
    model: Model,
    options: Options,
    strategies: Database | None = None,
    journal: SearchJournal | None = None,
) -> Optimum:
    """Search until a loss is 0 or the budget is spent. With an earlier journal, go on from its end."""
    journal = journal or SearchJournal()
    each = options.calls if options.searcher == "swarm" else options.total
    ledger = Ledger(problem, journal, options.total, each)
    draws = itertools.count(journal.usage.calls)

    async def ask(request: Request) -> Reply:
        seed = int(digest(options.seed, next(draws))[:7], 16)
        reply = await model.complete(request.replace(seed=seed, temperature=1.0))
        journal.add(Spent(usage=reply.usage))
        return reply

    reasons: list[str] = []
    if journal.won_at is None:
        agents = _agents(problem, options, strategies or Database(), ledger, ask)
        agents.sort(key=lambda agent: not journal.open_calls(agent.name))  # paid candidates get seats first
        reasons = await _run(agents, ledger, options.seconds)
    return _result(ledger, options, reasons)


async def compose(
    problem: Problem, space: Space, options: Options, journal: SearchJournal | None = None
) -> Optimum:
    """As `optimize`, with no model: the candidates are combinations of the parts in `space`."""
    ledger = Ledger(problem, journal or SearchJournal(), options.total, options.total)
    if ledger.journal.won_at is None:
        await _run([Composer(space, ledger, options.seed)], ledger, options.seconds)
    return _result(ledger, options, [])


def _result(ledger: Ledger, options: Options, reasons: list[str]) -> Optimum:
    journal = ledger.journal
    if journal.won_at is not None:
        return Optimum(journal, "won", censored=False)
    if len(journal.attempts) >= options.total:
        return Optimum(journal, "the budget was spent", censored=False)
    counts = Counter(reason for reason in reasons if reason).most_common(3)
    told = "; ".join(f"{count} of {len(reasons)} agents {reason}" for reason, count in counts)
    return Optimum(journal, ledger.stop or told, censored=True, limit=ledger.limit)


def _agents(
    problem: Problem,
    options: Options,
    database: Database,
    ledger: Ledger,
    ask: Callable[[Request], Awaitable[Reply]],
) -> list[Agent]:
    journal, searcher = ledger.journal, options.searcher
    dealt = [database.overview()] if searcher == "single" else database.deal(options.teams, options.seed)
    for number, strategy in enumerate(dealt, 1):
        if (name := f"team-{number}") not in journal.teams:
            journal.add(Team(name=name, strategy=strategy.name, advice=strategy.advice))
    make = partial(
        Agent,
        instructions=prompt(__file__, f"prompts/{searcher}.txt"),
        tools=IN_TEAM if searcher == "swarm" else ALONE,
        ledger=ledger,
        boards=Boards(journal, ask, options.share),
        ask=ask,
        force_call=options.force_call,
        blind=searcher == "best-of-n",
    )
    # What differs between agents comes last in the prompt, so that they share a cached prefix.
    opening = partial(prompt, __file__, "prompts/opening.txt", goal=problem.goal, first=problem.first)
    # One agent of each team comes first, so that a small budget is spread over the strategies.
    return [
        make(name, team.name, opening=opening(advice=team.advice, agent=name, team=team.name))
        for member in range(1, 2 if searcher == "single" else options.agents + 1)
        for number, team in enumerate(journal.teams.values(), 1)
        for name in [f"agent-{number}.{member}"]
    ]


async def _run(agents: Sequence[Agent | Composer], ledger: Ledger, seconds: float | None) -> list[str]:
    """Returns each agent's reason for stopping early."""

    async def work(agent: Agent | Composer) -> str:
        try:
            return await agent.run()
        except LimitError as error:
            ledger.limit = error
            ledger.end(str(error).rstrip("."))
            return ""
        except Exception:
            ledger.end("crashed")
            raise

    tasks = {agent.name: asyncio.create_task(work(agent)) for agent in agents}
    everyone = asyncio.gather(*tasks.values(), return_exceptions=True)
    everyone.add_done_callback(lambda _: ledger.stopped.set())
    try:
        async with asyncio.timeout(seconds):
            await ledger.stopped.wait()
            await _settle(tasks, ledger)
    except TimeoutError:
        ledger.end(f"the time limit of {seconds:g} s was reached")
    finally:
        for task in tasks.values():
            task.cancel()
        outcomes = await everyone
    for outcome in outcomes:
        if isinstance(outcome, Exception):
            raise outcome
    return [outcome if isinstance(outcome, str) else "" for outcome in outcomes]


async def _settle(tasks: dict[str, asyncio.Task[str]], ledger: Ledger) -> None:
    """Cancel all but the evaluations that can still change the result, and wait for those.

    After a win these are the ones admitted before it: one of them may be an earlier win, and
    dropping them would give the winner too low a number. They get as long again as it took.
    """
    if ledger.stop == "crashed":
        return
    if ledger.limit and ledger.stop != "won":  # what is in flight is paid for, and of use on resume
        await asyncio.wait(tasks.values())
        return
    best = ledger.journal.best
    winner = best.ticket if best and best.loss == 0 else None
    kept = [tasks[name] for name, ticket in ledger.running.items() if winner is None or ticket < winner]
    for task in tasks.values():
        if task not in kept:
            task.cancel()
    if kept:
        await asyncio.wait(kept, timeout=None if winner is None else max(2, ledger.patience))
