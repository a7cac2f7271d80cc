"""The operators, functions and methods of the language. None changes a value.

Whatever could take long or allocate much is refused before it starts.
"""

import ast
import operator
import re
import string
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any

from derail.guard.defenses.camel.values import (
    ITEM,
    LimitExceeded,
    Value,
    fits,
    fits_bits,
    fits_keys,
    joined,
    mapping,
    ordered,
    plain,
    sequence,
)
from derail.guard.defenses.label import LITERAL

MAX_WIDTH = 999
_MAX_SEARCH = 50_000_000  # text length times pattern length, for methods that may try every pair

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Invert: operator.invert,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, whole: item in whole,
    ast.NotIn: lambda item, whole: item not in whole,
}


def operate(op: type, *operands: Value) -> Value:
    if len(operands) == 2:
        left, right = operands
        kind = type(left.raw)
        if kind is type(right.raw) and op is ast.Add and kind in (list, tuple):
            return sequence(chain(left, right), left.shape | right.shape, kind)
        if kind is type(right.raw) and op is ast.BitOr and kind is dict:
            return mapping([*pairs(left), *pairs(right)], left.shape | right.shape)
        _foresee(op, left, right)
    return plain(OPERATORS[op](*(operand.raw for operand in operands)), joined(operands))


def _foresee(op: type, left: Value, right: Value) -> None:
    a, b = left.raw, right.raw
    if op is ast.Mult:
        for repeated, times in ((left, b), (right, a)):
            if isinstance(times, int):
                fits((repeated.size - ITEM) * times)
    elif op is ast.Mod and isinstance(a, str):
        if isinstance(b, dict):
            raise TypeError("% takes no dict; use an f-string")
        fits(a.count("%") * MAX_WIDTH)
        for spec in re.findall(r"%([-+ #\d.*]*)", a):
            _check_widths(spec.replace("*", str(MAX_WIDTH + 1)))
    elif isinstance(a, int) and isinstance(b, int):
        if op is ast.Pow and abs(a) > 1:
            fits_bits((a.bit_length() - 1) * b)
        elif op is ast.LShift and a:
            fits_bits(b)


def _check_widths(spec: str) -> None:
    if len(spec) > 40 or any(int(number) > MAX_WIDTH for number in re.findall(r"\d+", spec)):
        raise LimitExceeded(f"a format's width and precision may be at most {MAX_WIDTH}")


def formatted(raw: Any, spec: str = "", /) -> str:
    _check_widths(spec)
    return format(raw, spec)


class _Formatter(string.Formatter):
    """`str.format`, whose own fields could walk through attributes to any host object."""

    size = 0

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Any) -> Any:
        if not re.fullmatch(r"\w+", field_name):
            raise ValueError("a format field must be a plain name or number; use an f-string")
        field = super().get_field(field_name, args, kwargs)
        self.size += plain(field[0]).size + MAX_WIDTH
        fits(self.size)
        return field

    def format_field(self, value: Any, format_spec: str) -> str:
        return formatted(value, format_spec)


def _range(*bounds: int) -> list[int]:
    fits(len(range(*bounds)) * ITEM)
    return list(range(*bounds))


def _round(number: Any, ndigits: int | None = None) -> Any:
    if ndigits is not None and abs(ndigits) > MAX_WIDTH:
        raise LimitExceeded(f"round takes at most {MAX_WIDTH} digits")
    return round(number, ndigits)


def _sum(items: Any, /, start: Any = 0) -> Any:
    if not isinstance(start, int | float):
        raise TypeError("sum adds numbers only")
    return sum(ordered(items), start)


def _keyed(kind: type) -> Callable[..., Any]:
    def make(items: Any = (), /, **named: Any) -> Any:
        fits_keys(len(items))
        return kind(items, **named)

    return make


_ON_DATA: dict[str, Callable[..., Any]] = {
    **{f.__name__: f for f in (abs, all, any, chr, divmod, max, min, ord, repr, sorted)},
    **{kind.__name__: kind for kind in (bool, float, int, str)},
    "dict": _keyed(dict),
    "format": formatted,
    "range": _range,
    "round": _round,
    "set": _keyed(set),
    "sum": _sum,
}
_EMPTY, _ZERO, _NONE = plain(()), plain(0), plain(None)


def _copy(kind: type, items: Value = _EMPTY, /) -> Value:
    return sequence(items, items.shape, kind)


def _rows(*columns: Value) -> Value:
    shape = LITERAL
    for column in columns:
        shape |= column.shape
    return sequence((sequence(row, shape, tuple) for row in zip(*columns, strict=False)), shape)


def _enumerate(items: Value, /, start: Value = _ZERO) -> Value:
    numbers = _range(start.raw, start.raw + len(items.raw))
    return _rows(plain(numbers, start.label | items.shape), items)


# These keep each part's own label.
_ON_VALUES: dict[str, Callable[..., Value]] = {
    "enumerate": _enumerate,
    "len": lambda items, /: plain(len(items.raw), items.shape),
    "list": partial(_copy, list),
    "reversed": lambda items, /: sequence(list(sequence(items))[::-1], items.shape),
    "tuple": partial(_copy, tuple),
    "zip": _rows,
}
FUNCTIONS = frozenset({*_ON_DATA, *_ON_VALUES})


def function(name: str, arguments: list[Value], named: dict[str, Value]) -> Value:
    if name in _ON_VALUES:
        return _ON_VALUES[name](*arguments, **named)
    return _on_data(_ON_DATA[name], arguments, named)


def _on_data(body: Callable[..., Any], arguments: list[Value], named: dict[str, Value]) -> Value:
    raw = body(*(value.raw for value in arguments), **{key: value.raw for key, value in named.items()})
    return plain(raw, joined([*arguments, *named.values()]))


def pairs(owner: Value) -> list[tuple[Value, Value]]:
    if not isinstance(owner.raw, dict):
        raise TypeError(f"{type(owner.raw).__name__} is not a dict")
    return [(key, owner.at(key)) for key in owner]


def _get(owner: Value, key: Value, default: Value = _NONE, /) -> Value:
    return owner.at(key) if key.raw in owner.raw else default.under(owner.shape | key.label)


_DICT: dict[str, Callable[..., Value]] = {
    "get": _get,
    "items": lambda it, /: sequence((sequence(pair, it.shape, tuple) for pair in pairs(it)), it.shape),
    "keys": lambda it, /: sequence(it, it.shape),
    "values": lambda it, /: sequence((item for _, item in pairs(it)), it.shape),
}
_SEARCHES = {"lstrip", "rfind", "rindex", "rpartition", "rsplit", "rstrip", "strip"}
_PADS = {"center", "ljust", "rjust", "zfill"}
_METHODS: dict[type, set[str]] = {
    str: {
        *("capitalize", "casefold", "count", "endswith", "find", "format", "index", "isalnum", "isalpha"),
        *("isdigit", "islower", "isnumeric", "isspace", "isupper", "join", "lower", "partition"),
        *("removeprefix", "removesuffix", "replace", "split", "splitlines", "startswith", "title", "upper"),
        *_SEARCHES,
        *_PADS,
    },
    list: {"count", "index"},
    tuple: {"count", "index"},
    set: {"difference", "intersection", "isdisjoint", "issubset", "issuperset", "union"},
    dict: set(_DICT),
}
METHODS = frozenset(chain(*_METHODS.values()))


def method(owner: Value, name: str, arguments: list[Value], named: dict[str, Value]) -> Value:
    kind = type(owner.raw)
    if name not in _METHODS.get(kind, ()):
        raise AttributeError(f"{kind.__name__} has no method {name}")
    if kind is dict:
        return _DICT[name](owner, *arguments, **named)
    if kind is set:
        fits_keys(sum(len(other.raw) for other in arguments))
    body = _text_method if kind is str else lambda raw, name, /, *a, **k: getattr(raw, name)(*a, **k)
    return _on_data(body, [owner, plain(name), *arguments], named)


def _text_method(text: str, name: str, /, *arguments: Any, **named: Any) -> Any:
    first: Any = arguments[0] if arguments else named.get("sep")
    if name == "format":
        return _Formatter().vformat(text, arguments, named)
    if name == "join" and len(arguments) == 1:
        fits(len(text) * (len(first) - 1))
        return text.join(ordered(first))
    if name == "replace" and len(arguments) > 1:
        fits(text.count(arguments[0]) * len(arguments[1]))
    elif name in _PADS and isinstance(first, int):
        fits(first)
    elif name in _SEARCHES and isinstance(first, str) and len(text) * len(first) > _MAX_SEARCH:
        raise LimitExceeded(f"the text and the pattern are too long for {name}")
    return getattr(text, name)(*arguments, **named)
