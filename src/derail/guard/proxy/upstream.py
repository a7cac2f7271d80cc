"""The connection to one real server."""

import asyncio
import contextlib
import logging
import os
import shutil
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, TypeVar

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp.shared.subscriptions import ServerEvent, event_from_wire
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel, ValidationError

from derail.core import supervisor
from derail.core.errors import DerailError, InputError, describe, warn
from derail.core.masking import Secrets
from derail.guard.proxy.entries import ServerEntry

Json = dict[str, Any]
_T = TypeVar("_T")
START_SECONDS = 120  # npx and uvx may first have to install the server
_LIST_SECONDS = 30
_MOST_PAGES = 1000

# A server that prints a banner must not cause tracebacks.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


class ServerFailure(DerailError):
    """The server gave no usable answer. The message is derail's own, and quotes nothing of the server's."""


def as_wire(model: BaseModel) -> Json:
    """What the server sent, without the defaults of the SDK's types."""
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True)


class Upstream:
    """It lives in a task of its own, so that a transport that fails takes nothing else with it."""

    def __init__(self, entry: ServerEntry, on_event: Callable[["Upstream", ServerEvent], None]) -> None:
        self.entry = entry
        self.capabilities = types.ServerCapabilities()
        self.instructions: str | None = None
        self.identity: types.Implementation | None = None
        self._on_event = on_event
        self._client: Client | None = None
        self._closing = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._listening: dict[str | None, asyncio.Task[None]] = {}  # by resource; None is the lists

    async def start(self) -> None:
        """The handshake is tried first, since some older servers exit on a request that they do not know."""
        self._check_command()
        try:
            async with asyncio.timeout(START_SECONDS):
                try:
                    await self._start("legacy")
                except MCPError as error:
                    if isinstance(error, ConnectionClosedError):
                        raise
                    await self._start("auto")
        except Exception as error:
            why = error.message if isinstance(error, MCPError) else describe(error)
            why = f"no answer in {START_SECONDS} s" if isinstance(error, TimeoutError) else why
            fix = "Check its url and headers" if self.entry.url else "Run its command by hand to see why"
            said = Secrets(self.entry.secrets).mask(why)
            raise InputError(f"{self.entry.place}: did not start as an MCP server ({said}). {fix}.") from None

    async def close(self) -> None:
        self._closing.set()
        for task in self._listening.values():
            task.cancel()
        if self._task:
            if self._client is None:
                self._task.cancel()
            await asyncio.wait([self._task], timeout=4 * supervisor.GRACE)

    async def request(self, send: Callable[[Client], Awaitable[_T]]) -> _T:
        """Raises the server's own `MCPError`, or `ServerFailure`."""
        stopped = ServerFailure(f"The server {self.entry.name!r} has stopped, or cannot be reached.")
        if self._client is None:
            raise stopped
        try:
            return await send(self._client)
        except (ConnectionClosedError, SessionNotFoundError):
            raise stopped from None
        except (ValidationError, RuntimeError):
            raise ServerFailure(f"The answer of the server {self.entry.name!r} is not valid MCP.") from None

    async def listing(self, kind: str) -> list[Json]:
        """All pages of its `tools`, `prompts`, `resources` or `resource_templates`."""
        if getattr(self.capabilities, "resources" if kind == "resource_templates" else kind) is None:
            return []

        async def pages(client: Client) -> list[Json]:
            found, cursor = list[Json](), None
            for _ in range(_MOST_PAGES):
                page = await getattr(client, f"list_{kind}")(cursor=cursor)
                found += map(as_wire, getattr(page, kind))
                if not (cursor := page.next_cursor):
                    return found
            raise ServerFailure(f"The server {self.entry.name!r} lists its {kind} without end.")

        try:
            async with asyncio.timeout(_LIST_SECONDS):
                return await self.request(pages)
        except (MCPError, TimeoutError) as error:
            if isinstance(error, MCPError) and error.code == types.METHOD_NOT_FOUND:
                return []
            raise ServerFailure(f"The server {self.entry.name!r} did not list its {kind}.") from None

    async def watch(self, uri: str) -> None:
        """From now on, report changes of this resource."""
        client = self._client
        if client and client.protocol_version in MODERN_PROTOCOL_VERSIONS:
            await self._listen(client, uri)
        else:
            request = types.SubscribeRequest(params=types.SubscribeRequestParams(uri=uri))
            await self.request(lambda it: it.session.send_request(request, types.EmptyResult))

    def _check_command(self) -> None:
        entry = self.entry
        if entry.folder and not os.path.isdir(entry.folder):
            raise InputError(f"{entry.place}: its cwd {entry.folder} is no folder. Check the path.")
        for program in entry.command[:1]:
            located = os.path.join(entry.folder or "", program) if os.sep in program else program
            if not shutil.which(located, path=entry.environment.get("PATH")):
                raise InputError(
                    f"{entry.place}: there is no program {program!r}. Give its full path, and each of its "
                    "arguments apart."
                )

    async def _start(self, mode: str) -> None:
        started: asyncio.Future[None] = asyncio.Future()
        self._task = asyncio.create_task(self._live(mode, started))
        await started

    async def _live(self, mode: str, started: asyncio.Future[None]) -> None:
        client = Client(
            self._transport(), mode=mode, cache=None, validate_tool_results=False, message_handler=self._heard
        )
        try:
            async with client:
                self.capabilities, self.instructions = client.server_capabilities, client.instructions
                self.identity, self._client = client.server_info, client
                if client.protocol_version in MODERN_PROTOCOL_VERSIONS:
                    await self._listen(client, None)
                started.set_result(None)
                await self._closing.wait()
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            if not started.done():
                started.set_exception(error)
            elif not self._closing.is_set():
                warn(f"{self.entry.place}: the connection failed ({type(error).__name__}).")
        finally:
            self._client = None

    @contextlib.asynccontextmanager
    async def _transport(self) -> AsyncIterator[Any]:
        entry = self.entry
        async with contextlib.AsyncExitStack() as stack:
            if entry.command:
                words = ["-I", "-S", supervisor.__file__, supervisor.SHARE_INPUT, *entry.command]
                program = StdioServerParameters(
                    command=sys.executable, args=words, env=entry.environment, cwd=entry.folder
                )
                opening: Any = stdio_client(program, errlog=sys.__stderr__ or sys.stderr)
            elif entry.sse:
                opening = sse_client(entry.url, entry.headers, 30, 24 * 3600, max_sse_event_size=None)
            else:
                # How long a tool may take, and how many may run at once, is for the client to say.
                http = httpx2.AsyncClient(
                    headers=entry.headers,
                    timeout=httpx2.Timeout(30, read=None),
                    limits=httpx2.Limits(max_connections=None),
                )
                opening = streamable_http_client(
                    entry.url,
                    http_client=await stack.enter_async_context(http),
                    max_sse_event_size=None,
                    keep_open_on_network_error=True,
                )
            yield await stack.enter_async_context(opening)

    async def _heard(self, message: Any) -> None:
        if isinstance(message, BaseModel):
            wire = message.model_dump(mode="json", by_alias=True)
            if event := event_from_wire(wire["method"], wire.get("params")):
                self._on_event(self, event)

    async def _listen(self, client: Client, uri: str | None) -> None:
        """Since 2026-07-28, a server reports changes only on a stream that is opened for them."""
        opened = asyncio.Event()

        async def listen() -> None:
            lists = uri is None
            try:
                async with client.listen(
                    tools_list_changed=lists,
                    prompts_list_changed=lists,
                    resources_list_changed=lists,
                    resource_subscriptions=[uri] if uri else [],
                ) as events:
                    opened.set()
                    async for _ in events:  # the SDK gives each to `_heard` as well
                        pass
            except Exception:
                del self._listening[uri]  # a server need not report changes
            finally:
                opened.set()

        if uri not in self._listening:
            self._listening[uri] = asyncio.create_task(listen())
            await opened.wait()
