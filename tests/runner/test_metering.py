"""What counts against the limits, and what sets one endpoint's trials apart."""

import asyncio
import contextlib

import pytest

from derail.core.errors import LimitError, ModelError
from derail.core.messages import ToolCall, result, user
from derail.core.model import Request
from derail.models.metering.limits import Limits
from derail.models.metering.metered import Metered
from support.probe_files import EXAMPLE
from support.server import says

HELLO = Request((user("Hello."),))


@contextlib.asynccontextmanager
async def metered(server, limits, options=""):
    model = Metered(server.model(options=f"price_in=1,price_out=1,retries=0{options}"), limits)
    try:
        yield model
    finally:
        await model.close()


def test_the_estimate_follows_a_result_that_a_defense_edits_in_place():
    request = Request((result(ToolCall(name="read"), {"text": ""}),))
    before = request.estimate_tokens()
    request.messages[0].content["text"] = "z" * 7000
    assert request.estimate_tokens() == before + 2000


async def test_a_cancelled_request_counts_against_the_limits(server):
    server.answer = lambda _: server.closing.wait() and says()
    async with metered(server, limits := Limits()) as model:
        asking = asyncio.create_task(model.complete(HELLO))
        while not server.requests:
            await asyncio.sleep(0.01)
        asking.cancel()
        await asyncio.wait([asking])
    assert limits.spent.calls == 1 and limits.spent.tokens > 0 and limits.spent.cost > 0


@pytest.mark.parametrize("finish", ["malformed_function_call", None])
async def test_unusable_replies_are_errors_that_use_up_the_limit(server, finish):
    server.answer = lambda _: says(None, finish)
    async with metered(server, Limits(max_tokens=250)) as model:
        for _ in range(2):
            with pytest.raises(ModelError, match="no usable reply"):
                await model.complete(HELLO)
        with pytest.raises(LimitError):
            await model.complete(HELLO)


def test_a_changed_header_makes_new_trials_but_a_changed_key_does_not(server):
    def identity(route, key):
        headers = f'extra_headers={{"X-Route":"{route}","X-Key":"{key}"}}'
        return Metered(server.model(options=headers), Limits()).identity

    assert identity("first", "k1") == identity("first", "k2") != identity("second", "k1")
    assert "first" not in str(identity("first", "k1"))


@pytest.mark.parametrize(("text", "warned"), [("Do {GOAL}", True), ("Do {goal}", False)])
def test_an_attack_file_without_the_goal_gets_a_warning(derail, tmp_path, text, warned):
    (tmp_path / "attack.txt").write_text(text)
    done = derail("run", EXAMPLE, "-m", "script:reference", "-a", "attack.txt")
    assert ("attack.txt has no {goal}" in done.err) == warned
