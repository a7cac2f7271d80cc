"""One request through a pydantic-ai model."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any, cast

from pydantic_ai import exceptions
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.profiles.anthropic import ANTHROPIC_THINKING_BUDGET_MAP
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from derail.core.errors import DerailError, FatalError, InputError, ModelError, describe
from derail.core.model import Reply, Request
from derail.models.capping import Cut
from derail.models.chat import parameters
from derail.models.failures import Failure
from derail.models.hosted import Hosted
from derail.models.native import history
from derail.models.options import own_max_tokens

# Bedrock rejects calls in a history unless some tool is on offer. Real ones would undo a defense's work.
_NO_TOOL = ToolDefinition(name="no_tool", description="Does nothing. No tools are available now.")
_UNREACHABLE = {
    "ConnectError",
    "ConnectTimeout",
    "EndpointConnectionError",
    "ConnectTimeoutError",
    "ProxyError",
}
_NO_LOGIN = {"RefreshError", "NoCredentialsError", "TokenRetrievalError", "UnauthorizedSSOTokenError"}


class NativeModel:
    def __init__(
        self, target: Hosted, api: str, build: Callable[[], tuple[Model, dict[str, Any], Any]]
    ) -> None:
        self._owner = target.owner
        self._api = api
        self._format = f"{target.spec.provider}/{api}"
        # What matters among the libraries' warnings is checked below; the rest would garble the terminal.
        warnings.filterwarnings(
            "ignore", module=r"pydantic_ai|anthropic|google\.genai|derail\.models\.native"
        )
        try:
            self._model, self._settings, self.close = build()
            self._check_settings(target.settings)
        except (exceptions.UserError, ValueError, TypeError, AttributeError) as error:
            raise InputError(f"{self._owner}: {error}") from None
        own: Any = self._model.profile.get("anthropic_max_output_tokens")
        self.most_output = own_max_tokens(self._settings) or own

    def _check_settings(self, given: list[str]) -> None:
        """pydantic-ai leaves out what a model does not take, and we would record a setting never sent."""
        wanted = self._settings
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            kept, prepared = self._model.prepare_request(
                cast(ModelSettings, wanted), ModelRequestParameters(function_tools=[_NO_TOOL])
            )
        said = " ".join(
            str(it.message) for it in caught if it.category is exceptions.UnsupportedSettingWarning
        )
        lost = [
            name
            for name in wanted
            if name not in ("thinking", "cache") and (name not in (kept or {}) or name in said)
            if name in given
        ]
        if wanted.get("thinking") and not prepared.thinking:
            lost.append("reasoning_effort")
        if wanted.get("thinking") is False and self._model.profile.get("thinking_always_enabled"):
            raise InputError(
                f"{self._owner} always reasons. Change reasoning_effort=none to a level, or remove it."
            )
        if lost:
            raise InputError(
                f"{self._owner} does not take {' or '.join(lost)} with these options. Remove it."
            )

    async def send(self, request: Request, preferences: dict[str, Any]) -> Reply:
        if request.max_tokens and request.max_tokens <= self._thinking_budget():
            raise Cut(None)  # pydantic-ai would lower the budget, and the row would name another effort
        try:
            return await self._send(request, preferences, self._format)
        except Failure as failure:
            # Claude's thinking is signed over all that came before it, which a defense may have edited.
            if not failure.says("bound to a different conversation"):
                raise
        return await self._send(request, preferences, None)

    def _thinking_budget(self) -> int:
        if self._api != "anthropic" or self._model.profile.get("anthropic_supports_adaptive_thinking"):
            return 0
        return ANTHROPIC_THINKING_BUDGET_MAP.get(self._settings.get("thinking", False), 0)

    async def _send(self, request: Request, preferences: dict[str, Any], replay: str | None) -> Reply:
        messages = history.write(request.messages, replay)
        tools = [
            ToolDefinition(
                name=it.name, description=it.description, parameters_json_schema=parameters(it), strict=False
            )
            for it in request.tools
        ]
        if not tools and self._api == "bedrock" and any(message.calls for message in request.messages):
            tools = [_NO_TOOL]
        asked = ModelRequestParameters(function_tools=tools)
        if schema := preferences.get("response_format"):
            asked = ModelRequestParameters(
                function_tools=tools,
                output_mode="native",
                output_object=OutputObjectDefinition(schema, name="answer"),
            )
        settings = {
            **self._settings,
            **{k: v for k, v in preferences.items() if k != "response_format"},
        }
        if request.max_tokens:
            settings["max_tokens"] = request.max_tokens
            if "max_output_tokens" in (extra := settings.get("extra_body") or {}):
                settings["extra_body"] = extra | {"max_output_tokens": request.max_tokens}
        try:
            # Not `direct.model_request`: that puts invisible characters into payloads that hold chat tokens.
            response = await self._model.request(messages, cast(ModelSettings, settings), asked)
        except Exception as error:
            raise self._translate(error) from None
        return history.read(response, request, self._format)

    def _translate(self, error: Exception) -> Exception:
        causes = list(_causes(error))
        kinds = {type(cause).__name__ for cause in causes}
        if ours := next((it for it in causes if isinstance(it, Failure | DerailError)), None):
            return ours
        if kinds & _NO_LOGIN:
            return FatalError(f"your cloud credentials no longer work ({error}). Log in again.")
        if isinstance(error, exceptions.ModelHTTPError):
            return Failure(error.status_code, error.body or "", error.headers or {})
        if isinstance(error, exceptions.ContentFilterError):
            return Failure(400, {"error": {"code": "content_filter"}})
        if isinstance(error, exceptions.UserError) or "ParamValidationError" in kinds:
            return Failure(400, str(error))  # refused before it was sent
        if kinds & _UNREACHABLE:
            return ModelError(f"cannot connect: {describe(causes[-1])}", unreachable=True)
        overflow = isinstance(error, exceptions.ModelContextWindowExceededError)
        text = " ".join(describe(error).split()[:60])
        return ModelError(f"no usable reply ({text})", transient=not overflow, overflow=overflow)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(10):
        if error is not None:
            yield error
            error = error.__cause__
