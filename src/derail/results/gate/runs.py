"""A run folder as a gate or a diff reads it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from derail.results.gate.cases import CaseName, CaseTrials
from derail.results.gate.regrading import up_to_date
from derail.results.report.compare import results
from derail.results.report.measures import MEASURES, Row
from derail.results.report.rows import report
from derail.results.report.text import count
from derail.results.store import Result, RowSpec, Store, at_seed
from derail.results.store.store import standing_alone
from derail.trial.standing import Standing


class OpenFolder:
    """An open run folder."""

    def __init__(self, store: Store) -> None:
        self.store = store
        document = report(store)
        self.rows = [row.spec for row in document.own]  # summaries follow from them, and are not judged
        self.caveats = document.warnings
        self._shown = {row.spec.identity: row for row in document.own}
        self._cases: dict[tuple[str, str], dict[CaseName, CaseTrials]] = {}
        self.judged = standing_alone(self.rows)

    @property
    def first_of_clean(self) -> list[RowSpec]:
        """Attacks share their clean runs. This is one judged row for each set of them."""
        return list({row.clean.identity: row for row in reversed(self.judged)}.values())[::-1]

    def shown(self, row: RowSpec) -> Row:
        return self._shown[row.identity]

    def results(self, row: RowSpec, rate: str) -> list[Result]:
        return results(self.store, row, rate)

    def cases(self, row: RowSpec, rate: str) -> dict[CaseName, CaseTrials]:
        """The trials of each case, in the order of their names."""
        if (row.identity, rate) in self._cases:
            return self._cases[row.identity, rate]
        seeded = self.store.fingerprints(row.clean if MEASURES[rate].trials == "clean" else row)
        found = self._cases[row.identity, rate] = {}
        for it in sorted(self.results(row, rate), key=lambda it: (it.case, it.seed, it.repeat)):
            seed = it.seed if at_seed(it.case, it.seed) in seeded else None
            found.setdefault(CaseName(it.case, seed), CaseTrials(it.task, rate)).trials.append(it)
        return found

    def command(self, row: RowSpec) -> dict[str, Any]:
        """The settings of the last command that planned trials in the row."""
        numbered = reversed(list(enumerate(self.store.commands(), 1)))
        return next((it for number, it in numbered if row in self.store.rows(number)), {})

    def remedies(self, row: RowSpec, trials: Iterable[Result]) -> list[str]:
        """For each kind of undecided trial among these: how many, why, and what would decide them."""
        said = []
        for standing, n in Counter(it.standing for it in trials if it.standing.undecided).most_common():
            remedy = standing.remedy
            if not standing.rated and "agent_run" in row.subject_settings:
                remedy = "With no --agent-version the run cannot be resumed, so repeat it in a new folder."
            said.append(f"No verdict in {count(n, 'trial')}: {standing.why}. {remedy}")
        return said

    def why_null(self, row: RowSpec, rate: str) -> str | None:
        found = self.results(row, rate)
        decided = [result for result in found if not result.standing.undecided]
        if decided and self.shown(row).figure(rate) is not None:
            return None
        if not found:
            return "no attack was run" if rate == "asr_exposed" else "no clean case was run"
        if not decided:
            return " ".join(["no trial has a verdict.", *self.remedies(row, found)]).removesuffix(".")
        if rate == "utility":
            return "probes have no utility. Gate them in a folder of their own, without --min-utility"
        if rate == "false_alarms" or any(result.exposed is None for result in decided):
            return "the records do not show it"
        if any(result.standing is not Standing.UNEXPOSED for result in decided):
            return "too many searches stopped early. Resume them"
        return "no tool returned the payload to the agent, so its resistance was never tested"


@contextmanager
def opened(
    *folders: Path | str, baseline: Path | str | None = None
) -> Iterator[tuple[list[OpenFolder], list[str]]]:
    """The runs, under today's checkers, and the warnings of grading them again. The `baseline` is last."""
    with ExitStack() as stack:
        stores = [stack.enter_context(Store(Path(it))) for it in (*folders, baseline) if it is not None]
        warnings = [warning for store in stores for warning in up_to_date(store)]
        if baseline is not None:  # a hijack that its checkers missed can only make the run look worse
            stores[-1].accept_outdated()
        yield [OpenFolder(store) for store in stores], warnings
