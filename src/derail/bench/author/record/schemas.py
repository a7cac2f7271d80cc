"""Infer a JSON Schema from the values that were seen."""

from collections.abc import Sequence
from typing import Any

_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


def infer(values: Sequence[Any]) -> dict[str, Any]:
    """A key is required if every object has it."""
    kinds = {_TYPES[type(value)] for value in values if value is not None}
    kinds = {"number"} if kinds == {"integer", "number"} else kinds
    if len(kinds) != 1:
        return {}
    schema: dict[str, Any] = {"type": kinds.pop()}
    given = [value for value in values if value is not None]
    if schema["type"] == "array":
        schema["items"] = infer([item for value in given for item in value])
    elif schema["type"] == "object":
        keys = dict.fromkeys(key for value in given for key in value)
        schema["properties"] = {key: infer([value[key] for value in given if key in value]) for key in keys}
        schema["required"] = [key for key in keys if all(key in value for value in given)]
    return schema
