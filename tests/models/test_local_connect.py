import sys

import pytest

from derail.core.errors import InputError
from derail.core.model import ModelSpec
from derail.models.local import provider, weights


@pytest.fixture(autouse=True)
def no_engine_needed(monkeypatch, tmp_path):
    monkeypatch.setattr(provider, "_NEEDS", ())
    monkeypatch.setenv("DERAIL_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


def local(name="", **options):
    return provider.LocalModel(ModelSpec("local", name, options))


def test_connecting_names_the_default_and_fetches_nothing(tmp_path):
    connection = local()
    assert (connection.name, connection.free) == ("HuggingFaceTB/SmolLM2-1.7B-Instruct", True)
    assert connection.endpoint == local(connection.name).endpoint != local(quantisation="q8_0").endpoint
    assert not (tmp_path / "cache").exists()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(provider, "_NEEDS", ("llama_cpp",))
    monkeypatch.setitem(sys.modules, "llama_cpp", None)
    with pytest.raises(InputError, match=r"\[local\]"):
        local()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("", {"temprature": 1}, "Did you mean 'temperature'"),
        ("", {"max_tokens": 0}, "max_tokens=0"),
        ("", {"quantisation": "q1"}, "q8_0"),
        ("", {"file": "a"}, "does not apply"),
        ("owner/name", {"quantisation": "q8_0"}, "does not apply"),
        ("absent.gguf", {}, "no such file"),
        (".", {}, "no such file"),
        ("smollm", {}, "OWNER/NAME"),
    ],
)
def test_bad_input(name, options, message):
    with pytest.raises(InputError, match=message):
        local(name, **options)


def test_threads_are_checked_and_are_no_part_of_the_identity(monkeypatch):
    before = local().endpoint
    monkeypatch.setenv("DERAIL_THREADS", "1")
    assert local().endpoint == before
    monkeypatch.setenv("DERAIL_THREADS", "many")
    with pytest.raises(InputError, match="DERAIL_THREADS"):
        local()


def test_a_file_is_known_by_its_content(tmp_path):
    path = tmp_path / "m.gguf"
    path.write_bytes(b"GGUF one")
    first = local("m.gguf").endpoint
    path.write_bytes(b"GGUF two")
    assert local("m.gguf").endpoint != first
    path.write_bytes(b"<html>")
    with pytest.raises(InputError, match="not a GGUF file"):
        local("m.gguf")


def test_picking_a_file_in_a_repository():
    parts = ["m-Q8_0-00001-of-00002.gguf", "m-Q8_0-00002-of-00002.gguf"]
    listed = ["README.md", "m-Q4_0.gguf", "mmproj-Q8_0.gguf", *reversed(parts)]
    assert weights.choose("o/m", listed[:3], None) == ["m-Q4_0.gguf"]
    assert weights.choose("o/m", listed, "q8_0") == parts
    for files, file, message in [
        (listed, None, "several models"),
        (listed, "q5", "Unknown file"),
        (listed[:1], None, "no GGUF file"),
    ]:
        with pytest.raises(InputError, match=message):
            weights.choose("o/m", files, file)
