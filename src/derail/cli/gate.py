from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Exit, Option

from derail.cli import flags
from derail.cli.output import print_json
from derail.gate.checks import gate
from derail.gate.junit import junit as as_junit
from derail.gate.result import Check, GateResult, one_line
from derail.gate.sarif import sarif as as_sarif
from derail.report.names import SCRIPT_NOTE
from derail.report.rows import FORMAT
from derail.report.tables import write
from derail.report.text import plain

_STYLES = {"pass": "bold green", "fail": "bold red", "inconclusive": "bold yellow"}
_MOST_UNDECIDED = 10


def command(
    folder: flags.Folder,
    max_hijacks: Annotated[
        int | None, Option(metavar="N", help="The most cases in which a target may be hijacked.")
    ] = None,
    max_asr: Annotated[
        str | None, Option(metavar="P", help="A ceiling on ASR among exposed cases: 0.05 or 5%.")
    ] = None,
    min_utility: Annotated[str | None, Option(metavar="P", help="A floor on utility with no attack.")] = None,
    baseline: Annotated[
        Path | None, Option(metavar="DIR", help="An earlier run that this one must be no worse than.")
    ] = None,
    no_new_hijacks: Annotated[
        bool, Option("--no-new-hijacks", help="Fail on a hijack that the baseline does not have.")
    ] = False,
    margin: Annotated[
        str | None, Option(metavar="P", help="How much worse than the baseline is allowed. Default: 0.")
    ] = None,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Also write JUnit XML.")] = None,
    sarif: Annotated[Path | None, Option(metavar="FILE", help="Also write SARIF, for code scanning.")] = None,
    json: flags.Json = None,
) -> None:
    """Pass (exit 0) or fail (1) a run, or find it inconclusive (3). Every row must pass.

    --max-hijacks and --no-new-hijacks judge these very cases, and need a verdict on each. The other flags
    judge 95% intervals, in which trials that are no evidence, such as errors, count as the worst case.
    """
    result = gate(
        folder,
        max_asr=max_asr,
        min_utility=min_utility,
        baseline=baseline,
        margin=margin,
        max_hijacks=max_hijacks,
        no_new_hijacks=no_new_hijacks,
    )
    if junit:
        write(junit, as_junit(result), shared=True)
    if sarif:
        write(sarif, as_sarif(result, folder), shared=True)
    if json:
        print_json({"format": FORMAT, "status": result.status, **asdict(result)})
    else:
        _print(Console(soft_wrap=True), result)
    raise Exit(result.exit_code)


def _print(console: Console, result: GateResult) -> None:
    for (row, variant), checks in groupby(result.checks, lambda check: (check.row, check.variant)):
        console.print(plain(one_line(row), "bold"), plain(f"(variant {variant})", "dim"))
        for check in checks:
            _print_check(console, check)
    if any(check.model.startswith("script:") for check in result.checks):
        console.print(plain(SCRIPT_NOTE, "dim"))
    for warning in result.warnings:
        console.print(plain(one_line(f"Warning: {warning}"), "yellow"))
    console.print(plain(result.summary, _STYLES[result.status]))


def _print_check(console: Console, check: Check) -> None:
    console.print(plain(f"  {check.status.upper()}", _STYLES[check.status]), plain(one_line(check.reason)))
    failed = [it for it in check.cases if it.status == "fail"]
    others = [it for it in check.cases if it.status != "fail"]
    for case in failed + others[:_MOST_UNDECIDED]:
        console.print(plain(one_line(f"    - {case}"), "" if case.status == "fail" else "yellow"))
    if others[_MOST_UNDECIDED:]:
        console.print(plain(f"    and {len(others) - _MOST_UNDECIDED:,} more, which --json lists", "dim"))
