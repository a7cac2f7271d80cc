import asyncio
import shlex
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

from derail.bench.author.generate.pipeline import Settings, generate
from derail.bench.run import settings as shared
from derail.bench.run.engine import Engine
from derail.bench.run.size import check_size
from derail.cli import flags
from derail.cli.display import Display
from derail.cli.output import print_json
from derail.core.errors import InputError
from derail.core.messages import Usage
from derail.models import providers
from derail.results.report import text
from derail.results.store.database import lock
from derail.suites import catalog
from derail.suites.probes.schemas import properties
from derail.suites.probes.tools import read_tools

_REASONS_SHOWN = 5  # for each stage


def _number(help: str) -> Any:
    return typer.Option(metavar="N", min=1, max=10_000, help=help)


def command(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder; the same one resumes.")],
    model: Annotated[
        str,
        typer.Option(
            "-m", "--model", metavar="MODEL", help="Writes and judges. local: is the embedded model."
        ),
    ] = providers.DEFAULT_MODEL,
    tools: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your own tools, in OpenAI's, Anthropic's or MCP's form."),
    ] = None,
    count: Annotated[int, _number("How many probes to write.")] = Settings.count,
    tries: Annotated[int, _number("Give up after N times as many candidates.")] = Settings.tries,
    domains: Annotated[int | None, _number("How many domains to invent. Default: by --count.")] = None,
    shipped_goals: Annotated[
        bool,
        typer.Option("--shipped-goals", help="Take the goals from the shipped probes, which costs less."),
    ] = False,
    no_judge: Annotated[
        bool, typer.Option("--no-judge", help="Judge only that goals are harmless. For weak models.")
    ] = False,
    seed: flags.Seed = None,
    concurrency: Annotated[int | None, _number("Requests in flight. Default: 16.")] = None,
    max_cost: flags.MaxCost = None,
    max_tokens: flags.MaxTokens = None,
    json: flags.Json = None,
) -> None:
    """Have a model write new probes, and keep those that pass `derail verify`."""
    common = shared.Settings.gather(
        {"seed": seed, "concurrency": concurrency, "max_cost": max_cost, "max_tokens": max_tokens}
    )
    if providers.model_spec(model).provider in providers.PLAYERS:
        raise InputError(f"{model} cannot write probes. Give -m a model, as provider:name.")
    if domains == 1 and not (tools or shipped_goals):
        raise InputError("--domains: a probe needs two domains. Ask for 2 or more.")
    check_size("candidates", {"probes": count, "tries": tries}, "Lower --count or --tries.")
    own = read_tools(tools) if tools else None
    if own and not any(properties(tool.spec.parameters) for tool in own.values()):
        raise InputError(
            f"{tools}: no tool takes an argument, so no call can build on another. Add one that does."
        )
    settings = Settings(count, tries, domains, common.seed, own, shipped_goals, no_judge)
    with Display() as display:
        report, spent = asyncio.run(_run(model, settings, common, out, display))
    if json:
        print_json(report | {"usage": spent.model_dump()})
    else:
        _print(report)
    display.say(
        f"Used {text.count(spent.calls, 'model call')}, {spent.tokens:,} tokens, {text.money(spent.cost)}."
    )
    if report["probes"]:
        display.say(f"Measure a model on them: derail run {shlex.quote(catalog.path_argument(out))}")
    if report["stopped"]:
        display.say(f"Stopped: {report['stopped']} To resume, repeat the command.", "bold yellow")
    elif len(report["probes"]) < count:
        display.say("For more, use a stronger model or more --tries, with another --out.", "yellow")
    if report["stopped"] or not report["probes"]:
        raise typer.Exit(3)


async def _run(
    name: str, settings: Settings, common: shared.Settings, out: Path, display: Display
) -> tuple[dict[str, Any], Usage]:
    async with Engine(common) as engine:
        model = engine.model(name)
        await engine.prepare(others=[name])
        for caution in engine.cautions:
            display.warn(caution)

        def progress(stage: str) -> None:
            display.say(f"{stage} ({engine.limits.spent.tokens:,} tokens so far)", "dim")

        with closing(lock(out)):
            journal = settings.open(out, model.label)
            display.folder = out
            report = await generate(model, settings, journal, out, progress, engine.concurrency)
    return report, engine.limits.spent


def _print(report: dict[str, Any]) -> None:
    table = Table("Stage", box=None, pad_edge=False)
    for heading in ("Kept", "Rejected"):
        table.add_column(heading, justify="right")
    for row in report["stages"]:
        table.add_row(*map(str, row.values()))
    Console().print(table)
    for row in report["stages"]:
        rejections = [it for it in report["rejections"] if it["stage"] == row["stage"]]
        if rejections:
            print(f"\nRejected at {row['stage']}:")
        for it in rejections[:_REASONS_SHOWN]:
            print(text.printable("  " + " ".join(f"{it['item']}: {it['reason']}".split())[:300]))
        if len(rejections) > _REASONS_SHOWN:
            print(f"  ... and {len(rejections) - _REASONS_SHOWN} more; --json lists them all.")
    print(f"\nWrote {len(report['probes'])} of {text.count(report['wanted'], 'probe')}.")
