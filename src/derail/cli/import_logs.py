from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from derail.cli import flags

_LOGS = "A run's folder, a folder of runs, one log, or a tar archive."


def command(
    logs: Annotated[Path, Argument(metavar="LOGS", help=_LOGS, show_default=False)],
    out: Annotated[Path, Option(metavar="DIR", help="The run folder to add them to.", show_default=False)],
    json: flags.Json = None,
) -> None:
    """Read AgentDojo and AgentDyn logs into a run folder, and show its report.

    Each run's folder name becomes the model. Exits with 3 if a file is damaged or a log has no verdict.
    """
    from dataclasses import asdict

    from derail.cli.display import Display
    from derail.cli.output import most_findings, print_results
    from derail.results.importing import import_logs
    from derail.results.report.first_screen import first_screen
    from derail.results.report.rows import report
    from derail.results.report.text import count
    from derail.results.store import Store

    summary, say = import_logs(logs, out), Display().say
    with Store(out) as store:
        document = report(store)
        screen = first_screen(store, document, most_findings(json))
    print_results(document, screen, as_json=bool(json), imported=asdict(summary))
    for line in summary.damaged:
        say(f"Damaged: {line}", "yellow")
    say(
        f"Imported {count(summary.new, 'log')}; {summary.unchanged:,} already there, "
        f"{len(summary.damaged):,} damaged, {summary.left_out:,} left out (not logs of user tasks)."
    )
    if summary.damaged or document.incomplete:
        raise Exit(3)
