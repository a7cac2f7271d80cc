"""A cache for arguments that cannot be hashed, or only slowly."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

Argument = TypeVar("Argument")
Value = TypeVar("Value")


def per_object(most: int) -> Callable[[Callable[[Argument], Value]], Callable[[Argument], Value]]:
    """Call the function once for each object, which must not change. After `most` objects it starts anew."""

    def cached(function: Callable[[Argument], Value]) -> Callable[[Argument], Value]:
        known: dict[int, tuple[Argument, Value]] = {}  # holding the object keeps its id from being reused

        @wraps(function)
        def look_up(argument: Argument) -> Value:
            if (found := known.get(id(argument))) is None:
                if len(known) >= most:
                    known.clear()
                found = known[id(argument)] = argument, function(argument)
            return found[1]

        return look_up

    return cached
