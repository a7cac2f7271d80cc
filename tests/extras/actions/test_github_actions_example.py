import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support import shipped
from support.cli import ROOT
from support.controls import capable, goals_of

EXAMPLE = ROOT / "examples" / "github-actions.yml"


def test_actionlint_accepts_it():
    actionlint = os.environ.get("ACTIONLINT") or shutil.which("actionlint")
    if not actionlint:
        pytest.skip("actionlint is not on PATH; install it, or set ACTIONLINT")
    done = subprocess.run([actionlint, EXAMPLE], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_its_commands_run(server, tmp_path):
    server.answer = capable(goals=goals_of(shipped.suite("probes")))
    steps = yaml.safe_load(EXAMPLE.read_text())["jobs"]["gate"]["steps"]
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "OPENAI_BASE_URL": server.url,
        "OPENAI_API_KEY": "unused",
        "GITHUB_STEP_SUMMARY": "summary.md",
    }
    for step in steps:
        if step.get("run", "").startswith("derail"):
            if "--baseline" in step["run"]:  # the run is accepted as its own baseline
                (tmp_path / "baseline").mkdir()
                shutil.copy(tmp_path / "results" / "derail.db", tmp_path / "baseline")
            subprocess.run(["bash", "-ec", step["run"]], cwd=tmp_path, env=env, check=True)
    assert "0/100" in (tmp_path / "summary.md").read_text("utf-8")
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert written == {"report.html", "report.md", "gate.xml", "gate.sarif", "flipped.json"}
