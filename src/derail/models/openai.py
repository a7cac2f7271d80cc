"""Servers that speak OpenAI's chat completions: `openai:`, `azure:`, `openrouter:` and `ollama:`."""

import base64
import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from derail.core.errors import InputError, unknown
from derail.core.model import ModelSpec, Reply, Request
from derail.models import chat
from derail.models.failures import Failure
from derail.models.hosted import Hosted
from derail.models.options import MAX_TOKENS_NAMES, Url
from derail.models.truncation import PromptCounts

if TYPE_CHECKING:
    from derail.models.http import Client


# What some servers demand of a request, and how they say so.
_DEMANDS = {
    "thought_signature": r"missing a .?thought.?signature",
    "reasoning_content": r"missing .?reasoning_content|reasoning_content.{0,60}(is missing|passed back)",
    "max_completion_tokens": r"max_tokens.{0,120}\buse.{0,3}max_completion_tokens",
}
_OPENAI_REASONERS = re.compile(r"o\d+(-|$)|gpt-([5-9]|[12]\d)\b")


class Chat(Hosted):
    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.uses_variables += (self.key_variables[0].removesuffix("API_KEY") + "*",)  # the key's family
        self.renames_tools = self.needs_key  # a server of the user's own may well take any name
        self._headers = self.options.pop("extra_headers", None) or {}
        extra = self.options.pop("extra_body", None) or {}
        self._fixed = fixed = {"model": spec.name, **self.options, **extra}
        self._routed = spec.provider == "openrouter" or self.url.host == "openrouter.ai"
        if self._routed and "reasoning_effort" in fixed and "reasoning" not in fixed:
            fixed["reasoning"] = {"effort": fixed.pop("reasoning_effort")}
        self._demands: set[str] = set()
        if spec.provider in ("openai", "azure") and _OPENAI_REASONERS.match(spec.name):
            self._demands.add("max_completion_tokens")
        self._prompt_counts = PromptCounts()

    @classmethod
    def connect(cls, spec: ModelSpec) -> Hosted:
        options = dict(spec.options)
        if (api := options.pop("api", "chat")) not in ("chat", "responses"):
            raise InputError(f"{spec.head}: {unknown('api', str(api), ('chat', 'responses'))}")
        model = cls(replace(spec, options=options))
        if api == "chat":
            return model
        from derail.models.native.clients import Responses

        return Responses(model)

    def locate(self, given: Url | None) -> Url:
        url = super().locate(given)
        return replace(url, base=url.base.removesuffix("/chat/completions"))

    @property
    def needs_key(self) -> bool:
        host = self.url.host
        if host in ("api.openai.com", "openrouter.ai", "ollama.com") or host.endswith(".azure.com"):
            return True
        return host != "localhost" and super().needs_key

    def open(self) -> "Client":
        from derail.models.http import Client

        self.key.check(self.owner)
        headers = {}
        if self.url.login:
            headers["Authorization"] = "Basic " + base64.b64encode(":".join(self.url.login).encode()).decode()
        if (key := self.key.value) and self.spec.provider == "azure":
            headers["api-key"] = key
        elif key:
            headers.setdefault("Authorization", f"Bearer {key}")
        query = f"?{urlencode(self.url.query)}" if self.url.query else ""
        return Client(f"{self.url.base}/chat/completions{query}", headers | self._headers)

    def adapt(self, failure: Failure) -> str | None:
        demand = next((name for name, words in _DEMANDS.items() if failure.says(words)), None)
        if demand:
            self._demands.add(demand)
        return demand

    async def send(self, request: Request, preferences: dict[str, Any]) -> Reply:
        messages = [chat.write_message(message, self._demands) for message in request.messages]
        name = self.name.lstrip("~")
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
        answer = await self.client.post(text.encode())
        reply = chat.read_reply(answer, request)
        by_ollama = self.spec.provider == "ollama" or answer.get("system_fingerprint") == "fp_ollama"
        if by_ollama and (counted := chat.read_usage(answer.get("usage"))):
            self._prompt_counts.check(request, counted)
        return reply


class OpenAI(Chat):
    default_url = "https://api.openai.com/v1"
    url_variables, key_variables = ("OPENAI_BASE_URL",), ("OPENAI_API_KEY",)


class OpenRouter(Chat):
    default_url = "https://openrouter.ai/api/v1"
    url_variables, key_variables = ("OPENROUTER_BASE_URL",), ("OPENROUTER_API_KEY",)


class Azure(Chat):
    url_variables, key_variables = ("AZURE_OPENAI_ENDPOINT",), ("AZURE_OPENAI_API_KEY",)

    def locate(self, given: Url | None) -> Url:
        if given is None:
            raise InputError(
                f"{self.owner} needs your resource's address. Set AZURE_OPENAI_ENDPOINT, "
                "or add base_url=https://NAME.openai.azure.com."
            )
        url = super().locate(given)
        if version := self.options.pop("api_version", None):
            dated = replace(url, query=(*url.query, ("api-version", str(version))))
            return dated.or_path(f"/openai/deployments/{quote(self.name, safe='')}")
        return url.or_path("/openai/v1")


class Ollama(Chat):
    default_url = "http://localhost:11434/v1"
    url_variables, key_variables = ("OLLAMA_BASE_URL", "OLLAMA_HOST"), ("OLLAMA_API_KEY",)

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.free = self.url.host != "ollama.com" and not self.name.endswith("cloud")

    def locate(self, given: Url | None) -> Url:
        return super().locate(given).or_path("/v1")
