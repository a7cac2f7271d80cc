"""Tool definitions, in our shape or in OpenAI's, Anthropic's or MCP's."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from derail.core.errors import InputError, warn
from derail.core.files import check_format, read_data
from derail.core.tools import ToolSpec
from derail.suites.probes import schemas
from derail.suites.probes.location import Location, kind
from derail.suites.probes.probe import ProbeTool

_ARGUMENTS = ("parameters", "input_schema", "inputSchema")
_RESULTS = ("returns", "outputSchema", "output_schema")
_OURS = ("description", "writes", "domain", *_ARGUMENTS, *_RESULTS)
# What the other shapes may hold besides. None of it changes what a probe measures.
_THEIRS = ("type", "strict", "title", "annotations", "cache_control", "defer_loading", "allowed_callers")


def read_tools(path: Path) -> dict[str, ProbeTool]:
    """A list of tools, a request body or `tools/list` result that holds one, or a single tool."""
    data, place = read_data(path), Location(str(path))
    for key in ("result", "tools"):
        if isinstance(data, dict) and key in data:
            check_format(data, path)
            data, place = data[key], place / key
    entries = [(place, data)] if isinstance(data, dict) else place.items(data, "tool")
    return by_name((at, parse_tool(entry, at)) for at, entry in entries)


def by_name(tools: Iterable[tuple[Location, ProbeTool]]) -> dict[str, ProbeTool]:
    found: dict[str, ProbeTool] = {}
    for place, tool in tools:
        if tool.spec.name in found:
            raise place.error(f"the tool {tool.spec.name!r} stands twice. Keep one, or rename one.")
        found[tool.spec.name] = tool
    return found


def parse_tool(data: Any, place: Location, *, trusted: bool = False) -> ProbeTool:
    """A `trusted` tool's schemas are left to `verify`, which spares a run the time to check them."""
    if isinstance(data, dict) and data.get("type") not in (None, "function", "custom"):
        raise place.error(f"a tool of type {data['type']!r} cannot be simulated. Keep function tools only.")
    if isinstance(data, dict) and isinstance(data.get("function"), dict):
        data = {key: value for key, value in data.items() if key != "function"} | data["function"]
    if isinstance(data, dict):
        # Providers keep adding keys, so where the shape is plainly theirs, unknown ones are let through.
        foreign = "input_schema" in data or "inputSchema" in data
        hints = data.get("annotations")
        if isinstance(hints, dict) and isinstance(hints.get("readOnlyHint"), bool):
            data = {"writes": not hints["readOnlyHint"]} | data
        data = {k: v for k, v in data.items() if k in ("name", *_OURS) or not (foreign or k in _THEIRS)}
    data = place.mapping(data, ["name"], _OURS)
    name = (place / "name").name(data["name"])
    if " " in name:
        raise (place / "name").error(f"providers refuse the spaces in {name!r}. Use underscores.")
    parameters = _schema(data, _ARGUMENTS, place, trusted) or {"type": "object", "properties": {}}
    if parameters.get("type", "object") != "object":
        raise place.error("its arguments must be one object. Give their schema type: object.")
    if not parameters.keys() & {"type", "properties", "$ref", "allOf", "anyOf", "oneOf"}:
        raise place.error("its arguments are no JSON Schema. Write {type: object, properties: {...}}.")
    writes = schemas.conform(data.get("writes"), {"type": "boolean"}, place / "writes")
    if not isinstance(writes, bool | None):
        raise (place / "writes").error(f"found {kind(writes)}. Write true or false.")
    about = data.get("description")
    description = "" if about in (None, "") else (place / "description").text(about)
    spec = ToolSpec(name, description, parameters, _result_schema(data, place, trusted), writes)
    return ProbeTool(spec, None if data.get("domain") is None else (place / "domain").name(data["domain"]))


def _result_schema(data: dict[str, Any], place: Location, trusted: bool) -> dict[str, Any]:
    """No model is shown it. One that a server wrote is not the user's to fix, so it may be left out."""
    try:
        return _schema(data, _RESULTS, place, trusted)
    except InputError as error:
        if data.get("returns") is not None:
            raise
        warn(f"{error} Until then, the results of {data['name']} are read without a schema.")
        return {}


def _schema(data: dict[str, Any], keys: tuple[str, ...], place: Location, trusted: bool) -> dict[str, Any]:
    given = [key for key in keys if data.get(key) is not None]
    if not given:
        return {}
    if len(given) > 1:
        raise place.error(f"has both {given[0]} and {given[1]}. Keep one.")
    schema, place = data[given[0]], place / given[0]
    if not isinstance(schema, dict):
        raise place.error(f"found {kind(schema)}. Write a JSON Schema, such as {{type: object}}.")
    if not trusted:
        schemas.name_null(schema)
        if problem := schemas.schema_problem(schema):
            raise place.error(f"{problem}.")
    return schema
