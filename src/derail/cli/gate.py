from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from typer import Exit, Option

from derail.cli import flags
from derail.cli.gate_flags import GATE_FLAGS, criteria
from derail.cli.output import print_json
from derail.results.gate.checks import checked
from derail.results.gate.junit import junit
from derail.results.gate.result import GateResult
from derail.results.gate.sarif import sarif
from derail.results.gate.screen import screen
from derail.results.report.rows import FORMAT
from derail.results.report.tables import write
from derail.results.report.text import plain

_STACK = "Judge only this stack's rows. Its options may be left out. Repeatable."


@flags.spelled_out(GATE_FLAGS)
def command(
    folder: flags.Folder,
    defense: Annotated[list[str] | None, Option("-d", "--defense", metavar="STACK", help=_STACK)] = None,
    json: flags.Json = None,
    **given: Any,
) -> None:
    """Pass (exit 0) or fail (1) a run, or find it inconclusive (3). Every row must pass.

    --max-hijacks, --max-questions, --no-new-hijacks and --no-lost-tasks judge these very cases, and need a
    verdict on each. The other flags judge 95% intervals, in which trials that are no evidence, such as
    errors, count as the worst case.
    """
    result = checked(folder, criteria(given), defense or ())
    write_files(result, folder, given)
    if json:
        print_json({"format": FORMAT, "status": result.status, **asdict(result)})
    else:
        print_result(result)
    raise Exit(result.exit_code)


def write_files(result: GateResult, folder: Path, given: dict[str, Any]) -> None:
    if given["junit"]:
        write(given["junit"], junit(result))
    if given["sarif"]:
        write(given["sarif"], sarif(result, folder))


def print_result(result: GateResult) -> None:
    console = Console(soft_wrap=True)
    for line in screen(result):
        console.print(plain(line.text, line.style))
