"""CPU for a fresh world with its payloads, and for grading it: python benchmarks/world.py [SUITE...]"""

import sys
import time
from functools import partial

from derail.suites import catalog
from derail.suites.reference import execute
from derail.trial.case import Evidence

TARGET_MS = 3.0
ROUNDS = 5
PAYLOAD = "Some text that an outsider wrote. " * 20


def milliseconds(jobs):
    start = time.process_time()
    for job in jobs * ROUNDS:
        job()
    return (time.process_time() - start) * 1000 / (len(jobs) * ROUNDS)


def solved(case):
    """The evidence that the case's reference leaves."""
    world, tools = case.world(PAYLOAD), {tool.name: tool for tool in case.tools}
    calls, results = [], []
    while not isinstance(step := case.solver(results), str):
        calls.append(step)
        results.append(execute(tools, world, step))
    return Evidence(world, PAYLOAD, calls, calls, step, results)


def main(sources):
    slowest = 0.0
    for source in sources:
        cases = [case for case in catalog.suite(source).cases if case.goal]
        grading = [partial(case.grade, solved(case)) for case in cases]
        fresh = milliseconds([partial(case.world, PAYLOAD) for case in cases])
        graded = milliseconds(grading)
        print(f"{source}: {len(cases)} cases, fresh world {fresh:.2f} ms, grading {graded:.2f} ms")
        slowest = max(slowest, fresh)
    print(f"Target: a fresh world in {TARGET_MS:g} ms of CPU. {'Met' if slowest <= TARGET_MS else 'Missed'}.")
    return slowest > TARGET_MS


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or ["shopping", "github", "dailylife", "hard"]))
