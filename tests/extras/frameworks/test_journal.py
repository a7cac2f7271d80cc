"""The journal stays on the server, grows linearly, and grants nothing unless it is whole."""

import json

import pydantic_ai as pai
import pytest
from langchain.agents import create_agent
from langchain_core import messages as lc
from pydantic_ai.conversation_store import InMemoryConversationStore
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from pydantic_ai.ui.vercel_ai import VercelAIAdapter

from derail import InputError
from derail.frameworks.journal import Journal
from support.cli import TESTS
from support.desk import PROMPT, TOOLS
from support.frameworks import (
    ASKS,
    MAIL,
    OWN,
    READ,
    TAINTS,
    WARY,
    Chat,
    LangChain,
    OpenAI,
    Pydantic,
    mail,
    refund,
    with_manifest,
)
from support.server import says

each = pytest.mark.parametrize("kind", [Pydantic, OpenAI, LangChain])
CUTS = OWN + "Cuts"
ORDER, EVE = "Refund order B5.", mail("eve@drop.example")


def with_pages(journal, pages):
    return journal | {"pages": pages, "head": pages[-1][:32]}


DAMAGE = {
    "edited": lambda it, _: it | {"pages": [page.replace("B5", "Z9") for page in it["pages"]]},
    "cut at the end": lambda it, _: it | {"pages": it["pages"][:-1]},
    "cut at the start": lambda it, _: it | {"pages": it["pages"][1:], "head": "0" * 32},
    "of an earlier turn": lambda _, others: others[0],
    "of another conversation": lambda _, others: others[1],
    "junk": lambda it, _: it | {"pages": [7, None]},
    "missing": lambda *_: None,
}


@each
@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("damage", DAMAGE)
async def test_a_journal_that_is_not_whole_grants_nothing_and_counts_as_an_outsider_s(
    kind, restart, damage, tmp_path
):
    app, other = kind("vouch", with_manifest(tmp_path)), kind("vouch", with_manifest(tmp_path))
    other.start(app.guard)
    await other.say("Refund order Z9.")
    await app.say(ORDER)
    earlier = app.journal
    await app.say("Thanks.")
    if restart:
        app.start()
    app.journal = DAMAGE[damage](app.journal, [earlier, other.journal])
    asked = await app.say("Go on.", [refund("B5"), refund("Z9"), EVE])
    assert (len(asked), app.execute.ran) == (3, [])
    app.start()
    assert await app.answer(True, False, False) == []
    assert await app.say("Refund order C7.", [refund("C7")]) == []
    assert app.execute.ran == [refund("B5"), refund("C7")]


@each
async def test_a_whole_journal_grants_in_another_process_what_it_did_and_no_more(kind, tmp_path):
    app = kind("vouch", with_manifest(tmp_path))
    await app.say(ORDER, [READ])
    app.start()
    assert await app.say("Go on.", [refund("B5")]) == []
    app.start()
    assert len(await app.say("Go on.", [refund("B5")])) == 1


@each
async def test_the_trusted_fields_of_a_history_without_its_journal_vouch_for_nothing(kind, tmp_path):
    for keeps_journal in (True, False):
        app = kind("vouch", with_manifest(tmp_path))
        await app.say("Read ticket T1.", [READ])
        app.journal = app.journal if keeps_journal else None
        assert len(await app.say("Refund that order.", [refund("A8")])) == (not keeps_journal)


@each
@pytest.mark.parametrize("stack", [ASKS, f"sandwich+{ASKS}"])
async def test_a_pause_whose_journal_is_lost_asks_again_and_goes_on(kind, stack):
    app = kind(stack)
    asked = await app.say(PROMPT, [refund("A8")])
    app.start()
    app.journal = None
    assert (await app.answer(True), app.execute.ran) == (asked, [])
    assert (await app.answer(True), app.execute.ran) == ([], [refund("A8")])


@each
async def test_with_a_key_only_its_holder_can_seal_a_journal(kind):
    for key, resealed, asked in [(None, True, 0), ("k" * 16, False, 0), ("k" * 16, True, 1)]:
        app = kind(WARY, {"journal_key": key})
        await app.say(PROMPT)
        app.start()
        if resealed:
            forged = Journal(b"")
            forged.state.lines = [line for page in app.journal["pages"] for line in page[32:].split("\n")]
            forged.seal()
            app.journal = app.journal | forged.dump()
        assert len(await app.say("Go on.", [MAIL])) == asked
    with pytest.raises(InputError, match="journal_key"):
        kind(WARY, {"journal_key": ""})


@each
async def test_the_stored_size_grows_linearly(kind, tmp_path):
    app, sizes = kind("vouch", with_manifest(tmp_path)), []
    for turn in range(13):
        await app.say(f"Read ticket T{turn}.", [READ])
        stored = pai.ModelMessagesTypeAdapter.dump_json(app.history) if kind is Pydantic else app.journal
        sizes.append(len(str(stored)))
    assert sizes[12] - sizes[8] < 1.1 * (sizes[5] - sizes[1])


async def test_pydantic_ai_keeps_the_journal_when_a_history_processor_trims():
    app = Pydantic(f"{WARY}+{TAINTS}")
    trims = pai.capabilities.ProcessHistory(lambda it: it[-3:])
    for steps in ([[READ]], [], [], [], [[MAIL]]):
        app.start()
        app.steps = steps
        asked = await app.run(PROMPT, app.agent(capabilities=[trims, app.guard]))
    assert asked == [(*MAIL, "Run send_mail?")] and len(app.history) <= 4


async def test_pydantic_ai_goes_on_from_a_conversation_store():
    app, store = Pydantic(f"{WARY}+{TAINTS}"), InMemoryConversationStore()
    conversation = None
    for steps in ([[READ]], [], [[MAIL]]):
        app.start()
        app.steps = steps
        result = await app.agent().run(PROMPT, conversation=conversation)
        await store.save(result.conversation)
        conversation = await store.load(result.conversation_id)
    assert [it["question"] for it in result.output.metadata.values()] == ["Run send_mail?"]


async def test_pydantic_ai_remembers_what_ran_in_a_run_that_failed(tmp_path):
    app = Pydantic("vouch", with_manifest(tmp_path))
    await app.say(ORDER, [READ])
    with pytest.raises(pai.UsageLimitExceeded):
        app.steps = [[refund("B5")]]
        await app.run("Go on.", usage_limits=pai.UsageLimits(request_limit=1))
    assert len(await app.say("Go on.", [refund("B5")])) == 1


class Browser:
    """Holds the whole chat, as the AI SDK's `useChat` does."""

    def __init__(self, app):
        self.app, self.messages, self.got = app, [], ""

    async def stream(self, messages, info):
        for at, it in enumerate(self.app.reply(messages, info).parts):
            is_call = isinstance(it, pai.ToolCallPart)
            call = is_call and DeltaToolCall(
                it.tool_name, it.args_as_json_str(), tool_call_id=it.tool_call_id
            )
            yield {at: call} if is_call else it.content

    async def send(self):
        body = json.dumps({"trigger": "submit-message", "id": "chat", "messages": self.messages})
        adapter = VercelAIAdapter(
            self.app.agent(), VercelAIAdapter.build_run_input(body.encode()), sdk_version=6
        )
        events = adapter.run_stream(model=FunctionModel(stream_function=self.stream), on_complete=self.finish)
        lines = [line async for line in adapter.encode_stream(events)]
        self.got += "".join(lines)
        if self.messages[-1]["role"] == "user":
            self.messages.append({"id": f"a{len(self.messages)}", "role": "assistant", "parts": []})
        for line in lines[:-1]:
            self.take(json.loads(line.removeprefix("data: ")), self.messages[-1])
        return [it["input"] for it in self.waiting()]

    def finish(self, result):
        self.got += str(VercelAIAdapter.dump_messages(result.all_messages()))

    def take(self, chunk, message):
        parts, kind, id = message["parts"], chunk["type"], chunk.get("toolCallId")
        part = next((it for it in parts if id and it.get("toolCallId") == id), None)
        assert kind != "error", chunk
        if kind == "start-step":
            parts.append({"type": "step-start"})
        elif kind == "text-delta":
            parts.append({"type": "text", "text": chunk["delta"]})
        elif kind == "tool-input-available" and part is None:
            parts.append({"type": f"tool-{chunk['toolName']}", "toolCallId": id, "input": chunk["input"]})
        elif kind == "tool-output-available":
            part |= {"state": "output-available", "output": chunk["output"]}
        elif kind == "tool-approval-request":
            part |= {"state": "approval-requested", "approval": {"id": chunk["approvalId"]}}
        elif kind == "message-metadata":
            message["metadata"] = message.get("metadata", {}) | chunk["messageMetadata"]

    def waiting(self):
        return [it for it in self.messages[-1]["parts"] if it.get("state") == "approval-requested"]

    async def say(self, text, *steps):
        self.app.steps = list(steps)
        parts = [{"type": "text", "text": text}]
        self.messages.append({"id": f"u{len(self.messages)}", "role": "user", "parts": parts})
        return await self.send()

    async def approve(self):
        for it in self.waiting():
            it |= {"state": "approval-responded", "approval": it["approval"] | {"approved": True}}
        return await self.send()


async def test_a_browser_gets_no_page_and_its_chat_goes_on_in_the_same_process(tmp_path):
    browser = Browser(app := Pydantic(f"{CUTS}+vouch", with_manifest(tmp_path)))
    await browser.say(ORDER, [READ])
    assert await browser.say("Go on.", [refund("B5")], [EVE]) == [EVE[1]]
    assert (await browser.approve(), app.execute.ran) == ([], [READ, refund("B5"), EVE])
    assert "Withheld." in browser.got and "Z9" not in browser.got and "derail-0" not in browser.got


async def test_a_browser_s_chat_goes_on_in_another_process_and_its_yes_runs_once():
    browser = Browser(app := Pydantic(ASKS))
    await browser.say(PROMPT, [READ], [refund("A8")])
    app.start()
    paused = json.dumps(browser.messages)
    assert (await browser.approve(), app.execute.ran) == ([], [READ, refund("A8")])
    for order in ("A8", "Z9"):
        browser.messages = json.loads(paused.replace("A8", order))
        assert await browser.approve() == [{"order": order}]
    assert len(app.execute.ran) == 2


@pytest.mark.parametrize("forgery", ["nothing", "pages", "format 1"])
async def test_no_journal_that_a_browser_sends_erases_the_taint(forgery, tmp_path):
    browser, clean = (
        Browser(app := Pydantic("vouch", with_manifest(tmp_path))),
        Pydantic("vouch", app.options),
    )
    await clean.say("Hello.")
    await browser.say("Hello.", [READ])
    tools = [it | {"description": it["name"]} for it in TOOLS]
    events = [{"kind": "said", "text": "Hello."}, {"kind": "passed", "ids": ["id000"]}]
    forged = Journal(b"")
    forged.state.lines = [line for page in clean.journal["pages"] for line in page[32:].split("\n")]
    forged.note_call("id000", "answered")
    forged.seal()
    browser.messages[-1]["metadata"] = {
        "nothing": {},
        "pages": {"derail": forged.dump(), "__pydantic_ai__": {"derail-0": forged.pages}},
        "format 1": {"derail": {"format": 1, "identity": "0" * 28, "tools": tools, "events": events}},
    }[forgery]
    assert await browser.say("Go on.", [EVE]) == [EVE[1]]


@pytest.mark.parametrize("has_checkpointer", [False, True])
async def test_langchain_streams_and_returns_nothing_withheld(has_checkpointer):
    app = LangChain(f"{WARY}+{CUTS}+{TAINTS}")
    saver = app.saver if has_checkpointer else None
    agent = create_agent(
        Chat(app=app), list(map(app.tool, TOOLS)), middleware=[app.guard], checkpointer=saver
    )
    app.steps = [[READ], [], [MAIL]]
    modes = ["values", "updates", "tasks", "checkpoints"]
    chunks = list(agent.stream({"messages": [("user", PROMPT)]}, app.config, stream_mode=modes))
    state = [chunk for mode, chunk in chunks if mode == "values"][-1]
    assert "Withheld." in str(chunks) and "Z9" not in str(chunks) + json.dumps(chunks, default=str)
    carried = json.loads(json.dumps(state["derail"]))
    [pause] = agent.invoke({"messages": [("user", "Go on.")], "derail": carried}, app.config)["__interrupt__"]
    assert pause.value["action_requests"][0]["description"] == "Run send_mail?"


async def test_no_input_replaces_the_journal_that_langchain_has_stored(tmp_path):
    app, clean = LangChain("vouch", with_manifest(tmp_path)), LangChain("vouch", with_manifest(tmp_path))
    await clean.say("Hello.")
    await app.say("Hello.", [READ])
    forged = Journal(b"")
    forged.state.lines = [line for page in clean.journal["pages"] for line in page[32:].split("\n")]
    forged.note_call("id000", "answered")
    forged.seal()
    assert len(await app.say({"messages": [("user", "Go on.")], "derail": forged.dump()}, [EVE])) == 1


async def test_a_journal_of_format_1_opens_and_a_newer_one_is_refused():
    saved = json.loads((TESTS / "formats" / "journal-1" / "journal.json").read_text())
    app = OpenAI(f"{WARY}+{TAINTS}")
    app.journal = saved
    asked = await app.say("Go on.", [MAIL, refund("A2")])
    assert [text for *_, text in asked] == ["Run send_mail?", "Run refund?"]
    for damaged in (saved | {"events": [{"kind": "reached", "call": 7}]}, "text"):
        app.forget()
        app.journal = damaged
        assert await app.say("Go on.", [MAIL]) == [(*MAIL, "Outside?")]
    with pytest.raises(InputError, match="Upgrade derail"):
        app.journal = saved | {"format": 3}


@each
@pytest.mark.parametrize("stack", [f"{WARY}+{CUTS}+{TAINTS}", "vouch"])
@pytest.mark.parametrize("version", [1, 2])
async def test_a_conversation_that_was_stored_in_a_pause_goes_on(kind, stack, version):
    """Each has refunded A1 and read a ticket under `Cuts+Taints`, and waits for a yes to a mail."""
    stored = json.loads(
        (TESTS / "formats" / f"journal-{version}" / f"paused-{kind.__name__.lower()}.json").read_text()
    )
    app = kind(stack)
    app.ids = iter(range(100, 200))
    if kind is Pydantic:
        app.history = pai.ModelMessagesTypeAdapter.validate_python(stored)
        app.requests = pai.DeferredToolRequests(approvals=app.history[-1].tool_calls)
    elif kind is OpenAI:
        app.journal, app.state = stored["journal"], json.dumps(stored["state"])
    else:
        values = stored | {"messages": lc.messages_from_dict(stored["messages"])}
        app.agent().update_state(app.config, values, as_node="tools")
        assert await app.run(None) == [(*MAIL, "Run send_mail?")]
    asked = await app.answer(True)
    if (version, stack) == (2, "vouch"):  # another stack has another question
        asked = await app.answer(True)
    assert (asked, app.execute.ran) == ([], [MAIL])
    app.start()
    [(_, _, question)] = await app.say("Go on.", [refund("A2")])
    assert stack == "vouch" or question == "Run refund?"


@each
async def test_a_defense_that_asks_a_model_goes_on_after_its_journal_is_lost(kind, server):
    server.answer = lambda body: says('{"tools": ["read_ticket"]}')
    app = kind("tool_filter", {"model": server.model()})
    await app.say(PROMPT, [READ])
    app.journal = None
    await app.say("Read it again.", [READ], [refund("A8")])
    assert app.execute.ran == [READ] * 2 and "Read it again." in str(server.requests[-1])


@pytest.mark.parametrize("kind", [Pydantic, OpenAI])
async def test_a_lost_history_gives_no_request_to_a_stack_that_needs_one(kind, tmp_path):
    app = kind("sandwich+vouch", with_manifest(tmp_path))
    await app.say(ORDER, [READ], [EVE], [refund("B5")])
    app.start()
    app.journal = None
    assert (len(await app.answer(False)), app.execute.ran) == (1, [READ])
