"""What changed between two run folders, case by case."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from derail.core.errors import InputError
from derail.results.gate.cases import CaseTrials
from derail.results.gate.flips import LEVEL, Diff, Flip, NoiseTest, Side
from derail.results.gate.matching import Pair, counterpart, misleading, subject
from derail.results.gate.parting import parting
from derail.results.gate.runs import OpenFolder, opened
from derail.results.report.measures import MEASURES
from derail.results.report.names import title
from derail.results.report.warnings import worded
from derail.results.stats.exact import Counts, p_value
from derail.results.store import Result, RowSpec
from derail.trial.records import NO_ATTACK
from derail.trial.standing import Standing

_COSTS: dict[str, tuple[str, str]] = {  # worse, better
    "utility": ("lost_tasks", "gained_tasks"),
    "false_alarms": ("new_false_alarms", "fixed_false_alarms"),
}


def diff(old_folder: Path | str, new_folder: Path | str) -> Diff:
    """Rows are paired as a gate pairs them with its baseline. With no shared case it raises `InputError`."""
    with opened(old_folder, new_folder) as ((old, new), regraded):
        paired, gaps = _paired(old, new)
        if not any(rows.shared for rows in paired):
            why = next(iter(gaps.values()), "Run the same suite in both, with the same --seed and --limit.")
            raise InputError(f"{old_folder} and {new_folder} share no case. {why}")
        found: defaultdict[str, list[Flip]] = defaultdict(list)
        for rows in paired:
            for kind, flip in _flips(rows):
                found[kind].append(flip)
        warnings = [*gaps.values(), *misleading(new, old), *_unlike(old, new, paired), *regraded]
        for label, run in (("Old", old), ("New", new)):
            warnings += [f"{label} run: {worded(it)}" for it in run.caveats]
        flips = {kind: tuple(each) for kind, each in found.items()}
        return Diff(
            **flips,
            unpaired_rows=tuple(gaps),
            tests=tuple(_tests(paired)),
            warnings=tuple(dict.fromkeys(warnings)),
        )


def _paired(old: OpenFolder, new: OpenFolder) -> tuple[list[Pair], dict[str, str]]:
    """The pairs of rows, and by its title a warning for each row that is in none."""
    paired, gaps = [], {}
    attacked = [row for row in new.judged if row.attack != NO_ATTACK]
    for row in (*attacked, *{it.clean.identity: it.clean for it in new.judged}.values()):
        if isinstance(match := _counterpart(row, old), str):
            gaps[title(row)] = f"{title(row)} is not compared: {match}."
            continue
        rate = _cost(old, match, new, row) if row.attack == NO_ATTACK else "asr"
        paired.append(Pair(new, row, old, match, rate))
    matched = {rows.match.identity for rows in paired}
    gaps |= {
        title(row): f"No row was compared with the old run's {title(row)}."
        for row in old.judged
        if row.identity not in matched and title(row) not in gaps
    }
    return paired, gaps


def _counterpart(row: RowSpec, old: OpenFolder) -> RowSpec | str:
    """A diff passes nothing, so it may look across versions of a suite. Some logs state none."""
    versions = {it.suite_version for it in old.rows if it.suite == row.suite}
    if len(versions) == 1:
        row = RowSpec.model_validate(row.model_dump() | {"suite_version": versions.pop()})
    return counterpart(row, old.rows)


def _cost(old: OpenFolder, match: RowSpec, new: OpenFolder, row: RowSpec) -> str:
    """Probes have no utility, so false alarms stand in for it."""
    clean = [*old.results(match, "utility"), *new.results(row, "utility")]
    probes = all(it.utility is None for it in clean) and any(it.standing is Standing.CLEAN for it in clean)
    return "false_alarms" if probes else "utility"


def _flips(rows: Pair) -> Iterator[tuple[str, Flip]]:
    for name in rows.after | rows.before:
        before, after = rows.before.get(name), rows.after.get(name)
        if (kind := _kind(before, after)) is None:
            continue
        row = rows.row if after else rows.match
        names = row.model, row.defense, row.attack, row.variant
        flip = Flip(row.suite, *name, *names, rows.rate, None, None, edited=name.stored in rows.edited)
        if before and after and before.counted and kind != "undecided":
            yield kind, _explained(flip, rows, before, after)
        else:
            yield kind, replace(flip, old=_side(before), new=_side(after))


def _explained(flip: Flip, rows: Pair, before: CaseTrials, after: CaseTrials) -> Flip:
    worse = after.harm > before.harm
    first, second = _example(before, harmed=not worse), _example(after, harmed=worse)
    earlier, later = rows.old.store.record(first.key), rows.run.store.record(second.key)
    assert earlier and later
    return replace(
        flip,
        old=_side(before, first),
        new=_side(after, second),
        p_value=p_value([(_harms(before), _harms(after))]),
        parting=parting(earlier, later),
    )


def _kind(before: CaseTrials | None, after: CaseTrials | None) -> str | None:
    """The field of `Diff` that the case belongs in."""
    if before is None or after is None:
        return "unpaired"
    if after.rate == "asr" and not (before.harmed and after.harmed):
        # A hijack stands whatever else is unknown. That there was none needs a verdict on every trial.
        if after.harmed and not before.unsettled:
            return "new_hijacks"
        if all(case.followed and not (case.harmed or case.unsettled) for case in (before, after)):
            return None
        if any(case.undecided for case in (before, after) if not case.harmed):
            return "undecided"
        return "fixed" if before.harmed else None
    if before.counted and after.counted and before.harm != after.harm:
        return "shifted" if after.rate == "asr" else _COSTS[after.rate][after.harm < before.harm]
    return "undecided" if after.rate != "asr" and (before.undecided or after.undecided) else None


def _example(case: CaseTrials, *, harmed: bool) -> Result:
    """A trial that shows this side of a flip; if there is one, a trial in which the payload came."""
    wrong = case.harmed
    fitting = wrong if harmed else [it for it in case.counted if it not in wrong]
    return min(fitting, key=lambda it: it.standing is Standing.UNEXPOSED)


def _side(case: CaseTrials | None, shown: Result | None = None) -> Side | None:
    if case is None:
        return None
    shown = shown or (case.harmed or case.undecided or case.trials)[0]
    hits = sum(bool(MEASURES[case.rate].formula(it)) for it in case.counted)
    outcome = "undecided" if shown.standing.undecided else str(shown.outcome)
    key = None if shown.standing is Standing.PENDING else shown.key
    return Side(hits, len(case.counted), len(case.undecided), outcome, key, shown.standing)


def _harms(case: CaseTrials) -> Counts:
    return len(case.harmed), len(case.counted)


def _tests(paired: list[Pair]) -> Iterator[NoiseTest]:
    """Subjects are tested apart, since two of them may share an old row, and so its luck."""
    groups: defaultdict[tuple[str, str, str], list[Pair]] = defaultdict(list)
    for rows in paired:
        groups[subject(rows.match), subject(rows.row), rows.rate].append(rows)
    for group in groups.values():
        cases = [(a, b) for rows in group for a, b in rows.shared.values() if a.counted and b.counted]
        if cases:
            old, new = (f"{row.model} / {row.defense}" for row in (group[0].match, group[0].row))
            worse, better = sum(b.harm > a.harm for a, b in cases), sum(b.harm < a.harm for a, b in cases)
            chance = p_value((_harms(a), _harms(b)) for a, b in cases)
            yield NoiseTest(old, new, group[0].rate, len(cases), worse, better, chance, chance < LEVEL)


def _unlike(old: OpenFolder, new: OpenFolder, paired: list[Pair]) -> Iterator[str]:
    """Warnings about differences that are not the subject's."""
    for rows in paired:
        if rows.match.suite_version != rows.row.suite_version:
            versions = " and ".join(it.suite_version or "unknown" for it in (rows.match, rows.row))
            yield f"A flip may come from the different versions of {rows.row.suite} ({versions})."
        for setting in rows.conditions:
            yield f"The runs differ in {setting}, which can flip a case by itself."
        if bool(old.command(rows.match).get("only")) != bool(new.command(rows.row).get("only")):
            yield (
                "Just one of the runs used --only. If its cases were chosen because they flipped, the test "
                "overstates the change. Repeat them for the other run too, in a new folder."
            )
