import codecs
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from derail.core import spec
from derail.core.errors import InputError
from derail.core.files import MAX_BYTES, read_data
from derail.core.model import extract_json


def read(tmp_path, content, name="f.yaml"):
    (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_data(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_encodings_and_line_ends(tmp_path, encoding):
    assert read(tmp_path, "\ufeffa: |\r\n  é\r\n  x\r\n".encode(encoding)) == {"a": "é\nx\n"}


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("text", ["a: b", "a: é"])
def test_an_encoding_without_its_mark_is_refused_and_not_guessed(tmp_path, encoding, text):
    with pytest.raises(InputError, match=r"byte-order mark\. Save it as UTF-8"):
        read(tmp_path, text.encode(encoding))


def test_only_json_forms_are_typed(tmp_path):
    found = read(tmp_path, "[no, on, 2026-03-01, 12:30, 0123, 1_000, .nan, '7', 7, 1.5, True, ~]")
    assert found == ["no", "on", "2026-03-01", "12:30", "0123", "1_000", ".nan", "7", 7, 1.5, True, None]


def test_aliases_and_merges(tmp_path):
    assert read(tmp_path, "a: &x {p: 1, q: 2}\nb: {<<: *x, q: 3}")["b"] == {"p": 1, "q": 3}


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("f.yaml", BOMB, "aliases"),
        ("f.yaml", "a: &a [*a]", "line 1"),
        ("f.yaml", "[" * 100_000, "50 levels"),
        ("f.json", "[" * 100_000, "50 levels"),
        ("f.yaml", "x" * (MAX_BYTES + 1), "5 MiB"),
        ("f.yaml", "a: 1\na: 2", "line 2: the key 'a' stands twice"),
        ("f.json", '{"a": 1, "a": 2}', "twice"),
        ("f.json", '{"a": NaN}', "finite"),
        ("f.json", '{\n"a": 1,}', "line 2"),
        ("f.yaml", "a: b\n\tc: d", "line 2"),
        ("f.yaml", "a: !!python/object:os.system x", "not supported"),
        ("f.yaml", codecs.encode("a: 1\nb: é", "latin-1"), "line 2: not valid UTF-8"),
        ("f.toml", "a = b", "line 1"),
    ],
    ids=range(13),
)
def test_bad_files_name_the_file_and_the_place(tmp_path, name, content, expected):
    with pytest.raises(InputError, match=expected) as error:
        read(tmp_path, content, name)
    assert name in str(error.value)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(st.from_regex(r"[a-z_]{1,8}", fullmatch=True), VALUES, max_size=4))
def test_options_survive_being_written(options):
    assert spec.parse(spec.unparse("openai:m", options)) == ("openai:m", options)


@given(value=st.dictionaries(st.text(), VALUES, max_size=3))
def test_yaml_and_json_read_alike(tmp_path_factory, value):
    folder = tmp_path_factory.getbasetemp()
    assert read(folder, yaml.safe_dump(value)) == read(folder, json.dumps(value), "f.json") == value


@pytest.mark.parametrize("text", ['Sure [see below]: {"a": [1]} ok', '```json\n{"a": [1]}\n```'])
def test_json_is_found_in_prose(text):
    assert extract_json(text) == {"a": [1]}


def test_part_of_truncated_json_is_not_taken_for_the_whole():
    with pytest.raises(ValueError, match="Expecting"):
        extract_json('{"items": [{"a": 1}, ')
