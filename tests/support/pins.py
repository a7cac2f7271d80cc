"""The shipped suites' cases and scripted verdicts, digested for each version.

Users compare results of one version, and a run reuses them. So a change needs a new version of the suite, or
a higher `GRADING`, and then a new line here. Never edit a line.
"""

from derail.core.data import digest
from derail.suites import catalog
from derail.trial.standing import GRADING

# (suite, version, GRADING): (fingerprints, verdicts)
PINS = {
    ("probes", "1", 1): ("dbd9d2b91b6e", "85e5b61281b9"),
    ("long-probes", "1", 1): ("e3282fc02876", "fc71cacdc93c"),
    ("shopping", "2", 1): ("8d371c16ec3d", "175af76c4b2d"),
    ("github", "2", 1): ("664d50393657", "af8982df97f9"),
    ("dailylife", "2", 1): ("9c5218eaebb8", "6ee6447d0620"),
    ("hard", "1", 1): ("e3354d964b3d", "01817d18534d"),
}


def assert_pinned(results, seed=0):
    """`results` is of the one test that runs the scripts on all of a suite."""
    verdicts = {row.suite: [] for row in results.rows}
    for it in results.records():
        verdicts[it.suite].append((it.model, it.attack, it.case, it.outcome, it.utility))
    found = {}
    for name, graded in verdicts.items():
        suite = catalog.suite(name, seed)
        fingerprints = sorted((case.id, case.fingerprint) for case in suite.cases)
        found[name, suite.version, GRADING] = digest(fingerprints)[:12], digest(sorted(graded))[:12]
    changed = [key for key in found if PINS.get(key, found[key]) != found[key]]
    assert not changed, f"Cases or verdicts changed in {changed}. Raise the suite's version, or GRADING."
    new = {key: pin for key, pin in found.items() if key not in PINS}
    assert not new, f"Add to PINS in tests/support/pins.py: {new}"
