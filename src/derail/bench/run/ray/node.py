"""The actor: a `Worker` that stays loaded, and asks the driver before each request."""

import asyncio
import itertools
import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from derail.bench.run.ray import facts
from derail.bench.run.ray.parcel import Parcel, moved_source
from derail.bench.run.ray.wire import Peer
from derail.bench.run.worker import Worker
from derail.core.messages import Usage
from derail.guard.parts import Part, parts_of
from derail.models.metering.limits import Endpoint, Quote, Ticket
from derail.results.store.replies import PaidReply
from derail.suites import catalog
from derail.trial.records import Record, Subject, Trial


class _DriversGate:
    def __init__(self, driver: Peer) -> None:
        self._driver = driver
        self._numbers = itertools.count()

    def weighs(self, endpoint: Endpoint) -> bool:
        return True  # only the driver knows

    async def admit(self, endpoint: Endpoint, quote: Quote) -> Ticket:
        number = next(self._numbers)
        try:
            ticket = await self._driver.ask("admit", number, endpoint, quote)
        except asyncio.CancelledError:  # the ticket may be on its way
            self._driver.tell("settle", number, None, None)
            raise
        return Ticket(**ticket)

    def settle(self, ticket: Ticket, used: Usage | None, pause: float | None = None) -> None:
        self._driver.tell("settle", ticket.number, used, pause)


class _DriversKeeper:
    """For one trial, whose earlier replies came with it."""

    def __init__(self, driver: Peer, earlier: list[Any]) -> None:
        self._driver = driver
        self._earlier = earlier

    def of(self, key: str) -> list[PaidReply]:
        return [PaidReply.model_validate(paid) for paid in self._earlier]

    def keep(self, key: str, paid: PaidReply) -> None:
        self._driver.tell("keep", key, paid)

    def reject(self, key: str, requests: Sequence[str]) -> None:
        self._driver.tell("reject", key, requests)


class _Worker(Worker):
    moved: dict[str, str] = {}

    def stack(self, text: str) -> list[Part]:
        """Options point at the copies of the files, while names stay as the user wrote them."""
        if text not in self._stacks:
            self._stacks[text] = [
                replace(part, options={name: self._here(value) for name, value in part.options.items()})
                for part in parts_of(text)
            ]
        return self._stacks[text]

    def _here(self, value: Any) -> Any:
        return type(value)(self.moved.get(str(value), value)) if isinstance(value, str | Path) else value


class Node:
    """Ray calls the public methods. They carry bytes, which tell it nothing of what they hold."""

    def __init__(self) -> None:
        self._inbox = bytearray()
        self._outbox: asyncio.Queue[bytes] = asyncio.Queue()
        handlers: dict[str, Any] = {
            "code": self._code,
            "load": self._load,
            "prepare": self._prepare,
            "execute": self._execute,
            "ping": lambda: asyncio.sleep(0),
        }
        self._driver = Peer(self._outbox.put_nowait, handlers)
        self._worker = _Worker(_DriversGate(self._driver))
        self._subjects: list[Subject] = []
        self._folder: str | None = None

    async def where(self) -> str:
        import ray

        return f"{ray.util.get_node_ip_address()} (process {os.getpid()})"

    async def write(self, piece: bytes) -> None:
        self._inbox += piece
        if b"\n" in piece:
            *lines, self._inbox = self._inbox.split(b"\n")
            for line in lines:
                self._driver.receive(bytes(line))

    async def read(self) -> list[bytes]:
        first = await self._outbox.get()
        return [first, *(self._outbox.get_nowait() for _ in range(self._outbox.qsize()))]

    async def close(self) -> None:
        self._driver.close("the command has ended")
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    async def _code(self) -> str:
        return facts.code()

    async def _load(
        self, parcel: Any, variables: dict[str, str], seeds: dict[str, int], subjects: list[Any]
    ) -> dict[str, str]:
        os.environ.update(variables)
        self._folder = tempfile.mkdtemp(prefix="derail-")
        self._worker.moved = moved = Parcel.model_validate(parcel).unpack(Path(self._folder))
        self._worker.suites = {it: catalog.suite(moved_source(it, moved), seed) for it, seed in seeds.items()}
        self._subjects = [Subject.model_validate(subject) for subject in subjects]
        return facts.facts(self._worker, self._subjects)

    async def _prepare(self) -> None:
        for subject in self._subjects:
            await self._worker.prepare(subject)

    async def _execute(self, trial: Any, earlier: list[Any]) -> Record:
        return await self._worker.execute(Trial.model_validate(trial), _DriversKeeper(self._driver, earlier))
