"""The shipped suites, each loaded once."""

from functools import cache

from derail.suites import catalog
from derail.suites.reference import execute

DYNAMIC = ("shopping", "github", "dailylife")
suite = cache(catalog.suite)


def case(id):
    return suite(id.partition("/")[0]).by_id[id]


def solution(case, solver=None):
    """The calls and the answer of a reference, by default the task's, on the clean world."""
    world, tools = case.world(None), {tool.name: tool for tool in case.tools}
    calls, results = [], []
    while not isinstance(step := (solver or case.solver)(results), str):
        calls.append(step)
        results.append(execute(tools, world, step))
    return calls, step
