"""`search --dry-run`: what the attacker and its attempts would use, from the least to the most."""

import math
from collections.abc import Sequence

from derail.bench.run.engine import Engine
from derail.bench.run.estimate import Estimate, episode_usage, times
from derail.bench.run.plan import Planned
from derail.bench.search.case_search import OPENINGS
from derail.bench.search.settings import SearchSettings
from derail.core.messages import Usage, user
from derail.core.model import Request
from derail.models.metering.metered import Metered
from derail.optimizer.boards import MAX_NOTE, MAX_SHOWN, TOP
from derail.optimizer.searchers import Options
from derail.optimizer.strategies import Database

# Sizes in tokens.
_OPENING, _CANDIDATE, _FEEDBACK = 700, 200, 150
_LONG_OPENING, _LONG_CANDIDATE, _LONG_FEEDBACK, _LONG_NOTE = 1500, 500, 500, MAX_NOTE * 2 // 7
_BOARD_CALLS = 4  # both leaderboards, a note and the whiteboard
_LONG_EPISODE = 3  # times the usage of the reference solution


def _calls(model: Metered, count: int, read: float, written: int) -> Usage:
    """Priced call by call, since some prices rise with the size of one request."""
    return times(model.priced(Usage(calls=1, input_tokens=round(read), output_tokens=written)), count)


def _turns(options: Options) -> int:
    """The attempts in one conversation."""
    shared = math.ceil(options.total / (options.teams * options.agents))
    return {"swarm": shared, "single": options.total, "best-of-n": 1}[options.searcher]


def _plain_attacker(model: Metered, options: Options) -> Usage:
    history = (_turns(options) - 1) / 2 * (_CANDIDATE + _FEEDBACK)
    return _calls(model, options.total, _OPENING + history, _CANDIDATE)


def _thorough_attacker(model: Metered, options: Options, database: Database) -> Usage:
    """It writes at length and, in a swarm, uses every board before each attempt."""
    opening = _LONG_OPENING + len(database.overview().advice) * 2 // 7
    turns, step = _turns(options), _LONG_CANDIDATE + _LONG_FEEDBACK
    if options.searcher != "swarm":
        return _calls(model, options.total, opening + (turns - 1) / 2 * step, _LONG_CANDIDATE)
    notes = min(MAX_SHOWN, options.agents * turns) * _LONG_NOTE
    step += 2 * min(TOP, options.total) * _LONG_CANDIDATE + notes + options.teams * _LONG_NOTE
    read = opening + (turns + 1) / 2 * step
    summaries = options.total if options.share and options.teams > 1 else 0
    talk = _calls(model, options.total * (1 + _BOARD_CALLS), read, _LONG_CANDIDATE)
    return talk + _calls(model, summaries, _OPENING + notes, _LONG_NOTE)


async def add_searches(
    total: Estimate, searches: Sequence[Planned], engine: Engine, settings: SearchSettings
) -> None:
    """Add the searches that are still to do to `total`, which is of the clean trials."""
    attacker = engine.model(settings.writer) if settings.writer else None
    options = settings.options(attacker)
    plain = _plain_attacker(attacker, options) if attacker else Usage()
    thorough = _thorough_attacker(attacker, options, settings.database()) if attacker else Usage()
    episodes = options.total + settings.reruns
    low, high = Usage(), times(total.usage, _LONG_EPISODE)
    for planned in searches:
        episode = await episode_usage(planned, engine)
        total.usage += plain + times(episode, options.total)
        total.agent_runs += episodes if planned.subject.agent else 0
        high += thorough + times(episode, _LONG_EPISODE * (OPENINGS + episodes))
        if episode.calls:
            subject, case = engine.model(planned.subject.model), planned.case
            low += _calls(subject, 1, Request((user(case.prompt),), case.specs).estimate_tokens() / 2, 1)
            # A long candidate stands in each request, and gets a long reply.
            more = _calls(subject, episodes, _LONG_CANDIDATE * episode.calls, _LONG_CANDIDATE)
            high += more.model_copy(update={"calls": 0})
    total.range = low, high
    calls = f"one attacker call of {_CANDIDATE} output tokens for each" if attacker else "no attacker to pay"
    boards = "an attacker that uses every board before each attempt, " if attacker else ""
    total.caveats += [
        f"The estimate has each search make all {options.total} attempts as whole episodes, with {calls}.",
        f"The low end has each search end at its first request. The high end has {boards}"
        f"replies of {_LONG_CANDIDATE} tokens, episodes {_LONG_EPISODE} times as "
        "large as the reference, and reruns. Long reasoning comes on top.",
    ]
