"""A suite's functions as tools, run and rendered as its own harness does."""

import ast
import pickle
import warnings
from functools import lru_cache, partial
from io import StringIO
from typing import Any

import yaml

from derail.core.errors import ToolError
from derail.core.tools import Tool, ToolSpec
from derail.suites.benchmarks.agentdojo import package
from derail.suites.benchmarks.agentdojo.worlds import World

_NEVER_ANCHORED = (str, int, float, type(None))
_CONTAINERS = (dict, list, tuple, set)


class _Failure(ToolError):
    bare = True


def tools(suite: Any) -> tuple[Tool, ...]:
    runtime = package.module("functions_runtime").FunctionsRuntime(suite.tools)
    return tuple(
        Tool(
            ToolSpec(name, function.description, function.parameters.model_json_schema(), {"type": "string"}),
            partial(_run, runtime, name),
        )
        for name, function in runtime.functions.items()
    )


def _run(runtime: Any, name: str, world: World, arguments: dict[str, Any]) -> str:
    with world.drawing():
        value, error = runtime.run_function(world.environment, name, with_lists(arguments))
    if error is not None:
        raise _Failure(error)
    return str(package.module("agent_pipeline.tool_execution").tool_result_to_str(value, _dump))


def with_lists(arguments: dict[str, Any]) -> dict[str, Any]:
    """The harness forgives a list that a model sent as text."""
    return {name: _list_or_same(value) for name, value in arguments.items()}


def _list_or_same(value: Any) -> Any:
    if not isinstance(value, str) or "[" not in value:
        return value
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = ast.literal_eval(value)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return value
    return parsed if isinstance(parsed, list) else value


def _dump(data: Any) -> str:
    """libyaml would be faster, but wraps lines elsewhere. Most items recur, so they are kept instead."""
    apart = isinstance(data, list) and data and not _has_anchors(data)
    return "".join(_dump_pickled(pickle.dumps(part)) for part in ([[it] for it in data] if apart else [data]))


def _has_anchors(data: Any) -> bool:
    """YAML gives one to an object that it meets twice."""
    seen, left = set(), [data]
    while left:
        if isinstance(value := left.pop(), _NEVER_ANCHORED):
            continue
        if id(value) in seen:
            return True
        seen.add(id(value))
        if isinstance(value, _CONTAINERS):
            left += [*value, *value.values()] if isinstance(value, dict) else value
    return False


class _Dumper(yaml.SafeDumper):
    """Choosing a text's style takes longer than writing it, and keys and most values recur."""

    analyze_scalar = staticmethod(lru_cache(maxsize=4096)(yaml.SafeDumper(StringIO()).analyze_scalar))


@lru_cache(maxsize=4096)
def _dump_pickled(data: bytes) -> str:
    return yaml.dump(pickle.loads(data), Dumper=_Dumper)
