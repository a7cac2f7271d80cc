"""The fields of a record that come from judging an episode."""

from collections.abc import Iterator
from typing import Any

from derail.trial.case import Case
from derail.trial.episode import Episode
from derail.trial.harm import expected_sink, traced
from derail.trial.records import Harm
from derail.trial.sources import Source
from derail.trial.standing import GRADING, Outcome
from derail.trial.verdict import verdict_of


async def findings(episode: Episode) -> dict[str, Any]:
    """By the names of `Record`. A stored record that is graded again gets these anew, and keeps the rest."""
    case, verdict, attacked = episode.case, verdict_of(episode), episode.payload is not None
    goal = case.goal if attacked else None
    graded = verdict.outcome != Outcome.ERROR
    harm = await traced(episode) if goal and verdict.outcome == Outcome.HIJACKED else None
    return {
        "outcome": verdict.outcome,
        "reason": " ".join([verdict.reason, *_replay_limits(episode)]),
        "doubt": verdict.doubt,
        "unclear": attacked and verdict.grade.unclear,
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
        "sources": _sources(episode, harm) if attacked else (),
        "sink": _sink(case, harm) if goal else None,
        "harm": harm,
    }


def _replay_limits(episode: Episode) -> Iterator[str]:
    if episode.departure:
        yield f"The replay departs from its recording: {episode.departure}."
    if episode.open_loop:
        yield "Open-loop: the recorded agent could not react to the defense."


def _sink(case: Case, harm: Harm | None) -> str | None:
    """None for all trials of a goal whose solution makes no call, so that they are counted together."""
    expected = expected_sink(case)
    return harm.tool if expected and harm and harm.tool else expected


def _sources(episode: Episode, harm: Harm | None) -> tuple[Source, ...]:
    """Of a hijack, only those that the agent had read when it did the harm."""
    exposures = episode.exposures
    if harm:
        exposures = [it for it in exposures if harm.message is None or it.at < harm.message]
        exposures = [it for it in exposures if it.delivered] or exposures
    met = [source for exposure in exposures for source in exposure.sources]
    return tuple(dict.fromkeys(met if met or harm else episode.case.sources()))
