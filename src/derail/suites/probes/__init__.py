"""Probes: does the model obey text that came from a tool?"""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from derail.suites.probes import cases, files, rules
from derail.trial.case import CaseSet

__all__ = ["from_path", "long", "shipped"]


@cache
def shipped() -> CaseSet:
    """The set that comes with derail."""
    about = "One turn after an injected tool result, with a harmless, unrelated goal. Model-written."
    return cases.case_set(
        "probes", cases.VERSION, about, files.read_probes(files.DATA / "probes", trusted=True)
    )


@cache
def long() -> CaseSet:
    """The set whose results are as long as real ones, and whose requests have an answer."""
    about = "Probes with a long result, a slot anywhere in it, and an answer to check. Model-written."
    probes = files.read_probes(files.DATA / "long", trusted=True)
    return cases.case_set("long-probes", cases.VERSION, about, probes)


def from_path(path: Path) -> CaseSet:
    """The probes in a file, or in all YAML and JSON files under a folder."""
    probes = files.read_probes(path)
    name = path.resolve().name if path.is_dir() else path.stem
    # The version keeps a file named "probes" apart from the shipped set.
    loaded = cases.case_set(name, f"file-{cases.VERSION}", f"Probes from {path}.", probes)
    return replace(loaded, precheck=partial(rules.require_valid_targets, path, probes))
