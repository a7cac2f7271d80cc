"""A conversation's state as a framework stores it: pages of text, each sealed onto the one before.

Pages are only ever appended. They hold the lines of `guard.state`, and among those the adapter's own notes.
"""

import hmac
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from derail.core.data import digest
from derail.core.files import check_format
from derail.guard.state import State

FORMAT = 2
_SEAL = 32  # digits at the top of a page

Json = dict[str, Any]
# Of a call whose result the history has yet to show: the model made it; the guard gave its result; the
# framework will bring its result by another way.
Stage = Literal["made", "answered", "deferred"]


@dataclass(frozen=True)
class Ticket:
    """Tells what a yes was given to. It holds only digests, so a browser may keep it."""

    id: str  # a yes uses it up
    call: str
    text: str  # empty from a journal of format 1, whose defenses worded their one question otherwise


@dataclass(frozen=True)
class Asked:
    """A call that waits for the user, as the user is shown it."""

    tool: str
    arguments: Any
    text: str
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    is_old: bool = False  # from a journal of format 1
    edit: Any = None  # what the user gave in place of the model's arguments

    def ticket(self, call_id: str) -> Ticket:
        call = digest(call_id, self.tool, self.arguments)
        return Ticket(self.id, call, "" if self.is_old else digest(self.text))


@dataclass(frozen=True)
class Saved:
    """What a framework hands back. None of it is checked yet, and all of it may be missing."""

    head: str = ""  # the seal of the last page
    pages: Sequence[str] = ()
    old: Json | None = None  # a journal of format 1
    tickets: Sequence[Ticket] = ()
    name: str = ""  # under which a process may have kept the conversation open

    @classmethod
    def parse(cls, data: Any) -> Self:
        """From `Journal.marker`, with any of `pages`, `tickets` and `name`, or from a journal of format 1."""
        if not isinstance(data, dict):
            return cls()
        if type(data.get("format")) is int and data["format"] > FORMAT:
            check_format(data, "The guard's journal of this conversation", FORMAT)
        if data.get("format", 1) == 1:
            return cls(old=data)
        try:
            tickets = [Ticket(*map(str, it)) for it in data.get("tickets", ())]
            return cls(
                data["head"] + "", list(data.get("pages", ())), None, tickets, str(data.get("name", ""))
            )
        except (KeyError, TypeError):
            return cls()


def seal_of(page: Any) -> str:
    return page[:_SEAL] if isinstance(page, str) else ""


class Journal:
    """With no `key`, a seal shows damage and edits, but whoever holds the pages can seal others."""

    def __init__(self, key: bytes) -> None:
        self.state = State()
        self.pages: list[str] = []
        self.seen: set[str] = set()  # the marks of all that the guard has seen of the history
        self.calls: dict[str, Stage | Asked] = {}
        self.replaced: dict[
            str, str
        ] = {}  # by mark: what defenses left of a result that the history has whole
        self.awaits_reply = False  # the agent's next words are the model's own
        self.withholds = False  # the pages hold text that the agent did not get
        self.broke_off = False  # the last run failed, so the next may be the same one again
        self._key = key
        self._sealed = 0
        self._news: Json = {}

    @classmethod
    def opened(cls, saved: Saved, key: bytes) -> Self | None:
        """None, unless the pages are all there and as they were sealed."""
        journal = cls(key)
        for page in saved.pages:
            if not isinstance(page, str) or seal_of(page) != journal._seal(page[_SEAL:]):
                return None
            journal.pages.append(page)
            journal.state.lines += page[_SEAL:].split("\n")
        if not journal.pages or journal.head != saved.head:
            return None
        journal._sealed = len(journal.state.lines)
        for note in journal.state.records("host"):
            journal._take(note)
        return journal

    @property
    def head(self) -> str:
        return seal_of(self.pages[-1]) if self.pages else ""

    def marker(self) -> Json:
        return {"format": FORMAT, "head": self.head}

    def dump(self) -> Json:
        pages = list(self.pages)
        return {"format": FORMAT, "head": seal_of(pages[-1]), "pages": pages}

    def holds(self, saved: Saved) -> bool:
        """Whether that has its first or its last pages, or only a marker."""
        if not (pages := saved.pages):
            return bool(saved.head)
        fits = pages == self.pages[: len(pages)] or pages == self.pages[-len(pages) :]
        return fits and seal_of(pages[-1]) == saved.head

    def asked(self, id: str) -> Asked | None:
        return found if isinstance(found := self.calls.get(id), Asked) else None

    def tickets(self) -> list[Ticket]:
        return [it.ticket(id) for id, it in list(self.calls.items()) if isinstance(it, Asked)]

    def see(self, marks: Iterable[str]) -> None:
        if new := [it for it in marks if it not in self.seen]:
            self.seen.update(new)
            self._news.setdefault("seen", []).extend(new)

    def note_call(self, id: str, stage: Stage | Asked | None) -> None:
        self._note("calls", id, asdict(stage) if isinstance(stage, Asked) else stage)

    def note_replacement(self, mark: str, text: str) -> None:
        self._note("replaced", mark, text)

    def note_flag(self, name: Literal["awaits_reply", "withholds", "broke_off"], value: bool) -> None:
        if getattr(self, name) != value:
            self._note("flags", name, value)

    def seal(self) -> None:
        """Put all that is new on a page."""
        if self._news:
            self.state.add("host", **self._news)
            self._news = {}
        if text := "\n".join(self.state.lines[self._sealed :]):
            self._sealed = len(self.state.lines)
            self.pages.append(self._seal(text) + text)

    def _seal(self, text: str) -> str:
        sealed = (self.head + text).encode(errors="surrogatepass")
        return hmac.digest(self._key, sealed, "sha256").hex()[:_SEAL]

    def _note(self, kind: str, name: str, value: Any) -> None:
        self._news.setdefault(kind, {})[name] = value
        self._take({kind: {name: value}})

    def _take(self, note: Json) -> None:
        self.seen.update(note.get("seen", ()))
        self.replaced |= note.get("replaced", {})
        flags = note.get("flags", {})
        self.awaits_reply = flags.get("awaits_reply", self.awaits_reply)
        self.withholds = flags.get("withholds", self.withholds)
        self.broke_off = flags.get("broke_off", self.broke_off)
        for id, stage in note.get("calls", {}).items():
            if stage is None:
                self.calls.pop(id, None)
            else:
                self.calls[id] = Asked(**stage) if isinstance(stage, dict) else stage
