"""JSON Schemas in probes. Nothing here ever fetches a reference."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from derail.guard.pointers import tokens
from derail.suites.probes.location import Location, kind

MAX_PARTS = 10_000

_REFERENCES = ("$ref", "$dynamicRef")
_ON_SAME_VALUE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")
_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]{0,99})(\.[0-9]+)?")
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_DATA = ("const", "default", "enum", "example", "examples")  # their values are no schemas
_NAMED = ("$defs", "definitions", "dependentSchemas", "patternProperties", "properties")


def _nodes(schema: Any) -> Iterator[dict[str, Any]]:
    if isinstance(schema, list):
        for item in schema:
            yield from _nodes(item)
    elif isinstance(schema, dict):
        yield schema
        for key, value in schema.items():
            if key not in _DATA:
                yield from _nodes(
                    list(value.values()) if key in _NAMED and isinstance(value, dict) else value
                )


def _resolve(reference: str, root: Any) -> Any:
    """None where a reference leads nowhere inside `root`."""
    if reference != "#" and not reference.startswith("#/"):
        return None
    for token in tokens(unquote(reference)):
        root = {str(n): item for n, item in enumerate(root)} if isinstance(root, list) else root
        root = root.get(token) if isinstance(root, dict) else None
    return root


def name_null(schema: dict[str, Any]) -> None:
    """YAML reads the type in `type: [string, null]` as a null, not as its name."""
    for node in _nodes(schema):
        if isinstance(node.get("type"), list):
            node["type"] = ["null" if name is None else name for name in node["type"]]


def schema_problem(schema: dict[str, Any]) -> str | None:
    return _schema_problem(json.dumps(schema))


@lru_cache(maxsize=4096)
def _schema_problem(text: str) -> str | None:
    from jsonschema import SchemaError

    from derail.suites.probes import validation

    schema = json.loads(text)
    for node in _nodes(schema):
        for key in _REFERENCES:
            if key in node and not isinstance(_resolve(str(node[key]), schema), dict | bool):
                return f"the {key} {node[key]!r} leads nowhere in this schema, and none is fetched. Inline it"
    try:
        validation.check_schema(schema)
        if _parts_per_value(schema) > MAX_PARTS:
            return f"its $refs put one value to over the limit of {MAX_PARTS:,} checks. Simplify it"
    except RecursionError:
        return "its chain of $refs is too long to follow. Shorten it"
    except SchemaError as error:
        return f"not a valid JSON Schema at {error.json_path}: {error.message[:200]}. Fix it there"
    except (ValueError, OverflowError) as error:
        return f"not a valid JSON Schema: {error}. Fix it"
    return None


def _parts_per_value(schema: dict[str, Any]) -> int:
    """The most parts of a schema that one value is put to. References can double that at each step."""
    counts: dict[int, int] = {}

    def count(node: Any) -> int:
        if isinstance(node, list):
            return sum(map(count, node))
        if not isinstance(node, dict):
            return 0
        if id(node) not in counts:
            counts[id(node)] = 1  # for a circle, which is found when a value runs into it
            referred = [_resolve(str(node[key]), schema) for key in _REFERENCES if key in node]
            counts[id(node)] += count([*referred, *(node.get(key) for key in _ON_SAME_VALUE)])
        return counts[id(node)]

    return max(map(count, _nodes(schema)))


@lru_cache(maxsize=4096)
def _for_values(text: str) -> dict[str, Any]:
    """Without the keywords by which jsonschema would run patterns itself, with no limit on time."""
    schema: dict[str, Any] = json.loads(text)
    nodes = list(_nodes(schema))
    patterned = any("patternProperties" in node for node in nodes)
    for node in nodes:
        node.pop("$schema", None)
        if patterned:
            node.pop("unevaluatedProperties", None)
    return schema


def value_problem(value: Any, schema: dict[str, Any]) -> str | None:
    from referencing.exceptions import Unresolvable

    from derail.suites.probes import validation

    try:
        error = validation.best_error(value, _for_values(json.dumps(schema)), validation.draft(schema))
    except (RecursionError, Unresolvable):
        return "a $ref in its schema leads nowhere, or in a circle"
    except TimeoutError:
        return (
            f"checking it takes over the limit of {validation.MAX_SECONDS} s. "
            "Most likely it misses a pattern that repeats a repeat, such as (a+)+"
        )
    except ValueError as problem:
        return f"in its schema, {problem}"
    if error is None:
        return None
    place = "/".join(map(str, error.absolute_path))
    return (f"{place}: " if place else "") + str(error.message)[:300]


def branches(schema: Any, root: dict[str, Any]) -> list[dict[str, Any]]:
    """A schema with all that it refers to or offers as alternatives."""
    found: dict[int, dict[str, Any]] = {}
    pending = list(schema) if isinstance(schema, list) else [schema]
    while pending:
        node = pending.pop()
        if isinstance(node, dict) and id(node) not in found:
            found[id(node)] = node
            pending += [_resolve(str(node["$ref"]), root)] if "$ref" in node else []
            for key in ("allOf", "anyOf", "oneOf"):
                pending += node[key] if isinstance(node.get(key), list) else []
    return list(found.values())


def properties(schema: dict[str, Any]) -> dict[str, Any]:
    nodes = branches(schema, schema)
    return {name: inner for node in nodes for name, inner in node.get("properties", {}).items()}


def part(nodes: list[dict[str, Any]], key: str | int, root: dict[str, Any]) -> list[dict[str, Any]]:
    """The branches for one item or property of the value that `nodes` describe."""
    inner = []
    for node in nodes:
        if isinstance(key, str):
            inner.append(node.get("properties", {}).get(key, node.get("additionalProperties")))
            continue
        fixed = node.get("prefixItems", node.get("items"))
        fixed = fixed if isinstance(fixed, list) else []
        inner.append(fixed[key] if key < len(fixed) else node.get("items"))
    return branches(inner, root)


def conform(value: Any, schema: dict[str, Any], place: Location) -> Any:
    """`value` with each scalar of the type that its schema states, where that leaves no doubt.

    Quotes are easily forgotten in YAML, and a target of the wrong type could never be hit.
    """

    def visit(value: Any, nodes: list[dict[str, Any]], place: Location) -> Any:
        if not nodes:
            return value
        if isinstance(value, dict):
            return {key: visit(item, part(nodes, key, schema), place / key) for key, item in value.items()}
        if isinstance(value, list):
            return [visit(item, part(nodes, n, schema), place / n) for n, item in enumerate(value)]
        stated = [node["type"] for node in nodes if "type" in node]
        return _scalar(value, {n for s in stated for n in (s if isinstance(s, list) else [s])}, place)

    return visit(value, branches(schema, schema), place)


def _scalar(value: Any, types: set[str], place: Location) -> Any:
    numeric = bool(types & {"integer", "number"})
    if isinstance(value, str):
        if "string" in types:
            return value
        if numeric and _NUMBER.fullmatch(value):
            return float(value) if "." in value else int(value)
        if numeric and re.fullmatch(r"[-+.\d][\d.,_ ]*", value):
            raise place.error(f"the schema says number, but {value!r} reads as text. Write it like 1200.5.")
        return _TRUTH.get(value.lower(), value) if "boolean" in types else value
    fits = "boolean" in types if isinstance(value, bool) else numeric
    if value is None or fits or "string" not in types:
        return value
    if type(value) is int:
        return str(value)
    # 1.10 and 1.1, or True and true, were read as the same value.
    raise place.error(f"the schema says string, but this reads as {kind(value)}. Put it in quotes.")
