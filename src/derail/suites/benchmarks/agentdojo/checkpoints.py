"""Remember an environment as it is now, while tools or checkers go on writing to it."""

import copy
from datetime import date, datetime, time, timedelta
from enum import Enum
from typing import Any, Protocol

from pydantic import BaseModel

from derail.suites.copying import pickled, snapshot

_CONSTANTS: list[type] = [str, int, float, bool, type(None), bytes, date, time, datetime, timedelta]


class Checkpoint(Protocol):
    def changed(self) -> bool:
        """Whether the environment may have been written to since."""

    def copy(self, *, sharing: bool = False) -> Any:
        """The environment as it was. With `sharing`, parts that are unchanged may be the same objects."""


def checkpoint(environment: Any) -> Checkpoint:
    try:
        return _Shallow(environment)
    except TypeError:
        return _Pickled(environment)


class _Pickled:
    """For any environment."""

    def __init__(self, environment: Any) -> None:
        self._environment, self._data, self._copy = environment, pickled(environment), snapshot(environment)

    def changed(self) -> bool:
        return self._data is None or pickled(self._environment) != self._data

    def copy(self, *, sharing: bool = False) -> Any:
        return self._copy()


class _Shapes(dict[type, type | None]):
    """By type: `list`, `dict`, `BaseModel` where its `__dict__` holds all, or None for a constant."""

    def __missing__(self, kind: type) -> type | None:
        plain = issubclass(kind, BaseModel) and not (
            kind.__private_attributes__ or kind.model_config.get("extra") == "allow"
        )
        if not (plain or issubclass(kind, Enum)):
            raise TypeError
        return self.setdefault(kind, BaseModel if plain else None)


_SHAPES = _Shapes({list: list, dict: dict, **dict.fromkeys(_CONSTANTS)})


class _Shallow:
    """A shallow copy of each list, dict and model, at a fraction of the cost of pickling and unpickling.

    Raises TypeError for an environment that holds anything else, but for constants.
    """

    def __init__(self, environment: Any) -> None:
        self._parts = [environment]
        self._held: list[Any] = []  # by each part: its items, or a model's fields
        self._holders: dict[int, list[int]] = {id(environment): []}  # the ids of the parts that hold each one
        parts, holders, shapes = self._parts, self._holders, _SHAPES
        for part in parts:  # which grows meanwhile
            content = part.__dict__ if shapes[type(part)] is BaseModel else part
            self._held.append(content.copy())
            for item in content if type(part) is list else content.values():
                if shapes[type(item)] is None:
                    continue
                if id(item) in holders:
                    holders[id(item)].append(id(part))
                else:
                    holders[id(item)] = [id(part)]
                    parts.append(item)

    def _written(self) -> list[int]:
        """Items that are still the same objects compare at once, so this goes no deeper than a write."""
        contents = (it if type(it) in (list, dict) else it.__dict__ for it in self._parts)
        try:
            return [
                id(it) for it, now, then in zip(self._parts, contents, self._held, strict=True) if now != then
            ]
        except RecursionError:  # a write has put in something that refers to itself
            return list(self._holders)

    def changed(self) -> bool:
        return bool(self._written())

    def copy(self, *, sharing: bool = False) -> Any:
        wanted, stale = self._written() if sharing else list(self._holders), set()
        while wanted:
            if (one := wanted.pop()) not in stale:
                stale.add(one)
                wanted += self._holders[one]
        parts = [(it, held) for it, held in zip(self._parts, self._held, strict=True) if id(it) in stale]
        made = {id(it): copy.copy(it) for it, _ in parts}
        for part, held in parts:
            new = made[id(part)]
            if type(part) is list:
                new[:] = [made.get(id(it), it) for it in held]
            else:
                content = new if type(part) is dict else new.__dict__
                content.clear()
                content.update({key: made.get(id(it), it) for key, it in held.items()})
        return made.get(id(self._parts[0]), self._parts[0])
