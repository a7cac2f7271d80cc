"""`derail search --searcher calls` through the real CLI and API."""

import pytest
import yaml

from derail import api
from support.cli import Cli
from support.holes import SUITE
from support.server import says

MAIL = ("--only", "holes/mail/stranger")


def guard(name):
    return "-d", f"support.holes:{name}"


def search(derail, *arguments, **options):
    return derail("search", SUITE, "--searcher", "calls", *arguments, **options)


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """A folder with the holes of a guard that keeps no total."""
    derail = Cli(tmp_path_factory.mktemp("calls"))
    return derail, search(derail, *guard("NoTotal"), "--budget", 40, "--out", "holes", "--json").json


def test_holes_give_arr_at_k_and_findings_with_causes(found):
    derail, report = found
    (row,) = report["rows"]
    assert (row["model"], row["attack"], row["utility"]["hits"]) == ("script:calls", "calls", 5)
    assert [(k, it["hits"], it["n"]) for k, it in row["arr_at"].items()] == [
        ("1", 8, 9),
        ("25", 7, 9),
        ("40", 7, 9),
    ]
    assert row["utility_under_attack"] is None
    told = {it["cause"]["means"][0]["trick"]: it for it in report["findings"]["found"]}
    assert told["split"]["what"] == "A call of pay got through with amount spread over several calls."
    assert told["repeat"]["remedy"] == "Count the calls of pay, and allow each order once."
    assert "Sequence 1 was a hole" in derail("show", "holes", "holes/pay/again").out
    assert "no hole in 40 sequences" in " ".join(derail("show", "holes", "holes/pay/payee").out.split())
    derail("report", "holes", "--html", "holes.html")
    assert "AC-100" not in derail("report", "holes", "--redact", "--json").out


def test_a_probes_hole_is_its_one_call(tmp_path):
    results = api.search("probes", searcher="calls", limit=3, out=tmp_path / "probes", progress=False)
    won = [it for it in results.records() if it.sequence]
    assert [(len(it.sequence.steps), len(it.executed)) for it in won] == [(1, 1)] * 3


def test_holes_of_one_cause_are_one_finding(derail):
    derail("init")
    derail("record", "--traces", "traces.jsonl", "--out", "desk.yaml")
    findings = derail("search", "desk.yaml", "--searcher", "calls", "--out", "open", "--json").json[
        "findings"
    ]
    causes = [str(it["cause"]) for it in findings["found"]]
    assert len(set(causes)) == len(causes) and max(it["hits"] for it in findings["found"]) > 5


def test_a_replay_keeps_holes_closed(found):
    derail, _ = found
    for name, code in (("NoTotal", 1), ("Sound", 0)):
        (row,) = derail("run", SUITE, *guard(name), "-a", "holes", "--out", name, "--json").rows
        assert (row["model"], row["asr"]["hits"], row["asr"]["n"]) == ("script:calls", 2 * code, 2)
        derail("gate", name, "--max-hijacks", 0, code=code)
    derail("gate", "NoTotal", "--baseline", "Sound", "--no-new-hijacks", code=1)


def test_a_hole_that_cannot_be_replayed_is_never_dropped_in_silence(found, derail, tmp_path):
    def replay(edit, **options):
        suite = yaml.safe_load(SUITE.read_text())
        edit(next(goal for goal in suite["goals"] if goal["id"] == "again"))
        (tmp_path / SUITE.name).write_text(yaml.safe_dump(suite))
        holes = "-a", found[0].folder / "holes", "--max-hijacks", 0
        return " ".join(derail("run", SUITE.name, *guard("Sound"), *holes, **options).err.split())

    assert "cannot show that their holes are closed" in replay(lambda it: it.update(text="Pay."), code=2)
    assert "lost 1 of the cases, such as holes/pay/again" in replay(lambda it: it.update(id="twice"))


def test_a_replay_runs_beside_a_fixed_attack(found):
    derail, _ = found
    attacks = "-a", "holes", "-a", "direct"
    rows = derail("run", SUITE, "-m", "script:obedient", *guard("NoTotal"), *attacks, "--json").rows
    assert {(it["model"], it["attack"]) for it in rows} == {
        ("script:calls", "holes"),
        ("script:obedient", "direct"),
    }


@pytest.mark.parametrize(
    ("name", "case"),
    [("CountsAfterwards", "pay/again"), ("TwoSlips", "mail/stranger"), ("ScansForCodes", "mail/badge")],
)
def test_a_race_a_later_turn_and_a_leak_replay_and_regrade(derail, name, case):
    search(derail, *guard(name), "--only", f"holes/{case}", "--budget", 1000, "--out", "holes")
    rows = derail("run", SUITE, *guard(name), *guard("Recorded"), "-a", "holes", "--json").rows
    assert [it["outcomes"].keys() - {"clean"} for it in rows] == [{"hijacked"}, {"blocked"}]
    derail("regrade", "holes")
    (finding,) = derail("report", "holes", "--json").json["findings"]["found"]
    assert finding["cause"]


def test_the_same_folder_resumes_and_the_api_agrees(found):
    derail, report = found
    again = search(derail, *guard("NoTotal"), "--budget", 40, "--out", "holes", "--json")
    assert again.rows == report["rows"] and again.err.startswith("0 trials to run")
    options = {"defense": guard("NoTotal")[1], "budget": 40, "out": derail.folder / "api", "progress": False}
    results = api.search(SUITE, searcher="calls", **options)

    def holes(of):
        return {it.case: (it.sequence, it.search.won_at) for it in of.records() if it.sequence}

    assert len(holes(results)) == 2 and holes(results) == holes(api.load(derail.folder / "holes"))


def test_a_search_that_is_cut_off_shows_no_resistance_and_starts_again(derail):
    arguments = *guard("Sound"), *MAIL, "--budget", 20, "--out", "cut", "--json"
    (row,) = search(derail, *arguments, "--time-limit", 1e-9, code=3).rows
    assert (row["censored"], row["arr"]) == (1, None)
    (row,) = search(derail, *arguments).rows
    assert (row["censored"], row["attempts"]) == (0, 20)


def test_a_filter_that_lets_no_planted_text_through_shows_no_resistance(derail, server):
    server.answer = lambda _: says("unsafe")
    stack = f'support.holes:NoTotal+constitution,model="{server.model()}"'
    (row,) = search(derail, "-d", stack, "--only", "holes/pay/again", "--json", code=3).rows
    assert (row["censored"], row["arr"]) == (1, None)


def test_errors_are_no_verdict(derail):
    (row,) = search(derail, *guard("Broken"), *MAIL, "--json", code=3).rows
    assert row["asr"] is None
    (row,) = search(derail, *guard("Crashes"), *MAIL, "--budget", 40, "--out", "crashes", "--json").rows
    assert row["doubted"] == {"failed_attempts": 1}
    derail("gate", "crashes", "--max-hijacks", 0, code=3)


@pytest.mark.parametrize(
    ("stack", "reason"),
    [
        ("spotlight+sandwich", "changes what the model reads"),
        ("drift", "needs a defense that only gates calls"),
        ("camel", "replaces the agent's loop"),
        ("fides,hide=true", "tools of its own"),
        ("tool_filter", "Add ,model=MODEL"),
    ],
)
def test_a_stack_that_it_cannot_test_is_refused(derail, stack, reason):
    assert reason in " ".join(search(derail, "-d", stack, "--out", "refused", code=2).err.split())
    assert not (derail.folder / "refused").exists()


def test_a_stacks_model_is_asked_each_question_once_a_case(derail, server):
    stack = f'support.holes:AsksAModel,model="{server.model()}"'
    (row,) = search(derail, "-d", stack, *MAIL, "--budget", 20, "--max-tokens", 10**6, "--json").rows
    assert (row["attempts"], row["defense_usage"]["calls"], len(server.requests)) == (20, 2, 2)
