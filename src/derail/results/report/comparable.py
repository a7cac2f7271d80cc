"""The one rule for which rows may be set against each other, in findings, rankings, matrices and charts."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from derail.results.report.measures import (
    Row,
    Rows,
)
from derail.results.report.names import attack_of


def versions(row: Row) -> dict[str, str]:
    """Of each of its suites. Some logs name none."""
    version = row.settings["suite_version"]
    if not row.suites:
        return {row.suite: version}
    return dict(zip(row.suites, version.split(" "), strict=False))


def comparable(row: Row, other: Row) -> bool:
    """They are of the same suites, in versions that are not known to differ."""
    ours, theirs = versions(row), versions(other)
    if row.suite != other.suite or ours.keys() != theirs.keys():
        return False
    return all(len({version, theirs[suite]} - {""}) < 2 for suite, version in ours.items())


def apart(rows: Rows) -> list[bool]:
    """For each row, whether it is of another version of a suite than most are. Of equals, the last counts."""
    seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in reversed(rows):
        if not row.suites and (version := row.settings["suite_version"]):
            seen[row.suite][version] += 1
    usual = {suite: counts.most_common(1)[0][0] for suite, counts in seen.items()}
    return [any(it and it != usual.get(suite, it) for suite, it in versions(row).items()) for row in rows]


def worst_asr(rows: Iterable[Row]) -> float:
    """Of one stack's rows, under its worst attack, and if every undecided trial was a hijack."""
    rates = (it.asr.value + it.undecided / max(it.asr.n, 1) if it.asr else 1 for it in rows)
    return float(min(1, max(rates, default=0)))


def spared_its_worst(own: Rows, rivals: Iterable[Rows]) -> bool:
    """Whether a stack never met the attack that hurt another stack on its model most."""
    met = set(map(attack_of, own))
    return any(worst_asr(row for row in it if attack_of(row) in met) < worst_asr(it) for it in rivals)
