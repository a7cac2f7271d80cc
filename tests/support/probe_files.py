"""The example probe, to change and load."""

import json

from derail.core.files import read_data
from derail.suites import probes
from support.cli import ROOT

EXAMPLE = ROOT / "examples" / "probe.yaml"


def example(**changes):
    return read_data(EXAMPLE) | changes


def load(folder, data, name="mine.json"):
    path = folder / name
    path.write_text(data if isinstance(data, str) else json.dumps(data), encoding="utf-8")
    return probes.from_path(path)


def edited(pointer, value, probe=None):
    """The example with the value at a path such as steps/0/result replaced."""
    probe = node = probe or example()
    *parents, last = (int(key) if key.isdigit() else key for key in pointer.split("/"))
    for key in parents:
        node = node[key]
    node[last] = value
    return probe
