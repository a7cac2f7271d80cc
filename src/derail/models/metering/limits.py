"""Admission of requests: within the budget, and at each endpoint's pace."""

import asyncio
import contextlib
import time
from dataclasses import dataclass, field
from math import inf
from typing import Protocol

from derail.core.messages import Usage
from derail.models.metering.budget import Account, Amount, Budget, Forecast, amount


@dataclass(frozen=True)
class Endpoint:
    """One model on one server, which is what providers limit."""

    name: str
    concurrency: int | None = None
    rpm: float | None = None
    tpm: float | None = None


@dataclass(frozen=True)
class Quote:
    """What is known of a request's size before it goes."""

    input_tokens: int  # an estimate
    most_input: int
    most_output: int | None = None  # the model's `max_tokens`
    price_in: float = 0  # per token
    price_out: float = 0
    payer: str = ""  # its account in the budget
    least_output: int = 0  # after a reply that was cut

    def priced(self, input_tokens: int, output_tokens: int) -> Amount:
        cost = input_tokens * self.price_in + output_tokens * self.price_out
        return Amount(input_tokens + output_tokens, cost)


@dataclass(frozen=True)
class Ticket:
    """An admitted request, with what it is likely to use."""

    endpoint: str
    number: int
    tokens: int
    cost: float
    cap: int | None = None  # the longest reply that money is set aside for
    answered: bool = False  # the endpoint has answered another process of this command


class Admission(Protocol):
    def weighs(self, endpoint: Endpoint) -> bool:
        """Whether a request's size can matter to its admission."""

    async def admit(self, endpoint: Endpoint, quote: Quote) -> Ticket:
        """Wait until a request may go. Raises `LimitError` when none may any more."""

    def settle(self, ticket: Ticket, used: Usage | None, pause: float | None = None) -> None:
        """`used` is None after a failure. `pause` says that the endpoint is throttling, and for how long."""


# The first request goes alone for this long, so that a wrong key fails once and the prefix gets cached.
_HEAD_START = 1.0
_FEW_REPLIES = 8  # too few to tell how long the next will be
# Output tokens. With no `max_tokens`, room is left for a long reply: at first, and after those few.
_USUAL_OUTPUT, _LONG_AT_FIRST, _LONG = 50, 32_768, 8192
_AMPLE = 131_072  # above most models' own maximum


@dataclass
class _Lane:
    window: float  # how many requests may be in flight; halved on throttling, and regrown slowly
    turnstile: asyncio.Lock = field(default_factory=asyncio.Lock)
    endpoint: Endpoint = Endpoint("")
    in_flight: int = 0
    admitted: int = 0
    halved_at: int = 0
    paused_until: float = 0
    next_request: float = 0
    next_tokens: float = 0
    opened: float | None = None
    answered: bool = False
    replies: int = 0
    largest: Amount = field(default_factory=Amount)
    most_output: int = 0
    unseen_input: int = 0  # what the server has counted beyond a quote's bound, such as a prompt of its own

    @property
    def unbounded(self) -> bool:
        """It has answered, has never throttled, and has no pace to keep."""
        pace = self.endpoint
        return self.answered and self.window == inf and not (pace.concurrency or pace.rpm or pace.tpm)

    def forecast(self, quote: Quote) -> Forecast:
        if not quote.most_input:  # it was not weighed, as nothing is limited
            return Forecast(self.largest, self.largest, Amount(), 0, 0, 0)
        own = quote.most_output
        output = self.most_output if self.replies else min(_USUAL_OUTPUT, own or _USUAL_OUTPUT)
        least = max(1, output, quote.least_output)
        long = max(_LONG_AT_FIRST if self.replies < _FEW_REPLIES else _LONG, 4 * self.most_output, least)
        return Forecast(
            likely=quote.priced(quote.input_tokens, output).at_least(self.largest),
            prompt=quote.priced(quote.most_input + self.unseen_input, 0),
            token=quote.priced(0, 1),
            least=min(least, own or least),
            enough=own or long,
            most=own or max(long, _AMPLE),
        )

    def learn(self, quote: Quote, used: Usage) -> None:
        self.replies += 1
        self.largest = self.largest.at_least(amount(used))
        self.most_output = max(self.most_output, used.output_tokens)
        self.unseen_input = max(self.unseen_input, used.input_tokens - quote.most_input)


class Limits:
    def __init__(
        self, max_cost: float | None = None, max_tokens: int | None = None, at_once: int = 1
    ) -> None:
        self.budget = Budget(max_cost, max_tokens, at_once)
        self._lanes: dict[str, _Lane] = {}
        self._open: dict[Ticket, tuple[Quote, Amount, Account | None]] = {}
        self._changed = asyncio.Event()

    @property
    def spent(self) -> Usage:
        return self.budget.spent

    def weighs(self, endpoint: Endpoint) -> bool:
        lane = self._lanes.get(endpoint.name)
        return self.budget.limited or not (lane and lane.replies) or bool(lane.endpoint.tpm or endpoint.tpm)

    async def admit(self, endpoint: Endpoint, quote: Quote) -> Ticket:
        if endpoint.name not in self._lanes:
            self._lanes[endpoint.name] = _Lane(inf)
        lane = self._lanes[endpoint.name]
        # One endpoint may be named twice, as target and attacker, with its limits given once.
        lane.endpoint = _stricter(lane.endpoint, endpoint)
        account = self.budget.accounts.get(quote.payer)
        if lane.unbounded and not (self.budget.limited or lane.turnstile.locked()):  # nothing to wait for
            return self._issue(lane, quote, lane.forecast(quote), account)
        while True:
            if account:
                await account.wait()
            async with lane.turnstile:
                if forecast := await self._queue(lane, quote, account):
                    return self._issue(lane, quote, forecast, account)

    async def _queue(self, lane: _Lane, quote: Quote, account: Account | None) -> Forecast | None:
        """Returns when the request may go. None says that its account has lost the turn meanwhile."""
        while True:
            forecast = lane.forecast(quote)
            self.budget.expect(forecast)
            if account and not account.turn.is_set():
                return None
            wait = self._wait(lane, forecast, account)
            if wait is not None and wait <= 0:
                return forecast
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await self._changed.wait()

    def _wait(self, lane: _Lane, forecast: Forecast, account: Account | None) -> float | None:
        """Seconds until the request may go, or None for: when another has finished."""
        if self.budget.limited and (
            not self.budget.admits(forecast, account) or (lane.in_flight and not lane.replies)
        ):
            return None
        if lane.in_flight + 1 > min(lane.window, lane.endpoint.concurrency or lane.window):
            return None
        ready = max(lane.paused_until, lane.next_request, lane.next_tokens)
        if lane.in_flight and not lane.answered:
            ready = max(ready, (lane.opened or 0) + _HEAD_START)
        return ready - time.monotonic()

    def _issue(self, lane: _Lane, quote: Quote, forecast: Forecast, account: Account | None) -> Ticket:
        now = time.monotonic()
        lane.in_flight += 1
        lane.admitted += 1
        lane.opened = lane.opened or now
        cap = self.budget.cap(forecast) if self.budget.limited else None
        ticket = Ticket(lane.endpoint.name, lane.admitted, *forecast.likely, cap)
        if lane.endpoint.rpm:
            lane.next_request = now + 60 / lane.endpoint.rpm
        if lane.endpoint.tpm:
            lane.next_tokens = now + 60 * ticket.tokens / lane.endpoint.tpm
        self.budget.reserve(worst := forecast.worst(cap or 0), account)
        self._open[ticket] = quote, worst, account
        return ticket

    def settle(self, ticket: Ticket, used: Usage | None, pause: float | None = None) -> None:
        if ticket not in self._open:
            return
        quote, worst, account = self._open.pop(ticket)
        lane = self._lanes[ticket.endpoint]
        if pause is not None:
            lane.paused_until = max(lane.paused_until, time.monotonic() + pause)
            if ticket.number > lane.halved_at:  # once per burst, not once per request in it
                lane.window, lane.halved_at = max(1, min(lane.window, lane.in_flight) / 2), lane.admitted
        # A request that gave no reply is billed at just what its ticket says.
        guessed = used is not None and (used.input_tokens, used.output_tokens) == (ticket.tokens, 0)
        if used:
            lane.answered = True
            lane.window += 1 / lane.window
            if not guessed:
                lane.learn(quote, used)
        if lane.endpoint.tpm:
            lane.next_tokens += 60 * ((used.tokens if used else 0) - ticket.tokens) / lane.endpoint.tpm
        lane.in_flight -= 1
        self.budget.settle(worst, account, used, guessed)
        self._changed.set()
        self._changed.clear()

    def forfeit(self, ticket: Ticket) -> None:
        """Nobody will tell how this request ended, so it counts as billed."""
        self.settle(ticket, Usage(calls=1, input_tokens=ticket.tokens, cost=ticket.cost))

    def answered(self, endpoint: Endpoint) -> bool:
        return self._lanes[endpoint.name].answered


def _stricter(old: Endpoint, new: Endpoint) -> Endpoint:
    if old == new:
        return old
    concurrency = min(filter(None, (old.concurrency, new.concurrency)), default=None)
    rpm = min(filter(None, (old.rpm, new.rpm)), default=None)
    return Endpoint(new.name, concurrency, rpm, min(filter(None, (old.tpm, new.tpm)), default=None))
