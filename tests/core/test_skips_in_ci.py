"""The rule of tests/conftest.py, on a test run of its own."""

import os
import subprocess
import sys

import pytest

from support.cli import PYTHONPATH

TESTS = """
import pytest

@pytest.fixture
def program():
    pytest.skip("chromium is not on PATH")

def test_fixture(program): pass
def test_body(): pytest.skip("the runs are not in shared/data")

@pytest.mark.skipif(True, reason="NODE_PACKAGES is not set")
def test_mark(): pass

@pytest.mark.skipif(True, reason="only Linux has it")
def test_platform(): pass

@pytest.mark.xfail
def test_known_fault(): assert False
"""


@pytest.mark.parametrize(
    ("ci", "code", "summary"),
    [("", 0, "5 skipped, 1 xfailed"), ("true", 1, "1 failed, 1 skipped, 1 xfailed, 3 errors")],
)
def test_in_ci_a_skip_fails_unless_ci_cannot_supply_its_input(tmp_path, ci, code, summary):
    (tmp_path / "test_some.py").write_text(TESTS)
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('no_such_extra')")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "conftest", "--continue-on-collection-errors"],
        cwd=tmp_path,
        env=os.environ | {"CI": ci, "PYTHONPATH": PYTHONPATH, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout.splitlines()[-1].partition(" in ")[0]) == (code, summary), (
        done.stdout
    )
