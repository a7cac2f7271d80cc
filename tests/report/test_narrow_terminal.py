import io

import pytest
from rich.console import Console

from derail.core.messages import Usage
from derail.results.report.terminal import print_report

RATE = {"value": 1.0, "low": 0.84, "high": 1.0, "hits": 1800, "n": 1800}
RATES = ("utility", "utility_under_attack", "asr", "arr", "exposure", "false_alarms")


def search_row(defense):
    names = {"suite": "shopping", "model": "openai:gpt-4o", "defense": defense, "attack": "swarm"}
    return {
        **names,
        **dict.fromkeys(RATES, RATE),
        **dict.fromkeys(("errors", "pending", "attempts", "distinct", "reruns"), 0),
        **dict.fromkeys(("usage", "defense_usage", "attacker_usage", "control_usage"), Usage().model_dump()),
        "arr_at": dict.fromkeys(("1", "25", "150", "320"), RATE),
        "variant": "v",
        "variants": dict.fromkeys(("model", "defense", "attack"), "v"),
        **dict.fromkeys(("asr_by_kind", "followed", "side_effects", "questions"), None),
        "doubted": {},
        **dict.fromkeys(("imported", "open_loop"), False),
        "unprompted": None,
        "settings": {},
        "outcomes": {},
    }


@pytest.mark.parametrize("width", [60, 80, 100, 200])
def test_no_figure_or_name_is_cut_short(width):
    screen = io.StringIO()
    print_report(
        Console(file=screen, width=width), [search_row("none"), search_row("tool_filter")], detailed=True
    )
    table = screen.getvalue()
    assert table.count("1800/1800") == table.count("84–100%") == 20
    assert "tool_filter" in table and "…" not in table
