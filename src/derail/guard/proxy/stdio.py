"""The proxy's own standard input and output, which carry the protocol and nothing else."""

import asyncio
import contextlib
import os
import sys
import threading
from collections.abc import AsyncIterator
from typing import Any, cast

from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server


class Wire:
    """Making one takes both streams away from the rest of the process: a `print` goes to standard error.

    The SDK's own reader waits in a thread that cannot be left, so that Ctrl-C would not end the proxy.
    """

    def __init__(self) -> None:
        sys.stdout.flush()
        self._input, self._output = os.dup(0), os.dup(1)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)

    async def serve(self, server: Server[Any]) -> None:
        """Until the client closes the input."""
        async with stdio_server(cast(Any, self._lines()), cast(Any, self)) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    async def write(self, text: str) -> None:
        def write_all(data: memoryview) -> None:
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):  # the input ends next
                while data:
                    data = data[os.write(self._output, data) :]

        await asyncio.to_thread(write_all, memoryview(text.encode()))

    async def flush(self) -> None:
        pass

    async def _lines(self) -> AsyncIterator[str]:
        loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()

        def read() -> None:
            with contextlib.suppress(RuntimeError):  # the loop has closed
                with contextlib.suppress(OSError), open(self._input, "rb") as file:
                    for line in file:
                        loop.call_soon_threadsafe(lines.put_nowait, line)
                loop.call_soon_threadsafe(lines.put_nowait, b"")

        threading.Thread(target=read, daemon=True).start()
        while line := await lines.get():
            yield line.decode(errors="replace")
