"""Every source of cases. The names here are for writing your own suite: see docs/extend.md."""

# ruff: noqa: F403, F405
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from derail.suites.authoring import *

__all__ = [
    "Cast",
    "Do",
    "Promises",
    "Stranger",
    "Suite",
    "ToolError",
    "added",
    "mentions",
    "only",
    "plain",
    "require",
    "seeded",
    "tool",
    "with_slot",
]


def __getattr__(name: str) -> Any:
    """On first use, since probes and other benchmarks live in this package too, and need no apps."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("derail.suites.authoring"), name)
