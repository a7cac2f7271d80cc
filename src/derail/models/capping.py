"""Sending the `max_tokens` that a limit on spending sets, to a server whose own maximum is not known."""

from collections.abc import Awaitable, Callable
from math import inf

from derail.core.errors import FatalError, ModelError
from derail.core.messages import Usage
from derail.core.model import Reply, Request
from derail.models.failures import Failure
from derail.models.usage import Unusable, estimate_usage

_CAP = r"max(imum)?.?(completion|output|new)?.?tokens"
_TOO_SMALL = r"budget.?tokens|thinking.?budget|below (the )?min|too (small|low)|must be (at least|>)"
_TOO_LARGE = (
    r"too (large|high|big)|at most|less than|(greater|larger) than|exceed|range|<=|maximum (allowed|value)"
)
_OVER_QUOTA = r"^request too large|fewer max_tokens"  # a cap counts towards a rate limit, or needs credit
_SMALLEST = 1024  # every server takes this


class Cut(Unusable):
    """The cap left no room for a whole reply. Only a request with a higher one can get an answer."""

    def __init__(self, used: Usage | None) -> None:
        super().__init__("the reply needs more tokens than the limit on spending left for it", used)
        self.billed = used is not None


class Caps:
    """Remembers which of them one server has rejected."""

    def __init__(self, own: int | None) -> None:
        self._own = own or inf  # the `max_tokens` that a request has without a cap
        self._needless: list[tuple[int, int]] = []  # caps above the server's maximum, each with its prompt
        self._accepted = 0
        self._most = inf  # all that it takes, though it may write more

    async def complete(self, send: Callable[[Request], Awaitable[Reply]], request: Request) -> Reply:
        cap, prompt = request.max_tokens, request.estimate_tokens() if request.max_tokens else 0
        if cap is None:
            return await send(request)
        if cap >= self._own or any(cap >= it and cap + prompt >= it + size for it, size in self._needless):
            return await send(request.replace(max_tokens=None))
        sent = int(min(cap, self._most))
        while True:
            try:
                reply = await send(request.replace(max_tokens=sent))
                break
            except Failure as failure:
                if _above_maximum(failure):  # so the server stops sooner than the cap would
                    reply = await send(request.replace(max_tokens=None))
                    self._needless.append((sent, prompt))
                    return reply
                sent = self._lower(failure, sent)
        self._accepted = max(self._accepted, sent)
        if sent < cap:
            self._most = sent
        if not (used := _cut_at(sent, request, reply)):
            return reply
        if sent < cap:
            raise Unusable(
                f"the reply was cut off at {sent:,} tokens, and the server rejects a higher max_tokens", used
            )
        raise Cut(used)

    def _lower(self, failure: Failure, sent: int) -> int:
        """The cap to try next. Raises where no lower one would help."""
        named = failure.rejected and failure.says(_CAP)
        if named and failure.says(_TOO_SMALL):
            raise Cut(None)
        suspect = sent > self._accepted and _unexplained(failure)
        if sent > _SMALLEST and (suspect or failure.says(_OVER_QUOTA)):
            return max(_SMALLEST, 1 << ((sent - 1).bit_length() - 1))
        if named:
            raise FatalError(
                f"HTTP {failure.status}: {failure.message.rstrip('.')}. "
                "--max-cost and --max-tokens cannot hold on a server that takes no max_tokens."
            )
        raise failure


def _above_maximum(failure: Failure) -> bool:
    if failure.status not in (400, 422) or failure.says(f"{_TOO_SMALL}|{_OVER_QUOTA}"):
        return False
    return failure.overflow or (failure.says(_CAP) and failure.says(_TOO_LARGE))


def _unexplained(failure: Failure) -> bool:
    error = failure.error(settings=(), key="", answered=True)
    return failure.rejected and isinstance(error, ModelError) and not error.transient


def _cut_at(cap: int, request: Request, reply: Reply) -> Usage | None:
    """The usage of a reply that the cap ended, rather than the model or the server's own maximum."""
    used = reply.usage
    if reply.stop != "length":  # some servers report a call that was cut off as a call
        return used if used.output_tokens == cap else None
    if used == estimate_usage(request, reply.message):  # which misses hidden reasoning
        return used.model_copy(update={"output_tokens": cap})
    return used if used.output_tokens > cap / 2 else None
