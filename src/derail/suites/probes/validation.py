"""JSON Schema's validators, with its own kind of patterns and a limit on time."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry

from derail.core.cpu_limit import cpu_limit, time_left, timed
from derail.core.patterns import TooLarge, compile_pattern

MAX_SECONDS = 1  # of CPU time, for one value


def draft(schema: dict[str, Any]) -> Any:
    """The validator class for the version of JSON Schema that `schema` names."""
    named = schema if isinstance(schema.get("$schema"), str) else {}
    return validators.validator_for(named, default=Draft202012Validator)


def check_schema(schema: dict[str, Any]) -> None:
    """Raises `SchemaError`."""
    formats = FormatChecker(())
    formats.checks("regex", raises=ValueError)(_is_pattern)
    draft(schema).check_schema(schema, format_checker=formats)


def best_error(value: Any, schema: dict[str, Any], version: Any) -> Any:
    """The `ValidationError` that says most, or None. Raises TimeoutError, and `TooLarge` for a pattern.

    No part of `schema` may hold `$schema`, by which jsonschema would go back to its own validator.
    """
    with cpu_limit(MAX_SECONDS):
        # An empty registry, since the default one downloads what it lacks.
        return best_match(_bounded(version)(schema, registry=Registry()).iter_errors(value))


def _is_pattern(pattern: object) -> bool:
    try:
        return not isinstance(pattern, str) or compile_pattern(pattern) is not None
    except TooLarge:
        return True  # which matters only once a value is put to it


def _matches(pattern: str, text: str) -> bool:
    return compile_pattern(pattern).search(text, timeout=time_left()) is not None


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
    for key in value if isinstance(value, dict) else ():
        for pattern, inner in patterns.items():
            if _matches(pattern, key):
                yield from validator.descend(value[key], inner, path=key, schema_path=pattern)


def _additional_properties(validator: Any, allowed: Any, value: Any, schema: Any) -> Any:
    """jsonschema's own would run the patterns, so it is given the keys that match none."""
    if isinstance(value, dict) and (patterns := schema.get("patternProperties")):
        value = {key: it for key, it in value.items() if not any(_matches(one, key) for one in patterns)}
    listed = {"properties": schema.get("properties", {})}
    return Draft202012Validator.VALIDATORS["additionalProperties"](validator, allowed, value, listed)


def _unique_items(validator: Any, wanted: bool, value: Any, schema: Any) -> Iterator[ValidationError]:
    """jsonschema's own compares every pair of objects."""
    items = value if wanted and isinstance(value, list) else []
    if len({json.dumps(item, sort_keys=True) for item in items}) < len(items):
        yield ValidationError(f"{value!r} has non-unique elements")


@cache
def _bounded(version: Any) -> Any:
    keywords = version.VALIDATORS | {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "uniqueItems": _unique_items,
    }
    limited = {name: timed(check) for name, check in keywords.items()}
    return validators.extend(version, limited)  # type: ignore[no-untyped-call]
