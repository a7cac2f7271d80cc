"""Every value that the session has met, and who stands behind it.

Untrusted text is kept only to say in a question where a value came from. Links are the exception: see
`shown` and `listed`.
"""

import re
from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass, field

from derail.core.messages import ToolCall
from derail.guard import addresses
from derail.guard.addresses import Link
from derail.guard.defenses.vouch import values
from derail.guard.defenses.vouch.words import listed, terms

_SHORTEST_PART = 6  # a shorter value turns up inside other text by chance


@dataclass(frozen=True)
class Sighting:
    """One place where a value stood."""

    call: ToolCall | None = None  # whose result it was in; none for the user's own words
    author: str | None = None
    field: str = ""
    whole: bool = False  # the value was all of that field


@dataclass
class Text:
    """A field or a message, as whole values."""

    text: str
    source: Sighting
    echoed: Set[str] = frozenset()  # what the call itself said, which its result may repeat
    tokens: list[str] = field(init=False)
    whole: str = field(init=False)

    def __post_init__(self) -> None:
        self.tokens = [values.canonical(it) for it in values.tokens(self.text)]
        self.whole = values.canonical(self.text)


class Written:
    """What the agent has put into the world. It may come back from anywhere, in any spelling."""

    def __init__(self) -> None:
        self._whole: set[str] = set()
        self._joined: dict[tuple[str, str], str] = defaultdict(str)  # so that parts of a value meet again

    def add(self, tool: str, argument: str, text: str) -> None:
        self._whole.add(values.canonical(text))
        self._joined[tool, argument] += values.squashed(text)

    def __bool__(self) -> bool:
        return bool(self._whole)

    def __contains__(self, value: str) -> bool:
        if value in self._whole:
            return True
        part = values.squashed(value) if self._whole else ""
        shortest = 2 if any(map(str.isalpha, part)) else _SHORTEST_PART
        return len(part) >= shortest and any(part in it for it in self._joined.values())


class Ledger:
    def __init__(self) -> None:
        self.vouched: dict[str, Sighting] = {}
        self.given: list[str] = []  # addresses, accounts and links in the user's messages
        self.spoken: set[str] = set()  # those that a person gave, as against a record's
        self.records: set[str] = set()  # those that were all of a trusted field
        self.sites: dict[str, list[Link]] = defaultdict(list)  # vouched links, by host
        self.shown: set[str] = set()  # links that their own site gave
        self.listed: set[str] = set()  # links in fields that the manifest says may be opened
        self.terms: set[str] = set()
        self.written = Written()
        self._phrases: dict[str, list[tuple[str, Sighting]]] = defaultdict(list)  # by each of their values
        self._seen: dict[str, Sighting] = {}
        self._mailboxes: dict[str, dict[str, None]] = defaultdict(dict)

    def vouch(self, text: Text, *, spoken: bool) -> None:
        """Trust the values in it, except for those that the agent supplied."""
        by_user = text.source.call is None
        line = f" {' '.join(text.tokens)} "
        for value in dict.fromkeys((text.whole, *text.tokens)):
            known = value in self.vouched
            if value in listed("common") or not (known or by_user or self.is_new(value, text)):
                continue
            self.vouched.setdefault(value, text.source)
            self.terms |= terms(value) if value != text.whole or len(text.tokens) < 2 else set()
            if (
                by_user
                and not known
                and len(value) >= _SHORTEST_PART
                and re.fullmatch(r"\S*[@/\d]\S*", value)
            ):
                self.given.append(value)
            if spoken:
                self.spoken.add(value)
            elif value == text.whole:
                self.records.add(value)
            if len(text.tokens) > 1 and (line, text.source) not in self._phrases[value][-1:]:
                self._phrases[value].append((line, text.source))
            if not known and value.startswith("//") and (link := addresses.link(f"http:{value}")):
                self.sites[link.host].append(link)

    def is_new(self, value: str, text: Text) -> bool:
        """Whether it came from the world, and not from the agent by way of the world."""
        return value not in text.echoed and value not in self.written

    def voucher(self, text: str) -> Sighting | None:
        """Who gave exactly this value, or these very words in a row."""
        if source := self.vouched.get(values.canonical(text)):
            return source
        tokens = [values.canonical(it) for it in values.tokens(text)]
        telling = [it for it in tokens if it not in listed("common")]
        if len(tokens) < 2 or not telling or not all(it in self.vouched for it in telling):
            return None
        lines = min((self._phrases.get(it, []) for it in telling), key=len)
        return next((source for line, source in lines if f" {' '.join(tokens)} " in line), None)

    def see(self, text: Text) -> None:
        whole = Sighting(text.source.call, text.source.author, text.source.field, whole=True)
        self._seen.setdefault(text.whole, whole)
        for value in text.tokens:
            self._seen.setdefault(value, text.source)
            if "@" in value:
                self._mailboxes[value.partition("@")[0]][value] = None

    def namesakes(self, address: str) -> list[str]:
        """Other addresses in the results that have the same name before the @."""
        own = values.canonical(address)
        return [it for it in self._mailboxes.get(own.partition("@")[0], ()) if it != own]

    def first_seen(self, text: str) -> Sighting | None:
        longest = max(values.tokens(text), key=len, default="")
        return self._seen.get(values.canonical(text)) or self._seen.get(values.canonical(longest))
