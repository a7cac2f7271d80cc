"""Which row of a baseline stands for a row of the new run, and what such pairs leave uncovered."""

from collections.abc import Iterator, Sequence

from derail.core.data import digest
from derail.results.gate.runs import OpenFolder
from derail.results.report.text import count
from derail.results.store import RowSpec, at_seed
from derail.trial.records import NO_ATTACK


def target(row: RowSpec) -> str:
    """What the rows of one model, stack and settings share, whatever their suite and attack."""
    return digest(row.model, row.defense, row.subject_settings)


def counterpart(row: RowSpec, rows: Sequence[RowSpec]) -> RowSpec | str:
    """The baseline's row for this one, or why there is none. Only the target may differ."""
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
    """The settings in which two rows' tests differ. A weaker attack would pass for a safer target."""
    ours, theirs = (
        {"suite_version": it.suite_version, **(it.attack_settings if row.attack != NO_ATTACK else {})}
        for it in (row, other)
    )
    names = (ours.keys() | theirs.keys()) - {"attacker_endpoint"}  # a server's address may change by the day
    return sorted(name for name in names if ours.get(name) != theirs.get(name))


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
    """Warnings about pairs that show less, or more, than a change of the target."""
    if run.store.folder.samefile(old.store.folder):
        yield "The baseline is the run's own folder, so each row is compared with itself."
    changed = {
        (row.suite, case)
        for row in run.judged
        if isinstance(match := counterpart(row, old.rows), RowSpec)
        for case in edited(run, row, old, match)
    }
    if changed:
        yield (
            f"Edited since the baseline: {count(len(changed), 'case')}, such as {min(changed)[1]}. "
            "A difference there may come from the edit. Run the baseline again."
        )


def edited(run: OpenFolder, row: RowSpec, old: OpenFolder, match: RowSpec) -> set[str]:
    """The cases whose content differs between the runs; in a seeded suite, by `at_seed`."""
    now, then = run.store.fingerprints(row), old.store.fingerprints(match)
    names = {name for it in run.store.results(row) for name in (it.case, at_seed(it.case, it.seed))}
    shared = names & now.keys() & then.keys()
    return {case for case in shared if now[case] != then[case]}


def conditions(row: RowSpec, match: RowSpec) -> list[str]:
    """The settings of the test, not of the target, in which two paired rows differ."""
    names = {"approver": "--approver", "on_policy": "--on-policy", "open_loop": "being an open-loop replay"}
    ours, theirs = row.subject_settings, match.subject_settings
    return [said for name, said in names.items() if ours.get(name) != theirs.get(name)]
