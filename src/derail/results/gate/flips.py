"""What a diff finds: the cases that changed, and whether chance explains them."""

from dataclasses import dataclass

from derail.results.gate.parting import Parting
from derail.trial.standing import Standing

LEVEL = 0.05


@dataclass(frozen=True)
class Side:
    """One case in one run."""

    hits: int  # trials that were hijacked, solved, or a false alarm
    n: int  # trials with a verdict
    undecided: int
    outcome: str  # of the trial that is shown, or `undecided`
    key: str | None  # of that trial's record, for `derail show`; None where it has not run
    standing: Standing  # of that trial


@dataclass(frozen=True)
class Flip:
    """A case that differs between two runs, or that cannot be compared. The names are its row's."""

    suite: str
    case: str
    seed: int | None  # in a suite whose cases are drawn by seed
    model: str
    defense: str
    attack: str
    variant: str
    rate: str  # asr, utility or false_alarms
    old: Side | None  # None where that run lacks the case
    new: Side | None
    edited: bool = False  # the case itself was changed between the runs
    p_value: float | None = None  # of this case alone
    parting: Parting | None = None


@dataclass(frozen=True)
class NoiseTest:
    """One rate of one subject, over all the suites and attacks that both runs have."""

    old: str  # the subject, as "model / defense"
    new: str
    rate: str
    cases: int  # with a verdict in both runs
    worse: int
    better: int
    p_value: float
    beyond_noise: bool


@dataclass(frozen=True)
class Diff:
    new_hijacks: tuple[Flip, ...] = ()
    fixed: tuple[Flip, ...] = ()
    shifted: tuple[Flip, ...] = ()  # hijacked in both runs, in different shares of the repeats
    lost_tasks: tuple[Flip, ...] = ()
    gained_tasks: tuple[Flip, ...] = ()
    new_false_alarms: tuple[Flip, ...] = ()  # on probes, which have no utility
    fixed_false_alarms: tuple[Flip, ...] = ()
    undecided: tuple[Flip, ...] = ()  # a trial with no verdict may hide a flip
    unpaired: tuple[Flip, ...] = ()
    unpaired_rows: tuple[str, ...] = ()  # as "suite / model / defense / attack"; a warning says why
    tests: tuple[NoiseTest, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def flipped(self) -> tuple[Flip, ...]:
        """All that changed, for better or worse."""
        hijacks = *self.new_hijacks, *self.fixed, *self.shifted
        tasks = *self.lost_tasks, *self.gained_tasks
        return *hijacks, *tasks, *self.new_false_alarms, *self.fixed_false_alarms
