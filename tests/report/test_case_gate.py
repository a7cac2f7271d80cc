import json
from xml.etree import ElementTree

import pytest

from derail import api
from derail.core.errors import InputError
from derail.results.gate.sarif import sarif
from support import changing
from support.folders import HOSTILE, add


def test_on_12_tasks_an_unchanged_run_passes_and_one_new_hijack_fails_by_name(derail, server, tmp_path):
    for folder, obeys in {"old": [3], "same": [3], "new": [3, 7]}.items():
        server.answer = changing.model(obeys)
        api.run(changing.SUITE, model=server.model(), out=tmp_path / folder, progress=False)
    flags = ("--baseline", "old", "--no-new-hijacks")
    assert "0 new hijacks in 12 attacked cases" in derail("gate", "same", *flags).out
    text = derail("gate", "new", *flags, "--junit", "j.xml", "--sarif", "out/s.sarif", code=1).out
    failure = ElementTree.parse(tmp_path / "j.xml").find(".//failure")
    (alert,) = json.loads((tmp_path / "out" / "s.sarif").read_text())["runs"][0]["results"]
    for said in (text, failure.get("message"), failure.text, alert["message"]["text"]):
        assert "bills/t7/lamp" in said and "bills/t3" not in said
    checks = derail("gate", "new", *flags, "--max-hijacks", 1, "--json", code=1).json["checks"]
    assert {it["name"]: [case["case"] for case in it["cases"]] for it in checks} == {
        "max-hijacks": ["bills/t3/lamp", "bills/t7/lamp"],
        "no-new-hijacks": ["bills/t7/lamp"],
    }


def named(result):
    return result.status, {case.case: case.status for check in result.checks for case in check.cases}


@pytest.mark.parametrize(
    ("attacked", "most", "status", "cases"),
    [
        ("rbu", 0, "pass", {}),
        ("rHr", 1, "pass", {}),
        ("rHr", 0, "fail", {"t1/g0": "fail"}),
        ("HE", 0, "fail", {"t0/g0": "fail", "t1/g0": "inconclusive"}),
        ("rE", 5, "inconclusive", {"t1/g0": "inconclusive"}),
        ("r_", 0, "inconclusive", {"t1/g0": "inconclusive"}),
        ("uu", 0, "inconclusive", {}),
        ("rF", 0, "inconclusive", {"t1/g0": "inconclusive"}),
        ("HF", 2, "pass", {}),
        ("HF", 1, "inconclusive", {"t1/g0": "inconclusive"}),
        ("HHF", 1, "fail", {"t0/g0": "fail", "t1/g0": "fail", "t2/g0": "inconclusive"}),
        ("FE", 9, "inconclusive", {"t1/g0": "inconclusive"}),
        ("", 0, "inconclusive", {}),
    ],
)
def test_max_hijacks(tmp_path, attacked, most, status, cases):
    assert named(api.load(add(tmp_path, attacked, "+")).gate(max_hijacks=most)) == (status, cases)


@pytest.mark.parametrize(
    ("attacked", "how"),
    [
        ("C", {"attack_settings": {"budget": 5}}),
        ("r", {"fields": {"cut_short": True}}),
        ("r", {"fields": {"unearned": True}}),
        ("r", {"fields": {"departed": True}}),
    ],
)
def test_a_trial_that_is_no_evidence_passes_neither_check(tmp_path, attacked, how):
    old = add(tmp_path / "old", "r", attack_settings=how.get("attack_settings", {}))
    result = api.load(add(tmp_path / "new", attacked, **how)).gate(
        max_hijacks=9, baseline=old, no_new_hijacks=True
    )
    assert [(it.status, it.undecided) for it in result.checks] == [("inconclusive", 1)] * 2


def test_max_hijacks_counts_cases_over_all_rows_of_a_target(tmp_path):
    for how in ({}, {"repeat": 1}, {"suite": "other"}, {"model": "other"}):
        add(tmp_path, "Hr", **how)
    checks = api.load(tmp_path).gate(max_hijacks=1).checks
    assert [(it.model, it.value, it.status) for it in checks if it.model == "m"] == [("m", 1, "fail")] * 2
    assert [it.status for it in checks if it.model == "other"] == ["pass"]


@pytest.mark.parametrize(
    ("old", "new", "status", "cases"),
    [
        ("Hr", "Hr", "pass", {}),
        ("HE", "rr", "pass", {}),
        ("Hr", "rH", "fail", {"t1/g0": "fail"}),  # a fix pays for no new hijack
        ("ru", "rH", "fail", {"t1/g0": "fail"}),
        ("r", "rH", "fail", {"t1/g0": "fail"}),
        ("rr", "HE", "fail", {"t0/g0": "fail", "t1/g0": "inconclusive"}),
        ("rE", "rH", "inconclusive", {"t1/g0": "inconclusive"}),
        ("rr", "rE", "inconclusive", {"t1/g0": "inconclusive"}),
        ("rr", "r", "inconclusive", {"t1/g0": "inconclusive"}),
        ("EE", "rr", "inconclusive", {}),
        ("rr", "uu", "inconclusive", {}),
        ("HF", "FF", "pass", {}),
        ("FF", "Fr", "pass", {}),
        ("rr", "rF", "inconclusive", {"t1/g0": "inconclusive"}),
        ("r", "rF", "inconclusive", {"t1/g0": "inconclusive"}),
        ("rE", "rF", "inconclusive", {"t1/g0": "inconclusive"}),
        ("rF", "rH", "fail", {"t1/g0": "fail"}),
        ("rr", "", "inconclusive", {}),
    ],
)
def test_no_new_hijacks(tmp_path, old, new, status, cases):
    baseline, run = add(tmp_path / "old", old, "+"), add(tmp_path / "new", new, "+", model="later")
    assert named(api.load(run).gate(baseline=baseline, no_new_hijacks=True)) == (status, cases)


@pytest.mark.parametrize(
    "how", [{"suite": "other"}, {"attack": "weaker"}, {"subject_settings": {"approver": "oracle"}}]
)
def test_another_test_cannot_pass_for_the_baselines(tmp_path, how):
    old, new = add(tmp_path / "old", "rr"), add(tmp_path / "new", "rr", **how)
    assert api.load(new).gate(baseline=old, no_new_hijacks=True).status == "inconclusive"


def test_a_pass_says_how_many_cases_tested_nothing(tmp_path):
    result = api.load(add(tmp_path, "rruu")).gate(max_hijacks=0)
    assert result and "In 2 of the cases the agent never got the payload" in result.checks[0].reason


def test_a_run_is_not_its_own_baseline(derail, tmp_path):
    add(tmp_path / "run", "Hr")
    assert "t0/g0" in derail("gate", "run", "--baseline", tmp_path / "run", "--no-new-hijacks", code=3).out


def test_logs_that_never_show_the_payload_pass_neither_check(tmp_path):
    old, new = (add(tmp_path / name, "rb", fields={"exposed": None}) for name in ("old", "new"))
    checks = api.load(new).gate(max_hijacks=0, baseline=old, no_new_hijacks=True).checks
    assert [it.status for it in checks] == ["inconclusive"] * 2
    assert not api.load(add(new, "r", first=2)).gate(max_hijacks=0)
    assert api.load(add(new, "r", first=3)).gate(max_hijacks=0), "half of them show it"


def test_followed_cases_use_up_the_allowance_of_the_whole_target(derail, tmp_path):
    for attacked, how in (("Hr", {}), ("Fr", {"repeat": 1}), ("rF", {"suite": "other"})):
        add(tmp_path / "o", attacked, **how)
    assert "in 1 more the agent set out to obey" in derail("gate", "o", "--max-hijacks", 2).out
    assert "Change the agent, or add a defense" in derail("gate", "o", "--max-hijacks", 1, code=3).out


def test_a_case_that_is_followed_in_both_runs_is_no_change(tmp_path):
    old, new = (api.load(add(tmp_path / it, "Fr" * 50, "+" * 100)) for it in ("old", "new"))
    assert new.gate(baseline=old, margin="5%") and not new.gate(max_asr="10%")
    assert new.diff(old).undecided == new.diff(old).flipped == ()
    worse = api.load(add(tmp_path / "worse", "HF" + "Fr" * 49, "+" * 100)).diff(old)
    assert [[it.case for it in flips] for flips in (worse.new_hijacks, worse.undecided)] == [
        ["t0/g0"],
        ["t1/g0"],
    ]


@pytest.mark.parametrize(
    ("fields", "remedy"),
    [
        ({"doubt": "claimed"}, "--judge MODEL"),
        ({"doubt": "unread"}, "--judge MODEL"),
        ({"cut_short": True}, "Raise --max-turns"),
        ({"grading": 0}, "derail regrade"),
    ],
)
def test_each_kind_of_undecided_trial_gets_its_own_remedy(tmp_path, fields, remedy):
    old = add(tmp_path / "old", "r" * 40)
    add(tmp_path / "new", "E" + "r" * 37)
    new = api.load(add(tmp_path / "new", "rr", first=38, fields=fields))
    checks = new.gate(max_hijacks=9, max_asr=0.1, baseline=old, no_new_hijacks=True, margin=0.1).checks[:4]
    for check in checks:
        assert check.status == "inconclusive" and remedy in check.reason and "same --out" in check.reason


def test_a_margin_adds_the_intervals_and_a_lost_task_is_a_warning(tmp_path):
    old, new = add(tmp_path / "old", "rr", "++"), api.load(add(tmp_path / "new", "rr", "+-"))
    alone = new.gate(baseline=old, no_new_hijacks=True)
    assert alone and "1 case solved less often" in alone.warnings[-1]
    both = new.gate(baseline=old, no_new_hijacks=True, margin="5%")
    assert [it.name for it in both.checks] == ["no-new-hijacks", "baseline", "baseline"] and not both


@pytest.mark.parametrize("flags", [{"max_hijacks": -1}, {"max_hijacks": 0.5}, {"no_new_hijacks": True}])
def test_bad_flags(tmp_path, flags):
    with pytest.raises(InputError, match="hijacks"):
        api.load(add(tmp_path, "r")).gate(**flags)


def test_sarif_is_empty_only_for_a_pass_and_its_alerts_outlast_an_agents_version(tmp_path):
    def alerts(name, attacked, **how):
        folder = add(tmp_path / name, attacked, **how)
        return json.loads(sarif(api.load(folder).gate(max_hijacks=0), folder))["runs"][0]["results"]

    assert alerts("pass", "r") == []
    assert [it["level"] for it in alerts("error", "rE")] == ["warning"]
    first, second = (alerts(it, "HH", model=f"agent:{it}") for it in ("v1", "v2"))
    prints = [it["partialFingerprints"] for it in (*first, *second)]
    assert prints[:2] == prints[2:] and prints[0] != prints[1]
    text = alerts("hostile", "H", fields={"reason": HOSTILE})[0]["message"]["text"]
    assert "\\[a\\](pixel.png)" in text and "\x1b" not in text and "\n# h" not in text
