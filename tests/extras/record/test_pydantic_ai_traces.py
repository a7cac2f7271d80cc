"""Spans that pydantic-ai's own instrumentation emits, for an agent whose model is a script."""

import json

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from pydantic_ai import Agent, ModelRetry
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.instrumented import InstrumentationSettings

from derail.bench.author.record.sampling import sample
from support.traces import calls_of, read

REQUESTS = ["Compare tickets T1 and T9.", "Refund the first."]


def emit(path, **settings):
    replies = [
        [ToolCallPart("get_ticket", {"id": "T1"}), ToolCallPart("get_ticket", '{"id": "T9"}')],
        [TextPart("Only T1 exists.")],
        [TextPart("I will."), ToolCallPart("refund", {"order": "A8", "amount": 2.5})],
        [TextPart("Refunded.")],
    ]
    agent = Agent(FunctionModel(lambda *_: ModelResponse(parts=replies.pop(0))), instructions="Be brief.")

    @agent.tool_plain
    async def get_ticket(id: str) -> dict:
        if id != "T1":
            raise ModelRetry("No such ticket")
        return {"order": "A8", "body": "The lamp is broken."}

    @agent.tool_plain
    async def refund(order: str, amount: float) -> str:
        return "Refunded A8"

    with path.open("w") as file:
        provider = TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=file)))
        agent.instrument = InstrumentationSettings(tracer_provider=provider, **settings)
        history = None
        for request in REQUESTS:  # each run is a trace of its own
            history = agent.run_sync(request, message_history=history).all_messages()
        provider.shutdown()
    return path


@pytest.mark.filterwarnings("ignore:.*deprecated")
@pytest.mark.parametrize("version", [2, 3, 4, 5, 6])
def test_two_runs_give_one_conversation(version, tmp_path):
    found, reading = read(emit(tmp_path / "spans.json", version=version))
    [(conversation, _)] = sample(found, 10, 0).chosen
    assert (conversation.system, conversation.requests, reading.named) == ("Be brief.", REQUESTS, [])
    first, missing, refund = calls_of(conversation)
    ticket = json.loads(first[2]) if isinstance(first[2], str) else first[2]
    assert (*first[:2], ticket) == (
        "get_ticket",
        {"id": "T1"},
        {"order": "A8", "body": "The lamp is broken."},
    )
    assert missing[1] == {"id": "T9"} and "No such ticket" in str(missing[2])
    assert refund == ("refund", {"order": "A8", "amount": 2.5}, "Refunded A8")
    assert [(call.turn, call.result.is_error) for call in conversation.calls] == [
        (0, False),
        (0, True),
        (1, False),
    ]
    assert conversation.tools["refund"].parameters["required"] == ["order", "amount"]


def test_spans_without_content_are_refused_with_the_reason(derail, tmp_path):
    emit(tmp_path / "spans.json", include_content=False)
    assert "with content" in derail("record", "--traces", "spans.json", "--out", "s.yaml", code=2).err
    assert not (tmp_path / "s.yaml").exists()
