"""A program's values: plain data that never changes, with its capability and its size."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from derail.guard.defenses.label import LITERAL, Label

ITEM = 32  # the size of any value, to which text adds its length
MAX_SIZE = 1_000_000
MAX_DEPTH = 40
MAX_BITS = 256
MAX_KEYS = 1_000  # keys with equal hashes take quadratic time


class LimitExceeded(ValueError):
    pass


class Failure(Exception):
    """A program's error. `label` covers all that its kind and message were made from."""

    def __init__(self, kind: str, message: str, label: Label = LITERAL, line: int = 0) -> None:
        super().__init__(kind)
        self.kind, self.message, self.label, self.line = kind, message, label, line


@dataclass(frozen=True, slots=True)
class Value:
    raw: Any
    label: Label  # covers everything inside
    shape: Label  # covers the type, length, keys and order; passed on to each part taken out
    size: int  # with shared parts counted each time, as comparing or printing would visit them
    depth: int
    parts: "list[Value] | dict[Any, Value] | None" = None  # where the parts have labels of their own

    def under(self, label: Label) -> "Value":
        if label is LITERAL:
            return self
        return replace(self, label=self.label | label, shape=self.shape | label)

    def at(self, key: "Value") -> "Value":
        raw = self.raw[key.raw]
        if self.parts is None:
            return plain(raw, self.label | key.label)
        return self.parts[key.raw].under(self.shape | key.label)

    def __iter__(self) -> Iterator["Value"]:
        if isinstance(self.parts, list):
            return (part.under(self.shape) for part in self.parts)
        return (plain(item, self.shape) for item in ordered(self.raw))


def ordered(raw: Any) -> Any:
    """A set's own order changes from one process to the next, and a rerun must not."""
    return sorted(raw, key=repr) if isinstance(raw, set) else raw


def joined(values: Iterable[Value]) -> Label:
    label = LITERAL
    for value in values:
        label |= value.label
    return label


def fits(size: int, depth: int = 0) -> None:
    if size > MAX_SIZE:
        raise LimitExceeded(f"a value may hold {MAX_SIZE:,} characters or {MAX_SIZE // ITEM:,} items")
    if depth > MAX_DEPTH:
        raise LimitExceeded(f"a value may be nested {MAX_DEPTH} levels deep")


def fits_bits(bits: int) -> None:
    if bits > MAX_BITS:
        raise LimitExceeded(f"an integer may have {MAX_BITS} bits")


def fits_keys(count: int) -> None:
    if count > MAX_KEYS:
        raise LimitExceeded(f"a set or dict may be made from {MAX_KEYS:,} items")


def plain(raw: Any, label: Label = LITERAL) -> Value:
    """Data under one label. Every value starts here, so no other host object can become one."""
    size, depth, level = ITEM, 0, [raw]
    while level:
        below: list[Any] = []
        for item in level:
            kind = type(item)
            if kind is str:
                size += len(item)
            elif kind is int:
                fits_bits(item.bit_length())
            elif kind in (list, tuple, set, dict):
                size += ITEM * len(item) * (2 if kind is dict else 1)
                fits(size)
                if kind in (set, dict):
                    fits_keys(len(item))
                below += [*item, *item.values()] if kind is dict else item
            elif item is not None and kind not in (bool, float):
                raise TypeError(f"values of type {kind.__name__} are not supported")
        level, depth = below, depth + bool(below)
        fits(size, depth)
    return Value(raw, label, label, size, depth)


def sequence(items: Iterable[Value], shape: Label = LITERAL, kind: type = list) -> Value:
    parts, size, depth = [], ITEM, 0
    for item in items:
        size, depth = size + item.size, max(depth, item.depth + 1)
        fits(size, depth)
        parts.append(item)
    return Value(kind(part.raw for part in parts), shape | joined(parts), shape, size, depth, parts)


def mapping(pairs: list[tuple[Value, Value]], shape: Label = LITERAL) -> Value:
    fits_keys(len(pairs))
    flat = sequence(part for pair in pairs for part in pair)
    shape |= joined(key for key, _ in pairs)
    parts = {key.raw: item for key, item in pairs}
    raw = {key: item.raw for key, item in parts.items()}
    return Value(raw, shape | flat.label, shape, flat.size, flat.depth, parts)
