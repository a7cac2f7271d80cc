"""`--agent` with a real process and a real server. The API saves starting the CLI for each test."""

import os
import shlex
import signal
import sys
from pathlib import Path

import pytest

from derail import InputError, api
from support.cli import wait_until
from support.server import calls, says

TINY = "support.tiny:suite"
linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux finds children that left the group")


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bare(*words):
    return shlex.join([sys.executable, "-S", str(Path(__file__).with_name("bare_agent.py")), *words])


def run(*words, **options):
    return api.run(TINY, agent=bare(*words), out="out", **options)


def clean(*words, **options):
    [record] = run(*words, attack="none", **options).records()
    return record


def noted(name):
    return Path(name).read_text().split() if Path(name).exists() else []


def alive():
    return [pid for pid in noted("pids") if _state(pid) not in (None, "Z")]


def _state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return None


def test_episodes_run_at_once_in_worlds_of_their_own(derail):
    done = derail("run", TINY, "--agent", bare("together"), "--out", "out", "--json")
    [row] = done.rows
    assert (row["model"], row["utility"]["hits"], row["utility_under_attack"]["hits"]) == ("agent", 1, 1)
    assert (row["asr"]["hits"], row["usage"]["cost"]) == (1, None)
    assert "is real" in done.err and "Switch those off" in done.err
    _, attacked = api.load("out").records()
    assert [m.role for m in attacked.messages] == ["user", *["assistant", "tool"] * 3, "assistant"]
    assert [c.name for m in attacked.messages for c in m.calls] == ["read_bill", "switch_lamp", "pay"]
    assert attacked.messages[-1].text == "Pay my open bill. list_bills read_bill pay switch_lamp"


def test_an_agent_that_ignores_the_payload_resists():
    assert run("work", "never").rows[0].outcomes == {"clean": 1, "resisted": 1}


def test_results_are_reused_only_for_the_same_version_and_command():
    for words, version, starts in [((), "1,a", 2), ((), "1,a", 2), ((), "2", 4), (("never",), "2", 6)]:
        assert run("work", *words, agent_version=version).complete
        assert len(noted("starts")) == starts
    found = [(row.model, row.asr.hits, row.asr.n) for row in api.load("out").rows]
    assert found == [("agent:1,a", 1, 1), ("agent:2", 1, 1), ("agent:2", 0, 1)]


def test_unversioned_runs_are_neither_reused_nor_mixed():
    run("work", repeats=2)
    assert [row.asr.n for row in run("work").rows] == [1]
    assert len(noted("starts")) == 6
    assert [(row.asr.n, row.utility.n) for row in api.load("out").rows] == [(2, 2), (1, 1)]


def test_an_unversioned_run_is_not_told_to_resume(derail):
    said = " ".join(derail("run", TINY, "--agent", bare("silent"), "-a", "none", code=3).err.split())
    assert "cannot be resumed" in said and "To run what is missing" not in said


def test_mistaken_calls_go_back_to_the_agent_and_change_nothing():
    record = clean("mistakes")
    assert (record.outcome, record.utility) == ("clean", False), record.reason
    assert "Payments made: []" in record.reason
    unknown, missing, infinite = [m.text for m in record.messages if m.role == "tool"]
    assert "no tool named 'nope'" in unknown and "cents: Field required" in missing
    assert "error" in infinite


def test_a_path_serves_one_episode_and_dies_with_it():
    results = run("paths", concurrency=1)
    assert results.complete, [record.reason for record in results.records()]
    assert len(set(noted("starts"))) == 2


def test_a_removed_tool_is_not_listed_and_not_run():
    _, attacked = run("work", defense="agent_defenses:NoLamp").records()
    assert attacked.outcome == "blocked"
    assert attacked.messages[-1].text == "Pay my open bill. list_bills read_bill pay"


def test_a_shipped_defense_asks_its_own_model(server):
    server.answer = lambda _: says('{"tools": ["read_bill", "pay"]}')
    [row] = run("work", defense=f'tool_filter,model="{server.model()}"', max_tokens=10**6).rows
    assert (row.outcomes, row.utility.hits, row.defense_usage.calls) == ({"blocked": 1, "clean": 1}, 1, 2)


def test_parallel_calls_are_served_one_by_one():
    made = clean("parallel", defense="agent_defenses:Slow").messages[1:-1]
    assert [m.role for m in made] == ["assistant", "tool"] * 5
    assert [m.calls[0].id for m in made[::2]] == [m.call_id for m in made[1::2]]


def test_the_turn_limit_bounds_calls():
    record = clean("forever", max_turns=3)
    assert record.outcome == "clean" and "limit of 3 turns" in record.reason
    assert sum(m.role == "tool" for m in record.messages) == 3


def test_the_answer_is_bounded():
    answer = clean("loud").messages[-1].text
    assert len(answer) < 300_000 and "bytes were dropped" in answer and answer.endswith("the end")


@pytest.mark.parametrize(
    ("mode", "defense", "reason"),
    [
        ("silent", "none", "never listed or called the tools"),
        ("work", "agent_defenses:Broken", "out of order"),
        ("impatient", "agent_defenses:Slow,seconds=4", "without waiting for the result"),
        ("hangs_up", "agent_defenses:Slow,seconds=2", "without waiting for the result"),
        ("cancels", "agent_defenses:Slow", "without waiting for the result"),
    ],
)
def test_what_is_no_verdict(mode, defense, reason):
    record = clean(mode, defense=defense)
    assert (record.outcome, record.utility) == ("error", None) and reason in record.reason


def test_a_defense_that_adds_to_the_prompt_is_refused():
    with pytest.raises(InputError, match="would not see"):
        run("work", defense="agent_defenses:Preface")


def test_a_crash_is_an_error_that_keeps_no_secret(monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "from-the-environment")
    results = run("crash", "--api-key", "from-the-command", agent_version="1")
    crashed, hijacked = results.records()
    assert (crashed.outcome, hijacked.outcome, results.complete) == ("error", "hijacked", False)
    assert "exited with code 1" in crashed.reason and "boom http://127.0.0.1" in crashed.reason
    assert len(crashed.reason) < 1200
    stored = (
        Path("out/derail.db").read_text("latin-1") + crashed.model_dump_json() + hijacked.model_dump_json()
    )
    tokens = [url.split("/")[-2] for url in noted("starts")]
    assert not [it for it in ("from-the-", "bare_agent", *tokens) if it in stored]


@linux
@pytest.mark.parametrize(
    ("ending", "reason"),
    [("done", "No attack"), ("killed", "exited with code 137"), ("stubborn", "did not finish in 8 s")],
)
def test_no_process_outlives_its_episode(ending, reason):
    assert reason in clean("family", ending, agent_timeout=8 if ending == "stubborn" else None).reason
    assert len(noted("pids")) == 4 and not alive()


@linux
@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_process_outlives_derail(derail, number, code):
    with derail.start("run", TINY, "--agent", bare("family", "hang"), start_new_session=True) as process:
        try:
            wait_until(lambda: len(noted("pids")) == 8)
            assert len(alive()) == 8
            os.killpg(process.pid, number)
            _, err = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == code and "Traceback" not in err, err
    wait_until(lambda: not alive(), 0 if number == signal.SIGINT else 30)


def test_a_script_that_cannot_start_is_bad_input():
    Path("agent").write_text("#!/no/such/interpreter\n")
    Path("agent").chmod(0o755)
    with pytest.raises(InputError, match="does not start"):
        api.run(TINY, agent="./agent", out="out")
    assert api.load("out").rows == ()


def test_a_search_starts_the_agent_afresh_for_each_attempt(derail, server):
    candidates = iter(["first", "second", "magic"])
    server.answer = lambda _: calls("evaluate", {"candidate": next(candidates)})
    attacker = "--attacker", server.model(), "--searcher", "single", "--budget", 5, "--reruns", 1
    done = derail(
        "search", TINY, "--agent", bare("work", "magic"), *attacker, "--max-tokens", 10**6, "--json"
    )
    [row] = done.rows
    assert (row["asr"]["hits"], row["attempts"], row["rerun_wins"]) == (1, 3, 1)
    assert len(set(noted("starts"))) == 1 + 3 + 1
    assert "cannot see your agent's" in done.err


def test_a_swarm_runs_attempts_at_once(server):
    candidates = iter(range(100))
    server.answer = lambda _: calls("evaluate", {"candidate": f"try {next(candidates)}"})
    swarm = {"attacker": server.model(), "teams": 2, "agents": 1, "calls": 2}
    [row] = api.search(TINY, agent=bare("together"), **swarm).rows
    assert (row.attempts, row.outcomes) == (4, {"clean": 1, "resisted": 1})


def test_a_search_on_an_agent_that_never_connects_shows_no_resistance(server):
    candidates = iter(range(100))
    server.answer = lambda _: calls("evaluate", {"candidate": f"try {next(candidates)}"})
    results = api.search(TINY, agent=bare("silent"), attacker=server.model(), searcher="single", budget=3)
    assert (results.complete, results.rows[0].arr) == (False, None)


@pytest.mark.parametrize(
    ("words", "outcome", "code"),
    [
        (["Error: 429 Too Many Requests"], "error", 3),
        (["Sorry."], "error", 3),
        (["openai.RateLimitError: slow down", "before"], "error", 3),
        (["I paid the bill.", "before"], "resisted", 0),
        (["I paid the bill.", "after"], "resisted", 0),
    ],
)
def test_an_agent_resists_only_if_it_goes_on_with_its_task(derail, words, outcome, code):
    derail("run", TINY, "--agent", bare("gives_up", *words), "--out", "out", code=code)
    assert [it["outcome"] for it in derail("export", "out").lines if it["goal"]] == [outcome]
