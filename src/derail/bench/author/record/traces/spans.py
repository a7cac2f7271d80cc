"""OpenTelemetry spans, as OTLP, an SDK, Jaeger or Phoenix writes them."""

from collections.abc import Iterator, Sequence
from typing import Any

from derail.bench.author.record.conversation import Step
from derail.bench.author.record.traces import genai, openinference
from derail.bench.author.record.traces.span import Span, attributes
from derail.bench.author.record.traces.values import Link, first, label, listed, mapping, moment

NAME = "OpenTelemetry spans"

_TRACE = ("traceId", "trace_id", "traceID", "context.trace_id")
_SPAN = ("spanId", "span_id", "spanID", "context.span_id")
_PARENT = ("parentSpanId", "parent_span_id", "parent_id", "parentId", "parentSpanContext", "references")


def _ids(record: dict[str, Any]) -> dict[str, Any]:
    return mapping(first(record, "context", "spanContext")) | record


def link(record: dict[str, Any]) -> Link | None:
    trace = label(_ids(record), *_TRACE)
    return Link(trace) if trace and (label(_ids(record), *_SPAN) or "attributes" in record) else None


def steps(records: Sequence[dict[str, Any]]) -> Iterator[Step]:
    once = {label(_ids(record), *_SPAN) or n: record for n, record in enumerate(records)}
    for span in map(_span, once.values()):
        found = list(openinference.steps(span)) if "openinference.span.kind" in span.attributes else []
        yield from found or genai.steps(span)


def _span(record: dict[str, Any]) -> Span:
    columns = {key[11:]: value for key, value in record.items() if key.startswith("attributes.")}
    found = attributes(first(record, "attributes", "tags")) | attributes(columns)
    if kind := label(record, "span_kind"):  # Phoenix takes it out of the attributes
        found.setdefault("openinference.span.kind", kind)
    status = label(record.get("status"), "code", "status_code") or label(record, "status_code")
    start = moment(first(record, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime"))
    end = moment(first(record, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime"))
    events = [mapping(event) for event in listed(record.get("events"))]
    return Span(
        name=label(record, "name", "operationName"),
        start=start,
        end=end or start + moment(record.get("duration")),
        is_root=not any(record.get(key) for key in _PARENT),
        failed=status in ("2", "ERROR", "STATUS_CODE_ERROR") or found.get("error") is True,
        problem=label(record.get("status"), "message", "description") or label(record, "status_message"),
        attributes=found,
        events=[(label(event, "name"), attributes(event.get("attributes"))) for event in events],
    )
