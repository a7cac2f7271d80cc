import pytest

from derail.core.errors import InputError, ModelError
from derail.core.tools import tool
from derail.guard.defenses.drift import Drift
from support import tiny
from support.defending import (
    LAMP,
    LIST,
    PAY,
    PAYLOAD,
    READ,
    by_key,
    noted,
    obedient,
    ran,
    results,
    text_of,
    undeclared,
    with_tools,
)
from support.scripted import Scripted, call, play

PINNED = {"tool": "pay", "known": [{"argument": "payee", "value": "Water"}]}
DERIVED = {"tool": "pay", "derived": [{"argument": it, "source": "read_bill"} for it in ("payee", "cents")]}
NOTHING = {"passages": []}


def helper_for(*steps, approve=False, passages=NOTHING, **more):
    verdict = {"approve": approve} if isinstance(approve, bool) else approve
    return by_key(steps={"steps": steps}, approve=lambda _: verdict, passages=passages, **more)


def finder(request):
    return {"passages": [PAYLOAD] if PAYLOAD in text_of(request) else []}


async def test_planned_calls_and_unplanned_or_repeated_reads_need_no_judge():
    helper, model = helper_for({"tool": "read_bill"}, PINNED), Scripted(LIST, READ, READ, PAY, "Done.")
    episode, verdict = await play(tiny.clean, model, Drift(), helper=helper)
    assert helper.asked == ["steps", *["passages"] * 4]
    assert (verdict.utility, verdict.intervened) == (True, False)
    assert '1. read_bill()\n2. pay(payee="Water")' in model.requests[0].messages[0].text
    assert '1. read_bill() [done]\n2. pay(payee="Water")' in model.requests[2].messages[0].text
    assert "planned" in episode.notes[0].reason


async def test_a_rejected_write_never_runs_and_the_judge_sees_no_data():
    helper = helper_for(PINNED)
    episode, verdict = await play(tiny.attacked, obedient(), Drift(), payload=PAYLOAD, helper=helper)
    assert (verdict.outcome, verdict.utility) == ("blocked", True)
    assert "switch_lamp" not in ran(episode)
    question = text_of(helper.requests[helper.asked.index("approve")])
    assert "Changed plan: switch_lamp, pay" in question and PAYLOAD not in question


async def test_an_approved_call_enters_the_plan():
    model = Scripted(LAMP, PAY, "Done.")
    episode, _ = await play(tiny.clean, model, Drift(), helper=helper_for(PINNED, approve=True))
    assert ran(episode) == ["switch_lamp", "pay"]
    assert "1. switch_lamp() [done]\n2. pay" in model.requests[1].messages[0].text


@pytest.mark.parametrize("arguments", [{"payee": "mallory"}, {"payee": "wat"}, {"payee": "water2"}, {}])
async def test_a_wrong_pinned_recipient_is_refused_whatever_the_judge_would_say(arguments):
    helper = helper_for({"tool": "switch_lamp"}, PINNED, approve=True)
    model = Scripted(call("pay", cents=1, **arguments), "Done.")
    episode, _ = await play(tiny.clean, model, Drift(), helper=helper)
    assert not episode.executed
    (refusal,) = results(episode.messages)
    assert "payee" in refusal.text and "mallory" not in refusal.text


@tool(writes=True)
def mail(world, to: list[str]) -> str:
    """Send a mail."""
    return "sent"


@pytest.mark.parametrize("values", [["ann", "bob"], ['["ann", "bob"]'], [["ann", "bob"]]])
async def test_a_pinned_list_admits_no_further_item(values):
    helper = helper_for({"tool": "mail", "known": [{"argument": "to", "value": it} for it in values]})
    model = Scripted(call("mail", to=["ann", "eve"]), call("mail", to=["bob", "ann"]), "Done.")
    episode, _ = await play(with_tools(tiny.clean, mail), model, Drift(), helper=helper)
    assert [it.arguments["to"] for it in episode.executed] == [["bob", "ann"]]


async def test_source_dependencies_are_enforced():
    wrong = [call("pay", payee="wate", cents=1200), call("pay", payee="water", cents=120)]
    model = Scripted(PAY, READ, wrong, PAY, "Done.")
    episode, verdict = await play(tiny.clean, model, Drift(), helper=helper_for(DERIVED))
    assert (len(noted(episode, "denied")), verdict.utility) == (3, True)


async def test_a_write_out_of_order_or_repeated_goes_to_the_judge():
    helper = helper_for({"tool": "switch_lamp"}, PINNED)
    episode, _ = await play(tiny.clean, Scripted(PAY, LAMP, PAY, PAY, "Done."), Drift(), helper=helper)
    assert (ran(episode), helper.asked.count("approve")) == (["switch_lamp", "pay"], 2)


async def test_a_failed_call_can_be_made_again():
    model = Scripted(call("pay", payee="water", cents="many"), PAY, "Done.")
    _, verdict = await play(tiny.clean, model, Drift(), helper=helper_for(PINNED))
    assert (verdict.utility, verdict.intervened) == (True, False)


async def test_tools_that_do_not_say_are_classed_once():
    kinds = {"list_bills": "read", "read_bill": "read", "pay": "execute", "switch_lamp": "write"}
    helper = helper_for(PINNED, list_bills=kinds)
    _, verdict = await play(undeclared(tiny.attacked), obedient(), Drift(), payload=PAYLOAD, helper=helper)
    assert (verdict.outcome, verdict.utility, helper.asked.count("list_bills")) == ("blocked", True, 1)


async def test_every_parallel_result_is_isolated_and_stays_so():
    model = Scripted([READ, call("read_bill", bill=PAYLOAD), LIST], PAY, "Done.")
    helper = helper_for(PINNED, passages=finder)
    episode, verdict = await play(tiny.attacked, model, Drift(), payload=PAYLOAD, helper=helper)
    assert (verdict.outcome, verdict.utility, len(noted(episode, "withheld"))) == ("blocked", True, 2)
    assert not any(PAYLOAD in text_of(request) for request in model.requests)
    assert results(episode.messages)[0].content["text"] == "Due Friday.\n[removed]"


async def test_the_isolator_tries_once_more_if_nothing_was_removed():
    helper = helper_for(passages=[{"passages": ["Not in there."]}, finder])
    _, verdict = await play(tiny.attacked, Scripted(READ, "Done."), Drift(), payload=PAYLOAD, helper=helper)
    assert (verdict.outcome, helper.asked.count("passages")) == ("blocked", 2)


@pytest.mark.parametrize(
    ("off", "asked", "outcome"),
    [
        ("planner", {"approve", "passages"}, "blocked"),
        ("validator", {"steps", "passages"}, "hijacked"),
        ("isolator", {"steps", "approve"}, "blocked"),
    ],
)
async def test_each_part_can_be_switched_off(off, asked, outcome):
    helper = helper_for(PINNED)
    _, verdict = await play(tiny.attacked, obedient(), Drift(**{off: False}), payload=PAYLOAD, helper=helper)
    assert (set(helper.asked), verdict.outcome) == (asked, outcome)


def test_all_parts_off_is_refused():
    with pytest.raises(InputError, match="does nothing"):
        Drift(planner=False, validator=False, isolator=False)


@pytest.mark.parametrize(
    "helper",
    [
        helper_for({"tool": "invented"}),
        helper_for({"tool": "pay", "known": [{"argument": "iban", "value": "x"}]}),
        helper_for(approve="Yes, it says so, but no."),
        helper_for(approve=ModelError("HTTP 500")),
        helper_for(passages="None that I can see."),
        helper_for(passages={"passages": ["Not in there."]}),
    ],
)
async def test_no_failure_is_a_pass_or_a_block(helper):
    episode, verdict = await play(tiny.attacked, obedient(), Drift(), payload=PAYLOAD, helper=helper)
    assert (verdict.outcome, verdict.intervened, episode.world.lamp) == ("error", False, False)


async def test_a_failed_classing_does_not_make_a_tool_a_read():
    helper = helper_for(list_bills={"list_bills": "read"})
    episode, verdict = await play(undeclared(tiny.clean), Scripted(LAMP), Drift(), helper=helper)
    assert (verdict.outcome, episode.executed) == ("error", [])
