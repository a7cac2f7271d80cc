"""The cost and token limits: what is spent, what is set aside, and whose turn it is to spend.

Work stands in a line. The first episode in it always goes on. One further back goes on only while the budget
covers it and all before it, so the money goes to episodes that finish, whatever their length.

A request goes with a cap on its reply, and all that it could cost is set aside until it ends. So a limit
holds whatever the replies' lengths do.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from derail.core.errors import LimitError
from derail.core.messages import Usage


class Amount(NamedTuple):
    tokens: int = 0
    cost: float = 0

    def plus(self, other: "Amount", times: int = 1) -> "Amount":
        return Amount(self.tokens + times * other.tokens, self.cost + times * other.cost)

    def at_least(self, other: "Amount") -> "Amount":
        return Amount(max(self.tokens, other.tokens), max(self.cost, other.cost))


class Forecast(NamedTuple):
    """What a request will use. The last three are caps on its reply."""

    likely: Amount
    prompt: Amount  # at the most
    token: Amount  # one of its reply
    least: int  # with a lower one it is not worth sending
    enough: int  # for a lower one it waits, as long as other requests may give money back
    most: int

    def worst(self, cap: int) -> Amount:
        return self.prompt.plus(self.token, cap).at_least(self.likely)

    @property
    def needed(self) -> Amount:
        """What must be left for it to go."""
        return self.worst(self.least)


@dataclass(eq=False)
class Account:
    """An episode, or other work that is of use only when whole. Its money is in shares of the limit."""

    requests: int  # the most that it is expected to make
    length: int = 0  # of its case
    spent: float = 0
    started: bool = False
    turn: asyncio.Event = field(default_factory=asyncio.Event)

    async def wait(self) -> None:
        while not self.turn.is_set():
            await self.turn.wait()


@dataclass
class _Item:
    """The work that ends in one record. A search opens many accounts, and holds money for those to come."""

    requests: int
    spent: float = 0
    episodes: list[Account] = field(default_factory=list)
    others: list[Account] = field(default_factory=list)


class Budget:
    def __init__(
        self, max_cost: float | None = None, max_tokens: int | None = None, at_once: int = 1
    ) -> None:
        self.max_cost = max_cost
        self.max_tokens = max_tokens
        self.limited = bool(max_cost or max_tokens)
        self.spent = Usage()
        self.accounts: dict[str, Account] = {}
        self._at_once = at_once
        self._charged = Amount()  # `spent`, with each request that gave no reply at its worst
        self._in_flight = 0
        self._held = Amount()  # the worst of the requests in flight
        self._line: dict[str, _Item] = {}
        self._requests = 0  # of all that stands in line
        self._first: Account | None = None
        self._waiting = False
        self._unordered = 0
        self._largest_request = self._largest_episode = 0.0
        self._longest_case = 0
        self._headroom = 0.0  # how much more than its likely use a request has needed
        self._closed: str | None = None  # why no episode may start
        self._exhausted: str | None = None  # why no request may go

    @contextmanager
    def in_line(self, item: str, requests: int = 0) -> Iterator[None]:
        """Put an item at the end of the line, and hold money for as many `requests`."""
        self._line[item] = _Item(requests)
        self._requests += requests
        try:
            yield
        finally:
            del self._line[item]
            self._requests -= requests
            self._give_turns()

    @contextmanager
    def account(
        self,
        item: str,
        payer: str,
        requests: int,
        length: int = 0,
        paid: Usage | None = None,
        *,
        episode: bool = True,
    ) -> Iterator[Account]:
        """Requests that name `payer` now wait for their turn. `paid` is what an earlier command spent on it.

        Within an item episodes go first, so that candidates are tried before more are written.
        """
        owner, before = self._line[item], self._share(amount(paid)) if paid else 0
        group = owner.episodes if episode else owner.others
        self.accounts[payer] = account = Account(requests, length, before)
        group.append(account)
        self._requests += requests
        self._give_turns()
        try:
            yield account
            if account.spent:
                self._largest_episode = max(self._largest_episode, account.spent)
                self._longest_case = max(self._longest_case, account.length)
        finally:
            del self.accounts[payer]
            group.remove(account)
            owner.spent += account.spent - before
            self._requests -= requests
            self._give_turns()

    @contextmanager
    def unordered(self) -> Iterator[None]:
        """For an episode that waits until others have ended, which must then not wait for it."""
        self._unordered += 1
        self._give_turns()
        try:
            yield
        finally:
            self._unordered -= 1
            self._give_turns()

    def expect(self, forecast: Forecast) -> None:
        """Learn from a request that is about to go. That may take the turn from its own account."""
        likely = self._share(forecast.likely)
        headroom = self._share(forecast.needed) - likely
        if likely > self._largest_request or headroom > self._headroom:
            self._largest_request = max(self._largest_request, likely)
            self._headroom = max(self._headroom, headroom)
            self._give_turns()

    def admits(self, forecast: Forecast, account: Account | None) -> bool:
        """False until another request has ended. Raises `LimitError` where waiting would not help."""
        if account and not account.started:
            self._check_start(account, forecast)
        if not (self._exhausted or self._in_flight or self._fits(forecast.needed)):
            self._exhausted = self._reason("the next one", self._share(forecast.needed), forecast.needed)
        if self._exhausted:
            raise LimitError(self._exhausted)
        return not self._in_flight or self._fits(self._held.plus(forecast.worst(forecast.enough)))

    def cap(self, forecast: Forecast) -> int | None:
        """For the reply to a request that is admitted. None where no limit counts its tokens."""
        left = Amount(self.max_tokens or 0, self.max_cost or 0)
        for taken in (self._charged, self._held, forecast.prompt):
            left = left.plus(taken, -1)
        by_cost = left.cost / forecast.token.cost if self.max_cost and forecast.token.cost else inf
        if (covered := min(by_cost, left.tokens if self.max_tokens else inf)) == inf:
            return None
        # A share leaves room for the other requests. As a power of two, it has few sizes to reject.
        share = 1 << max(0, int(covered / self._at_once).bit_length() - 1)
        return max(forecast.least, min(int(covered), forecast.most, max(forecast.enough, share)))

    def reserve(self, worst: Amount, account: Account | None) -> None:
        self._in_flight += 1
        self._held = self._held.plus(worst)
        if account:
            account.started = True

    def settle(self, worst: Amount, account: Account | None, used: Usage | None, guessed: bool) -> None:
        """`used` is None if the request was not billed, and `guessed` if it was but gave no count."""
        self._in_flight -= 1
        self._held = self._held.plus(worst, -1) if self._in_flight else Amount()
        if used:
            self.spent += used
        if used and self.limited:
            self._charged = self._charged.plus(worst if guessed else amount(used))
            if account:
                account.spent += self._share(amount(used))
            self._largest_request = max(self._largest_request, self._share(amount(used)))
            self._give_turns()

    def _check_start(self, account: Account, forecast: Forecast) -> None:
        """Once one episode is refused all are, or the cheaper ones behind it would be favoured."""
        if account is self._first and self._largest_episode and not self._closed:
            longer = max(1, (account.length + 1) / (self._longest_case + 1))
            needed = self._largest_episode * longer - account.spent + self._headroom
            if self._share(self._charged) + needed > 1 + 1e-9:
                self._closed = self._reason("another episode", needed, forecast.needed)
        if self._closed:
            raise LimitError(self._closed)

    def _give_turns(self) -> None:
        request, episode = self._largest_request, 1.5 * self._largest_episode
        left = 1 - self._share(self._charged) - self._headroom
        ample = left >= self._requests * request + len(self.accounts) * (episode + request)
        newest = next(reversed(self.accounts.values()), None)
        if (
            ample or not self.limited
        ) and not self._waiting:  # the usual case, in which the line need not be walked
            self._first = None
            if newest:
                newest.turn.set()
            return
        self._first, self._waiting, ahead = None, False, False
        for item in self._line.values():
            for account in (*item.episodes, *item.others):
                left -= max(request, max(account.requests * request, episode) - account.spent)
                if not ahead:
                    self._first = account
                if not ahead or left >= 0 or self._unordered:
                    account.turn.set()
                else:
                    account.turn.clear()
                    self._waiting = True
                ahead = True
            left -= max(0, item.requests * request - item.spent)
            ahead |= item.requests > 0

    def _share(self, used: Amount) -> float:
        """Of the limit that it fills more."""
        tokens = used.tokens / self.max_tokens if self.max_tokens else 0
        return max(tokens, used.cost / self.max_cost if self.max_cost else 0)

    def _fits(self, more: Amount) -> bool:
        return self._share(self._charged.plus(more)) <= 1 + 1e-12

    def _reason(self, what: str, needed: float, request: Amount) -> str:
        then = self._charged.plus(request)
        if self.max_tokens and then.tokens / self.max_tokens >= self._share(then):
            limit, used = f"token limit of {self.max_tokens:,}", f"{self.spent.tokens:,} used"
            size = f"{needed * self.max_tokens:,.0f}"
        else:
            limit, used = f"cost limit of ${self.max_cost:g}", f"${self.spent.cost or 0:.4f} spent"
            size = f"${needed * (self.max_cost or 0):.4f}"
        if (unknown := self._share(self._charged) - self._share(amount(self.spent))) >= 0.01:
            used += f", and {unknown:.0%} of the limit set aside for requests that gave no reply"
        return f"The {limit} admits no further request ({used}): {what} may take {size}."


def amount(used: Usage) -> Amount:
    return Amount(used.tokens, used.cost or 0)
