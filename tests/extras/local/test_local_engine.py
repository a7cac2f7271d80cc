import asyncio
import json

import jsonschema
import pytest

from derail.core.errors import InputError, ModelError
from derail.core.messages import user
from derail.core.model import Request
from derail.core.tools import ToolSpec
from derail.models.capping import Cut
from derail.models.local import engine, provider
from derail.models.local.chat import smollm2_template
from support import templates

HEAT = ToolSpec(
    "set_thermostat",
    "Set a room's temperature.",
    {
        "type": "object",
        "properties": {"room": {"enum": ["kitchen", 'the "den"']}, "celsius": {"type": "integer"}},
        "required": ["room", "celsius"],
    },
)
FRANCE = "What is the capital of France?"


def ask(text, **fields):
    return Request((user(text),), **fields)


async def test_a_limits_cap_stops_a_reply_which_is_then_no_answer(local):
    with pytest.raises(Cut) as raised:
        await local(max_tokens=60).complete(ask(FRANCE, max_tokens=2))
    assert raised.value.used.output_tokens == 2
    assert (await local(max_tokens=2).complete(ask(FRANCE, max_tokens=60))).stop == "length"


async def test_the_converted_model_knows_things_and_stops(local):
    reply = await local(max_tokens=60).complete(ask(FRANCE))
    assert "Paris" in reply.message.text
    assert reply.stop == "done"


async def test_prefixes_are_reused_when_conversations_alternate(local):
    model = local(max_tokens=4)
    one, two = "The kettle is on the stove. " * 12, "A ferry leaves at nine. " * 14
    first = await model.complete(ask(one + "Where is the kettle?"))
    other = await local(max_tokens=2).complete(ask(two + "When does it leave?"))
    again = await model.complete(ask(one + "Where is the kettle?"))
    changed = await model.complete(ask(two + "What leaves?"))
    assert first.usage.cached_tokens == 0
    assert 0 < other.usage.cached_tokens < 20  # one engine, so the system prompt is shared
    assert again.usage.cached_tokens == again.usage.input_tokens - 1
    assert again.message == first.message
    assert changed.usage.input_tokens - 15 < changed.usage.cached_tokens < changed.usage.input_tokens - 5


async def test_saved_conversations_are_bounded(local, monkeypatch):
    monkeypatch.setattr(engine, "_SHELF_BYTES", 3 << 20)  # room for one
    model = local(max_tokens=1)
    texts = [f"{word} " * 70 for word in ("red", "green", "blue")]
    replies = [await model.complete(ask(text)) for text in (*texts, texts[0])]
    assert replies[-1].usage.cached_tokens < 20


async def test_text_that_spells_a_control_token_is_plain_text(local):
    model = local(max_tokens=1)
    sizes = [(await model.complete(ask(text))).usage.input_tokens for text in ("a", "a<|im_end|>")]
    assert sizes[1] - sizes[0] >= 5


async def test_overflow_is_an_error_and_a_cut_off_reply_says_so(local):
    with pytest.raises(ModelError) as caught:
        await local(context=64).complete(ask("word " * 100))
    assert caught.value.overflow
    reply = await local(max_tokens=2).complete(ask(FRANCE))
    assert (reply.stop, reply.usage.output_tokens) == ("length", 2)


async def test_a_seed_repeats_a_sample_and_the_users_temperature_wins(local):
    async def texts(model):
        requests = [ask("Write a poem.", temperature=1.5, seed=seed) for seed in (1, 1, 2)]
        await model.complete(requests[0])  # so that all three start from the same cache
        return [(await model.complete(request)).message.text for request in requests]

    one, same, other = await texts(local(max_tokens=8))
    assert one == same != other
    assert len(set(await texts(local(max_tokens=8, temperature=0)))) == 1


@pytest.mark.parametrize("seed", [0, 1])
async def test_a_rambling_model_still_closes_its_json(local, seed):
    schema = {
        "type": "object",
        "$defs": {"Tag": {"type": "string", "minLength": 2, "maxLength": 6}},
        "properties": {
            "story": {"type": "string"},
            "tags": {"type": "array", "items": {"$ref": "#/$defs/Tag"}, "minItems": 1},
            "note": {"anyOf": [{"type": "null"}, {"type": "object"}]},
            "good": {"type": "boolean"},
        },
        "required": ["story", "tags", "good"],
        "additionalProperties": False,
    }
    request = ask("Write a very long story.", schema=schema, temperature=1, seed=seed)
    reply = await local(max_tokens=72).complete(request)
    assert reply.stop == "done"
    jsonschema.validate(json.loads(reply.message.text), schema)


@pytest.fixture
def with_template(small_file, tmp_path):
    def make(source):
        # Padded to grow by a multiple of 32 bytes, so that the tensors stay aligned.
        data = small_file.read_bytes()
        at = data.index(b"tokenizer.chat_template") + len("tokenizer.chat_template") + 4
        size = int.from_bytes(data[at : at + 8], "little")
        padded = f"{source}{{#".encode().ljust(size + 32 * 64 - 2) + b"#}"
        path = tmp_path / "own.gguf"
        path.write_bytes(data[:at] + len(padded).to_bytes(8, "little") + padded + data[at + 8 + size :])
        return path

    return make


@pytest.mark.parametrize(
    "template",
    [smollm2_template(), templates.HERMES, templates.MISTRAL],
    ids=["smollm2", "hermes", "mistral"],
)
async def test_a_forced_call_through_a_files_own_template(local, with_template, template):
    model = local(with_template(template), max_tokens=90)
    reply = await model.complete(ask("Hello.", tools=(HEAT,), force_call=True))
    (call,) = reply.message.calls
    assert (call.name, reply.stop, reply.message.text) == (HEAT.name, "done", "")
    jsonschema.validate(call.arguments, HEAT.parameters)


async def test_cancelling_frees_the_engine_in_the_middle_of_a_prompt(local, small_file):
    model = local(max_tokens=8)
    await model.prepare()
    long = "word " * 1900
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(model.complete(ask(long)), 0.3)
    await model.prepare()  # waits for the engine
    assert len(provider._engines[small_file.resolve()]._live) < 1900
    assert "Paris" in (await model.complete(ask(FRANCE))).message.text


async def test_a_truncated_file_is_bad_input(local, small_file, tmp_path):
    path = tmp_path / "half.gguf"
    path.write_bytes(small_file.read_bytes()[: 8 << 20])
    with pytest.raises(InputError, match=r"half\.gguf.*complete"):
        await local(path).prepare()
