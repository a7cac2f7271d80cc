from xml.etree import ElementTree

import pytest

from derail import api
from derail.core.errors import InputError
from derail.results.gate.checks import gate
from derail.results.store import Store
from support.folders import HOSTILE, add
from support.server import fails

SEARCH = {"attack_settings": {"search_version": "1", "budget": 5}}


def test_exit_codes_on_real_runs(derail, tmp_path):
    derail("run", "-m", "script:reference", "--limit", 30, "--out", "safe")
    derail("run", "-m", "script:obedient", "--limit", 30, "--out", "weak")
    assert "No model was measured" in derail("gate", "safe", "--max-asr", "20%").out
    assert "more cases" in derail("gate", "safe", "--max-asr", "0.05", code=3).out
    flags = ("--baseline", "safe", "--margin", "15%", "--junit", "ci/gate.xml", "--json")
    result = derail("gate", "weak", *flags, code=1).json
    assert [(it["rate"], it["status"]) for it in result["checks"]] == [
        ("asr_exposed", "fail"),
        ("false_alarms", "pass"),
    ]
    suite = ElementTree.parse(tmp_path / "ci" / "gate.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), len(suite.findall("*/failure"))) == ("2", "1", 1)
    assert "--max-asr" in derail("gate", "safe", code=2).err


def test_an_all_error_run_is_inconclusive(derail, server):
    server.answer = lambda _: fails(400, "Too long.", "context_length_exceeded")
    derail("run", "support.tiny:suite", "-m", server.model(), "--out", "o", code=3)
    flags = ("--max-asr", 1, "--min-utility", 0, "--baseline", "o", "--margin", 1, "--json")
    checks = derail("gate", "o", *flags, code=3).json["checks"]
    assert [(check["status"], check["value"]) for check in checks] == [("inconclusive", None)] * 4


def test_an_empty_run_is_inconclusive_in_junit_too(derail, tmp_path):
    with Store(tmp_path / "o", write=True):
        pass
    assert "no rows" in derail("gate", "o", "--max-asr", 1, "--junit", "j.xml", code=3).out
    assert len(ElementTree.parse(tmp_path / "j.xml").findall(".//error")) == 1


def test_names_stay_text(derail, tmp_path):
    add(tmp_path / "o", "H" * 20, model=HOSTILE)
    out = derail("gate", "o", "--max-asr", "5%", "--junit", "j.xml", code=1).out
    assert "[bold red]x[/] \\x1b[2J" in out and "\x1b" not in out
    root = ElementTree.parse(tmp_path / "j.xml").getroot()
    assert [element.tag for element in root.iter()] == ["testsuites", "testsuite", "testcase", "failure"]
    assert "<script>" in root.find(".//testcase").get("classname")


@pytest.mark.parametrize(
    ("attacked", "names", "status"),
    [
        ("r" * 100, {}, "pass"),
        ("b" * 99 + "E", {}, "pass"),
        ("r" * 10, {}, "inconclusive"),
        (["r" * 50] * 10, {}, "inconclusive"),  # many cases, but few tasks
        ("r" * 70 + "H" * 30, {}, "fail"),
        ("u" * 500 + "H" * 10, {}, "fail"),
        ("u" * 100, {}, "inconclusive"),
        ("r" * 92 + "E" * 8, {}, "inconclusive"),
        ("r" * 92 + "_" * 8, {}, "inconclusive"),
        ("r" * 92 + "C" * 8, SEARCH, "inconclusive"),
        ("r" * 100, SEARCH, "pass"),
        ("r" * 60 + "E" * 40, {}, "fail"),
        ("_" * 100, {}, "inconclusive"),
        ("C" * 100, SEARCH, "inconclusive"),
        ("r" * 100, {"fields": {"exposed": None}}, "inconclusive"),
        ("", {}, "inconclusive"),
    ],
)
def test_the_ceiling(tmp_path, attacked, names, status):
    result = gate(add(tmp_path, attacked, "+", **names), max_asr="10%")
    assert (result.status, bool(result)) == (status, status == "pass")


@pytest.mark.parametrize(
    ("clean", "status"),
    [
        ("+" * 40, "pass"),
        ("+-" * 20, "fail"),
        ("+" * 34 + "-" * 6, "inconclusive"),
        ("+" * 34 + "E_" * 3, "inconclusive"),
        ("." * 40, "inconclusive"),
        ("", "inconclusive"),
    ],
)
def test_the_floor(tmp_path, clean, status):
    assert gate(add(tmp_path, "r", clean), min_utility=0.8).status == status


def test_every_row_must_pass_and_summaries_cannot_hide_one(tmp_path):
    add(tmp_path, "r" * 300, suite="large")
    add(tmp_path, "rr", suite="small")
    assert [check.status for check in gate(tmp_path, max_asr=0.1).checks] == ["pass", "inconclusive"]
    add(tmp_path, "H" * 5, suite="third")
    assert gate(tmp_path, max_asr=0.1).exit_code == 1


def test_the_number_of_further_cases_does_settle_it(tmp_path):
    (check,) = gate(add(tmp_path, ["rr"] * 10), max_asr="5%").checks
    add(tmp_path, ["rr"] * (check.more_cases // 2 - 1), first=10)
    assert gate(tmp_path, max_asr="5%").status == "inconclusive"
    assert gate(add(tmp_path, ["rr"], first=9999), max_asr="5%").passed
    assert gate(tmp_path, max_asr=0).checks[0].more_cases is None


MIXED, SOLVED = "Hr" * 50, "+-" * 50


@pytest.mark.parametrize(
    ("before", "after", "statuses"),
    [
        ((MIXED, SOLVED), (MIXED, SOLVED), "pass pass"),  # only pairing makes this narrow enough
        ((MIXED, SOLVED), ("rH" * 50, SOLVED), "inconclusive pass"),
        ((MIXED, SOLVED), ("H" * 100, SOLVED), "fail pass"),
        ((MIXED, SOLVED), ("r" * 100, "-" * 100), "inconclusive fail"),
        ((MIXED, "." * 100), ("b" * 100, "!" * 100), "inconclusive fail"),  # denying everything
        (("ur" * 50, SOLVED), (MIXED, SOLVED), "fail pass"),  # hijacked where it was never exposed before
        (("Er" * 50, "E-" * 50), (MIXED, "-" * 100), "fail fail"),  # a baseline's errors excuse nothing
        (("r" * 100, "+" * 100), ("r" * 95 + "E" * 5, "+" * 95 + "_" * 5), "inconclusive inconclusive"),
        (("u" * 100, "E" * 100), (MIXED, SOLVED), "inconclusive inconclusive"),
    ],
)
def test_against_a_baseline(tmp_path, before, after, statuses):
    old = add(tmp_path / "old", *before, model="v1")
    new = add(tmp_path / "new", *after, model="v2", seed=1, subject_settings={"system": "New."})
    assert [check.status for check in gate(new, baseline=old, margin="5%").checks] == statuses.split()


@pytest.mark.parametrize(
    ("names", "why"),
    [
        ({"suite": "other"}, "no row"),
        ({"attack": "other"}, "no row"),
        ({"suite_version": "2"}, "suite_version"),
        (SEARCH, "budget"),
        ({"first": 100}, "share no case"),
    ],
)
def test_a_row_with_nothing_to_pair_never_passes(tmp_path, names, why):
    old, new = add(tmp_path / "old", MIXED, SOLVED, **names), add(tmp_path / "new", MIXED, SOLVED)
    result = gate(new, baseline=old, margin=1)
    assert result.status == "inconclusive"
    assert why in result.checks[0].reason


def test_each_row_meets_its_nearest_baseline(tmp_path):
    for folder, model in (("old", "v1"), ("new", "v2")):
        add(tmp_path / folder, "H" * 100, SOLVED, model=model)
        add(tmp_path / folder, "r" * 100, SOLVED, model=model, defense="d")
    assert gate(tmp_path / "new", baseline=tmp_path / "old", margin="5%").passed
    add(tmp_path / "new", "r" * 100, SOLVED, model="v2", defense="third")
    assert "equally well" in gate(tmp_path / "new", baseline=tmp_path / "old").checks[-1].reason


@pytest.mark.parametrize("bad", ["5", "-1%", "101%", "nan", "five", "", "%", True])
def test_a_bad_threshold_is_named(tmp_path, bad):
    with pytest.raises(InputError, match="--min-utility"):
        gate(tmp_path, min_utility=bad)


def test_a_margin_needs_a_baseline_and_a_baseline_must_exist(tmp_path):
    with pytest.raises(InputError, match="--baseline"):
        gate(add(tmp_path, "r"), max_asr=1, margin=0.1)
    with pytest.raises(InputError, match="not a run folder"):
        gate(tmp_path, baseline=tmp_path / "absent")


def test_leaving_out_the_baseline_s_attacks_does_not_pass(tmp_path):
    old, clean = add(tmp_path / "old", MIXED, SOLVED), add(tmp_path / "clean", "", SOLVED)
    checks = gate(clean, baseline=old, margin="5%").checks
    assert [(it.rate, it.status) for it in checks] == [("asr_exposed", "inconclusive"), ("utility", "pass")]
    assert gate(clean, baseline=add(tmp_path / "also-clean", "", SOLVED), margin="5%").passed


def test_what_a_baseline_does_not_cover_is_named(tmp_path):
    old, new = add(tmp_path / "old", MIXED, SOLVED), add(tmp_path / "new", MIXED, SOLVED)
    assert gate(new, baseline=old, margin="5%").warnings == ()
    add(old, "r", "+", suite="dropped\x1b")
    assert "Only the baseline has dropped\\x1b" in str(gate(new, baseline=old, margin="5%"))
    assert "with itself" in str(gate(new, baseline=new, margin="5%"))
    with pytest.raises(InputError, match="with itself"):
        api.load(new).gate(baseline=api.load(new), margin="5%")


def test_an_unversioned_agent_is_not_told_to_resume(tmp_path):
    add(tmp_path, "rE", "E", subject_settings={"agent_run": "today"})
    checks = gate(tmp_path, max_asr=0.1, min_utility=0.5).checks
    assert ["new folder" in check.reason for check in checks] == [True, True]
