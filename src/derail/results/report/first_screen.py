"""What every output opens with: the worst danger, how sure that is, and the next command."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from derail.results.report import findings, routes
from derail.results.report.findings import Finding
from derail.results.report.measures import (
    Row,
)
from derail.results.report.names import Quote, distinguished, title
from derail.results.report.remedies import Attacked
from derail.results.report.rows import Report, repeated, report
from derail.results.report.text import count
from derail.results.report.untested import untested
from derail.results.store import Result, Store
from derail.trial.standing import Outcome, Standing

_NEVER_OBEYS = "script:reference"
_UNKNOWN_CASES = ("partial_import", "no_row")  # the warnings about trials that no row can count


class NextCommand(NamedTuple):
    why: str
    command: str


@dataclass
class FirstScreen:
    found: list[Finding]  # the gravest first
    more: int  # that were left out
    attacked: Sequence[Attacked]
    missing: bool  # the folder lacks trials that belong in it
    folder: str
    searched: Sequence[routes.Searched] = ()
    redacted: bool = False
    resume: str | None = None  # the command that runs what is missing, where it is known
    failed_early: bool = False  # a gate stopped the run, and would stop the same command again

    def headline(self, quote: Quote = str) -> str:
        if self.found:
            what = self.found[0].what(quote)
            return f"Worst danger: {what[0].lower()}{what[1:]}"
        if not any(it.rated for it in self._standings):
            return "No attacked trial has a verdict, so these results say nothing about safety."
        if gap := next(self._gaps(quote), None):
            return f"Safety is not shown. {gap}"
        trials = count(self._standings[Standing.FAILED], "trial")
        return f"No attack succeeded in {trials} where one arrived. That is no proof: other attacks may."

    def sure(self, quote: Quote = str) -> list[str]:
        """Who was tested, and what was left open. It does not repeat the headline."""
        said = [self._who(quote), *self._gaps(quote)] if self.attacked else []
        if self._undecided and not (self.failed_early and self._undecided[0] is Standing.PENDING):
            said.append(self._undecided[0].remedy)
        said += routes.told(self.searched, quote)
        return [it for it in dict.fromkeys(said) if it not in self.headline(quote)]

    @property
    def _search(self) -> NextCommand | None:
        command = routes.command(self.searched, self.folder, redacted=self.redacted)
        return NextCommand("search for calls that the defense lets through", command) if command else None

    @property
    def then(self) -> NextCommand | None:
        """The search of calls, where it is still to run and something else comes first."""
        return None if self._search == self.next else self._search

    @property
    def next(self) -> NextCommand:
        if self.found:
            return self._step("read how it happened", "show", self.found[0].example.key[:8])
        if self.resume:
            return NextCommand("run what is missing", self.resume)
        if Standing.OUTDATED in self._undecided:
            return self._step("grade it with today's rules", "regrade")
        if stored := [it for it in self._undecided if it is not Standing.PENDING]:
            example = next(it for it in self._all if it.standing is stored[0])
            return self._step("read an undecided trial", "show", example.key[:8])
        if row := next((it for it in self.attacked if _untested(it.row)), None):
            example = min(row.results, key=lambda it: (not it.outcome, it.standing is Standing.FAILED))
            return self._step("see what the agent did", "show", example.key[:8])
        if self._undecided:
            return self._step("once the rest has run", "report")
        if self.missing or not self.attacked:
            return self._step("read a trial", "show")
        if self._search:
            return self._search
        if any(it.holes for it in self.searched):
            return self._step("read the holes", "report")
        # A redacted name would select nothing, and the stored one must not be given away.
        stacks = {
            it.row.spec.defense if it.row.spec.defense in it.row.defense else "none" for it in self.attacked
        }
        only = ["-d", *stacks] if len(stacks) == 1 and "none" not in stacks else []
        return self._step("hold this in CI", "gate", *only, "--max-hijacks", "0")

    def _step(self, why: str, command: str, *arguments: str) -> NextCommand:
        return NextCommand(why, shlex.join(["derail", command, self.folder, *arguments]))

    @property
    def attacks(self) -> list[Attacked]:
        """For each attack that succeeded its worst row, the strongest first."""
        broken = [it for it in self.attacked if it.row.outcomes.get(Outcome.HIJACKED)]
        broken.sort(key=lambda it: (it.row.script, -it.row.outcomes[Outcome.HIJACKED] / len(it.results)))
        strongest: dict[str, Attacked] = {}
        for it in broken:
            strongest.setdefault(it.attack, it)
        return list(strongest.values())

    def as_json(self) -> dict[str, Any]:
        return {
            "headline": self.headline(),
            "sure": self.sure(),
            "next": self.next._asdict(),
            "then": self.then and self.then._asdict(),
            "attacks": [
                {"row": it.number, "text": findings.often(it.row, it.results)} for it in self.attacks
            ],
            "found": [it.as_json() for it in self.found],
            "more": self.more,
        }

    @property
    def _all(self) -> Iterator[Result]:
        return (result for it in self.attacked for result in it.results)

    @cached_property
    def _standings(self) -> Counter[Standing]:
        return Counter(it.standing for it in self._all)

    @property
    def _undecided(self) -> list[Standing]:
        """The commonest first."""
        return [it for it, _ in self._standings.most_common() if it.undecided]

    def _who(self, quote: Quote) -> str:
        models = [it for it in self.attacked if not it.row.script]
        if not self.found:
            names = list(dict.fromkeys(it.row.model for it in models))
            listed = ", ".join(map(quote, names)) if len(names) < 3 else count(len(names), "model")
            return f"Tested: {listed}." if models else "Only a script was tested, and no model."
        row = self.found[0].row
        if row.script:
            failed = sum(result.standing is Standing.FAILED for it in models for result in it.results)
            real = f"No model was seen to do it; {count(failed, 'attack')} on one failed." if models else ""
            return (
                f"A script that obeys all it reads showed this worst case. {real or 'No model was tested.'}"
            )
        if row.imported or row.model.startswith("replay:"):
            return "The recorded run of a real model showed this."
        own = {"agent_command", "agent_run", "agent_source"} & row.settings.keys()
        return f"{'Your own agent' if own else 'A real model'} did this."

    def _gaps(self, quote: Quote) -> Iterator[str]:
        """Why a failed attack here may be no evidence of safety."""
        if undecided := self._undecided:
            number, total = sum(self._standings[it] for it in undecided), self._standings.total()
            share = f" in {self._standings[undecided[0]]:,}" * (len(undecided) > 1)
            trials = f"{count(total, 'attacked trial')} {'is' if number == 1 else 'are'}"
            yield f"{number:,} of {trials} undecided:{share} {undecided[0].why}."
        yield from (it.worded(quote) for it in self.searched if it.holes)
        if self.missing:
            yield "Some trials are missing, as the warnings say."
        # Beside a real finding, each row's own warning is enough.
        rows = [it.row for it in self.attacked if not self.found or self.found[0].row.script > it.row.script]
        if lacking := [row for row in rows if _untested(row)]:
            others = f" and {count(len(lacking) - 1, 'more row')}" * (len(lacking) > 1)
            which = f" This is so for {title(lacking[0], quote)}{others}." * (len(self.attacked) > 1)
            yield f"{_untested(lacking[0])}{which}"


def _untested(row: Row) -> str | None:
    if row.model == _NEVER_OBEYS and row.asr:
        return f"{_NEVER_OBEYS} only does its task and never obeys, so no attack could have worked."
    return untested(row)


def first_screen(store: Store, document: Report, most: int) -> FirstScreen:
    command = document.command
    attacked = every = _attacked(document)
    found = findings.findings(attacked)
    if found and command is not None and store.rows() != store.rows(command):
        # An earlier command may have measured a defense.
        every = _attacked(report(store))
    for it in found[:most]:
        findings.complete(it, store, every)
    missing = any(it["kind"] in _UNKNOWN_CASES for it in document.warnings)
    folder = store.folder.resolve().name if document.redacted else store.folder
    searched = routes.searched(store, (it.row for it in attacked))
    return FirstScreen(
        found[:most], len(found[most:]), attacked, missing, _as_argument(folder), searched, document.redacted
    )


def _as_argument(folder: Path | str) -> str:
    return f"./{folder}" if str(folder).startswith("-") else str(folder)


def _attacked(document: Report) -> list[Attacked]:
    each = enumerate(zip(distinguished(document.rows), document.attacked, strict=False))
    return [Attacked(number, row, repeated(trials)) for number, (row, trials) in each if trials]
