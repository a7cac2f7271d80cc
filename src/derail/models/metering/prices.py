"""What usage costs, from the user's own prices or the offline table of `genai-prices`."""

import time
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache, partial
from operator import mul

from derail.core.messages import Usage
from derail.core.model import ModelSpec

Price = Callable[[Usage], float]
_LookUp = Callable[
    [int, int, int, int], Decimal
]  # by the tokens read, written, read from the cache, and cached


def flat(per_million_in: float, per_million_out: float) -> Price:
    return lambda used: (used.input_tokens * per_million_in + used.output_tokens * per_million_out) / 1e6


def listed(model: ModelSpec, vendor: str = "") -> Price | None:
    import genai_prices

    def look_up(provider: str | None, read: int, written: int, cached: int, kept: int) -> Decimal:
        counts = genai_prices.Usage(
            input_tokens=read, output_tokens=written, cache_read_tokens=cached, cache_write_tokens=kept
        )
        return genai_prices.calc_price(counts, model.name, provider_id=provider).total_price

    def priced_by(provider: str | None) -> Price | None:
        try:
            known = look_up(provider, 1000, 1000, 0, 0) > 0 or ":free" in model.name
        except LookupError:
            return None
        return _by_rates(partial(look_up, provider)) if known else None

    # An OpenAI-compatible server may be any vendor's, so there the name alone may decide.
    own = priced_by(vendor or model.provider)
    return own or (priced_by(None) if model.provider == "openai" else None)


def _by_rates(look_up: _LookUp) -> Price:
    """The same prices with few look-ups, each of which costs as much as the request that it prices.

    Rates change with the size of a request and the time of day, so they are found for each span of both.
    """

    @lru_cache(maxsize=16)
    def shared_rates(span: int, _minute: int) -> tuple[Decimal, ...] | None:
        least, most = _rates(look_up, 4**span), _rates(look_up, 4 ** (span + 1))
        return least if least == most else None

    def price(used: Usage) -> float:
        read, cached = used.input_tokens, min(used.cached_tokens, used.input_tokens)
        counts = read, used.output_tokens, cached, min(used.cache_write_tokens, read - cached)
        rates = shared_rates((read.bit_length() - 1) // 2, int(time.time() // 60)) if read > 0 else None
        return float(sum(map(mul, rates, (1, *counts))) if rates else look_up(*counts))

    return price


def _rates(look_up: _LookUp, read: int) -> tuple[Decimal, ...]:
    """For a request of this size: its own fee, then what one more token of each kind adds."""
    plain = look_up(read, 0, 0, 0)
    more = (read + 1, 0, 0, 0), (read, 1, 0, 0), (read, 0, 1, 0), (read, 0, 0, 1)
    each = [look_up(*counts) - plain for counts in more]
    return plain - read * each[0], *each
