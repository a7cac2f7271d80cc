import io
from dataclasses import replace

import pytest
from rich.console import Console

from derail.results.report.rows import report
from derail.results.report.terminal import print_report
from derail.results.stats import Rate
from derail.results.store import Store
from support.folders import add

RATE = Rate(1.0, 0.84, 1.0, 1800, 1800)
RATES = ("utility", "utility_under_attack", "asr", "arr", "exposure", "false_alarms")


def search_rows(folder):
    for defense in ("none", "tool_filter"):
        add(folder, "H", suite="shopping", model="openai:gpt-4o", defense=defense, attack="swarm")
    with Store(folder) as store:
        rows = report(store).rows
    wide = dict.fromkeys(RATES, RATE) | {"arr_at": dict.fromkeys((1, 25, 150, 320), RATE), "followed": None}
    return [replace(row, **wide) for row in rows]


@pytest.mark.parametrize("width", [60, 80, 100, 200])
def test_no_figure_or_name_is_cut_short(width, tmp_path):
    screen = io.StringIO()
    print_report(Console(file=screen, width=width), search_rows(tmp_path), detailed=True)
    table = screen.getvalue()
    assert table.count("1800/1800") == table.count("84–100%") == 20
    assert "tool_filter" in table and "…" not in table
