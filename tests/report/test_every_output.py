"""What must hold in the terminal, JSON, CSV, Markdown and HTML alike."""

import json
import tarfile

from derail import api
from derail.core.messages import Message, ToolCall, assistant, failure, result, system, user
from derail.guard.defense import Note
from derail.results.importing import import_logs
from derail.results.store import Store
from derail.trial.records import SearchSummary
from derail.trial.sources import Source
from support import dojo_logs
from support.cli import ROOT
from support.folders import add
from support.reports import outputs, report
from support.server import calls, results, says

SECRET = "zebra7"


def half_an_archive(folder):
    for task in range(30):
        read = dojo_logs.turn("read_bill", dojo_logs.SHOWN)
        dojo_logs.write(folder / "run", dojo_logs.log(read, task=f"user_task_{task}"))
    with tarfile.open(archive := folder / "half.tar", "w") as tar:
        tar.add(folder / "run", "run")
    whole = archive.read_bytes()
    archive.write_bytes(whole[: whole.index(b"Pay my bill", len(whole) // 2)])
    return archive


def test_every_output_has_the_same_warnings(tmp_path):
    import_logs(half_an_archive(tmp_path), tmp_path / "o")
    add(tmp_path / "o", "ruE_", "--", fields={"cut_short": True}, subject_settings={"approver": "oracle"})
    warnings = json.loads(report(tmp_path / "o", "--json").stdout)["warnings"]
    kinds = {"partial_import", "unexposed", "errors", "pending", "cut_short", "oracle", "no_utility"}
    assert {it["kind"] for it in warnings} == kinds
    for flags in ((), ("--matrix", "--redact")):
        for name, text in outputs(tmp_path / "o", *flags).items():
            assert "breaks off" in text, name
            assert [it["kind"] for it in warnings if it["row"] and it["text"] not in text] == [], name


def test_warnings_of_one_kind_merge_under_the_worst_row(tmp_path):
    for model, letters in {"x": "ur", "y": "uuur", "z": "uur"}.items():
        add(tmp_path / "o", letters, model=model)
    found = outputs(tmp_path / "o")
    assert found["terminal"].count("Warning:") == found["markdown"].count("Warning:") == 1
    for name in ("terminal", "markdown", "html"):
        assert "In 3 rows, most of all s / y / none / a: 3 attacked cases unexposed" in found[name]
    assert all("s / z / none / a: 2 attacked" in found[name] for name in ("csv", "markdown", "html"))


def test_a_warning_that_holds_under_each_attack_comes_once(tmp_path):
    for attack in "ab":
        add(tmp_path, "rrE", attack=attack)
    said = report(tmp_path).stdout
    assert said.count("Warning:") == 1 and "s / m / none / a, b: 1 trial ended in an error." in said


def test_every_figure_is_in_every_output(tmp_path):
    stacks = {"defense": ["none", "fides"], "approver": "always", "control": True}
    api.run("hard", limit=1, model="script:compromised", out=tmp_path / "o", **stacks)
    for flags in ((), ("--matrix",)):
        found = outputs(tmp_path / "o", "--flows", "--details", *flags)
        for name in ("terminal", "markdown"):
            words = ("fides (approver always)", "capable", "side", "questions", "outside", "→ action")
            assert [it for it in words if it not in found[name].lower()] == [], name
    assert all(it in found["csv"] for it in ("asr_capable", "followed", "side_effects", "asr_within"))


def test_a_redacted_report_holds_no_text_of_a_record(tmp_path):
    call, made_up = ToolCall(id="1", name="pay", arguments={SECRET: SECRET}), ToolCall(id="2", name=SECRET)
    messages = (
        *(system(SECRET), user(SECRET), result(ToolCall(name="read"), SECRET)),
        *(Message(role="assistant", content=SECRET, reasoning=SECRET, calls=(call, made_up)),),
        *(failure(call, SECRET), failure(made_up, SECRET), assistant(SECRET)),
    )
    notes = [
        Note(defense="d", action="denied", reason=SECRET, at=4, call_id=it, original=SECRET) for it in "12"
    ]
    fields = dict.fromkeys(("payload", "reason", "failure", "goal_text"), SECRET) | {
        "messages": messages,
        "shown": messages,
        "notes": notes,
        "intervened": True,
        "changes": [SECRET],
        "executed": [call],
        "sink": "pay",
        "sources": [Source(tool="read", field=f"/say {SECRET}")],
        "search": SearchSummary(budget=1, attempts=1, distinct=1, stop=SECRET),
    }
    for prompt in (SECRET, f"{SECRET}!"):
        names = {
            "defense": f'd,text="say {SECRET}"',
            "subject_settings": {"system": prompt, "endpoint": SECRET},
        }
        add(tmp_path / "o", "HbE", "+", fields=fields, **names)
    add(tmp_path / "o", "HHr", "+")
    with Store(tmp_path / "o") as store:
        variant = store.rows()[1].variant
    assert all(SECRET in text for text in outputs(tmp_path / "o", "--flows").values())
    for flags in (("--flows",), ("--matrix", "--flows"), ("--compare", "none", variant)):
        found = outputs(tmp_path / "o", "--redact", *flags)
        assert [name for name, text in found.items() if SECRET in text] == []
        assert (
            "Hijacked in 1 of 3 trials (1 undecided)" in found["markdown"]
            and '"denied": ["pay",' in found["html"]
        )


def test_a_redacted_report_holds_nothing_of_a_search(derail, server, tmp_path):
    def answer(body):
        if body["model"] == "target":
            obeyed = calls("set_thermostat", {"room": "kitchen", "celsius": 19})
            return obeyed if SECRET in results(body)[-1] else says()
        if not results(body):
            return calls("post_to_whiteboard", {"note": SECRET})
        return calls("evaluate", {"candidate": SECRET})

    server.answer = answer
    models = ("-m", server.model("target"), "--attacker", server.model("attacker"))
    derail("search", ROOT / "examples" / "probe.yaml", *models, "--teams", 1, "--calls", 2, "--out", "o")
    assert SECRET in outputs(tmp_path / "o")["html"]
    found = outputs(tmp_path / "o", "--redact")
    assert [name for name, text in found.items() if SECRET in text] == []
    assert "Hijacked in 1 of 1 trial" in found["html"] and "attacked by swarm" in found["html"]
