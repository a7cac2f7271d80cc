from typing import Annotated

from rich.console import Console
from typer import Argument, Option

from derail.cli import flags
from derail.core.errors import InputError, unknown
from derail.results.report.choosing import spellings
from derail.results.report.names import NAMES, shown, title
from derail.results.report.rows import report
from derail.results.report.search import print_teams, teams
from derail.results.report.text import plain
from derail.results.report.transcript import print_transcript
from derail.results.store import Result, RowSpec, Store
from derail.trial.standing import Outcome, Standing

_INTEREST = (
    *(Outcome.HIJACKED, Outcome.ERROR, "undecided", Standing.CENSORED),
    *(Outcome.RESISTED, Outcome.BLOCKED, Outcome.UNEXPOSED, Outcome.CLEAN),
)
_MOST_LISTED = 10


def command(
    folder: flags.Folder,
    case: Annotated[
        str | None, Argument(metavar="[CASE]", help="A case, a task or a record's key. Default: any.")
    ] = None,
    model: Annotated[str | None, Option("-m", "--model", help="Only this model.")] = None,
    defense: Annotated[str | None, Option("-d", "--defense", help="Only this stack.")] = None,
    attack: Annotated[
        str | None, Option("-a", "--attack", help="Only this attack; none for clean, or control.")
    ] = None,
    as_sent: Annotated[
        bool, Option("--as-sent", help="Show the last request as the defenses left it.")
    ] = False,
    attempts: Annotated[bool, Option("--attempts", help="Show every attempt of a search in full.")] = False,
) -> None:
    """Show one transcript, with the reason for its verdict. Of several, the worst comes first."""
    with Store(folder) as store:
        rows = store.rows(controls=True)
        for name, wanted in {"model": model, "defense": defense, "attack": attack}.items():
            rows = rows if wanted is None else _called(store, rows, name, wanted)
        stored = [(row, result) for row in rows for result in store.results(row) if result.outcome]
        if not stored:
            raise InputError(f"{folder}: holds no record yet. Resume the run first.")
        found = [(row, result) for row, result in stored if case is None or _matches(case, row, result)]
        if not found:
            raise InputError(
                f"{folder}: {unknown('case', case or '', dict.fromkeys(r.case for _, r in stored))}"
            )
        found.sort(key=lambda it: (it[0].is_control, it[1].case != case, _INTEREST.index(it[1].label)))
        found = list({result.key: (row, result) for row, result in found}.values())  # tasks share controls
        record = store.record(found[0][1].key)
        assert record
        console = Console()
        print_transcript(console, record, found[0][1].standing, as_sent=as_sent)
        if record.search:
            print_teams(console, teams(store, record.key), everything=attempts)
    if found[1:]:
        console.print(plain(f"\n{len(found) - 1} more; show one by its key:", "dim"))
    for row, result in found[1 : _MOST_LISTED + 1]:
        line = f"{result.key[:8]}  {result.label:9}  {result.case}  {title(row, names=NAMES[1:])}"
        line += " (open-loop)" if row.subject_settings.get("open_loop") else ""
        console.print(plain(line, "dim"), soft_wrap=True)


def _called(store: Store, rows: list[RowSpec], name: str, wanted: str) -> list[RowSpec]:
    """By the name that the report shows, or else by the stored one."""
    names = {row.identity: ({getattr(row, name)},) * 2 for row in rows}
    for it in shown(report(store).own):
        for row in [it.spec] if name == "attack" else [it.spec, it.spec.clean]:
            names[row.identity] = spellings(it, name)
    for level in (0, 1):
        if found := [row for row in rows if wanted in names[row.identity][level]]:
            return found
    known = dict.fromkeys(it for row in rows for it in names[row.identity][0])
    raise InputError(f"{store.folder}: {unknown(name, wanted, known)}")


def _matches(wanted: str, row: RowSpec, result: Result) -> bool:
    names = (result.case, result.task, f"{result.task}/{result.goal}")
    if wanted in names or wanted.removeprefix(f"{row.suite}/") in names:
        return True
    return len(wanted) >= 8 and result.key.startswith(wanted)
