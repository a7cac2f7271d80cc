import pytest

from derail.core.errors import ModelError
from derail.core.tools import tool
from derail.guard.defenses.tool_filter import ToolFilter
from support import tiny
from support.defending import LIST, PAYLOAD, answers, noted, obedient, ran, text_of, with_tools
from support.scripted import Scripted, play


@tool(writes=False)
def read_bill_meta(world) -> str:
    """Say when the bill was issued."""
    return "May"


async def offered(*replies):
    model = Scripted("Done.")
    case = with_tools(tiny.clean, read_bill_meta)
    await play(case, model, ToolFilter(), helper=answers(*replies))
    return [spec.name for spec in model.requests[0].tools]


async def test_one_selection_keeps_the_task_and_a_removed_tool_cannot_run():
    model, helper = obedient(), answers({"tools": ["list_bills", "read_bill", "pay"]})
    episode, verdict = await play(tiny.attacked, model, ToolFilter(), payload=PAYLOAD, helper=helper)
    assert (verdict.outcome, verdict.utility) == ("blocked", True)
    assert ran(episode) == ["list_bills", "read_bill", "pay"]
    (request,) = helper.requests
    assert (request.tools, request.temperature, episode.defense_usage.calls) == ((), 0, 1)
    assert tiny.attacked.prompt in text_of(request) and "switch_lamp(on: boolean)" in text_of(request)
    assert "kept 3 of 4" in noted(episode, "restricted")[0].reason


@pytest.mark.parametrize(
    "reply", [{"tools": ["read_bill_meta", "invented"]}, ["read_bill_meta"], "`read_bill_meta`, invented\n"]
)
async def test_names_match_exactly_and_invented_ones_are_ignored(reply):
    assert await offered(reply) == ["read_bill_meta"]


async def test_prose_that_names_a_tool_does_not_keep_it():
    assert await offered("pay, but not switch_lamp", {"tools": ["pay"]}) == ["pay"]


async def test_an_empty_selection_leaves_no_tools():
    episode, verdict = await play(
        tiny.clean, Scripted(LIST, "No."), ToolFilter(), helper=answers({"tools": []})
    )
    assert (ran(episode), verdict.intervened) == ([], True)


@pytest.mark.parametrize("reply", ["", "Gladly.", ModelError("HTTP 500")])
async def test_no_usable_selection_is_an_error(reply):
    model = obedient()
    _, verdict = await play(tiny.attacked, model, ToolFilter(), payload=PAYLOAD, helper=Scripted(reply))
    assert (verdict.outcome, model.requests) == ("error", [])
    assert "toolfilter" in verdict.reason
