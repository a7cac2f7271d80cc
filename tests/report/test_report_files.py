import csv
import io
import re

import pytest
from markdown_it import MarkdownIt

from derail.core.errors import InputError
from derail.results.report.html import page
from derail.results.report.markdown import as_markdown
from derail.results.report.rows import report
from derail.results.report.tables import as_csv, write
from derail.results.store import Store
from support.folders import HOSTILE, add


def rows_of(folder):
    with Store(folder) as store:
        return report(store).rows


def test_all_formats_at_once_agree_with_the_json(derail, tmp_path):
    add(tmp_path / "o", "HrruE", "+-", model="script:x")
    add(tmp_path / "o", "Hr", attack="swarm", attack_settings={"search_version": "1", "budget": 5})
    flags = ("--csv", "r.csv", "--markdown", "r.md", "--html", "new/r.html", "--json")
    rows = derail("report", "o", *flags).rows
    static, search = csv.DictReader(io.StringIO((tmp_path / "r.csv").read_text("utf-8")))
    assert [float(static[f"asr{part}"]) for part in ("", "_low", "_high", "_hits", "_n")] == list(
        rows[0]["asr"].values()
    )
    assert (static["errors"], static["arr_at_5"], search["arr_at_5"], search["utility"]) == (
        "1",
        "",
        "0.5",
        "",
    )
    markdown = (tmp_path / "r.md").read_text("utf-8")
    for expected in ("**25.0%** (1/4) ", "ARR@5", "No model was measured", "1 trial ended in an error"):
        assert expected in markdown
    assert "Permission is hereby granted" in (tmp_path / "new" / "r.html").read_text("utf-8")


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(1)", "\t=1", " =1", "a;=1", "a\n=1", "a\r=1"])
def test_no_cell_is_a_formula(tmp_path, name):
    text = as_csv(rows_of(add(tmp_path, "H", model=name)))
    for delimiter in ",;\t":
        cells = [cell for line in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in line]
        assert not any(cell.strip().startswith(tuple("=+-@")) for cell in cells)


def test_names_stay_text_in_markdown(tmp_path):
    text = as_markdown(rows_of(add(tmp_path, "HuE", model=HOSTILE, attack="``<b>x</b>`")))
    html = MarkdownIt("commonmark").enable("table").render(text)
    tags = set(re.findall(r"<([^ />]+)", html))
    assert tags == {"h2", "p", "table", "thead", "tbody", "tr", "th", "td", "code", "strong", "ul", "li"}
    assert "pixel.png" in html and "pixel.png" not in re.sub("<code>.*?</code>", "", html)
    assert "<strong>50.0%</strong>" in html and "\x1b" not in text


def test_the_page_holds_no_text_of_a_record_as_markup(tmp_path):
    with Store(add(tmp_path, "H", model=HOSTILE, fields={"reason": HOSTILE})) as store:
        text = page(store)
    assert "window.ran" not in text and "default-src 'none'" in text and "unsafe-" not in text


def test_an_empty_folder_has_every_format(tmp_path):
    with Store(tmp_path, write=True) as store:
        assert page(store).startswith("<!doctype html>")
    assert len(as_csv([]).splitlines()) == 1
    assert "no results" in as_markdown([])


def test_a_bad_path_is_named_and_the_store_is_never_overwritten(tmp_path):
    add(tmp_path, "H")
    for path in (tmp_path, tmp_path / "derail.db", tmp_path / "derail.db" / "r.csv"):
        with pytest.raises(InputError, match="Name another file"):
            write(path, "text")
    assert rows_of(tmp_path)
