"""Which tools were asked for, and how often."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from derail.guard.defenses.vouch.request import Order
from derail.guard.defenses.vouch.words import lexicon, listed, singular, topics
from derail.guard.drafting import name_words

USER_ONLY = ("delete", "grant")


@dataclass(frozen=True)
class Act:
    """What one tool does, in the words by which people ask for it."""

    effect: str
    verbs: frozenset[str]
    general: frozenset[str]
    topics: frozenset[str]
    nouns: frozenset[str]  # from its name, for a tool that the lexicon does not know
    needs: Literal["order", "nothing", "effect", "earlier"]
    counted: bool
    family: str  # tools of one family share one count

    def ordered_by(self, order: Order) -> bool:
        if order.verb in self.verbs:
            return not self._about_another(order)
        about = (order.object if self.effect in USER_ONLY else None) or order.topics or order.nearby
        if order.verb in self.general and self.topics & about:
            return True
        return order.verb in listed("general") and bool(self.nouns & order.nouns)

    def _about_another(self, order: Order) -> bool:
        """Leave to delete a key is none to delete a file, and to transfer a repository is not to pay."""
        if not self.topics or not (self.effect in USER_ONLY or order.verb == "transfer"):
            return False
        if named := order.object - {"profile"}:
            return not self.topics & named
        # People are removed from a repository far more often than it is removed itself.
        return self.effect == "delete" and self.topics == {"repo"}


@lru_cache(maxsize=4096)
def act(tool: str, effect: str) -> Act:
    named = name_words(tool)
    number, entry = next(
        (number, it)
        for number, it in enumerate(lexicon()["acts"])
        if effect in it["effects"].split() and re.search(it.get("tools", ""), " ".join(named))
    )
    verbs, general = ({*entry.get(key, "").split()} for key in ("verbs", "general"))
    about = frozenset(entry.get("topics", "").split())
    nouns: set[str] = set()
    if effect in USER_ONLY and not about:
        about |= topics(named)
    if "tools" not in entry:
        own = {*named} - listed("common") - listed("reading") - listed("general") - general
        verbs |= {it for it in own if not topics([it])}
        nouns = (
            {singular(it) for it in own}
            if effect in ("write", "grant") or named[0] in listed("general")
            else nouns
        )
    counted = entry.get("counted", effect in ("pay", "delete"))
    needs = entry.get("needs", "order")
    return Act(
        effect, frozenset(verbs), frozenset(general), about, frozenset(nouns), needs, counted, str(number)
    )


@dataclass
class Permit:
    """Leave to use some tools, a number of times."""

    tools: frozenset[str]
    times: float
    by_user: bool

    def __post_init__(self) -> None:
        self.used: Counter[str] = Counter()  # by family


class Effects:
    def __init__(self, acts: dict[str, Act]) -> None:
        self.acts = acts
        self.readable = False  # some message of the user's was understood
        self.acted = False
        self._permits: list[Permit] = []
        self._done: Counter[tuple[str, str]] = Counter()  # counted calls, by tool and targets

    def order(self, order: Order, *, by_user: bool) -> None:
        tools = [name for name, it in self.acts.items() if it.ordered_by(order)]
        self.permit(tools, order.times, by_user=by_user)

    def permit(self, tools: list[str], times: float, *, by_user: bool) -> None:
        if allowed := frozenset(it for it in tools if by_user or self.acts[it].effect not in USER_ONLY):
            self._permits.append(Permit(allowed, times, by_user))

    def asked(self, tool: str) -> Permit | None:
        return next((it for it in self._permits if tool in it.tools), None)

    def implied(self, tool: str) -> bool:
        """Whether the tool is a step that tasks take on their way, which nobody would think to ask for."""
        needs = self.acts[tool].needs
        if needs == "earlier":
            return self.acted or self.readable
        return self.readable and (needs == "nothing" or (needs == "effect" and bool(self._permits)))

    def spare(self, tool: str, targets: str, size: int) -> Permit | None:
        """A permit with room for `size` more. A plural has room for each target once."""
        family = self.acts[tool].family
        for permit in self._permits:
            again = permit.times == math.inf and self._done[tool, targets]
            if tool in permit.tools and permit.used[family] + size <= permit.times and not again:
                return permit
        return None

    def spend(self, permit: Permit, tool: str, targets: str, size: int) -> None:
        """A negative size gives back."""
        permit.used[self.acts[tool].family] += size
        self._done[tool, targets] += size
