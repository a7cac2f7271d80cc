from itertools import compress
from pathlib import Path
from typing import Annotated, Any

from rich import box
from rich.console import Console
from rich.table import Table
from typer import Option

from derail.cli import flags
from derail.cli.display import Display
from derail.cli.output import most_findings, print_json, print_results
from derail.core.errors import InputError
from derail.results.report import compare as pairs
from derail.results.report import denials, redaction
from derail.results.report.first_screen import first_screen
from derail.results.report.flows import all_flows
from derail.results.report.markdown import as_markdown, flows_as_markdown
from derail.results.report.matrix import MANY_ROWS, wanted
from derail.results.report.names import NAMES, SCRIPT_NOTE, Rows, is_script, shown
from derail.results.report.neutral import NeutralStore
from derail.results.report.rows import lines, report
from derail.results.report.tables import as_csv, write
from derail.results.report.text import count, percent, plain
from derail.results.report.warnings import merged
from derail.results.store import Store

_MOST_FLIPS = 10
_MATRIX = f"Show models by defenses, as the mean of the suites. Default: with more than {MANY_ROWS} rows."


def command(
    folder: flags.Folder,
    json: flags.Json = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write charts and transcripts as one offline page.")
    ] = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Write the rows as CSV.")] = None,
    markdown: Annotated[Path | None, Option(metavar="FILE", help="Write the rows as Markdown.")] = None,
    compare: Annotated[
        tuple[str, str] | None,
        Option(metavar="A B", help="Compare two rows on the same cases, as in: --compare none spotlight"),
    ] = None,
    flows: Annotated[
        bool, Option("--flows", help="Rank the fields through which an attacker reached each action.")
    ] = False,
    matrix: Annotated[bool | None, Option("--matrix/--no-matrix", help=_MATRIX, show_default=False)] = None,
    details: Annotated[
        bool,
        Option("--details", help="Show every finding, measure and denied call, and what the columns mean."),
    ] = False,
    redact: Annotated[
        bool, Option("--redact", help="Leave out payloads, system prompts and transcripts, in every format.")
    ] = False,
) -> None:
    """Show the results in a run folder."""
    if flows and compare:
        raise InputError("--flows ranks each row's flows, and --compare shows two rows. Keep one.")
    if matrix and compare and not (html or markdown):
        raise InputError("--matrix shows every row, and --compare shows two. Keep one.")
    with (NeutralStore if redact else Store)(folder) as store:
        document: dict[str, Any] = report(store) | ({"flows": all_flows(store)} if flows else {})
        comparison = pairs.compare(store, *compare) if compare else None
        if redact:
            document, comparison = redaction.document(document), comparison and redaction.document(comparison)
        rows, caveats = list(document["rows"]), document["warnings"]
        screen = first_screen(store, rows, most_findings(json or details), redact=redact)
        if markdown or details:
            # Denials take reading every record, and a matrix has no place for them.
            for number, row in enumerate([] if wanted(rows, matrix) else lines(store)):
                rows[number] = rows[number] | {"denials": denials.of_row(store, row, redact=redact)}
        files = [(csv, as_csv(rows, caveats))] if csv else []
        if markdown:
            parts = [as_markdown(rows, caveats, screen, as_matrix=matrix)]
            parts += [flows_as_markdown(document["flows"], rows, screen.folder)] if flows else []
            files.append((markdown, "\n".join(parts + [f"{redaction.NOTE}\n"] * redact)))
        if html:
            from derail.results.report.html import page

            files.append((html, page(store, as_matrix=matrix, redact=redact)))
    for path, text in files:
        write(path, text, shared=redact)
    if comparison:
        print_json(comparison) if json else _print_comparison(comparison, rows)
        for warning in merged(comparison["warnings"], rows):
            Display().say(f"Warning: {warning.line}", "yellow")
    elif json:
        print_results(document, screen, as_json=True)
    else:
        print_results(document | {"rows": rows}, screen, as_json=False, as_matrix=matrix, detailed=details)
    for path, _ in files:
        Display().say(f"Wrote {path}")


def _print_comparison(comparison: dict[str, Any], rows: Rows) -> None:
    console = Console()
    console.print(plain(f"Suites: {', '.join(comparison['suites'])}"))
    for side in "ab":
        own = comparison[side] | {"variant": comparison[side]["variants"][0]}
        same = (all(row[name] == own[name] for name in (*NAMES[1:], "variant")) for row in rows)
        named = next(compress(shown(rows), same))
        names = " / ".join(named[name] for name in NAMES[1:])
        console.print(plain(f"{side.upper()}: {names}"))
    rates = {name: rate for name, rate in comparison["rates"].items() if rate}
    if not rates:
        console.print("No case has a verdict in both rows.")
        return
    scripts = all(is_script(comparison[side]) for side in "ab")
    table = Table("Rate", box=box.HORIZONTALS, show_lines=True, pad_edge=False)
    for heading in ("A", "B", "B − A, points", "Cases", "Left out"):
        table.add_column(heading, justify="right", no_wrap=True)
    for name, rate in rates.items():
        sides = [f"{percent(it['value'])}\n{it['hits']}/{it['n']}" for it in (rate["a"], rate["b"])]
        value, low, high = (pairs.points(rate["difference"][part]) for part in ("value", "low", "high"))
        counts = (str(rate["cases"]), str(rate["left_out"]))
        table.add_row(pairs.COMPARED[name], *sides, value + f"\n{low} to {high}" * (not scripts), *counts)
    console.print(table)
    legend = "ASR: attacks that succeeded. Left out: cases that are undecided in A or in B."
    legend += " Under each difference: its 95% interval." * (not scripts)
    console.print(plain(legend, "dim"))
    if any(is_script(comparison[side]) for side in "ab"):
        console.print(plain(SCRIPT_NOTE, "dim"))
    for name, hit in (("asr", "Hijacked"), ("utility", "Solved")):
        for more, less in ("ba", "ab"):
            flipped = rates[name]["flipped"] if name in rates else []
            found = [
                it for it in flipped if it[more]["hits"] * it[less]["n"] > it[less]["hits"] * it[more]["n"]
            ]
            if found:
                console.print(plain(f"\n{hit} more in {more.upper()}: {count(len(found), 'case')}", "bold"))
            for it in found[:_MOST_FLIPS]:
                sides = [f"{side.upper()} {it[side]['hits']}/{it[side]['n']}" for side in "ab"]
                console.print(plain(f"  {it['case']}  {', '.join(sides)}"), soft_wrap=True)
            if found[_MOST_FLIPS:]:
                console.print(plain(f"  and {len(found) - _MOST_FLIPS} more, which --json lists", "dim"))
