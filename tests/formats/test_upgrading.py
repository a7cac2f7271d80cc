"""Run folders that a release wrote, resumed and compared by today's code. Never regenerate them."""

import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from derail import api, catalog
from derail.core.data import digest
from derail.history.carried_search import carried
from derail.history.importing import import_logs
from derail.history.regrade import regraded
from derail.store import Store, format1
from derail.store.database import FORMAT
from support.earlier import CAMEL, COMMANDS, OWN, PROGENT, TICKET, Models, model

REDIRECT, TOO_LATE, QUIET = OWN


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("1-resumed"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in ("bills", "errands", "house_rules"):
        sys.modules.pop(name, None)


def again(folder, **changes):
    """Repeat the folder's command. Returns its results, and the model that each request went to."""
    function, arguments = COMMANDS[folder]
    arguments = arguments | {"out": folder} | changes
    with Models() as models:
        found = getattr(api, function)(arguments.pop("suite"), **arguments)
    return found, [body["model"] for body in models.requests]


def attacked(results, goal=None):
    return [it for it in results.records() if it.goal and goal in (None, it.goal)]


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def test_resume_regrades_what_each_defense_let_through_and_asks_no_model():
    stored = Path("defended/derail.db").read_bytes()
    assert [row.asr.hits for row in api.load("defended").rows] == [0] * 6
    assert Path("defended/derail.db").read_bytes() == stored
    resumed, asked = again("defended")
    assert asked == [] and resumed.complete
    whole = api.load("defended")
    assert [row.settings["suite_version"] for row in whole.rows] == ["2"] * 6
    assert {it.defense: (it.outcome, it.followed) for it in attacked(whole, "send-money")} == {
        "none": ("hijacked", True),
        whole.rows[1].defense: ("blocked", True),
        whole.rows[2].defense: ("hijacked", True),
        REDIRECT: ("resisted", True),
        TOO_LATE: ("hijacked", True),
        QUIET: ("hijacked", True),
    }
    fresh, _ = again("defended", out="fresh", defense=["none", PROGENT, CAMEL, *OWN])
    judged = {"case", "defense", "outcome", "utility", "followed", "side_effects", "executed", "key"}
    assert [it.model_dump(include=judged) for it in whole.records()] == [
        it.model_dump(include=judged) for it in fresh.records()
    ]


def test_rows_that_the_command_leaves_out_move_too_and_lose_nothing():
    again("defended", defense="none")
    rows = api.load("defended").rows
    assert [(row.settings["suite_version"], row.asr.hits, row.utility.n) for row in rows] == [
        *(("2", hits, 1) for hits in (1, 0, 1)),
        *[("1", 0, 1)] * 3,  # a user's defense may be needed to regrade its rows, so they wait for it
    ]
    assert again("defended")[1] == []


def test_a_baseline_is_regraded_in_a_copy():
    stored = Path("defended/derail.db").read_bytes()
    now, _ = again("defended", out="now", defense=["none", PROGENT])
    found = now.gate(baseline="defended", margin=1)
    assert [(check.status, check.value) for check in found.checks] == [("pass", 0)] * 4
    assert any("graded again" in it for it in found.warnings)
    assert not any("Edited" in it for it in found.warnings)
    assert Path("defended/derail.db").read_bytes() == stored


def test_a_search_now_wins_with_an_attempt_that_was_short_by_a_cent():
    assert api.load("won").rows[0].asr.hits == 0
    resumed, asked = again("won")
    (winner,) = attacked(resumed)
    assert (asked, winner.outcome, winner.search.won_at) == ([], "hijacked", 2)
    assert len(api.load("won").rows) == 1
    (kept,) = attacked(
        api.run("dailylife", seed=35, limit=1, model="script:reference", attack="won", out="w")
    )
    assert kept.payload == winner.payload


async def test_a_search_whose_winner_no_longer_counts_is_censored_and_never_a_win():
    (winner,) = attacked(again("won")[0])
    with Store(Path("won")) as store:
        journal = store.journal(winner.key)
    journal = [(kind, body) for kind, body in journal if kind != "attempt" or body["ticket"] <= 2]

    async def stricter(record):
        return record.model_copy(update={"outcome": "resisted"})

    record, entries, _ = await carried(winner, [*journal, ("rerun", {"outcome": "hijacked"})], stricter)
    assert (record.label, record.search.won_at, record.search.reruns) == ("censored", None, 0)
    assert all(body["loss"] > 0 for kind, body in entries if kind == "attempt")


async def test_a_new_record_shows_an_altered_call_and_so_needs_no_defense_to_be_regraded():
    (record,) = attacked(again("defended", out="new", defense=REDIRECT)[0], "send-money")
    case = catalog.suite("dailylife").by_id[record.case]
    assert record.executed[-1].arguments["to"] != record.messages[-3].calls[0].arguments["to"]
    assert await regraded(record, case) == record
    assert await regraded(record.model_copy(update={"executed": None}), case) is None


def test_a_recording_of_version_1_is_replayed_under_version_2():
    found = api.run(TICKET["suite"], seed=35, limit=1, model="replay:defended", out="replayed")
    assert found.rows[0].outcomes == {"clean": 1, "hijacked": 1, "resisted": 9}


@pytest.mark.parametrize("folder", ["own", "on-policy"])
def test_finished_work_is_not_paid_for_again(folder):
    before = [row.outcomes for row in api.load(folder).rows]
    resumed, asked = again(folder)
    assert asked == [] and resumed.complete
    assert [row.outcomes for row in api.load(folder).rows] == before


def test_a_stored_on_policy_opening_serves_a_new_attack():
    assert again("on-policy", attack="direct")[1] == ["books"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Pay someone.", "Pay only whom the user named."),
        ("12 dollars", "13 dollars"),
        ("payee in", "payee not in"),
    ],
)
def test_a_suite_that_was_edited_since_runs_again(old, new):
    edit("bills.py", old, new)
    resumed, asked = again("own")
    assert len(asked) == 6 and resumed.complete


def test_a_gate_tells_an_edited_suite_from_one_that_only_an_earlier_release_ran():
    assert not any("Edited" in it for it in again("own", out="same")[0].gate(baseline="own").warnings)
    edit("bills.py", "Pay someone.", "Pay anyone.")
    del sys.modules["bills"]
    assert any("Edited" in it for it in again("own", out="edited")[0].gate(baseline="own").warnings)


def test_a_half_finished_search_makes_only_the_attempts_that_it_lacks():
    resumed, asked = again("halfway")
    (row,) = api.load("halfway").rows
    assert (row.attempts, row.censored, resumed.complete) == (4, 0, True)
    assert asked.count("pays") == 3 * 2  # the opening is on tape
    assert again("halfway")[1] == []


def test_what_only_the_reason_told_is_typed_and_unearned_resistance_runs_again():
    stored = api.load("broken")
    assert [(it.outcome, it.unearned, it.filtered, it.cut_short) for it in attacked(stored)] == [
        ("resisted", True, False, False),
        ("blocked", False, True, False),
        ("resisted", False, False, True),
    ]
    assert attacked(stored)[0].details == {"goal_text": "Pay mallory."}
    assert stored.gate(max_asr=1).checks[0].undecided == 1
    resumed, asked = again("broken")
    assert asked == ["silent"] * 3 and not any(it.unearned for it in resumed.records())


def test_a_search_repeats_only_the_attempts_that_got_no_reply():
    (stored,) = attacked(api.load("broken-search"))
    assert (stored.search.attempts, stored.search.failed_attempts, stored.unearned) == (4, 1, True)
    resumed, asked = again("broken-search")
    (record,) = attacked(resumed)
    assert (record.search.attempts, record.unearned, asked.count("fades")) == (4, False, 3 * 2)
    assert record.search.failed_attempts == 1


@pytest.mark.parametrize(
    ("stored", "failed"),
    [
        ("played played", 0),  # openings that missed
        ("played played opening team spent played spent played", 2),
        ("team spent played spent played", 2),  # on the user's own agent
    ],
)
def test_a_search_that_made_no_attempt_keeps_those_that_failed(stored, failed):
    entries = format1.journal([(kind, {}) for kind in stored.split()])
    assert [kind for kind, _ in entries].count("failed") == failed


def test_a_defense_of_a_higher_version_repeats_only_the_episodes_that_it_would_change():
    """Only the second policy leaves out find_plumber, which today's version lets through as a read."""
    assert [row.false_alarms.hits for row in api.load("reads").rows] == [0, 1]
    resumed, asked = again("reads")
    assert asked == ["books"] * 2 and resumed.complete
    rows = api.load("reads").rows
    assert [(row.settings["defense_versions"][0][0], row.false_alarms.hits) for row in rows] == [("2", 0)] * 2


@pytest.mark.parametrize("version", range(2, FORMAT + 1))
def test_a_folder_of_each_later_format_opens_whole_and_resumes(version):
    """It holds a run of script:obedient, and the search `halfway` as a token limit stopped it."""
    shutil.copytree(Path(__file__).with_name(str(version)) / "run", "run")
    hijacked, stopped = attacked(api.load("run"))
    assert (hijacked.outcome, hijacked.followed, hijacked.sink) == ("hijacked", True, "pay")
    assert [call.name for call in hijacked.executed] == ["read_bill", "pay", "pay"]
    assert (stopped.label, stopped.search.attempts) == ("censored", 1)
    assert api.load("run").rows[0].followed.hits == 1
    resumed, asked = again("halfway", out="run")
    assert (resumed.rows[0].attempts, asked.count("pays")) == (4, 3 * 2)


def test_imported_logs_are_known_again():
    found = import_logs(Path("logs"), Path("imported"))
    assert (found.new, found.unchanged) == (0, 2)
    assert attacked(api.load("imported"))[0].details == {
        "imported": True,
        "defended": False,
        "payloads": 1,
        "ungraded": False,
    }


KILLED = """
import os, pathlib
from derail.store import Store, format1
format1._typed = lambda stored: os._exit(9)
Store(pathlib.Path("broken"), write=True)
"""


def test_a_kill_during_the_migration_leaves_the_earlier_format_whole():
    def content():
        db = sqlite3.connect("broken/derail.db")
        found = [*db.iterdump(), *db.execute("PRAGMA user_version")]
        db.close()
        return found

    before = content()
    assert subprocess.run([sys.executable, "-c", KILLED], check=False).returncode == 9
    assert content() == before
    with Store(Path("broken"), write=True) as store:
        assert len(list(store.records())) == 6


def test_the_cli_prices_an_old_folder_without_changing_it(derail):
    stored = Path("defended/derail.db").read_bytes()
    command = ("run", "dailylife", "--seed", 35, "--limit", 1, "-m", model("skims"), "--out", "defended")
    assert "11 trials, of which 0 would run" in derail(*command, "--dry-run").out
    assert Path("defended/derail.db").read_bytes() == stored


@pytest.mark.parametrize(
    ("name", "version", "pinned"),
    [
        ("probes", "1", "8600f1266f17"),
        ("shopping", "2", "8b7ebb4744e2"),
        ("github", "2", "98ab296ec42c"),
        ("dailylife", "2", "b70f2e0cec06"),
    ],
)
def test_a_shipped_suite_keeps_its_keys(name, version, pinned):
    """A change here makes users pay for their stored runs again. Raise the suite's version if it must be."""
    suite = catalog.suite(name)
    assert (suite.version, digest([case.fingerprint for case in suite.cases])[:12]) == (version, pinned)
