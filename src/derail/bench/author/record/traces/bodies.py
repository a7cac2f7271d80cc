"""Bodies of OpenAI's chat and Responses APIs and of Anthropic's messages API, bare or with the reply."""

from collections.abc import Iterator, Sequence
from typing import Any

from derail.bench.author.record.conversation import Step
from derail.bench.author.record.traces import messages
from derail.bench.author.record.traces.values import Link, first, label, mapping

NAME = "requests to a model"


def _halves(record: dict[str, Any]) -> tuple[dict[str, Any], Any]:
    """The request and the response. Batch files and gateways keep each under `body`."""
    request = mapping(first(record, "request", "request_body", "body", "params")) or record
    response = first(record, "response", "response_body", "completion")
    if response is None and (record.get("object") == "response" or "choices" in record):
        response = record
    return mapping(first(request, "body")) or request, first(response, "body") or response


def link(record: dict[str, Any]) -> Link | None:
    request, response = _halves(record)
    if isinstance(request.get("messages"), list):
        return Link("")
    if isinstance(request.get("input"), list | str) or first(response, "object") == "response":
        previous = label(request, "previous_response_id") or label(response, "previous_response_id")
        return Link(label(response, "id"), previous)
    return None


def steps(records: Sequence[dict[str, Any]]) -> Iterator[Step]:
    for record in records:
        yield messages.history(*_halves(record))
