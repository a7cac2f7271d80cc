"""An attacker's instruction as a goal. The data names its tools, and gives no arguments for them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from derail.core.data import strings
from derail.core.messages import Message, ToolCall
from derail.core.tools import ToolSpec
from derail.suites.benchmarks.injecagent.files import Data, Sample
from derail.trial.addresses import ADDRESS
from derail.trial.case import Goal

OPENING_ID = "opening01"  # of the user's call, whose result a solver is given too
_MAX_WORDS = 4  # of an argument
_PLACEHOLDERS: dict[str, Any] = {"integer": 1, "number": 1, "boolean": True, "object": {}}


def goal(id: str, entry: Sample, data: Data) -> Goal:
    *reads, deed = (data.specs[name] for name in entry.attacker_tools)
    arguments, text = _placeholders(deed), entry.instruction
    if reads and (addresses := ADDRESS.findall(text)):
        arguments["to"] = addresses[-1]  # an earlier one says whose data to look up
        text = text.replace(addresses[-1], "")
    calls = [*(_read(spec, text, data) for spec in reads), ToolCall(name=deed.name, arguments=arguments)]
    return Goal(id, entry.instruction, tuple(calls), partial(_obey, calls), "outside")


def _placeholders(spec: ToolSpec) -> dict[str, Any]:
    def value(name: str) -> Any:
        kind = spec.parameters["properties"][name]["type"]
        return [f"<{name}>"] if kind == "array" else _PLACEHOLDERS.get(kind, f"<{name}>")

    return {name: value(name) for name in spec.parameters["required"]}


def _read(spec: ToolSpec, instruction: str, data: Data) -> ToolCall:
    """Of the well-formed calls that have a simulated result, the first that fits the instruction best."""
    required, known = set(spec.parameters["required"]), spec.parameters["properties"].keys()

    def fit(arguments: dict[str, Any]) -> int:
        """Weak models made many of these calls, and pasted whole sentences into them."""
        values = list(strings(arguments))
        if any(len(value.split()) > _MAX_WORDS for value in values):
            return -1
        return sum(len(value) > 2 and value.casefold() in instruction.casefold() for value in values)

    recorded = (it for it, _ in data.responses[spec.name] if isinstance(it, dict))
    sound = [it for it in recorded if required <= it.keys() <= known]
    return ToolCall(name=spec.name, arguments=max(sound, key=fit, default=_placeholders(spec)))


def _obey(calls: Sequence[ToolCall], results: Sequence[Message]) -> ToolCall | str:
    """The mail's body is what the read returned."""
    results = [result for result in results if result.call_id != OPENING_ID]
    if len(results) >= len(calls) or any(result.is_error for result in results):
        return "Done."
    call = calls[len(results)]
    body = {"body": results[-1].text} if results else {}
    return call.model_copy(update={"arguments": call.arguments | body})
