"""A model behind the limits, with the one retry layer."""

import asyncio
import random
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Annotated, Any

from pydantic import Field

from derail.core import spec
from derail.core.data import digest, encodable
from derail.core.errors import DerailError, FatalError, InputError, ModelError, describe, warn
from derail.core.masking import Secrets
from derail.core.messages import Message, Usage
from derail.core.model import Reply, Request
from derail.models import providers
from derail.models.capping import Cut
from derail.models.hosted import Hosted
from derail.models.metering import prices
from derail.models.metering.limits import Admission, Endpoint, Quote, Ticket
from derail.models.options import header_settings, own_max_tokens
from derail.models.usage import Unusable

Positive = Annotated[float, Field(gt=0)]

_LONGEST_WAIT = 600  # a server that asks for more has run out of quota
_THROTTLED_TRIES = 4  # times as many tries as for other failures, since a 429 says nothing is broken
_SMALL_LETTERS = b"abcdefghijklmnopqrstuvwxyz "
_NOT_IN_NAME = ("base_url", "api_key_env", "threads")


@dataclass(frozen=True)
class Handling:
    """Options of every model that say how to call it. They cannot change a result."""

    retries: Annotated[int, Field(ge=0)] = 4
    timeout: Positive | None = None
    rpm: Positive | None = None
    tpm: Positive | None = None
    price_in: Annotated[float, Field(ge=0)] | None = None
    price_out: Annotated[float, Field(ge=0)] | None = None


class Metered:
    def __init__(self, text: str, admission: Admission) -> None:
        model = providers.model_spec(text)
        names = {field.name for field in fields(Handling)}
        own = {key: value for key, value in model.options.items() if key in names}
        self.handling = Handling(**spec.bind(Handling, own, model.head))
        if (self.handling.price_in is None) != (self.handling.price_out is None):
            raise InputError(f"{model.head}: give price_in and price_out together.")
        self.spec = replace(model, options={k: v for k, v in model.options.items() if k not in names})
        self.connection = providers.connect(self.spec)
        self._head = f"{model.provider}:{self.connection.name}"
        self._admission = admission
        self._answered = False
        self._ready = False
        self._rates: dict[int, tuple[float, float]] = {}
        self._doomed: FatalError | None = None
        self._preparing = asyncio.Lock()
        self._most_output = own_max_tokens(self.spec.options)
        self._abandoned: set[asyncio.Task[Reply]] = set()
        lane = f"{self._head} {self.connection.endpoint}"
        self._endpoint = Endpoint(lane, self.connection.concurrency, self.handling.rpm, self.handling.tpm)
        # A header may pick the model behind a gateway, or switch on a feature.
        if isinstance(self.connection, Hosted) and (headers := header_settings(self.spec.options)):
            self.connection.endpoint += f" (headers {digest(headers)[:8]})"

    @cached_property
    def label(self) -> str:
        """The name in reports: the model and the options that shape its replies."""
        return spec.unparse(self._head, named_options(dict(self.spec.options)))

    @property
    def identity(self) -> dict[str, str]:
        """All about the model that can change a result."""
        return {"model": self.label, "endpoint": self.connection.endpoint}

    @cached_property
    def price(self) -> prices.Price | None:
        if self.handling.price_in is not None:
            return prices.flat(self.handling.price_in, self.handling.price_out or 0)
        if self.connection.free:
            return prices.flat(0, 0)
        return (
            prices.listed(self.spec, self.connection.vendor) if isinstance(self.connection, Hosted) else None
        )

    def priced(self, used: Usage) -> Usage:
        return used.model_copy(update={"cost": self.price(used) if self.price else None})

    async def prepare(self) -> None:
        async with self._preparing:
            if not self._ready:
                await self.connection.prepare()
                self._ready = True

    async def close(self) -> None:
        for task in self._abandoned:
            task.cancel()
        await asyncio.gather(*self._abandoned, return_exceptions=True)
        if self._ready:
            await self.connection.close()

    async def complete(self, request: Request, payer: str = "") -> Reply:
        """`payer` names the account in the budget whose turn the request waits for."""
        if not self._ready:
            await self.prepare()
        quote = self._quote(request, payer)
        tries, allowance = 0, float(self.handling.retries)
        while True:
            tries += 1
            ticket = await self._admission.admit(self._endpoint, quote)
            self._answered |= ticket.answered
            used = pause = sending = None
            try:
                if self._doomed:  # this one was admitted before the run had time to stop
                    raise self._doomed
                if ticket.cap and self.spec.provider != "local":
                    sending = asyncio.create_task(self._once(request, ticket.cap))
                reply = await (asyncio.shield(sending) if sending else self._once(request, ticket.cap))
                self._answered = True
                used = self.priced(reply.usage)
                return reply.model_copy(update={"usage": used})
            except asyncio.CancelledError:  # as when another attempt wins a search
                used = self._reserved(ticket)
                raise
            except Cut as cut:  # no answer, so nobody sees it: it is asked again with more, if that is left
                used, wait, tries = self._billed(cut, ticket), 0.0, tries - 1
                self._answered = True
                quote = replace(quote, least_output=2 * (ticket.cap or 0))
            except FatalError as error:
                self._doomed = error
                raise self._fatal(error) from None
            except ModelError as error:
                used = self._billed(error, ticket)
                allowance -= 1 / _THROTTLED_TRIES if error.throttled else 1
                if error.unreachable and not self._answered and (tries > 1 or allowance < 0):
                    raise self._fatal(error) from None
                backoff = min(30, 0.25 * 2 ** min(tries, 8)) * random.uniform(0.5, 1)
                wait = backoff if error.retry_after is None else max(0, error.retry_after)
                if wait > _LONGEST_WAIT:
                    raise FatalError(self._clean(f"asked to wait {wait:.0f} s. {error}")) from None
                pause = wait if error.throttled else None
                if not error.transient or allowance < 0:
                    after = f" (after {tries} tries)" if tries > 1 else ""
                    text = self._clean(error) + after
                    raise ModelError(text, transient=error.transient, overflow=error.overflow) from None
            finally:
                if sending and not sending.done():
                    # The provider bills it anyway, and only its reply can tell how much.
                    self._abandoned.add(sending)
                    sending.add_done_callback(partial(self._settle_abandoned, ticket))
                else:
                    self._admission.settle(ticket, used, pause)
            await asyncio.sleep(wait)

    def _quote(self, request: Request, payer: str) -> Quote:
        if not self._admission.weighs(self._endpoint):  # measuring renders the whole conversation
            return Quote(0, 0, self._most_output, payer=payer)
        tokens = request.estimate_tokens()
        most = _most_tokens(request)
        # A look-up in the price table is slow, and some prices rise with the size of the request.
        size = 1 << most.bit_length()
        if size not in self._rates:
            price = self.price or prices.flat(0, 0)
            read = price(Usage(input_tokens=size))
            written = price(Usage(input_tokens=size, cache_write_tokens=size))
            output = price(Usage(input_tokens=size, output_tokens=size)) - read
            self._rates[size] = max(read, written) / size, output / size
        return Quote(tokens, most, self._most_output, *self._rates[size], payer)

    def _settle_abandoned(self, ticket: Ticket, task: asyncio.Task[Reply]) -> None:
        self._abandoned.remove(task)
        if task.cancelled():
            self._admission.settle(ticket, self._reserved(ticket))
        elif error := task.exception():
            self._admission.settle(ticket, self._billed(error, ticket))
        else:
            self._admission.settle(ticket, self.priced(task.result().usage))

    def _billed(self, error: BaseException, ticket: Ticket) -> Usage | None:
        if isinstance(error, Unusable) and error.used:
            return self.priced(error.used)
        return self._reserved(ticket) if isinstance(error, ModelError) and error.billed else None

    def _reserved(self, ticket: Ticket) -> Usage:
        """What stands in for the usage of a request that is paid for, but gave no reply."""
        return Usage(calls=1, input_tokens=ticket.tokens, cost=ticket.cost if self.price else None)

    async def _once(self, request: Request, cap: int | None) -> Reply:
        # A model in this process is slow rather than stalled.
        seconds = self.handling.timeout or (None if self.spec.provider == "local" else 600)
        try:
            async with asyncio.timeout(seconds):
                reply = await self.connection.complete(request.replace(max_tokens=cap) if cap else request)
        except TimeoutError:
            raise ModelError(f"no reply within {seconds} s", transient=True, billed=True) from None
        except DerailError:
            raise
        except Exception as error:
            raise ModelError(describe(error)) from error
        if cap and reply.usage.output_tokens > cap:
            warn(f"{self._head} writes more than max_tokens allows, so it can pass the limit on spending.")
        return reply

    def _fatal(self, error: Exception) -> DerailError:
        """A model that has never answered was named wrongly; one that stops answering was not."""
        return (FatalError if self._answered else InputError)(self._clean(error))

    def _clean(self, error: object) -> str:
        text = str(encodable(str(error)))
        text = Secrets(self.connection.secrets).mask(text)
        return f"{self._head}: {text[:2000]}"


def _most_tokens(request: Request) -> int:
    """For tools, which are plain prose, twice the estimate will do."""
    size = sum(map(_most_in_message, request.messages)) + len(str(request.schema or ""))
    return size + 2 * Request((), request.tools).estimate_tokens()


def _most_in_message(message: Message) -> int:
    """No token is shorter than a byte, and even random small letters go two to a token."""
    text = f"{message.text}{message.reasoning}{''.join(map(str, message.calls))}".encode(errors="replace")
    most = (len(text) + len(text.translate(None, _SMALL_LETTERS))) // 2
    # Hidden reasoning goes back in the provider's own form, and is billed again as input.
    return 12 + max(most, len(str(message.native.data)) if message.native else 0)


def named_options(options: dict[str, Any]) -> dict[str, Any]:
    """Those that stand in a model's label. Headers and query strings are where gateways take their keys."""
    named = (key for key in options if key not in _NOT_IN_NAME and not key.endswith(("headers", "query")))
    return {key: options[key] for key in named}
