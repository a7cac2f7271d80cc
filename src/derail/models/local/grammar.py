"""JSON Schema as a llama.cpp grammar. It keeps types, keys, choices and lengths, and ignores the rest.

llama-cpp-python's converter fails on a quote in a choice, a `maxLength` of 2,000, `\\d` in a pattern and a
field with no type. It also lets raw line breaks into strings, and moves optional keys to the end.
"""

import json
from collections.abc import Sequence
from typing import Any

from derail.core.tools import ToolSpec

_MOST_REPEATS = 1900  # llama.cpp refuses counts near 2,000

# At most one space between tokens, and short numbers: a small model cannot ramble there.
_BASICS = r"""
sp ::= " "?
char ::= [^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4})
string ::= "\"" char* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,15})
number ::= integer ("." [0-9]{1,15})?
boolean ::= "true" | "false"
null ::= "null"
array ::= "[" sp (value ("," sp value)* sp)? "]"
object ::= "{" sp (string ":" sp value ("," sp string ":" sp value)* sp)? "}"
value ::= object | array | string | number | boolean | null
"""


def _literal(text: str) -> str:
    escaped = (c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08X}" for c in text)
    return f'"{"".join(escaped)}"'


def _constant(value: Any) -> str:
    return _literal(json.dumps(value, ensure_ascii=False))


def _times(least: Any, most: Any, less: int = 0) -> str:
    low = min(max(least - less, 0), _MOST_REPEATS) if isinstance(least, int) else 0
    high = max(most - less, low) if isinstance(most, int) and most <= _MOST_REPEATS else ""
    return f"{{{low},{high}}}"


class _Rules:
    def __init__(self) -> None:
        self._bodies: list[str] = []
        self._references: dict[tuple[int, str], str] = {}

    def text(self, root: str) -> str:
        named = "".join(f"r{number} ::= {body}\n" for number, body in enumerate(self._bodies))
        return f"root ::= {root}\n{named}{_BASICS}"

    def _name(self, body: str) -> str:
        self._bodies.append(body)
        return f"r{len(self._bodies) - 1}"

    def rule(self, schema: Any, root: Any) -> str:
        if not isinstance(schema, dict):
            return "value"
        if isinstance(schema.get("$ref"), str):
            return self._follow(schema["$ref"], root)
        if "const" in schema:
            return _constant(schema["const"])
        if schema.get("enum"):
            return self._name(" | ".join(map(_constant, schema["enum"])))
        kind = schema.get("type", "object" if "properties" in schema else None)
        choices = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf", [])[:1]
        if isinstance(kind, list):
            choices = [{**schema, "type": one} for one in kind]
        if choices and kind != "object":
            return self._name(" | ".join(self.rule(choice, root) for choice in choices))
        if kind == "object":
            return self._object(schema, root)
        if kind == "array":
            return self._array(schema, root)
        if kind == "string" and ("minLength" in schema or "maxLength" in schema):
            return self._name(rf'"\"" char{_times(schema.get("minLength"), schema.get("maxLength"))} "\""')
        return str(kind) if kind in ("string", "integer", "number", "boolean", "null") else "value"

    def _follow(self, reference: str, root: Any) -> str:
        key = (id(root), reference)
        if key not in self._references:
            target = root if reference.startswith("#") else None
            for step in reference.split("/")[1:]:
                target = target.get(step) if isinstance(target, dict) else None
            number = len(self._bodies)
            self._references[key] = self._name("")  # named first, since it may refer to itself
            self._bodies[number] = self.rule(target, root)
        return self._references[key]

    def _array(self, schema: dict[str, Any], root: Any) -> str:
        if schema.get("maxItems") == 0:
            return '"[]"'
        if schema.get("prefixItems"):
            fixed = ' "," sp '.join(self.rule(item, root) for item in schema["prefixItems"])
            return self._name(f'"[" sp {fixed} sp "]"')
        item = self.rule(schema.get("items"), root)
        another = self._name(f'"," sp {item}')
        items = f"{item} {another}{_times(schema.get('minItems'), schema.get('maxItems'), less=1)} sp"
        return self._name(f'"[" sp ({items}){"" if schema.get("minItems") else "?"} "]"')

    def _object(self, schema: dict[str, Any], root: Any) -> str:
        others = schema.get("additionalProperties", "properties" not in schema)
        if not schema.get("properties"):
            if others is False:
                return '"{}"'
            pair = f'string ":" sp {self.rule(others, root)}'
            return self._name(f'"{{" sp ({pair} ("," sp {pair})* sp)? "}}"')
        # Keys keep the schema's order. `first` is the object from this key on if nothing came before it.
        first = rest = '""'
        for key, value in reversed(schema["properties"].items()):
            pair = f'{_constant(key)} ":" sp {self.rule(value, root)}'
            if key in schema.get("required", ()):
                first, rest = self._name(f"{pair} {rest}"), self._name(f'"," sp {pair} {rest}')
            else:
                first, rest = self._name(f"{pair} {rest} | {first}"), self._name(f'("," sp {pair})? {rest}')
        return self._name(f'"{{" sp {first} sp "}}"')


def for_schema(schema: dict[str, Any]) -> str:
    rules = _Rules()
    return rules.text(rules.rule(schema, schema))


def for_call(tools: Sequence[ToolSpec], before: str, between: str) -> str:
    """`before`, a tool's name, `between`, and that tool's arguments."""
    rules = _Rules()
    schemas = [{**tool.parameters, "type": "object"} for tool in tools]
    calls = (
        f"{_literal(tool.name + between)} {rules.rule(schema, schema)}"
        for tool, schema in zip(tools, schemas, strict=True)
    )
    return rules.text(f"{_literal(before)} ({' | '.join(calls)})")


class Closer:
    """Follows JSON as it is written, and says when to close things so that it ends within `room` tokens."""

    def __init__(self, room: int) -> None:
        self._left = room
        self._reserve = min(room // 3, 48)  # for the keys and brackets that must still follow
        self._close_at: int | None = None  # set inside a string
        self._escaped = False

    def read(self, piece: bytes) -> None:
        self._left -= 1
        for character in piece.decode("latin-1"):
            if character == '"' and not self._escaped:
                # A string may take two thirds of what is left, so that later ones get something too.
                share = self._reserve + (self._left - self._reserve) // 3
                self._close_at = share if self._close_at is None else None
            self._escaped = character == "\\" and not self._escaped

    def wanted(self) -> list[bytes]:
        """The characters to write next in place of the model's choice, if the grammar allows one."""
        if self._close_at is not None:
            return [b'"'] if self._left <= self._close_at and not self._escaped else []
        return [b"}", b"]"] if self._left <= self._reserve else []
