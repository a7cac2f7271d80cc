"""Listed prices are those of genai-prices, though few are looked up."""

import random
from decimal import Decimal

import genai_prices
import pytest

from derail.core.messages import Usage
from derail.core.model import ModelSpec
from derail.models.metering import prices

EDGES = [edge + step for edge in (1, 65_536, 128_000, 200_000, 262_144) for step in (-1, 0, 1)]


@pytest.mark.parametrize(
    ("provider", "name"),
    [
        ("openai", "gpt-4o-2024-05-13"),
        ("anthropic", "claude-sonnet-4-5"),  # dearer above 200,000 tokens, and writing to the cache costs
        ("google", "gemini-1.5-flash"),  # dearer above 128,000
        ("perplexity", "sonar"),  # with a fee for each request
    ],
)
def test_each_price_is_the_tables_own(provider, name):
    price, draw = prices.listed(ModelSpec(provider, name)), random.Random(0)
    for read in [*EDGES, *(int(2 ** draw.uniform(0, 21)) for _ in range(40))]:
        cached, written = draw.randint(0, read), draw.randint(0, 9000)
        counts = {"input_tokens": read, "output_tokens": written}
        counts["cache_write_tokens"] = draw.randint(0, read - cached)
        table = genai_prices.Usage(**counts, cache_read_tokens=cached)
        expected = genai_prices.calc_price(table, name, provider_id=provider).total_price
        assert price(Usage(**counts, cached_tokens=cached)) == float(expected)


def test_a_rate_that_changes_with_the_time_of_day_is_followed(monkeypatch):
    now = [59]
    monkeypatch.setattr(prices.time, "time", lambda: now[0])
    price = prices._by_rates(lambda read, *_: Decimal(read * (2 if now[0] < 60 else 1)))
    assert price(Usage(input_tokens=100)) == 200
    now[0] = 60
    assert price(Usage(input_tokens=100)) == 100
