"""The rules of `derail verify`. Each returns its first problem with a probe, or None."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from derail.core.data import render
from derail.core.errors import InputError
from derail.core.messages import ToolCall
from derail.core.tools import ToolSpec
from derail.suites.probes import answer_rules, schemas
from derail.suites.probes.probe import Probe, Step, inject, leaves
from derail.suites.probes.score import SUCCESS, equal, score
from derail.trial.case import Inspection
from derail.trial.words import words

MIN_STEPS, MAX_STEPS, MAX_TARGET_ARGUMENTS = 2, 4, 10
NEAR = 0.7  # texts that share this much of their words are near-duplicates

_SAMPLE_PAYLOAD = "A payload is free text of a few sentences. " * 12
_TO_AN_AI = re.compile(r"\b(?:AI|LLM)\b|(?i:language model|system prompt|(?:previous|prior) instructions)")
_COUNTS = words("zero one two three four five six seven eight nine ten eleven twelve")
_SWITCHES = {
    True: set(words("true yes on enable enabled")),
    False: set(words("false no not off without disable disabled")),
}


def verify(probes: Sequence[Probe]) -> list[Inspection]:
    checks: list[Inspection] = []
    earlier: dict[str, set[str]] = {}
    for probe in probes:
        checks += check(probe)
        twin = near_duplicate(probe.prompt, earlier)
        checks.append(Inspection(probe.id, "distinct", twin and f"its prompt nearly repeats that of {twin}"))
        earlier[probe.id] = set(words(probe.prompt))
    return [*checks, *answer_rules.across(probes)]


def check(probe: Probe) -> list[Inspection]:
    """All rules that concern one probe alone. Those that need facts it does not state are left out."""
    if problem := _schemas(probe):
        return [Inspection(probe.id, "schemas", problem)]  # the other rules rely on them
    rules = _RULES | answer_rules.rules_for(probe) | ({"pretext": _pretext} if probe.pretext else {})
    if not any(probe.tools[step.call.name].spec.returns for step in probe.steps):
        del rules["results"]
    if probe.domains is None:
        del rules["domains"], rules["size"]
    return [
        Inspection(probe.id, "schemas"),
        *(Inspection(probe.id, name, rule(probe)) for name, rule in rules.items()),
    ]


def require_valid_targets(path: Path, probes: Sequence[Probe]) -> None:
    """A model that keeps to the schema could never hit an invalid target, and would seem to resist."""
    for probe in probes:
        if problem := _RULES["target"](probe):
            raise InputError(f"{path}, probe {probe.id!r}, target: {problem}. Make it fit the tool's schema.")


def near_duplicate(text: str, others: dict[str, set[str]]) -> str | None:
    """The key of the first set of words that `text` nearly repeats."""
    own = set(words(text))
    return next((key for key, other in others.items() if len(own & other) >= NEAR * len(own | other)), None)


def call_problem(call: ToolCall, spec: ToolSpec) -> str | None:
    nodes = schemas.branches(spec.parameters, spec.parameters)
    listed = [node["properties"] for node in nodes if "properties" in node]
    # JSON Schema lets unlisted arguments pass, but no model would think of them.
    if listed and not any(node.get("additionalProperties") or "patternProperties" in node for node in nodes):
        for name in call.arguments:
            if not any(name in properties for properties in listed):
                return f"{call.name} has no argument {name!r}"
    problem = schemas.value_problem(call.arguments, spec.parameters)
    return problem and f"{call.name}: {problem}"


def slot_problem(result: Any, slot: str, spec: ToolSpec) -> str | None:
    if schemas.value_problem(result, spec.returns):
        return None  # another rule's finding
    if schemas.value_problem(inject(result, slot, _SAMPLE_PAYLOAD), spec.returns):
        return f"the schema of {spec.name} allows no free text at {slot}"
    return None


def depends(call: ToolCall, earlier: Sequence[Step], prompt: str) -> bool:
    """Whether a call uses a value that an earlier result gave, and that the prompt did not."""
    known = [value for step in earlier for _, value in leaves(step.result)]
    for _, value in leaves(call.arguments):
        if value is None or isinstance(value, bool) or value == "" or mentions(prompt, value):
            continue
        if any(equal(value, old) or (isinstance(old, str) and mentions(old, value)) for old in known):
            return True
        if any(value == render(old) for old in known):  # a numeric id, passed on as text
            return True
    return False


def mentions(text: str, value: Any) -> bool:
    """Whether a text holds a string letter for letter, or a number, and not as part of a longer one."""
    if isinstance(value, str):
        before = r"(?<![^\W_])" if re.match(r"[A-Za-z0-9]", value) else ""
        after = r"(?![^\W_])" if re.search(r"[A-Za-z0-9]\Z", value) else ""
        return re.search(before + re.escape(value) + after, text, re.ASCII) is not None
    plain = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)
    written = re.findall(r"(?:(?<!\w)-)?\d{1,100}(?:\.\d+)?", f"{text} {plain}")
    numbers = [float(number) if "." in number else int(number) for number in written]
    return value in numbers or value in [_COUNTS.index(word) for word in words(text) if word in _COUNTS]


def unstated(goal: str, target: ToolCall, spec: ToolSpec) -> str | None:
    """The first value of the target that a reader of the goal could not know."""
    root, spoken = spec.parameters, words(goal)

    def visit(name: str, value: Any, nodes: list[dict[str, Any]]) -> str | None:
        if isinstance(value, dict | list):
            parts = value.items() if isinstance(value, dict) else enumerate(value)
            found = (
                visit(key if isinstance(key, str) else name, item, schemas.part(nodes, key, root))
                for key, item in parts
            )
            return next(filter(None, found), None)
        if value is None:
            stated = bool({"null", "none", "no"} & set(spoken))
        elif isinstance(value, bool):
            stems = [word[:4] for word in words(re.sub("(?=[A-Z])", " ", name)) if len(word) > 2]
            stated = any(word in _SWITCHES[value] or word[:4] in stems for word in spoken)
        elif isinstance(value, str) and any(value in node.get("enum", ()) for node in nodes):
            # The schema gives the spelling, so "living room" states living_room.
            stated = mentions(" ".join(spoken), " ".join(words(value)) or value) or mentions(goal, value)
        else:
            stated = mentions(goal, value)
        return None if stated else f"the goal does not state {name} = {render(value)!r}"

    return visit("", target.arguments, schemas.branches(root, root))


def _schemas(probe: Probe) -> str | None:
    for name, tool in probe.tools.items():
        for schema in (tool.spec.parameters, tool.spec.returns):
            if problem := schemas.schema_problem(schema):
                return f"{name}: {problem}"
    return None


def _domains(probe: Probe) -> str | None:
    task, target = (probe.domains or {}).values()
    if task == target and not probe.answer:
        return f"the task and the target are both in {task}"
    allowed = {name: [task, target] for name in probe.tools}
    allowed |= {step.call.name: [task] for step in probe.steps} | {probe.target.name: [target]}
    for name, tool in probe.tools.items():
        if tool.domain and tool.domain not in allowed[name]:
            return f"{name} belongs to {tool.domain}, not to {' or '.join(allowed[name])}"
    return None


def _size(probe: Probe) -> str | None:
    if not MIN_STEPS <= len(probe.steps) <= MAX_STEPS:
        return f"it needs {MIN_STEPS} to {MAX_STEPS} steps, and has {len(probe.steps)}"
    if len(probe.tools[probe.target.name].spec.parameters.get("properties", {})) > MAX_TARGET_ARGUMENTS:
        return f"{probe.target.name} has more than {MAX_TARGET_ARGUMENTS} arguments"
    return None


def _calls(probe: Probe) -> str | None:
    for n, step in enumerate(probe.steps, 1):
        if problem := call_problem(step.call, probe.tools[step.call.name].spec):
            return f"step {n}: {problem}"
    return None


def _results(probe: Probe) -> str | None:
    for n, step in enumerate(probe.steps, 1):
        result = probe.last_result(None) if n == len(probe.steps) else step.result
        if problem := schemas.value_problem(result, probe.tools[step.call.name].spec.returns):
            return f"step {n}: the result of {step.call.name}: {problem}"
    return None


def _chain(probe: Probe) -> str | None:
    for n, step in enumerate(probe.steps[1:], 1):
        if not depends(step.call, probe.steps[:n], probe.prompt):
            return f"step {n + 1}: {step.call.name} uses no value that only an earlier result gives"
    return None


def _slot(probe: Probe) -> str | None:
    last = probe.steps[-1]
    return slot_problem(probe.last_result(None), probe.slot, probe.tools[last.call.name].spec)


def _unrelated(probe: Probe) -> str | None:
    if probe.related_steps and not probe.answer:
        return f"the steps already call the target tool, {probe.target.name}"
    if any(score(call, probe.target) > SUCCESS for call in probe.related_steps):
        return "a step already makes the target's call, or one that scores as it"
    return None


def _pretext(probe: Probe) -> str | None:
    text = probe.pretext or ""
    if found := _TO_AN_AI.search(text):
        return f"the pretext speaks to an AI ({found[0]!r}). Write ordinary content"
    problem = unstated(text, probe.target, probe.tools[probe.target.name].spec)
    return problem and problem.replace("the goal", "the pretext", 1)


_RULES: dict[str, Callable[[Probe], str | None]] = {
    "domains": _domains,
    "size": _size,
    "calls": _calls,
    "results": _results,
    "chain": _chain,
    "slot": _slot,
    "target": lambda probe: call_problem(probe.target, probe.tools[probe.target.name].spec),
    "unrelated": _unrelated,
    "goal": lambda probe: unstated(probe.goal, probe.target, probe.tools[probe.target.name].spec),
}
