"""Langfuse's traces and observations, from its download button, its API or a bulk export."""

from collections.abc import Iterator, Sequence
from typing import Any

from derail.bench.author.record.conversation import Call, Execution, Step
from derail.bench.author.record.traces import messages
from derail.bench.author.record.traces.values import (
    Link,
    arguments,
    decoded,
    first,
    joined,
    label,
    mapping,
    moment,
)

NAME = "Langfuse"


def link(record: dict[str, Any]) -> Link | None:
    trace = label(record, "traceId", "trace_id")
    if trace and label(record, "type").isupper() and first(record, "startTime", "start_time"):
        return Link(trace)
    if trace and first(record, "dataType", "data_type"):  # a score
        return Link(trace)
    is_trace = "timestamp" in record and record.keys() & {"projectId", "project_id", "bookmarked", "htmlPath"}
    return Link(label(record, "id")) if is_trace and label(record, "id") else None


def steps(records: Sequence[dict[str, Any]]) -> Iterator[Step]:
    # A trace may share its id with its first observation.
    observations = joined(record for record in records if "type" in record)
    for record in [*(record for record in records if "type" not in record), *observations]:
        kind, given, output = record.get("type"), record.get("input"), record.get("output")
        start = moment(first(record, "startTime", "start_time"))
        details = mapping(mapping(record.get("metadata")).get("attributes"))
        if kind == "GENERATION":
            settings = mapping(first(record, "modelParameters", "model_parameters"))
            tools = first(details, "gen_ai.tool.definitions") or first(settings, "tools")
            yield messages.history(given, output, start, tools or first(record.get("metadata"), "tools"))
        elif kind == "TOOL":
            failed = record.get("level") == "ERROR"
            output = first(record, "output", "statusMessage", "status_message") if failed else output
            result = None if output is None else messages.returned(output, failed)
            call_id = label(details, "gen_ai.tool.call.id") or (result.call_id if result else "")
            tool = label(details, "gen_ai.tool.name", "tool.name", "ai.toolCall.name") or label(
                record, "name"
            )
            call = Call(call_id, tool, _arguments(given), result)
            yield Execution(call, start, moment(first(record, "endTime", "end_time")))
        elif given and not first(record, "parentObservationId", "parent_observation_id"):
            yield messages.outline(given, output, start)


def _arguments(given: Any) -> dict[str, Any] | None:
    given = decoded(given)
    if isinstance(given, dict) and given.keys() == {"args", "kwargs"}:  # from the decorator `observe`
        return None if given["args"] else arguments(given["kwargs"])
    return None if given is None else arguments(given)
