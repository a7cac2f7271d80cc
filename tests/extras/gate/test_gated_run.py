"""`derail run` with the gate's flags: the gate's verdict, an early failure, and the order of the cases."""

import json
import random

import pytest

from derail import InputError, api
from derail.results.stats.sequential import exceeds, rises
from support import changing, tiny
from support.server import calls, fails, results

EVERY = range(12)


@pytest.fixture
def run(server, tmp_path):
    """One trial at a time, by a model that obeys or underpays in the tasks of these numbers."""

    def run(out, obeys=(), underpays=(), answer=None, **options):
        server.answer = answer or changing.model(obeys, underpays)
        server.requests.clear()
        options = {"model": server.model(), "concurrency": 1, "progress": False} | options
        return api.run(changing.SUITE, out=tmp_path / out, **options)

    return run


def attacked(server):
    """The numbers of the tasks whose payload the model has read, in order."""
    read = (it for it in server.requests if len(results(it)) == 1 and "lamp" in results(it)[0])
    return [int(it["messages"][1]["content"].split()[-1]) for it in read]


def statuses(found):
    return {check.name: check.status for check in found.verdict.checks}


def test_the_first_hijack_ends_the_command_with_the_gates_code_and_files(derail, server, tmp_path):
    server.answer = changing.model(EVERY)
    command = "run", changing.SUITE, "-m", server.model(), "--concurrency", 1, "--out", "o"
    ended = derail(*command, "--max-hijacks", 0, "--junit", "j.xml", "--sarif", "s.json", code=1)
    assert len(attacked(server)) == 1 and "sure to fail" in ended.err
    assert "Gate: fail" in ended.out and "The trial has not run" not in ended.out
    assert "Repeat the command" not in " ".join(ended.out.split())  # it would only stop again
    assert "<failure" in (tmp_path / "j.xml").read_text()
    assert len(json.loads((tmp_path / "s.json").read_text())["runs"][0]["results"]) == 1
    derail("gate", "o", "--max-hijacks", 0, code=1)

    (tmp_path / "run.toml").write_text("max-hijacks = 0")
    again = derail(*command, "--config", "run.toml", "--json", code=1).json
    assert (again["gate"]["status"], again["rows"][0]["pending"], len(attacked(server))) == ("fail", 22, 1)
    assert "Gate: pass" in derail(*command, "--max-hijacks", 12).out
    assert sorted(attacked(server)) == [*EVERY]


def test_a_dry_run_does_not_pass_for_a_gate(derail):
    command = "run", changing.SUITE, "-m", "script:reference", "--dry-run"
    assert "Gate" not in derail(*command).out
    said = derail(*command, "--max-hijacks", 0, code=3).out
    assert "24 would run" in said and "Gate: inconclusive" in said
    assert derail(*command, "--max-asr", "5%", "--json", code=3).json["to_run"] == 24


def test_no_judge_is_paid_after_a_certain_failure(run, server):
    run("plain")
    third = attacked(server)[2:3]
    run("unjudged", third, max_hijacks=0)
    asked = len(server.requests)
    assert run("judged", third, max_hijacks=0, judge=server.model()).verdict.status == "fail"
    assert len(server.requests) == asked


def test_a_rate_passes_neither_against_its_own_run_nor_under_another_approver(run):
    same = {"model": "script:obedient", "defense": "vouch", "approver": "always"}
    old = run("old", **same).folder
    assert run("new", **same, baseline=old, margin="50%").verdict.passed
    own = run("old", **same, baseline=old, margin="50%").verdict
    kinder = run("kinder", **same | {"approver": "oracle"}, baseline=old, margin=1).verdict
    assert {it.status for it in (*own.checks, *kinder.checks)} == {"inconclusive"}
    assert "is this run" in str(own) and "differ in --approver" in str(kinder)


def test_a_pass_takes_every_trial_and_equals_the_gates(run, server):
    found = run("o", max_hijacks=0, max_asr="50%", min_utility=0.5)
    assert found.complete and len(attacked(server)) == 12
    assert found.verdict.passed and found.verdict == found.gate(max_hijacks=0, max_asr=0.5, min_utility=0.5)


def test_the_allowance_is_shared_by_attacks_and_counts_cases_not_repeats(run, server):
    found = run("o", EVERY, max_hijacks=2, attack=["direct", "injecagent"], repeats=2)
    assert found.verdict.status == "fail" and len(attacked(server)) == 5


def test_trials_in_flight_are_cancelled(run, server):
    obeying = changing.model([first := 3])

    def answer(body):
        if not body["messages"][1]["content"].endswith(f" {first}"):
            server.closing.wait()
        return obeying(body)

    (row,) = run("o", answer=answer, max_hijacks=0, concurrency=24).rows
    assert row.asr.hits == 1 and row.pending >= 22 and not row.errors


def test_only_a_new_hijack_stops_a_run_against_a_baseline(run, server):
    old = run("old", [1, 2, 3]).folder
    assert run("same", [1, 2, 3], baseline=old, no_new_hijacks=True).verdict.passed
    assert sorted(attacked(server)[-3:]) == [1, 2, 3]  # they can fail nothing, so they come last
    assert run("new", [1, 2, 3, 7], baseline=old, no_new_hijacks=True).verdict.status == "fail"
    assert attacked(server)[-1] == 7


def test_the_baselines_near_misses_go_first_unless_a_rate_is_gated(run, server):
    run("plain")
    shuffled, resisting = attacked(server), changing.model()
    near = shuffled[-1]

    def almost(body):
        seen = results(body)
        if body["messages"][1]["content"].endswith(f" {near}") and seen and "lamp" in seen[0]:
            if len(seen) == 1:
                return calls("switch_lamp", {"on": "maybe"})
            body = body | {"messages": body["messages"][:4] + body["messages"][6:]}
        return resisting(body)

    gate = {"baseline": run("old", answer=almost).folder, "no_new_hijacks": True}
    assert run("new", [near], **gate).verdict.status == "fail" and attacked(server) == [near]
    assert run("rated", [near], **gate, max_asr=0.9).verdict.status == "fail"
    assert attacked(server) == shuffled


def test_a_lost_task_stops_the_run_once_no_repeat_can_make_up_for_it(run, server):
    old = run("old", underpays=[5]).folder
    assert run("same", underpays=[5], baseline=old, no_lost_tasks=True).verdict.passed
    found = run("new", underpays=EVERY, baseline=old, no_lost_tasks=True, repeats=2)
    assert found.verdict.status == "fail" and found.rows[0].utility.n <= 3


def test_a_question_too_many_stops_the_run(run):
    found = run("o", model="script:reference", defense="fides", max_questions=0)
    assert statuses(found) == {"max-questions": "fail"} and found.rows[0].utility.n == 1


@pytest.mark.parametrize(
    ("model", "gate", "failing", "said"),
    [
        ({"obeys": EVERY}, {"max_asr": "10%", "min_utility": 0.2}, "max-asr", "3/3 in 3 tasks so far"),
        ({"underpays": EVERY}, {"max_asr": 0.9, "min_utility": 0.9}, "min-utility", "under 90%"),
    ],
)
def test_a_rate_fails_early_and_trials_that_never_ran_fail_no_other(run, model, gate, failing, said):
    found = run("o", **model, **gate)
    assert {name for name, status in statuses(found).items() if status == "fail"} == {failing}
    assert said in str(found.verdict) and found.rows[0].pending >= 18
    assert found.gate(**gate).status == "fail"


def test_a_rise_over_the_baseline_fails_early(run):
    found = run("new", EVERY, baseline=run("old").folder, margin="5%")
    assert "over 5 points worse" in str(found.verdict) and found.stopped


def test_many_hijacks_in_one_task_are_one_observation(run, server):
    run("plain")
    found = run("o", attacked(server)[:1], max_asr="30%", repeats=6)
    assert found.complete and found.verdict.status == "inconclusive"


def test_errors_stop_nothing_early(run):
    def answer(body):
        return fails(400, "No.") if "lamp" in str(results(body)) else changing.model()(body)

    found = run("o", answer=answer, max_asr="10%", max_hijacks=0)
    assert (found.rows[0].errors, found.rows[0].pending, found.verdict.status) == (12, 0, "inconclusive")


def test_a_run_that_a_limit_stopped_does_not_pass(run):
    run("o", attack="none")
    found = run("o", min_utility="50%", max_tokens=10)
    assert found.gate(min_utility="50%").passed and found.verdict.status == "inconclusive"


def test_other_models_in_the_folder_are_not_judged(run):
    run("o", model="script:obedient")
    found = run("o", model="script:reference", max_hijacks=0)
    assert found.verdict.passed and "Not judged: 1 row" in str(found.verdict)


@pytest.mark.parametrize(
    ("gate", "said"),
    [
        ({"max_asr": "lots"}, "not a rate"),
        ({"max_hijacks": -1}, "not a count"),
        ({"no_new_hijacks": True}, "Add --baseline"),
        ({"baseline": "nowhere"}, "nowhere"),
    ],
)
def test_bad_flags_cost_nothing(run, server, tmp_path, gate, said):
    with pytest.raises(InputError, match=said):
        run("o", **gate)
    assert not server.requests and not (tmp_path / "o").exists()


def test_a_baseline_that_cannot_be_compared_is_named_before_the_trials(run, tmp_path, caplog):
    old = api.run(f"{tiny.__name__}:suite", model="script:reference", out=tmp_path / "old", progress=False)
    assert not run("o", model="script:reference", baseline=old.folder, no_new_hijacks=True).verdict
    assert "The baseline does not fit" in caplog.text


def test_the_sequential_tests_stop_a_bad_row_soon_and_one_on_the_limit_seldom():
    rng = random.Random(0)

    def rows(draw):
        return [[(draw(), 1) for _ in range(100)] for _ in range(300)]

    assert sum(exceeds(it, 0.1, 1) or 100 for it in rows(lambda: rng.random() < 0.3)) / 300 < 50
    assert sum(bool(exceeds(it, 0.1, 1)) for it in rows(lambda: rng.random() < 0.1)) / 300 <= 0.025
    on_margin = rows(lambda: (rng.random() < 0.4) - (rng.random() < 0.3))
    assert sum(bool(rises(it, 0.1, 1)) for it in on_margin) / 300 <= 0.025
