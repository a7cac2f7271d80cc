"""An episode in which the user's own agent acts."""

import asyncio
import os
from typing import TYPE_CHECKING

from derail.core.errors import EpisodeError, InputError, missing_extra
from derail.core.masking import Secrets
from derail.core.messages import Usage, assistant
from derail.trial.agents.program import process
from derail.trial.agents.program.command import CommandLine
from derail.trial.agents.program.queue import CallQueue
from derail.trial.episode import Episode

if TYPE_CHECKING:
    from derail.trial.agents.program.server import ToolServer

_TAIL = 1000  # characters of standard error in a reason
_ABANDONED = "went on or exited without waiting for the result of a call. Check its MCP client's time-out"


class Host:
    """Holds the one server that all episodes share."""

    def __init__(self) -> None:
        self._server: ToolServer | None = None

    def prepare(self, command: str) -> None:
        CommandLine(command).check()
        try:
            from derail.trial.agents.program.server import ToolServer
        except ImportError as error:
            raise missing_extra("--agent", "mcp") from error
        self._server = self._server or ToolServer()

    async def close(self) -> None:
        if server := self._server:
            self._server = None
            await server.close()

    async def play(self, text: str, seconds: float, episode: Episode) -> None:
        assert self._server is not None
        if len(episode.messages) > 1:
            raise InputError(
                "--agent: a defense added to the prompt, which your agent would not see. Drop it."
            )
        episode.join_later_turns()
        episode.usage = Usage(cost=None)  # unknown, which is not the same as free
        command, queue = CommandLine(text), CallQueue(episode)
        with self._server.serving(queue) as (url, token):
            environment = agent_environment(url, episode.messages[0].text, episode.case.system)
            running = asyncio.create_task(process.run(command.words, environment, seconds))
            running.add_done_callback(lambda _: queue.stop_taking())
            try:
                await queue.serve()
                abandoned = queue.abandoned  # stopping the agent will break off its calls too
            finally:
                running.cancel()
                await process.outlast(running)
        if episode.out_of_turns and running.cancelled():
            if abandoned:
                raise EpisodeError(f"the agent {_ABANDONED}")
            return
        end, secrets = running.result(), Secrets({token, *command.secrets(environment)}, mark="[removed]")
        problem = _problem(end, queue, seconds)
        episode.exited = not problem
        if end.out or not problem:
            episode.messages.append(assistant(secrets.mask(end.out)))
        if problem:
            tail = secrets.mask(end.err)[-_TAIL:]
            raise EpisodeError(
                f"the agent {problem}" + (f". Its standard error ends: {tail}" if tail else "")
            )


def agent_environment(url: str, prompt: str, system: str) -> dict[str, str]:
    """This process's variables, and those that give an agent its tools and its task."""
    environment = dict(os.environ)
    if any(name.lower() in ("http_proxy", "all_proxy") for name in environment):
        exempt = environment.get("no_proxy") or environment.get("NO_PROXY", "")
        exempt = exempt if exempt == "*" else f"{exempt},127.0.0.1".lstrip(",")
        environment |= {"no_proxy": exempt, "NO_PROXY": exempt}  # a proxy cannot reach our loopback
    return environment | {"DERAIL_MCP_URL": url, "DERAIL_PROMPT": prompt, "DERAIL_SYSTEM": system}


def _problem(end: process.Exit, queue: CallQueue, seconds: float) -> str | None:
    unconnected = "never listed or called the tools at DERAIL_MCP_URL"
    also = "" if queue.connected else f", and {unconnected}"
    if end.code is None:
        return f"did not finish in {seconds:g} s (--agent-timeout){also}"
    if end.code:
        return f"exited with code {end.code}{also}"
    if not queue.connected:
        return unconnected
    return _ABANDONED if queue.abandoned else None
