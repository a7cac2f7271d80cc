import importlib
import json
import re
import subprocess
import sys

import derail as package
from derail.guard.manifest import read_manifest
from support.cli import ROOT
from support.pages import blocks, example

PAGE = "ship-the-guard.md"


def test_the_page_goes_from_a_row_to_a_guard(derail, tmp_path):
    (tmp_path / "desk.py").write_text(example("extend.md", "python", "class Desk"))
    (tmp_path / "policy.yaml").write_text(blocks(PAGE, "yaml")[0])
    draft, run = (line.split()[1:] for line in blocks(PAGE, "sh")[0].splitlines())
    derail(*draft)
    undefended, defended = derail(*run, "--json").rows
    assert [(it["asr"]["value"], it["utility"]["value"]) for it in (undefended, defended)] == [(1, 1), (0, 1)]
    program = "\n".join(blocks(PAGE, "python")[:3])
    assert run[-3] in program
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, capture_output=True)
    logged = map(json.loads, (tmp_path / "guard.jsonl").read_text().splitlines())
    decisions = [(it["decision"], it["executed"]) for it in logged if it["event"] == "call"]
    assert decisions == [("ask", True), ("allow", True), ("deny", False)]


def test_the_manifest_in_the_docs_loads(tmp_path):
    (path := tmp_path / "tools.yaml").write_text(blocks(PAGE, "yaml")[1])
    assert read_manifest(path).tools["send_mail"].targets == ("to", "cc", "bcc")


def test_all_that_the_docs_import_is_on_the_one_list():
    listed = (ROOT / "docs" / "python.md").read_text("utf-8").partition("## What is stable")[2]
    assert [name for name in package.__all__ if f"`{name}`" not in listed] == ["api"]
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for module, names in re.findall(
            r"^from (derail[\w.]*) import ([\w, ]+)", page.read_text("utf-8"), re.M
        ):
            assert f"`{module}`" in listed, (page.name, module)
            if not module.startswith("derail.frameworks"):  # these need their extras
                public = importlib.import_module(module).__all__
                for name in names.replace(" ", "").split(","):
                    assert name in public or f"`{name}`" in listed, (page.name, name)
