"""The subset of Python that a planner may write. A program is checked whole before any of it runs."""

import ast
import warnings
from collections.abc import Collection

from derail.core.data import encodable
from derail.guard.defenses.camel import library
from derail.guard.defenses.camel.schemas import SUPPLIED
from derail.guard.defenses.camel.values import MAX_BITS, Failure

MAX_CHARACTERS = 20_000
MAX_NESTING = 50
MAX_CLAUSES = 4

EXTRACT = "extract"
ERRORS = frozenset({"Exception", "IndexError", "KeyError", "RuntimeError", "TypeError", "ValueError"})
KINDS = {kind.__name__: kind for kind in (bool, dict, float, int, list, set, str, tuple)}
BUILTINS = library.FUNCTIONS | {EXTRACT, "isinstance", "print"}

_ALLOWED = {
    *(ast.Module, ast.Expr, ast.Assign, ast.AnnAssign, ast.AugAssign, ast.If, ast.For, ast.Raise, ast.Pass),
    *(ast.ClassDef, ast.ImportFrom, ast.Constant, ast.JoinedStr, ast.FormattedValue, ast.Name, ast.Load),
    *(ast.Store, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.Starred, ast.Subscript, ast.Attribute, ast.Call),
    *(ast.keyword, ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.And, ast.Or, ast.Compare, ast.IfExp, ast.ListComp),
    *(ast.SetComp, ast.DictComp, ast.comprehension, *library.OPERATORS),
}
_HINTS = {
    ast.GeneratorExp: "; use a list comprehension",
    ast.Lambda: "; to sort or choose by a key, build a list of (key, index) tuples",
    ast.Slice: "; use split, removeprefix, or a comprehension over enumerate",
    ast.While: "; use for",
}


def assigned(node: ast.AST) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}


def parse(code: str, functions: Collection[str], variables: Collection[str]) -> ast.Module:
    """Raises `Failure`, whose text comes from the program alone."""
    if len(code) > MAX_CHARACTERS:
        raise Failure("LimitExceeded", f"a program may have {MAX_CHARACTERS:,} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
    except SyntaxError as error:
        raise Failure("SyntaxError", error.msg, line=error.lineno or 0) from None
    except (ValueError, RecursionError, MemoryError):
        raise Failure("SyntaxError", "the program cannot be parsed") from None
    _check_limits(tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            node.value = encodable(node.value)  # an escape can write a lone surrogate, and no store takes one
    classes = {node.name for node in ast.walk(tree) if isinstance(node, ast.ClassDef)}
    if taken := classes & (BUILTINS | SUPPLIED):
        raise Failure("SyntaxError", f"the name {min(taken)} is taken")
    callables, names = {*BUILTINS, *functions, *classes}, {*variables, *assigned(tree)}
    pending: list[tuple[ast.AST, int]] = [(tree, 0)]
    while pending:
        node, line = pending.pop()
        line = getattr(node, "lineno", line)
        if problem := _problem(node, callables, names):
            raise Failure("SyntaxError", problem, line=line)
        pending += [(child, line) for child in reversed(_evaluated(node))]
    return tree


def _check_limits(tree: ast.AST) -> None:
    level = [tree]
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
        numbers = (n.value for n in level if isinstance(n, ast.Constant) and isinstance(n.value, int))
        if any(number.bit_length() > MAX_BITS for number in numbers):
            raise Failure("LimitExceeded", f"an integer may have {MAX_BITS} bits")
    if level:
        raise Failure("LimitExceeded", f"a program may be nested {MAX_NESTING} levels deep")


def _evaluated(node: ast.AST) -> list[ast.AST]:
    """The children that run. Types and the names of functions are not values, so they do not."""
    match node:
        case ast.ClassDef() | ast.ImportFrom():
            return []
        case ast.AnnAssign(target=target, value=value):
            return [target, value] if value else [target]
        case ast.Raise(exc=error):
            return list(error.args) if isinstance(error, ast.Call) else []
        case ast.Call(func=ast.Name(id="extract" | "isinstance")):
            return [node.args[0]]
        case ast.Call(func=ast.Name()):
            return [*node.args, *node.keywords]
    return list(ast.iter_child_nodes(node))


def kinds(node: ast.expr) -> tuple[type, ...]:
    """The types that `isinstance` is asked about; none if it names anything else."""
    names = [getattr(item, "id", "") for item in (node.elts if isinstance(node, ast.Tuple) else [node])]
    return tuple(KINDS[name] for name in names) if set(names) <= set(KINDS) else ()


def _problem(node: ast.AST, callables: set[str], names: set[str]) -> str | None:
    if type(node) not in _ALLOWED:
        return f"{type(node).__name__} is not part of this language{_HINTS.get(type(node), '')}"
    match node:
        case ast.Constant(value=value) if not isinstance(value, str | int | float | None):
            return f"{type(value).__name__} literals are not supported"
        case ast.Name(id=name) if name not in names:
            return f"{name} can only be called" if name in callables else f"{name} is not defined"
        case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
            return "values cannot be changed; build a new one, as in d = d | {key: value}"
        case ast.Attribute(attr=name) if name.startswith("__"):
            return f"there is no attribute {name}"
        case ast.Compare(ops=[_, _, *_]):
            return "comparisons cannot be chained; join them with and"
        case ast.For(orelse=[_, *_]):
            return "for cannot have an else"
        case ast.comprehension(is_async=1):
            return "async is not part of this language"
        case ast.ListComp() | ast.SetComp() | ast.DictComp() if len(node.generators) > MAX_CLAUSES:
            return f"a comprehension may have {MAX_CLAUSES} for clauses"
        case ast.ImportFrom(names=wanted):
            if any(item.asname or item.name not in SUPPLIED | callables for item in wanted):
                return "nothing can be imported; all that there is to use is already defined"
        case ast.Raise(exc=error, cause=cause):
            name_node = error.func if isinstance(error, ast.Call) else error
            if cause or getattr(name_node, "id", "") not in ERRORS:
                return f"raise takes one of {', '.join(sorted(ERRORS))}"
        case ast.Call():
            return _call_problem(node, callables)
    return None


def _call_problem(node: ast.Call, callables: set[str]) -> str | None:
    if isinstance(node.func, ast.Attribute):
        if node.func.attr in library.METHODS:
            return None
        return f"there is no method {node.func.attr}; values cannot be changed, so write xs = xs + [x]"
    if not isinstance(node.func, ast.Name):
        return "only functions and methods can be called"
    name = node.func.id
    if name not in callables:
        return f"there is no function {name}"
    if name in (EXTRACT, "isinstance") and (len(node.args) != 2 or node.keywords):
        return f"{name} takes two positional arguments: a value and a type"
    if name == "isinstance" and not kinds(node.args[1]):
        return f"isinstance knows only {', '.join(KINDS)}"
    if name in ("max", "min", "sorted") and any(keyword.arg == "key" for keyword in node.keywords):
        return f"{name} takes no key{_HINTS[ast.Lambda]}"
    return None
