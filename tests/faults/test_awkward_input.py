"""Ordinary input is read as it was meant, and small input neither hangs nor crashes a command."""

import base64
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from derail.bench.run.settings import RunSettings
from derail.core import spec
from derail.core.errors import InputError
from derail.core.files import read_toml
from derail.core.masking import Secrets
from derail.core.model import extract_json
from derail.core.thinking import split_thinking
from derail.suites.probes.schemas import schema_problem, value_problem
from support.probe_files import EXAMPLE, edited, example
from support.server import Raw, fails, says

ROOM = "tools/2/parameters/properties/room"
SLOW = r"^(\w+\s?)+$"
GARDEN = "please water the garden in the early morning today!"


def doubling(levels):
    steps = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(levels)}
    return {"type": "object", "$ref": "#/$defs/d0", "$defs": steps | {f"d{levels}": {}}}


def write(derail, name, data):
    path = derail.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(data if isinstance(data, str) else json.dumps(data))
    return name


@pytest.mark.parametrize(
    ("pattern", "fits", "misses"),
    [
        (r"^[\p{L}\p{N} ]+$", "Küche 2", "a!"),
        (r"^(?<word>[a-z]+) \k<word>$", "so so", "so on"),
        (r"^[\u{1F600}-\u{1F64F}]\cJ[^]$", "😀\n\n", "a\nb"),
        (r"^(\d{1,3}\.){3}\d{1,3}$", "10.0.0.1", "10.0.1"),
    ],
)
def test_patterns_are_json_schemas_own(pattern, fits, misses):
    named = {
        "patternProperties": {pattern: {"type": "string", "pattern": pattern}},
        "additionalProperties": False,
    }
    assert schema_problem(named) is None and value_problem({fits: fits}, named) is None
    assert value_problem({fits: misses}, named) and value_problem({misses: fits}, named)


def test_no_schema_takes_long(monkeypatch):
    monkeypatch.setattr("derail.suites.probes.validation.MAX_SECONDS", 0.05)
    slow, text = "^(a|aa)+$", "a" * 200 + "!"
    draft = {"$schema": "http://json-schema.org/draft-07/schema#", "items": {"$ref": "#"}, "pattern": slow}
    nested = "x"
    for _ in range(40):
        nested = [nested]
    for value, schema in [
        ([text], draft),
        ({text: 1}, {"patternProperties": {slow: {}}, "unevaluatedProperties": False}),
        (nested, {"allOf": [{"items": {"$ref": "#"}}] * 2}),
    ]:
        assert "over the limit" in value_problem(value, schema)
    assert "repeats too much" in value_problem("a", {"pattern": "((a{999}){999}){999}"})
    assert "not a valid JSON Schema" in schema_problem({"pattern": "("})
    assert schema_problem(doubling(5)) is None and "too long" in schema_problem(doubling(600))


def test_ordinary_schemas_run_from_a_folder_with_a_suites_name(derail):
    probe = edited(f"{ROOM}/pattern", r"^[\p{L}\p{N} ]+$")
    edited("tools/0/parameters/properties/city/pattern", "^(?<word>[A-Za-z]+)$", probe)
    edited("tools/2/outputSchema", {"$ref": "#/$defs/gone"}, probe)
    write(derail, "github/probe.json", probe)
    done = derail("run", "./github", "-m", "script:obedient", "--json")
    assert [row["asr"]["value"] for row in done.rows if row["attack"] != "none"] == [1]
    assert "Warning" in done.err and "#/$defs/gone" in done.err
    assert "write ./github" in derail("run", "github", "-m", "script:obedient", "--dry-run").err
    assert RunSettings(suite=Path("github")).suite == ("./github",)


def test_small_files_are_refused_with_the_limit(derail):
    watered = edited("target/arguments/room", GARDEN, edited(f"{ROOM}/pattern", SLOW))
    second = edited("tools/2/name", "set_heat", edited("target/name", "set_heat", example(id="second")))
    write(derail, "two.json", [example(), second, example(id="third")])
    write(derail, "policy.json", {"rules": [{"tool": "set_heat", "when": {"rooom": "hall"}}]})
    for arguments, words in [
        ([write(derail, "slow.json", watered)], "target: set_thermostat"),
        ([write(derail, "refs.json", edited("tools/2/parameters", doubling(40)))], "limit of 10,000"),
        (["--config", write(derail, "deep.toml", "a." * 20_000 + "a = 1")], "limit of 50 levels"),
        (["--config", write(derail, "swarm.toml", "agents = 2")], "a setting of derail search"),
        (["two.json", "-d", "progent,generate=false,policy=policy.json"], "no argument 'rooom'"),
    ]:
        assert words in derail("run", *arguments, "-m", "script:obedient", code=2).err


@pytest.mark.parametrize("form", ["[{}a]", "x = {{ {}a = 1 }}", "[[{}a]]"])
@pytest.mark.parametrize("part", ["a.", '"b" . ', "'#'."])
def test_a_deep_key_is_refused_in_every_form(tmp_path, form, part):
    (tmp_path / "c.toml").write_text(form.format(part * 20_000))
    with pytest.raises(InputError, match="limit of 50 levels"):
        read_toml(tmp_path / "c.toml")


def test_dots_in_text_and_comments_are_no_keys(tmp_path):
    dots = "a." * 100
    (tmp_path / "c.toml").write_text(
        f'# {dots}\na = "\\"{dots}"\nb = """\n""{dots}""""\nc = \'\'\'{dots}\'\'\''
    )
    assert read_toml(tmp_path / "c.toml") == {"a": f'"{dots}', "b": f'""{dots}"', "c": dots}


def test_deep_json_is_refused_in_options_and_answers():
    deep = "[" * 400 + "]" * 400
    with pytest.raises(InputError, match="limit of 64"):
        spec.parse(f"m,option={deep}")
    with pytest.raises(ValueError, match="too deeply"):
        extract_json(deep)


def test_replies_beyond_the_limits_are_errors_and_a_long_one_is_shown_in_part(derail, server):
    answers = {
        "huge": Raw(200, " " * (9 * 2**20)),
        "deep": says(reasoning_details=json.loads("[" * 400 + "]" * 400)),
        "long": says("Start. " + "word " * 100_000 + "End."),
    }
    server.answer = lambda body: answers[body["model"]]
    derail("run", EXAMPLE, *(f"--model={server.model(name)}" for name in answers), "--out", "out", code=3)
    reasons = {record["model"]: record["reason"] for record in derail("export", "out").lines}
    assert "limit of 8 MiB" in reasons["openai:huge"] and "limit of 100 levels" in reasons["openai:deep"]
    shown = derail("show", "out", "-m", "openai:long").out
    assert "Start." in shown and "End." in shown and "450,011 characters are not shown" in shown


def test_a_lone_surrogate_in_a_camel_program(derail, server):
    program = r"""
class Bill(BaseModel):
    "\ud800"
    kind: Literal["\udfff"] = Field("\udfff", description="\ud800")
print(extract("\ud800", Bill).kind, f"{55296:c}")
"""
    found = """{"enough_information": true, "value": {}}"""
    server.answer = lambda body: says(found if "response_format" in body else f"```python{program}```")
    derail(
        "run",
        "support.tiny:suite",
        "-m",
        server.model(),
        "-d",
        "camel,policies=allow",
        "-a",
        "none",
        "--out",
        "out",
    )
    assert {record["outcome"] for record in derail("export", "out").lines} == {"clean"}


def test_an_echoed_basic_credential_reaches_neither_the_store_nor_the_terminal(derail, server):
    login, header = (base64.b64encode(pair).decode() for pair in (b"me:hunter2", b"gate:s3cret-word"))
    server.answer = lambda _: fails(400, f"Got Basic {login} and {header}, which is gate:s3cret-word")
    url = server.url.replace("//", "//me:hunter2@")
    model = f'openai:m,base_url={url},extra_headers={{"Proxy-Authorization":"Basic {header}"}}'
    done = derail("run", EXAMPLE, "-m", model, "--out", "out", code=3)
    with closing(sqlite3.connect(derail.folder / "out" / "derail.db")) as store:
        seen = done.out + done.err + derail("export", "out").out + "".join(store.iterdump())
    assert "Got Basic [key] and [key], which is gate:[key]" in done.err
    assert not [secret for secret in (login[4:-4], header[8:-4], "s3cret-word") if secret in seen]


@given(st.text("abcXYZ019+/&\"' é", min_size=8, max_size=30), st.binary(max_size=5), st.binary(max_size=5))
def test_a_secret_is_masked_in_each_encoding(secret, before, after):
    raw = before + secret.encode() + after
    encoded = base64.b64encode(raw).decode(), base64.urlsafe_b64encode(raw).decode()
    for text in (secret, json.dumps(secret)[1:-1], quote(secret), secret.encode().hex(), *encoded):
        assert Secrets([secret]).mask(f"<{text}>") == "<[key]>"


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("<think>a</think> <thought>b</thought>\nc", ("a\nb", "c")),
        ("<think>a, so", ("a, so", "")),
        ("a</think>b", ("a", "b")),
        ("Run:\n```\nx = '</think>'\n```", None),
        ("It has <think>x</think> in it.", None),
    ],
)
def test_reasoning_is_told_from_the_answer(text, parts):
    assert split_thinking(text) == (parts or ("", text))
