import asyncio
import time

import pytest

from derail.bench.run.engine import each
from derail.core.errors import LimitError
from derail.core.messages import Usage
from derail.models.metering.limits import Endpoint, Limits, Quote

CALL = Usage(calls=1, input_tokens=90, output_tokens=10, cost=0.01)
QUOTE = Quote(90, 90)


async def admitted_now(limits, endpoint, wanted):
    tasks = [asyncio.create_task(limits.admit(endpoint, QUOTE)) for _ in range(wanted)]
    done, waiting = await asyncio.wait(tasks, timeout=0.1)
    for task in waiting:
        task.cancel()
    await asyncio.gather(*waiting, return_exceptions=True)
    return [task.result() for task in done]


@pytest.mark.parametrize("limit", [{"max_tokens": 1050}, {"max_cost": 0.105}])
async def test_a_budget_holds_under_concurrency_even_if_the_estimate_is_low(limit):
    limits = Limits(**limit)

    async def work(_):
        ticket = await limits.admit(Endpoint("e"), Quote(1, 1))
        await asyncio.sleep(0.001)
        limits.settle(ticket, CALL)

    with pytest.raises(LimitError):
        await each(range(100), work, 64)
    assert limits.spent.calls == 10


async def test_a_burst_of_throttling_halves_the_concurrency_once():
    limits, endpoint = Limits(), Endpoint("e")
    limits.settle(await limits.admit(endpoint, QUOTE), CALL)
    for ticket in await admitted_now(limits, endpoint, 16):
        limits.settle(ticket, None, pause=0)
    assert len(await admitted_now(limits, endpoint, 16)) == 8


@pytest.mark.parametrize("pace", [{"rpm": 1200}, {"tpm": 120_000}])
async def test_requests_are_paced(pace):
    limits, start = Limits(), time.monotonic()
    for _ in range(5):
        limits.settle(await limits.admit(Endpoint("e", **pace), QUOTE), CALL)
    assert time.monotonic() - start >= 0.199


async def test_a_limit_that_is_named_after_the_first_replies_holds_for_all():
    limits, unlimited = Limits(), Endpoint("e")
    limits.settle(await limits.admit(unlimited, QUOTE), CALL)
    assert len(await admitted_now(limits, Endpoint("e", concurrency=3), 2)) == 2
    assert len(await admitted_now(limits, unlimited, 8)) == 1
