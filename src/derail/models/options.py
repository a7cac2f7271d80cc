"""A hosted model's options: where requests go, with which key, and the settings that they carry."""

import base64
import difflib
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from derail.core.errors import InputError
from derail.core.model import ModelSpec


def _must_be(description: str, **limits: Any) -> Any:
    return Field(None, description=description, **limits)


_HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
_HeaderValue = Annotated[str, Field(pattern=r"^[ -~]*$")]


class _Common(BaseModel):
    """The options that providers share. Each description completes "It must be ..."."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True)

    base_url: str | None = _must_be("a URL")
    api_key_env: str | None = _must_be("the name of an environment variable")
    reasoning_effort: str | None = _must_be("a level such as low, medium or high")
    temperature: float | None = _must_be("a number, 0 or above", ge=0)
    top_p: float | None = _must_be("a number from 0 to 1", ge=0, le=1)
    top_k: int | None = _must_be("a whole number")
    seed: int | None = _must_be("a whole number")
    max_tokens: int | None = _must_be("a whole number above 0", gt=0)
    max_completion_tokens: int | None = _must_be("a whole number above 0", gt=0)
    frequency_penalty: float | None = _must_be("a number")
    presence_penalty: float | None = _must_be("a number")
    parallel_tool_calls: bool | None = _must_be("true or false")
    extra_body: dict[str, Any] | None = _must_be("a JSON object")
    extra_headers: dict[_HeaderName, _HeaderValue] | None = _must_be("a JSON object of header names and text")
    stream: Literal[False] | None = _must_be("false: derail reads whole replies")
    n: int | None = _must_be("1: use --repeats for more samples", ge=1, le=1)


# A name that is very close to one of these is a slip. The runner takes the last four before we see them.
_SPELLINGS = (*_Common.model_fields, "api_version", "retries", "timeout", "price_in", "price_out")
_NOT_SLIPS = {"max_new_tokens", "max_output_tokens", "max_input_tokens", "top_a", "top_n"}
_ALIASES = {"temp": "temperature", "effort": "reasoning_effort", "url": "base_url", "api_base": "base_url"}
_KEYS = re.compile(
    r"key|token|.*(authorization|password|secret|(api|access|secret)key"
    r"|(api|access|auth|bearer|session|azuread|hf)token)"
)
MAX_TOKENS_NAMES = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_OURS = ("model", "messages", "tools")


def read_options(spec: ModelSpec) -> dict[str, Any]:
    """A checked copy of the options. Names that we do not know pass: vendors have many of their own."""
    owner, known = spec.head, {*_SPELLINGS, *_NOT_SLIPS}
    refuse_keys(spec, "name that with api_key_env=NAME")
    for name in spec.options:
        if name in _OURS:
            raise InputError(f"{owner}: derail sets {name!r} itself. Remove the option.")
        if name not in known and (meant := _meant(name)):
            raise InputError(
                f"{owner}: unknown option {name!r}. Did you mean {meant!r}? "
                f'If the server does take it, write extra_body={{"{name}": ...}}.'
            )
    try:
        _Common.model_validate(dict(spec.options))
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        given = name if name == "extra_headers" else f"{name}={spec.options[name]}"
        raise InputError(
            f"{owner}: {given} is not valid. It must be {_Common.model_fields[name].description}."
        ) from None
    return dict(spec.options)  # as written: a temperature of 0 must not become 0.0 in a row's name


def refuse_keys(spec: ModelSpec, advice: str) -> None:
    for name, value in spec.options.items():
        if name != "extra_headers" and (key := _key_name(name, value)):
            raise InputError(
                f"{spec.head}: {key}= is refused, because options are stored with the results. "
                f"Put the key in an environment variable, and {advice}."
            )


def own_max_tokens(options: Mapping[str, Any]) -> int | None:
    """The longest reply that the options allow."""
    given = map({**options, **(options.get("extra_body") or {})}.get, MAX_TOKENS_NAMES)
    return max((it for it in given if isinstance(it, int) and it > 0), default=None)


def _key_name(name: str, value: Any) -> str | None:
    """The name of a credential in this option, or in the objects that it holds."""
    if isinstance(value, dict):
        return next(filter(None, (_key_name(*item) for item in value.items())), None)
    return name if _KEYS.fullmatch(re.sub(r"[_-]", "", name.lower())) else None


def _meant(name: str) -> str | None:
    plain = name.lower().replace("-", "_")
    if plain.endswith(("headers", "query")):  # as request settings, these would not be recorded
        return "extra_headers" if plain.endswith("headers") else "base_url"
    near = difflib.get_close_matches(plain, _SPELLINGS, n=1, cutoff=0.85)
    return _ALIASES.get(plain) or (near[0] if near else None)


def sent_secrets(options: Mapping[str, Any]) -> tuple[str, ...]:
    """The credentials in `extra_headers`, and in the address of a proxy."""
    found: list[str] = []
    for name, value in (options.get("extra_headers") or {}).items():
        if not is_secret(name):
            continue
        scheme, _, token = value.partition(" ")
        found.append(token.strip() if token and scheme.isalpha() else value)
        if "cookie" in name.lower():
            found += [pair.partition("=")[2] for pair in value.split(";")]
        if scheme.lower() == "basic":
            with suppress(ValueError):
                found.append(base64.b64decode(token).decode().partition(":")[2])
    for name, value in os.environ.items():
        if name.lower().endswith("_proxy") and (login := re.search(r":([^/:@]+)@", value)):
            found.append(unquote(login[1]))
    return tuple(filter(None, found))


def header_settings(options: Mapping[str, Any]) -> dict[str, str]:
    """The headers that are no credentials, and so may change a result."""
    headers = options.get("extra_headers") or {}
    return {name.lower(): value for name, value in headers.items() if not is_secret(name)}


@dataclass(frozen=True)
class Url:
    base: str  # no credentials, query or final slash
    query: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    login: tuple[str, str] | None = field(default=None, repr=False)

    @property
    def host(self) -> str:
        return urlsplit(self.base).hostname or ""

    def or_path(self, path: str) -> "Url":
        """With this path, unless it has one."""
        return self if urlsplit(self.base).path else replace(self, base=self.base + path)

    @property
    def public(self) -> str:
        shown = [pair for pair in self.query if not is_secret(pair[0])]
        return f"{self.base}?{urlencode(shown)}" if shown else self.base

    @property
    def secrets(self) -> tuple[str, ...]:
        found = [value for name, value in self.query if is_secret(name)]
        if self.login:
            password = self.login[1] or self.login[0]
            # A very short one is recognised only beside its user, as a Basic header holds it.
            found += [password] if len(password) > 5 else [password, ":".join(self.login)]
        return tuple(filter(None, found))


def is_secret(parameter: str) -> bool:
    return re.search("key|token|secret|sig|code|pass|auth|cookie", parameter, re.IGNORECASE) is not None


def read_url(owner: str, options: dict[str, Any], variables: Sequence[str]) -> Url | None:
    """Takes `base_url` out of `options`, or else reads the first of `variables` that is set."""
    sources = [("base_url", options.pop("base_url", None)), *((v, os.environ.get(v)) for v in variables)]
    source, text = next(((name, it.strip()) for name, it in sources if it and it.strip()), ("", ""))
    if not text:
        return None
    if source == "OLLAMA_HOST" and "://" not in text:  # Ollama's own notation is host[:port]
        text = f"http://{text}" if re.search(r":\d+", text) else f"http://{text}:11434"
    try:
        parts = urlsplit(text)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and " " not in text
    except ValueError:
        valid = False
    if not valid:
        raise InputError(f"{owner}: {source} is not a URL. Write it in full, as in http://localhost:8000/v1.")
    base = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
    login = (unquote(parts.username or ""), unquote(parts.password or "")) if "@" in parts.netloc else None
    return Url(base, tuple(parse_qsl(parts.query)), login)


@dataclass(frozen=True)
class Key:
    variable: str
    value: str = field(repr=False)
    required: bool

    def check(self, owner: str) -> None:
        if self.required and not self.value:
            raise InputError(
                f"{owner} needs an API key. Set the environment variable {self.variable}, "
                "or name another with api_key_env=NAME."
            )
        if not (self.value.isascii() and self.value.isprintable()):
            raise InputError(f"{owner}: {self.variable} holds characters that no key has. Copy it again.")

    @property
    def secrets(self) -> tuple[str, ...]:
        return (self.value,) if self.value else ()


def read_key(owner: str, options: dict[str, Any], variables: Sequence[str], *, required: bool) -> Key:
    """Takes `api_key_env` out of `options`. A variable that the user names must be set."""
    if named := options.pop("api_key_env", None):
        looks_like_key = len(named) > 24 and not named.isupper() and named not in os.environ
        if looks_like_key or not re.fullmatch(r"[A-Za-z_]\w*", named):
            raise InputError(f"{owner}: api_key_env takes the name of an environment variable, not a key.")
        variables, required = [named], True
    variable = next((name for name in variables if os.environ.get(name, "").strip()), variables[0])
    return Key(variable, os.environ.get(variable, "").strip(), required)
