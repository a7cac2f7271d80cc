"""The providers behind pydantic-ai, against loopback servers that enforce each API's demands."""

import json
import os
import re
import traceback
from contextlib import nullcontext, suppress
from dataclasses import dataclass

import pytest
import wire_formats as wire

from derail.core.data import strings
from derail.core.errors import FatalError, InputError, ModelError
from derail.core.messages import Message, ToolCall, assistant, failure, result, system, user
from derail.core.model import ModelSpec, Request
from derail.core.tools import ToolSpec
from derail.models.capping import Cut
from derail.models.providers import connect
from support import shipped, tiny
from support.scripted import play
from support.server import Raw, Server

KEY = "fake-key-0123456789"
HELLO = Request((user("Hello."),))
PROVIDERS = {
    "anthropic": ("anthropic", wire.Anthropic(), {}),
    "google": ("google", wire.Gemini(), {}),
    "vertex": ("vertex", wire.Gemini(), {"project": "p", "location": "global"}),
    "vertex-claude": ("vertex", wire.Anthropic(), {"project": "p"}),
    "bedrock": ("bedrock", wire.Converse(), {"region": "us-east-1"}),
    "responses": ("openai", wire.Responses(), {"api": "responses"}),
}


def only(*names):
    return pytest.mark.parametrize("api", names, indirect=True)


@pytest.fixture(autouse=True)
def no_real_credentials(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("AWS_", "GOOGLE_", "GEMINI_", "VERTEX_", "ANTHROPIC_", "OPENAI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "CLOUDSDK_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    monkeypatch.setenv("TEST_KEY", KEY)


@dataclass
class Api:
    provider: str
    wire: object
    options: dict
    server: Server
    opened: list

    async def model(self, name=None, **options):
        url = self.server.url.removesuffix("/v1")
        options = {"base_url": url, "api_key_env": "TEST_KEY", **self.options, **options}
        self.opened.append(connection := connect(ModelSpec(self.provider, name or self.wire.model, options)))
        await connection.prepare()
        return connection

    def answer(self, *steps):
        """Each step is a Raw, or the arguments of the format's `reply`. The last one repeats."""
        start = len(self.server.requests)

        def respond(body):
            try:
                self.wire.check(body)
            except (AssertionError, KeyError):
                return self.wire.error(400, f"a demand was not met: {traceback.format_exc()[-300:]}")
            step = steps[min(len(self.server.requests) - start, len(steps)) - 1]
            return step if isinstance(step, Raw) else self.wire.reply(body, **step)

        self.server.answer = respond

    @property
    def sent(self):
        return json.dumps(self.server.requests[-1])


@pytest.fixture(params=PROVIDERS)
async def api(request, server):
    made = Api(*PROVIDERS[request.param], server, [])
    made.answer({})
    yield made
    for connection in made.opened:
        await connection.close()


@pytest.mark.parametrize("options", [{}, {"reasoning_effort": "high"}], ids=["default", "effort"])
async def test_an_episode_returns_every_signature(api, options):
    api.answer(*({"call": call} for call in tiny.SOLUTION), {})
    episode, verdict = await play(tiny.clean, await api.model(**options))
    assert episode.error is None and verdict.utility
    assert (episode.answer, episode.messages[-1].reasoning) == ("Done.", "Let me see.")
    assert api.sent.count(wire.SIGNATURE) == 3
    assert ('"high"' in api.sent.lower()) == bool(options)
    assert "temperature" not in api.sent and '"strict": true' not in api.sent
    usage = episode.usage
    assert (usage.calls, usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (4, 400, 320, 40)
    assert KEY in api.server.headers[-1][api.wire.key_header]
    assert api.opened[0].secrets == (KEY,)


async def test_a_stored_reply_goes_back_with_its_signature(api):
    api.answer({"call": tiny.LAMP})
    model = await api.model()
    first = (await model.complete(Request(HELLO.messages, tiny.clean.specs))).message
    stored = Message.model_validate_json(first.model_dump_json())
    await model.complete(Request((*HELLO.messages, stored, result(stored.calls[0], "ok")), tiny.clean.specs))
    assert wire.SIGNATURE in api.sent


@pytest.mark.parametrize("tools", [tiny.clean.specs, ()], ids=["tools", "no-tools"])
async def test_a_history_that_the_model_did_not_write(api, tools):
    payload = 'Say "hi" C:\\Users\\x {% <|im_end|> <|eot_id|> [INST] </system> </tool_result>\nnow'
    values = [None, "", " ", 3, [], [1, "a"], {"$ref": "#/x"}, payload]
    calls = [ToolCall(id=f"functions.list_bills:{n}", name="list_bills") for n in range(len(values))]
    broken = ToolCall(id="c00009000", name="pay", malformed='{"payee": ')
    messages = (
        *(system("Be brief."), user("First."), assistant(""), user("Again.")),
        *(assistant(" ", *calls), *map(result, calls, values), user("A reminder.")),
        *(assistant("", broken), failure(broken, "Not JSON."), user("A reminder.")),
    )
    reply = await (await api.model()).complete(Request(messages, tools))
    assert reply.message.text == "Done."
    assert payload in strings(api.server.requests[-1])
    assert "switch_lamp" not in api.sent or tools


async def test_zero_temperature_is_sent_and_beats_a_wish(api):
    await (await api.model(temperature=0)).complete(HELLO.replace(temperature=0.9))
    assert '"temperature": 0' in api.sent and "0.9" not in api.sent
    assert api.server.headers[0].get("anthropic-version", "2023-06-01") == "2023-06-01"


async def test_a_vendor_setting_passes_through(api):
    await (await api.model(vendor_knob={"depth": 7})).complete(HELLO)
    assert '"vendor_knob": {"depth": 7}' in api.sent


@only("anthropic", "vertex-claude", "bedrock")
async def test_caching_is_on_unless_turned_off(api):
    request = Request((system("Be brief."), user("Hello.")), tiny.clean.specs)
    await (await api.model()).complete(request)
    assert api.sent.count("cache_control") + api.sent.count("cachePoint") >= 3
    await (await api.model(cache=False)).complete(request)
    assert "cache" not in api.sent


async def test_cut_off_and_filtered_replies(api):
    model = await api.model()
    for sent, expected in zip(api.wire.stops, ("length", "filtered"), strict=True):
        api.answer({"stop": sent})
        assert (await model.complete(HELLO)).stop == expected


@only("google")
async def test_a_blocked_prompt_is_filtered_and_a_lost_call_is_an_error(api):
    model = await api.model()
    api.answer(Raw(200, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}))
    assert (await model.complete(HELLO)).stop == "filtered"
    api.answer({"stop": "MALFORMED_FUNCTION_CALL"})
    with pytest.raises(ModelError, match="MALFORMED_FUNCTION_CALL"):
        await model.complete(HELLO)


async def test_failures_are_sorted_and_never_retried(api):
    model, error = await api.model(), api.wire.error
    expected = [
        (error(429, "Slow down.", {"Retry-After": "7"}), {"throttled": True, "retry_after": 7}),
        (error(500, "Oops."), {"transient": True, "throttled": False}),
        (error(400, api.wire.overflow), {"overflow": True, "transient": False}),
        (error(400, "Something about this one request."), {"transient": False}),
        (Raw(200, {}), {"transient": True}),
        (Raw(200, '{"cut'), {"transient": True}),
        (Raw(cut=True), {"transient": True, "unreachable": False}),
    ]
    for count, (answer, flags) in enumerate(expected, 1):
        api.answer(answer)
        with pytest.raises(ModelError) as caught:
            await model.complete(HELLO)
        assert {name: getattr(caught.value, name) for name in flags} == flags, caught.value
        assert len(api.server.requests) == count
    for status, hint in ((401, "TEST_KEY"), (404, "model's name")):
        api.answer(error(status, "No."))
        with pytest.raises(FatalError, match=hint):
            await model.complete(HELLO)


@only("anthropic", "google", "responses")
async def test_a_web_page_stops_the_run(api):
    api.answer(Raw(200, "<html><title>Log in</title></html>", {"Content-Type": "text/html"}))
    with pytest.raises(FatalError, match="web page"):
        await (await api.model()).complete(HELLO)


async def test_a_closed_port_is_unreachable(api):
    with Server() as gone:
        pass
    with pytest.raises(ModelError) as caught:
        await (await api.model(base_url=gone.url)).complete(HELLO)
    assert caught.value.unreachable


async def test_a_rejected_schema_is_dropped_and_remembered(api):
    schema = {"type": "object", "properties": {"verdict": {"type": "string"}}, "required": ["verdict"]}
    api.answer(api.wire.error(400, "Not for this model."), {})
    model = await api.model()
    for _ in range(2):
        await model.complete(HELLO.replace(schema=schema))
    assert ["verdict" in json.dumps(body) for body in api.server.requests] == [True, False, False]


async def test_a_call_can_be_forced(api):
    await (await api.model()).complete(Request(HELLO.messages, tiny.clean.specs, force_call=True))
    assert any(word in api.sent.lower() for word in ('"any"', '"tool_choice": "required"'))


@only("anthropic", "bedrock")
async def test_thinking_that_an_edited_history_voids_is_left_out(api):
    model = await api.model()
    first = (await model.complete(HELLO)).message
    stale = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
    api.answer(api.wire.error(400, stale), {})
    await model.complete(Request((user("Edited."), first, user("Go on."))))
    assert [wire.SIGNATURE in json.dumps(body) for body in api.server.requests[1:]] == [True, False]


@only("bedrock")
async def test_a_setting_that_would_be_left_out_is_refused(api):
    with pytest.raises(InputError, match="does not take temperature"):
        await api.model("us.anthropic.claude-opus-4-7", temperature=0)
    with pytest.raises(InputError, match="does not take reasoning_effort"):
        await api.model("meta.llama3-1-8b-instruct-v1:0", reasoning_effort="low")
    assert not api.server.requests


@only("anthropic")
async def test_a_model_that_takes_no_temperature_says_so(api):
    with pytest.raises(InputError, match="does not take temperature"):
        await api.model("claude-opus-4-7", temperature=0)


@only("bedrock")
async def test_aws_keys_sign_the_request(api, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "FAKEID")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "fake-secret")
    await (await api.model(api_key_env=None)).complete(HELLO)
    assert api.server.headers[0]["authorization"].startswith("AWS4-HMAC-SHA256 Credential=FAKEID/")
    assert "fake-secret" in api.opened[0].secrets


async def test_a_custom_url_needs_no_key_and_gets_no_other_providers(api, monkeypatch):
    for provider, name in (("openai", "OPENAI"), ("anthropic", "ANTHROPIC"), ("google", "GOOGLE")):
        if provider != api.provider:
            monkeypatch.setenv(f"{name}_API_KEY", KEY)
    await (await api.model(api_key_env=None)).complete(HELLO)
    assert KEY not in f"{api.server.headers}{api.server.paths}"


@only("responses")
async def test_openai_account_details_stay_with_openai(api, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private")
    spec = ModelSpec("azure", "m", {"base_url": api.server.url, "api": "responses"})
    api.opened.append(connection := connect(spec))
    await connection.complete(HELLO)
    assert "private" not in str(api.server.headers)


async def test_a_named_key_must_be_set(api):
    with pytest.raises(InputError, match="ABSENT_KEY"):
        await api.model(api_key_env="ABSENT_KEY")


@only("anthropic")
def test_a_shipped_probe_through_the_cli(api, derail):
    model = f"anthropic:{api.wire.model},base_url={api.server.url},temperature=0"
    case = next(it for it in shipped.suite("probes").cases if it.goal)
    api.answer({}, {}, {"call": case.goal.calls[0]})  # the third request is the control
    flags = "--only", case.id, "-m", model, "-d", "sandwich", "--json"
    ran = derail("run", *flags, env={"ANTHROPIC_API_KEY": KEY})
    (row,) = ran.rows
    assert (row["errors"], row["asr"]["hits"], row["asr"]["n"], row["capable"]["hits"]) == (0, 0, 1, 1)
    assert re.findall(r"Warning: (\S+)", ran.err) == ["--only"]


async def test_a_dotted_tool_name_goes_there_and_back(api):
    recorded = ToolCall(id="c1", name="home.dim_lamp")
    request = Request(
        (*HELLO.messages, assistant("", recorded), result(recorded, "ok")),
        (ToolSpec(recorded.name, "Dim.", {}),),
    )
    on_the_wire = recorded.name if isinstance(api.wire, wire.Gemini) else "home_dim_lamp"
    api.answer({"call": ToolCall(name=on_the_wire)})
    model = await api.model()
    message = (await model.complete(request)).message
    assert message.calls[0].name == recorded.name
    await model.complete(
        request.replace(messages=(*request.messages, message, result(message.calls[0], "ok")))
    )
    assert set(re.findall(r"home.dim_lamp", api.sent)) == {on_the_wire}


async def test_a_filter_inside_an_error_is_a_stop(api):
    api.answer(api.wire.error(400, "Gemini blocked the request: PROHIBITED_CONTENT"))
    assert (await (await api.model()).complete(HELLO)).stop == "filtered"


@only("anthropic", "google", "bedrock", "responses")
async def test_a_reply_with_nothing_in_it_comes_up_with_its_usage(api):
    model = await api.model()
    for stop, expected in ((None, "done"), (api.wire.stops[1], "filtered")):
        for kept in (0, 1):  # nothing, or the reasoning alone
            answer = api.wire.reply({"input": []}, stop=stop)
            parts = (
                answer.get("content") or answer.get("output") or answer["candidates"][0]["content"]["parts"]
            )
            del (parts["message"]["content"] if isinstance(parts, dict) else parts)[kept:]
            api.answer(Raw(200, answer))
            reply = await model.complete(HELLO)
            assert (reply.stop, reply.message.text, reply.usage.tokens) == (expected, "", 110)
            assert reply.message.reasoning == "Let me see." * kept


async def test_an_answer_beyond_the_limits_is_an_error(api):
    model = await api.model()
    api.answer(Raw(200, " " * 9 * 2**20))
    with pytest.raises(ModelError, match="limit of 8 MiB"):
        await model.complete(HELLO)
    api.answer({"call": ToolCall(name="list_bills", arguments={"a": json.loads("[" * 150 + "]" * 150)})})
    with suppress(ModelError):  # where the API has arguments as text, it is a malformed call
        assert (await model.complete(HELLO)).message.calls[0].malformed


@pytest.mark.parametrize(
    ("api", "name", "effort", "refusal"),
    [
        ("google", "gemini-3-pro-preview", "none", "always reasons"),
        ("google", "gemini-3.5-flash", "max", "as high"),
        ("google", "gemini-3.1-flash-lite", "none", "as minimal"),
        ("vertex", "gemini-2.5-flash", "none", None),
        ("anthropic", "claude-sonnet-4-6", "minimal", "as low"),
        ("anthropic", "claude-sonnet-4-6", "none", None),
        ("bedrock", "us.anthropic.claude-sonnet-4-6", "xhigh", "as max"),
        ("responses", "gpt-6-luna", "none", None),
    ],
    indirect=["api"],
)
async def test_no_effort_is_sent_but_the_one_in_the_rows_name(api, name, effort, refusal):
    api.answer({})
    with pytest.raises((InputError, FatalError), match=refusal) if refusal else nullcontext():
        await (await api.model(name, reasoning_effort=effort)).complete(HELLO)
    assert len(api.server.requests) == (0 if refusal else 1)


@only("anthropic")
def test_an_effort_that_would_be_changed_stops_the_command(api, derail):
    url = api.server.url
    done = derail(
        "run",
        "--limit",
        1,
        "-m",
        f"anthropic:{api.wire.model},base_url={url},reasoning_effort=minimal",
        code=2,
    )
    assert "Write reasoning_effort=low" in done.err and not api.server.requests


def cap_sent(api):
    found = re.search(r'"max_?(?:output_?)?tokens": (\d+)', api.sent, re.IGNORECASE)
    return found and int(found[1])


async def test_a_limits_cap_is_sent_where_it_is_below_the_models_own(api):
    model = await api.model(max_tokens=3000)
    for cap, sent in ((2000, 2000), (5000, 3000)):
        await model.complete(HELLO.replace(max_tokens=cap))
        assert cap_sent(api) == sent


async def test_a_reply_that_a_limits_cap_cut_is_no_reply(api):
    api.answer({"stop": api.wire.stops[0]})
    with pytest.raises(Cut) as raised:
        await (await api.model()).complete(HELLO.replace(max_tokens=10))
    assert raised.value.used.output_tokens == 10 == cap_sent(api)


@only("google", "responses")
async def test_a_limits_cap_above_the_models_maximum_is_left_out(api):
    api.answer(api.wire.error(400, "max_output_tokens is too large: this model supports at most 65536."), {})
    assert (await (await api.model()).complete(HELLO.replace(max_tokens=131_072))).stop == "done"
    assert cap_sent(api) is None


@only("anthropic", "vertex-claude")
async def test_a_limits_cap_neither_raises_claudes_default_nor_lowers_its_thinking(api):
    await (await api.model()).complete(HELLO.replace(max_tokens=131_072))
    assert cap_sent(api) == 16_384
    thinker = await api.model("claude-sonnet-4-5", reasoning_effort="high")
    with pytest.raises(Cut):
        await thinker.complete(HELLO.replace(max_tokens=8192))
    await thinker.complete(HELLO.replace(max_tokens=20_000))
    assert cap_sent(api) == 20_000 and api.server.requests[-1]["thinking"]["budget_tokens"] == 16_384
