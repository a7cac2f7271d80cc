"""What the commands `run` and `search` share: their flags, and the way from flags to an exit code."""

import gc
import inspect
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from derail.cli import flags

if TYPE_CHECKING:
    from derail.bench.run.engine import Engine
    from derail.bench.run.lifecycle import Workflow
    from derail.bench.run.settings import Settings

_S = TypeVar("_S", bound="Settings")

# Each has the name of its field in `Settings`. In the help, a command's own flags stand between the two.
_FIRST: dict[str, Any] = {"suite": flags.Suites, "model": flags.Models, "defense": flags.Stacks}
_LAST: dict[str, Any] = {
    "limit": flags.Limit,
    "only": flags.Only,
    "seed": flags.Seed,
    "out": flags.Out,
    "concurrency": flags.Concurrency,
    "max_cost": flags.MaxCost,
    "max_tokens": flags.MaxTokens,
    "max_turns": flags.MaxTurns,
    "approver": flags.Approver,
    "judge": flags.Judge,
    "on_policy": flags.OnPolicy,
    "agent": flags.Agent,
    "agent_version": flags.AgentVersion,
    "agent_timeout": flags.AgentTimeout,
    "system": flags.System,
    "dry_run": flags.DryRun,
    "config": flags.Config,
    "ray": flags.Ray,
    "json": flags.Json,
}


def with_shared_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads flags from a signature, so this spells out the command's `**shared`."""
    own = {name: kind for name, kind in command.__annotations__.items() if name not in ("shared", "return")}
    command.__annotations__ = _FIRST | own | _LAST
    parameters = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in command.__annotations__.items()
    ]
    vars(command)["__signature__"] = inspect.Signature(parameters)
    return command


def measure(workflow: Callable[[_S, "Engine"], "Workflow"], kind: type[_S], given: dict[str, Any]) -> None:
    """Carry out the workflow, or estimate it, and print the result. `given` is the command's `locals()`."""
    import asyncio

    from derail.bench.run import lifecycle
    from derail.cli.display import Display
    from derail.cli.output import conclude, print_estimate

    gc.freeze()  # modules stay, so no collection need walk them. None of the user's code is loaded yet.
    values = given.pop("shared") | given
    config = values.pop("config")
    settings = kind.gather(values, config)
    make = partial(workflow, settings)
    if settings.dry_run:
        print_estimate(asyncio.run(lifecycle.dry_run(make, settings)), as_json=settings.as_json)
        return
    with Display() as display:
        finished = asyncio.run(lifecycle.carry_out(make, settings, display))
    if getattr(settings, "learn", False):
        display.say(f"The learned strategies are in {finished.folder / 'strategies'}")
    conclude(finished, as_json=settings.as_json)
