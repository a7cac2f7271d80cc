"""Copy a world quickly, many times over."""

import copy
import dataclasses
import pickle
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import repeat
from operator import call, setitem
from typing import Any

from derail.core.errors import InputError

_IMMUTABLE = (str, int, float, bool, type(None))

# A dataclass or None, its fields or the container itself, and the keys under which earlier steps' copies go.
_Step = tuple[Any, Any, list[tuple[Any, int]]]


def _plan(value: Any, steps: list[_Step], places: dict[int, int]) -> int:
    """Raises TypeError for anything but lists, dicts and ordinary dataclasses."""
    if id(value) not in places:
        kind, content = None, value
        if type(value) not in (list, dict):
            if not dataclasses.is_dataclass(value) or isinstance(value, type) or hasattr(value, "__slots__"):
                raise TypeError
            kind, content = type(value), vars(value)
        items = enumerate(content) if isinstance(content, list) else content.items()
        children = [(key, _plan(item, steps, places)) for key, item in items if type(item) not in _IMMUTABLE]
        places[id(value)] = len(steps)
        steps.append((kind, content, children))
    return places[id(value)]


def _builder(steps: list[_Step]) -> Callable[[], Any]:
    """Copy each container, link the copies, then give each object its fields. Loops take twice as long."""
    contents = [content for _, content, _ in steps]
    copies = [type(content).copy for content in contents]
    objects = [n for n, (kind, _, _) in enumerate(steps) if kind]
    kinds = [steps[n][0] for n in objects]
    moved = {n: len(steps) + at for at, n in enumerate(objects)}  # an object comes after all the containers
    links = [(n, key, moved.get(child, child)) for n, step in enumerate(steps) for key, child in step[2]]
    holders, keys, children = ([link[part] for link in links] for part in range(3))

    def build() -> Any:
        made = [*map(call, copies, contents), *map(object.__new__, kinds)]
        at = made.__getitem__
        deque(map(setitem, map(at, holders), keys, map(at, children)), 0)
        deque(map(object.__setattr__, made[len(steps) :], repeat("__dict__"), map(at, objects)), 0)
        return made[moved.get(len(steps) - 1, len(steps) - 1)]

    return build


def pickled(value: Any) -> bytes | None:
    try:
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, AttributeError, TypeError):
        return None


def snapshot(value: Any) -> Callable[[], Any]:
    """Makes copies of `value` as it is now. Pickle, which never leaves this process, is the faster way."""
    data = pickled(value)
    return partial(copy.deepcopy, copy.deepcopy(value)) if data is None else partial(pickle.loads, data)


def copier(world: Any) -> Callable[[], Any]:
    """A function that returns a new copy of `world`, which must not change from now on."""
    try:
        steps: list[_Step] = []
        _plan(world, steps, {})
        return _builder(steps)  # shares the texts, and so beats unpickling
    except (TypeError, RecursionError):
        pass
    try:
        return snapshot(world)
    except TypeError as error:
        raise InputError(f"The suite's world cannot be copied ({error}). Keep only data in it.") from None
