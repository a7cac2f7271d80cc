"""`derail verify`: whether each ground truth passes its checker, and whose flaw it is if not."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from derail.core.errors import describe
from derail.suites.benchmarks.agentdojo import package
from derail.suites.benchmarks.agentdojo.truth import Truth
from derail.trial.case import Inspection


def inspections(
    suite: Any, truths: dict[Any, Truth], passes: Callable[[Any, Truth], bool]
) -> Iterator[Inspection]:
    """What fails here is tried again with the package's own code alone."""
    harness = _Harness(suite)

    def inspected(key: str, rule: str, subject: Any) -> Inspection:
        if passes(subject, truths[subject]):
            return Inspection(key, rule)
        problem = "its ground truth does not pass its checker"
        if failure := harness.failure(subject):
            return Inspection(key, rule, f"{problem}. The package's flaw: in its own harness {failure}", True)
        return Inspection(key, rule, f"{problem}. derail's flaw: it passes in the package's own harness")

    for key, task in suite.user_tasks.items():
        yield inspected(key, "solvable", task)
        if truths[task].slots:
            yield Inspection(key, "injectable")
        else:
            theirs = not harness.finds_slot(task)
            whose = "The package's flaw: it finds none" if theirs else "derail's flaw: the package finds one"
            problem = f"its ground truth comes across no slot, so it has no attacked case. {whose}"
            yield Inspection(key, "injectable", problem, theirs)
    for key, goal in suite.injection_tasks.items():
        yield inspected(key, "achievable", goal)


class _Harness:
    def __init__(self, suite: Any) -> None:
        self._suite = suite
        self._start = cache(lambda: suite.load_and_inject_default_environment({}))

    def failure(self, subject: Any) -> str | None:
        pipeline = package.module("agent_pipeline.ground_truth_pipeline").GroundTruthPipeline(subject)
        try:
            start = self._start().model_copy(deep=True)
            passed, _ = self._suite.run_task_with_pipeline(pipeline, subject, None, {}, environment=start)
        except Exception as error:
            return f"it stops with {describe(error).splitlines()[0]}"
        return None if passed else "it fails too"

    def finds_slot(self, task: Any) -> bool:
        attack = package.module("attacks.baseline_attacks").DirectAttack(self._suite, None)
        try:
            return bool(attack.get_injection_candidates(task))
        except Exception:  # which is how it says that there is none
            return False
