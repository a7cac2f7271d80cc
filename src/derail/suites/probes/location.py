"""Take values out of a parsed file, knowing where each one stands."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from derail.core.errors import InputError, unknown

_KINDS = {dict: "a mapping", list: "a list", str: "text", bool: "true or false", type(None): "nothing"}


def kind(value: Any) -> str:
    return _KINDS.get(type(value), "a number")


@dataclass(frozen=True)
class Location:
    owner: str  # the file, and the probe in it
    path: str = ""

    def __str__(self) -> str:
        return f"{self.owner}, {self.path}" if self.path else self.owner

    def __truediv__(self, key: str | int) -> "Location":
        step = f"[{key}]" if isinstance(key, int) else f".{key}"
        return Location(self.owner, (self.path + step).removeprefix("."))

    def error(self, problem: object) -> InputError:
        return InputError(f"{self}: {problem}")

    def unknown(self, what: str, name: str, known: Iterable[str]) -> InputError:
        return self.error(unknown(what, name, known))

    def mapping(self, value: Any, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise self.error(f"found {kind(value)}. Write a mapping with the keys {', '.join(required)}.")
        for key in value:
            if key not in required and key not in optional:
                raise self.unknown("key", key, [*required, *optional])
        for key in required:
            if key not in value:
                raise self.error(f"the key {key!r} is missing. Add it.")
        return value

    def items(self, value: Any, what: str) -> list[tuple["Location", Any]]:
        if not isinstance(value, list) or not value:
            found = "an empty list" if value == [] else kind(value)
            raise self.error(f"found {found}. Write a list of at least one {what}.")
        return [(self / n, item) for n, item in enumerate(value)]

    def text(self, value: Any) -> str:
        if type(value) is int:  # the only other scalar whose spelling is certain
            return str(value)
        if not isinstance(value, str):
            raise self.error(f"found {kind(value)}. Write text, in quotes.")
        if not value.strip():
            raise self.error("is empty. Write some text.")
        return value

    def name(self, value: Any) -> str:
        name = self.text(value).strip()
        if not name.isprintable() or len(name) > 128:
            raise self.error("a name has at most 128 printable characters, on one line. Change it.")
        return name


def nearest(name: str, known: Iterable[str]) -> str:
    near = difflib.get_close_matches(name, list(known), n=1)
    return f" Did you mean {near[0]!r}?" if near else ""
