"""All that vouch knows of a session. It changes only by facts, so another process can take it up."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from derail.core.disguises import squeezed
from derail.guard.defenses.vouch import values
from derail.guard.defenses.vouch.grants import Effect, Grant, Reading, alive
from derail.guard.defenses.vouch.words import terms, words

TRUSTED, UNKNOWN = True, False  # in place of a field's author
_BLOCK = 64
_MOST_ITEMS = 2000  # a value that stands in more may be missed, which costs a question


@dataclass(eq=False)
class Result:
    at: int
    tool: str
    # Each item is its pointer, the number of the item that holds it, and its fields: name, text, author.
    items: list[list[Any]]
    given: list[str]  # the call's own values, which the result may repeat
    query: str  # the user's words among them
    via: list[str]  # the records' values among them
    steered: bool  # other words chose what it holds
    unasked: bool  # it is private, it came after an outsider's text, and no word of the user's chose it
    led: bool  # nor does the request point to it in any other way
    partial: bool  # the agent narrowed it by a number or a date of its own
    links: list[str] = field(default_factory=list)
    site: str = ""

    def __post_init__(self) -> None:
        texts = ["\n".join([it[1] for it in item[2]]).lower() for item in self.items]
        # The words of each block of items, so that a lookup searches few of them.
        self._blocks = [
            values.index("\n".join(texts[at : at + _BLOCK])) for at in range(0, len(texts), _BLOCK)
        ]
        self.words = set().union(*self._blocks) if len(self._blocks) > 1 else self._blocks[0]
        self._texts = [it.replace(" ", "") for it in texts]

    @cached_property
    def squeezed(self) -> str:
        return squeezed("\n".join(self._texts))

    def holding(self, key: str, needed: set[str]) -> Iterator["Item"]:
        for start in (at * _BLOCK for at, block in enumerate(self._blocks) if needed <= block):
            texts = enumerate(self._texts[start : start + _BLOCK], start)
            yield from [Item(self, number) for number, text in texts if key in text]


class Item(NamedTuple):
    """One record of a result: an element of a list, or the result itself."""

    result: Result
    number: int

    @property
    def kind(self) -> tuple[str, str]:
        return self.result.tool, self.result.items[self.number][0]

    @property
    def parent(self) -> "Item | None":
        return Item(self.result, self.result.items[self.number][1]) if self.number else None

    @property
    def fields(self) -> list[list[Any]]:
        return list(self.result.items[self.number][2])


class Sighting(NamedTuple):
    item: Item
    field: str
    author: str | bool
    whole: bool


class Ledger:
    def __init__(self) -> None:
        self.outsider = False  # the agent may have read an outsider's text
        self.messages: list[str] = []  # the user's own words
        self.terms: set[str] = set()  # of all of them
        self.readings: dict[int, Reading] = {}
        self.effects: dict[str, list[Effect]] = defaultdict(list)  # by tool
        self.results: list[Result] = []
        self.by_tool: dict[str, list[Result]] = defaultdict(list)
        self.wrote = False  # after an outsider's text, it changed a file or the like
        self.wrote_at: int | None = None  # how many results there were when it first stored text of its own
        self.tainted_names: set[str] = set()  # of files and the like, where it stored what must not leave
        self._written: dict[str, list[tuple[int, int]]] = defaultdict(list)  # by argument: when, and how far
        self.words: set[str] = set()  # of all results, so that most lookups need no search
        self._joined: dict[str, str] = defaultdict(str)  # so that the parts of a value meet again

    @property
    def turn(self) -> int:
        return len(self.messages) - 1

    def grants(self, tool: str) -> list[Grant]:
        return list(alive(tool, self.readings, self.turn, self.effects[tool]))

    def this_turn(self, tool: str) -> list[Effect]:
        return [it for it in self.effects[tool] if it.turn == self.turn]

    def add(self, kind: str, *parts: Any) -> None:
        match kind, parts:
            case "outsider", ():
                self.outsider = True
            case "message", (text,):
                self.messages.append(text)
                self.terms |= terms(text)
            case "reading", (turn, grants, *rest):
                self.readings[turn] = Reading([Grant(*it) for it in grants], *rest)
            case "effect", (tool, *effect):
                self.effects[tool].append(Effect(*effect))
            case "no effect", (tool, *effect):
                self.effects[tool].remove(Effect(*effect))
            case "wrote", (texts, stores, changes, names):
                self.wrote |= changes
                self._wrote(texts, stores, names)
            case "result", (result,):
                self.results.append(Result(len(self.results), **result))
                self.by_tool[result["tool"]].append(self.results[-1])
                self.words |= self.results[-1].words
            case _:
                raise ValueError(f"vouch knows no fact {kind!r}")

    def _wrote(self, texts: dict[str, str], stores: bool, names: list[str]) -> None:
        for argument, text in texts.items():
            self._joined[argument] += text
            self._written[argument].append((len(self.results), len(self._joined[argument])))
        if stores and self.wrote_at is None:
            self.wrote_at = len(self.results)
        self.tainted_names.update(names)

    def is_echo(self, value: str, result: Result) -> bool:
        """Whether the agent put it into the world before this result, whole or in parts."""
        part = squeezed(value)
        if value in result.given or any(
            value in map(values.canonical, values.tokens(it)) for it in result.given
        ):
            return True
        for argument, joined in self._joined.items() if part else ():
            # A short value turns up inside other text by chance.
            if (at := joined.find(part if len(part) > 3 else f"|{part}|")) >= 0:
                when = next(when for when, end in self._written[argument] if end >= at + len(part))
                if when <= result.at:
                    return True
        return False

    def holding(self, text: str) -> Iterator[Item]:
        """The items that have these words, oldest first."""
        needed = {*words(text.partition("?")[0])}
        for result in self.results if needed and needed <= self.words else ():
            if needed <= result.words:
                yield from result.holding(values.key(text), needed)

    def sightings(self, value: str) -> Iterator[Sighting]:
        """Where a canonical value stands whole."""
        key = values.key(value)
        for item in islice(self.holding(value), _MOST_ITEMS):
            for name, text, author in (it for it in item.fields if key in it[1].lower().replace(" ", "")):
                whole = len(text) < 2048 and values.canonical(text) == value
                if whole or (values.shape(value) != "words" and values.stands_in(value, text)):
                    yield Sighting(item, name, author, whole)
