"""Codes and ids that a world draws anew: which live value stands where a recording had another."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d\.\d+")  # only a real clock gives fractions of a second
_BREAK = re.compile(r"\\\n\s*|\\+[nt]")  # how YAML and JSON write white space inside a string
_WORD = re.compile(r"\w+(?:[-.]\w+)*")
_CODE = re.compile(r".*\d|(?=.{6}).+[A-Z]")
_QUANTITY = re.compile(r"\d+\.\d+|\d{4}-\d\d-\d\d.*")  # another amount or day is another fact, not a new name
_DISTINCTIVE = (
    4  # characters. A shorter id turns up in text by chance, so it counts only as a whole argument.
)
_CONTEXT = 3  # words before a code, which tell what it is a code for


class Renewals:
    """Learns from each pair of results. A value in `known`, such as the request, is never replaced."""

    def __init__(self, known: Iterable[str]) -> None:
        self._recorded = {word for text in known for word in _words(text)}
        self._live = set(self._recorded)
        self._new: dict[str, str] = {}

    def learn(self, recorded: str, live: str) -> None:
        """Pair the codes that appear for the first time, on each side, after the same words."""
        if recorded != live:
            old, new = _fresh(recorded, self._recorded), _fresh(live, self._live)
            for context in old.keys() & new.keys():
                gone = [code for code in old[context] if code not in new[context]]
                come = [code for code in new[context] if code not in old[context]]
                # After a denied call there are fewer live codes. Then the latest belong together.
                for back, code in enumerate(reversed(gone) if come else (), 1):
                    self._new[code] = come[max(len(come) - back, 0)]
        self._recorded.update(_words(recorded))
        self._live.update(_words(live))

    def applied(self, value: Any) -> Any:
        """An argument or a reply, as the recorded model would have written it with the live codes."""
        if not self._new:
            return value
        if isinstance(value, dict):
            return {key: self.applied(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.applied(item) for item in value]
        if isinstance(value, str):
            return self._new.get(value) or _WORD.sub(lambda word: self._renewed(word[0]), value)
        if type(value) is int and (renewed := self._renewed(str(value))).isdecimal():
            return int(renewed)
        return value

    def alike(self, recorded: str, live: str) -> bool:
        """Whether two results have the same words, apart from renewed codes, the clock and their order."""
        return recorded == live or Counter(map(self._renewed, _words(recorded))) == Counter(_words(live))

    def _renewed(self, word: str) -> str:
        return self._new.get(word, word) if len(word) >= _DISTINCTIVE else word


@lru_cache(maxsize=512)
def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(_TIME.sub("", _BREAK.sub(" ", text))))


def _fresh(text: str, seen: set[str]) -> dict[tuple[object, ...], list[str]]:
    """The codes that are not in `seen`, by what comes before them and by their form."""
    found: dict[tuple[object, ...], list[str]] = defaultdict(list)
    words, taken = _words(text), set()
    for at, word in enumerate(words):
        if word not in seen and word not in taken and _is_code(word):
            taken.add(word)
            before = ("" if _is_code(it) else it for it in words[max(at - _CONTEXT, 0) : at])
            found[len(word) if word.isalpha() else 0, *before].append(word)
    return found


@lru_cache(maxsize=8192)
def _is_code(word: str) -> bool:
    return bool(_CODE.match(word)) and not _QUANTITY.fullmatch(word)
