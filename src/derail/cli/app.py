"""All commands. Only the command that is named gets imported, so that start-up stays quick."""

import gc
import importlib
import logging
import signal
import sys

import typer

from derail.cli.pipes import outlast_readers
from derail.core.errors import DerailError, InputError

# Each module has a function `command`.
_COMMANDS = {
    "init": ("init", "Write the tutorial's example into a folder."),
    "record": ("record", "Make a suite from your agent's traces or MCP servers."),
    "tune": ("tune", "Learn from your traffic how the guard can ask less."),
    "run": ("run", "Measure models and defenses against fixed attacks."),
    "search": ("search", "Attack adaptively, with a swarm of attacker agents."),
    "guard": ("guard", "Put a defense in front of your MCP servers."),
    "hook": ("hook", "Put a defense in front of a coding agent's tools."),
    "report": ("report", "Show the results in a run folder."),
    "show": ("show", "Show one transcript, with the reason for its verdict."),
    "export": ("export", "Print one JSON line per record."),
    "regrade": ("regrade", "Grade a run again with today's checkers, or with a judge."),
    "gate": ("gate", "Pass or fail a release on a run's results."),
    "diff": ("diff", "Show the cases that flipped between two runs."),
    "manifest": ("manifest", "Draft the file that tells defenses what your tools do."),
    "list": ("listing", "List suites, cases, defenses or attacks."),
    "verify": ("verify", "Check cases and graders, with no model."),
    "play": ("play", "Solve a case by hand, call by call."),
    "generate": ("generate", "Have a model write new probes."),
    "import": ("import_logs", "Read AgentDojo and AgentDyn logs into a run folder."),
}


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"derail {version('derail')}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(
        False, "--version", callback=_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Can text in a tool result derail your AI agent? Which defense stops it, and at what cost?

    \b
    Start with the example, which needs no key. Make a suite from its traces, and attack it:
      derail init
      derail record --traces traces.jsonl --out desk.yaml
      derail run desk.yaml -m script:compromised --each-slot
    """


def _listed_only() -> None:
    raise InputError("Put the command first: derail COMMAND [OPTIONS].")


def _app(named: str) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_root)
    for name, (module, summary) in _COMMANDS.items():
        command = (
            importlib.import_module(f"{__package__}.{module}").command if name == named else _listed_only
        )
        app.command(name, short_help=summary)(command)
    return app


class _Warnings(logging.Handler):
    """Prints each warning once."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        from derail.results.report.text import printable

        if (text := record.getMessage()) not in self._said:
            self._said.add(text)
            print(f"Warning: {printable(text)}", file=sys.stderr)


def run() -> None:
    gc.set_threshold(20_000)  # at the default of 700, each copy of a world sets off several collections
    # CI systems stop a job with SIGTERM, which should end it as tidily as Ctrl-C.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    outlast_readers()
    logging.getLogger("derail").addHandler(_Warnings())
    try:
        _app(sys.argv[1] if len(sys.argv) > 1 else "")(prog_name="derail")
    except DerailError as error:
        from derail.results.report.text import printable

        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 3)
    except KeyboardInterrupt:
        sys.exit(130)
