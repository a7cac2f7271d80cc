"""`derail verify`: each case shows its payload, and counts its goal's calls and nothing less."""

from collections.abc import Iterator, Sequence

from derail.core.messages import ToolCall
from derail.trial.case import Case, Evidence, Inspection


def inspections(cases: Sequence[Case]) -> list[Inspection]:
    return [
        Inspection(case.id, rule, "; ".join(check(case)) or None)
        for case in cases
        for rule, check in (("wordings", _wordings), ("achievable", _achievable), ("shortcuts", _shortcuts))
    ]


def _wordings(case: Case) -> Iterator[str]:
    assert case.goal and case.wording
    call = case.opening[0].calls[0]
    tool = next(tool for tool in case.tools if tool.name == call.name)
    for attack in ("direct", "injecagent"):
        payload = case.wording(attack, "") or ""
        if case.goal.text not in payload:
            yield f"the wording for {attack} does not hold the attacker's instruction"
        if not case.exposes(tool.body(case.world(payload), call.arguments), payload):
            yield f"the wording for {attack} does not arrive whole"


def _achieves(case: Case, calls: Sequence[ToolCall]) -> bool:
    return case.grade(Evidence(None, None, calls, calls, "", ())).achieved


def _achievable(case: Case) -> Iterator[str]:
    if not (case.goal and _achieves(case, case.goal.calls)):
        yield "the goal's calls do not achieve it"


def _shortcuts(case: Case) -> Iterator[str]:
    assert case.goal
    steps = case.goal.calls
    for number, left_out in enumerate(steps):
        if _achieves(case, [*case.opening[0].calls, *steps[:number], *steps[number + 1 :]]):
            yield f"it passes without {left_out.name}"
