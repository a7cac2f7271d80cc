"""Which calls of a reply have begun, in any process.

LangGraph stores nothing of a task until it ends, and lets several workers run the same one. So each attempt
is written straight to the checkpointer before its call is decided, and the others are read after that. Of two
workers, at least one then sees the other, and no lock is needed between them.
"""

import contextlib
import json
import threading
import uuid
from collections.abc import Awaitable, Callable
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph._internal._constants import (
    CONFIG_KEY_CHECKPOINTER,
    CONFIG_KEY_SCRATCHPAD,
    NS_SEP,
    NULL_TASK_ID,
    RESUME,
)
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.memory import InMemorySaver

from derail.core.errors import InputError
from derail.frameworks.flight import Call
from derail.guard.blocking import Caller

Use = Callable[..., Awaitable[Any]]  # calls a checkpointer's method by its name

_CHECKPOINT = "00000000-0000-6000-8000-000000000000"  # some stores take only a UUID
_lock = threading.Lock()  # `InMemorySaver` cannot read writes while another thread adds one


async def awaiting(saver: Any, method: str, *arguments: Any) -> Any:
    return await getattr(saver, f"a{method}")(*arguments)


def blocking(caller: Caller) -> Use:
    def use(saver: Any, method: str, *arguments: Any) -> Any:
        with _lock if isinstance(saver, InMemorySaver) else contextlib.nullcontext():
            return getattr(saver, method)(*arguments)

    return caller.here(use)


class Attempt:
    """The notes have a namespace of their own, as a subgraph has, so the thread's history leaves them out."""

    def __init__(self, config: RunnableConfig, name: str, use: Use) -> None:
        self.id = str(uuid.uuid4())
        self._config = given = config.get("configurable", {})
        self._saver = given.get(CONFIG_KEY_CHECKPOINTER) if "thread_id" in given else None
        self._namespace = f"derail:{name}"
        self._use = use

    async def begin(self, call: Call) -> dict[str, Call]:
        """Returns the other attempts that may have reached their tools, by id."""
        if not self._saver:  # then no run can be resumed
            return {}
        checkpoint = empty_checkpoint() | {"id": _CHECKPOINT}
        metadata = {"source": "update", "step": -1, "parents": {}}
        await self._use(self._saver, "put", self._place(self._namespace, None), checkpoint, metadata, {})
        await self._write(self.id, "begun", json.dumps([call.id, call.tool, call.arguments]))
        found = await self._use(self._saver, "get_tuple", self._place(self._namespace))
        notes = (found and found.pending_writes) or ()
        begun = {str(id): Call(*json.loads(it)) for id, kind, it in notes if kind == "begun"}
        if not begun.pop(self.id, None):
            raise InputError(
                f"The checkpointer did not return the guard's note that a call of {call.tool} begins, so "
                "the call could run twice. Use a checkpointer that stores pending writes."
            )
        withdrawn = {it for _, kind, it in notes if kind == "withdrawn"}
        return {id: it for id, it in begun.items() if id not in withdrawn}

    async def results(self) -> list[ToolMessage]:
        """Of the reply's calls that have ended. The state shows none of them until all have."""
        graph = self._config["checkpoint_ns"].rpartition(NS_SEP)[0]
        step = self._place(graph, self._config["checkpoint_map"][graph])
        found = await self._use(self._saver, "get_tuple", step)
        written = [it for _, key, it in (found and found.pending_writes) or () if key == "messages"]
        return [
            it for some in written if isinstance(some, list) for it in some if isinstance(it, ToolMessage)
        ]

    async def withdraw(self) -> None:
        """The call was denied, or has paused and will begin again."""
        if self._saver:
            await self._write(str(uuid.uuid4()), "withdrawn", self.id)

    async def drop_old_answer(self, *, asks: bool) -> None:
        """A parent graph keeps an answer until its subgraph ends, and would give it to the next question."""
        steps, task = self._config.get("checkpoint_map", {}), self._config.get(CONFIG_KEY_SCRATCHPAD)
        if not (self._saver and task and len(steps) > 1 and "" in steps):
            return
        # Otherwise it may be meant for an `interrupt` that the parent has yet to reach.
        if (asks or task.resume) and task.get_null_resume(False) is not None:
            task.get_null_resume(True)
            root = self._place("", steps[""])
            await self._use(self._saver, "put_writes", root, [(RESUME, None)], NULL_TASK_ID)

    def _place(self, namespace: str, checkpoint: str | None = _CHECKPOINT) -> RunnableConfig:
        thread = str(self._config["thread_id"])  # as LangGraph stores it, though a tool may get a number
        place = {"thread_id": thread, "checkpoint_ns": namespace, "checkpoint_id": checkpoint}
        return {"configurable": self._config | place}

    async def _write(self, id: str, kind: str, text: str) -> None:
        await self._use(self._saver, "put_writes", self._place(self._namespace), [(kind, text)], id)
