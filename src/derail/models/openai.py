"""Servers that speak OpenAI's chat completions: `openai:`, `azure:`, `openrouter:` and `ollama:`."""

import base64
import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode, urlsplit

from derail.core.errors import InputError, unknown
from derail.core.model import Connection, ModelSpec, Reply, Request
from derail.models import chat
from derail.models.capping import Caps
from derail.models.failures import Failure
from derail.models.hosted import Hosted
from derail.models.options import (
    MAX_TOKENS_NAMES,
    Key,
    Url,
    own_max_tokens,
    read_key,
    read_options,
    read_url,
    sent_secrets,
)
from derail.models.truncation import PromptCounts

if TYPE_CHECKING:
    from derail.models.http import Client


@dataclass(frozen=True)
class _Provider:
    url: str | None
    url_variables: tuple[str, ...]
    key_variable: str

    @property
    def variables(self) -> tuple[str, ...]:
        """Its key, and all of that family: OPENAI_* for OPENAI_API_KEY."""
        return (self.key_variable.removesuffix("API_KEY") + "*", *self.url_variables)


_PROVIDERS = {
    "openai": _Provider("https://api.openai.com/v1", ("OPENAI_BASE_URL",), "OPENAI_API_KEY"),
    "azure": _Provider(None, ("AZURE_OPENAI_ENDPOINT",), "AZURE_OPENAI_API_KEY"),
    "openrouter": _Provider("https://openrouter.ai/api/v1", ("OPENROUTER_BASE_URL",), "OPENROUTER_API_KEY"),
    "ollama": _Provider("http://localhost:11434/v1", ("OLLAMA_BASE_URL", "OLLAMA_HOST"), "OLLAMA_API_KEY"),
}
# What some servers demand of a request, and how they say so.
_DEMANDS = {
    "thought_signature": r"missing a .?thought.?signature",
    "reasoning_content": r"missing .?reasoning_content|reasoning_content.{0,60}(is missing|passed back)",
    "max_completion_tokens": r"max_tokens.{0,120}\buse.{0,3}max_completion_tokens",
}
_OPENAI_REASONERS = re.compile(r"o\d+(-|$)|gpt-([5-9]|[12]\d)\b")


def connect(spec: ModelSpec) -> Connection:
    owner, provider = f"{spec.provider}:{spec.name}", _PROVIDERS[spec.provider]
    options = read_options(spec)
    api = options.pop("api", "chat")
    if api not in ("chat", "responses"):
        raise InputError(f"{owner}: {unknown('api', str(api), ('chat', 'responses'))}")
    url = _locate(spec, read_url(owner, options, provider.url_variables), options)
    host = urlsplit(url.base).hostname or ""
    needs_key = host in ("api.openai.com", "openrouter.ai", "ollama.com") or host.endswith(".azure.com")
    key = read_key(owner, options, [provider.key_variable], required=needs_key)
    variables = (*provider.variables, key.variable)
    if api == "responses":
        from derail.models.native import connect_responses

        return replace(connect_responses(spec, url, key, options), variables=variables)
    secrets = key.secrets + url.secrets + sent_secrets(spec.options)
    model = _Chat(spec, url, key, options, secrets)
    model.renames_tools = needs_key  # a server of the user's own may well take any name
    return Connection(
        model,
        spec.name,
        url.public,
        secrets=secrets,
        free=spec.provider == "ollama" and host != "ollama.com" and not spec.name.endswith("cloud"),
        prepare=model.prepare,
        close=model.close,
        variables=variables,
    )


def _locate(spec: ModelSpec, given: Url | None, options: dict[str, Any]) -> Url:
    if given is None:
        if default := _PROVIDERS[spec.provider].url:
            return Url(default)
        raise InputError(
            f"azure:{spec.name} needs your resource's address. Set AZURE_OPENAI_ENDPOINT, "
            "or add base_url=https://NAME.openai.azure.com."
        )
    url = replace(given, base=given.base.removesuffix("/chat/completions"))
    bare = not urlsplit(url.base).path
    if spec.provider == "azure":
        if version := options.pop("api_version", None):
            path = f"/openai/deployments/{quote(spec.name, safe='')}" if bare else ""
            return replace(url, base=url.base + path, query=(*url.query, ("api-version", str(version))))
        return replace(url, base=f"{url.base}/openai/v1") if bare else url
    return replace(url, base=f"{url.base}/v1") if bare and spec.provider == "ollama" else url


class _Chat(Hosted):
    def __init__(
        self, spec: ModelSpec, url: Url, key: Key, options: dict[str, Any], secrets: tuple[str, ...]
    ) -> None:
        extra = options.pop("extra_body", None) or {}
        self._headers = options.pop("extra_headers", None) or {}
        settings = options | extra
        super().__init__(
            f"{spec.provider}:{spec.name}", list(settings), f"the key in {key.variable}", secrets
        )
        self._spec, self._url, self._api_key = spec, url, key
        self._routed = spec.provider == "openrouter" or urlsplit(url.base).hostname == "openrouter.ai"
        if self._routed and "reasoning_effort" in settings and "reasoning" not in settings:
            settings["reasoning"] = {"effort": settings.pop("reasoning_effort")}
        self._fixed = {"model": spec.name, **settings}
        self._caps = Caps(own_max_tokens(settings))
        self._demands: set[str] = set()
        if spec.provider in ("openai", "azure") and _OPENAI_REASONERS.match(spec.name):
            self._demands.add("max_completion_tokens")
        self._prompt_counts = PromptCounts()
        self._client: Client | None = None

    async def prepare(self) -> None:
        self._open()

    def _open(self) -> "Client":
        if self._client is None:
            from derail.models.http import Client

            self._api_key.check(self.owner)
            headers = {}
            if self._url.login:
                headers["Authorization"] = (
                    "Basic " + base64.b64encode(":".join(self._url.login).encode()).decode()
                )
            if (key := self._api_key.value) and self._spec.provider == "azure":
                headers["api-key"] = key
            elif key:
                headers.setdefault("Authorization", f"Bearer {key}")
            query = f"?{urlencode(self._url.query)}" if self._url.query else ""
            self._client = Client(f"{self._url.base}/chat/completions{query}", headers | self._headers)
        return self._client

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.close()

    def adapt(self, failure: Failure) -> str | None:
        demand = next((name for name, words in _DEMANDS.items() if failure.says(words)), None)
        if demand:
            self._demands.add(demand)
        return demand

    async def send(self, request: Request, preferences: dict[str, Any]) -> Reply:
        messages = [chat.write_message(message, self._demands) for message in request.messages]
        name = self._spec.name.lstrip("~")
        if self._routed and name.startswith(("anthropic/", "google/gemini")):
            # Gemini stores a new cache, at a price, wherever the last mark moves to.
            chat.mark_for_cache(messages, rolling=name.startswith("anthropic/"))
        body = {**self._fixed, **preferences, "messages": messages}
        if request.max_tokens:
            names = [name for name in MAX_TOKENS_NAMES if name in body] or ["max_tokens"]
            body |= dict.fromkeys(names, request.max_tokens)
        if "max_completion_tokens" in self._demands and "max_tokens" in body:
            body.setdefault("max_completion_tokens", body.pop("max_tokens"))
        if schema := preferences.get("response_format"):
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "answer", "schema": schema},
            }
        if request.tools:
            text = f'{chat.dumps(body)[:-1]},"tools":{chat.write_tools(tuple(request.tools))}}}'
        else:  # OpenAI rejects these without tools
            text = chat.dumps(
                {k: v for k, v in body.items() if k not in ("tool_choice", "parallel_tool_calls")}
            )
        answer = await self._open().post(text.encode())
        reply = chat.read_reply(answer, request)
        by_ollama = self._spec.provider == "ollama" or answer.get("system_fingerprint") == "fp_ollama"
        if by_ollama and (counted := chat.read_usage(answer.get("usage"))):
            self._prompt_counts.check(request, counted)
        return reply
