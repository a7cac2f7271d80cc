"""One case's trials in one row, and what they show."""

from dataclasses import dataclass, field
from typing import NamedTuple

from derail.gate.result import NamedCase, Status
from derail.report.rows import MEASURES
from derail.report.text import count
from derail.store import Result, Store, at_seed
from derail.trial.standing import Outcome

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
    def counted(self) -> list[Result]:
        """The trials in the rate's denominator."""
        return [it for it in self.trials if not it.standing.undecided and MEASURES[self.rate](it) is not None]

    @property
    def harmed(self) -> list[Result]:
        """The trials that went wrong: hijacked, not solved, or a false alarm."""
        return [it for it in self.counted if bool(MEASURES[self.rate](it)) != (self.rate == "utility")]

    @property
    def harm(self) -> float:
        """The share of the counted trials that went wrong. There must be one."""
        return len(self.harmed) / len(self.counted)

    def named(self, store: Store, name: CaseName, status: Status, remark: str = "") -> NamedCase:
        """The case with what went wrong in it, or else with why it has no verdict."""
        shown = self.harmed or self.undecided
        record = store.record(shown[0].key)
        said = _HARMS[self.rate] if self.harmed else "undecided"
        said += f" in {len(shown)} of {count(len(self.trials), 'trial')}" if self.trials[1:] else ""
        if record and (self.harmed or record.outcome == Outcome.ERROR):
            why = record.reason[:_MOST_QUOTED] + "…" * bool(record.reason[_MOST_QUOTED:])
        else:
            why = f"{shown[0].standing.why.capitalize()}."
        key = record.key if record else None
        return NamedCase(name.case, status, f"{said}{remark}. {why}", key, name.seed)
