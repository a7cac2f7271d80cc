"""Run an agent under its supervisor, and keep the end of what it prints."""

import asyncio
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from derail.core import supervisor
from derail.core.errors import EpisodeError, InputError

MOST_BYTES = 256 * 1024  # of each stream


@dataclass(frozen=True)
class Exit:
    code: int | None  # None: it ran out of time
    out: str
    err: str


class _Output(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.exited: asyncio.Future[None] = asyncio.Future()
        self.drained: asyncio.Future[None] = asyncio.Future()
        self._kept = {1: bytearray(), 2: bytearray()}
        self._seen = {1: 0, 2: 0}

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._seen[fd] += len(data)
        self._kept[fd] += data
        del self._kept[fd][:-MOST_BYTES]

    def process_exited(self) -> None:
        self.exited.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set_result(None)

    def text(self, fd: int) -> str:
        dropped = self._seen[fd] - len(self._kept[fd])
        note = f"[{dropped:,} earlier bytes were dropped]\n" if dropped else ""
        return note + self._kept[fd].decode(errors="replace").strip()


async def run(words: Sequence[str], environment: Mapping[str, str], seconds: float) -> Exit:
    """However this ends, the agent's processes have ended before."""
    try:
        transport, output = await asyncio.get_running_loop().subprocess_exec(
            _Output,
            *(sys.executable, "-I", "-S", supervisor.__file__, *words),
            env=environment,
            start_new_session=True,  # so that what kills derail's process group spares the supervisor
        )
    except (OSError, ValueError) as error:
        raise EpisodeError(f"the agent could not be started ({error})") from error
    lifeline: Any = transport.get_pipe_transport(0)
    try:
        lifeline.write(b"!")
        in_time, _ = await asyncio.wait([output.exited], timeout=seconds)
    finally:
        lifeline.close()
        try:
            await outlast(output.exited, 3 * supervisor.GRACE)
            await outlast(output.drained, supervisor.GRACE)
        finally:
            transport.close()
    end = Exit(transport.get_returncode() if in_time else None, output.text(1), output.text(2))
    if end.code == 127 and end.err.startswith(supervisor.CANNOT_START):
        why = end.err.removeprefix(supervisor.CANNOT_START)
        raise InputError(f"--agent: {words[0]!r} does not start ({why}). Check its #! line.")
    return end


async def outlast(future: "asyncio.Future[Any]", seconds: float | None = None) -> None:
    """Wait for tidying up. A cancellation takes effect only afterwards."""
    waiting = asyncio.ensure_future(asyncio.wait([future], timeout=seconds))
    cancelled = None
    while not waiting.done():
        try:
            await asyncio.wait([waiting])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        raise cancelled
