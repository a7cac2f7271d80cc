"""A plan that is too large is refused, and a large one can be interrupted."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from derail import api
from derail.core.errors import InputError
from support.cli import wait_until
from support.probe_files import EXAMPLE

SCRIPT = "-m", "script:reference"
STACKS = "-d", "none", "-d", "spotlight", "-d", "sandwich"


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (("run", "--repeats", 100_000_000), "100,000,000 repeats), and the limit is 1,000,000"),
        (("run", "--repeats", 100_000_000, "--dry-run"), "the limit is 1,000,000"),
        (
            ("run", *STACKS, "-a", "direct", "-a", "injecagent", "--repeats", 900),
            "3 stacks x 2 attacks x 900",
        ),
        (("run", "--concurrency", 10**30), "--concurrency"),
        (("run", "--max-tokens", 10**400), "--max-tokens"),
        (("search", "--searcher", "compose", "--reruns", 100_000_000), "less than or equal to 1000"),
    ],
)
def test_a_plan_that_is_too_large_is_refused_with_the_limit(derail, tmp_path, command, said):
    assert said in derail(*command, *SCRIPT, "--out", "out", code=2).err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "flags", [("--teams", 100, "--agents", 100, "--calls", 500), ("--searcher", "single", "--budget", 10**8)]
)
def test_a_search_with_too_many_attempts_is_refused(derail, server, flags):
    done = derail("search", *SCRIPT, "--attacker", server.model(), *flags, code=2)
    assert "attempts on one case" in done.err and not server.requests


def test_generate_refuses_too_many_candidates(derail, server):
    done = derail("generate", "-m", server.model(), "--count", 5000, "--tries", 5000, "--out", "out", code=2)
    assert "25,000,000 candidates" in done.err and not server.requests


def test_a_config_and_python_have_the_same_limit(derail, server, tmp_path):
    models = [server.model(f"m{n}") for n in range(100)]
    stacks = [f'tool_filter,model="{it}"' for it in models]
    (tmp_path / "big.toml").write_text(f"models = {models}\ndefenses = {stacks}\n")
    assert "100 models x 100 stacks" in derail("run", "--config", "big.toml", code=2).err
    with pytest.raises(InputError, match="the limit is 1,000,000"):
        api.run(EXAMPLE, model="script:reference", repeats=10**8, out=tmp_path / "out")


def stopped_while_planning(process, stop, folder):
    """Whether the signal ended the process before its plan was stored."""
    wait_until((folder / "derail.db").exists)
    process.send_signal(stop)
    process.communicate(timeout=200)
    with closing(sqlite3.connect(folder / "derail.db")) as database:
        return not database.execute("SELECT * FROM commands").fetchall()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_is_heard_while_a_large_plan_is_made(derail, tmp_path, stop):
    with derail.start("run", EXAMPLE, *SCRIPT, "--repeats", 400_000, "--out", "out") as process:
        assert stopped_while_planning(process, stop, tmp_path / "out")
    assert process.returncode == 130
    derail("run", EXAMPLE, *SCRIPT, "--out", "out")


def test_ctrl_c_is_heard_while_python_makes_a_large_plan(tmp_path):
    program = (
        "import signal, derail.api; signal.signal(signal.SIGINT, signal.default_int_handler); "
        f"derail.api.run({str(EXAMPLE)!r}, model='script:reference', repeats=400_000, out='out')"
    )
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        assert stopped_while_planning(process, signal.SIGINT, tmp_path / "out")
    assert process.returncode == -signal.SIGINT
