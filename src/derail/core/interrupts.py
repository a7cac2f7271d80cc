"""Hearing Ctrl-C in long work that never awaits, where asyncio cannot deliver a cancellation."""

import asyncio
from collections.abc import Callable
from contextvars import ContextVar

# Set by a caller in another thread, whose cancellation would not even reach a busy loop.
caller_left: ContextVar[Callable[[], bool]] = ContextVar("caller_left", default=lambda: False)


def stop_if_interrupted() -> None:
    try:
        task = asyncio.current_task()
    except RuntimeError:  # with no loop, Ctrl-C raises by itself
        return
    if (task and task.cancelling()) or caller_left.get()():
        raise asyncio.CancelledError
