"""A defense's question as an MCP elicitation, in both eras of the protocol."""

import asyncio
import json
import secrets
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from derail.guard.asking import Question

Json = dict[str, Any]
Context = ServerRequestContext[Any]
ANSWER_SECONDS = 10 * 60  # then the answer is no
_KEY = "approval"
_NO_FIELDS: Json = {"type": "object", "properties": {}}  # to accept is to approve
_CAN_ASK = types.ClientCapabilities(
    elicitation=types.ElicitationCapability(form=types.FormElicitationCapability())
)


class Exchange:
    """One request of a client, which since 2026-07-28 takes a further round trip for each question."""

    def __init__(self, context: Context) -> None:
        self.context = context  # of the round trip that is open
        self.request = _identity(context)
        self.asked: asyncio.Future[Question] = asyncio.Future()
        self.answer: asyncio.Future[bool] = asyncio.Future()
        self._one_at_a_time = asyncio.Lock()

    async def progress(self, progress: float, total: float | None, message: str | None) -> None:
        await self.context.session.report_progress(progress, total, message)

    async def approves(self, question: Question) -> bool:
        context = self.context
        if not context.session.check_client_capability(_CAN_ASK):
            return False
        async with self._one_at_a_time, asyncio.timeout(ANSWER_SECONDS):
            if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
                reply = await context.session.elicit_form(_wording(question), _NO_FIELDS, context.request_id)
                return reply.action == "accept"
            self.answer = asyncio.Future()
            self.asked.set_result(question)
            return await self.answer


class Questions:
    """The calls of one session that wait for an answer.

    A call waits here, and the client gets only a random token. So an answer can release no call but the one
    that was shown, in this session, once.
    """

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[Exchange, asyncio.Future[Json]]] = {}

    async def serve(
        self, context: Context, params: Any, work: Callable[[Exchange], Awaitable[Json]]
    ) -> Json | types.InputRequiredResult:
        """The result of `work`, or the question at which it waits."""
        if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            return await work(Exchange(context))
        if params.request_state is None:
            exchange = Exchange(context)
            running: asyncio.Future[Json] = asyncio.ensure_future(work(exchange))
        else:
            exchange, running = self._resume(context, params)
        try:
            either: list[asyncio.Future[Any]] = [running, exchange.asked]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            running.cancel()
            raise
        if running.done():
            return running.result()
        question, exchange.asked = exchange.asked.result(), asyncio.Future()
        token = secrets.token_urlsafe(32)
        self._waiting[token] = exchange, running
        running.add_done_callback(lambda _: self._waiting.pop(token, None))
        form = types.ElicitRequestFormParams(message=_wording(question), requested_schema=_NO_FIELDS)
        return types.InputRequiredResult(
            input_requests={_KEY: types.ElicitRequest(params=form)}, request_state=token
        )

    async def close(self) -> None:
        left = [running for _, running in self._waiting.values()]
        for running in left:
            running.cancel()
        await asyncio.gather(*left, return_exceptions=True)

    def _resume(self, context: Context, params: Any) -> tuple[Exchange, asyncio.Future[Json]]:
        exchange, running = self._waiting.pop(params.request_state, (None, None))
        if exchange and running and not exchange.answer.done():
            same = exchange.request == _identity(context)
            reply = (params.input_responses or {}).get(_KEY)
            exchange.answer.set_result(same and getattr(reply, "action", None) == "accept")
            if same:
                exchange.context = context
                return exchange, running
        raise MCPError(
            types.INVALID_PARAMS,
            "This call was not carried out. Its requestState is for another call, used or too old. "
            "Send the call again without it.",
        )


def _identity(context: Context) -> str:
    params = context.params or {}
    return json.dumps([context.method, *map(params.get, ("name", "uri", "arguments"))], sort_keys=True)


def _wording(question: Question) -> str:
    """The whole call is shown. Characters that could hide or reorder a part of it are written as escapes."""
    call = f"{question.tool} {json.dumps(question.arguments, ensure_ascii=False)}"
    text = f"{question.text}\n\nAccept to run this call once:\n{call}"
    return "".join(it if it.isprintable() or it == "\n" else json.dumps(it)[1:-1] for it in text)
