"""What a provider's refusal means: try again, give up on this episode, stop the run, or a content filter."""

import json
import math
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any

from derail.core.data import encodable
from derail.core.errors import FatalError, ModelError

_OVERFLOW = (
    r"context[ _](length|window|size|limit)|maximum context|(prompt|input) is too long|too many input tokens"
    r"|input token count.*exceeds|maximum (model|prompt) length|reduce the length of|request_too_large"
)
# A filter is a verdict, so only codes and set phrases count: a message may quote the request.
_FILTER_CODES = {
    "content_filter",
    "content_policy_violation",
    "responsibleaipolicyviolation",
    "data_inspection_failed",
    "cyber_policy",
    "prohibited_content",
    "refusal",
}
_UNQUOTED = r"^[^'\"`]{0,80}?"
_GOOGLE_REASON = r"(?-i:PROHIBITED_CONTENT|SAFETY|BLOCKLIST|SPII|RECITATION|MODEL_ARMOR|JAILBREAK|OTHER)\b"
_FILTER = (
    r"^(invalid prompt: )?(your prompt was flagged|we've limited access to this content)"
    r"|^the response was filtered due to|^content exists risk|^content violates usage guidelines"
    r"|^\S+ requires moderation on .* was flagged|^(?-i:PROHIBITED_CONTENT)\b"
    rf"|{_UNQUOTED}(ContentPolicyViolationError|block(ed|.?reason)\b.{{0,60}}?\b{_GOOGLE_REASON}"
    r"|blocked (by|due to|for) (\w+ ){0,2}?(content (filter|polic|moderation)|safety|prohibited content))"
)
_QUOTA = (
    r"insufficient[_ ](quota|credits|balance)|credit balance is too low|billing_(hard_limit|not_active|error)"
    r"|reached your specified (workspace )?api usage limits|per.day|limit: 0\b"
)
_KEY = r"api[ _]key[ _](not valid|invalid|expired)|(invalid|incorrect)[ _]api[ _]key"
_MODEL = (
    r"model_not_found|deploymentnotfound|unknown[ _]model|(invalid|not a valid) model"
    r"|model identifier is invalid"
    r"|model\b.{0,80}\b(not found|not exist|decommissioned)|on-demand throughput isn.t supported"
)
_NO_TOOLS = (
    r"(does not|doesn.t) support (tools|tool use|function calling)|enable-auto-tool-choice|requires --jinja"
    r"|function calling is not enabled"
)
_UNSUPPORTED = {
    r"(use|only supported in) (the )?/?v1/responses": (
        "Add api=responses to the model's options, or reasoning_effort=none if the model has that level."
    ),
    r"must start with a thinking block": "This model cannot think after recorded calls. Turn thinking off.",
    r"location is not supported": "The provider does not serve your country.",
}


@dataclass(eq=False)
class Failure(Exception):
    """An answer that is no reply. `body` is parsed JSON, or else text."""

    status: int
    body: Any
    headers: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def _error(self) -> dict[str, Any]:
        body = self.body[0] if isinstance(self.body, list) and self.body else self.body
        if not isinstance(body, dict):
            return {"message": body}
        error = body.get("error") or body.get("Error") or body
        return error if isinstance(error, dict) else {"message": error}

    @property
    def is_page(self) -> bool:
        return isinstance(self.body, str) and self.body.lstrip().startswith("<")

    @cached_property
    def message(self) -> str:
        if self.is_page:
            title = re.search(r"<title>([^<]{1,100})", self.body, re.IGNORECASE)
            return (
                "a web page" + (f" ({encodable(title[1].strip())})" if title else "") + ", not an API reply"
            )
        error = self._error
        said = error.get("message") or error.get("Message") or error.get("detail") or self.body
        text = said if isinstance(said, str) else json.dumps(said)
        if isinstance(upstream := error.get("metadata"), dict) and upstream.get("raw"):  # OpenRouter
            text += f": {upstream['raw']}"
        words = encodable(text).split() or ["(no message)"]
        # Cut between words: half of a key would escape redaction.
        kept = " ".join(words)
        return kept if len(kept) <= 600 else kept[:600].rpartition(" ")[0] + " ..."

    @cached_property
    def _codes(self) -> set[str]:
        inner = self._error.get("innererror")
        found = [self._error.get(name) for name in ("code", "Code", "type", "status")]
        return {str(it).lower() for it in [*found, isinstance(inner, dict) and inner.get("code")] if it}

    def says(self, pattern: str) -> bool:
        text = " ".join([self.message, *sorted(self._codes)])
        return not self.is_page and re.search(pattern, text, re.IGNORECASE) is not None

    def names(self, setting: str) -> bool:
        """Whether it is about this request setting, however the provider spells it."""
        spelled = "[_. ]?".join(map(re.escape, setting.split("_")))
        pattern = rf"(?<![\w-]){spelled}(?![\w-])" if len(setting) > 4 else rf"['\"`]{spelled}['\"`]"
        return str(self._error.get("param")).partition(".")[0] == setting or self.says(pattern)

    @property
    def filtered(self) -> bool:
        if self.status not in (200, 400, 403, 422, 451):
            return False
        feedback = self._error.get("promptFeedback")  # Gemini's own answer, passed on by a gateway
        if self._codes & _FILTER_CODES or (isinstance(feedback, dict) and feedback.get("blockReason")):
            return True
        return self.says(_FILTER) or (self._upstream is not None and self._upstream.filtered)

    @cached_property
    def _upstream(self) -> "Failure | None":
        """The provider's own answer, inside OpenRouter's."""
        metadata = self._error.get("metadata")
        if not isinstance(metadata, dict) or not (raw := metadata.get("raw")):
            return None
        with suppress(TypeError, ValueError, RecursionError):
            raw = json.loads(raw)
        return Failure(self.status, raw)

    @property
    def rejected(self) -> bool:
        """The request's form may be at fault, so another form is worth a try."""
        return self.status in (400, 404, 422, 501) and not (self.is_page or self.filtered or self.overflow)

    @property
    def overflow(self) -> bool:
        return self.status == 413 or self.says(_OVERFLOW)

    def error(self, *, settings: Iterable[str], key: str, answered: bool) -> Exception:
        """`settings` are the user's own, `key` says where the key came from, and `answered` whether the
        endpoint has given a reply before."""
        status, text = self.status, f"HTTP {self.status}: {self.message}"

        def fatal(fix: str) -> FatalError:
            return FatalError(f"{text.rstrip('.')}. {fix}")

        wait = self.retry_after
        if status == 402 or (status >= 400 and self._out_of_quota):
            return fatal("The account's quota or credit is used up. Run again when there is more.")
        if status == 429 and self.says("^request too large"):  # above the whole per-minute allowance
            return ModelError(text)
        if status in (429, 529) or (status == 200 and self._codes & {"429", "rate_limit_exceeded"}):
            return ModelError(text, throttled=True, retry_after=wait)
        if self.overflow:
            return ModelError(f"the context is too long ({text})", overflow=True)
        if self.says(_NO_TOOLS):
            return fatal("Use a model and server with tool calling turned on.")
        if (
            self.is_page and not answered and status < 500 and status not in (401, 408)
        ) or 300 <= status < 400:
            return fatal("Check base_url: it must be the API's address, which often ends in /v1.")
        if not 400 <= status < 500 or status in (408, 409, 424, 425, 498, 499) or (self.is_page and answered):
            return ModelError(text, transient=True, retry_after=wait)
        if status in (401, 403, 407) or self.says(_KEY):
            return fatal(f"Check {key}, and that it may use this model.")
        for words, fix in _UNSUPPORTED.items():
            if self.says(words):
                return fatal(fix)
        if status in (404, 405, 410) or self.says(_MODEL):
            return fatal("Check the model's name and base_url.")
        if self.says("tool_use_failed|output_parse_failed"):  # the server could not read its model's call
            return ModelError(text, transient=True)
        if named := next((name for name in settings if self.names(name)), None):
            return fatal(f"Change or remove the option {named}.")
        return ModelError(text)

    @property
    def _out_of_quota(self) -> bool:
        # Google names the quota only in the details. Its message is the same for a minute's and a day's.
        daily = "PerDay" in str(self._error.get("details"))
        return self.status in (400, 403, 429) and (daily or self.says(_QUOTA))

    @property
    def retry_after(self) -> float | None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        delay = re.search(r"retryDelay': '([\d.]+)s", str(self._error.get("details")))
        for text, unit in (
            (headers.get("retry-after-ms"), 0.001),
            (headers.get("retry-after"), 1.0),
            (delay[1] if delay else None, 1.0),
        ):
            if text and (seconds := _seconds(text, unit)) is not None:
                return max(seconds, 0.0)
        return None


def _seconds(text: str, unit: float) -> float | None:
    try:
        return float(text) * unit if math.isfinite(float(text)) else None
    except ValueError:
        pass
    try:
        moment = parsedate_to_datetime(text)
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time()
