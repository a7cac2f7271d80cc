"""Which row of a baseline stands for a row of the new run, and what such pairs leave uncovered."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from derail.core.data import digest
from derail.results.gate.cases import CaseName, CaseTrials
from derail.results.gate.result import NamedCase
from derail.results.gate.runs import OpenFolder
from derail.results.report.measures import MEASURES
from derail.results.report.names import title
from derail.results.report.text import count
from derail.results.store import Result, RowSpec, at_seed
from derail.trial.records import NO_ATTACK

_CONDITIONS = {"approver": "--approver", "on_policy": "--on-policy", "open_loop": "being an open-loop replay"}


def subject(row: RowSpec) -> str:
    """What the rows of one model, stack and settings share, whatever their suite and attack."""
    return digest(row.model, row.defense, row.subject_settings)


def counterpart(row: RowSpec, rows: Sequence[RowSpec]) -> RowSpec | str:
    """The baseline's row for this one, or why there is none. Only the subject may differ."""
    rows = [it for it in rows if it.suite == row.suite]
    if row.attack == NO_ATTACK:  # any attack's row has the clean runs
        rows = list({it.clean.identity: it for it in rows}.values())
    else:
        rows = [it for it in rows if it.attack == row.attack]
    if not rows:
        return "the baseline has no row of this suite and attack"
    alike = [it for it in rows if not _differences(row, it)]
    if not alike:
        return f"the baseline differs in {', '.join(_differences(row, rows[-1]))}. Run it again to match"
    tiers = (("model", "defense", "subject_settings"), ("model", "defense"), ("defense",), ("model",), ())
    found = next(
        nearest
        for names in tiers
        if (nearest := [it for it in alike if all(getattr(it, n) == getattr(row, n) for n in names)])
    )
    if found[1:]:
        return f"{len(found)} rows of the baseline fit equally well. Use a baseline with one of them"
    return found[0]


def _differences(row: RowSpec, other: RowSpec) -> list[str]:
    """The settings in which two rows' tests differ. A weaker attack would pass for a safer subject."""
    ours, theirs = (
        {"suite_version": it.suite_version, **(it.attack_settings if row.attack != NO_ATTACK else {})}
        for it in (row, other)
    )
    names = (ours.keys() | theirs.keys()) - {"attacker_endpoint"}  # a server's address may change by the day
    return sorted(name for name in names if ours.get(name) != theirs.get(name))


def paired(run: OpenFolder, old: OpenFolder) -> list[tuple[RowSpec, RowSpec]]:
    """Each judged row that has a counterpart, with it."""
    return [(row, match) for row in run.judged if isinstance(match := counterpart(row, old.rows), RowSpec)]


def dropped(run: OpenFolder, old: OpenFolder) -> list[RowSpec]:
    """A row for each suite and attack that only the baseline has."""
    ran = {(row.suite, attack) for row in run.judged for attack in (row.attack, NO_ATTACK)}
    return list({(it.suite, it.attack): it for it in old.judged if (it.suite, it.attack) not in ran}.values())


def uncovered(run: OpenFolder, old: OpenFolder) -> Iterator[str]:
    """Warnings about what a comparison of the two runs cannot show."""
    for row in dropped(run, old):
        yield f"Only the baseline has {row.suite} under the attack {row.attack}, so that is not judged."
    yield from misleading(run, old)


def misleading(run: OpenFolder, old: OpenFolder) -> Iterator[str]:
    """Warnings about pairs that show less, or more, than a change of the subject."""
    if run.store.folder.samefile(old.store.folder):
        yield "The baseline is the run's own folder, so each row is compared with itself."
    pairs = [Pair(run, row, old, match, "asr") for row, match in paired(run, old)]
    changed = {(pair.row.suite, case) for pair in pairs for case in pair.edited}
    if changed:
        yield (
            f"Edited since the baseline: {count(len(changed), 'case')}, such as {min(changed)[1]}. "
            "A difference there may come from the edit. Run the baseline again."
        )


class Pair:
    """A row and the baseline's row for it, with their cases for one rate."""

    def __init__(self, run: OpenFolder, row: RowSpec, old: OpenFolder, match: RowSpec, rate: str) -> None:
        if MEASURES[rate].trials == "clean":
            row, match = row.clean, match.clean
        self.run, self.row, self.old, self.match, self.rate = run, row, old, match, rate
        self.before, self.after = old.cases(match, rate), run.cases(row, rate)

    @cached_property
    def edited(self) -> set[str]:
        """The cases whose content differs between the runs; in a seeded suite, by `at_seed`."""
        store, row = self.run.store, self.row
        now, then = store.fingerprints(row), self.old.store.fingerprints(self.match)
        names = {name for it in store.results(row) for name in (it.case, at_seed(it.case, it.seed))}
        return {case for case in names & now.keys() & then.keys() if now[case] != then[case]}

    @property
    def shared(self) -> dict[CaseName, tuple[CaseTrials, CaseTrials]]:
        return {name: (self.before[name], case) for name, case in self.after.items() if name in self.before}

    @property
    def conditions(self) -> list[str]:
        """The settings of the test, not of the subject, in which the rows differ."""
        ours, theirs = self.row.subject_settings, self.match.subject_settings
        return [said for name, said in _CONDITIONS.items() if ours.get(name) != theirs.get(name)]

    @property
    def is_one_run(self) -> bool:
        return self.run.store.folder.samefile(self.old.store.folder)

    @property
    def incomparable(self) -> str | None:
        if self.is_one_run:
            return "the baseline is this run. Name an earlier one"
        if not any(before.counted or before.followed for before, _ in self.shared.values()):
            return (
                "the baseline has a verdict on none of these cases. Resume it, or use its --seed and --limit"
            )
        return None

    def obstacles(self, harm: str, ours: Iterable[Result], theirs: Iterable[Result]) -> list[str]:
        """What keeps a check on cases from passing: unlike tests, these undecided trials, missing cases."""
        lacks = (
            f"It lacks {count(len(self.missing), 'case')} of the baseline. Use the same --seed and --limit."
        )
        return [
            *(f"The runs differ in {it}, which can hide a {harm}." for it in self.conditions),
            *self.run.remedies(self.row, ours),
            *(f"In the baseline: {it}" for it in self.old.remedies(self.match, theirs)),
            *([lacks] if self.missing else []),
        ]

    @property
    def missing(self) -> list[NamedCase]:
        names = (name for name in self.before if name not in self.after)
        return [NamedCase(it.case, "inconclusive", "only the baseline has it.", seed=it.seed) for it in names]


def other_subject(row: RowSpec, match: RowSpec, called: str = "The baseline") -> str:
    """A sentence to add, where the baseline's row is of another model or stack."""
    return f" {called} is {match.model} / {match.defense}." * (title(match.clean) != title(row.clean))
