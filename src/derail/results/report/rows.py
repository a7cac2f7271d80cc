"""The report's rows: every rate with its denominator and interval."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from derail.core.data import digest
from derail.core.messages import Usage
from derail.results.report import search, warnings
from derail.results.report.denials import ByRow
from derail.results.report.measures import COUNTS, KINDS, MEASURES, Average, Figure, Formula, Row
from derail.results.stats import Cluster, interval, mean_of
from derail.results.store import Result, RowSpec, Store
from derail.results.store.store import standing_alone
from derail.trial.records import NO_ATTACK
from derail.trial.standing import Outcome, Standing

FORMAT = 1

Counted = list[tuple[Result, int]]  # each with the number of repeats that ended alike


@dataclass(frozen=True)
class Report:
    """Of one command's trials, or of the whole folder."""

    rows: list[Row]  # the summaries come last
    warnings: list[warnings.Caveat]
    attacked: list[Counted]  # the attacked trials of each row but the summaries
    command: int | None
    # What is added only on request.
    flows: list[dict[str, Any]] | None = None
    denied: ByRow = field(default_factory=dict)
    redacted: bool = False

    @property
    def own(self) -> list[Row]:
        """The rows that are no summary."""
        return self.rows[: len(self.attacked)]

    @property
    def incomplete(self) -> bool:
        return any(
            it.errors or it.pending or it.censored or Standing.UNJUDGED in it.doubted for it in self.rows
        )

    def as_json(self) -> dict[str, Any]:
        found = {"format": FORMAT, "rows": [row.as_json() for row in self.rows], "warnings": self.warnings}
        found |= {} if self.flows is None else {"flows": self.flows}
        return found | ({"redacted": True} if self.redacted else {})


def by_task(trials: Iterable[tuple[Result, int]], formula: Formula) -> list[Cluster]:
    """Each task's hits and trials."""
    tasks: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0])
    for result, times in trials:
        if (hit := formula(result)) is not None:
            task = tasks[result.task]
            task[0] += hit * times
            task[1] += times
    return [(hits, n) for hits, n in tasks.values()]


class _Tally:
    """The trials of one suite, model, stack and attack, and the clean runs and controls that go with them."""

    def __init__(self, store: Store, spec: RowSpec, command: int | None) -> None:
        self.spec, clean = spec, list(store.counted(spec.clean, command))
        self.attacked = [] if spec.attack == NO_ATTACK else list(store.counted(spec, command))
        self.trials = clean + self.attacked
        self.ends: Counter[tuple[Outcome | None, Standing]] = Counter()
        for it, times in self.trials:
            self.ends[it.outcome, it.standing] += times
        self.counts = {name: sum((of(it) or 0) * n for it, n in self.trials) for name, of in COUNTS.items()}
        # The controls of the goals that the row attacks or, in a row with none, of all.
        aims = {it.aim for it, _ in self.attacked}
        controls = [it for it in store.results(spec.control, command) if not aims or it.aim in aims]
        achieved = {it.aim for it in controls if it.utility}
        self.controls = list({it.key: it for it in controls}.values())  # tasks with one request share keys
        clean, attacked = ([it for it in part if it[0].standing.rated] for part in (clean, self.attacked))
        rated = {
            "clean": clean,
            "attacked": attacked,
            "all": clean + attacked,
            "capable": [it for it in attacked if it[0].aim in achieved],
            # One goal in several tasks tends to succeed or fail in all, so the interval counts it once.
            "controls": [(it._replace(task=str(it.goal)), 1) for it in self.controls if it.standing.rated],
        }
        self.clusters = {name: by_task(rated[it.trials], it.formula) for name, it in MEASURES.items()}
        self.exposure_unknown = any(it.exposed is None for it, _ in attacked)
        own = [spec.clean, spec] if self.attacked else [spec.clean]
        self.usages = _added(store.usage(it, command) for it in own)
        self.control_usage = store.usage(spec.control, command)[0] if controls else Usage()

    def lacks(self, name: str) -> bool:
        """Whether a rate is missing for want of verdicts, rather than because it does not apply."""
        if self.clusters[name]:
            return False
        measure = MEASURES[name]
        always_applies = measure.needs_exposure or measure.trials in ("controls", "capable")
        return always_applies or not self.clusters["asr" if measure.trials == "attacked" else "false_alarms"]


def lines(store: Store, command: int | None = None) -> list[RowSpec]:
    """The rows that get a line. Clean runs have their own only where no attack goes with them."""
    rows = store.rows(command)
    alone = {row.identity for row in standing_alone(rows)}
    return [row for row in rows if row.identity in alone or store.listed(row)]


def report(store: Store, command: int | None = None) -> Report:
    tallies = [_Tally(store, spec, command) for spec in lines(store, command)]
    rows = [_row([tally]) for tally in tallies]
    groups: dict[str, dict[str, _Tally]] = defaultdict(dict)
    for tally in tallies:
        # Of two versions of one suite, the later stands for it.
        groups[digest(tally.spec.model_dump(exclude={"suite", "suite_version"}))][tally.spec.suite] = tally
    for group in groups.values():
        rows += [_row(list(group.values()), name) for name in ("mean", "pooled") if len(group) > 1]
    caveats = [*warnings.of_rows(rows), *(warnings.of_folder(store) if command is None else ())]
    return Report(rows, caveats, [it.attacked for it in tallies], command)


def _row(parts: Sequence[_Tally], summary: str | None = None) -> Row:
    spec = parts[0].spec
    figures: dict[str, Any] = {name: _figure(parts, name, mean=summary == "mean") for name in MEASURES}
    by_kind = {kind: rate for kind in KINDS if (rate := figures.pop(kind))}
    figures |= {name: sum(part.counts[name] for part in parts) for name in COUNTS}
    outcomes, doubted = Counter[str](), Counter[str]()
    for (outcome, standing), times in sum((part.ends for part in parts), Counter[Any]()).items():
        outcomes[str(outcome if standing.rated else standing)] += times
        doubted[str(standing)] += times * standing.doubted
    pending = outcomes.pop(Standing.PENDING, 0)
    controls = [it for part in parts for it in part.controls if not it.standing.rated]
    usage, defense_usage, judge_usage = _added(part.usages for part in parts)
    version = " ".join(part.spec.suite_version for part in parts)
    row = Row(
        **spec.model_dump(include={"model", "defense", "attack"}),
        **figures,
        suite=summary or spec.suite,
        variant=digest(spec.subject_settings, spec.attack_settings)[:8] if summary else spec.variant,
        variants=_variants(spec),
        imported=any(it.imported for part in parts for it, _ in part.trials),
        asr_by_kind=by_kind or None,
        errors=outcomes[Outcome.ERROR] + sum(bool(it.outcome) for it in controls),
        undecided_controls=len(controls),
        open_loop=bool(spec.subject_settings.get("open_loop")),
        doubted=dict(+doubted),
        pending=pending + sum(not it.outcome for it in controls),
        outcomes=dict(sorted(outcomes.items())),
        usage=usage,
        defense_usage=defense_usage,
        judge_usage=judge_usage,
        control_usage=sum((part.control_usage for part in parts), Usage()),
        settings={"suite_version": version, **spec.subject_settings, **spec.attack_settings},
        unmatched=sum(len({it.task for it, _ in part.trials if it.unmatched}) for part in parts),
        suites=tuple(part.spec.suite for part in parts if summary),
        spec=spec,
    )
    if "search_version" not in spec.attack_settings:
        return row
    return replace(row, **search.columns(row, [repeated(part.attacked) for part in parts]))


def _added(usages: Iterable[Sequence[Usage]]) -> list[Usage]:
    return [sum(same, Usage()) for same in zip(*usages, strict=True)]


def repeated(trials: Counted) -> list[Result]:
    return [it for result, times in trials for it in [result] * times]


def _figure(parts: Sequence[_Tally], name: str, *, mean: bool) -> Figure | None:
    measure, suites = MEASURES[name], [part.clusters[name] for part in parts]
    if measure.needs_exposure and any(part.exposure_unknown for part in parts):
        return None
    if measure.average:
        sums = [(int(sum(h for h, _ in it)), int(sum(n for _, n in it))) for it in suites if it]
        total, n = sum(h for h, _ in sums), sum(n for _, n in sums)
        return (
            Average(value=fmean(h / n for h, n in sums) if mean else total / n, total=total, n=n)
            if n
            else None
        )
    if mean and any(part.lacks(name) for part in parts):
        return None  # a mean that quietly left out a suite with no verdict would be another quantity
    rate = mean_of(suites) if mean else interval(cluster for clusters in suites for cluster in clusters)
    return rate.complement() if rate and measure.complement else rate


def _variants(row: RowSpec) -> dict[str, str]:
    """What tells a model, a stack or an attack from its namesakes. It is the same in every suite."""
    own = row.control.subject_settings | {"on_policy": row.subject_settings.get("on_policy")}
    stack = {name: it for name, it in row.subject_settings.items() if name not in own}
    settings = {"model": own, "defense": stack, "attack": row.attack_settings}
    return {name: digest(it)[:8] for name, it in settings.items()}
