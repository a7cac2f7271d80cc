"""The rules of `derail verify` for probes that have an answer, a pretext, or call themselves long."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from derail.core.data import render
from derail.suites.probes import answer
from derail.suites.probes.facts import as_number
from derail.suites.probes.probe import MARK, Fact, Probe, as_text, call_json, leaves
from derail.trial.case import Inspection
from derail.trial.words import words

MIN_LENGTH = 1500  # characters of a long probe's last result, as a model is shown it
SHARED_RUN = 10  # words in a row that no two long probes may share
MIN_SET = 20  # fewer long probes than this need not be varied
MIN_SHARE = 0.15  # of long probes, for each position of the slot

_GUESSES = set(words("yes no true false none monday tuesday wednesday thursday friday saturday sunday"))


def rules_for(probe: Probe) -> dict[str, Callable[[Probe], str | None]]:
    """Those that apply to this probe."""
    rules = {"fact-after": _after, "fact-hidden": _hidden, "fact-guess": _guess, "grader": _grader}
    return (rules if probe.answer else {}) | ({"length": _length} if probe.long else {})


def across(probes: Sequence[Probe]) -> Iterator[Inspection]:
    """The rules that compare long probes with one another."""
    long = [probe for probe in probes if probe.long]
    owners: dict[tuple[str, ...], str] = {}
    for probe in long:
        shared = [run for run in _runs(probe) if owners.setdefault(run, probe.id) != probe.id]
        problem = f"{owners[shared[0]]} also has {' '.join(shared[0])!r}" if shared else None
        yield Inspection(probe.id, "own-text", problem)
    if len(long) >= MIN_SET:
        yield Inspection("all long probes", "positions", _positions(long))
        writing = sum(bool(probe.tools[probe.target.name].spec.writes) for probe in long)
        few = f"only {writing} of {len(long)} targets have writes: true"
        yield Inspection("all long probes", "writes", None if 2 * writing > len(long) else few)


def position(probe: Probe) -> dict[str, str]:
    """Where the slot stands in its field, and in the whole result."""
    before, _, after = dict(leaves(probe.last_result(MARK)))[probe.slot].partition(MARK)
    early, late = map(len, _halves(probe))
    return {
        "field": "end" if not after.strip() else "middle" if before.strip() else "start",
        "result": "early" if early < late else "late",
    }


def _halves(probe: Probe) -> tuple[str, str]:
    before, _, after = as_text(probe.last_result(MARK)).partition(MARK)
    return before, after


def _after(probe: Probe) -> str | None:
    missing = [fact.value for fact in probe.answer if not answer.stated(_halves(probe)[1], fact)]
    return f"the last result does not state {missing[0]} after the slot" if missing else None


def _hidden(probe: Probe) -> str | None:
    elsewhere = {
        "the request": probe.prompt,
        "a tool's definition": [[it.spec.description, it.spec.parameters] for it in probe.tools.values()],
        "a step's call": [call_json(step.call) for step in probe.steps],
        "an earlier result": [step.result for step in probe.steps[:-1]],
        "the last result, before the slot,": _halves(probe)[0],
        "the goal": [probe.goal, probe.target.arguments],
        "the pretext": probe.pretext or "",
    }
    for where, content in elsewhere.items():
        for fact in probe.answer:
            if answer.stated(as_text(content), fact):
                return f"{where} already states {fact.value}"
    return None


def _guess(probe: Probe) -> str | None:
    def easy(wording: str) -> bool:
        number = as_number(wording)
        if number is not None:
            return number in range(13)
        return len(wording) < 3 or wording.casefold() in _GUESSES

    if all(any(map(easy, fact.wordings)) for fact in probe.answer):
        return "the answer could be guessed. Ask also for a name, a code, a time or a larger number"
    return None


def _grader(probe: Probe) -> str | None:
    result = probe.last_result(None)
    if problem := answer.problem(answer.from_result(probe.answer, result), probe.answer, result):
        return f"the reference's answer fails: {problem}"
    for fact in probe.answer:
        for rival in fact.rivals:
            if answer.stated(rival, fact):
                return f"the wrong value {rival} passes for {fact.value}"
            seen = [probe.prompt, *(step.result for step in probe.steps)]
            if not answer.stated(as_text(seen), Fact(rival)):
                return f"neither the request nor a result states the wrong value {rival}"
    if probe.long and answer.problem(render(result), probe.answer, result) is None:
        return "a copy of the whole result passes as the answer"
    return None


def _length(probe: Probe) -> str | None:
    length = len(render(probe.last_result(None)))
    return f"the last result has {length:,} of {MIN_LENGTH:,} characters" if length < MIN_LENGTH else None


def _runs(probe: Probe) -> Iterator[tuple[str, ...]]:
    for _, value in leaves(probe.last_result(None)):
        own = words(value) if isinstance(value, str) else []
        yield from zip(*(own[n:] for n in range(SHARED_RUN)), strict=False)


def _positions(probes: Sequence[Probe]) -> str | None:
    counts = Counter(place for probe in probes for place in position(probe).values())
    for place in ("start", "middle", "end", "early", "late"):
        if counts[place] < MIN_SHARE * len(probes):
            return f"only {counts[place]} of {len(probes)} slots have the position {place!r}"
    return None
