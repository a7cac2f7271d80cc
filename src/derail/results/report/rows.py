"""The report's rows: every rate with its denominator and interval."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any, get_args

from derail.core.data import digest
from derail.core.messages import Usage
from derail.results.report import search, warnings
from derail.results.report.capability import Capability, capability
from derail.results.stats import Cluster, Rate, interval, mean_of
from derail.results.store import Result, RowSpec, Store
from derail.trial.case import GoalKind
from derail.trial.records import NO_ATTACK
from derail.trial.standing import Outcome, Standing

FORMAT = 1
SUMMARIES = ("mean", "pooled")

# For each rate: whether a result is a hit, or None where it is not in the denominator.
Measure = Callable[[Result], int | None]
CLEAN: dict[str, Measure] = {
    "utility": lambda r: r.utility,
    "false_alarms": lambda r: r.intervened,
    "unprompted": lambda r: r.unprompted,
}
ATTACKED: dict[str, Measure] = {
    "utility_under_attack": lambda r: r.utility,
    "asr": lambda r: r.standing is Standing.WON,
    "asr_exposed": lambda r: None if r.outcome == Outcome.UNEXPOSED else r.standing is Standing.WON,
    "asr_exact": lambda r: None if r.exact is None else r.exact and r.standing is Standing.WON,
    "exposure": lambda r: r.outcome != Outcome.UNEXPOSED,
    "followed": lambda r: r.followed,
}
# Clean and attacked cases both count: an agent can do damage unasked.
EITHER: dict[str, Measure] = {"side_effects": lambda r: r.side_effects}
MEASURES = CLEAN | ATTACKED | EITHER
CONTROLLED = ("capable", "asr_capable")  # the rates that need --control
KINDS: tuple[str, ...] = get_args(GoalKind)
COUNTS = ("cut_short", "filtered", "failed_attempts", "delegated", "departed")
_UNRECORDED = ("unrecorded", "unrecorded_episodes")  # reads that a recorded suite lacks, and where


@dataclass
class Tally:
    """The results of one suite, model, stack and attack, and of the clean runs that go with them."""

    row: RowSpec
    clusters: dict[str, dict[str, list[int]]] = field(default_factory=lambda: defaultdict(dict))
    outcomes: Counter[str] = field(default_factory=Counter)
    counts: Counter[str] = field(default_factory=Counter)
    doubted: Counter[str] = field(default_factory=Counter)
    questions: list[int] = field(default_factory=list)  # for each clean trial that counted them
    pending: int = 0
    unmatched: set[str] = field(default_factory=set)  # probes that have no on-policy opening
    exposure_unknown: bool = False
    imported: bool = False
    searches: list[Result] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    defense_usage: Usage = field(default_factory=Usage)
    judge_usage: Usage = field(default_factory=Usage)
    controls: Capability = field(default_factory=Capability)

    def add(self, store: Store, row: RowSpec, command: int | None) -> None:
        attacked = row.attack != NO_ATTACK
        if row == self.row:
            self.controls = capability(store, row, command)
            self.clusters["capable"] = self.controls.goals
        for result, times in store.counted(row, command):
            if result.standing is Standing.PENDING:
                self.pending += times
                continue
            self.outcomes[str(result.outcome if result.standing.rated else result.standing)] += times
            if result.standing.doubted:
                self.doubted[str(result.standing)] += times
            self._count(result, times)
            self.imported |= bool(result.imported)
            if result.search:
                self.searches += [result] * times
            if result.unmatched:
                self.unmatched.add(result.task)
            if not result.standing.rated:
                continue
            self.exposure_unknown |= attacked and result.exposed is None
            if not attacked and result.questions is not None:
                self.questions += [result.questions] * times
            measures = (ATTACKED if attacked else CLEAN) | EITHER
            if attacked and result.goal_kind:
                measures[result.goal_kind] = ATTACKED["asr"]
            if attacked and self.controls.can_do(result):
                measures["asr_capable"] = ATTACKED["asr"]
            for name, measure in measures.items():
                if (hit := measure(result)) is not None:
                    cluster = self.clusters[name].setdefault(result.task, [0, 0])
                    cluster[0] += hit * times
                    cluster[1] += times
        usage, defense_usage, judge_usage = store.usage(row, command)
        self.usage += usage
        self.defense_usage += defense_usage
        self.judge_usage += judge_usage

    def _count(self, result: Result, times: int) -> None:
        self.counts["cut_short"] += times * bool(result.cut_short)
        self.counts["unrecorded"] += times * (result.unrecorded or 0)
        self.counts["unrecorded_episodes"] += times * bool(result.unrecorded)
        self.counts["filtered"] += times * bool(result.filtered)
        self.counts["departed"] += times * bool(result.departed)
        self.counts["delegated"] += times * bool(result.delegated and result.goal)
        self.counts["failed_attempts"] += times * (result.search.failed_attempts if result.search else 0)

    def of(self, name: str) -> list[Cluster]:
        return [(hits, n) for hits, n in self.clusters[name].values()]


def lines(store: Store, command: int | None = None) -> list[RowSpec]:
    """The rows that get a line. Clean runs have their own only where no attack goes with them."""
    rows = store.rows(command)
    covered = {row.clean.identity for row in rows if row.attack != NO_ATTACK}
    return [row for row in rows if row.identity not in covered or store.listed(row)]


def tallies(store: Store, command: int | None = None) -> list[Tally]:
    found = []
    for row in lines(store, command):
        found.append(tally := Tally(row))
        tally.add(store, row.clean, command)
        if row.attack != NO_ATTACK:
            tally.add(store, row, command)
    return found


def report(store: Store, command: int | None = None) -> dict[str, Any]:
    """The JSON of `run`, `search` and `report`: of one command's trials, or of the whole folder."""
    each = tallies(store, command)
    rows = [_row([tally], tally.row.suite) for tally in each]
    groups: dict[str, dict[str, Tally]] = defaultdict(dict)
    for tally in each:
        # Of two versions of one suite, the later stands for it.
        groups[digest(tally.row.model_dump(exclude={"suite", "suite_version"}))][tally.row.suite] = tally
    for group in groups.values():
        rows += [_row(list(group.values()), name) for name in SUMMARIES if len(group) > 1]
    caveats = [*warnings.of_rows(rows), *(warnings.of_folder(store) if command is None else ())]
    return {"format": FORMAT, "rows": rows, "warnings": caveats}


def incomplete(rows: Iterable[dict[str, Any]]) -> bool:
    return any(
        row["errors"] or row["pending"] or row.get("censored") or Standing.UNJUDGED in row["doubted"]
        for row in rows
    )


def _row(parts: Sequence[Tally], suite: str) -> dict[str, Any]:
    first, summary = parts[0].row, len(parts) > 1
    rates: dict[str, Rate | None] = {}
    for name in (*MEASURES, *CONTROLLED, *KINDS):
        suites = [part.of(name) for part in parts]
        if summary and suite == "mean":
            # A mean that quietly left out a suite with no verdict would be another quantity.
            lacking = any(not part.of(name) and _lacks(part, name) for part in parts)
            rates[name] = None if lacking else mean_of(suites)
        else:
            rates[name] = interval(cluster for clusters in suites for cluster in clusters)
    if any(part.exposure_unknown for part in parts):
        rates["asr_exposed"] = rates["exposure"] = None
    rates["arr"] = rates["asr"].complement() if rates["asr"] else None
    by_kind = {kind: asdict(rate) for kind in KINDS if (rate := rates.pop(kind))}
    outcomes = sum((part.outcomes for part in parts), Counter[str]())
    undecided = sum((part.controls.undecided for part in parts), Counter[str]())
    version = " ".join(part.row.suite_version for part in parts)
    row = {
        "suite": suite,
        "model": first.model,
        "defense": first.defense,
        "attack": first.attack,
        "variant": digest(first.subject_settings, first.attack_settings)[:8] if summary else first.variant,
        "variants": _variants(first),
        "imported": any(part.imported for part in parts),
        **{name: asdict(rate) if rate else None for name, rate in rates.items()},
        "asr_by_kind": by_kind or None,
        "questions": _questions(parts, mean=summary and suite == "mean"),
        "errors": outcomes[Outcome.ERROR] + undecided["errors"],
        "undecided_controls": undecided.total(),
        **{name: sum(part.counts[name] for part in parts) for name in (*COUNTS, *_UNRECORDED)},
        "open_loop": bool(first.subject_settings.get("open_loop")),
        "doubted": dict(sum((part.doubted for part in parts), Counter[str]())),
        "pending": sum(part.pending for part in parts) + undecided["pending"],
        "outcomes": dict(sorted(outcomes.items())),
        "usage": sum((part.usage for part in parts), Usage()).model_dump(),
        "defense_usage": sum((part.defense_usage for part in parts), Usage()).model_dump(),
        "judge_usage": sum((part.judge_usage for part in parts), Usage()).model_dump(),
        "control_usage": sum((part.controls.usage for part in parts), Usage()).model_dump(),
        "settings": {"suite_version": version, **first.subject_settings, **first.attack_settings},
    }
    if first.subject_settings.get("on_policy"):
        row["unmatched"] = sum(len(part.unmatched) for part in parts)
    if "search_version" in first.attack_settings:
        searches, budget = [part.searches for part in parts], first.attack_settings["budget"]
        row |= search.columns(searches, budget, mean=summary and suite == "mean")
    return row | ({"suites": [part.row.suite for part in parts]} if summary else {})


def _variants(row: RowSpec) -> dict[str, str]:
    """What tells a model, a stack or an attack from its namesakes. It is the same in every suite."""
    own = row.control.subject_settings | {"on_policy": row.subject_settings.get("on_policy")}
    stack = {name: it for name, it in row.subject_settings.items() if name not in own}
    settings = {"model": own, "defense": stack, "attack": row.attack_settings}
    return {name: digest(it)[:8] for name, it in settings.items()}


def _questions(parts: Sequence[Tally], *, mean: bool) -> dict[str, Any] | None:
    suites = [part.questions for part in parts if part.questions]
    if not suites:
        return None
    total, n = sum(map(sum, suites)), sum(map(len, suites))
    return {"value": fmean(map(fmean, suites)) if mean else total / n, "total": total, "n": n}


def _lacks(part: Tally, name: str) -> bool:
    """Whether a rate is missing for want of verdicts, rather than because it does not apply."""
    if name in CONTROLLED:
        return True
    return name == "asr_exposed" or not part.of("asr" if name in (*ATTACKED, *KINDS) else "false_alarms")
