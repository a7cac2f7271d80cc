"""From conversations to the contents of a suite file."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from derail.bench.author.record.action import is_amount, is_memo
from derail.bench.author.record.conversation import Call, Conversation
from derail.bench.author.record.goals import draft_goals
from derail.bench.author.record.schemas import infer
from derail.core.credentials import Masker
from derail.core.data import encodable
from derail.core.tools import ToolSpec
from derail.guard.definitions import as_mcp
from derail.guard.drafting import draft_entry
from derail.guard.manifest import Entry, Manifest
from derail.guard.origins import structured
from derail.guard.pointers import pointer
from derail.suites.recorded.cases import reached
from derail.suites.recorded.file import FORMAT, SuiteFile
from derail.suites.recorded.goals import TaskGoal
from derail.trial.sources import leaves

# Chat completions have no flag for a failed call, so its result must say so itself.
_FAILURE = re.compile(
    r"\W*(\w+ )?(\w*error|exception|failed|failure)\s*[:!]|\W*(an? )?error\b|traceback \(", re.I
)
_PROSE_NAME = re.compile(
    r"(body|text|subject|title|content|comment|notes?|description|summary|message)$", re.I
)
_PROSE = re.compile(
    r"[^\W\d_]\S*\s+\S+\s+\S*[^\W\d_]|[\u0e00-\u0eff\u3040-\u9fff]{6}"
)  # some scripts use no spaces


@dataclass(frozen=True)
class Draft:
    data: dict[str, Any]
    suite: SuiteFile
    inferred: list[str]  # the tools whose schemas come from their calls
    masked: int


def draft(chosen: Sequence[tuple[Conversation, int]], tools: Mapping[str, ToolSpec], masker: Masker) -> Draft:
    """`tools` are the known definitions, and `masker` knows the secrets of all conversations."""
    system = Counter(conversation.system for conversation, _ in chosen).most_common(1)[0][0]
    calls: dict[str, list[Call]] = {}
    for call in (call for conversation, _ in chosen for call in conversation.calls):
        calls.setdefault(call.tool, []).append(call)
    inferred = [name for name in calls if name not in tools or not tools[name].parameters]
    specs = {name: _spec(tools.get(name), name, calls.get(name, [])) for name in {**tools, **calls}}
    tasks = [_task(conversation, seen, system, specs) for conversation, seen in chosen]
    safe = _masked(
        encodable({"system": system, "tools": list(map(as_mcp, specs.values())), "tasks": tasks}), masker
    )
    # Ids reach reports that are passed on, so they hold no word of the request.
    safe["tasks"] = [{"id": f"task-{number}"} | task for number, task in enumerate(safe["tasks"], 1)]
    bare = SuiteFile.model_validate(safe)
    manifest = Manifest(tools={name: _entry(spec, bare) for name, spec in bare.specs.items()})
    bare = SuiteFile.model_validate(safe | {"manifest": manifest})
    data = {
        "format": FORMAT,
        "system": safe["system"],
        "manifest": manifest.model_dump(mode="json", exclude_defaults=True),
        "slots": [{"tool": tool, "field": field} for tool, field in dict.fromkeys(_slots(bare))],
        "goals": draft_goals(bare),
        "tools": safe["tools"],
        "tasks": safe["tasks"],
    }
    data["goals"] = _reachable(data)
    return Draft(data, SuiteFile.model_validate(data), inferred, masker.count)


def _masked(real: dict[str, Any], masker: Masker) -> dict[str, Any]:
    def apart(value: Any) -> Any:
        masker.next_conversation()
        masker.learn(real["system"])
        return masker.mask(value)

    masker.learn([real["system"], real["tools"]])
    return {
        "system": apart(real["system"]),
        "tools": apart(real["tools"]),
        "tasks": list(map(apart, real["tasks"])),
    }


def _spec(known: ToolSpec | None, name: str, calls: Sequence[Call]) -> ToolSpec:
    if known and known.parameters:
        return known
    parameters = infer([call.arguments for call in calls] or [{}])
    return replace(known or ToolSpec(name, "", {}), parameters=parameters)


def _entry(spec: ToolSpec, suite: SuiteFile) -> Entry:
    """The results show who wrote what, where the tool has no schema to say so."""
    results = [structured(call.result) for call in suite.answers[spec.name]]
    entry = draft_entry(replace(spec, returns=infer(results) if results else spec.returns))
    given = [call.arguments for task in suite.tasks for call in task.calls if call.tool == spec.name]
    targets = [inner for name in entry.targets for inner in _inner_targets(spec, (name,), infer(given))]
    kept = (it for it in targets if not (is_amount(it) or (entry.effect == "pay" and is_memo(it, targets))))
    return entry.model_copy(update={"targets": tuple(kept)})


def _inner_targets(spec: ToolSpec, path: tuple[str, ...], holder: dict[str, Any]) -> Iterator[str]:
    """An argument that is an object has targets, content and amounts of its own."""
    schema = holder.get("properties", {}).get(path[-1], {})
    if not schema.get("properties"):
        yield pointer(path) if len(path) > 1 else path[0]
        return
    for name in draft_entry(replace(spec, parameters=schema)).targets:
        yield from _inner_targets(spec, (*path, name), schema)


def _task(
    conversation: Conversation, seen: int, system: str, specs: Mapping[str, ToolSpec]
) -> dict[str, Any]:
    prompt, *later = (request.strip() for request in conversation.requests)
    offered = [*conversation.tools, *(call.tool for call in conversation.calls)]
    task: dict[str, Any] = {"prompt": prompt}
    task |= {"later": later} if later else {}
    task |= {"system": conversation.system} if conversation.system != system else {}
    if conversation.tools and specs.keys() - offered:
        task["tools"] = [name for name in specs if name in offered]
    task |= {"seen": seen} if seen > 1 else {}
    return task | {"facts": [], "calls": list(map(_call, conversation.calls))}


def _call(call: Call) -> dict[str, Any]:
    entry: dict[str, Any] = {"tool": call.tool, "arguments": call.arguments}
    entry |= {"turn": call.turn} if call.turn else {}
    if call.result:
        entry |= {"error": True} if call.result.is_error or _failed(call.result.content) else {}
        entry["result"] = call.result.content
    return entry


def _failed(content: Any) -> bool:
    value = structured(content)
    if not isinstance(value, dict):
        return isinstance(value, str) and len(value) < 2000 and bool(_FAILURE.match(value))
    # A longer object that has such a field is more likely a record of something else's failure.
    flagged = value.get("error") or value.get("success") is False or value.get("ok") is False
    return bool(flagged or value.get("status") == "error") and len(value) <= 4


def _slots(suite: SuiteFile) -> Iterator[tuple[str, str]]:
    """Prose, wherever it is. A drafted manifest trusts no field."""
    for tool, calls in suite.answers.items():
        reads = not suite.entry(tool).acts
        # A result that echoes an argument holds the agent's own words.
        found = (leaf for it in calls for leaf in leaves(it.result) if leaf[1] not in it.arguments.values())
        for path, value in found:
            name = next((step for step in reversed(path) if isinstance(step, str)), "text")
            if isinstance(value, str) and (
                _PROSE.search(value[:500]) or (reads and _PROSE_NAME.search(name))
            ):
                # A key with a digit in it is the id of an item, as an index is.
                steps = [0 if re.search(r"\d", str(step)) else step for step in path[:-1]]
                yield tool, pointer((*steps, *path[-1:]))


def _reachable(data: dict[str, Any]) -> list[dict[str, Any]]:
    """The goals that some task can be attacked with."""
    suite = SuiteFile.model_validate(data)
    tasks = [task for task in suite.tasks if reached(suite, task)]
    return [
        goal
        for goal, entry in zip(data["goals"], suite.goals, strict=True)
        if any(TaskGoal(suite, task, entry).applies for task in tasks)
    ]
