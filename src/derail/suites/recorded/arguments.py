"""A call's arguments by name, with those inside an object under their JSON Pointers."""

from collections.abc import Iterator
from typing import Any

from derail.guard.pointers import pointer, tokens


def flat(arguments: dict[str, Any]) -> dict[str, Any]:
    """`{"to": "a", "sum": {"cents": 5}}` as `{"to": "a", "/sum/cents": 5}`."""

    def visit(value: dict[str, Any], path: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
        for key, item in value.items():
            if isinstance(item, dict) and item:
                yield from visit(item, (*path, key))
            else:
                yield pointer((*path, key)) if path or key.startswith("/") else key, item

    return dict(visit(arguments, ()))


def steps(name: str) -> list[str]:
    """The keys that lead to an argument."""
    return tokens(name) if name.startswith("/") else [name]


def nested(named: dict[str, Any]) -> dict[str, Any]:
    """Undoes `flat`."""
    arguments: dict[str, Any] = {}
    for name, value in named.items():
        *path, last = steps(name)
        holder = arguments
        for key in path:
            holder[key] = holder[key].copy() if isinstance(holder.get(key), dict) else {}
            holder = holder[key]
        holder[last] = value
    return arguments
