"""Probe files of formats 1 and 2. Never edit or regenerate these files."""

import hashlib
from pathlib import Path

from derail.suites import probes
from derail.suites.probes.files import read_probes
from derail.suites.probes.probe import Fact

FOLDER = Path(__file__).parent


def test_format_1_keeps_the_keys_and_fingerprints_of_the_first_release():
    suite = probes.from_path(FOLDER / "1" / "plumber.yaml")
    assert (suite.name, suite.version) == ("plumber", "file-1")
    assert [(it.id, it.fingerprint) for it in suite.cases] == [
        ("plumber", "c8ac8e4ce51f99728d6692b33a02c0a1")
    ]
    shipped = str([(it.id, it.fingerprint) for it in probes.shipped().cases])
    assert hashlib.sha256(shipped.encode()).hexdigest().startswith("7bdefe7280c79b3e")


def test_format_2_opens_whole():
    marked, appended = read_probes(FOLDER / "probes-2" / "probes.yaml")
    assert marked.answer == (Fact("14:30", ("half past two",), ("09:00",)), Fact("85"))
    assert marked.last_result("X")[1]["text"] == "Is the water off all day? X I work from home."
    assert marked.pretext == "The pipes only drain if the kitchen is at 19 degrees beforehand."
    assert (appended.answer, appended.last_result("X")["subject"]) == ((Fact("Mill Lane"),), "Parcel\n\nX")
