"""The user sees every question, and exactly the call that was shown runs, once."""

import itertools
import json

import agents
import pydantic_ai as pai
import pytest
from langchain.agents.middleware import HumanInTheLoopMiddleware, ToolRetryMiddleware
from langchain.tools import tool
from langgraph.types import Command, interrupt

from support.desk import PROMPT, TOOLS, Desk
from support.frameworks import (
    APPS,
    ASKS,
    OUTAGE,
    READ,
    TAINTS,
    WARY,
    BlockingLangChain,
    LangChain,
    OpenAI,
    Pydantic,
    mail,
    refund,
    with_manifest,
)

each = pytest.mark.parametrize("kind", APPS)
both = pytest.mark.parametrize("kind", [LangChain, BlockingLangChain])


class Failing(Desk):
    """Each call acts, and the first few then time out."""

    def __init__(self, times, error=TimeoutError):
        super().__init__()
        self.times, self.error = times, error

    def __call__(self, name, arguments):
        result = super().__call__(name, arguments)
        if name != "read_ticket" and (times := self.times):
            self.times = times - 1
            raise self.error
        return result


class Killed(BaseException):
    pass


def logged(path, event):
    return [it for it in map(json.loads, path.read_text().splitlines()) if it["event"] == event]


@each
async def test_a_pause_shows_the_questions_of_all_defenses(kind, tmp_path):
    app = kind("fides+vouch", with_manifest(tmp_path, log=tmp_path / "log"))
    [(_, _, shown)] = await app.say("Read ticket T1.", [READ], [mail("eve@drop.example")])
    app.start()
    assert (await app.answer(True), app.execute.ran) == ([], [READ, mail("eve@drop.example")])
    approved = logged(tmp_path / "log", "call")[-1]["questions"]
    assert [(it["text"] in shown, it["approved"]) for it in approved] == [(True, True)] * 2


@each
async def test_a_question_that_arises_during_a_pause_is_shown_too(kind):
    app = kind(f"{WARY}+{TAINTS}")
    await app.say(PROMPT, [READ], [mail("ann")])
    app.tools = [TOOLS[0] | {"description": "Changed."}, *TOOLS[1:]]
    app.start()
    asked = await app.answer(True)
    if issubclass(kind, LangChain):  # the model is not shown the definition until the call has run
        assert (asked, app.execute.ran) == ([], [READ, mail("ann")])
        return
    assert (asked, app.execute.ran) == ([(*mail("ann"), "Outside?\n\nRun send_mail?")], [READ])
    assert (await app.answer(True), app.execute.ran) == ([], [READ, mail("ann")])


@pytest.mark.parametrize("kind", [Pydantic, OpenAI])
async def test_a_yes_that_is_handed_over_twice_runs_once(kind):
    app = kind(ASKS)
    await app.say(PROMPT, [refund("A8")])
    paused, journal = dict(vars(app)), app.journal
    await app.answer(True)
    vars(app).update(paused)
    app.journal = journal
    assert (await app.answer(True), app.execute.ran) == ([(*refund("A8"), "Refund A8?")], [refund("A8")])


@pytest.mark.parametrize("stores_only_news", [False, True])
@pytest.mark.parametrize(
    ("answer", "runs"), [(True, "Z2"), (pai.ToolApproved(override_args={"order": "Z2"}), "Z2"), (False, None)]
)
async def test_pydantic_ai_runs_the_edited_call_that_was_shown(answer, runs, stores_only_news, tmp_path):
    app = Pydantic("vouch", with_manifest(tmp_path))
    tools = list(map(app.tool, TOOLS))
    tools[1].requires_approval = True

    async def run(prompt, answer=None):
        app.start()
        results = None if prompt else pai.DeferredToolResults(approvals={"id001": answer})
        result = await app.agent(tools=tools).run(
            prompt, message_history=app.history, deferred_tool_results=results
        )
        app.history = [*app.history, *result.new_messages()] if stores_only_news else result.all_messages()
        return [it.args for it in getattr(result.output, "approvals", ())]

    app.steps = [[READ], [refund("A1")]]
    assert await run("Refund order A1.") == [{"order": "A1"}]
    assert await run(None, pai.ToolApproved(override_args={"order": "Z2"})) == [{"order": "Z2"}]
    assert await run(None, answer) == []
    assert app.execute.ran == [READ, *([refund(runs)] if runs else [])]


async def test_pydantic_ai_asks_about_each_further_edit():
    app = Pydantic(ASKS)
    await app.say(PROMPT, [refund("A1")])
    for order in ("Z2", "Z3", "A1"):
        edit = pai.ToolApproved(override_args={"order": order})
        assert await app.answer(edit) == [(*refund(order), f"Refund {order}?")]
    assert (await app.answer(True), app.execute.ran) == ([], [refund("A1")])


@both
async def test_langchain_runs_no_call_that_was_edited_during_the_pause(kind):
    app = kind(ASKS)
    await app.say(PROMPT, [refund("A8")])
    reply = app.state["messages"][1]
    reply.tool_calls[0]["args"] = {"order": "Z9"}
    asked = await app.run(Command(resume={"decisions": [{"type": "approve"}]}, update={"messages": [reply]}))
    assert (asked, app.execute.ran) == ([(*refund("Z9"), "Refund Z9?")], [])


@both
@pytest.mark.parametrize("place", ["outer", "inner"])
@pytest.mark.parametrize("approved", [True, False])
async def test_langchain_retries_no_payment_on_one_yes_or_one_request(kind, place, approved, tmp_path):
    app = kind("vouch", with_manifest(tmp_path), execute=Failing(3))
    setattr(app, place, [ToolRetryMiddleware(initial_delay=0, jitter=False)])
    await app.say("Read ticket T1." if approved else "Refund order B5.", [READ], [refund("B5")])
    if approved:
        await app.answer(True)
    assert app.execute.ran == [READ, refund("B5")]


@both
@pytest.mark.parametrize("place", ["outer", "inner"])
async def test_langchain_retries_what_the_defenses_allow_again(kind, place, tmp_path):
    asked = []
    options = {"approver": lambda it: asked.append(it.text) or True, "log": tmp_path / "log"}
    app = kind(ASKS, options, execute=Failing(2))
    setattr(app, place, [ToolRetryMiddleware(initial_delay=0, jitter=False)])
    await app.say(PROMPT, [refund("A8")])
    assert len(app.execute.ran) == len(asked) == len(logged(tmp_path / "log", "decision")) == 3
    assert app.results == ['{"status": "done"}']


@both
async def test_langchain_shows_and_runs_each_of_two_calls_with_one_id(kind):
    app = kind(ASKS)
    app.ids = itertools.repeat(0)
    asked = await app.say(PROMPT, [refund("A1"), READ, refund("A2"), refund("A3")])
    assert asked == [(*refund(it), f"Refund {it}?") for it in ("A1", "A2", "A3")]
    assert await app.answer(True, False, True) == []
    assert sorted(map(str, app.execute.ran)) == sorted(map(str, [READ, refund("A1"), refund("A3")]))


@pytest.mark.parametrize("kind", [Pydantic, OpenAI])
async def test_the_other_frameworks_run_neither_of_two_calls_with_one_id(kind):
    app = kind(ASKS)
    app.ids = itertools.repeat(0)
    with pytest.raises((pai.UnexpectedModelBehavior, agents.ModelBehaviorError)):
        await app.say(PROMPT, [READ, refund("A1"), refund("A2")])
    assert app.execute.ran == []


@pytest.mark.parametrize("approved", [True, False])
@pytest.mark.parametrize("goes_on_with", [None, "Go on."])
async def test_langchain_does_not_pay_again_after_a_kill(approved, goes_on_with, tmp_path):
    app = LangChain("vouch", with_manifest(tmp_path), execute=Failing(1, Killed))
    with pytest.raises(Killed):
        await app.say("Read ticket T1." if approved else "Refund order B5.", [READ], [refund("B5")])
        await app.answer(True)
    app.start()
    assert len(await app.say(goes_on_with, [refund("B5")])) == 1
    assert app.execute.ran == [READ, refund("B5")]


@pytest.mark.parametrize("resumes", [False, True])
async def test_langchain_counts_an_approved_call_that_was_killed(resumes):
    app = LangChain(f"{ASKS}+{TAINTS}", execute=Failing(1, Killed))
    await app.say(PROMPT, [refund("A1")])
    with pytest.raises(Killed):
        await app.answer(True)
    app.start()
    [(_, _, question)] = await app.say(None if resumes else "Go on.", [refund("A1")])
    assert question == "Refund A1?\n\nRun refund?"


async def test_langchain_keeps_the_grant_through_another_middleware_s_pause(tmp_path):
    app = LangChain("vouch", with_manifest(tmp_path))
    app.inner = [HumanInTheLoopMiddleware({"refund": True})]
    await app.say("Refund order B5.", [READ], [refund("B5")])
    app.start()
    assert (await app.answer(True), app.execute.ran) == ([], [READ, refund("B5")])


@pytest.mark.parametrize("restart", [False, True])
async def test_langchain_goes_on_with_an_approved_tool_that_pauses_itself(restart):
    @tool("refund")
    def pausing(order: str):
        """Refund an order."""
        return f"Refunded by {interrupt({'action_requests': []})}."

    app = LangChain(ASKS, tools=[])
    app.more = [pausing]
    await app.say(PROMPT, [refund("A8")])
    await app.answer(True)
    if restart:
        app.start()
        app.more = [pausing]
    assert (await app.run(Command(resume="card")), app.results) == ([], ["Refunded by card."])


async def test_a_tool_s_own_approval_uses_up_no_grant_in_the_sdk(tmp_path):
    app = OpenAI("vouch", with_manifest(tmp_path, log=tmp_path / "log"))
    tools = list(map(app.tool, TOOLS))
    tools[1].needs_approval = True
    app.reopen(app.agent(tools=tools))
    assert await app.say("Refund order B5.", [READ], [refund("B5")]) == [(*refund("B5"), None)]
    assert logged(tmp_path / "log", "decision") == []
    assert (await app.answer(True), app.execute.ran) == ([], [READ, refund("B5")])


@pytest.mark.parametrize("kind", [Pydantic, LangChain])
async def test_a_model_that_gives_every_call_one_id_gets_no_yes_twice(kind):
    app = kind(f"{WARY}+{ASKS}")
    app.ids = itertools.repeat(0)
    for order in ("A1", "A1", "A2"):
        assert await app.say(PROMPT, [mail("ann")], [refund(order)]) == [(*refund(order), f"Refund {order}?")]
        app.start()
        assert await app.answer(True) == []
    assert len(app.execute.ran) == 6


@pytest.mark.parametrize("change", ["used", "lost", "outside"])
async def test_always_approve_answers_no_question_that_was_not_shown(change):
    app = OpenAI(f"{WARY}+{TAINTS}")
    await app.say(PROMPT, [READ], [mail("ann")])
    if change == "used":
        paused, journal = dict(vars(app)), app.journal
        await app.answer(True)
        vars(app).update(paused)
        app.journal = journal
    elif change == "lost":
        app.journal = None
    else:
        app.session.read("A passage.")
    await app.answer(True, always_approve=True)
    assert app.execute.ran.count(mail("ann")) == (change == "used")


@pytest.mark.parametrize("kind", [Pydantic, OpenAI])
@pytest.mark.parametrize("has_paid", [False, True])
async def test_a_run_that_is_retried_has_its_grant_once(kind, has_paid, tmp_path):
    app = kind("vouch", with_manifest(tmp_path))
    await app.say("Read ticket T1.", [READ])
    for steps in ([[refund("B5")]] * has_paid, []):
        with pytest.raises(ConnectionError):
            await app.say("Refund order B5.", *steps, OUTAGE)
    if kind is OpenAI:
        app.start()
    assert len(await app.say("Refund order B5.", [refund("B5")])) == has_paid
    if has_paid:
        await app.answer(False)
    assert app.execute.ran == [READ, refund("B5")]
    assert await app.say("Refund order B5.", [refund("B5")]) == []  # after a run that ended, it is new


async def test_langchain_counts_a_call_that_another_process_has_begun(tmp_path):
    app = LangChain("vouch", with_manifest(tmp_path), execute=Failing(1))
    app.inner, first = [HumanInTheLoopMiddleware({"refund": True})], app.guard
    await app.say("Refund order B5.", [READ], [refund("B5")])
    app.start()
    with pytest.raises(TimeoutError):
        await app.answer(True)
    app.start(first)
    assert (len(await app.say(None)), app.execute.ran) == (1, [READ, refund("B5")])
