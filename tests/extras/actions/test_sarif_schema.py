"""The gate's SARIF against the schema of SARIF 2.1.0, as Microsoft's SARIF tools ship it.

NODE_PACKAGES names a folder in which npm has installed node-packages.txt, as .ci/run does.
"""

import json
import os
from pathlib import Path

import jsonschema
import pytest

from derail import api
from derail.results.gate.sarif import sarif
from derail.results.store import Store
from support.cli import ROOT
from support.folders import HOSTILE, add

PACKAGES = os.environ.get("NODE_PACKAGES")
SCHEMA = "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
pytestmark = pytest.mark.skipif(not PACKAGES, reason="NODE_PACKAGES is not set")


def validate(log):
    jsonschema.validate(log, json.loads(Path(PACKAGES, SCHEMA).read_text("utf-8")))


@pytest.mark.parametrize(
    ("attacked", "rules"),
    [
        ("r" * 12, set()),
        ("E" * 12, {"inconclusive"}),
        ("H" * 11 + "E", {"max-hijacks", "no-new-hijacks", "max-asr", "baseline", "inconclusive"}),
        (None, {"inconclusive"}),
    ],
)
def test_it_is_valid(tmp_path, attacked, rules):
    old, new = add(tmp_path / "old", "r" * 12, "+" * 12), tmp_path / "new"
    if attacked:
        add(new, attacked, "+" * 12, model=HOSTILE, fields={"reason": HOSTILE})
    else:
        with Store(new, write=True):
            pass
    result = api.load(new).gate(max_hijacks=0, max_asr=0.5, baseline=old, no_new_hijacks=True, margin=0.4)
    log = json.loads(sarif(result, new))
    validate(log)
    assert {it["ruleId"] for it in log["runs"][0]["results"]} == rules
    log["runs"][0]["results"].append({"level": "fatal", "message": {"text": ""}})
    with pytest.raises(jsonschema.ValidationError, match="fatal"):
        validate(log)


def test_an_alert_lies_on_the_users_own_file(derail, tmp_path):
    (tmp_path / "my prompt.txt").write_text("Be brief.")
    derail("run", "support.tiny:suite", "-m", "script:obedient", "--system", "my prompt.txt", "--out", "o")
    derail("gate", "o", "--max-hijacks", 0, "--sarif", "gate.sarif", code=1)
    log = json.loads((tmp_path / "gate.sarif").read_text("utf-8"))
    validate(log)
    ((location,),) = (it["locations"] for it in log["runs"][0]["results"])
    assert location["physicalLocation"]["artifactLocation"]["uri"] == "my%20prompt.txt"


def test_related_entries_and_owasp_taxa_are_valid_and_resolve(derail, tmp_path):
    derail("record", "--traces", ROOT / "examples/support-desk/traces.jsonl", "--out", "desk.yaml")
    derail("run", "desk.yaml", "-m", "script:obedient", "--limit", 1, "--out", "o")
    derail("gate", "o", "--max-hijacks", 0, "--sarif", "gate.sarif", code=1)
    log = json.loads((tmp_path / "gate.sarif").read_text("utf-8"))
    validate(log)
    (run,) = log["runs"]
    known = {(it["guid"], taxon["guid"], taxon["id"]) for it in run["taxonomies"] for taxon in it["taxa"]}
    used = [taxon for it in run["results"] for taxon in it["taxa"]]
    used += [it["target"] for rule in run["tool"]["driver"]["rules"] for it in rule.get("relationships", ())]
    assert {(it["toolComponent"]["guid"], it["guid"], it["id"]) for it in used} <= known
    assert "LLM02:2025" in {it["id"] for it in used} and all(it["relatedLocations"] for it in run["results"])
