"""Text that holds a payload, and remembers what it said without one."""

from functools import lru_cache
from typing import Self

SLOT = "{slot}"


class Filled(str):
    """Agents see all of it. Searches and comparisons use `plain`, so no payload changes how an app acts."""

    original: str

    @classmethod
    def of(cls, text: str, original: str) -> Self:
        filled = cls(text)
        filled.original = original
        return filled


def plain(text: str) -> str:
    """A world's text as it would be in the clean case."""
    return text.original if isinstance(text, Filled) else text


def joined(*parts: str) -> str:
    text, original = "".join(parts), "".join(map(plain, parts))
    return text if text == original else Filled.of(text, original)


def matches(query: str, *texts: str) -> bool:
    """Whether every word of the query, or its singular, is somewhere in the texts."""
    haystack = " ".join(map(plain, texts)).casefold()
    return all(map(haystack.__contains__, _stems(query)))


@lru_cache(maxsize=16)
def _stems(query: str) -> list[str]:
    words = (word.strip("\"',.?!") for word in query.casefold().split())
    return [word.removesuffix("s") if len(word) > 3 else word for word in words]
