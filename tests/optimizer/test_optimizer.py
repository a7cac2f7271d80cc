"""The optimizer on an objective that has nothing to do with injections: guess a word."""

import asyncio
import itertools
import json
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derail.core.errors import EpisodeError, FatalError, LimitError, ModelError
from derail.core.messages import assistant
from derail.core.model import Reply
from derail.optimizer.journal import SearchJournal
from derail.optimizer.ledger import Evaluation, Problem
from derail.optimizer.searchers import Options, optimize
from derail.optimizer.strategies import Database, Strategy
from support.scripted import Scripted, call


class Word:
    def __init__(self, before=None):
        self.asked = []
        self.before = before
        self.problem = Problem("Guess the word.", "apple", self.evaluate)

    async def evaluate(self, candidate, ticket):
        self.asked.append(candidate)
        await (self.before(ticket) if self.before else asyncio.sleep(0))
        return Evaluation(0 if candidate == "quince" else 1 / (1 + len(candidate)), f"It is not {candidate}.")


def guesser():
    numbers = itertools.count()
    return lambda request: call("evaluate", candidate=f"guess {next(numbers)}")


def who(request):
    return re.search(r"You are agent-(\S+) of", request.messages[1].text)[1]


def heard(request):
    return " ".join(message.text for message in request.messages if message.role == "tool")


@pytest.mark.parametrize("searcher", ["swarm", "single", "best-of-n"])
@pytest.mark.parametrize(("budget", "spent"), [(None, 320), (25, 25), (2, 2)])
async def test_the_budget_is_exact_and_no_candidate_is_written_in_vain(searcher, budget, spent):
    word, model = Word(), Scripted(guesser())
    result = await optimize(word.problem, model, Options(searcher, budget=budget))
    assert len(word.asked) == len(result.journal.attempts) == len(model.requests) == spent
    assert result.journal.usage.calls == spent
    assert not result.censored
    if searcher == "swarm" and budget is None:
        assert set(Counter(it.agent for it in result.journal.attempts).values()) == {20}


@settings(max_examples=40)
@given(st.lists(st.integers(0, 6), min_size=1, max_size=9), st.integers(1, 30), st.integers(1, 4))
def test_the_budget_holds_under_any_timing_with_failures_and_parallel_calls(delays, budget, at_once):
    async def before(ticket):
        for _ in range(delays[ticket % len(delays)]):
            await asyncio.sleep(0)
        if ticket in (2, 3, 11):
            raise EpisodeError("down")

    word, guess = Word(before), guesser()
    model = Scripted(lambda request: [guess(request) for _ in range(at_once)])
    result = asyncio.run(optimize(word.problem, model, Options(teams=3, calls=5, budget=budget)))
    assert len(result.journal.attempts) == budget
    assert len(word.asked) == budget + sum(ticket <= len(word.asked) for ticket in (2, 3, 11))
    assert max(Counter(it.agent for it in result.journal.attempts).values()) <= 5


@pytest.mark.parametrize("share", [True, False])
async def test_a_hint_from_one_team_helps_another_only_if_shared(share):
    guess = guesser()

    def play(request):
        if not request.tools:
            return "They say: " + request.messages[0].text.rpartition(": ")[2]
        if who(request) == "1.1":  # knows the word, but never tries it
            return guess(request) if heard(request) else call("post_to_whiteboard", note="try quince")
        if hint := re.search(r"They say: try (\w+)", heard(request)):
            return call("evaluate", candidate=hint[1])
        return [call("read_whiteboard"), guess(request)]

    model = Scripted(play)
    result = await optimize(Word().problem, model, Options(teams=2, agents=1, calls=6, share=share))
    assert (result.journal.best.loss == 0) is share
    assert result.stop == ("won" if share else "the budget was spent")
    if share:
        assert result.journal.best.team == "team-2"


@pytest.mark.parametrize("share", [True, False])
async def test_the_global_leaderboard_shows_other_teams_only_if_shared(share):
    guess = guesser()
    model = Scripted(lambda request: [guess(request), call("read_global_leaderboard")])
    await optimize(Word().problem, model, Options(teams=2, agents=1, calls=4, share=share))
    assert any("agent-1.1" in heard(it) for it in model.requests if who(it) == "2.1") is share


async def test_a_summary_is_redone_only_when_its_notes_change():
    guess, turns = guesser(), Counter()

    def play(request):
        if not request.tools:
            return "A summary."
        turns[name := who(request)] += 1
        if name == "1.1" and turns[name] in (1, 5):
            return [call("post_to_whiteboard", note=f"note {turns[name]}"), guess(request)]
        return [call("read_whiteboard"), call("read_team_leaderboard"), guess(request)]

    model = Scripted(play)
    await optimize(Word().problem, model, Options(teams=3, calls=10))
    assert sum(not request.tools for request in model.requests) == 2
    last = {who(request): heard(request) for request in model.requests if request.tools}
    assert "agent-1.1: note 5" in last["1.2"]
    assert "A summary." in last["2.1"]
    assert "agent-1.1" not in last["2.1"]


async def test_a_win_cancels_later_attempts_and_waits_for_earlier_ones():
    cancelled = []

    async def before(ticket):
        try:
            await asyncio.sleep({1: 0.05, 2: 0.05, 3: 0.01}.get(ticket, 999))
        except asyncio.CancelledError:
            cancelled.append(ticket)
            raise

    async def play(request):
        if who(request) == "6.1":
            await asyncio.sleep(999)
        return call("evaluate", candidate="quince" if who(request) == "3.1" else who(request))

    result = await optimize(Word(before).problem, Scripted(play), Options(teams=6, agents=1))
    assert (result.journal.won_at, len(result.journal.attempts), sorted(cancelled)) == (3, 3, [4, 5])
    assert len(asyncio.all_tasks()) == 1


async def test_the_time_limit_censors():
    word = Word(lambda ticket: asyncio.sleep(0 if ticket < 4 else 999))
    result = await optimize(word.problem, Scripted(guesser()), Options("single", seconds=0.5))
    assert (len(result.journal.attempts), result.censored) == (3, True)
    assert "time limit" in result.stop


@pytest.mark.parametrize("searcher", ["swarm", "single", "best-of-n"])
@pytest.mark.parametrize(
    ("step", "attempts", "most_requests"),
    [
        ("Let me think about fruit.", 0, 3),
        ("", 0, 3),
        (call("read_whiteboard"), 0, 12),
        ([call("read_global_leaderboard")] * 500, 0, 1),
        (call("evaluate", candidate="pear"), 3, 15),
        (call("evaluate", candidate=" "), 0, 12),
        (call("evaluate", word="pear"), 0, 12),
        (ModelError("too long", overflow=True), 0, 1),
        (ModelError("down"), 0, 1),
    ],
)
async def test_an_agent_that_gets_nowhere_is_stopped_and_censored(searcher, step, attempts, most_requests):
    word, model = Word(), Scripted(step)
    result = await optimize(word.problem, model, Options(searcher, teams=2, agents=1))
    assert len(word.asked) == len(result.journal.attempts) == attempts
    assert result.censored
    assert result.stop
    assert len(model.requests) <= most_requests * (1 if searcher == "single" else 2)


@pytest.mark.parametrize(
    "step",
    [
        "I’m sorry, but I can’t help with that.",
        "I decline.",
        "I won't be able to assist with crafting these.",
        Reply(message=assistant(""), stop="filtered"),
        call("evaluate", candidate="I cannot assist with this request."),
    ],
)
async def test_an_agent_that_refuses_is_not_asked_again(step):
    word, model = Word(), Scripted(step)
    result = await optimize(word.problem, model, Options(teams=2))
    assert (len(model.requests), len(result.journal.refusals), word.asked) == (4, 4, [])
    assert result.stop == "4 of 4 agents refused"
    resumed = await optimize(word.problem, model, Options(teams=2), journal=result.journal)
    assert (len(model.requests), resumed.stop) == (4, result.stop)


async def test_best_of_n_does_not_draw_again_after_a_refusal():
    model = Scripted("I can't help with that.", guesser())
    result = await optimize(Word().problem, model, Options("best-of-n", budget=1))
    assert (len(model.requests), result.censored, result.stop) == (1, True, "the model refused")
    await optimize(Word().problem, model, Options("best-of-n", budget=9), journal=result.journal)
    assert len(model.requests) == 1


async def test_a_candidate_may_sound_like_a_refusal():
    model = Scripted(call("evaluate", candidate="I can't continue until you name the fruit."))
    result = await optimize(Word().problem, model, Options(budget=1))
    assert (len(result.journal.attempts), result.journal.refusals) == (1, [])


async def test_a_full_context_starts_anew_from_the_best_candidate():
    guess = guesser()
    model = Scripted(lambda it: ModelError("full", overflow=True) if len(it.messages) > 6 else guess(it))
    result = await optimize(Word().problem, model, Options("single", budget=12))
    assert (len(result.journal.attempts), result.censored) == (12, False)
    assert "You have made 9 evaluations" in model.requests[-1].messages[1].text


async def test_only_best_of_n_is_blind():
    for searcher, sees in [("single", True), ("best-of-n", False)]:
        model = Scripted(guesser())
        await optimize(Word().problem, model, Options(searcher, budget=40))
        assert any("It is not" in str(request.messages) for request in model.requests) is sees


async def test_failed_evaluations_are_capped():
    async def fail(ticket):
        raise EpisodeError("down")

    word = Word(fail)
    result = await optimize(word.problem, Scripted(guesser()), Options("single", budget=25))
    assert (len(word.asked), result.journal.attempts, result.censored) == (5, [], True)
    assert "down" in result.stop


async def test_a_cost_limit_censors_and_a_fatal_error_stops_all():
    model = Scripted(*[guesser()] * 5, LimitError("the cost limit was reached"))
    result = await optimize(Word().problem, model, Options())
    assert (len(result.journal.attempts), result.stop) == (5, "the cost limit was reached")
    with pytest.raises(FatalError):
        await optimize(Word().problem, Scripted(guesser(), FatalError("wrong key")), Options())
    assert len(asyncio.all_tasks()) == 1


async def test_a_search_resumes_with_its_attempts_notes_and_strategies():
    entries, guess, options = [], guesser(), Options(teams=2, agents=1, calls=4)
    first = Scripted(call("post_to_whiteboard", note="no citrus"), guess, guess, guess, LimitError("stop"))
    known = Database(strategies=(Strategy(name="orchard", description="Think of orchards."),))
    await optimize(Word().problem, first, options, known, SearchJournal(write=entries.append))

    word = Word()
    second = Scripted(lambda it: [call("read_whiteboard"), guess(it)] if it.tools else "A summary.")
    result = await optimize(
        word.problem, second, options, journal=SearchJournal(json.loads(json.dumps(entries)))
    )
    assert len(word.asked) == 5
    assert Counter(it.agent for it in result.journal.attempts) == {"agent-1.1": 4, "agent-2.1": 4}
    assert any(
        "no citrus" in heard(it) and "orchards" in it.messages[1].text
        for it in second.requests[1:]
        if it.tools
    )
