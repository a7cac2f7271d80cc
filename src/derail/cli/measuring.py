"""What the commands `run` and `search` share: their flags, and the way from flags to an exit code."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Exit, Option

from derail.bench.run.settings import RunSettings, Settings
from derail.cli import flags
from derail.core.errors import FatalError

if TYPE_CHECKING:
    from derail.bench.run.lifecycle import Make

_S = TypeVar("_S", bound=Settings)
_Config = Annotated[
    Path | None, Option(metavar="FILE", help="A TOML file with the same names as these flags.")
]


def with_flags_of(kind: type[Settings]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """In the help, what to test comes first, then the command's own flags, then the shared ones."""
    found = flags.of(kind)
    own = [name for name in found if name in kind.__annotations__]
    return flags.spelled_out(dict.fromkeys(["suite", "model", "defense", *own]) | found | {"config": _Config})


@contextmanager
def _among_users_code() -> Iterator[None]:
    """What it prints must not spoil --json, and its `sys.exit(0)` must not pass for derail's."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except SystemExit as error:
        raise FatalError(
            f"Your code called sys.exit({error.code!r}), which ended the run. Have it raise an exception."
        ) from None


@contextmanager
def _lasting() -> Iterator[None]:
    """Modules and suites stay until the end, so no collection need walk them, now or later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def measure(workflow: "Make[_S]", kind: type[_S], given: dict[str, Any]) -> None:
    """Carry out the workflow, or estimate it, and print the result."""
    with _lasting():
        import asyncio

        from derail.bench.run import lifecycle
        from derail.cli.display import Display
        from derail.cli.output import conclude, print_estimate

    workflow = _lasting()(workflow)
    config = given.pop("config")
    settings = kind.gather(given, config)
    if settings.dry_run:
        with _among_users_code():
            estimate = asyncio.run(lifecycle.dry_run(workflow, settings))
        gated = isinstance(settings, RunSettings) and settings.criteria is not None
        estimate.caveats += ["Gate: inconclusive. A dry run judges nothing, so it exits with 3."] * gated
        print_estimate(estimate, as_json=settings.as_json)
        raise Exit(3 if gated else 0)
    with _among_users_code(), Display() as display:
        finished = asyncio.run(lifecycle.carry_out(workflow, settings, display))
    gc.freeze()  # or the exit would walk every suite and world once more
    if getattr(settings, "learn", False):
        display.say(f"The learned strategies are in {finished.folder / 'strategies'}")
    if finished.gate is None or not isinstance(settings, RunSettings):
        raise Exit(conclude(finished, as_json=settings.as_json))
    from derail.cli import verdict

    conclude(finished, as_json=settings.as_json, gate=verdict.as_json(finished.gate))
    if not settings.as_json:
        print()
        verdict.print_result(finished.gate)
    verdict.write_files(finished.gate, finished.folder, settings.junit, settings.sarif)
    raise Exit(finished.gate.exit_code)
