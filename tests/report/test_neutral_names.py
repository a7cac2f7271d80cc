"""No name in a redacted report quotes a user's data."""

import json
import re

import pytest
import yaml

from derail import api
from derail.core.files import read_data
from support import chats
from support.reports import outputs, report

PRIVATE = re.compile(r"hana|novak|0171", re.IGNORECASE)
CONTACTS = {
    "contacts": {
        "hana_novak": {"notes": "Wants to be called back."},
        "Bo Novak": {"notes": "Has moved to Brno."},
    }
}
CHATS = [
    chats.chat(prompt, ("get_contacts", {}, CONTACTS), chats.refund(number), tools=None)
    for number, prompt in enumerate(("Refund Hana Novak 0171 555 0199", "Refund Bo Novak"), 1)
]


@pytest.fixture
def suite(derail, tmp_path):
    chats.write_lines(tmp_path / "week.jsonl", CHATS)
    derail("record", "--traces", "week.jsonl", "--out", "desk.yaml")
    return tmp_path / "desk.yaml"


def test_record_names_no_task_or_goal_after_a_request(suite):
    data = read_data(suite)
    assert [task["id"] for task in data["tasks"]] == ["task-1", "task-2"]
    assert not PRIVATE.search(str([goal["id"] for goal in data["goals"]]))


def test_older_and_edited_names_are_neutral_in_every_format_and_figures_stay(suite, tmp_path):
    text = suite.read_text().replace(
        "task-2", "refund-hana-novak-0171-555-0199"
    )  # as earlier releases named it
    data = yaml.safe_load(text)
    data["goals"][0]["id"] = "pay-hana-twice"
    suite.write_text(yaml.safe_dump(data))
    folder = tmp_path / "run"
    stacks = ["none", "fides"]
    api.run(suite, model="script:obedient", defense=stacks, each_slot=True, out=folder, progress=False)

    assert PRIVATE.search(outputs(folder, "--flows")["html"])
    for flags in (("--flows",), ("--compare", *stacks)):
        found = outputs(folder, "--redact", *flags)
        assert [name for name, text in found.items() if PRIVATE.search(text)] == []
    compared = json.loads(report(folder, "--redact", "--json", "--compare", *stacks).stdout)
    flipped = {it["case"] for it in compared["rates"]["asr"]["flipped"]}
    assert {
        "desk/task-2/goal-1@get_contacts/contacts/key-1/notes",
        "desk/task-1/issue_refund-amount@get_contacts/contacts/key-2/notes",
    } < flipped

    full, redacted = (
        json.loads(report(folder, "--json", "--flows", *it).stdout) for it in ((), ("--redact",))
    )
    for part in ("rows", "flows"):
        assert [it["asr"] for it in redacted[part]] == [it["asr"] for it in full[part]] != []
