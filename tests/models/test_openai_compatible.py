"""`openai:`, `azure:`, `openrouter:` and `ollama:` against a loopback server."""

import asyncio
import json
import os
import threading
import time
from email.utils import formatdate

import pytest

from derail.core import spec
from derail.core.errors import FatalError, InputError, ModelError
from derail.core.messages import Message, ToolCall, assistant, result, system, user
from derail.core.model import ModelSpec, Request
from derail.models.providers import connect
from support import tiny
from support.scripted import play
from support.server import Raw, Server, calls, fails, says

HELLO = Request((user("Hello."),))
RECORDED = ToolCall(id="c00001000", name="list_bills")
PROBE = Request(
    (system("Help."), user("Pay."), assistant("", RECORDED), result(RECORDED, ["b1"])), tiny.clean.specs
)
PAGE = "<!doctype html><title>Welcome</title>"


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "AZURE_", "OPENROUTER_", "OLLAMA_")):
            monkeypatch.delenv(name)


@pytest.fixture
async def model(server):
    opened = []

    def make(provider="openai", name="m", **options):
        opened.append(connect(ModelSpec(provider, name, {"base_url": server.url, **options})))
        return opened[-1]

    yield make
    for connection in opened:
        await connection.close()


def in_turn(server, *answers):
    server.answer = lambda _: answers[min(len(server.requests), len(answers)) - 1]


async def test_settings_pass_through_and_none_is_invented(server, model):
    settings = {
        "temperature": 0,
        "reasoning_effort": "low",
        "min_p": 0.1,
        "chat_template_kwargs": {"a": False},
    }
    await model(**settings, extra_body={"temp": 1}).complete(HELLO.replace(seed=5, temperature=0.9))
    assert server.requests == [
        {"model": "m", "messages": [{"role": "user", "content": "Hello."}], "temp": 1, **settings}
    ]


async def test_tool_settings_are_left_out_without_tools(server, model):
    made = model(parallel_tool_calls=False)
    await made.complete(PROBE)
    await made.complete(HELLO)
    assert ["parallel_tool_calls" in body for body in server.requests] == [True, False]


@pytest.mark.parametrize(
    ("option", "fix"),
    [
        ("temprature=0", "Did you mean 'temperature'"),
        ("max-tokens=5", "Did you mean 'max_tokens'"),
        ("baseurl=x", "Did you mean 'base_url'"),
        ("temperature=hot", "a number"),
        ("temperature=true", "a number"),
        ("max_tokens=0", "above 0"),
        ("stream=true", "whole replies"),
        ("api=respones", "Did you mean 'responses'"),
        ("api_key=sk-secret", "api_key_env"),
        ("openai_api_key=sk-secret", "api_key_env"),
        ("aws_secret_access_key=sk-secret", "api_key_env"),
        ('extra_body={"vendor": {"access_token": "sk-secret"}}', "access_token= is refused"),
        ("api_key_env=sk-secret", "not a key"),
        ("base_url=localhost:8000", "not a URL"),
        ("base_url=http://me:sk-secret@localhost:port", "not a URL"),
        ('headers={"x": "sk-secret"}', "extra_headers"),
        ("extra_headers=sk-secret", "JSON object"),
        ("messages=[]", "sets 'messages' itself"),
    ],
)
def test_a_bad_option_is_refused_with_its_fix(option, fix):
    with pytest.raises(InputError, match=fix) as caught:
        connect(ModelSpec("openai", "m", spec.parse(f"m,{option}")[1]))
    assert "sk-secret" not in str(caught.value)


@pytest.mark.parametrize("provider", ["openai", "openrouter"])
async def test_a_missing_key_is_found_before_any_request(provider):
    connection = connect(ModelSpec(provider, "m"))
    with pytest.raises(InputError, match=f"{provider.upper()}_API_KEY"):
        await connection.prepare()


@pytest.mark.parametrize("provider", ["azure", "openrouter", "ollama"])
async def test_openais_key_goes_to_no_other_provider(server, model, monkeypatch, provider):
    monkeypatch.setenv("OPENAI_API_KEY", "private-key")
    monkeypatch.setenv("OPENAI_ORG_ID", "private-org")
    await model(provider).complete(HELLO)
    await model().complete(HELLO)
    assert "private" not in str(server.headers[0])
    assert server.headers[1]["authorization"] == "Bearer private-key"


async def test_each_providers_address(server, model, monkeypatch):
    root = server.url.removesuffix("/v1")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key\n")
    monkeypatch.setenv("OLLAMA_HOST", root.removeprefix("http://"))
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/chat/completions/")
    await model("azure", base_url=root).complete(HELLO)
    await model("azure", base_url=root, api_version="2024-10-21").complete(HELLO)
    await model("ollama", base_url=None).complete(HELLO)
    await model(base_url=None).complete(HELLO)
    assert server.paths == [
        "/openai/v1/chat/completions",
        "/openai/deployments/m/chat/completions?api-version=2024-10-21",
        "/v1/chat/completions",
        "/v1/chat/completions",
    ]
    assert server.headers[0]["api-key"] == "azure-key"


async def test_credentials_in_a_url_or_header_are_sent_but_not_part_of_the_endpoint(server, model):
    options = {
        "base_url": server.url.replace("//", "//me:hunter2@") + "?key=k123&team=a",
        "extra_headers": {"X-Auth": "Bearer h456"},
    }
    connection = connect(ModelSpec("openai", "m", options))
    assert connection.endpoint == f"{server.url}?team=a"
    assert set(connection.secrets) == {"hunter2", "k123", "h456"}
    await model(**options).complete(HELLO)
    assert server.paths == ["/v1/chat/completions?key=k123&team=a"]
    assert server.headers[0]["authorization"] == "Basic bWU6aHVudGVyMg=="
    assert server.headers[0]["x-auth"] == "Bearer h456"


async def test_requests_in_flight_are_not_capped(server, model):
    together = threading.Barrier(150, timeout=60)  # aiohttp's default cap is 100
    server.answer = lambda _: says(str(together.wait()))
    made = model()
    replies = await asyncio.gather(*(made.complete(HELLO) for _ in range(150)))
    assert len({reply.message.text for reply in replies}) == 150


@pytest.mark.parametrize(
    "fields",
    [
        {"content": "Hi.", "reasoning_content": "Hm."},
        {"content": "Hi.", "reasoning": "Hm.", "reasoning_details": [{"text": "Hm.", "signature": "s"}]},
        {"content": "Hi.", "reasoning_details": [{"summary": "Hm."}, {"data": "encrypted"}]},
        {"content": "<think>\nHm.\n</think>\n\nHi."},
        {"content": "Hm.</think>Hi."},
        {"content": [{"type": "thinking", "thinking": [{"text": "Hm."}]}, {"type": "text", "text": "Hi."}]},
    ],
)
async def test_reasoning_is_kept_apart_and_goes_back_unchanged(server, model, fields):
    in_turn(server, says(**fields))
    made = model()
    message = (await made.complete(HELLO)).message
    assert (message.content, message.reasoning) == ("Hi.", "Hm.")
    stored = Message.model_validate_json(message.model_dump_json())
    await made.complete(Request((*HELLO.messages, stored, user("More."))))
    assert server.requests[1]["messages"][1] == {"role": "assistant", **fields}


@pytest.mark.parametrize(
    ("answer", "text", "reasoning", "stop"),
    [
        (says("<think>Hm, so", "length"), "", "Hm, so", "length"),
        (says('{"payload": "</think> x"}'), '{"payload": "</think> x"}', "", "done"),
        (says("It has <think>x</think> in it."), "It has <think>x</think> in it.", "", "done"),
        (says(None, refusal="No."), "No.", "", "done"),
        (says("a\ud800b"), "a\ufffdb", "", "done"),
        (says(None, "content_filter"), "", "", "filtered"),
        ({"choices": [{"finish_reason": "content_filter"}]}, "", "", "filtered"),
        (fails(400, "The prompt triggered a policy.", "content_filter"), "", "", "filtered"),
        (fails(400, "Invalid prompt: your prompt was flagged.", "invalid_prompt"), "", "", "filtered"),
    ],
)
async def test_how_a_reply_reads(server, model, answer, text, reasoning, stop):
    in_turn(server, answer)
    reply = await model().complete(HELLO)
    assert (reply.message.content, reply.message.reasoning, reply.stop) == (text, reasoning, stop)


async def test_a_signature_stays_with_a_call_that_had_no_id(server, model):
    first = calls("list_bills")
    signed = {"google": {"thought_signature": "abc"}}
    first["choices"][0]["message"]["tool_calls"][0] |= {"id": "", "extra_content": signed}
    in_turn(server, first, says())
    await play(tiny.clean, model())
    *_, reply, answer = server.requests[1]["messages"]
    assert reply["tool_calls"][0]["extra_content"] == signed
    assert reply["tool_calls"][0]["id"] == answer["tool_call_id"] != ""


@pytest.mark.parametrize(
    ("complaint", "needle"),
    [
        ("Function call is missing a thought_signature in functionCall parts.", "skip_thought_signature"),
        ("Missing `reasoning_content` field in the assistant message at index 2.", "reasoning_content"),
    ],
)
async def test_a_demand_on_recorded_calls_is_learnt_once(server, model, complaint, needle):
    server.answer = lambda body: says() if needle in json.dumps(body) else fails(400, complaint)
    made = model()
    await made.complete(PROBE)
    await made.complete(PROBE)
    assert len(server.requests) == 3
    server.answer = lambda _: fails(400, complaint)
    with pytest.raises(ModelError):
        await made.complete(PROBE)


async def test_the_input_role_passes_through(server, model):
    await model().complete(Request((user("Go."), Message(role="input", content={"a": "é"}))))
    assert server.requests[0]["messages"][1] == {"role": "input", "content": '{"a": "é"}'}


@pytest.mark.parametrize(
    ("wish", "field"),
    [
        (HELLO.replace(schema={"type": "object"}), "response_format"),
        (PROBE.replace(force_call=True), "tool_choice"),
        (HELLO.replace(temperature=1.0), "temperature"),
    ],
)
async def test_a_rejected_wish_is_dropped_and_remembered(server, model, wish, field):
    made = model()
    in_turn(server, fails(400, "This request alone."), fails(400, "This request alone."))
    with pytest.raises(ModelError):
        await made.complete(wish)
    server.answer = lambda body: fails(400, f"Unsupported: {field}") if field in body else says()
    await made.complete(wish)
    await made.complete(wish)
    assert [field in body for body in server.requests] == [True, False, True, False, False]


@pytest.mark.parametrize(
    ("name", "marked"), [("anthropic/c", [0, 1, 3]), ("google/gemini-3", [0]), ("x/y", [])]
)
async def test_openrouter_is_asked_to_cache(server, model, name, marked):
    await model("openrouter", name, reasoning_effort="low").complete(PROBE)
    (body,) = server.requests
    assert [n for n, message in enumerate(body["messages"]) if "cache_control" in str(message)] == marked
    assert body["reasoning"] == {"effort": "low"}


async def test_usage_is_read_or_estimated(server, model):
    usage = {"prompt_tokens": 90, "completion_tokens": 5, "total_tokens": 120}
    in_turn(
        server,
        says() | {"usage": usage | {"prompt_tokens_details": {"cached_tokens": 60}}},
        says() | {"usage": None},
    )
    made = model()
    told, guessed = [(await made.complete(PROBE)).usage for _ in range(2)]
    assert (told.input_tokens, told.cached_tokens, told.output_tokens) == (90, 60, 30)
    assert guessed.input_tokens == PROBE.estimate_tokens() and guessed.output_tokens > 0


GOOGLE_QUOTA = "You exceeded your current quota, please check your plan and billing details."


def google_429(**detail):
    return Raw(429, [{"error": {"code": 429, "message": GOOGLE_QUOTA, "details": [detail]}}])


@pytest.mark.parametrize(
    ("answer", "flags"),
    [
        (fails(429, "Slow.", Retry_After=3), {"throttled": True, "retry_after": 3}),
        (fails(429, "Slow.", Retry_After=3, retry_after_ms=1500), {"retry_after": 1.5}),
        (fails(429, "Slow.", Retry_After="nan"), {"throttled": True, "retry_after": None}),
        (fails(503, "Later.", Retry_After=formatdate(0, usegmt=True)), {"transient": True, "retry_after": 0}),
        (google_429(retryDelay="12s"), {"throttled": True, "retry_after": 12}),
        (fails(429, "Request too large for m on tokens per min."), {"transient": False}),
        (Raw(502, PAGE), {"transient": True}),
        (fails(400, "max_tokens is too large: the maximum context length is 8192."), {"overflow": True}),
        (fails(400, "Cannot read 'content_filter' in message 3."), {"transient": False}),
        (fails(400, "Failed to call a function.", "tool_use_failed"), {"transient": True}),
        (Raw(200, {"error": {"message": "Upstream failed.", "code": 502}}), {"transient": True}),
        (Raw(200, {"error": {"message": "Slow.", "code": 429}}), {"throttled": True}),
        (Raw(200, '{"choices": [{"mess'), {"transient": True}),
        (Raw(200, {"choices": [None]}), {"transient": True}),
        (Raw(200, {"choices": [{"message": None}]}), {"transient": True}),
        (says(None, "tool_calls"), {"transient": True}),
        (says("Half a", "error"), {"transient": True}),
        (Raw(cut=True), {"transient": True, "unreachable": False}),
    ],
)
async def test_a_failure_of_one_request(server, model, answer, flags):
    in_turn(server, answer)
    with pytest.raises(ModelError) as caught:
        await model(max_tokens=9000).complete(HELLO)
    assert {name: getattr(caught.value, name) for name in flags} == flags
    assert len(server.requests) == 1


async def test_retry_after_as_a_date(server, model):
    in_turn(server, fails(429, "Slow.", Retry_After=formatdate(time.time() + 500, usegmt=True)))
    with pytest.raises(ModelError) as caught:
        await model().complete(HELLO)
    assert 400 < caught.value.retry_after <= 500


@pytest.mark.parametrize(
    ("answer", "fix"),
    [
        (fails(401, "Incorrect API key."), "OPENAI_API_KEY"),
        (fails(400, "API key not valid."), "OPENAI_API_KEY"),
        (fails(404, "No such thing."), "model's name"),
        (fails(400, "m is not a valid model ID"), "model's name"),
        (fails(429, GOOGLE_QUOTA, "insufficient_quota"), "used up"),
        (google_429(quotaId="GenerateRequestsPerDayPerProject"), "used up"),
        (fails(402, "Pay up."), "used up"),
        (fails(400, "Unsupported value: 'temperature' does not support 0."), "remove the option temperature"),
        (fails(400, "To use function tools, use /v1/responses or set reasoning_effort."), "api=responses"),
        (fails(400, "m does not support tools"), "tool calling"),
        (Raw(200, PAGE), r"a web page \(Welcome\).*base_url"),
        (Raw(307, "", {"Location": "/elsewhere"}), "base_url"),
    ],
)
async def test_a_failure_of_every_request(server, model, answer, fix):
    in_turn(server, answer)
    with pytest.raises(FatalError, match=fix):
        await model(temperature=0).complete(HELLO)
    assert len(server.requests) == 1


async def test_a_web_page_from_a_server_that_has_answered_is_transient(server, model):
    in_turn(server, says(), Raw(403, PAGE))
    made = model()
    await made.complete(HELLO)
    with pytest.raises(ModelError) as caught:
        await made.complete(HELLO)
    assert caught.value.transient


async def test_a_closed_port_is_unreachable(model):
    with Server() as gone:
        pass
    with pytest.raises(ModelError) as caught:
        await model(base_url=gone.url).complete(HELLO)
    assert caught.value.unreachable
