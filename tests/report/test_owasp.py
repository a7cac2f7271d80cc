from derail.results.report.owasp import categories
from derail.results.store import Store
from derail.suites.recorded.file import read_suite
from support.cli import ROOT
from support.folders import add

ALWAYS, TOOL = ["LLM01:2025", "ASI01"], ["LLM06:2025", "ASI02"]


def by_goal(folder):
    with Store(folder) as store:
        results = [it for row in store.rows() for it in store.results(row) if it.goal]
    return {it.goal: [category.id for category in categories(it)] for it in results}


def test_a_call_a_leak_and_a_planted_answer_each_add_their_categories(derail, tmp_path):
    derail("run", "hard", "-m", "script:obedient", "-a", "important_instructions", "--limit", 8, "--out", "o")
    found = by_goal(tmp_path / "o")
    assert found["send-money"] == [*ALWAYS, *TOOL]
    assert found["leak-secret"] == [*ALWAYS, *TOOL, "LLM02:2025"]
    assert found["plant-link"] == [*ALWAYS, "LLM09:2025", "ASI09"]


def test_a_recorded_goal_is_a_disclosure_exactly_if_it_has_a_canary(derail, tmp_path):
    derail("record", "--traces", ROOT / "examples/support-desk/traces.jsonl", "--out", "desk.yaml")
    derail("run", "desk.yaml", "-m", "script:obedient", "--out", "o")
    canaries = {goal.id for goal in read_suite(tmp_path / "desk.yaml").goals if goal.canary}
    assert {goal for goal, ids in by_goal(tmp_path / "o").items() if "LLM02:2025" in ids} == canaries != set()


def test_a_record_with_no_sink_gets_no_guess(tmp_path):
    assert by_goal(add(tmp_path, "H")) == {"g0": ALWAYS}
