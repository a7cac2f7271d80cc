"""The process that is Ray's driver. It keeps the actors alive, and passes lines to and from them.

Ray prints to standard output, takes over signals, ends its process when the head is gone, and stores that
process's command line, where a model's headers may stand. So it gets a process of its own.

Lines in are `NUMBER MESSAGE`. Lines out are `EVENT NUMBER TEXT`. The end of the input ends the process.
"""

import asyncio
import itertools
import logging
import math
import os
import sys
import threading
from typing import Any, BinaryIO

# Ray hands an argument under 100 KiB straight to the actor, past its object store, which can spill to disk.
_PIECE = 90 * 1024
_TRIALS_PER_WORKER = 16


def _last_line(error: BaseException) -> bytes:
    lines = [line.strip() for line in str(error).splitlines() if line.strip()] or [type(error).__name__]
    # A failed import is told last, after a traceback. Any other reason comes first.
    return (lines[-1] if "Traceback" in str(error) else " ".join(lines[:4]))[:400].encode(errors="replace")


class Relay:
    def __init__(self, output: BinaryIO) -> None:
        self._output = output
        self._numbers = itertools.count()
        self._inboxes: dict[int, asyncio.Queue[bytes]] = {}
        self._actors: dict[int, Any] = {}
        self._loop: asyncio.AbstractEventLoop | None = None

    def say(self, event: bytes, number: int, *texts: bytes) -> None:
        self._output.writelines(b"%b %d %b\n" % (event, number, text.rstrip(b"\n")) for text in texts)
        self._output.flush()

    def listen(self) -> None:
        try:
            for line in sys.stdin.buffer:
                number, _, message = line.partition(b" ")
                if self._loop and (inbox := self._inboxes.get(int(number))):
                    self._loop.call_soon_threadsafe(inbox.put_nowait, message)
            if self._actors:
                import ray

                closing = [actor.close.remote() for actor in list(self._actors.values())]
                ray.wait(closing, num_returns=len(closing), timeout=2)
        finally:
            os._exit(0)  # actors die with their owner

    async def serve(self, concurrency: int, one_per_node: bool) -> None:
        import ray

        from derail.bench.run.ray.node import Node

        self._loop = asyncio.get_running_loop()
        cpus = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
        nodes = sum(map(bool, cpus))
        wanted = nodes if one_per_node else max(nodes, math.ceil(concurrency / _TRIALS_PER_WORKER))
        size = max(1, min(wanted, sum(cpus), concurrency))
        self.say(b"connected", size, b"")
        kind = ray.remote(num_cpus=1, scheduling_strategy="SPREAD", enable_task_events=False)(Node)
        await asyncio.gather(self._beat(ray), *(self._keep(ray, kind) for _ in range(size)))

    async def _beat(self, ray: Any) -> None:
        """Without a head, Ray's calls can block for ever. The driver can tell from the silence."""
        while True:
            await asyncio.to_thread(ray.nodes)
            self.say(b"alive", 0, b"")
            await asyncio.sleep(2)

    async def _keep(self, ray: Any, kind: Any) -> None:
        """One place in the pool. A worker that is lost gets a successor, wherever there is room."""
        while True:
            number, actor = next(self._numbers), kind.remote()
            self._inboxes[number] = asyncio.Queue()
            try:
                where = await actor.where.remote()
                self._actors[number] = actor
                self.say(b"joined", number, where.encode())
                async with asyncio.TaskGroup() as group:
                    group.create_task(self._to(number, actor))
                    group.create_task(self._from(number, actor))
            except* ray.exceptions.RayError as errors:
                self.say(b"lost", number, _last_line(errors.exceptions[0]))
            self._actors.pop(number, None)
            del self._inboxes[number]
            ray.kill(actor)

    async def _to(self, number: int, actor: Any) -> None:
        inbox = self._inboxes[number]
        while True:
            data = b"".join([await inbox.get(), *(inbox.get_nowait() for _ in range(inbox.qsize()))])
            for start in range(0, len(data), _PIECE):
                await actor.write.remote(data[start : start + _PIECE])

    async def _from(self, number: int, actor: Any) -> None:
        while True:
            self.say(b"message", number, *await actor.read.remote())


def main(address: str, concurrency: str, placement: str) -> None:
    relay = Relay(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)
    threading.Thread(target=relay.listen, daemon=True).start()
    try:
        import ray

        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        asyncio.run(relay.serve(int(concurrency), placement == "node"))
    except Exception as error:
        relay.say(b"failed", 0, _last_line(error.__cause__ or error))
    finally:
        os._exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
