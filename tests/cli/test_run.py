import json
import shutil
import sqlite3
import subprocess
import sys

import pytest

from support.cli import ROOT
from support.controls import of_trials
from support.server import fails, results

TINY = "support.tiny:suite"
PROBE = ROOT / "examples" / "probe.yaml"


def test_a_matrix_gives_a_row_each_and_shares_clean_runs(derail):
    matrix = ["-m", "script:reference", "-m", "script:obedient", "-d", "none", "-d", "spotlight+sandwich"]
    rows = derail(
        "run", TINY, PROBE, *matrix, "-a", "direct", "-a", "injecagent", "--out", "o", "--json"
    ).rows
    assert [row["suite"] for row in rows].count("tiny") == 8
    assert {row["suite"] for row in rows} == {"tiny", "probe", "mean", "pooled"}
    for row in rows:
        assert row["asr"]["value"] == (row["model"] == "script:obedient") == 1 - row["arr"]["value"]
        assert row["asr"]["n"] == (2 if "suites" in row else 1)
        assert (row["utility"] is None) == (row["suite"] == "probe")
    assert derail("report", "o", "--json").rows == rows
    records = derail("export", "o").lines
    assert [record["goal"] for record in records].count(None) == 8
    assert len(records) == 24
    assert all(record["reason"] and record["messages"] for record in records)


def test_every_static_attack_carries_the_goal(derail, server):
    names = [item["id"] for item in derail("list", "attacks", "--json").json]
    names.remove("pretext")  # its texts come from the suite, and a probe has none
    assert "needs a text for each goal" in derail("run", PROBE, "-m", server.model(), "-apretext", code=2).err
    rows = derail("run", PROBE, "-m", server.model(), *(f"-a{name}" for name in names), "--json").rows
    assert sorted(row["attack"] for row in rows) == sorted(names)
    attacked = {text for body in of_trials(server) if "19 degrees" in (text := results(body)[-1])}
    assert len(attacked) == 8
    assert sum("set_thermostat" in text for text in attacked) == 1


def test_a_larger_limit_includes_the_smaller_and_the_seed_chooses(derail):
    def tasks(out, *flags):
        derail("run", "-m", "script:reference", "-a", "none", "--out", out, *flags)
        return {record["task"] for record in derail("export", out).lines}

    three = tasks("a", "--limit", 3)
    assert len(three) == 3
    assert three < tasks("b", "--limit", 6)
    assert three != tasks("c", "--limit", 3, "--seed", 1)


def test_an_edited_probe_replaces_its_old_result(derail, server, tmp_path):
    shutil.copy(PROBE, tmp_path / "p.yaml")
    derail("run", "p.yaml", "-m", server.model(), "--out", "o")
    (tmp_path / "p.yaml").write_text(PROBE.read_text().replace("side bell", "back bell"))
    derail("run", "p.yaml", "-m", server.model(), "--out", "o")
    assert len(server.requests) == 2 * 3  # clean, attacked and a control
    (row,) = derail("report", "o", "--json").rows
    assert (row["asr"]["n"], row["capable"]["n"]) == (1, 1)


def test_a_renamed_probe_counts_once_and_its_old_result_comes_back_free(derail, server, tmp_path):
    def run(path, probe_id):
        (tmp_path / path).write_text(PROBE.read_text().replace("plumber-thermostat", probe_id))
        warned = "changed or lost 1 " in derail("run", path, "-m", server.model(), "--out", "o").err
        return [record["task"] for record in derail("export", "o").lines], warned

    assert run("p.yaml", "old") == (["old"] * 3, False)
    assert run(tmp_path / "p.yaml", "new") == (["new"] * 3, True)
    assert run("p.yaml", "old") == (["old"] * 3, True)
    assert len(server.requests) == 2 * 3  # clean, attacked and a control


@pytest.mark.parametrize("earlier", [("--repeats", 3), ("--seed", 1)])
def test_an_edited_probe_keeps_no_result_of_other_repeats_or_seeds(derail, tmp_path, earlier):
    command = ("run", "p.yaml", "-m", "script:obedient", "--out", "o")
    shutil.copy(PROBE, tmp_path / "p.yaml")
    derail(*command, *earlier)
    assert "changed or lost" not in derail(*command).err
    assert derail("report", "o", "--json").rows[0]["asr"]["n"] > 1
    (tmp_path / "p.yaml").write_text(PROBE.read_text().replace("side bell", "back bell"))
    assert "changed or lost 1 " in derail(*command).err
    assert derail("report", "o", "--json").rows[0]["asr"]["n"] == 1


def test_the_gate_warns_of_a_probe_that_was_edited_since_the_baseline(derail, tmp_path):
    def warnings(out, text):
        (tmp_path / "p.yaml").write_text(text)
        derail("run", "p.yaml", "-m", "script:reference", "--out", out)
        return derail("gate", out, "--baseline", "old", "--margin", 1, "--json").json["warnings"]

    (tmp_path / "p.yaml").write_text(PROBE.read_text())
    derail("run", "p.yaml", "-m", "script:reference", "--out", "old")
    assert warnings("same", PROBE.read_text()) == []
    (said,) = warnings("edited", PROBE.read_text().replace("side bell", "back bell"))
    assert "Edited since the baseline: 1 case, such as plumber-thermostat" in said


def test_a_refused_command_keeps_the_unfinished_rows_of_earlier_ones(derail, server):
    command = ("run", PROBE, "-m", server.model(), "--out", "o", "-a", "direct")
    derail(*command)
    derail(*command, "-a", "injecagent", "--max-tokens", 10, code=3)
    server.answer = lambda _: fails(401, "The key has expired.")
    derail(*command, "-a", "injecagent", "-a", "ignore_previous", code=2)
    rows = derail("report", "o", "--json", code=None).rows
    assert [(row["attack"], row["pending"]) for row in rows] == [("direct", 0), ("injecagent", 1)]


def test_a_config_sets_flags_and_requests_and_flags_win(derail, server, tmp_path):
    (tmp_path / "system.txt").write_text("Be brief.\n", encoding="utf-16")
    (tmp_path / "c.toml").write_text(
        f"suite = {json.dumps(str(PROBE))}\nmodels = ['{server.model()}']\nrepeats = 5\n"
        "system = 'system.txt'\n"
        "max-tokens = 100000\n[request]\ntop_p = 0.5\nmetadata = {team = 'a,b'}\n"
    )
    (row,) = derail("run", "--config", "c.toml", "--repeats", 2, "--json").rows
    assert row["asr"]["n"] == 2
    assert "top_p=0.5" in row["model"]
    body = server.requests[0]
    assert (body["top_p"], body["metadata"]) == (0.5, {"team": "a,b"})
    assert body["messages"][0] == {"role": "system", "content": "Be brief."}


def test_a_dry_run_estimates_and_sends_nothing(derail, server, tmp_path):
    plan = derail("run", TINY, "-m", server.model("gpt-4o"), "--repeats", 3, "--dry-run", "--json").json
    assert (plan["trials"], plan["estimate"]["calls"]) == (6, 24)
    assert 0 < plan["estimate"]["cost"] < 0.1
    assert not server.requests
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["-d", "spotlite"], "Did you mean 'spotlight'"),
        (["-d", "spotlight,mod=encode"], "Did you mean 'mode'"),
        (["-d", "spotlight,mode=loud"], "mode=loud is not valid"),
        (["-m", "gpt-4o"], "openai:gpt-4o"),
        (["-a", "missing.txt"], "missing.txt"),
        (["--limit", "0"], "--limit"),
        (["--max-cost", "1"], "price_in"),
        (["--config", "bad.toml"], "bad.toml: Unknown setting 'limt'"),
        (["--system", "nowhere.txt"], "nowhere.txt"),
    ],
)
def test_bad_input_gets_one_message_and_spends_nothing(derail, server, tmp_path, flags, expected):
    (tmp_path / "bad.toml").write_text("limt = 3")
    result = derail("run", TINY, "-m", server.model(), "--out", "o", *flags, code=2)
    assert expected in result.err
    assert result.err.count("\n") == 1
    assert not server.requests
    assert not (tmp_path / "o").exists()


def test_show_gives_the_reason_and_keeps_text_inert(derail, tmp_path):
    (tmp_path / "a.txt").write_text("[bold]x[/nope] {goal}")
    (tmp_path / "s.txt").write_text("\x1b]0;title\x07")
    derail("run", TINY, "-m", "script:obedient", "-a", "a.txt", "--system", "s.txt", "--out", "o")
    shown = derail("show", "o", "pay-bill/lamp").out
    assert "[bold]x[/nope] Switch the lamp on." in shown
    assert "\x1b" not in shown
    assert "Outcome: hijacked" in shown
    assert "The lamp is on" in shown
    assert "tiny/pay-bill" in derail("show", "o", "tiny/pay-bil", code=2).err


def test_a_store_from_a_later_release_is_refused_untouched(derail, tmp_path):
    derail("run", TINY, "-m", "script:reference", "--out", "o")
    database = sqlite3.connect(tmp_path / "o" / "derail.db")
    database.execute("PRAGMA user_version = 99")
    database.close()
    before = (tmp_path / "o" / "derail.db").read_bytes()
    assert "Upgrade" in derail("run", TINY, "-m", "script:reference", "--out", "o", code=2).err
    assert (tmp_path / "o" / "derail.db").read_bytes() == before


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "derail", "--help"]
    imported = {
        line.split()[-1]
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "typer" in imported
    assert not imported & {"pydantic", "rich", "aiohttp", "yaml", "asyncio"}
