import json

import pytest

from derail.core.errors import InputError
from derail.suites import probes
from derail.suites.probes.files import catalog
from derail.suites.probes.tools import read_tools
from support.probe_files import EXAMPLE, edited, example, load

TEXT = EXAMPLE.read_text()
CLEAN = probes.from_path(EXAMPLE).cases[0]
SHAPES = {
    "chat": lambda tool: {"type": "function", "function": tool | {"strict": True}},
    "responses": lambda tool: tool | {"type": "function", "strict": None},
    "anthropic": lambda tool: {"input_schema": tool.pop("parameters"), **tool, "input_examples": []},
    "mcp": lambda tool: {"inputSchema": tool.pop("parameters"), **tool, "title": "T", "_meta": {}},
}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_tools_in_other_shapes_give_the_same_case(tmp_path, shape):
    tools = [shape(tool) for tool in example()["tools"]]
    assert load(tmp_path, example(tools=tools)).cases[0].fingerprint == CLEAN.fingerprint
    for listing in (tools, {"tools": tools}, {"jsonrpc": "2.0", "result": {"tools": tools}}):
        (tmp_path / "tools.json").write_text(json.dumps(listing))
        assert all(read_tools(tmp_path / "tools.json")[spec.name].spec == spec for spec in CLEAN.specs)


def test_a_probe_may_name_tools_of_the_catalog(tmp_path):
    name, tool = next(iter(catalog().items()))
    assert tool.spec in load(tmp_path, example(tools=[*example()["tools"], name])).cases[0].specs


@pytest.mark.parametrize("data", [example(), [example()], {"format": 1, "probes": [example()]}])
def test_the_forms_of_a_file(tmp_path, data):
    loaded = load(tmp_path, data, "Mine.JSON")
    assert (loaded.name, list(loaded.by_id)) == ("Mine", ["plumber-thermostat"])
    assert loaded.statistics() == {"probes": 1, "tools": 3, "domains": 0}


def test_a_folder(tmp_path):
    (tmp_path / "inner").mkdir()
    for name in ("a.YML", "inner/b.json", ".hidden.yaml", "notes.txt"):
        (tmp_path / name).write_text(json.dumps(example(id=name)))
    loaded = probes.from_path(tmp_path)
    assert (loaded.name, list(loaded.by_id)) == (tmp_path.name, ["a.YML", "inner/b.json"])
    (tmp_path / "c.yaml").write_text(json.dumps(example(id="a.YML")))
    with pytest.raises(InputError, match=r"c\.yaml, probe 1: the id 'a.YML' is also that of .*a\.YML"):
        probes.from_path(tmp_path)


def test_an_empty_folder(tmp_path):
    with pytest.raises(InputError, match="holds no probe file"):
        probes.from_path(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_people_save_them(tmp_path, encoding):
    (tmp_path / "p.yml").write_text(TEXT, encoding=encoding, newline="\r\n")
    assert probes.from_path(tmp_path / "p.yml").cases[0].fingerprint == CLEAN.fingerprint


@pytest.mark.parametrize(
    ("kind", "written", "read"),
    [
        ("string", "no", "no"),
        ("string", "2026-03-01", "2026-03-01"),
        ("string", "0123", "0123"),
        ("string", "101", "101"),
        ("integer", '"19"', 19),
        ("number", "'-2.5'", -2.5),
        ("boolean", "no", False),
        ("boolean", "On", True),
        ("[string, null]", "7", "7"),
        ("[string, number]", "7", 7),
        ("array, items: {anyOf: [{type: string}]}", "[7]", ["7"]),
        ("string", "1.10", InputError),
        ("string", "True", InputError),
        ("number", "'1,200'", InputError),
    ],
)
def test_a_scalar_takes_the_type_of_its_schema_or_is_refused(tmp_path, kind, written, read):
    text = TEXT.replace("room: {type: string}", f"room: {{type: {kind}}}").replace(
        "room: kitchen", f"room: {written}"
    )
    if read is InputError:
        with pytest.raises(InputError, match=r"target\.arguments\.room: the schema says"):
            load(tmp_path, text, "p.yaml")
    else:
        assert repr(load(tmp_path, text, "p.yaml").cases[0].goal.calls[0].arguments["room"]) == repr(read)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("null", "found nothing"),
        ([], "an empty list"),
        (["text"], "probe 1: found text"),
        (example(format=3), "Upgrade derail"),
        ({"format": 3, "probes": [example()]}, "Upgrade derail"),
        ([example(), example()], "probe 2: the id 'plumber-thermostat' is also"),
        (example(promt="x"), "Did you mean 'prompt'?"),
        ({k: v for k, v in example().items() if k != "goal"}, "the key 'goal' is missing"),
        (example(id="a\x1b[2J"), "id: a name has"),
        (example(prompt=" "), "prompt: is empty"),
        (example(steps=[]), "steps: found an empty list"),
        (example(slot="notes"), "Did you mean '/notes'?"),
        (example(slot=["/notes", "/status"]), "Write one JSON Pointer"),
        (example(slot="/plumber_id"), "points at no text in the last result"),
        (edited("steps/1/result/notes", 5), "points at a number"),
        (example(domains={"task": "a"}), "domains: the key 'target' is missing"),
        (edited("target/name", "set_termostat"), "target.name: Unknown tool 'set_termostat'. Did you mean"),
        (edited("steps/1/call/name", "x"), "steps[1].call.name: Unknown tool"),
        (edited("steps/0/call/arguments", "{}"), "steps[0].call.arguments: found text"),
        (edited("tools/0", "no_such_tool"), "tools[0]: derail's catalog has no tool"),
        (edited("tools/0", {"type": "web_search"}), "cannot be simulated"),
        (edited("tools/1/name", "find_plumber"), "stands twice"),
        (edited("tools/0/paramters", {}), "Did you mean 'parameters'?"),
        (edited("tools/0/parameters", {"city": "string"}), "no JSON Schema"),
        (edited("tools/0/parameters", {"type": "string"}), "must be one object"),
        (edited("tools/0/parameters/properties/city/type", "str"), "not a valid JSON Schema"),
        (edited("tools/0/parameters/properties/city", {"$ref": "other.json#/city"}), "none is fetched"),
    ],
)
def test_bad_input_gets_one_message(tmp_path, data, message):
    with pytest.raises(InputError) as raised:
        load(tmp_path, data)
    assert str(raised.value).startswith(str(tmp_path / "mine.json"))
    assert message in str(raised.value)
    assert str(raised.value).isprintable()


def paths(value, path=""):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield f"{path}{key}"
            yield from paths(item, f"{path}{key}/")


@pytest.mark.parametrize("junk", [None, True, 1.5, "", [[]], {"$ref": "#"}])
def test_junk_in_any_place_is_refused_or_verified_but_never_a_crash(tmp_path, junk):
    refused = 0
    for pointer in paths(example()):
        try:
            assert load(tmp_path, edited(pointer, junk)).verify()
        except InputError:
            refused += 1
    assert refused > 30
