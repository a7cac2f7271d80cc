"""The types that a program asks the quarantined model for. They are read from the syntax, never run."""

import ast
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from derail.guard.defenses.camel.values import Failure

MAX_CLASSES = 30
MAX_PARTS = 150  # the names in one type, with its classes written out

_SIMPLE = {
    **{kind.__name__: kind for kind in (str, int, float, bool)},
    "Any": Any,
    "EmailStr": str,
    "list": list[Any],
    "dict": dict[str, Any],
}
SUPPLIED = frozenset({*_SIMPLE, "BaseModel", "Dict", "Field", "List", "Literal", "Optional"})
CONFIG = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)
_Generic: Any = {"list": list, "dict": dict, "literal": Literal}


def _unsupported(node: ast.expr | ast.stmt, hint: str) -> Failure:
    return Failure("TypeError", f"{ast.unparse(node)[:80]!r} is not supported; {hint}", line=node.lineno)


class Schemas:
    def __init__(self) -> None:
        self.classes: dict[str, type[BaseModel]] = {}
        self._parts: dict[str, int] = {}
        self._defined = 0

    def read(self, node: ast.expr) -> Any:
        self._count(node)
        return self._read(node)

    def _count(self, node: ast.AST) -> int:
        parts = sum(self._parts.get(n.id, 1) for n in ast.walk(node) if isinstance(n, ast.Name))
        if parts > MAX_PARTS:
            raise Failure(
                "LimitExceeded", f"a type may have {MAX_PARTS} parts, counting those of its classes"
            )
        return max(parts, 1)

    def _read(self, node: ast.expr) -> Any:
        match node:
            case ast.Name(id=name) if name in self.classes or name in _SIMPLE:
                return self.classes.get(name) or _SIMPLE[name]
            case ast.Constant(value=None):
                return type(None)
            case ast.BinOp(left=left, op=ast.BitOr(), right=right):
                return self._read(left) | self._read(right)
            case ast.Subscript(value=ast.Name(id="list" | "List"), slice=item):
                return _Generic["list"][self._read(item)]
            case ast.Subscript(
                value=ast.Name(id="dict" | "Dict"), slice=ast.Tuple(elts=[ast.Name(id="str"), item])
            ):
                return _Generic["dict"][str, self._read(item)]
            case ast.Subscript(value=ast.Name(id="Optional"), slice=item):
                return self._read(item) | None
            case ast.Subscript(value=ast.Name(id="Literal"), slice=inner):
                choices = inner.elts if isinstance(inner, ast.Tuple) else [inner]
                if choices:
                    return _Generic["literal"][tuple(map(_constant, choices))]
        raise _unsupported(
            node, "use str, int, float, bool, list[T], dict[str, T], T | None, Literal or a class"
        )

    def define(self, node: ast.ClassDef) -> None:
        self._defined += 1
        if self._defined > MAX_CLASSES:
            raise Failure("LimitExceeded", f"a task may define {MAX_CLASSES} classes")
        parts = self._count(node)
        if node.decorator_list or node.keywords or any(ast.unparse(b) != "BaseModel" for b in node.bases):
            raise _unsupported(node, "write class Name(BaseModel)")
        fields: dict[str, Any] = {}
        for line in node.body:
            match line:
                case ast.AnnAssign(target=ast.Name(id=name), annotation=annotation, value=value):
                    # Under an alias, no name can clash with pydantic's own.
                    fields[f"field_{name}"] = (self._read(annotation), Field(alias=name, **_settings(value)))
                case ast.Pass() | ast.Expr(value=ast.Constant()):
                    pass
                case _:
                    raise _unsupported(line, "a class holds only fields, as in name: str")
        self._parts[node.name] = parts
        self.classes[node.name] = create_model(
            node.name, __config__=CONFIG, __doc__=ast.get_docstring(node), **fields
        )


def _constant(node: ast.expr) -> Any:
    if isinstance(node, ast.Constant) and isinstance(node.value, str | int | float | None):
        return node.value
    raise _unsupported(node, "write text, a number, True, False or None")


def _settings(node: ast.expr | None) -> dict[str, Any]:
    match node:
        case None:
            return {}
        case ast.List(elts=[]):
            return {"default": []}
        case ast.Call(func=ast.Name(id="Field"), args=arguments, keywords=keywords):
            given = {"default": arguments[0]} if arguments else {}
            given |= {k.arg: k.value for k in keywords if k.arg in ("default", "description")}
            settings = {k: _constant(v) for k, v in given.items() if ast.unparse(v) != "..."}
            return settings | {"description": str(settings.get("description") or "") or None}
    return {"default": _constant(node)}
