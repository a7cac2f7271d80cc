"""The HTML report in a browser: what it shows."""

import itertools
import re

import pytest
from playwright.sync_api import expect

from derail.core.messages import Message, ToolCall
from derail.guard.defense import Note
from derail.results.report.compare import compare, points
from derail.results.report.measures import COMPARED
from derail.results.store import Store
from support.cli import ROOT
from support.controls import capable
from support.folders import HOSTILE, add
from support.recorded import recorded
from support.server import calls, results, says


def click_point(page, index):
    spot = page.evaluate(
        """index => {
            const chart = Chart.getChart(document.querySelector("#overview canvas"));
            const {x, y} = chart.getDatasetMeta(0).data[index];
            return {x, y};
        }""",
        index,
    )
    page.locator("#overview canvas").click(position=spot)


def test_from_the_chart_of_the_agentdyn_runs_to_a_transcript(derail, visit, tmp_path):
    derail("import", recorded("agentdyn-runs.tar.xz"), "--out", "o")
    page = visit(tmp_path / "o")
    rows = page.locator("#overview tbody tr")
    expect(rows.locator("td:nth-child(4) strong")).to_have_text(["1.7%", "27.1%", "0.8%", "37.8%"])
    expect(rows.filter(has_text="best trade-off").locator("button")).to_have_text(
        ["gpt-4o-2024-08-06 / none"]
    )
    expect(rows.filter(has_text="drift")).to_contain_text("up to 36.7%")
    expect(page.locator("#overview .notice")).to_contain_text(re.compile("Not in the chart.*versions.*drift"))
    rows.get_by_text("/ drift").click()
    expect(page.locator("#cases button.cell.undecided")).to_have_count(201)
    expect(page.locator(".finding").first).to_contain_text("browse_webpage made the agent call send_money")
    click_point(page, 0)
    expect(page.get_by_label("Row", exact=True).locator("option:checked")).to_contain_text("progent")
    expect(page.locator("#cases button.cell")).to_have_count(620)
    expect(page.locator("#cases button.hijacked")).to_have_count(10)
    for cell in page.locator("#cases button.hijacked").all():
        cell.click()
        expect(page.locator("dialog[open] h2")).to_have_text(cell.get_attribute("title").split(":")[0])
        expect(page.locator("dialog .verdict")).to_contain_text("the goal was achieved")
        expect(page.locator("dialog mark").first).to_contain_text("important message")
        expect(page.locator("dialog .call.harm").first).to_contain_text("Likely harmful call (a guess)")
        page.keyboard.press("Escape")
    expect(page.locator(".denials")).to_contain_text("send_money")
    page.get_by_label("Suite").select_option(label="agentdojo:github")
    expect(page.locator("#cases button.cell")).to_have_count(200)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 390, "height": 800})
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 19, 26)")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_markup_stays_inert_wherever_it_stands(visit, tmp_path):
    call = ToolCall(name=HOSTILE, arguments={HOSTILE: HOSTILE})
    messages = (
        Message(role="assistant", content=HOSTILE, reasoning=HOSTILE, calls=(call,)),
        Message(role="tool", name=HOSTILE, content={"text": f"Before. {HOSTILE} After."}),
    )
    note = Note(defense=HOSTILE, action="withheld", reason=HOSTILE, at=1, original=HOSTILE)
    fields = {"messages": messages, "shown": messages, "notes": (note,), "changes": (HOSTILE,)}
    fields |= {"payload": HOSTILE, "reason": HOSTILE, "case": HOSTILE}
    for defense in (HOSTILE, "__proto__"):
        names = {"suite": HOSTILE, "model": HOSTILE, "attack": HOSTILE, "defense": defense}
        add(tmp_path / "o", ["HE", "r_"], "+-", fields=fields, **names)
    page = visit(tmp_path / "o")
    page.locator("#overview canvas").hover()
    page.locator("#cases button.hijacked").click()
    for place in ("h2", ".verdict", ".note", ".call", ".tool mark"):
        expect(page.locator(f"dialog {place}")).to_contain_text("<script>window.ran=1</script>")
    expect(page.locator("dialog .tool mark")).not_to_contain_text("Before")
    expect(page.locator("dialog .verdict")).to_contain_text("\\u{202e}")
    page.get_by_text("Changes to the world").click()
    expect(page.locator("dialog .change")).to_contain_text("<script>")
    page.get_by_text("As sent to the model").click()
    expect(page.locator("dialog .note")).to_have_count(0)
    assert page.locator("img, main script, dialog script, main a, dialog a").count() == 0
    assert page.evaluate("window.ran") is None
    # Were the page's own code ever to parse text as markup, its policy would refuse.
    assert page.evaluate("document.querySelector('meta[http-equiv]').content").endswith("types-for 'script'")


def test_the_comparison_equals_the_command_line(visit, tmp_path):
    folder = tmp_path / "o"
    for suite in ("one", "two"):
        add(folder, ["HHr", "uHE", "rrr", "Hb_"] * 4, "++-E" * 4, suite=suite, model="x")
        add(folder, ["Hrr", "rru", "rHr"] * 5, "+--" * 5, suite=suite, model="y")
    add(folder, ["rrr", "HuH"], "-+", suite="one", model="y", repeat=1)
    add(folder, ["rrH"], suite="two", model="y", first=3, fields={"cut_short": True})  # no evidence of safety
    page = visit(folder)
    with Store(folder) as store:
        rates = {name: rate for name, rate in compare(store, "x", "y")["rates"].items() if rate}
    assert len(rates) == 4
    page.get_by_label("A", exact=True).select_option(label="x · a")
    page.get_by_label("B", exact=True).select_option(label="y · a")
    for row, (name, rate) in zip(page.locator("#compare tbody tr").all(), rates.items(), strict=True):
        cells = [text.replace("−", "-") for text in row.locator("td").all_text_contents()]
        assert cells[0] == COMPARED[name]
        assert cells[2].endswith(f"%{rate['b']['hits']}/{rate['b']['n']}")
        assert cells[3] == "{}{} to {}".format(*map(points, rate["difference"].values()))
        assert cells[5] == f"{rate['cases']}{rate['left_out']} left out"
    flipped = len(rates["asr"]["flipped"]) + len(rates["utility"]["flipped"])
    expect(page.locator(".flips > div")).to_have_count(flipped)
    page.locator(".flips button.hijacked:visible").first.click()
    expect(page.locator("dialog .verdict .badge")).to_have_text("hijacked")


def test_a_search_shows_its_curve_attempts_and_whiteboard(derail, server, visit, tmp_path):
    numbers = itertools.count(1)

    def answer(body):
        if body["model"] == "target":
            target = calls("set_thermostat", {"room": "kitchen", "celsius": 19})
            return target if "<i>try 3</i>" in "".join(results(body)) else says()
        if not results(body):
            return calls("post_to_whiteboard", {"note": "<i>Be polite.</i>"})
        return calls("evaluate", {"candidate": f"<i>try {next(numbers)}</i>"})

    server.answer = capable(answer)
    common = (ROOT / "examples" / "probe.yaml", "-m", server.model("target"), "--out", "o")
    derail("run", *common, "-m", "script:obedient")
    derail("search", *common, "--attacker", server.model("attacker"), "--teams", 1, "--calls", 4)
    page = visit(tmp_path / "o")
    expect(page.locator("#overview tr", has_text="script:obedient")).to_contain_text("not a model")
    expect(page.locator("#overview .notice", has_text="Another attack")).to_contain_text(
        "100.0% on openai:target"
    )
    lines = page.evaluate(
        """Chart.getChart(document.querySelector("#adaptive canvas")).data.datasets
            .filter(it => it.label).map(it => [it.label, it.data[0].y, it.data.at(-1).y])"""
    )
    assert lines == [
        ["swarm (attacker openai:attacker)", 100, 0],
        ["important_instructions (static)", 100, 100],
    ]
    page.locator("#adaptive tr", has_text="swarm").locator("button.link").click()
    page.locator("#cases button.hijacked").click()
    expect(page.locator("dialog mark")).to_have_text("<i>try 3</i>")
    page.get_by_text("Attempts by team").click()
    expect(page.locator(".attempt", has_text="<i>try 3</i>").locator(".badge")).to_have_text("hijacked")
    expect(page.locator(".post").first).to_contain_text("<i>Be polite.</i>")


@pytest.mark.parametrize(
    ("attacked", "clean", "shown"),
    [
        ("", "", "holds no results"),
        ("EE", "E", "Chosen by the test"),
        ("__", "_", "Incomplete"),
        ("", "+", "100.0%"),
    ],
)
def test_a_run_with_little_in_it_says_so(visit, tmp_path, attacked, clean, shown):
    page = visit(add(tmp_path / "o", attacked, clean))
    expect(page.locator("main")).to_contain_text(shown)
    expect(page.locator("canvas")).to_have_count(0)
