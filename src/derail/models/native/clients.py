"""`anthropic:`, `google:`, `vertex:`, `bedrock:`, and OpenAI's Responses API."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from derail.core.errors import InputError, missing_extra
from derail.core.model import ModelSpec
from derail.models.hosted import Hosted
from derail.models.native import Built, Native
from derail.models.options import Url

_NO_KEY = "none"  # with no key at all, an SDK looks for one in the environment
_CLAUDE_MAX_TOKENS = 16_384  # Claude needs a figure
_BEDROCK_THREADS = 256  # boto3 blocks, so each request in flight takes a thread
_AWS_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_SAMPLING = ("temperature", "top_p", "top_k")


def _divide(options: dict[str, Any], prefix: str, *mapped: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings that pydantic-ai translates, and those that go into the request as they are."""
    rest = {name: value for name, value in options.items() if value is not None}
    rest |= rest.pop("extra_body", {})
    if "max_completion_tokens" in rest:
        rest["max_tokens"] = rest.pop("max_completion_tokens")
    ours = ("max_tokens", "thinking_summary", "cache", "tool_choice", "extra_headers", *mapped)
    settings = {name: rest.pop(name) for name in list(rest) if name in ours or name.startswith(prefix)}
    if effort := rest.pop("reasoning_effort", None):
        settings["thinking"] = effort != "none" and effort
    return {"cache": True, **settings}, rest


def _thinks(settings: dict[str, Any], rest: dict[str, Any]) -> bool:
    return bool(settings.get("thinking") or settings.get("anthropic_thinking") or rest.get("thinking"))


def _claude(target: Native, client: Callable[..., Any]) -> Built:
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    from derail.models.native import transport

    settings, rest = _divide(target.options, "anthropic_", *_SAMPLING, "parallel_tool_calls")
    if not _thinks(settings, rest):
        settings.setdefault("max_tokens", _CLAUDE_MAX_TOKENS)  # else it is the model's most
    http = transport.client(target.options)
    common: dict[str, Any] = {"base_url": target.url.base or None, "max_retries": 0, "http_client": http}
    if settings.keys() & _SAMPLING:  # later versions of the API reject these on every model
        common["default_headers"] = {"anthropic-version": "2023-06-01"}
    model = AnthropicModel(target.name, provider=AnthropicProvider(anthropic_client=client(**common)))
    return Built(model, settings | ({"extra_body": rest} if rest else {}), http.aclose)


def _gemini(target: Native, *, vertex: bool, **login: Any) -> Built:
    from google.genai import Client, types
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider
    from pydantic_ai.providers.google_cloud import GoogleCloudProvider

    from derail.models.native import transport

    sampling = (*_SAMPLING, "seed", "presence_penalty", "frequency_penalty")
    settings, rest = _divide(target.options, "google_", *sampling, "stop_sequences", "service_tier")
    http = transport.client(target.options)
    options = types.HttpOptions(
        base_url=target.url.base or None,
        httpx_async_client=http,
        retry_options=types.HttpRetryOptions(attempts=1),
        extra_body=rest or None,
    )
    client = Client(vertexai=vertex, http_options=options, **login)
    provider = GoogleCloudProvider(client=client) if vertex else GoogleProvider(client=client)
    return Built(GoogleModel(target.name, provider=provider), settings, http.aclose)


class Anthropic(Native):
    api = sdk = extra = "anthropic"
    default_url = "https://api.anthropic.com"
    url_variables, key_variables = ("ANTHROPIC_BASE_URL",), ("ANTHROPIC_API_KEY",)
    uses_variables = ("ANTHROPIC_*",)

    def locate(self, given: Url | None) -> Url:
        return Url(super().locate(given).base.removesuffix("/v1"))  # the SDK adds it

    def build(self) -> Built:
        from anthropic import AsyncAnthropic

        return _claude(self, partial(AsyncAnthropic, api_key=self.key.value or _NO_KEY))


class Google(Native):
    api, sdk, extra = "google", "google.genai", "google"
    default_url = "https://generativelanguage.googleapis.com"
    url_variables, key_variables = ("GOOGLE_GEMINI_BASE_URL",), ("GOOGLE_API_KEY", "GEMINI_API_KEY")
    uses_variables = ("GOOGLE_*", "GEMINI_*")

    def build(self) -> Built:
        return _gemini(self, vertex=False, api_key=self.key.value or _NO_KEY)


class Vertex(Native):
    api, sdk, extra, vendor = "google", "google.genai", "vertex", "google"
    url_variables, key_variables = ("GOOGLE_VERTEX_BASE_URL",), ("VERTEX_API_KEY",)
    uses_variables = ("GOOGLE_*", "VERTEX_*")
    places = (("project", "GOOGLE_CLOUD_PROJECT"), ("location", "GOOGLE_CLOUD_LOCATION"))

    def __init__(self, spec: ModelSpec) -> None:
        if spec.name.startswith("claude"):
            self.api = self.sdk = self.extra = "anthropic"
        super().__init__(spec)
        self._region = self.place.get("location", "global")
        self.endpoint = self.endpoint or f"vertex/{self._region}"

    def build(self) -> Built:
        key, ambient = self.key.value or _NO_KEY, self.in_cloud and not self.key.value
        if self.api == "google" and not ambient:
            return _gemini(self, vertex=True, api_key=key, **self.place)
        credentials, project = self._login() if ambient else (None, None)
        if not (project := self.place.get("project", project)):
            raise InputError(f"{self.owner} needs a project. Add project=ID, or set GOOGLE_CLOUD_PROJECT.")
        login: dict[str, Any] = {"credentials": credentials}
        if self.api == "google":
            return _gemini(self, vertex=True, project=project, location=self._region, **login)
        from anthropic import AsyncAnthropicVertex

        login |= {"access_token": None if credentials else key, "project_id": project}
        return _claude(self, partial(AsyncAnthropicVertex, region=self._region, **login))

    def _login(self) -> tuple[Any, str | None]:
        """Application Default Credentials, and their project."""
        try:
            import google.auth
        except ImportError:
            raise missing_extra(self.owner, "vertex") from None
        try:
            return google.auth.default(scopes=["https://www.googleapis.com/auth/cloud-platform"])
        except google.auth.exceptions.GoogleAuthError:
            raise InputError(
                f"{self.owner} found no Google Cloud credentials. Run `gcloud auth application-default "
                f"login`, or set GOOGLE_APPLICATION_CREDENTIALS or {self.key.variable}."
            ) from None


class Bedrock(Native):
    api, sdk, extra, vendor = "bedrock", "boto3", "bedrock", "aws"
    url_variables = ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL")
    key_variables, uses_variables = ("AWS_BEARER_TOKEN_BEDROCK",), ("AWS_*",)
    places = (("region", "AWS_REGION", "AWS_DEFAULT_REGION"), ("profile", "AWS_PROFILE"))
    concurrency = _BEDROCK_THREADS

    def __init__(self, spec: ModelSpec) -> None:
        self.secrets = tuple(filter(None, map(os.environ.get, _AWS_KEYS)))
        super().__init__(spec)
        place = self.place.get("region") or self.place.get("profile", "default")
        self.endpoint = self.endpoint or f"bedrock/{place}"

    def build(self) -> Built:
        import anyio.to_thread
        import boto3
        from botocore import UNSIGNED, exceptions
        from botocore.config import Config
        from pydantic_ai.models.bedrock import BedrockConverseModel
        from pydantic_ai.providers.bedrock import BedrockProvider

        from derail.models.native import transport

        settings, rest = _divide(self.options, "bedrock_", *_SAMPLING, "stop_sequences")
        if rest:
            settings["bedrock_additional_model_requests_fields"] = rest
        token = self.key.value
        signed = not token and (self.in_cloud or "profile" in self.place or "AWS_ACCESS_KEY_ID" in os.environ)
        config = Config(
            retries={"total_max_attempts": 1, "mode": "standard"},
            max_pool_connections=_BEDROCK_THREADS,
            read_timeout=transport.PATIENCE,
            connect_timeout=30,
            signature_version=None if signed else UNSIGNED,
        )
        try:
            session = boto3.Session(
                region_name=self.place.get("region"), profile_name=self.place.get("profile")
            )
            if not session.region_name:
                raise InputError(f"{self.owner} needs a region. Add region=NAME, or set AWS_REGION.")
            if signed and session.get_credentials() is None:
                raise InputError(
                    f"{self.owner} found no AWS credentials. Set {self.key.variable}, or AWS_ACCESS_KEY_ID "
                    "and AWS_SECRET_ACCESS_KEY, or add profile=NAME."
                )
            client = session.client("bedrock-runtime", endpoint_url=self.url.base or None, config=config)
        except (exceptions.BotoCoreError, exceptions.ClientError) as error:
            raise InputError(f"{self.owner}: {error}") from None

        def authorize(request: Any, **_: Any) -> None:
            request.headers["Authorization"] = f"Bearer {token}"

        async def close() -> None:
            client.close()

        if token:
            client.meta.events.register("before-send.bedrock-runtime", authorize)
        client.meta.events.register_last(
            "before-send.bedrock-runtime", transport.bedrock_sender(self.options, client)
        )
        threads = anyio.to_thread.current_default_thread_limiter()
        threads.total_tokens = max(threads.total_tokens, _BEDROCK_THREADS)
        model = BedrockConverseModel(self.name, provider=BedrockProvider(bedrock_client=client))
        # Without a figure, pydantic-ai streams Claude's reply, which takes another IAM permission.
        if isinstance(most := model.profile.get("anthropic_max_output_tokens"), int):
            settings.setdefault(
                "max_tokens", most if _thinks(settings, rest) else min(most, _CLAUDE_MAX_TOKENS)
            )
        return Built(model, settings, close)


class Responses(Native):
    """The other API of a server that speaks chat completions, at its address and with its key."""

    api, sdk, extra, efforts = "responses", "openai", "responses", ()

    def __init__(self, chat: Hosted) -> None:
        self._chat = chat
        self.key_variables, self.uses_variables = chat.key_variables, chat.uses_variables
        super().__init__(chat.spec)
        self.endpoint += "/responses"

    def locate(self, given: Url | None) -> Url:
        return Url(super().locate(self._chat.url).base.removesuffix("/responses"))

    @property
    def needs_key(self) -> bool:
        return self._chat.needs_key

    def build(self) -> Built:
        import openai
        from pydantic_ai.models.openai import OpenAIResponsesModel
        from pydantic_ai.providers.openai import OpenAIProvider

        from derail.models.native import transport

        settings, rest = _divide(self.options, "openai_", "parallel_tool_calls")
        if settings.pop("thinking", None) is not None:
            settings["openai_reasoning_effort"] = self.options["reasoning_effort"]
        settings.setdefault(
            "openai_store", False
        )  # unlike chat completions, this API keeps replies by default
        http = transport.client(self.options)
        client = openai.AsyncOpenAI(
            api_key=self.key.value or _NO_KEY, base_url=self.url.base, max_retries=0, http_client=http
        )
        if self.spec.provider != "openai":  # the SDK reads these from OPENAI_* variables
            client._custom_headers = {}
            client.organization = client.project = client.admin_api_key = None
        model = OpenAIResponsesModel(self.name, provider=OpenAIProvider(openai_client=client))
        return Built(model, settings | ({"extra_body": rest} if rest else {}), http.aclose)
