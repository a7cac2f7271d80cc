"""The servers' tools on loopback HTTP, with a function in place of a guard. `derail record` uses it."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from mcp import MCPError, types
from mcp.server.lowlevel import Server
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from derail.core.messages import Message
from derail.guard.proxy import http
from derail.guard.proxy.embedded import embedded
from derail.guard.proxy.reading import build_result, read_result
from derail.guard.proxy.servers import Servers
from derail.guard.proxy.stateless import stateless
from derail.guard.proxy.upstream import Json, ServerFailure

# Given a tool's name, its arguments, and a function that really calls it. Returns what the agent gets.
Decide = Callable[[str, Json, Callable[[], Awaitable[Message]]], Awaitable[Message]]


@contextlib.asynccontextmanager
async def relay(servers: Servers, decide: Decide) -> AsyncIterator[str]:
    """Gives a secret URL. No output schema is listed, since a client would reject a stand-in result."""
    tools = [
        {key: it for key, it in tool.items() if key != "outputSchema"} for tool in servers.tools.values()
    ]

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": tools})

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        originals: list[tuple[Message, Json]] = []

        async def forward() -> Message:
            try:
                result = await servers.call(params.name, params.arguments or {})
            except (MCPError, ServerFailure) as error:
                result = build_result(str(error), True)
            originals.append((read_result(result), result))
            return originals[-1][0]

        given = await decide(params.name, params.arguments or {}, forward)
        result = next((it for read, it in originals if read == given), None)
        return types.CallToolResult.model_validate(result or build_result(given.content, given.is_error))

    server: Server[Any] = Server("tools", on_list_tools=list_tools, on_call_tool=call_tool)
    with http.listen(0) as listener:
        port, path = listener.getsockname()[1], f"/{secrets.token_hex(24)}/mcp"
        manager = stateless(server, port)

        async def route(scope: Scope, receive: Receive, send: Send) -> None:
            known = scope["path"].rstrip("/") == path
            await (manager.handle_request if known else Response(status_code=404))(scope, receive, send)

        async with manager.run():
            serving = asyncio.create_task((web := embedded(route)).serve([listener]))
            try:
                yield f"http://127.0.0.1:{port}{path}"
            finally:
                web.should_exit = True
                await serving
