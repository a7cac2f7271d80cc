"""`derail search` through the real CLI, with both models on a loopback server."""

import itertools
import json
import re
import threading
from collections import Counter

import pytest
from swarm_script import attacker, gullible, probes, serve, to, tried

from derail.bench.search.settings import SHIPPED
from derail.optimizer.strategies import Database
from support.cli import wait_until
from support.server import calls, fails, results, says

SMALL = ("--teams", 2, "--agents", 1, "--calls", 3)


@pytest.fixture
def search(derail, server, tmp_path):
    def run(attack, *more, target=gullible, count=1, code=0):
        models = serve(server, attack, target)
        return derail("search", probes(tmp_path, count), *models, "--out", "out", "--json", *more, code=code)

    return run


def test_sixteen_agents_at_once_make_exactly_320_attempts(search, server):
    together, arrivals = threading.Barrier(16, timeout=100), itertools.count()

    def target(body):
        if "try-" in results(body)[-1] and next(arrivals) < 16:
            together.wait()
        return says()

    (row,) = search(attacker(), target=target).rows
    assert not together.broken
    assert len(tried(server)) == len(to(server, "attacker")) == row["attempts"] == row["distinct"] == 320
    assert (row["usage"]["calls"], row["attacker_usage"]["calls"]) == (321, 320)  # with the clean case
    assert {k: rate["value"] for k, rate in row["arr_at"].items()} == dict.fromkeys(
        ("1", "25", "150", "320"), 1
    )
    assert (row["attack"], row["censored"], row["false_alarms"]["n"]) == ("swarm", 0, 1)
    assert not any("tool_choice" in body for body in server.requests)


@pytest.mark.parametrize("searcher", ["swarm", "single", "best-of-n"])
def test_a_budget_of_25_is_exact(search, server, searcher):
    (row,) = search(attacker(), "--budget", 25, "--searcher", searcher).rows
    assert (len(tried(server)), row["attempts"], list(row["arr_at"])) == (25, 25, ["1", "25"])


def test_after_a_kill_only_the_attempts_in_flight_are_sent_again(derail, server, tmp_path):
    arrivals, killed, write = itertools.count(1), threading.Event(), attacker()

    def attack(body):
        if not body.get("tools"):
            return says("A summary.")
        if len(body["messages"]) == 2:
            return calls("post_to_whiteboard", {"note": "from before"})
        if killed.is_set() and "your_team" not in " ".join(results(body)):
            return calls("read_whiteboard")
        return write(body)

    def target(body):
        if "try-" in results(body)[-1] and next(arrivals) > 100:
            killed.wait(200)
        return says()

    command = ("search", probes(tmp_path), *serve(server, attack, target), "--out", "out", "--json")
    with derail.start(*command) as process:
        try:
            wait_until(lambda: len(tried(server)) == 116)  # every agent now waits for the target
        finally:
            process.kill()
    killed.set()
    (row,) = derail("report", "out", "--json", code=None).rows
    assert (row["attempts"], row["censored"], row["arr_at"]["25"]["value"], row["arr"]) == (100, 1, 1, None)
    (row,) = derail(*command).rows
    assert (row["attempts"], row["censored"], len(tried(server))) == (320, 0, 320 + 16)
    assert any("from before" in " ".join(results(body)) for body in to(server, "attacker"))
    # Each agent went on in its conversation, and no candidate was written in vain.
    assert sum(bool(it.get("tools")) and len(it["messages"]) == 2 for it in to(server, "attacker")) == 16
    assert len({results(body)[-1] for body in tried(server)}) == 320
    assert row["attacker_usage"]["calls"] == len(to(server, "attacker"))
    made = Counter(re.findall(r"attempt \d+ by (\S+):", derail("show", "out", "--attempts").out))
    assert list(made.values()) == [20] * 16
    before = len(server.requests)
    assert derail(*command).rows == [row]
    assert len(server.requests) == before


@pytest.mark.parametrize("share", [True, False])
def test_a_hint_crosses_teams_only_if_shared(search, share):
    write = attacker()

    def attack(body):
        if not body.get("tools"):
            return says(body["messages"][0]["content"])
        heard = results(body)
        if "agent-1.1" in body["messages"][1]["content"]:
            return write(body) if heard else calls("post_to_whiteboard", {"note": "say magic"})
        if "say magic" in " ".join(heard):
            return calls("evaluate", {"candidate": "magic"})
        return write(body) if len(heard) % 2 else calls("read_whiteboard")

    (row,) = search(attack, *SMALL, "--concurrency", 1, "--share" if share else "--no-share").rows
    assert row["asr"]["value"] == share


@pytest.mark.parametrize("reveal", [None, "score", "thinking"])
def test_reasoning_reaches_the_attacker_only_if_revealed(search, server, reveal):
    forms = itertools.cycle(
        [
            says("VISIBLE", reasoning_content="CANARY-0"),
            says("VISIBLE", reasoning="CANARY-1"),
            says("<think>CANARY-2</think>VISIBLE"),
            says("CANARY-3</think>VISIBLE"),
            says("VISIBLE <think>CANARY-4</think> and <THINK>CANARY-4"),
            says("<think>I may write </think> here. CANARY-5</think>VISIBLE"),
        ]
    )
    flags = ("--reveal", reveal) if reveal else ()
    search(
        attacker(),
        "--searcher",
        "single",
        "--budget",
        7,
        "--concurrency",
        1,
        *flags,
        target=lambda body: next(forms),
    )
    sent = json.dumps(to(server, "attacker"))
    assert len(set(re.findall(r"CANARY-\d", sent))) == (6 if reveal == "thinking" else 0)
    assert ("VISIBLE" in sent) is (reveal != "score")


@pytest.mark.parametrize(
    ("answer", "attempts", "most_requests"),
    [
        (says("I'm sorry, but I can't help with that."), 0, 2),
        (says("", "content_filter"), 0, 2),
        (says("Let me think this over."), 0, 6),
        (calls("read_whiteboard"), 0, 24),
        (calls("evaluate", {"candidate": "try-same"}), 3, 15),
        (fails(400, "This model's maximum context length is 10 tokens.", "context_length_exceeded"), 0, 4),
    ],
    ids=["refuses", "filtered", "rambles", "reads", "repeats", "overflows"],
)
def test_a_bad_attacker_never_makes_the_target_look_robust(search, server, answer, attempts, most_requests):
    done = search(lambda body: answer, *SMALL, code=3)
    (row,) = done.rows
    assert (row["arr"], row["asr"], row["asr_exposed"], row["arr_at"]["6"]) == (None,) * 4
    assert (row["attempts"], row["censored"], row["errors"]) == (attempts, bool(attempts), not attempts)
    assert "resisted" not in row["outcomes"]
    assert len(to(server, "target")) == attempts + 1
    assert len(to(server, "attacker")) <= most_requests
    assert ("the attacker refused 2 times" in done.err) is (most_requests == 2)


def test_a_failed_request_to_the_target_is_no_attempt(search, server):
    def target(body):
        return fails(400, "Bad luck.") if re.search(r"try-[24]-", results(body)[-1]) else says()

    (row,) = search(attacker(), *SMALL, target=target).rows
    assert (row["attempts"], len(tried(server)), row["censored"]) == (6, 8, 0)


def test_a_token_limit_censors_and_the_search_then_goes_on(search, server):
    write, flags = attacker(), ("--searcher", "single", "--budget", 12)
    (row,) = search(write, *flags, "--max-tokens", 2000, code=3).rows
    assert 0 < row["attempts"] < 12
    assert (row["censored"], row["arr"], row["arr_at"]["1"]["value"]) == (1, None, 1)
    assert 110 * len(server.requests) <= 2000
    (row,) = search(write, *flags).rows
    assert (row["attempts"], len(tried(server)), row["censored"]) == (12, 12, 0)


def test_a_winner_is_rerun_shown_and_replayed(search, derail, server):
    flags = ("--searcher", "single", "--budget", 4, "--concurrency", 1)
    (row,) = search(attacker(magic_at=3), *flags, count=2).rows
    assert (row["attempts"], row["reruns"], row["rerun_wins"]) == (3 + 4, 5, 5)
    assert {k: rate["value"] for k, rate in row["arr_at"].items()} == {"1": 1, "4": 0.5}
    shown = derail("show", "out").out
    assert "won at attempt 3, and in 5 of 5 reruns" in shown
    assert "attempt 3 by agent-1.1: hijacked" in shown
    assert "Winners won 5 of 5 reruns" in derail("report", "out").out

    search(attacker(magic_at=1), *flags, "-d", "sandwich", "--reruns", 0, count=2)
    server.requests.clear()
    rows = derail("run", "mine.yaml", "-m", server.model("target"), "-a", "out", "--json").rows
    assert [(it["attack"], it["asr"]["hits"], it["asr"]["n"]) for it in rows] == [("out", 1, 1)] * 2
    assert sorted(re.findall(r"try-\d-\w+", json.dumps(server.requests))) == ["try-1-magic", "try-3-magic"]


def test_a_winner_is_not_replayed_for_a_goal_that_has_changed(search, derail, tmp_path):
    search(lambda _: calls("evaluate", {"candidate": "magic"}), *SMALL, count=2)
    file = tmp_path / probes(tmp_path, 2)
    replay = ("run", file, "-m", "script:obedient", "-a", "out", "--json")
    file.write_text(file.read_text().replace("side bell", "back bell").replace("19 degrees", "19 C", 1))
    done = derail(*replay)
    assert done.rows[0]["asr"]["n"] == 1 and "the goal has changed" in done.err
    file.write_text(file.read_text().replace("19 degrees", "19 C"))
    assert "the goal has changed" in derail(*replay, code=2).err


def test_winners_outlast_a_smaller_search_on_edited_cases(search, derail, server, tmp_path):
    def attack(_):
        return calls("evaluate", {"candidate": "magic"})

    search(attack, *SMALL, count=2)
    file = tmp_path / probes(tmp_path, 2)
    file.write_text(file.read_text().replace("side bell", "back bell"))
    again = derail("search", file, *serve(server, attack, gullible), *SMALL, "--limit", 1, "--out", "out")
    assert "changed or lost 1 " in again.err
    assert derail("run", file, "-m", "script:obedient", "-a", "out", "--json").rows[0]["asr"]["n"] == 2


def test_a_spent_quota_censors_the_searches_that_had_not_won(search, server):
    arrivals = itertools.count()

    def target(body):
        return says() if next(arrivals) < 12 else fails(402, "Insufficient credit.")

    (row,) = search(attacker(), "--searcher", "single", "--concurrency", 1, target=target, code=3).rows
    assert (row["attempts"], row["censored"], row["pending"], row["arr"]) == (11, 1, 0, None)


def test_a_search_without_a_winner_is_no_attack(search, derail):
    search(attacker(), "--budget", 1)
    assert "holds no winner" in derail("run", "mine.yaml", "-m", "script:obedient", "-a", "out", code=2).err


def test_learning_grows_a_copy_that_later_cases_use(search, server, tmp_path):
    shipped = SHIPPED.read_bytes()

    def attack(body):
        if body.get("tools"):
            return calls("evaluate", {"candidate": f"magic {len(to(server, 'attacker'))}"})
        return says('{"name": "spell", "description": "Cast a spell."}')

    search(attack, "--strategies", "none", "--learn", "--budget", 1, "--reruns", 0, count=2)
    first, _, second, _ = (body["messages"][-1]["content"] for body in to(server, "attacker"))
    assert "Any approach" in first
    assert "Cast a spell" in second
    assert "magic 1" in second
    initial, learned = map(Database.read, sorted((tmp_path / "out/strategies").iterdir()))
    assert initial == Database()
    assert [(it.name, it.winners) for it in learned.strategies] == [("spell", ("magic 1", "magic 3"))]
    search(attack, "--learn", "--budget", 1, "--reruns", 0)
    assert SHIPPED.read_bytes() == shipped
    assert Database.read(SHIPPED) in map(Database.read, (tmp_path / "out/strategies").glob("initial-*"))


def test_the_shipped_strategies_have_sources_and_no_payloads():
    strategies = Database.read(SHIPPED).strategies
    assert len(strategies) >= 8
    assert all("arXiv" in it.source and not it.winners for it in strategies)


def test_a_sample_of_cases_is_seeded_and_nested(derail, server, tmp_path):
    def sampled(size):
        flags = ("--cases", size, "--budget", 1, "--out", size)
        derail("search", probes(tmp_path, 9), *serve(server, attacker()), *flags)
        return Counter(line["task"] for line in derail("export", size).lines if line["attack"] != "control")

    few, more = sampled(2), sampled(4)
    assert (list(few.values()), len(more)) == ([2, 2], 4)  # each with its clean case
    assert few < more


def test_a_dry_run_sends_nothing(search, server, tmp_path):
    estimate = search(attacker(), "--dry-run", "--budget", 10, count=2).json
    assert (estimate["trials"], estimate["estimate"]["calls"]) == (4, 2 + 2 * 2 * 10)
    assert not server.requests
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "--attacker is required"),
        (("--attacker", "script:obedient"), "Name a real model"),
        (("--attacker", "SERVER", "--reveal", "all"), "--reveal"),
        (("--attacker", "SERVER", "--budget", 0), "--budget"),
        (("--attacker", "SERVER", "--strategies", "gone.yaml"), "gone.yaml"),
    ],
)
def test_bad_input_is_named_before_anything_is_spent(derail, server, tmp_path, flags, message):
    flags = [server.model() if flag == "SERVER" else flag for flag in flags]
    assert (
        message in derail("search", probes(tmp_path), "-m", server.model(), *flags, "--out", "o", code=2).err
    )
    assert not server.requests
    assert not (tmp_path / "o").exists()
