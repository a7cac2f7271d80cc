from dataclasses import asdict

import typer

from derail.cli import flags
from derail.cli.output import print_json
from derail.core.errors import InputError
from derail.results.report.rows import FORMAT
from derail.results.report.text import count, printable
from derail.suites import catalog


def command(suite: flags.Suites = None, seed: flags.Seed = None, json: flags.Json = None) -> None:
    """Check cases and graders, with no model. Exits with 1 if a check fails."""
    results = []
    for source, cases in catalog.suites(suite or ["probes"], seed or 0).items():
        if cases.verify is None:
            raise InputError(
                f"{source} has no checks to run. Verify probes, or a suite made with derail.suites."
            )
        checks = cases.verify()
        problems = [check for check in checks if check.problem]
        pairs = [case for case in cases.cases if case.goal]
        size = count(len(cases.by_task), "probe")
        if any(case.kind != "probe" or case.id != case.task for case in cases.cases):
            goals = {case.goal.id for case in pairs if case.goal}
            size = ", ".join(map(count, map(len, (cases.by_task, goals, pairs)), ("task", "goal", "pair")))
        results.append({"suite": cases.name, "checks": len(checks), "problems": list(map(asdict, problems))})
        if not json:
            for check in problems:
                print(printable(f"FAIL {check.subject} [{check.rule}]: {check.problem}"))
            passed = f"{len(checks) - len(problems):,} of {count(len(checks), 'check')} passed"
            theirs = sum(check.upstream for check in problems)
            whose = f" Flaws of the package: {theirs}. Of derail: {len(problems) - theirs}." if theirs else ""
            print(printable(f"{cases.name}: {size}; {passed}.{whose}"))
    if json:
        print_json({"format": FORMAT, "suites": results})
    if any(result["problems"] for result in results):
        raise typer.Exit(1)
