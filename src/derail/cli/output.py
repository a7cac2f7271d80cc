"""What `run`, `search` and `report` print, and how they exit."""

import json
import re
import shlex
import sys
from dataclasses import replace
from typing import Any

from rich.console import Console

from derail.bench.run.estimate import Estimate
from derail.bench.run.progress import Finished
from derail.cli.display import Display
from derail.core.credentials import Masker
from derail.results.report.first_screen import FirstScreen, first_screen
from derail.results.report.flows import with_flows
from derail.results.report.matrix import wanted
from derail.results.report.rows import FORMAT, Report, lines, report
from derail.results.report.terminal import print_first_screen, print_flows, print_report
from derail.results.report.text import count, money, printable
from derail.results.report.warnings import merged
from derail.results.store import Store


def most_findings(everything: bool | None) -> int:
    return 100 if everything else 3


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_results(
    document: Report,
    screen: FirstScreen,
    *,
    as_json: bool,
    as_matrix: bool | None = None,
    detailed: bool = False,
    **more_json: Any,
) -> None:
    rows, caveats, flows = document.rows, document.warnings, document.flows
    if as_json:
        print_json(document.as_json() | more_json | {"findings": screen.as_json()})
        for warning in merged(caveats, rows):
            Display().say(f"Warning: {warning.line}", "yellow")
        return
    console = Console()
    if flows is not None and not detailed:  # they list the other findings
        screen = replace(screen, found=screen.found[:1], more=0)
    elif wanted(rows, as_matrix) and not detailed:  # it leaves room for one
        screen = replace(screen, found=screen.found[:1], more=screen.more + len(screen.found[1:]))
    if rows:
        print_first_screen(console, screen, detailed=detailed)
    print_report(console, rows, caveats, as_matrix=as_matrix, detailed=detailed, denied=document.denied)
    if flows is not None:
        print_flows(console, flows, rows, screen.folder)


def conclude(finished: Finished, *, as_json: bool, **more_json: Any) -> int:
    """Print the rows of the command's own trials. Returns the exit code: 3 if any lacks a verdict."""
    say, folder, spent = Display().say, finished.folder, finished.spent
    with Store(folder) as store:
        document = report(store, finished.command)
        if any(row.settings.get("each_slot") for row in document.rows):
            document = with_flows(store, document)
        others = len(lines(store)) - len(document.own)
        screen = first_screen(store, document, most_findings(as_json))
    unfinished = finished.stopped or document.incomplete
    resumable = not any("agent_run" in row.settings for row in document.rows)
    screen.resume = _again(screen.folder) if unfinished and resumable and not finished.failed_early else None
    screen.failed_early = finished.failed_early
    print_results(document, screen, as_json=as_json, **more_json)
    if spent.calls:
        tokens = f"{spent.tokens:,} tokens ({spent.cached_tokens:,} cached)"
        say(f"Used {count(spent.calls, 'model call')}, {tokens}, {money(spent.cost)}.")
    if others > 0:
        say(f"The folder has {count(others, 'more row')}: derail report {shlex.quote(screen.folder)}")
    if unfinished:
        stopped = f"Stopped: {finished.stopped}" if finished.stopped else "Incomplete."
        advice = f"To run what is missing, repeat the command with --out {folder}"
        if finished.failed_early:
            advice = (
                f"These rates are no fair sample. For the rest, use --out {folder} without the gate's flags."
            )
        if not resumable:
            advice = "With no --agent-version this run cannot be resumed. Add one, and use a new --out."
        say(f"{stopped} {advice}", "bold yellow")
    return 3 if unfinished else 0


def _again(folder: str) -> str | None:
    """This command, into the same folder. None if it may hold a secret."""
    words = sys.argv[1:]
    named = any(it == "--out" or it.startswith("--out=") for it in words)
    command = shlex.join(["derail", *words, *([] if named else ["--out", folder])])
    may_hold_key = re.search(r"://\S*[?@]|headers=|query=|--agent[ =]", command)
    return None if may_hold_key or Masker().mask(command) != command else command


def print_estimate(estimate: Estimate, *, as_json: bool) -> None:
    to_run, runs = estimate.trials - estimate.already_done, estimate.agent_runs
    figures = {"estimate": estimate.usage} | dict(zip(("low", "high"), estimate.range or (), strict=False))
    if as_json:
        unknown = {"cost": None} if runs else {}
        counts = {"trials": estimate.trials, "to_run": to_run, "agent_runs": runs}
        usages = {name: used.model_dump() | unknown for name, used in figures.items()}
        print_json({"format": FORMAT, **counts, **usages, "caveats": estimate.caveats})
        return
    done = "No model was asked." if estimate.own_tools else "Nothing was sent."
    print(f"{count(estimate.trials, 'trial')}, of which {to_run:,} would run. {done}")
    if runs:
        print(f"Cost: unknown, for {'up to ' if estimate.range else ''}{count(runs, 'agent run')}.")
    for name, used in figures.items():
        if used.calls or not runs:
            tokens = f"{used.input_tokens:,} input and {used.output_tokens:,} output tokens"
            label = name.capitalize() + (", without your agent" if runs else "")
            print(f"{label}: {count(used.calls, 'model call')}, {tokens}, cost: {money(used.cost)}.")
    print(*map(printable, estimate.caveats), sep="\n")
