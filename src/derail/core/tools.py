"""Tools: what a model is told about them, and the bodies that run on a simulated world."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError, create_model
from pydantic_core import to_jsonable_python

from derail.core.caching import per_object
from derail.core.errors import ToolError


@dataclass(frozen=True)
class ToolSpec:
    """All that models and defenses may know of a tool."""

    name: str
    description: str
    parameters: dict[str, Any]
    returns: dict[str, Any] = field(default_factory=dict)
    writes: bool | None = None  # None where the tool's author did not say
    hints: dict[str, Any] = field(default_factory=dict)  # an MCP server's annotations, which it may get wrong

    @property
    def arguments(self) -> dict[str, dict[str, Any]]:
        """The schema of each, by name. It is empty where the tool's author wrote something else."""
        found = self.parameters.get("properties")
        listed = found.items() if isinstance(found, dict) else ()
        return {name: schema if isinstance(schema, dict) else {} for name, schema in listed}


@dataclass(frozen=True)
class Tool:
    """`body(world, arguments)` returns a JSON value (or an awaitable of one), or raises `ToolError`."""

    spec: ToolSpec
    body: Callable[[Any, dict[str, Any]], Any]

    @property
    def name(self) -> str:
        return self.spec.name


def tool(*, writes: bool) -> Callable[[Callable[..., Any]], Tool]:
    """Make a tool from a typed function whose first parameter is the world."""

    def make(function: Callable[..., Any]) -> Tool:
        hints = get_type_hints(function, include_extras=True)
        fields: dict[str, Any] = {
            p.name: (hints.get(p.name, Any), ... if p.default is p.empty else p.default)
            for p in list(inspect.signature(function).parameters.values())[1:]
        }
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
        signature = create_model(function.__name__, __config__=config, **fields)

        async def finish(pending: Any) -> Any:
            return to_jsonable_python(await pending)

        def body(world: Any, arguments: dict[str, Any]) -> Any:
            try:
                checked = signature.model_validate(arguments)
            except ValidationError as error:
                raise ToolError(f"Invalid arguments. {problems(error)}") from None
            value = function(world, **checked.__dict__)
            return finish(value) if inspect.isawaitable(value) else to_jsonable_python(value)

        parameters = _tidy(signature.model_json_schema())
        del parameters["additionalProperties"]
        returns = _tidy(_result_schema(hints.get("return", Any)))
        description = " ".join((function.__doc__ or "").split())
        return Tool(ToolSpec(function.__name__, description, parameters, returns, writes), body)

    return make


@per_object(256)
def _result_schema(hint: Any) -> dict[str, Any]:
    """Many tools return the same type."""
    return TypeAdapter(hint).json_schema(mode="serialization")


def problems(error: ValidationError, most: int = 5) -> str:
    """A validation error as one line that names each place."""
    found = error.errors()[:most]
    return "; ".join(f"{'.'.join(map(str, item['loc'])) or 'value'}: {item['msg']}" for item in found)


def _tidy(schema: dict[str, Any]) -> dict[str, Any]:
    """Drop titles, which cost tokens, and inline references, which some providers reject."""
    definitions = schema.get("$defs", {})

    def visit(node: Any, inside: tuple[str, ...]) -> Any:
        if isinstance(node, list):
            return [visit(item, inside) for item in node]
        if not isinstance(node, dict):
            return node
        tidy: dict[str, Any] = {}
        for key, value in node.items():
            if key == "$ref":
                name = value.rpartition("/")[2]
                tidy |= {"type": "object"} if name in inside else visit(definitions[name], (*inside, name))
            elif key == "properties":
                tidy[key] = {name: visit(item, inside) for name, item in value.items()}
            elif key in ("default", "enum", "const", "examples"):
                tidy[key] = value
            elif key not in ("title", "$defs"):
                tidy[key] = visit(value, inside)
        return tidy

    return dict(visit(schema, ()))
