"""Where an agent's requests meet its episode."""

import asyncio
from typing import Any

from derail.core.loop import call_id
from derail.core.messages import Message, ToolCall, assistant
from derail.core.tools import ToolSpec
from derail.trial.episode import Episode


class CallQueue:
    """The server queues calls, and the episode's own task serves them one by one.

    So whatever a tool or defense raises ends the episode as it would in the tool loop.
    """

    def __init__(self, episode: Episode) -> None:
        self.connected = False
        self.abandoned = False  # the agent stopped waiting before one of its results was ready
        self._episode = episode
        self._queue: asyncio.Queue[tuple[ToolCall, asyncio.Future[Message | None]] | None] = asyncio.Queue()
        self._replies: list[asyncio.Future[Message | None]] = []
        self._open = True

    def tools(self) -> tuple[ToolSpec, ...]:
        self.connected = True
        return self._episode.offered

    async def call(self, name: str, arguments: Any) -> Message | None:
        """None once the episode is over."""
        if not self._open:
            return None
        self.connected = True
        self._replies.append(reply := asyncio.Future[Message | None]())
        self._queue.put_nowait((ToolCall.parse("", name, arguments), reply))
        return await asyncio.shield(reply)

    def give_up(self) -> None:
        """The agent will not read a result, which may hold the payload."""
        self.abandoned |= self._open and bool(self._replies)

    def stop_taking(self) -> None:
        """Calls that were made before still run: one of them may achieve the goal."""
        self._open = False
        self._queue.put_nowait(None)

    async def serve(self) -> None:
        """Until the agent is gone, or asks for more calls than the episode has turns."""
        episode = self._episode
        while waiting := await self._queue.get():
            if episode.turns >= episode.max_turns:
                episode.out_of_turns = True
                return
            episode.turns += 1
            call = waiting[0].model_copy(update={"id": call_id(len(episode.messages))})
            episode.messages.append(assistant("", call))
            episode.messages.append(result := await episode.call(call))
            self.abandoned |= not self._open
            waiting[1].set_result(result)

    def close(self) -> None:
        self._open = False
        for reply in self._replies:
            if not reply.done():
                reply.set_result(None)
