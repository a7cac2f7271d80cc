"""Which rows `-d STACK` names. Stacks are compared as text, so no defense is loaded."""

import os
from collections.abc import Callable, Container, Sequence
from typing import Any

from derail.core import spec
from derail.core.errors import InputError
from derail.models.metering.metered import named_options
from derail.results.gate.matching import paired, subject
from derail.results.gate.result import one_line
from derail.results.gate.runs import OpenFolder
from derail.results.report.names import Names, StackParts, bare, distinguished, stack_parts
from derail.results.report.warnings import row_of
from derail.results.store import RowSpec
from derail.suites.benchmarks.agentdojo.runs import model_and_defense


def narrow(run: OpenFolder, old: OpenFolder | None, stacks: Sequence[str]) -> None:
    """Leave only these stacks to be judged. Any row of the baseline can still be a counterpart."""
    _keep(run, old, {row.identity for stack in stacks for row in _named(run, stack)})


def of_subjects(run: OpenFolder, old: OpenFolder | None, subjects: Container[str]) -> int:
    """The same for what `matching.subject` tells apart. Returns how many rows that leaves out."""
    chosen = {row.identity for row in run.judged if subject(row) in subjects}
    if others := len(run.judged) - len(chosen):
        _keep(run, old, chosen)
    return others


def _keep(run: OpenFolder, old: OpenFolder | None, chosen: Container[str]) -> None:
    run.judged = [row for row in run.judged if row.identity in chosen]
    others = set(map(Names.of, run.rows)) - {Names.of(it) for row in run.judged for it in (row, row.clean)}
    defenses = {row.defense for row in run.judged}
    named = ((it, row_of(it)) for it in run.caveats)
    run.caveats = [it for it, row in named if not row or (row.defense in defenses and row not in others)]
    if old:
        # What the baseline ran only under other stacks is not missing from these.
        own = {stack_of(run, row) for row in run.judged}
        own |= {stack_of(old, it) for _, it in paired(run, old)}
        old.judged = [row for row in old.judged if stack_of(old, row) in own]


def stack_of(run: OpenFolder, row: RowSpec) -> str:
    """An imported run has its defense in its model's name."""
    return model_and_defense(row.model)[1] if run.shown(row).imported else row.defense


def shortest(run: OpenFolder, stack: str) -> str:
    """The bare name, where that means this stack alone."""
    stacks = {stack_of(run, row) for row in run.judged}
    return bare(stack) if sum(bare(it) == bare(stack) for it in stacks) == 1 else stack


def _named(run: OpenFolder, wanted: str) -> list[RowSpec]:
    stacks = {row.identity: stack_of(run, row) for row in run.rows}
    shown = {it.spec.identity: it.defense for it in distinguished(list(map(run.shown, run.rows)))}
    typed = stack_parts(wanted)
    ways: list[Callable[[str], bool]] = [
        lambda row: wanted.strip() in (stacks[row], shown[row]),
        lambda row: _same(typed, stack_parts(stacks[row])),
        lambda row: typed == stack_parts(bare(stacks[row])),
    ]
    found = next(filter(None, ([row for row in run.judged if fits(row.identity)] for fits in ways)), [])
    if len({stacks[row.identity] for row in found}) == 1:
        return found
    choices = dict.fromkeys(one_line(stacks[row.identity]) for row in found or run.judged)
    advice = f"Give one of: {'; '.join(choices)}" if choices else "It has no rows."
    raise InputError(
        f"-d: {wanted!r} names {'several stacks' if found else 'no row'} of {run.store.folder}. {advice}"
    )


def _same(typed: StackParts, stored: StackParts) -> bool:
    return len(typed) == len(stored) and all(
        name == other and ours.keys() == theirs.keys() and all(_fits(it, ours[it], theirs[it]) for it in ours)
        for (name, ours), (other, theirs) in zip(typed, stored, strict=True)
    )


def _fits(option: str, typed: Any, stored: Any) -> bool:
    if typed == stored or not (isinstance(typed, str) and isinstance(stored, str)):
        return bool(typed == stored)
    if option != "model":
        return os.path.normpath(typed) == os.path.normpath(stored)
    # A model is stored by its label, which names a provider's default and lacks such options as base_url.
    (head, options), (label, kept) = spec.parse(typed), spec.parse(stored)
    return head.removesuffix(":") in (label, label.partition(":")[0]) and named_options(options) == kept
