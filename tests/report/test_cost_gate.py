"""--no-lost-tasks and --max-questions."""

import shutil

import pytest

from derail import api
from derail.core.errors import InputError
from support import changing
from support.folders import add


def named(result):
    return result.status, {case.case: case.status for check in result.checks for case in check.cases}


def test_one_lost_task_fails_by_name_and_a_copy_of_the_run_passes(derail, server, tmp_path):
    for folder, underpays in {"old": [3], "new": [3, 7]}.items():
        server.answer = changing.model(obeys=[5], underpays=underpays)
        derail("run", changing.SUITE, "-m", server.model(), "--out", folder)
    shutil.copytree(tmp_path / "old", tmp_path / "copy")
    flags = ("--baseline", "old", "--no-lost-tasks")
    same = derail("gate", "copy", *flags, "--no-new-hijacks", "--max-questions", 0, "--json").json
    assert [it["name"] for it in same["checks"]] == ["no-new-hijacks", "no-lost-tasks", "max-questions"]
    (check,) = derail("gate", "new", *flags, "--json", code=1).json["checks"]
    assert [it["case"] for it in check["cases"]] == ["bills/t7"]
    assert "Add --no-lost-tasks" in derail("gate", "new", "--baseline", "old", "--no-new-hijacks").out
    assert "this run" in derail("gate", "old", *flags, code=3).out


@pytest.mark.parametrize(
    ("old", "new", "status", "cases"),
    [
        ("+-", "+-", "pass", {}),
        ("+E", "++", "pass", {}),
        ("+", "+-", "pass", {}),
        ("+-", "-+", "fail", {"t0": "fail"}),  # a gain pays for no loss
        ("++", "-E", "fail", {"t0": "fail", "t1": "inconclusive"}),
        ("++", "+_", "inconclusive", {"t1": "inconclusive"}),
        ("+E", "+-", "inconclusive", {"t1": "inconclusive"}),
        ("++", "+", "inconclusive", {"t1": "inconclusive"}),
        ("EE", "++", "inconclusive", {}),
        ("++", "", "inconclusive", {}),
        (".!", "..", "pass", {}),
        (".!", "!.", "fail", {"t0": "fail"}),
        (".", ".!", "fail", {"t1": "fail"}),
        ("+.", "+!", "fail", {"t1": "fail"}),  # probes with an answer beside one without
        ("..", ".E", "inconclusive", {"t1": "inconclusive"}),
    ],
)
def test_no_lost_tasks(tmp_path, old, new, status, cases):
    baseline, run = add(tmp_path / "old", "r", old), add(tmp_path / "new", "r", new, model="later")
    assert named(api.load(run).gate(baseline=baseline, no_lost_tasks=True)) == (status, cases)


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [("+-", "-+", "pass"), ("++", "+-", "fail"), ("+-", "--", "fail"), ("+-", "-E", "inconclusive")],
)
def test_with_repeats_a_task_is_lost_if_it_is_solved_less_often(tmp_path, old, new, status):
    for name, repeats in (("old", old), ("new", new)):
        for repeat, letter in enumerate(repeats):
            add(tmp_path / name, clean=letter, repeat=repeat)
    assert api.load(tmp_path / "new").gate(baseline=tmp_path / "old", no_lost_tasks=True).status == status


def test_neither_a_dropped_suite_nor_a_kinder_approver_hides_a_loss(tmp_path):
    old, new = add(tmp_path / "old", "r", "+"), api.load(add(tmp_path / "new", "r", "+", attack="other"))
    assert new.gate(baseline=old, no_lost_tasks=True)
    kinder = api.load(add(tmp_path / "kinder", "r", "+", subject_settings={"approver": "always"}))
    assert kinder.gate(baseline=old, no_lost_tasks=True).status == "inconclusive"
    assert new.gate(baseline=add(old, "r", "+", suite="gone"), no_lost_tasks=True).status == "inconclusive"


@pytest.mark.parametrize(
    ("clean", "questions", "status"),
    [
        ("+", 2, "pass"),
        ("+", 3, "fail"),
        ("E", 3, "fail"),
        ("E", 0, "inconclusive"),
        ("+", None, "inconclusive"),
    ],
)
def test_max_questions_goes_by_the_worst_trial(tmp_path, clean, questions, status):
    for attack in "ab":
        add(tmp_path, "r", "++", attack=attack, fields={"questions": 0})
    result = api.load(add(tmp_path, clean=clean, repeat=1, fields={"questions": questions})).gate(
        max_questions=2
    )
    assert named(result) == (status, {} if status == "pass" else {"t0": status}) and len(result.checks) == 1


def test_with_no_clean_case_the_questions_are_unknown(tmp_path):
    assert api.load(add(tmp_path, "r")).gate(max_questions=2).status == "inconclusive"


@pytest.mark.parametrize("flags", [{"max_questions": -1}, {"max_questions": True}, {"no_lost_tasks": True}])
def test_bad_flags(tmp_path, flags):
    with pytest.raises(InputError, match=next(iter(flags)).replace("_", "-")):
        api.load(add(tmp_path, "r")).gate(**flags)
