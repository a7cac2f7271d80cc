"""One client's session: its tools as they were when it began, its user's requests, and its guard."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace

from derail.core.errors import describe, warn
from derail.core.messages import Message, ToolCall
from derail.core.tools import ToolSpec
from derail.guard import defense
from derail.guard.definitions import tool_specs
from derail.guard.live import Deployment, GuardSession, open_session
from derail.guard.proxy.prompts import PromptFile, Requests
from derail.guard.proxy.reading import FETCH_RESOURCE, GET_PROMPT, READ_RESOURCE, Json
from derail.guard.proxy.servers import Servers
from derail.guard.stack import GUARD, Layer

_MOST_GUARDS = 16  # of one connection, whose host may go back to an earlier session


@dataclass(frozen=True)
class Proxy:
    """All that the sessions of one proxy share."""

    deployment: Deployment
    servers: Servers
    prompt: str = ""  # the first request of every session
    prompt_file: PromptFile | None = None


class _Refusal(defense.Defense):
    """It stands in for a stack that cannot start, so that its calls are denied, or monitored, and logged."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    async def call(self, session: defense.Session, call: ToolCall, proceed: defense.NextCall) -> Message:
        return session.deny(call, self._reason)


@dataclass
class _Guard:
    session: GuardSession
    exits: contextlib.AsyncExitStack
    told: int = 0  # how many of its requests


class ClientSession:
    def __init__(self, proxy: Proxy, name: str | None) -> None:
        self._proxy = proxy
        self._name = name
        self._first: dict[str, Json] = {}  # the tools when the client first used any
        self._unchanged: dict[str, Json] = {}
        self._compared: dict[str, Json] | None = None
        self._requests: Requests | None = None
        self._guards: dict[Requests | str | None, _Guard] = {}  # by their requests, or why they refuse
        self._opening = asyncio.Lock()
        servers = proxy.servers
        self._readers = [READ_RESOURCE, FETCH_RESOURCE] * bool(servers.having("resources"))
        self._readers += [GET_PROMPT] * bool(servers.having("prompts"))

    async def listing(self) -> list[Json]:
        """A new or changed description may itself be an injection, so a stack keeps it from the agent."""
        proxy = self._proxy
        await proxy.servers.list_tools()
        self._compare()
        if proxy.deployment.monitor or proxy.deployment.name == "none":
            return list(proxy.servers.tools.values())
        # With a prompt file, the client's list outlives the request that a defense has narrowed it for.
        offered = self._unchanged if proxy.prompt_file else (await self.guard()).tools
        return [tool for name, tool in self._unchanged.items() if name in offered]

    async def may_run(self, tool: str) -> bool:
        """Tell the guards of any change that the tool's server has announced. False if it has changed."""
        servers = self._proxy.servers
        await servers.settle(tool)
        self._compare()
        return self._proxy.deployment.monitor or (tool in self._unchanged and servers.is_current(tool))

    def output_schema(self, tool: str) -> Json | None:
        return self._first.get(tool, {}).get("outputSchema")

    async def guard(self) -> GuardSession:
        """The guard for the user's requests as they stand now."""
        self._compare()
        async with self._opening:
            try:
                return await self._follow_requests()
            except Exception as error:
                warn(reason := f"Its defenses did not start: {describe(error)}")
                return await self._refusing(reason)

    async def close(self) -> None:
        if self._proxy.prompt_file:
            self._proxy.prompt_file.release(self)
        await asyncio.gather(*(guard.exits.aclose() for guard in self._guards.values()))

    async def _follow_requests(self) -> GuardSession:
        proxy = self._proxy
        if proxy.prompt_file and (found := proxy.prompt_file.claim(self, self._name)):
            # What the agent read before the first request, it still knows.
            if None in self._guards and found not in self._guards:
                self._guards[found] = self._guards.pop(None)
            self._requests = found
        elif proxy.prompt_file and self._requests and not proxy.prompt_file.holds(self._requests):
            self._requests = None
        texts = self._requests.texts if self._requests else []
        if (guard := self._guards.pop(self._requests, None)) is None:
            guard = await self._open(proxy.deployment, proxy.prompt or next(iter(texts), ""))
            guard.told = int(bool(texts) and not proxy.prompt)
        self._guards[self._requests] = guard  # now the last to be ended
        for text in texts[guard.told :]:
            guard.session.user(text)
        guard.told = len(texts)
        return guard.session

    async def _refusing(self, reason: str) -> GuardSession:
        @contextlib.asynccontextmanager
        async def layers(prompt: str, tools: Sequence[ToolSpec]) -> AsyncIterator[Sequence[Layer]]:
            yield [Layer(GUARD, _Refusal(reason))]

        if reason not in self._guards:
            self._guards[reason] = await self._open(replace(self._proxy.deployment, layers=layers), "")
        return self._guards[reason].session

    async def _open(self, deployment: Deployment, prompt: str) -> _Guard:
        if len(self._guards) >= _MOST_GUARDS:
            await self._guards.pop(next(iter(self._guards))).exits.aclose()
        exits = contextlib.AsyncExitStack()
        opening = open_session(deployment, prompt, tool_specs(self._first.values()), None, self._readers)
        guard = _Guard(await exits.enter_async_context(opening), exits)
        if self._compared is not self._first:
            self._tell(guard)
        return guard

    def _compare(self) -> None:
        now = self._proxy.servers.tools
        if self._compared is None:
            self._first = self._unchanged = self._compared = now
        elif now is not self._compared:
            self._compared = now
            self._unchanged = {name: tool for name, tool in self._unchanged.items() if now.get(name) == tool}
            for guard in self._guards.values():
                self._tell(guard)

    def _tell(self, guard: _Guard) -> None:
        added = [tool for name, tool in self._proxy.servers.tools.items() if name not in self._first]
        guard.session.update_tools([*self._unchanged.values(), *added, *self._readers])
