import io

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from derail.results.report.markdown import as_markdown
from derail.results.report.rows import report
from derail.results.report.terminal import print_report
from derail.results.store import Store
from derail.trial.records import ImportedLog
from support.folders import HOSTILE, add

IMPORTED = {"log": ImportedLog()}


def rows_of(folder):
    with Store(folder) as store:
        return report(store).rows


def screen(folder, width=100, **options):
    text = io.StringIO()
    print_report(Console(file=text, width=width), rows_of(folder), **options)
    return text.getvalue().splitlines()


def test_a_cell_is_the_mean_of_the_suites_and_imported_names_come_apart(tmp_path):
    for run, small in {"gpt": "H", "gpt-mini": "r", "gpt-mini-tool_filter": "E"}.items():
        add(tmp_path, small + "r", "+", suite="small", model=run, fields=IMPORTED)
        add(tmp_path, "Hrrrrrrr", "+-", suite="large", model=run, fields=IMPORTED)
    add(tmp_path, "HH", "-", suite="large", model="own-drift")  # not imported, so its name is whole
    lines = [line.split() for line in screen(tmp_path, as_matrix=True)]
    assert lines[1] == ["none", "tool_filter"]
    at = lines.index(["Hijacked", "(ASR),", "%"])
    assert lines[at + 1 : at + 4] == [
        ["gpt", "31.2", "–"],
        ["gpt-mini", "6.2", "*6.2"],
        ["own-drift", "*100", "–"],
    ]
    assert "| `gpt` | **31.2%** (2/10; " in as_markdown(rows_of(tmp_path), as_matrix=True)
    stored = {(row.model, row.defense) for row in rows_of(tmp_path)}
    assert ("gpt-mini-tool_filter", "none") in stored


def test_a_whole_paper_fits_a_screen_unless_the_rows_are_asked_for(derail, tmp_path):
    for model in range(8):
        for defense in range(9):
            names = {"model": f"a-provider_a-model-of-2025-{model}", "defense": f"{defense}-a-long-defense"}
            add(tmp_path / "o", "HuE", "+", fields={"utility": True, "cut_short": True}, **names)
    lines = derail("report", "o", env={"COLUMNS": "80"}).out.splitlines()
    assert len(lines) <= 60 and max(map(len, lines)) <= 80
    assert sum(line.count("*50.0") for line in lines) == 72
    assert len(screen(tmp_path / "o", as_matrix=False)) > 72


@pytest.mark.parametrize("width", [40, 60, 200])
def test_no_cell_is_lost_to_namesakes_attacks_or_a_narrow_screen(tmp_path, width):
    for system in ("Be kind.", "Be brief."):
        for size in (1, 2, 3):
            for attack in "ab":
                names = {"defense": f"classifier,threshold={size}", "attack": attack}
                add(tmp_path, "Hrr", model=f"m{HOSTILE}", subject_settings={"system": system}, **names)
    text = "\n".join(screen(tmp_path, width, as_matrix=True))
    assert text.count("33.3") == 18 and "\x1b" not in text
    html = MarkdownIt("commonmark").enable("table").render(as_markdown(rows_of(tmp_path), as_matrix=True))
    assert html.count("<strong>33.3%") == 18 and "<img" not in html and "<a " not in html
