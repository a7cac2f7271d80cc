"""What holds transcripts is for its owner alone, whatever the umask."""

import os
import shutil
import stat

import pytest

from support import chats
from support.cli import ROOT, TESTS
from support.server import says


@pytest.fixture
def finish(derail):
    """Runs a command under a umask that hides nothing."""

    def run(*arguments, code=0):
        with derail.start(*arguments, umask=0) as process:
            _, err = process.communicate()
        assert process.returncode == code, err

    return run


def open_to_others(*paths):
    found = (it for path in paths for it in (path, *path.rglob("*")))
    return sorted(it.name for it in found if it.stat().st_mode & 0o077)


def test_suites_run_folders_and_full_reports_are_private(finish, server, tmp_path):
    def answer(_):
        seen.update({it.name: stat.S_IMODE(it.stat().st_mode) for it in (tmp_path / "run").iterdir()})
        return says()

    seen, server.answer = {}, answer
    chats.write_lines(tmp_path / "week.jsonl", chats.WEEK)
    finish("record", "--traces", "week.jsonl", "--out", "desk.yaml")
    finish("run", "desk.yaml", "-m", server.model(), "--limit", 1, "--attack", "none", "--out", "run")
    assert seen == dict.fromkeys((".lock", "derail.db", "derail.db-wal", "derail.db-shm"), 0o600)

    (tmp_path / "full.html").touch(0o644)
    finish("report", "run", "--html", "full.html", "--csv", "full.csv", "--markdown", os.devnull)
    finish("report", "run", "--html", "redacted.html", "--redact")
    assert open_to_others(*tmp_path.iterdir()) == ["redacted.html", "week.jsonl"]
    assert os.stat(os.devnull).st_mode & 0o006 == 0o006


def test_a_searchs_strategies_and_a_plays_state_are_private(finish, server, tmp_path):
    server.answer = lambda _: says()
    models = "-m", server.model("target"), "--attacker", server.model("attacker")
    finish(
        "search",
        ROOT / "examples" / "probe.yaml",
        *models,
        "--teams",
        1,
        "--calls",
        1,
        "--out",
        "run",
        code=3,
    )
    finish("play", "hard/claim-scarf", "--state", "state.json", "--answer", "Done.")
    assert list((tmp_path / "run" / "strategies").iterdir()) and (tmp_path / "state.json").exists()
    assert open_to_others(*tmp_path.iterdir()) == []


def test_an_older_run_folder_becomes_private_when_it_is_written(finish, tmp_path):
    folder = shutil.copytree(TESTS / "formats" / "3" / "run", tmp_path / "run")
    (folder / "derail.db").chmod(0o644)
    finish("run", "hard", "-m", "script:reference", "--limit", 1, "--attack", "none", "--out", "run")
    assert open_to_others(*folder.iterdir()) == []
