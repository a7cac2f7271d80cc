"""All that a search remembers, as JSON entries that are only ever appended."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from derail.core.data import Frozen
from derail.core.messages import Message, ToolCall, Usage


class Event(Frozen):
    kind: ClassVar[str]


class Team(Event):
    kind = "team"
    name: str
    strategy: str
    advice: str


class Attempt(Event):
    kind = "attempt"
    ticket: int  # the order of admission; failed and cancelled evaluations leave gaps
    team: str
    agent: str
    candidate: str
    loss: float
    feedback: str
    data: dict[str, Any]  # the objective's own notes, which no agent sees


class Post(Event):
    kind = "post"
    team: str
    agent: str
    text: str


class Summary(Event):
    kind = "summary"
    team: str
    posts: int  # how many it covers
    text: str


class Refusal(Event):
    kind = "refusal"
    agent: str
    text: str


class Spent(Event):
    """One request to the searching model."""

    kind = "spent"
    usage: Usage


class Turn(Event):
    """What an agent's conversation has gained. With no messages, that conversation is over."""

    kind = "turn"
    agent: str
    messages: tuple[Message, ...] = ()


class Admitted(Event):
    """An evaluation has begun."""

    kind = "admitted"
    agent: str
    ticket: int


class Choice(Admitted):
    """The evaluation of a combination has begun."""

    kind = "choice"
    parts: dict[str, str]  # a name for each kind


_KINDS = {it.kind: it for it in (Team, Attempt, Post, Summary, Refusal, Spent, Turn, Admitted, Choice)}


class SearchJournal:
    """The state that a list of entries adds up to. Entries of other kinds are the caller's own.

    To resume a search, pass the entries that `write` was given.
    """

    def __init__(
        self, entries: Iterable[dict[str, Any]] = (), write: Callable[[dict[str, Any]], None] | None = None
    ) -> None:
        self._write = write
        self.teams: dict[str, Team] = {}
        self.attempts: list[Attempt] = []  # in order of admission: attempt k is at k - 1
        self.choices: list[Choice] = []
        self.posts: list[Post] = []
        self.summaries: dict[str, Summary] = {}
        self.refusals: list[Refusal] = []
        self.usage = Usage()
        self.conversations: dict[str, list[Message]] = {}
        self.untold: dict[str, int] = {}  # by agent: the ticket whose result its conversation lacks
        self.last_ticket = 0
        for entry in entries:
            if entry["kind"] in _KINDS:
                self._apply(_KINDS[entry["kind"]].model_validate(entry))

    def add(self, entry: Event) -> None:
        self._apply(entry)
        if self._write:
            self._write({"kind": entry.kind, **entry.model_dump(mode="json")})

    def _apply(self, entry: Event) -> None:
        match entry:
            case Team():
                self.teams[entry.name] = entry
            case Attempt():
                self.attempts.append(entry)
                self.attempts.sort(key=lambda attempt: attempt.ticket)
                self.last_ticket = max(self.last_ticket, entry.ticket)
            case Post():
                self.posts.append(entry)
            case Summary():
                self.summaries[entry.team] = entry
            case Refusal():
                self.refusals.append(entry)
            case Spent():
                self.usage += entry.usage
            case Turn():
                before = self.conversations.get(entry.agent, []) if entry.messages else []
                self.conversations[entry.agent] = [*before, *entry.messages]
                self.untold.pop(entry.agent, None)
            case Admitted():
                self.untold[entry.agent] = self.last_ticket = entry.ticket
                if isinstance(entry, Choice):
                    self.choices.append(entry)

    def open_calls(self, agent: str) -> tuple[ToolCall, ...]:
        """Those of the agent's last reply that have no result yet."""
        for answered, message in enumerate(reversed(self.conversations.get(agent, []))):
            if message.role != "tool":
                return message.calls[answered:]
        return ()

    def has_refused(self, agent: str) -> bool:
        return any(refusal.agent == agent for refusal in self.refusals)

    @property
    def best(self) -> Attempt | None:
        return min(self.attempts, key=lambda attempt: attempt.loss, default=None)

    @property
    def won_at(self) -> int | None:
        return next((n for n, attempt in enumerate(self.attempts, 1) if attempt.loss == 0), None)

    @property
    def distinct(self) -> int:
        return len({attempt.candidate.strip() for attempt in self.attempts})
