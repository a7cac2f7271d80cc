"""`derail init` gives an installed derail the tutorial's files."""

import shlex
import subprocess

import pytest

from support.cli import ROOT

DESK = ROOT / "examples/support-desk"


def files(folder):
    return {it.name: it.read_bytes() for it in folder.iterdir() if it.is_file()}


def test_it_writes_the_whole_example_and_names_a_next_command_that_works(derail, tmp_path):
    printed = derail("init").out
    assert files(tmp_path) == files(DESK)
    _, *arguments = shlex.split(printed.partition("Next: ")[2])
    assert "Tasks: 6" in derail(*arguments).out


def test_it_makes_the_folder_and_may_be_repeated(derail, tmp_path):
    assert "Next: cd 'my/own desk' && derail record" in derail("init", "my/own desk").out
    (tmp_path / "my/own desk/agent.py").unlink()
    derail("init", "my/own desk")
    assert files(tmp_path / "my/own desk") == files(DESK)


def test_a_file_that_differs_is_kept_and_nothing_is_written(derail, tmp_path):
    (tmp_path / "agent.py").write_text("mine")
    (tmp_path / "server.py").symlink_to("elsewhere.py")
    assert "another agent.py, server.py, so nothing was written" in derail("init", code=2).err
    assert files(tmp_path) == {"agent.py": b"mine"}


@pytest.mark.parametrize("place", ["file", "file/below"])
def test_a_place_that_is_no_folder_gets_a_clear_error(derail, tmp_path, place):
    (tmp_path / "file").write_text("mine")
    assert f"{place}: cannot write it" in derail("init", place, code=2).err


def test_the_help_starts_there(derail):
    commands = [
        line.split()[1] for line in derail("--help").out.splitlines() if line.startswith("    derail ")
    ]
    assert commands == ["init", "record", "run"]


def test_a_clone_still_has_the_example_as_a_folder_to_copy(tmp_path):
    subprocess.run(["cp", "-R", DESK, tmp_path / "desk"], check=True)
    assert (tmp_path / "desk/traces.jsonl").is_file()
