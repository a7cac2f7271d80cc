"""The `mcpServers` file, as MCP hosts write it."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlsplit

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, ValidationError

from derail.core.data import render
from derail.core.errors import InputError
from derail.core.files import read_commented_json, read_data
from derail.core.tools import problems

_SECTIONS = ("mcpServers", "servers", "mcp_servers", "context_servers")
_EXAMPLE = '{"mcpServers": {"files": {"command": "npx", "args": ["..."]}}}'
_VARIABLE = re.compile(r"\$\{(?:env:)?(?P<name>[\w:.-]+?)(?::-(?P<default>[^}]*))?\}")
_SECRET_NAME = re.compile(r"key|token|secret|passw|credential|authorization|cookie", re.IGNORECASE)
_SHORTEST_SECRET = 12  # under any other name, a shorter value is a setting such as "production"
_FRONTING = "DERAIL_FRONTING"  # the server files of the proxies above this process

_Text = Annotated[str, BeforeValidator(lambda it: render(it) if isinstance(it, int | float) else it)]


@dataclass(frozen=True)
class ServerEntry:
    """How to reach one server: by `command`, or at `url`."""

    name: str
    place: str  # for messages
    command: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict, repr=False)
    folder: str | None = None
    url: str = field(default="", repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    sse: bool = False  # the HTTP transport that came before Streamable HTTP
    only: tuple[str, ...] | None = None  # of its tools
    without: tuple[str, ...] = ()
    secrets: tuple[str, ...] = field(default=(), repr=False)

    def offers(self, tool: str) -> bool:
        return tool not in self.without and (self.only is None or tool in self.only)


class _Written(BaseModel):
    """Other keys are the host's own business."""

    command: str | list[_Text] = ""
    args: list[_Text] = []
    env: dict[str, _Text | None] = Field({}, validation_alias=AliasChoices("env", "environment"))
    cwd: str = ""
    url: str = Field("", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[str, _Text] = Field({}, validation_alias=AliasChoices("headers", "http_headers"))
    type: str = Field("", validation_alias=AliasChoices("type", "transport", "transportType"))
    only: list[str] | None = Field(None, validation_alias=AliasChoices("includeTools", "enabled_tools"))
    without: list[str] = Field(
        [], validation_alias=AliasChoices("disabledTools", "excludeTools", "disabled_tools")
    )


def command_entry(words: Sequence[str]) -> ServerEntry:
    """The one server of `-- COMMAND`. Its host gave the proxy the environment that was meant for it."""
    environment = _inherited()
    named = [value for name, value in environment.items() if _SECRET_NAME.search(name) and _long(value)]
    secrets = (*named, *_in_arguments(words))
    return ServerEntry("server", f"The server {words[0]!r}", tuple(words), environment, secrets=secrets)


def read_servers(path: Path) -> list[ServerEntry]:
    """The entries that are switched on."""
    above = os.environ.get(_FRONTING, "").splitlines()
    if os.path.realpath(path) in above:
        raise InputError(f"{path}: one of its servers is a proxy for this same file. Remove that entry.")
    data = read_data(path) if path.suffix.lower() in (".toml", ".yaml", ".yml") else read_commented_json(path)
    data = data["mcp"] if isinstance(data, dict) and "mcp" in data else data
    section = next((key for key in _SECTIONS if isinstance(data, dict) and key in data), None)
    if section is None or not isinstance(data[section], dict):
        raise InputError(f"{path}: has no mcpServers object. Write it as {_EXAMPLE}.")
    # A key in the proxy's environment is for a defense's model, unless an entry asks for it by name.
    inherited = {name: value for name, value in _inherited().items() if not _SECRET_NAME.search(name)}
    inherited[_FRONTING] = "\n".join([*above, os.path.realpath(path)])
    entries = [
        _entry(name, written, f"{path}, {section}.{name}", inherited)
        for name, written in data[section].items()
        if not (
            isinstance(written, dict) and (written.get("disabled") is True or written.get("enabled") is False)
        )
    ]
    if not entries:
        raise InputError(f"{path}: {section} has no server that is switched on. Add one, as in {_EXAMPLE}.")
    return entries


def _inherited() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != "DERAIL_PROMPT"}


def _entry(name: str, data: Any, place: str, inherited: dict[str, str]) -> ServerEntry:
    written = _checked(data, place)
    filled: list[tuple[str, str]] = []

    def fill(text: str) -> str:
        return _VARIABLE.sub(value_of, text)

    def value_of(found: re.Match[str]) -> str:
        known = {"userHome": str(Path.home()), "workspaceFolder": os.getcwd(), **os.environ}
        value = known.get(found["name"]) or found["default"]
        if value is None and found["name"] not in known:
            raise InputError(
                f"{place}: {found[0]} is not set. Set it in the environment, or write its value."
            )
        filled.append((found["name"], value or ""))
        return value or ""

    first = [written.command.strip()] if isinstance(written.command, str) else written.command
    words = [os.path.expanduser(fill(word)) for word in (*first, *written.args)] if written.command else []
    own = {key: fill(value) for key, value in written.env.items() if value is not None}
    headers = {key: fill(value).strip() for key, value in written.headers.items()}
    _require_sendable(headers, place)
    url = fill(written.url).strip()
    named = [*own.items(), *headers.items(), *_in_address(url, place), *filled]
    secrets = [value for key, value in named if _SECRET_NAME.search(key) or _long(value)]
    secrets += [value.split()[-1] for value in headers.values() if value in secrets and " " in value]
    return ServerEntry(
        name,
        place,
        tuple(words),
        inherited | own,
        os.path.expanduser(fill(written.cwd)) or None,
        url,
        headers,
        written.type.lower() == "sse" or (not written.type and urlsplit(url).path.endswith("/sse")),
        None if written.only is None else tuple(written.only),
        tuple(written.without),
        (*secrets, *_in_arguments(words)),
    )


def _checked(data: Any, place: str) -> _Written:
    if not isinstance(data, dict):
        raise InputError(f"{place}: must be an object with a command or a url, as in {_EXAMPLE}.")
    try:
        written = _Written.model_validate({key: value for key, value in data.items() if value is not None})
    except ValidationError as error:
        raise InputError(f"{place}: {problems(error)}. Write it as in {_EXAMPLE}.") from None
    if bool(written.command) == bool(written.url):
        raise InputError(f"{place}: needs either a command or a url. Give exactly one.")
    if not all(isinstance(data.get(key, True), bool) for key in ("disabled", "enabled")):
        raise InputError(f"{place}: disabled and enabled are true or false. Write one, without quotes.")
    if data.get("envFile"):
        raise InputError(f"{place}: derail does not read envFile. Put the values under env, or as ${{NAME}}.")
    return written


def _require_sendable(headers: dict[str, str], place: str) -> None:
    """A pasted token may bring a line break or a no-break space. The message must not show the token."""
    for name, value in headers.items():
        if odd := re.search(r"[^\t -~]", name + value):
            raise InputError(
                f"{place}: the header {name!r} holds U+{ord(odd[0]):04X}, which HTTP cannot carry. "
                "Type it again, in plain ASCII on one line."
            )


def _long(value: str) -> bool:
    return len(value) >= _SHORTEST_SECRET and "\0" not in value and not os.path.exists(value)


def _in_address(url: str, place: str) -> list[tuple[str, str]]:
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = None
    if parts is None or (url and (parts.scheme not in ("http", "https") or not parts.hostname)):
        raise InputError(
            f"{place}: its url is no web address. Write one that starts with http:// or https://."
        )
    return [("password", parts.password or ""), *parse_qsl(parts.query)]


def _in_arguments(words: Sequence[str]) -> Iterator[str]:
    """The values in `--api-key VALUE` and `API_KEY=VALUE`."""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        name, equals, value = word.partition("=")
        if _SECRET_NAME.search(name) and (equals or (name.startswith("-") and not following.startswith("-"))):
            yield value if equals else following
