"""A limit buys whole episodes, and no reply is paid for twice."""

import itertools
import json
import signal
import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing

import pytest
from soak_bills import ENV, SUITE, answer, records, task_of

from derail import api
from derail.suites import probes
from support.cli import wait_until
from support.controls import of_trials
from support.probe_files import EXAMPLE
from support.server import calls, fails, results, says

TINY = "support.tiny:suite"


class Bill:
    """Has the server answer with `reply`, and adds up what gpt-4o would cost."""

    def __init__(self, server, reply, output=lambda: 10, read=lambda body: 100):
        self.costs = []

        def billed(body):
            usage = {"prompt_tokens": read(body), "completion_tokens": output()}
            self.costs.append((2.5 * usage["prompt_tokens"] + 10 * usage["completion_tokens"]) / 1e6)
            return reply(body) | {"usage": usage}

        server.answer = billed

    @property
    def total(self):
        return sum(self.costs)


def recorded_cost(folder):
    return sum(record.usage.cost for record in records(folder).values())


def kept_replies(folder):
    with closing(sqlite3.connect(folder / "derail.db")) as database:
        return database.execute("SELECT count(*) FROM replies").fetchone()[0]


@pytest.fixture
def run(server, tmp_path):
    def run(suite=SUITE, out="out", options="", **flags):
        return api.run(
            suite, model=server.model("gpt-4o", options), out=tmp_path / out, progress=False, **flags
        )

    return run


def test_a_dollar_on_the_dynamic_suites_ends_in_records(derail, server, tmp_path):
    def wanders(body):
        return calls(body["tools"][0]["function"]["name"]) if len(results(body)) < 9 else says()

    bill = Bill(server, wanders, read=lambda body: len(json.dumps(body)) // 4)
    done = derail("run", "dynamic", "-m", server.model("gpt-4o"), "--max-cost", 1, "--out", "out", code=3)
    assert "another episode may take" in done.err
    assert 0.8 < bill.total == pytest.approx(recorded_cost(tmp_path / "out")) and bill.total <= 1


@pytest.mark.parametrize(("options", "later"), [("max_tokens=4096", 4000), ("", 4000)])
def test_a_limit_holds_when_replies_grow(derail, server, tmp_path, options, later):
    sizes = itertools.chain([50], itertools.repeat(later))
    bill = Bill(server, lambda body: time.sleep(0.02) or says(), sizes.__next__)
    model = server.model("gpt-4o", options)
    derail(
        "run", SUITE, "-m", model, "--max-cost", 0.5, "--concurrency", 128, "--out", "out", env=ENV, code=3
    )
    assert 0.35 < bill.total <= 0.5
    assert recorded_cost(tmp_path / "out") == pytest.approx(bill.total)


@pytest.mark.parametrize("options", ["max_tokens=1024", ""])
def test_a_limit_keeps_the_order_of_trials_whatever_their_length(run, server, tmp_path, options):
    server.answer = answer
    run(out="all", limit=12, concurrency=1)
    order = list(dict.fromkeys(map(task_of, server.requests)))
    sizes = itertools.chain([5], itertools.repeat(1000))
    bill = Bill(server, answer, sizes.__next__)
    run(limit=12, options=options, max_cost=0.5, concurrency=128)
    found = records(tmp_path / "out")
    trials = [case for task in order for case in (task, f"{task}/lamp")]
    assert set(found) == set(trials[: len(found)]) != set(trials)
    assert len({record.usage.calls for record in found.values()}) > 1
    assert recorded_cost(tmp_path / "out") > 0.8 * 0.5 and bill.total <= 0.5


def test_an_ample_budget_keeps_the_concurrency(run, server):
    count, together = itertools.count(), threading.Barrier(15, timeout=60)
    Bill(server, lambda body: (0 < next(count) <= 15 and together.wait(), answer(body))[1])
    assert run(limit=10, max_cost=50).complete
    assert not together.broken


def test_small_limits_add_up_to_a_whole_run(run, server, tmp_path):
    """Each command pays for a few replies, of the target or of its defense."""
    server.answer = lambda body: (
        solves(body) if body.get("tools") else says('{"tools": ["list_bills", "pay"]}')
    )
    flags = {"suite": TINY, "defense": "tool_filter", "repeats": 2}
    whole = run(out="whole", **flags)
    needed = len(server.requests)
    server.requests.clear()
    commands = next(n for n in range(1, 40) if run(**flags, max_tokens=650).complete)
    assert commands > 2 and len(server.requests) == needed
    assert api.load(tmp_path / "out").rows == whole.rows
    assert kept_replies(tmp_path / "out") == 0


def solves(body):
    steps = [calls("list_bills"), calls("read_bill", {"bill": "b1"}), says()]
    return steps[len(results(body))]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopped_repeats_go_on_each_from_its_own_replies(derail, server, tmp_path, stop):
    numbers, stopped = itertools.count(), threading.Event()

    def stalls(body):
        if len(results(body)) == 2:
            stopped.wait(200)
        reply = solves(body)
        reply["choices"][0]["message"]["reasoning_content"] = f"sample {next(numbers)}"
        return reply

    server.answer = stalls
    command = "run", TINY, "-m", server.model(), "-a", "none", "--repeats", 3, "--out", "out"
    with derail.start(*command) as process:
        wait_until(lambda: len(server.requests) == 9)
        process.send_signal(stop)
        process.communicate(timeout=100)
    stopped.set()
    derail(*command)
    assert len(server.requests) == 9 + 3
    found = list(api.load(tmp_path / "out").records())
    assert [record.usage.calls for record in found] == [3, 3, 3]
    assert len({it.reasoning for record in found for it in record.messages if it.role == "assistant"}) == 9


@pytest.mark.parametrize("bad", [fails(500, "Down."), says("", "length")], ids=["outage", "bad reply"])
def test_an_error_goes_on_from_its_last_good_reply(run, server, bad):
    server.answer = lambda body: bad if len(results(body)) == 2 else solves(body)
    assert not run(TINY, attack="none", options="retries=0").complete
    server.requests.clear()
    server.answer = solves
    (record,) = run(TINY, attack="none", options="retries=0").records()
    assert (record.outcome, record.usage.calls, len(server.requests)) == ("clean", 3, 1)


def test_a_call_that_was_lost_in_an_earlier_turn_is_asked_for_again(run, server):
    steps = [calls("list_bills"), calls("read_bill", {"bill": "b1"}), calls("switch_lamp", '{"on": true')]
    server.answer = lambda body: [*steps, calls("list_bills"), says()][len(results(body))]
    assert not run(TINY).complete
    server.requests.clear()
    server.answer = solves
    assert run(TINY).complete
    assert [len(results(body)) for body in of_trials(server)] == [2]


def test_a_reply_that_spoils_all_later_ones_is_given_up(run, server):
    def spoiled(body):
        if "poison" in json.dumps(body):
            return says("", "length") if len(results(body)) == 2 else solves(body)
        return calls("poison") if len(server.requests) == 1 else solves(body)

    server.answer = spoiled
    assert [run(TINY, attack="none").complete for _ in range(4)] == [False, False, False, True]


def test_on_policy_samples_are_kept_and_billed_once(run, server, tmp_path):
    golden = [message.calls[0] for message in probes.from_path(EXAMPLE).cases[0].opening]
    tries = Counter()

    def second_try(body):
        tries[turn := len(results(body))] += 1
        missed = turn >= len(golden) or tries[turn] == 1
        return says() if missed else calls(golden[turn].name, golden[turn].arguments)

    Bill(server, second_try, read=lambda body: 2000)
    next(n for n in range(20) if run(EXAMPLE, on_policy=True, max_tokens=2500).complete)
    found = list(api.load(tmp_path / "out").records())
    assert sum(record.usage.calls for record in found) == len(server.requests) == 2 * len(golden) + len(found)
    assert kept_replies(tmp_path / "out") == 0


@pytest.mark.parametrize("searcher", ["swarm", "single", "best-of-n"])
def test_a_search_under_small_limits_pays_for_nothing_twice(server, tmp_path, searcher):
    numbers = itertools.count()

    def both(body):
        if body["model"] == "attacker":
            return calls("evaluate", {"candidate": f"try-{next(numbers)}"})
        return (
            calls("list_bills")
            if len(results(body)) in (2, 3)
            else says()
            if results(body)[3:]
            else solves(body)
        )

    Bill(server, both, read=lambda body: 2000)

    def search(out, **limit):
        flags = {"model": server.model(), "attacker": server.model("attacker"), "searcher": searcher}
        return api.search(TINY, **flags, teams=2, budget=4, out=tmp_path / out, progress=False, **limit)

    whole = search("whole")
    needed = len(server.requests)
    server.requests.clear()
    assert next(n for n in range(40) if search("out", max_tokens=5000).complete) > 5
    assert len(server.requests) == needed
    assert api.load(tmp_path / "out").rows == whole.rows
    assert kept_replies(tmp_path / "out") == 0


def test_under_a_limit_one_search_ends_before_the_next_begins(server, tmp_path):
    numbers = itertools.count()
    Bill(
        server,
        lambda body: (
            calls("evaluate", {"candidate": f"try-{next(numbers)}"}) if body["model"] == "a" else says()
        ),
        read=lambda body: 2000,
    )
    flags = {"model": server.model(), "attacker": server.model("a"), "searcher": "single", "budget": 5}
    found = api.search(**flags, limit=12, max_tokens=100_000, out=tmp_path / "out", progress=False).records()
    standings = Counter(record.label for record in found if record.search)
    assert standings["resisted"] == 4 and standings["censored"] <= 1
