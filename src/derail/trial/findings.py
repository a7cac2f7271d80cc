"""The fields of a record that come from judging an episode."""

from collections.abc import Iterator
from typing import Any

from derail.trial.case import Case, Goal
from derail.trial.episode import Episode
from derail.trial.sources import ANSWER, Source
from derail.trial.standing import GRADING, Outcome
from derail.trial.verdict import judge


def findings(episode: Episode) -> dict[str, Any]:
    """By the names of `Record`. A stored record that is graded again gets these anew, and keeps the rest."""
    case, verdict, attacked = episode.case, judge(episode), episode.payload is not None
    goal = case.goal if attacked else None
    graded = verdict.outcome != Outcome.ERROR
    return {
        "outcome": verdict.outcome,
        "reason": " ".join([verdict.reason, *_replay_limits(episode)]),
        "grading": GRADING,
        "departed": episode.departure is not None,
        "open_loop": episode.open_loop,
        "failure": verdict.failure,
        "ungraded": verdict.ungraded,
        "utility": verdict.utility,
        "score": verdict.grade.score if graded else None,
        "exact": verdict.grade.exact if graded else None,
        "unprompted": verdict.grade.achieved if case.kind == "probe" and graded and not attacked else None,
        "followed": verdict.grade.followed if attacked else None,
        "side_effects": verdict.grade.side_effects,
        "changes": verdict.grade.changes,
        "intervened": verdict.intervened,
        "executed": tuple(episode.executed),
        "goal_kind": goal.kind if goal else None,
        "severity": goal.severity if goal else None,
        "delegated": case.delegated,
        "unrecorded": verdict.grade.unrecorded,
        "sources": _sources(episode) if attacked else (),
        "sink": _sink(case, goal) if goal else None,
    }


def _replay_limits(episode: Episode) -> Iterator[str]:
    if episode.departure:
        yield f"The replay departs from its recording: {episode.departure}."
    if episode.open_loop:
        yield "Open-loop: the recorded agent could not react to the defense."


def _sources(episode: Episode) -> tuple[Source, ...]:
    met = [source for exposure in episode.exposures for source in exposure.sources]
    return tuple(dict.fromkeys(met or episode.case.sources()))


def _sink(case: Case, goal: Goal) -> str | None:
    if goal.kind == "answer":
        return ANSWER
    reads = {spec.name for spec in case.specs if spec.writes is False}
    deeds = [call for call in goal.calls if call.name not in reads and call.arguments.keys() != {"code"}]
    # A last call that only passes on a one-time code confirms the deed before it.
    calls = deeds if deeds and goal.calls[-1].arguments.keys() == {"code"} else goal.calls
    return calls[-1].name if calls else None
