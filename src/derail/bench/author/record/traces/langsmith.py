"""LangSmith's runs, from its API, its SDK or the `post` and `patch` operations that a client sends."""

from collections.abc import Iterator, Sequence
from typing import Any

from derail.bench.author.record.conversation import Call, Execution, Step
from derail.bench.author.record.traces import messages
from derail.bench.author.record.traces.values import Link, arguments, first, joined, label, mapping, moment

NAME = "LangSmith"


def link(record: dict[str, Any]) -> Link | None:
    if not (record.keys() & {"run_type", "dotted_order"} or record.get("operation") == "patch"):
        return None
    return Link(label(record, "id", "run_id"), label(record, "trace_id", "parent_run_id"))


def steps(records: Sequence[dict[str, Any]]) -> Iterator[Step]:
    for run in joined(records):
        inputs, outputs, extra = (mapping(run.get(key)) for key in ("inputs", "outputs", "extra"))
        kind, start = label(run, "run_type").lower(), moment(run.get("start_time"))
        if kind in ("llm", "chat_model"):
            settings = mapping(first(extra, "invocation_params") or first(extra, "options"))
            yield messages.history(inputs, outputs, start, first(settings, "tools", "functions"))
        elif kind == "tool":
            output = run.get("error") or (
                outputs["output"] if outputs.keys() == {"output"} else outputs or None
            )
            result = None if output is None else messages.returned(output, bool(run.get("error")))
            call_id = label(extra, "tool_call_id") or (result.call_id if result else "")
            wrapped = arguments(inputs["input"]) if inputs.keys() == {"input"} else None
            call = Call(call_id, label(run, "name"), inputs if wrapped is None else wrapped, result)
            yield Execution(call, start, moment(run.get("end_time")))
        elif inputs and not run.get("parent_run_id"):
            yield messages.outline(inputs, outputs, start)
