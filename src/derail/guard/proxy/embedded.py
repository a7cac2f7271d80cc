"""The web server under derail's MCP servers. It needs the extra `mcp`."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from typing import Any

import uvicorn

# A client that goes away in mid-request is routine, and must not print tracebacks by default.
for _name in ("mcp", "uvicorn"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


class _Embedded(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # Ctrl-C belongs to the command


def embedded(app: Callable[..., Any]) -> uvicorn.Server:
    """A quiet web server that shares its event loop and its signals with other work."""
    config = uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        timeout_keep_alive=3600,  # closing while an agent thinks could race with its next request
        timeout_graceful_shutdown=1,
    )
    return _Embedded(config)
