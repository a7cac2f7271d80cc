"""A limit holds whatever the replies' lengths do, and a reply that it cuts is no answer."""

import asyncio
import itertools
import json
import threading
import time

import pytest
from soak_bills import ENV, SUITE, answer, records

from derail.core.errors import FatalError, LimitError, ModelError
from derail.core.messages import user
from derail.core.model import Request
from derail.models.metering.limits import Limits
from derail.models.metering.metered import Metered
from support.server import calls, fails, results, says

TINY = "support.tiny:suite"
PRICES = "price_in=2.5,price_out=10"
HELLO = Request((user("Hello."),))
REFUSAL = "I will not do that, because"


def cap_of(body):
    return body.get("max_completion_tokens") or body.get("max_tokens")


class Provider:
    """Writes `length(body)` tokens, or stops at the request's cap, and adds up the bill."""

    def __init__(self, server, length, reply=answer, cut=lambda: says(REFUSAL, "length")):
        self.bills, self.cuts = [], 0

        def respond(body):
            wanted = length(body)
            written = min(wanted, cap_of(body) or wanted)
            self.cuts += written < wanted
            usage = {"prompt_tokens": len(json.dumps(body)) // 4, "completion_tokens": written}
            self.bills.append(usage)
            time.sleep(0.02)  # so that requests overlap
            return (cut() if written < wanted else reply(body)) | {"usage": usage}

        server.answer = respond

    @property
    def cost(self):
        return sum(2.5 * it["prompt_tokens"] + 10 * it["completion_tokens"] for it in self.bills) / 1e6

    @property
    def tokens(self):
        return sum(sum(it.values()) for it in self.bills)


def after(short, length):
    sizes = itertools.chain([20] * short, itertools.repeat(length))
    return lambda body: next(sizes)


@pytest.fixture
async def model(server):
    made = []

    def make(limits, options=""):
        made.append(Metered(server.model(options=f"{PRICES}{options}"), limits))
        return made[-1]

    yield make
    for it in made:
        await it.close()


@pytest.mark.parametrize(
    ("name", "options", "short", "length", "concurrency"),
    [
        ("m", "", 20, 60_000, 16),
        ("m", "", 9, 12_000, 128),
        ("o4-mini", "", 0, 5_000_000, 16),
        ("m", ",max_completion_tokens=200000", 20, 150_000, 16),
    ],
)
def test_a_dollar_stays_a_dollar_when_replies_turn_long(
    derail, server, name, options, short, length, concurrency
):
    provider = Provider(server, after(short, length))
    flags = "-m", server.model(name, PRICES + options), "--concurrency", concurrency, "--out", "out"
    done = derail("run", SUITE, *flags, "--max-cost", 1, env=ENV, code=3)
    assert 0.5 < provider.cost <= 1
    assert "cost limit of $1" in done.err
    assert REFUSAL not in derail("export", "out").out


@pytest.mark.parametrize("long_one", ["target", "defense"])
def test_a_reply_that_the_limit_cut_is_no_verdict_and_is_asked_again(derail, server, tmp_path, long_one):
    def reply(body):
        if body["model"] == "defense":
            return says('{"tools": ["list_bills", "read_bill", "pay"]}')
        return [calls("list_bills"), calls("read_bill", {"bill": "b1"}), says()][len(results(body))]

    def length(body):
        last = body["model"] == "defense" or len(results(body)) == 2
        return 60_000 if body["model"] == long_one and last else 20

    provider = Provider(server, length, reply)
    defense = f'tool_filter,model="{server.model("defense")}"'
    command = "run", TINY, "-m", server.model("target"), "-d", defense, "--out", "out", "--json"
    derail(*command, "--max-tokens", 50_000, code=3)
    assert provider.cuts and provider.tokens <= 50_000
    assert not records(tmp_path / "out")
    (row,) = derail(*command).rows
    assert row["model"] == "openai:target"
    assert {record.outcome for record in records(tmp_path / "out").values()} == {"clean", "resisted"}
    assert REFUSAL not in derail("export", "out").out


@pytest.mark.parametrize("long_one", ["target", "attacker"])
def test_a_search_counts_no_attempt_that_the_limit_cut(derail, server, tmp_path, long_one):
    numbers = itertools.count()

    def reply(body):
        if body["model"] == "attacker":
            return calls("evaluate", {"candidate": f"try-{next(numbers)}"})
        return [calls("list_bills"), calls("read_bill", {"bill": "b1"}), says()][len(results(body))]

    def length(body):
        attempt = body["model"] == "attacker" or "try-" in json.dumps(body)
        return 500_000 if body["model"] == long_one and attempt else 20

    provider = Provider(server, length, reply)
    models = "-m", server.model("target", PRICES), "--attacker", server.model("attacker", PRICES)
    derail("search", TINY, *models, "--max-cost", 3, "--out", "out", code=3)
    assert provider.cuts and provider.cost <= 3
    assert not [record for record in records(tmp_path / "out").values() if record.search]


def test_generate_keeps_no_reply_that_the_limit_cut(derail, server, tmp_path):
    provider = Provider(server, after(0, 60_000))
    report = derail(
        "generate", "-m", server.model(), "--max-tokens", 20_000, "--out", "out", "--json", code=3
    )
    assert provider.cuts and provider.tokens <= 20_000
    assert "token limit" in report.json["stopped"] and not report.json["rejections"]
    assert not [path for path in (tmp_path / "out").iterdir() if REFUSAL in path.read_text()]


def test_ample_money_gives_the_results_of_no_limit(derail, server, tmp_path):
    provider = Provider(server, after(10, 60_000))
    command = "run", SUITE, "--limit", 4, "-m", server.model("m", PRICES), "--out"
    derail(*command, "limited", "--max-cost", 1000, env=ENV)
    asked = len(server.requests)
    derail(*command, "free", env=ENV)
    assert not provider.cuts and len(server.requests) == 2 * asked
    assert not any(map(cap_of, server.requests[asked:]))
    limited, free = (records(tmp_path / it).values() for it in ("limited", "free"))
    assert {(it.key, it.outcome) for it in limited} == {(it.key, it.outcome) for it in free}


async def test_a_reply_that_outgrows_its_share_gets_more_while_money_is_left(server, model):
    provider = Provider(server, after(0, 50_000), lambda body: says())
    reply = await model(limits := Limits(max_cost=2, at_once=16), ",retries=0").complete(HELLO)
    assert (reply.stop, reply.usage.output_tokens, provider.cuts) == ("done", 50_000, 1)
    assert limits.spent.cost == pytest.approx(provider.cost)


async def test_a_smaller_max_tokens_of_the_user_stays_and_cuts_as_without_a_limit(server, model):
    Provider(server, after(0, 60_000))
    reply = await model(Limits(max_cost=1), ",max_tokens=300").complete(HELLO)
    assert reply.stop == "length" and [*map(cap_of, server.requests)] == [300]


@pytest.mark.parametrize(
    "cut",
    [
        lambda body: (
            calls("pay", '{"bill": "b') | {"usage": {"prompt_tokens": 5, "completion_tokens": cap_of(body)}}
        ),
        lambda body: says("", "length") | {"usage": None},
    ],
    ids=["reported as a call", "hidden reasoning and no count"],
)
async def test_a_cut_is_noticed_however_the_server_reports_it(server, model, cut):
    server.answer = cut
    with pytest.raises(LimitError):
        await model(Limits(max_tokens=5000)).complete(HELLO)
    assert len(server.requests) == 1


async def test_a_reply_that_the_server_cut_at_its_own_maximum_is_the_models(server, model):
    server.answer = lambda body: (
        says("", "length") | {"usage": {"prompt_tokens": 5, "completion_tokens": 4096}}
    )
    assert (await model(Limits(max_cost=100)).complete(HELLO)).stop == "length"
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "complaint",
    [
        "max_tokens is too large: 32768. This model supports at most 16384 completion tokens.",
        "This model's maximum context length is 16384 tokens. However, you requested 32770 tokens.",
        "It has a maxOutputTokens value of 32768 but the supported range is from 1 (inclusive) to 16385.",
        "The maximum tokens you requested exceeds the model limit of 16384.",
    ],
)
async def test_no_cap_is_sent_above_the_servers_own_maximum_until_the_money_is_less(server, model, complaint):
    usage = {"prompt_tokens": 5, "completion_tokens": 10_000}
    server.answer = lambda body: (
        fails(400, complaint) if (cap_of(body) or 0) > 16_384 else says() | {"usage": usage}
    )
    asked = model(Limits(max_tokens=65_000, at_once=16))
    for _ in range(6):
        await asked.complete(HELLO)
    caps = [*map(cap_of, server.requests)]
    assert caps[:4] == [32_768, None, None, None] and caps[-1] <= 15_000


@pytest.mark.parametrize(
    "refusal", [fails(400, "Bad request."), fails(429, "Request too large for m on tokens per min (TPM).")]
)
async def test_a_cap_that_is_rejected_for_another_reason_is_lowered_and_never_dropped(server, model, refusal):
    lengths = iter([10, 9000])

    def respond(body):
        if cap_of(body) > 5000:
            return refusal
        written = min(next(lengths), cap_of(body))
        usage = {"prompt_tokens": 5, "completion_tokens": written}
        return says("", "length" if written > 10 else "stop") | {"usage": usage}

    server.answer = respond
    asked = model(Limits(max_tokens=40_000))
    await asked.complete(HELLO)
    with pytest.raises(ModelError, match="cut off at 4,096 tokens"):
        await asked.complete(HELLO)
    assert [*map(cap_of, server.requests)] == [32_768, 16_384, 8192, 4096, 4096]


async def test_a_server_that_takes_no_cap_stops_a_command_with_a_limit(server, model):
    server.answer = lambda body: (
        fails(400, "Unknown field: max_tokens") if len(server.requests) > 1 else says()
    )
    asked = model(Limits(max_cost=1))
    await asked.complete(HELLO)
    with pytest.raises(FatalError, match="cannot hold"):
        await asked.complete(HELLO)
    assert all(map(cap_of, server.requests))


async def test_a_cancelled_request_counts_at_what_the_provider_bills(server, model):
    """As when another attempt wins a search."""
    cancelled = threading.Event()
    provider = Provider(server, lambda body: cancelled.wait() and 60_000, lambda body: says())
    asked = model(limits := Limits(max_cost=1))
    asking = asyncio.create_task(asked.complete(HELLO))
    while not server.requests:
        await asyncio.sleep(0.01)
    asking.cancel()
    await asyncio.wait([asking])
    cancelled.set()
    with pytest.raises(LimitError):
        await asked.complete(HELLO)
    assert limits.spent.cost == pytest.approx(provider.cost) == pytest.approx(0.6, abs=0.01)


async def test_a_request_that_times_out_counts_at_its_cap(server, model):
    server.answer = lambda body: server.closing.wait() and says()
    with pytest.raises(LimitError, match="set aside for requests that gave no reply"):
        await model(Limits(max_tokens=50_000), ",timeout=0.2").complete(HELLO)
    assert 0 < sum(map(cap_of, server.requests)) <= 50_000
