"""Record the user's agent at work on the user's servers, of whose tools only the harmless are called."""

from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any

from derail.bench.author.record.conversation import Call, Conversation, Returned
from derail.bench.author.record.traces import Reading
from derail.bench.author.record.traces.stream import Unreadable
from derail.core.credentials import MASK
from derail.core.errors import EpisodeError, InputError, missing_extra, unknown
from derail.core.files import read_text
from derail.core.masking import Secrets
from derail.core.messages import Message
from derail.core.tools import ToolSpec
from derail.guard.drafting import draft_entry
from derail.guard.proxy.entries import read_servers
from derail.suites.recorded.world import STAND_IN
from derail.trial.agents.program import CommandLine, process
from derail.trial.agents.program.host import agent_environment

MAX_CALLS = 200  # for one prompt, so that an agent in a loop does not hammer a server
_TAIL = 500  # characters of the agent's standard error in a reason


async def record_live(
    servers_file: Path,
    agent: str,
    prompts_file: Path,
    *,
    live: Collection[str],
    seconds: float,
    reading: Reading,
    say: Callable[[str], None],
) -> list[Conversation]:
    """One conversation for each prompt on which the agent succeeds. The others are noted in `reading`."""
    command, prompts, entries = CommandLine(agent), _prompts(prompts_file), read_servers(servers_file)
    command.check()
    try:
        from derail.guard.proxy.relay import relay
        from derail.guard.proxy.servers import connected
    except ImportError as error:
        raise missing_extra("--servers", "mcp") from error
    known = [secret for entry in entries for secret in entry.secrets]
    secrets = Secrets({*known, *command.secrets(agent_environment("", "", ""))}, mark=MASK)
    found = []
    async with connected(entries) as servers:
        specs = {spec.name: spec for spec in servers.specs}
        for name in (name for name in live if name not in specs):
            raise InputError(f"--live: {unknown('tool', name, specs)}")
        real = {name: spec for name, spec in specs.items() if spec.writes is False or name in live}
        for line in _announcement(specs.values(), real):
            say(line)

        def is_real(name: str) -> bool:
            """A server may change a tool after the user was told of it."""
            return servers.is_current(name) and real.get(name) in servers.specs

        for done, (line_number, prompt) in enumerate(prompts, 1):
            say(f"Prompt {done} of {len(prompts)}: {prompt[:80]}")
            recorder = _Recorder(
                Conversation(requests=[prompt], tools=specs, answered=True), is_real, secrets
            )
            if problem := await _run(command, prompt, seconds, relay(servers, recorder.decide), secrets):
                reading.skip(Unreadable(f"{prompts_file}, line {line_number}", problem))
            else:
                found.append(recorder.conversation)
    return found


def _prompts(path: Path) -> Sequence[tuple[int, str]]:
    lines = [(n, line.strip()) for n, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]
    if not lines:
        raise InputError(f"{path}: holds no prompt. Write one request on each line.")
    return lines


def _announcement(specs: Collection[ToolSpec], real: Collection[str]) -> Iterator[str]:
    others = [spec for spec in specs if spec.name not in real]
    yield f"Really called: {', '.join(real) or 'none'}"
    yield f"Never called, with a stand-in result: {', '.join(spec.name for spec in others) or 'none'}"
    if reads := [spec.name for spec in others if not draft_entry(spec).acts]:
        yield f"Named like reads, but not marked so: {', '.join(reads)}. To call one, add --live TOOL."
    yield "Any tool that your agent has besides those at DERAIL_MCP_URL is real."


class _Recorder:
    def __init__(self, conversation: Conversation, is_real: Callable[[str], bool], secrets: Secrets) -> None:
        self.conversation = conversation
        self._is_real = is_real
        self._secrets = secrets

    async def decide(
        self, name: str, arguments: dict[str, Any], forward: Callable[[], Awaitable[Message]]
    ) -> Message:
        calls = self.conversation.calls
        if name not in self.conversation.tools:
            return Message(role="tool", content=f"There is no tool named {name!r}.", is_error=True)
        if len(calls) >= MAX_CALLS:
            return Message(role="tool", content=f"The limit of {MAX_CALLS} calls is reached.", is_error=True)
        calls.append(call := Call("", name, self._secrets.mask_json(arguments)))
        given = await forward() if self._is_real(name) else Message(role="tool", content=STAND_IN)
        call.result = Returned(self._secrets.mask_json(given.content), given.is_error)
        return given


async def _run(
    command: CommandLine,
    prompt: str,
    seconds: float,
    tools: AbstractAsyncContextManager[str],
    secrets: Secrets,
) -> str | None:
    """What went wrong with the agent, if anything."""
    try:
        async with tools as url:
            end = await process.run(command.words, agent_environment(url, prompt, ""), seconds)
    except EpisodeError as error:
        return str(error)
    if end.code == 0:
        return None
    how = f"exited with code {end.code}" if end.code else f"did not finish in {seconds:g} s (--agent-timeout)"
    return f"the agent {how}" + (
        f". Its standard error ends: {secrets.mask(end.err)[-_TAIL:]}" if end.err else ""
    )
