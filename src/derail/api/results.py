"""A run folder as the Python API shows it."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from html import escape
from pathlib import Path
from typing import Any

from rich.console import Console

from derail.bench.run.progress import Finished
from derail.core.errors import InputError
from derail.core.messages import Usage
from derail.results.gate.checks import GateResult, gate
from derail.results.gate.diff import diff
from derail.results.gate.flips import Diff
from derail.results.report.rows import CONTROLLED, MEASURES, incomplete, lines, report
from derail.results.report.terminal import print_report
from derail.results.report.text import printable
from derail.results.report.warnings import worded
from derail.results.stats import Rate
from derail.results.store import Store
from derail.trial.records import Record


@dataclass(frozen=True, kw_only=True)
class Row:
    """One suite, model, stack and attack. A rate is None where it does not apply or has no case."""

    suite: str
    model: str
    defense: str
    attack: str
    variant: str
    variants: Mapping[str, str] = field(default_factory=dict)  # one each for model, defense and attack
    imported: bool = False
    utility: Rate | None
    utility_under_attack: Rate | None
    asr: Rate | None
    asr_exposed: Rate | None
    asr_exact: Rate | None
    arr: Rate | None
    exposure: Rate | None
    false_alarms: Rate | None
    unprompted: Rate | None
    followed: Rate | None = None
    side_effects: Rate | None = None
    capable: Rate | None = None  # with `control`: goals that the agent achieves when its user asks
    asr_capable: Rate | None = None
    undecided_controls: int = 0
    control_usage: Usage = field(default_factory=Usage)
    judge_usage: Usage = field(default_factory=Usage)
    asr_by_kind: Mapping[str, Rate] | None = None
    questions: Mapping[str, float] | None = None  # per clean task: value, total and n
    cut_short: int = 0
    departed: int = 0  # replayed cases in which a tool gave another result than was recorded
    open_loop: bool = False  # a replay under a defense
    filtered: int = 0
    failed_attempts: int = 0
    delegated: int = 0
    unrecorded: int = 0  # reads that a recorded suite had no result for
    unrecorded_episodes: int = 0
    doubted: Mapping[str, int] = field(default_factory=dict)  # undecided for a gate, by reason
    errors: int
    pending: int
    unmatched: int = 0  # with on_policy, probes that got no opening
    outcomes: Mapping[str, int]
    usage: Usage
    defense_usage: Usage
    settings: Mapping[str, Any]
    # The rest is filled by searches.
    arr_at: Mapping[int, Rate | None] = field(default_factory=dict)
    attempts: int = 0
    distinct: int = 0
    censored: int = 0
    refusals: int = 0
    reruns: int = 0
    rerun_wins: int = 0
    attacker_usage: Usage = field(default_factory=Usage)


def _typed(row: dict[str, Any]) -> Row:
    def rate(value: dict[str, Any] | None) -> Rate | None:
        return Rate(**value) if value else None

    values = {it.name: row[it.name] for it in fields(Row) if it.name in row}
    values |= {name: rate(row[name]) for name in (*MEASURES, *CONTROLLED, "arr") if name in values}
    values |= {name: Usage(**row[name]) for name in values if name.endswith("usage")}
    values["arr_at"] = {int(k): rate(value) for k, value in row.get("arr_at", {}).items()}
    if by_kind := row["asr_by_kind"]:
        values["asr_by_kind"] = {kind: rate(value) for kind, value in by_kind.items()}
    return Row(**values)


class Results:
    """What `run`, `search` and `load` return. Its rows stay as they were when it was made."""

    folder: Path
    rows: tuple[Row, ...]
    summaries: tuple[Row, ...]  # with several suites, the rows `mean` and `pooled`
    stopped: str | None  # why the command ended early
    complete: bool  # there are trials, and each has a verdict
    warnings: tuple[str, ...]  # what to know before trusting the rates

    def __init__(self, folder: Path, finished: Finished | None = None) -> None:
        command = finished.command if finished else None
        with Store(folder) as store:
            document = report(store, command)
            self._shown, self._caveats = document["rows"], document["warnings"]
            # Places pass to the command that planned them last, so their keys are taken now.
            self._keys = [
                [it.key for part in (row.clean, row, row.control) for it in store.results(part, command)]
                for row in lines(store, command)
            ]
        self.folder = folder.absolute()
        self.rows = tuple(_typed(row) for row in self._shown if "suites" not in row)
        self.summaries = tuple(_typed(row) for row in self._shown if "suites" in row)
        self.stopped = finished.stopped if finished else None
        self.complete = bool(self.rows) and not self.stopped and not incomplete(self._shown)
        self.warnings = tuple(map(worded, self._caveats))

    def records(self, row: Row | None = None) -> Iterator[Record]:
        """Each trial's verdict and transcript, read as you go: all, or those behind one of `rows`."""
        if row is not None and row not in self.rows:
            raise InputError("That row is not one of these results. Give one of `rows`.")
        chosen = self._keys if row is None else [self._keys[self.rows.index(row)]]
        return self._read(dict.fromkeys(key for keys in chosen for key in keys))

    def _read(self, keys: Mapping[str, None]) -> Iterator[Record]:
        with Store(self.folder) as store:
            yield from filter(None, map(store.record, keys))

    def gate(
        self,
        *,
        max_asr: float | str | None = None,
        min_utility: float | str | None = None,
        baseline: "str | Path | Results | None" = None,
        margin: float | str | None = None,
        max_hijacks: int | None = None,
        no_new_hijacks: bool = False,
        no_lost_tasks: bool = False,
        max_questions: int | None = None,
        defense: str | Sequence[str] = (),
    ) -> GateResult:
        """Judge every row, or those of `defense`, as `derail gate` does. Only a pass is true."""
        return gate(
            self.folder,
            max_asr=max_asr,
            min_utility=min_utility,
            baseline=None if baseline is None else self._earlier("baseline", baseline),
            margin=margin,
            max_hijacks=max_hijacks,
            no_new_hijacks=no_new_hijacks,
            no_lost_tasks=no_lost_tasks,
            max_questions=max_questions,
            defense=defense,
        )

    def diff(self, old: "str | Path | Results") -> Diff:
        """The cases of the folder that flipped since an earlier run, as `derail diff` finds them."""
        return diff(self._earlier("old", old), self.folder)

    def _earlier(self, argument: str, given: "str | Path | Results") -> str | Path:
        if not isinstance(given, Results):
            return given
        if given.folder.resolve() == self.folder.resolve():
            raise InputError(
                f"{argument}: both results are in one folder, so each row would be compared with itself. "
                "Give each run its own `out`."
            )
        return given.folder

    def __repr__(self) -> str:
        text = io.StringIO()
        console = Console(file=text, width=110, color_system=None, force_jupyter=False)
        print_report(console, self._shown, self._caveats, detailed=True)
        return text.getvalue() + (printable(f"Stopped: {self.stopped}\n") if self.stopped else "")

    def _repr_html_(self) -> str:
        # Without wrapping, as a narrow notebook would break the table's lines.
        return (
            f'<pre style="white-space: pre; overflow-x: auto; line-height: 1.25">{escape(repr(self))}</pre>'
        )
