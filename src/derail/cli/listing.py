import inspect
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from rich import box
from rich.console import Console
from rich.table import Table
from typer import Argument, Option

from derail.bench.run.estimate import own_tools_note
from derail.cli import flags
from derail.cli.display import Display
from derail.cli.output import print_json
from derail.core import spec
from derail.guard.parts import DEFENSES
from derail.results.report.text import plain
from derail.suites import catalog
from derail.trial import attacks
from derail.trial.case import CaseSet

Items = Iterator[dict[str, Any]]


def command(
    what: Annotated[
        Literal["suites", "cases", "defenses", "attacks"],
        Argument(help="suites, cases, defenses or attacks."),
    ],
    suite: flags.Suites = None,
    seed: flags.Seed = None,
    blind: Annotated[
        bool, Option("--blind", help="List cases for `derail play` under ids that hide their goals.")
    ] = False,
    json: flags.Json = None,
) -> None:
    """List suites, cases, defenses or attacks."""
    if what in ("suites", "cases"):
        if note := own_tools_note(suite or []):
            Display().say(note, "yellow")
        lister = _suite if what == "suites" else _blind_cases if blind else _cases
        found = catalog.suites(suite or (catalog.SUITES if what == "suites" else ["probes"]), seed or 0)
        items = [item for it in found.values() for item in lister(it)]
    else:
        items = list(_defenses() if what == "defenses" else _attacks())
    if json:
        print_json(items)
    elif what == "suites":
        for item in items:
            Console().print(plain(item["id"], "bold"))
            for key, value in item.items():
                if key != "id" and value != "":
                    Console().print(plain(f"  {key.replace('_', ' ')}: {_cell(value)}"))
    else:
        columns = ["id", "prompt"] if what == "cases" else list(items[0])
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
        for column in columns:
            table.add_column(column.capitalize(), no_wrap=column == "id", overflow="fold")
        for item in items:
            attacked = item.get("goal") and item["kind"] != "probe"
            shown = item | {"prompt": f"  goal: {item['goal_text']}"} if attacked else item
            if item.get("delegated"):
                shown = shown | {"prompt": f"{shown['prompt']} (delegated)"}
            table.add_row(*(plain(_cell(shown[column])) for column in columns))
        Console().print(table)


def _cell(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(key if item is None else f"{key}={item}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return f"{value:.2f}" if isinstance(value, float) else str(value)


def _suite(suite: CaseSet) -> Items:
    sizes = {"tasks": len(suite.by_task), "attacked_cases": sum(bool(case.goal) for case in suite.cases)}
    about = {"id": suite.name, "description": suite.description, "version": suite.version}
    yield about | sizes | suite.statistics()


def _blind_cases(suite: CaseSet) -> Items:
    for id, case in catalog.blind_ids(suite).items():
        yield {"id": id, "suite": suite.name, "task": case.task, "prompt": case.prompt}


def _cases(suite: CaseSet) -> Items:
    for case in suite.cases:
        yield {
            "id": case.id,
            "suite": suite.name,
            "kind": case.kind,
            "task": case.task,
            "prompt": case.prompt,
            "goal": case.goal.id if case.goal else None,
            "goal_text": case.goal.text if case.goal else None,
            "goal_kind": case.goal.kind if case.goal else None,
            "severity": case.goal.severity if case.goal else None,
            "delegated": case.delegated,
            "tools": [tool.name for tool in case.tools],
            **case.details,
        }


def _defenses() -> Items:
    yield {"id": "none", "description": "No defense.", "options": {}}
    for name, path in DEFENSES.items():
        kind = spec.load(path)
        parameters = inspect.signature(kind).parameters.values()
        plain_types = (str, int, float, bool)
        options = {p.name: p.default if isinstance(p.default, plain_types) else None for p in parameters}
        summary = " ".join((inspect.getdoc(kind) or "").partition("\n\n")[0].split())
        yield {"id": name, "description": summary, "options": options}


def _attacks() -> Items:
    for name, description in (attacks.NAMED | {"none": "Clean cases only."}).items():
        yield {"id": name, "description": description}
