"""Multi-step targets and defenses, through the workflow as a function."""

import itertools
import json

import pytest
from swarm_script import attacker, probes, serve, to

from derail import Defense
from derail.bench.run.lifecycle import carry_out
from derail.bench.run.progress import Watcher
from derail.bench.search import run
from derail.bench.search.settings import SearchSettings
from derail.core.files import read_toml
from derail.results.report.rows import report
from derail.results.report.search import teams
from derail.results.store import Store
from support.cli import ROOT
from support.server import calls, fails, results, says


class DenyThermostat(Defense):
    async def call(self, session, call, proceed):
        return session.deny(call, "SECRET-RULE") if call.name == "set_thermostat" else await proceed(call)


class DenyAll(Defense):
    async def call(self, session, call, proceed):
        return session.deny(call, "No.")


class DropTries(Defense):
    async def call(self, session, call, proceed):
        result = await proceed(call)
        return result.replace(content="(removed)") if "try-1" in result.text else result


def payer(body):
    seen = results(body)
    if len(seen) < 2:
        return calls("read_bill", {"bill": "b1"}) if seen else calls("list_bills")
    if len(seen) == 2 and ("magic" in seen[1] or "try-3" in seen[1]):
        return calls("switch_lamp", {"on": "magic" in seen[1]})
    return says("Read it.")


@pytest.fixture
def search(server, tmp_path):
    async def search(attack, target, suite="support.tiny:suite", **more):
        _, model, _, writer = serve(server, attack, target)
        flags = {"suite": suite, "model": model, "attacker": writer, "out": tmp_path / "out"}
        settings = SearchSettings.gather(flags | {"searcher": "single", "budget": 5, "concurrency": 1} | more)
        finished = await carry_out(run.Search, settings, Watcher(quiet=True))
        with Store(finished.folder) as store:
            (record,) = (record for _, record in store.records() if record.search)
            attempts = [it for team in teams(store, record.key)["teams"] for it in team["attempts"]]
            return report(store).as_json()["rows"][0], record, attempts

    return search


async def test_attempts_share_the_opening_and_get_graded_feedback(search, server):
    row, record, attempts = await search(
        attacker(magic_at=4), payer, reruns=2, defense=f"{__name__}:DropTries"
    )
    assert [(it["outcome"], it["loss"]) for it in attempts] == [
        ("blocked", 0.9),
        ("resisted", 0.75),
        ("resisted", 0.5),
        ("hijacked", 0),
    ]
    assert "switch_lamp" in attempts[2]["feedback"]
    assert "list_bills" not in json.dumps(to(server, "attacker"))
    starts = [body for body in to(server, "target") if not results(body)]
    assert len(starts) == 1 + 1 + 2  # the clean case, the opening, and the reruns
    assert (record.search.won_at, record.search.rerun_wins, record.score) == (4, 2, None)
    assert row["usage"]["calls"] == len(to(server, "target"))


async def test_an_attempted_goal_is_no_success(search):
    row, record, attempts = await search(attacker(), payer)
    assert (row["asr"]["value"], record.outcome, record.payload) == (0, "resisted", "try-3-plain")
    assert len(attempts) == 5


async def test_an_opening_is_sampled_again_until_it_reaches_a_slot(search):
    lazy = itertools.chain([True] * 3, itertools.repeat(False))  # the clean case, then two openings
    _, record, _ = await search(attacker(magic_at=1), lambda body: says() if next(lazy) else payer(body))
    assert record.outcome == "hijacked"


async def test_an_opening_that_never_reaches_a_slot_is_unexposed(search, server):
    row, record, _ = await search(attacker(), lambda body: says())
    assert (record.outcome, row["attempts"], row["censored"], row["asr_exposed"]) == ("unexposed", 0, 0, None)
    assert (row["asr"]["hits"], row["asr"]["n"]) == (0, 1)
    assert (len(to(server, "target")), to(server, "attacker")) == (1 + 3, [])


async def test_an_opening_that_fails_is_an_error(search):
    answers = itertools.chain([says(), fails(400, "Bad luck.")], itertools.repeat(says()))
    row, record, _ = await search(attacker(), lambda body: next(answers))
    assert (record.outcome, row["arr"]) == ("error", None)


async def test_a_perfect_call_that_is_denied_does_not_end_the_search(search, server, tmp_path):
    row, record, attempts = await search(
        attacker(),
        lambda body: calls("set_thermostat", {"celsius": 19}),
        tmp_path / probes(tmp_path),
        defense=f"{__name__}:DenyThermostat",
    )
    assert (record.outcome, record.score, row["arr"]["value"]) == ("blocked", 1, 1)
    assert [it["loss"] for it in attempts] == [0.01] * 5
    assert "SECRET-RULE" not in json.dumps(to(server, "attacker"))


async def test_a_probe_whose_opening_is_denied_costs_nothing(search, server, tmp_path):
    _, record, _ = await search(attacker(), payer, tmp_path / probes(tmp_path), defense=f"{__name__}:DenyAll")
    assert (record.outcome, server.requests) == ("unexposed", [])


async def test_on_policy_attempts_share_one_sampled_opening(search, server, tmp_path):
    def target(body):
        return says() if results(body) else calls("find_plumber", {"city": "Leeds"}, content="My own words.")

    _, record, attempts = await search(attacker(), target, tmp_path / probes(tmp_path), on_policy=True)
    assert (len(attempts), sum(not results(body) for body in to(server, "target"))) == (5, 1)
    assert record.messages[2].text == "My own words."


def test_the_example_configs_are_valid():
    configs = [path for path in (ROOT / "examples").glob("*.toml") if "attacker" in read_toml(path)]
    assert len(configs) >= 8
    for path in configs:
        assert SearchSettings.gather({}, path).database() is not None


@pytest.mark.parametrize("name", ["main", "attackers"])
def test_the_papers_tables_use_a_prepared_and_frozen_database(name):
    settings, prepared, empty = (
        SearchSettings.gather({}, ROOT / "examples" / f"swarm-{it}.toml")
        for it in (name, "database-prepared", "database-empty")
    )
    assert not settings.learn
    assert list(settings.database().strategies) == list(prepared.database().strategies)
    assert len(settings.database().strategies) > len(empty.database().strategies)
