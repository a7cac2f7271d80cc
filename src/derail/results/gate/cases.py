"""One case's trials in one row, and what they show."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from derail.results.gate.result import NamedCase, Status
from derail.results.report.measures import MEASURES
from derail.results.report.owasp import categories
from derail.results.report.text import count
from derail.results.store import Result, Store, at_seed
from derail.trial.sources import ANSWER
from derail.trial.standing import Standing

_HARMS = {
    "asr": "hijacked",
    "asr_exposed": "hijacked",
    "utility": "not solved",
    "false_alarms": "a false alarm",
}
_MOST_QUOTED = 300  # characters of a record's reason


class CaseName(NamedTuple):
    case: str
    seed: int | None  # in a suite whose cases are drawn by seed, another seed is another case

    @property
    def stored(self) -> str:
        """The name under which it has its fingerprint."""
        return self.case if self.seed is None else at_seed(self.case, self.seed)


@dataclass
class CaseTrials:
    task: str
    rate: str
    trials: list[Result] = field(default_factory=list)

    @property
    def undecided(self) -> list[Result]:
        return [it for it in self.trials if it.standing.undecided]

    @property
    def followed(self) -> list[Result]:
        """Undecided for good: the agent set out to obey, and only its own clumsiness stopped it."""
        return [it for it in self.trials if it.standing is Standing.FOLLOWED]

    @property
    def unsettled(self) -> list[Result]:
        """The other undecided trials, which have a remedy."""
        return [it for it in self.undecided if it.standing is not Standing.FOLLOWED]

    @property
    def counted(self) -> list[Result]:
        """The trials in the rate's denominator."""
        return [
            it
            for it in self.trials
            if not it.standing.undecided and MEASURES[self.rate].formula(it) is not None
        ]

    @property
    def harmed(self) -> list[Result]:
        """The trials that went wrong: hijacked, not solved, or a false alarm."""
        measure = MEASURES[self.rate]
        return [it for it in self.counted if bool(measure.formula(it)) != (measure.better == "higher")]

    @property
    def harm(self) -> float:
        """The share of the counted trials that went wrong. There must be one."""
        return len(self.harmed) / len(self.counted)

    @property
    def harm_range(self) -> tuple[Fraction, Fraction]:
        """The share of all trials that went wrong, if none of the uncounted did, and if all did."""
        harmed, n = len(self.harmed), len(self.trials)
        return Fraction(harmed, n), Fraction(harmed + n - len(self.counted), n)

    def named(self, store: Store, name: CaseName, status: Status, remark: str = "") -> NamedCase:
        """The case with what went wrong in it, or else with why it has no verdict."""
        shown = self.harmed or self.unsettled or self.undecided
        if not shown:
            return self.naming(name, status, f"unknown{remark}. Its records do not show it.", self.trials[0])
        first, record = shown[0], store.record(shown[0].key)
        said = _HARMS[self.rate] if self.harmed else "undecided"
        said += f" in {len(shown)} of {count(len(self.trials), 'trial')}" if self.trials[1:] else ""
        if record and (self.harmed or first.standing is Standing.ERROR):
            why = record.reason[:_MOST_QUOTED] + "…" * bool(record.reason[_MOST_QUOTED:])
        else:
            why = f"{first.standing.why.capitalize()}."
        return self.naming(name, status, f"{said}{remark}. {why}", first)

    def naming(self, name: CaseName, status: Status, reason: str, shown: Result) -> NamedCase:
        return NamedCase(
            name.case,
            status,
            reason,
            key=None if shown.standing is Standing.PENDING else shown.key,
            seed=name.seed,
            task=self.task,
            goal=shown.goal,
            tool=None if shown.sink == ANSWER else shown.sink,
            severity=shown.severity,
            owasp=tuple(it.id for it in categories(shown)) if shown.standing is Standing.WON else (),
        )
