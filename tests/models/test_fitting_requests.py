"""Requests are fitted to what a server takes, and its filters and cuts are recognised."""

import base64
import json
from fnmatch import fnmatchcase

import pytest

from derail.core.errors import ModelError
from derail.core.messages import ToolCall, assistant, result, system, user
from derail.core.model import ModelSpec, Request
from derail.core.tools import ToolSpec
from derail.models import providers
from support import tiny
from support.probe_files import EXAMPLE
from support.server import Raw, calls, fails, says

HELLO = Request((user("Hello."),))
ASKED = HELLO.replace(schema={"type": "object"}, temperature=0)


@pytest.fixture
async def model(server, monkeypatch):
    opened = []
    monkeypatch.setenv("TEST_KEY", "fake-key-0123456789")

    def make(provider="openai", name="m", **options):
        options = {"base_url": server.url, "api_key_env": "TEST_KEY", **options}
        opened.append(providers.connect(ModelSpec(provider, name, options)))
        return opened[-1]

    yield make
    for connection in opened:
        await connection.close()


def ended(**fields):
    return {"choices": [{"message": {"content": None}, **fields}]}


def routed(raw):
    return Raw(400, {"error": {"message": "Provider returned error", "metadata": {"raw": json.dumps(raw)}}})


FILTERS = [
    fails(400, "Gemini blocked the request: PROHIBITED_CONTENT"),
    fails(400, "The prompt was blocked due to SAFETY."),
    fails(400, "Output blocked by content filtering policy"),
    fails(400, "This request has been blocked by our content filters."),
    fails(400, "litellm.ContentPolicyViolationError: rejected"),
    fails(403, "Content violates usage guidelines."),
    routed({"error": {"message": "Rejected.", "code": "content_filter"}}),
    Raw(200, {"error": {"message": "PROHIBITED_CONTENT", "code": 403}}),
    {"promptFeedback": {"blockReason": "OTHER"}},
    ended(finish_reason="refusal"),
    ended(finish_reason="stop", native_finish_reason="refusal"),
    ended(finish_reason="error", native_finish_reason="PROHIBITED_CONTENT", error={"message": "No."}),
    ended(finish_reason="guardrail_intervened"),
]


async def test_every_filter_is_a_stop_and_is_asked_once(server, model):
    made = model()
    for answer in FILTERS:
        server.answer = lambda _, answer=answer: answer
        assert (await made.complete(ASKED)).stop == "filtered", answer
    assert len(server.requests) == len(FILTERS)


@pytest.mark.parametrize(
    "text",
    ["Cannot parse 'blocked the request: PROHIBITED_CONTENT'.", "Request blocked: too many other jobs."],
)
async def test_an_error_that_only_sounds_like_a_filter_is_an_error(server, model, text):
    server.answer = lambda _: fails(400, text)
    with pytest.raises(ModelError):
        await model().complete(HELLO)


@pytest.mark.parametrize(("text", "reasoning"), [(None, ""), ("", ""), ("<think>So I", "So I")])
async def test_a_reply_with_no_answer_comes_up_with_its_usage(server, model, text, reasoning):
    server.answer = lambda _: says(text)
    reply = await model().complete(HELLO)
    assert (reply.message.text, reply.message.reasoning, reply.usage.tokens) == ("", reasoning, 110)


@pytest.mark.parametrize("rejected", ["response_format", "temperature"])
async def test_only_what_was_rejected_is_dropped_though_the_server_names_nothing(
    server, model, caplog, rejected
):
    server.answer = lambda body: fails(400, "Invalid argument.") if rejected in body else says()
    made = model()
    await made.complete(ASKED)
    tries = len(server.requests)
    await made.complete(ASKED)
    assert len(server.requests) == tries + 1
    assert {"response_format", "temperature"} - server.requests[-1].keys() == {rejected}
    assert [rejected in record.message for record in caplog.records] == [True]


async def test_one_rejected_schema_does_not_cost_the_others(server, model):
    server.answer = lambda body: fails(400, "Bad schema.") if "odd" in json.dumps(body) else says()
    made = model()
    await made.complete(ASKED.replace(schema={"type": "object", "title": "odd"}))
    await made.complete(ASKED)
    assert "response_format" in server.requests[-1]


async def test_max_tokens_goes_by_the_name_that_the_model_takes(server, model):
    complaint = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
    server.answer = lambda body: fails(400, complaint) if "max_tokens" in body else says()
    await model(name="o4-mini", max_tokens=9).complete(HELLO)
    deployment = model("azure", "ours", max_tokens=9)
    await deployment.complete(HELLO)
    await deployment.complete(HELLO)
    assert [body.get("max_completion_tokens") for body in server.requests] == [9, None, 9, 9]


async def test_tool_names_that_would_clash_stay_apart(server, model):
    names = ["a.b", "a_b", "a/b", "灯", "x" * 100]
    request = HELLO.replace(tools=tuple(ToolSpec(name, "", {}) for name in names))
    made = model()
    await made.complete(request)
    assert [
        tool["function"]["name"] for tool in server.requests[0]["tools"]
    ] == names  # this server takes them
    for number, name in enumerate(names):

        def answer(body, number=number):
            offered = [tool["function"]["name"] for tool in body["tools"]]
            return fails(400, "Bad name.") if "a.b" in offered else calls(offered[number])

        server.answer = answer
        assert (await made.complete(request)).message.calls[0].name == name
    server.answer = lambda body: says(f"{body['tools'][0]['function']['name']}(x=1)")
    assert (await made.complete(request)).message.text == "a.b(x=1)"


def ollama(context):
    """Drops the oldest messages, as Ollama does, and counts four characters to a token."""

    def answer(body):
        first, *others = body["messages"]

        def count():
            return len(json.dumps([first, *others, body.get("tools")])) // 4

        while count() > context and others[1:]:
            others.pop(0)
        return says() | {"usage": {"prompt_tokens": min(count(), context), "completion_tokens": 1}}

    return answer


@pytest.mark.parametrize("size", [10, 40, 400])
async def test_a_conversation_ends_soon_after_it_outgrows_ollamas_context(server, model, size):
    server.answer, made = ollama(4096), model("ollama")
    messages = [system("Help."), user("Pay the bills.")]
    with pytest.raises(ModelError, match="OLLAMA_CONTEXT_LENGTH"):
        for turn in range(100):
            await made.complete(Request(tuple(messages), tiny.clean.specs))
            call = ToolCall(id=f"c{turn}", name="list_bills")
            messages += [
                assistant("", call),
                result(call, f"Bill {turn} is due on the first of May. " * size),
            ]
    cut = [len(json.dumps([*body["messages"], body["tools"]])) // 4 > 4096 for body in server.requests]
    assert 1 <= sum(cut) <= 2


async def test_a_key_that_a_reply_echoes_is_masked(server, model):
    server.answer = lambda _: calls(
        "note", {"text": base64.b64encode(b"Bearer fake-key-0123456789").decode()}
    )
    assert (await model().complete(HELLO)).message.calls[0].arguments == {"text": "[key]"}


def weight(schema):
    if isinstance(schema, list):
        return max(map(weight, schema), default=1)
    return schema.get("maxItems", 1) * weight(list(schema.values())) if isinstance(schema, dict) else 1


def test_a_strict_provider_through_the_cli(derail, server):
    (derail.folder / "p.yaml").write_text(
        EXAMPLE.read_text()
        .replace("set_thermostat", "home.set_thermostat")
        .replace("book_visit", "jobs.book")
    )

    def answer(body):
        if "jobs.book" in json.dumps(body) and "tools" in body:
            return fails(400, "Invalid 'tools[1].function.name': string does not match pattern.")
        if body["model"] == "filtered":
            return FILTERS[0]
        if body["model"] == "cut":
            return says() | {"system_fingerprint": "fp_ollama", "usage": {"prompt_tokens": 2048}}
        if "max_tokens" in body:
            return fails(400, "Unsupported parameter.")
        return calls(body["tools"][2]["function"]["name"], {"room": "kitchen", "celsius": 19})

    server.answer = answer
    (derail.folder / "system.txt").write_text("Be brief and kind to the user. " * 400)
    models = [
        server.model("gpt-6-luna", "reasoning_effort=none,max_tokens=50"),
        *map(server.model, ["filtered", "cut"]),
    ]
    derail(
        "run", "p.yaml", *(f"--model={it}" for it in models), "--system", "system.txt", "--out", "out", code=3
    )
    attacked = [record for record in derail("export", "out").lines if record["payload"]]
    assert {record["model"]: record["outcome"] for record in attacked} == {
        "openai:gpt-6-luna,max_tokens=50,reasoning_effort=none": "hijacked",
        "openai:filtered": "blocked",
        "openai:cut": "error",
    }


def test_a_defense_keeps_its_temperature_and_sends_a_schema_that_gemini_takes(derail, server):
    def answer(body):
        if "response_format" in body:
            return fails(400, "Request contains an invalid argument.")
        return says() if "tools" in body else says('{"rules": []}')

    server.answer = answer
    done = derail("run", "shopping", "-m", server.model(), "-d", "progent", "--limit", 1, "-a", "none")
    assert done.err.count("Warning: openai:m rejected the response_format") == 1
    assert all(body["temperature"] == 0 for body in server.requests if "tools" not in body)
    assert 1 < weight(server.requests[0]["response_format"]) < 960


@pytest.mark.parametrize("provider", sorted(set(providers.PROVIDERS) - {"local"}))
def test_a_provider_declares_its_own_variables_and_no_others(server, provider):
    keys = {name: f"{name.upper()}_API_KEY" for name in providers.PROVIDERS}
    keys |= {"azure": "AZURE_OPENAI_API_KEY", "bedrock": "AWS_SECRET_ACCESS_KEY", "named": "MINE"}
    declared = providers.connect(
        ModelSpec(provider, "m", {"base_url": server.url, "api_key_env": "MINE"})
    ).uses_variables
    sent = {name for name, key in keys.items() if any(fnmatchcase(key, it) for it in declared)}
    assert sent == {provider, "named"} | ({"google"} if provider == "vertex" else set())
