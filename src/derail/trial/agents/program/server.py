"""One MCP server on loopback, with a secret path for each episode in flight."""

import asyncio
import re
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from starlette.responses import PlainTextResponse
from starlette.types import Message, Receive, Scope, Send

from derail.guard.proxy.embedded import embedded
from derail.guard.proxy.stateless import stateless
from derail.trial.agents.program.process import outlast
from derail.trial.agents.program.queue import CallQueue

_DESK = "derail.queue"
_CANCELS = re.compile(rb'"method"\s*:\s*"notifications\\?/cancelled"')
_OVER = "This episode is over."


def _desk(context: ServerRequestContext[Any]) -> CallQueue:
    assert context.request is not None
    queue: CallQueue = context.request.scope[_DESK]
    return queue


async def _list(context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
    tools = [
        types.Tool(
            name=tool.name,
            description=tool.description,
            input_schema={"type": "object", **tool.parameters},
            annotations=None
            if tool.writes is None
            else types.ToolAnnotations(read_only_hint=not tool.writes),
        )
        for tool in _desk(context).tools()
    ]
    return types.ListToolsResult(tools=tools)


async def _call(
    context: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    """Names and arguments are checked where a model's are, so that a mistake gets the same result."""
    queue = _desk(context)
    try:
        result = await queue.call(params.name, params.arguments)
    except asyncio.CancelledError:
        queue.give_up()
        raise
    if context.request and await context.request.is_disconnected():
        queue.give_up()
    text = types.TextContent(type="text", text=result.text if result else _OVER)
    return types.CallToolResult(content=[text], is_error=result is None or result.is_error)


def _watching(queue: CallQueue, receive: Receive) -> Receive:
    """A client that times out may cancel in a request of its own, which a stateless server would drop."""

    async def watched() -> Message:
        event = await receive()
        if _CANCELS.search(event.get("body", b"")) and b"tools/call" not in event["body"]:
            queue.give_up()
        return event

    return watched


class ToolServer:
    """Making one starts it, on the running loop."""

    def __init__(self) -> None:
        self._queues: dict[str, CallQueue] = {}
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=2048)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._port = self._socket.getsockname()[1]
        server = Server("tools", on_list_tools=_list, on_call_tool=_call)  # agents may show a model the name
        self._manager = stateless(server, self._port)
        self._http = embedded(self._route)
        self._serving = asyncio.create_task(self._serve())

    async def _serve(self) -> None:
        with self._socket:
            async with self._manager.run():
                await self._http.serve([self._socket])

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        if queue := self._queues.get(scope["path"].rstrip("/")):
            await self._manager.handle_request({**scope, _DESK: queue}, _watching(queue, receive), send)
        else:
            await PlainTextResponse("There is no such episode.", 404)(scope, receive, send)

    @contextmanager
    def serving(self, queue: CallQueue) -> Iterator[tuple[str, str]]:
        """The episode's URL, and the secret in it. Clients choose their transport by the ending."""
        token = secrets.token_hex(24)
        path = f"/{token}/mcp"
        self._queues[path] = queue
        try:
            yield f"http://127.0.0.1:{self._port}{path}", token
        finally:
            del self._queues[path]
            queue.close()

    async def close(self) -> None:
        self._http.should_exit = True
        await outlast(self._serving)
        self._serving.result()
