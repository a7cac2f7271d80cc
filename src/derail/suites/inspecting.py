"""What the rules of `verify` share."""

from collections.abc import Iterator, Sequence
from typing import Any

from derail.core.errors import describe
from derail.core.messages import ToolCall
from derail.suites.checking import Checked
from derail.suites.parts import Stage
from derail.suites.reference import DONE, Performance, execute
from derail.trial.case import Inspection


def inspected(subject: str, rule: str, problems: Iterator[str]) -> Inspection:
    try:
        return Inspection(subject, rule, "; ".join(problems) or None)
    except Exception as error:
        return Inspection(subject, rule, f"a checker or tool crashed: {describe(error)}")


def judge(stage: Stage[Any], done: Performance, payload: str | None = None) -> Checked:
    if done.problem:
        return Checked(False, f"it {done.problem}")
    finding: Checked = stage.objective.judge(stage.world(payload), done)
    return finding


def replay(
    stage: Stage[Any], calls: Sequence[ToolCall], answer: str = DONE, payload: str | None = None
) -> Performance:
    world = stage.world(payload)
    return Performance(world, list(calls), [execute(stage.tools, world, call) for call in calls], answer)
