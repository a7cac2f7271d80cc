"""Suites that `derail record` wrote: a user's own tools, answered from a recording."""

from derail.suites.recorded.cases import from_path

__all__ = ["from_path"]
