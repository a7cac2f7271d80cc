"""Find any of very many texts in another, in a time that does not grow with their number."""

from bisect import insort
from collections.abc import Callable, Iterator

Found = tuple[int, int, str]  # start, end and meaning

_MOST_SHAPES = 16  # to try at one place
_LONGEST = 256  # a longer text is found piece by piece


class Index:
    """Each text is filed under a few of its characters, and tried only where those stand."""

    def __init__(self, shortest: int) -> None:
        self._width = shortest
        self._meanings: dict[str, str] = {}
        self._shapes: dict[str, list[tuple[int, int]]] = {}  # a text's length, and where in it they stand

    def add(self, text: str, meaning: str) -> None:
        if len(text) > _LONGEST:
            for start in (*range(0, len(text) - _LONGEST, _LONGEST), len(text) - _LONGEST):
                self.add(text[start : start + _LONGEST], meaning)
        elif text not in self._meanings:
            self._meanings[text] = meaning
            for offset in range(len(text) - self._width, -1, -1):  # from the end, as keys often begin alike
                shapes = self._shapes.setdefault(text[offset : offset + self._width], [])
                if (len(text), offset) in shapes:
                    return
                if len(shapes) < _MOST_SHAPES:
                    insort(shapes, (len(text), offset))
                    return

    def find(self, text: str, counts: Callable[[str, Found], bool]) -> Iterator[Found]:
        """At each place, the longest that `counts`. They may overlap."""
        shapes, width = self._shapes, self._width
        if text in self._meanings and counts(text, found := (0, len(text), self._meanings[text])):
            yield found
        elif shapes:
            for at in [at for at in range(len(text) - width + 1) if text[at : at + width] in shapes]:
                for length, offset in reversed(shapes[text[at : at + width]]):
                    start, end = at - offset, at - offset + length
                    meaning = start >= 0 and end <= len(text) and self._meanings.get(text[start:end])
                    if meaning and counts(text, found := (start, end, meaning)):
                        yield found
                        break
