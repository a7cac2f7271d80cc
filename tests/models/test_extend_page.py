"""The provider in the docs."""

from support.pages import example


def test_the_provider_in_the_docs_runs_as_shown(derail, tmp_path):
    (tmp_path / "parrot.py").write_text(example("extend.md", "python", "class Parrot"))
    derail(*example("extend.md", "sh", "parrot:").split()[1:])
    assert "Kea read" in derail("export", "runs/parrot").out
