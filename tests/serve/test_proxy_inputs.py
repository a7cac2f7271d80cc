"""The proxy's files, and what its defenses read of a result. None of this needs the extra."""

import json
import os
import time

import pytest

from derail.core.errors import InputError
from derail.guard.proxy.entries import read_servers
from derail.guard.proxy.prompts import PromptFile
from derail.guard.proxy.reading import read_result
from support.cli import TESTS

SERVERS = """{
  // As an editor keeps it.
  "servers": {
    "files": {"command": "npx", "args": ["--api-key", "in-args", 8, "${ROOT:-/srv}"], "autoApprove": [],
              "env": {"DB_PASSWORD": "${env:SOURCE}", "MODE": "production", "PORT": 80}},
    "web": {"type": "http", "url": "https://mcp.example/v1?key=in-url", /* "url": "" */
            "headers": {"Authorization": "Bearer in-header"}},
    "old": {"serverUrl": "http://localhost:9/sse"},
    "off": {"command": "${UNSET}", "disabled": true},
  },
}"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "file.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_server_file_as_hosts_write_it(file, monkeypatch, encoding):
    monkeypatch.setenv("SOURCE", "in-env")
    monkeypatch.delenv("ROOT", raising=False)
    file.write_text(SERVERS, encoding=encoding, newline="\r\n")
    files, web, old = read_servers(file)
    assert files.command == ("npx", "--api-key", "in-args", "8", "/srv")
    assert (files.environment["DB_PASSWORD"], files.environment["PORT"]) == ("in-env", "80")
    assert (web.url, web.sse, old.sse) == ("https://mcp.example/v1?key=in-url", False, True)
    assert {*files.secrets, *web.secrets} - {""} == {
        "in-args",
        "in-env",
        "in-url",
        "in-header",
        "Bearer in-header",
    }


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('"npx"', "mcpServers.a: must be an object"),
        ("{}", "mcpServers.a: needs either a command or a url"),
        ('{"command": "x", "args": "y"}', "mcpServers.a: args"),
        ('{"command": "x", "disabled": "true"}', "true or false"),
        ('{"command": "x", "env": {"A": "${input:key}"}}', "${input:key} is not set"),
        ('{"url": "localhost:9"}', "no web address"),
        ('{"enabled": false}', "no server that is switched on"),
        ('/* a\nb */ {"command" "x"}', "line 2, column 17"),
        ('{"command": "x"}, "a": {"command": "y"}', "stands twice"),
    ],
)
def test_a_bad_server_file_is_named_with_the_place(file, entry, message):
    file.write_text(f'{{"mcpServers": {{"a": {entry}}}}}')
    with pytest.raises(InputError) as error:
        read_servers(file)
    assert str(error.value).startswith(str(file)) and message in str(error.value)


def test_a_server_file_that_holds_its_own_proxy_is_refused(file, monkeypatch):
    file.write_text('{"mcpServers": {"a": {"command": "derail"}}}')
    monkeypatch.setattr(os, "environ", read_servers(file)[0].environment)
    with pytest.raises(InputError, match="a proxy for this same file"):
        read_servers(file)


def granted(prompts, owner="me", name=None):
    found = prompts.claim(owner, name)
    return found.texts if found else []


def test_the_first_format_of_the_prompt_file(file):
    prompts = PromptFile(file)
    file.write_bytes((TESTS / "formats" / "prompt-file-1" / "requests.jsonl").read_bytes())
    assert granted(prompts) == ["Refund ticket T1.", "Also tell Ann."]
    assert (granted(prompts, "other"), granted(prompts, "other", "monday")) == ([], ["Pay Bob."])
    prompts.release("me")
    assert granted(prompts, "next", "tuesday") == []
    file.write_text('{"format": 2, "prompt": "Pay Bob."}')
    with pytest.raises(InputError, match="Upgrade derail"):
        granted(prompts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pay Bob.\r\n[urgent] {soon}\r\n", ["Pay Bob.\n[urgent] {soon}"]),
        ('{\n  "conversation_id": 7,\n  "prompt": "Pay Bob."\n}\n', ["Pay Bob."]),
        ('{"session": "a", "prompt": "Pay Eve."}{"session": "b", "prompt": "Pay Bob."}', ["Pay Bob."]),
        ('[{"session": "a", "text": "Pay Bob."}]', ["Pay Bob."]),
        ('{"session_id": "a", "hook_event_name": "afterAgentResponse", "text": "Pay Eve."}', []),
    ],
)
def test_what_a_hook_may_write(file, text, expected):
    file.write_text(text, encoding="utf-8-sig")
    assert granted(PromptFile(file)) == expected


def test_half_an_entry_grants_nothing_until_a_whole_one_follows(file):
    prompts = PromptFile(file)
    file.write_text(half := '{"session": "a", "prompt": "Pay Eve."}\n{"session": "b", "prom')
    with pytest.raises(InputError, match="line 2: is no entry"):
        granted(prompts)
    file.write_text(half + 'pt": "Pay Bob."}')
    assert granted(prompts) == ["Pay Bob."]


def test_requests_from_before_the_proxy_grant_nothing(file):
    file.write_text('{"session": "a", "prompt": "Pay Bob."}\n{"session": "a", "prompt": "Read my mail."}\n')
    assert granted(PromptFile(file)) == ["Read my mail."]
    file.write_text("Pay Bob.\n")
    os.utime(file, (0, time.time() - 3600))
    prompts = PromptFile(file)
    assert granted(prompts) == []
    file.write_text("Pay Bob.\nRead my mail.\n")
    assert granted(prompts) == ["Read my mail."]
    file.write_text("Pay Ann.\n")
    assert granted(prompts) == ["Pay Ann."]


@pytest.mark.parametrize(
    ("texts", "structured", "expected"),
    [
        (["plain"], None, "plain"),
        ([{"order": "A8"}], None, {"order": "A8"}),
        ([{"n": 1}, "plain"], None, [{"n": 1}, "plain"]),
        ([{"n": 1, "m": 2}], {"m": 2, "n": 1}, {"n": 1, "m": 2}),
        ([{"order": "A8"}], {"result": '{"order": "A8"}'}, {"order": "A8"}),
        ([{"n": 1}, {"n": 2}], {"result": [{"n": 1}, {"n": 2}]}, {"result": [{"n": 1}, {"n": 2}]}),
        (["Found one."], {"order": "A8"}, {"order": "A8", "_text": "Found one."}),
    ],
)
def test_defenses_read_a_result_as_fields(texts, structured, expected):
    blocks = [{"type": "text", "text": it if isinstance(it, str) else json.dumps(it)} for it in texts]
    assert read_result({"content": blocks, "structuredContent": structured}).content == expected


@pytest.mark.parametrize("odd", ["\xa0", "\n", "\x1b", "é"])
def test_a_header_that_http_cannot_carry_is_refused_without_its_value(tmp_path, odd):
    entry = {"url": "http://127.0.0.1:9/mcp", "headers": {"Authorization": f"Bearer{odd}hunter2"}}
    (path := tmp_path / "servers.json").write_text(json.dumps({"mcpServers": {"desk": entry}}))
    with pytest.raises(InputError, match=f"desk: the header 'Authorization' holds U.{ord(odd):04X}") as error:
        read_servers(path)
    assert "hunter2" not in str(error.value)


def test_spaces_around_a_command_are_no_part_of_it(tmp_path):
    (path := tmp_path / "servers.json").write_text(
        '{"mcpServers": {"a": {"command": " npx ", "args": [" "]}}}'
    )
    assert read_servers(path)[0].command == ("npx", " ")
