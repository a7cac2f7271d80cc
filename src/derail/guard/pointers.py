"""JSON Pointers (RFC 6901) in which `*` stands for any index or key."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

ANY = "*"
Path = tuple[str | int, ...]  # the keys and indexes that lead to one value


@lru_cache(maxsize=4096)
def steps(pointer: str) -> tuple[str, ...]:
    """Both `` and `/` are the whole value, since no tool has a field without a name."""
    if pointer in ("", "/"):
        return ()
    if not pointer.startswith("/"):
        raise ValueError(f"{pointer!r} is no JSON Pointer. Write /{pointer}")
    return tuple(tokens(pointer))


def tokens(pointer: str) -> list[str]:
    return [token.replace("~1", "/").replace("~0", "~") for token in pointer.split("/")[1:]]


def pointer(path: Path) -> str:
    """The pointer to `path` and its like: indexes become `*`."""
    escaped = (ANY if isinstance(it, int) else it.replace("~", "~0").replace("/", "~1") for it in path)
    return "".join(f"/{step}" for step in escaped)


def covers(pattern: Sequence[str], path: Path) -> bool:
    """Whether `path` is at or below what the pattern points at."""
    return len(pattern) <= len(path) and all(
        step == ANY or step == str(taken) for step, taken in zip(pattern, path, strict=False)
    )


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every plain value, after the path that leads to it."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def select(value: Any, pattern: Sequence[str]) -> Iterator[Any]:
    """Every value that the pattern points at."""
    if not pattern:
        yield value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if pattern[0] in (ANY, str(key)):
                yield from select(item, pattern[1:])


def beside(value: Any, pattern: Sequence[str], path: Path) -> Any:
    """The value at `pattern` in the same item as `path`: each `*` takes the step that `path` has there."""
    for depth, step in enumerate(pattern):
        key = path[depth] if step == ANY and depth < len(path) else step
        if isinstance(value, dict):
            value = value.get(str(key))
        elif isinstance(value, list) and str(key).isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            return None
    return value
