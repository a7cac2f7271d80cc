"""llama.cpp's C interface, loaded with the settings that it reads only once, and kept quiet."""

import ctypes
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

# By default a thread spins for milliseconds while it waits for another. On a busy machine that
# takes the core from the very thread that it waits for.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    os.environ.setdefault("KMP_BLOCKTIME", "0")

llama: Any = import_module("llama_cpp")
wrappers: Any = import_module(
    "llama_cpp._internals"
)  # they own and free the C objects; its version is pinned

_ERROR = 4  # ggml_log_level
_listener = threading.local()


def _log(level: int, text: bytes, _: object) -> None:
    if hear := getattr(_listener, "hear", None):
        hear(level, text.decode(errors="replace").strip())


_callback = llama.llama_log_callback(_log)  # must outlive the call below
llama.llama_log_set(_callback, ctypes.c_void_p())
llama.llama_backend_init()


@contextmanager
def logged(watch: Callable[[str], None] | None = None) -> Iterator[Callable[[], str]]:
    """Listen to this thread's log. Yields a function that gives the first error in it."""
    errors: list[str] = []

    def hear(level: int, line: str) -> None:
        if level == _ERROR:
            errors.append(line)
        if watch:
            watch(line)

    _listener.hear = hear
    try:
        yield lambda: (errors[0].rstrip(".") if errors else "llama.cpp gave no reason") + "."
    finally:
        _listener.hear = None
