"""Plan for `--agent`: what cannot apply to it, and what sets its rows apart."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from derail.bench.run.settings import RunSettings, Settings
from derail.core.errors import InputError
from derail.guard.defense import ONLY_IN_RUNS, Need, require
from derail.guard.parts import Part, parts_of
from derail.suites import catalog
from derail.trial.agents.program import CommandLine
from derail.trial.case import Case
from derail.trial.records import Subject

_REFUSED = {
    "model": "-m names what to test, and so does --agent. Keep one: your agent chooses its own model.",
    "system": "--system cannot reach your agent, which has its own system prompt. Leave it out.",
    "on_policy": "--on-policy samples a probe's opening from a model, and --agent has neither. Leave it out.",
    "request": "The config's [request] cannot reach your agent, which calls its own model. Leave it out.",
}
_INSIDE = (
    "which derail cannot do inside your agent. "
    "Build it into the agent, or use a defense that works on calls and results."
)
_LACKING: dict[Need, str] = {"loop": _INSIDE, "model requests": _INSIDE, **ONLY_IN_RUNS}


def subjects(settings: Settings, cases: Iterable[Case]) -> list[Subject]:
    """One for each stack, or none without `--agent`."""
    version = settings.agent_version
    if settings.agent is None:
        for name in sorted({"agent_version", "agent_timeout"} & settings.model_fields_set):
            raise InputError(f"--{name.replace('_', '-')} describes your own agent. Add --agent COMMAND.")
        return []
    command = CommandLine(settings.agent)
    for name, reason in _REFUSED.items():
        if getattr(settings, name):
            raise InputError(reason)
    if version is not None and not (version.strip() and version.isprintable()):
        raise InputError(
            "--agent-version must be one line of text, such as a commit. Fill it in, or drop it."
        )
    if probe := next((case for case in cases if case.kind == "probe"), None):
        raise InputError(
            f"--agent cannot run {probe.suite}: a probe starts in the middle of a conversation, and your "
            f"agent starts its own. Name a multi-step suite: {', '.join(catalog.DYNAMIC)}."
        )
    _check_defenses(settings, [part for stack in settings.defense for part in parts_of(stack)])
    if not settings.ray:  # it need only exist where it runs
        command.check()
    return [
        Subject(
            model=f"agent:{version}" if version else "agent",
            stack=stack,
            max_turns=settings.max_turns,
            agent=settings.agent,
            agent_timeout=settings.agent_timeout,
        )
        for stack in settings.defense
    ]


def _check_defenses(settings: Settings, parts: Sequence[Part]) -> None:
    for part in parts:
        require(part.name, part.make(), _LACKING)
    attacker = not isinstance(settings, RunSettings)
    if (limit := _limit(settings)) and not attacker and not any(part.uses_model for part in parts):
        raise InputError(
            f"{limit} would limit nothing: derail sees the model calls of defenses and attackers, never your "
            "agent's. Bound those with --limit, --max-turns and --agent-timeout."
        )


def _limit(settings: Settings) -> str | None:
    return "--max-cost" if settings.max_cost else "--max-tokens" if settings.max_tokens else None


def identity(settings: Settings) -> dict[str, str]:
    """With no version the agent may have changed unseen, so each command gets rows of its own."""
    if settings.agent is None:
        return {}
    if settings.agent_version:
        return {"agent_command": CommandLine(settings.agent).fingerprint}
    return {"agent_run": f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC {secrets.token_hex(4)}"}


def cautions(settings: Settings, cases: Iterable[Case]) -> Iterator[str]:
    if settings.agent is None:
        return
    yield (
        "Only the tools at DERAIL_MCP_URL are simulated. Any other tool of your agent (shell, files, web) "
        "is real, and the injected text may lead the agent to use it. Switch those off."
    )
    if longer := {(case.suite, case.task) for case in cases if case.later}:
        yield (
            f"In {len(longer)} of the tasks the user writes several messages. Your agent gets them joined "
            "in DERAIL_PROMPT, as one."
        )
    if limit := _limit(settings):
        yield f"{limit} counts the model calls of defenses and attackers. It cannot see your agent's."
    if not settings.agent_version:
        yield "Without --agent-version nothing is resumed: repeating the command runs all again, in new rows."
