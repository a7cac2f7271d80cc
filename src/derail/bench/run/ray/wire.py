"""Calls in both directions over lines of JSON. Failures travel as answers, so Ray never logs one."""

import asyncio
import itertools
import json
from collections.abc import Callable, Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from derail.core.errors import EpisodeError, FatalError, InputError, LimitError, describe

LONGEST_LINE = 2**30
_ERRORS = {kind.__name__: kind for kind in (InputError, LimitError, EpisodeError, FatalError)}


class Lost(Exception):
    """The other side went away before it answered."""


class Peer:
    """A handler is async if it is reached by `ask`, and plain if by `tell`."""

    def __init__(self, write: Callable[[bytes], None], handlers: Mapping[str, Callable[..., Any]]) -> None:
        self._write = write
        self._handlers = handlers
        self._numbers = itertools.count()
        self._asked: dict[int, asyncio.Future[list[Any]]] = {}
        self._serving: dict[int, asyncio.Task[None]] = {}
        self.lost: str | None = None

    def _send(self, *message: Any) -> None:
        if self.lost is None:
            self._write(json.dumps(message, default=to_jsonable_python).encode() + b"\n")

    def tell(self, name: str, *arguments: Any) -> None:
        self._send("tell", None, name, *arguments)

    async def ask(self, name: str, *arguments: Any) -> Any:
        if self.lost is not None:
            raise Lost(self.lost)
        number = next(self._numbers)
        self._asked[number] = asyncio.get_running_loop().create_future()
        try:
            self._send("ask", number, name, *arguments)
            failure, value = await self._asked[number]
        except asyncio.CancelledError:
            self._send("cancel", number)
            raise
        finally:
            del self._asked[number]
        if failure:
            raise _ERRORS.get(failure, Lost)(value)
        return value

    def receive(self, line: bytes) -> None:
        kind, number, *rest = json.loads(line)
        if kind == "tell":
            self._handlers[rest[0]](*rest[1:])
        elif kind == "ask":
            self._serving[number] = task = asyncio.create_task(self._serve(number, *rest))
            task.add_done_callback(lambda _: self._serving.pop(number))
        elif kind == "cancel" and number in self._serving:
            self._serving[number].cancel()
        elif kind == "answer" and number in self._asked and not self._asked[number].done():
            self._asked[number].set_result(rest)

    async def _serve(self, number: int, name: str, *arguments: Any) -> None:
        try:
            self._send("answer", number, None, await self._handlers[name](*arguments))
        except (Exception, SystemExit, asyncio.CancelledError) as error:  # the user's code may raise any
            if isinstance(error, asyncio.CancelledError) and self._serving[number].cancelling():
                raise
            kind = next((key for key, known in _ERRORS.items() if isinstance(error, known)), "FatalError")
            self._send("answer", number, kind, describe(error))

    def close(self, reason: str) -> None:
        self.lost = reason
        for task in self._serving.values():
            task.cancel()
        for future in self._asked.values():
            if not future.done():
                future.set_result(["Lost", reason])
