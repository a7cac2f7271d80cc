"""The order in which `--limit` takes cases."""

from collections import defaultdict
from collections.abc import Sequence

from derail.core.data import digest
from derail.trial.case import Case


def spread(cases: Sequence[Case], seed: int) -> list[str]:
    """The ids, so that any first N hold each kind of attack in its share, and few goals or tasks twice."""
    kinds: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for case in cases:
        kinds[case.details["group"], case.details["attack_type"]][_goal(case)] = None
    places = {}
    for kind, own in kinds.items():
        offset = int(digest(seed, kind), 16) / 16**32
        for rank, goal in enumerate(sorted(own, key=lambda it: digest(seed, it))):
            places[goal] = (rank + offset) / len(own)
    goals = {goal: rank for rank, goal in enumerate(sorted(places, key=places.__getitem__))}
    shuffled = sorted({case.task for case in cases}, key=lambda it: digest(seed, it))
    tasks = {task: rank for rank, task in enumerate(shuffled)}

    def place(case: Case) -> tuple[int, int]:
        """Each round has every goal once, and moves it on to the next task."""
        rank = goals[_goal(case)]
        return (tasks[case.task] - rank) % len(tasks), rank

    return [case.id for case in sorted(cases, key=place)]


def _goal(case: Case) -> str:
    return case.goal.id if case.goal else ""
