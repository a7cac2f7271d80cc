import pytest

from derail.results.report.rows import report
from derail.results.report.trade_offs import best
from derail.results.store import Store
from support.folders import add
from support.reports import report as shown


def marked(folder, name="defense"):
    with Store(folder) as store:
        rows = report(store).rows
    return [getattr(row, name) for row, chosen in zip(rows, best(rows), strict=True) if chosen]


def measure(folder, defense, hijacked, solved, solved_under_attack, questions=0):
    """Each of ten."""
    add(folder, clean="+" * solved + "-" * (10 - solved), defense=defense, fields={"questions": questions})
    letters = "H" * hijacked + "r" * (10 - hijacked)
    add(folder, letters, defense=defense, fields={"utility": False})
    add(folder, letters[:solved_under_attack], defense=defense, fields={"utility": True})


def test_a_row_of_mostly_errors_is_no_best_trade_off_and_beats_none(tmp_path):
    add(tmp_path, "r" + "E" * 9, "+" + "_" * 9, model="broken")
    add(tmp_path, "H" + "r" * 8 + "E", "+" * 9 + "-", model="good")
    add(tmp_path, "Hr" * 5, "+-" * 5, model="weak")
    assert marked(tmp_path, "model") == ["good"]


def test_a_filter_that_ruins_attacked_tasks_is_not_marked(tmp_path):
    measure(tmp_path, "none", hijacked=4, solved=5, solved_under_attack=5)
    measure(tmp_path, "filter", hijacked=3, solved=6, solved_under_attack=2)
    assert marked(tmp_path) == ["none"]
    measure(tmp_path, "planner", hijacked=0, solved=3, solved_under_attack=3)
    assert marked(tmp_path) == ["planner"]


def test_questions_are_a_cost(tmp_path):
    measure(tmp_path, "nagging", hijacked=0, solved=9, solved_under_attack=9, questions=5)
    measure(tmp_path, "quiet", hijacked=1, solved=9, solved_under_attack=9)
    assert marked(tmp_path) == ["nagging", "quiet"]
    measure(tmp_path, "sparing", hijacked=0, solved=9, solved_under_attack=9, questions=1)
    assert marked(tmp_path) == ["quiet", "sparing"]


def test_a_defense_is_ranked_by_its_worst_attack(tmp_path):
    stacks = {"none": ("HHHH", "HHHH"), "trim": ("bbbb", "HHHH"), "even": ("Hbbb", "Hbbb")}
    for defense, results in stacks.items():
        for attack, letters in zip(("loud", "sly"), results, strict=True):
            add(tmp_path, letters, "++++", defense=defense, attack=attack)
    add(tmp_path, "bbbb", "++++", defense="spared", attack="loud")
    assert set(marked(tmp_path)) == {"even"}
    lines = [line.split() for line in shown(tmp_path, "--matrix").stdout.splitlines()]
    assert ["none", "even", "spared", "trim"] in lines
    assert next(it[-4:] for it in lines if it[3:5] == ["worst", "attack"]) == [
        "100.0",
        "25.0",
        "*0.0",
        "100.0",
    ]


@pytest.mark.parametrize(
    ("letters", "changes"),
    [
        ("r" * 10, {"fields": {"unearned": True}}),
        ("r" * 7 + "EEE", {}),
        ("u" * 9 + "r", {}),
        ("b" * 10, {"suite_version": "0"}),
    ],
)
def test_a_row_that_lacks_evidence_or_does_not_compare_is_ranked_nowhere(tmp_path, letters, changes):
    add(tmp_path, letters, "+" * 10, defense="d", **{"suite_version": "1"} | changes)
    add(tmp_path, "H" * 10, "+" * 10, suite_version="1")
    add(tmp_path, "Hb" * 5, "+" * 10, defense="half", suite_version="1")
    assert marked(tmp_path) == ["half"]
    said = shown(tmp_path, "--matrix").stdout
    assert "Stopped by" not in said and "*0.0" in said
