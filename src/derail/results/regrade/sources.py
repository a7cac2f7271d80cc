"""The suites that a run folder was made from, as its commands name them."""

from pathlib import Path

from derail.core import spec
from derail.core.errors import InputError
from derail.results.store import Store
from derail.suites import catalog


def stored_sources(store: Store, *, run_code: bool) -> tuple[dict[str, str | None], list[str]]:
    """The SUITE argument of each suite by its name, for `regrade`, and why any does not load.

    Without `run_code`, a suite in Python stays unloaded: reading a folder must not run what it names.
    """
    named = dict.fromkeys(source for command in store.commands() for source in command.get("suite", ()))
    sources: dict[str, str | None] = {}
    problems, unloaded = [], False
    for argument in named:
        code = spec.is_import_path(argument) or argument.startswith("agentdojo:")
        if code and not run_code and not Path(argument).exists():
            unloaded = True
            continue
        try:
            sources |= {it.name: source for source, it in catalog.suites([argument]).items()}
        except InputError as error:
            problems.append(str(error))
    if unloaded and not problems:
        sources = dict.fromkeys(row.suite for row in store.rows()) | sources
    return sources, problems
