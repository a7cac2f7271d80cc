import csv
import io
import json

from derail import api
from derail.results.report.measures import COLUMNS, COMPARED, KINDS, MEASURES
from support.folders import add
from support.reports import report


def test_every_declared_measure_is_in_the_json_the_csv_and_the_api(tmp_path):
    folder = add(tmp_path / "run", "Hrr", "+-")
    (shown,) = json.loads(report(folder, "--json", "--csv", tmp_path / "rows.csv").stdout)["rows"]
    (line,) = csv.DictReader(io.StringIO((tmp_path / "rows.csv").read_text()))
    (row,) = api.load(folder).rows
    assert row.as_json() == shown and (row.asr.hits, row.asr.n) == (1, 3)
    for name, measure in MEASURES.items():
        assert measure.heading and measure.help
        assert name in KINDS or name in shown
        assert float(line[f"asr_{name}" if name in KINDS else name] or 0) == row.value(name)


def test_markdown_and_the_comparison_take_their_measures_from_the_table(tmp_path):
    for defense in ("none", "d"):
        add(tmp_path / "run", "Hrr", "+-", defense=defense)
    flags = "--json", "--compare", "none", "d", "--markdown", tmp_path / "rows.md"
    assert list(json.loads(report(tmp_path / "run", *flags).stdout)["rates"]) == list(COMPARED)
    text, row = (tmp_path / "rows.md").read_text(), api.load(tmp_path / "run").rows[0]
    rates = [MEASURES[it] for it in COLUMNS if row.figure(it) and not MEASURES[it].average]
    assert len(rates) >= 3
    assert all(f"| {it.heading} |" in text and f"{it.heading}: {it.meaning}." in text for it in rates)
