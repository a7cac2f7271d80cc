"""Runs a planner's programs, and carries a capability along with every value."""

import ast
import asyncio
from collections import ChainMap
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol

from derail.guard.defenses.camel import language, library
from derail.guard.defenses.camel.schemas import Schemas
from derail.guard.defenses.camel.values import (
    ITEM,
    MAX_SIZE,
    Failure,
    Value,
    fits,
    joined,
    mapping,
    plain,
    sequence,
)
from derail.guard.defenses.label import LITERAL, Label

MAX_STEPS = 100_000  # for each program
MAX_WORK = 30 * MAX_SIZE  # for each program: the sizes of all that operations take and make
MAX_MEMORY = 5 * MAX_SIZE  # all variables together
MAX_CALLS = 200  # to tools and the quarantined model, in all programs together

_STEP = 250  # a step takes about as long as this much work
_PAUSE = 100_000  # other episodes get their turn after this much
_HOST_ERRORS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
_CONVERSIONS: dict[int, Callable[[Any], str]] = {ord("s"): str, ord("r"): repr, ord("a"): ascii}


class Outside(Protocol):
    """All that a program can reach. Either method may raise `Failure`."""

    async def use(self, name: str, arguments: list[Value], named: dict[str, Value], control: Label) -> Value:
        """Call a tool."""

    async def extract(self, text: Value, kind: Any) -> Value:
        """Ask the quarantined model."""


class Interpreter:
    """Variables and classes last from one program to the next."""

    def __init__(self, outside: Outside, tools: Collection[str] = (), *, strict: bool = False) -> None:
        self.variables: ChainMap[str, Value] = ChainMap()
        self.output: list[str] = []
        self._outside, self._tools, self._strict = outside, tools, strict
        self._schemas = Schemas()
        self._declared: set[str] = set()
        self._control = LITERAL  # the conditions and loops around what runs now
        self._extracted = LITERAL  # in strict mode: what the quarantined model was asked so far
        self._branched = LITERAL  # every condition so far, since any may have led to a later error
        self._received = LITERAL  # every result so far
        self._steps = self._work = self._paused = self._calls = self._memory = self._printed = 0

    async def run(self, code: str) -> None:
        """Raises `Failure`. What the program printed, and its last expression's value, are in `output`."""
        self.output = []
        self._steps = self._work = self._paused = self._printed = 0
        tree = language.parse(code, [*self._tools, *self._schemas.classes], self._declared)
        self._declared |= language.assigned(tree)
        try:
            last = None
            for statement in tree.body:
                last = await self._execute(statement)
            if last is not None and last.raw is not None:
                self._compute(partial(self._print, [last]), last)
        except Failure as failure:
            failure.label |= self._branched
            raise

    # Limits

    async def _step(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS or self._work > MAX_WORK:
            raise Failure("LimitExceeded", "the program does too much work", self._received)
        if (spent := self._steps * _STEP + self._work) > self._paused + _PAUSE:
            self._paused = spent
            await asyncio.sleep(0)

    def _charge(self, work: int) -> None:
        self._work += work
        if self._work > MAX_WORK:
            raise Failure("LimitExceeded", "the program does too much work", self._received)

    def _compute(self, operation: Callable[[], Value], *inputs: Value) -> Value:
        self._charge(sum(value.size for value in inputs))
        with _blaming(joined(inputs)):
            value = operation()
        self._charge(value.size)
        return value

    async def _reach(self, request: Callable[[], Awaitable[Value]]) -> Value:
        self._calls += 1
        if self._calls > MAX_CALLS:
            raise Failure("LimitExceeded", f"a task may make {MAX_CALLS} calls")
        value = await request()
        self._received |= value.label
        self._charge(value.size)
        return value

    @contextmanager
    def _depending(self, label: Label) -> Iterator[None]:
        before = self._control
        self._control |= label
        self._branched |= label
        try:
            yield
        finally:
            self._control = before

    # Statements

    async def _execute(self, node: ast.stmt) -> Value | None:
        try:
            await self._step()
            match node:
                case ast.Expr():
                    return await self._evaluate(node.value)
                case ast.Assign():
                    value = await self._evaluate(node.value)
                    for target in node.targets:
                        await self._assign(target, value)
                case ast.AnnAssign(value=ast.expr() as given):
                    await self._assign(node.target, await self._evaluate(given))
                case ast.AugAssign():
                    await self._assign(node.target, await self._operate(node.op, node.target, node.value))
                case ast.If() | ast.For():
                    await self._branch(node)
                case ast.Raise(exc=ast.Call(func=ast.Name(id=kind), args=arguments)):
                    said = await self._display(arguments)
                    raise Failure(kind, " ".join(map(str, said.raw)), said.label)
                case ast.Raise(exc=ast.Name(id=kind)):
                    raise Failure(kind, "")
                case ast.ClassDef():
                    self._schemas.define(node)
                    self._charge(_PAUSE)
            return None
        except Failure as failure:
            failure.line = failure.line or node.lineno
            raise

    async def _branch(self, node: ast.If | ast.For) -> None:
        subject = await self._evaluate(node.test if isinstance(node, ast.If) else node.iter)
        with self._depending(subject.shape):
            if self._strict and subject.shape is not LITERAL:
                # A variable that keeps its value tells of the condition too.
                self._charge(_STEP * sum(1 for _ in ast.walk(node)))
                for name in language.assigned(node) & self.variables.keys():
                    self.variables[name] = self.variables[name].under(subject.shape)
            if isinstance(node, ast.If):
                for statement in node.body if subject.raw else node.orelse:
                    await self._execute(statement)
                return
            for item in self._items(subject):
                await self._assign(node.target, item)
                for statement in node.body:
                    await self._execute(statement)

    def _items(self, value: Value) -> Iterator[Value]:
        self._charge(value.size if value.parts is None else ITEM * len(value.parts))
        with _blaming(value.shape):
            return iter(value)

    async def _assign(self, target: ast.expr, value: Value) -> None:
        await self._step()
        if isinstance(target, ast.Name):
            if len(self.variables.maps) == 1:
                old = self.variables.get(target.id)
                memory = self._memory + value.size - (old.size if old else 0)
                if memory > MAX_MEMORY:
                    raise Failure("LimitExceeded", "the variables hold too much", self._received)
                self._memory = memory
            inherited = self._control | self._extracted if self._strict else LITERAL
            self.variables[target.id] = value.under(inherited)
        elif isinstance(target, ast.Tuple | ast.List):
            items = list(self._compute(partial(sequence, value, value.shape), value))
            stars = [n for n, part in enumerate(target.elts) if isinstance(part, ast.Starred)]
            if len(stars) == 1 and (end := stars[0] + len(items) - len(target.elts) + 1) >= stars[0]:
                items[stars[0] : end] = [sequence(items[stars[0] : end], value.shape)]
            if len(items) != len(target.elts) or len(stars) > 1:
                problem = f"cannot unpack {len(items)} values into {len(target.elts)} names"
                raise Failure("ValueError", problem, value.shape)
            for part, item in zip(target.elts, items, strict=True):
                await self._assign(part.value if isinstance(part, ast.Starred) else part, item)
        else:
            raise Failure("SyntaxError", "a starred name must be in a list or tuple")

    # Expressions

    async def _evaluate(self, node: ast.expr) -> Value:
        await self._step()
        match node:
            case ast.Constant():
                return self._compute(partial(plain, node.value))
            case ast.Name():
                if node.id not in self.variables:
                    raise Failure("NameError", f"{node.id} has no value", self._received)
                return self.variables[node.id]
            case ast.BinOp():
                return await self._operate(node.op, node.left, node.right)
            case ast.Compare():
                return await self._operate(node.ops[0], node.left, node.comparators[0])
            case ast.UnaryOp(op=ast.Not()):
                operand = await self._evaluate(node.operand)
                return plain(not operand.raw, operand.shape)
            case ast.UnaryOp():
                return await self._operate(node.op, node.operand)
            case ast.BoolOp():
                value, decided = await self._evaluate(node.values[0]), LITERAL
                for other in node.values[1:]:
                    if bool(value.raw) == isinstance(node.op, ast.Or):
                        break
                    with self._depending(decided := decided | value.shape):
                        value = await self._evaluate(other)
                return value.under(decided)
            case ast.IfExp():
                test = await self._evaluate(node.test)
                with self._depending(test.shape):
                    return (await self._evaluate(node.body if test.raw else node.orelse)).under(test.shape)
            case ast.Subscript():
                return self._index(await self._evaluate(node.value), await self._evaluate(node.slice))
            case ast.Attribute():
                owner = await self._evaluate(node.value)
                if not isinstance(owner.raw, dict):
                    problem = f"{type(owner.raw).__name__} has no field {node.attr}"
                    raise Failure("AttributeError", problem, owner.shape)
                return self._index(owner, plain(node.attr))
            case ast.JoinedStr():
                pieces = await self._display(node.values)
                return self._compute(lambda: plain("".join(pieces.raw), pieces.label), pieces)
            case ast.FormattedValue():
                return await self._format(node)
            case ast.List():
                return await self._display(node.elts)
            case ast.Tuple() | ast.Set():
                kind = "set" if isinstance(node, ast.Set) else "tuple"
                return self._function(kind, [await self._display(node.elts)], {})
            case ast.Dict():
                return await self._dict(list(zip(node.keys, node.values, strict=True)))
            case ast.ListComp() | ast.SetComp() | ast.DictComp():
                return await self._comprehend(node)
            case ast.Call():
                return await self._call(node)
        raise Failure("SyntaxError", f"{type(node).__name__} cannot stand here")

    async def _operate(self, op: ast.AST, *nodes: ast.expr) -> Value:
        operands = [await self._evaluate(node) for node in nodes]
        return self._compute(partial(library.operate, type(op), *operands), *operands)

    def _index(self, owner: Value, key: Value) -> Value:
        with _blaming(owner.shape | key.label):
            item = owner.at(key)
        self._charge(key.size + (item.size if owner.parts is None else 0))
        return item

    async def _format(self, node: ast.FormattedValue) -> Value:
        value = await self._evaluate(node.value)
        spec = await self._evaluate(node.format_spec) if node.format_spec else plain("")
        if convert := _CONVERSIONS.get(node.conversion):
            value = self._compute(partial(plain, convert(value.raw), value.label), value)
        return self._function("format", [value, spec], {})

    async def _display(self, nodes: list[ast.expr]) -> Value:
        items: list[Value] = []
        shape = LITERAL
        for node in nodes:
            if isinstance(node, ast.Starred):
                spread = self._function("list", [await self._evaluate(node.value)], {})
                items += spread
                shape |= spread.shape
            else:
                items.append(await self._evaluate(node))
        return self._compute(partial(sequence, items, shape), *items)

    async def _dict(self, entries: list[tuple[ast.expr | None, ast.expr]]) -> Value:
        pairs: list[tuple[Value, Value]] = []
        shape = LITERAL
        for key, node in entries:
            if key is not None:
                pairs.append((await self._evaluate(key), await self._evaluate(node)))
                continue
            spread = await self._evaluate(node)
            self._charge(spread.size)
            with _blaming(spread.shape):
                pairs += library.pairs(spread)
            shape |= spread.shape
        return self._compute(partial(mapping, pairs, shape), *(part for pair in pairs for part in pair))

    async def _comprehend(self, node: ast.ListComp | ast.SetComp | ast.DictComp) -> Value:
        wanted = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        made: list[Value] = []
        shape = LITERAL

        async def visit(clauses: list[ast.comprehension]) -> None:
            nonlocal shape
            if not clauses:
                made.extend([await self._evaluate(part) for part in wanted])
                return
            source = await self._evaluate(clauses[0].iter)
            shape |= source.shape
            for item in self._items(source):
                await self._assign(clauses[0].target, item)
                chosen = source.shape
                for condition in clauses[0].ifs:
                    with self._depending(chosen):
                        test = await self._evaluate(condition)
                    chosen, shape = chosen | test.shape, shape | test.shape
                    if not test.raw:
                        break
                else:
                    with self._depending(chosen):
                        await visit(clauses[1:])

        self.variables = self.variables.new_child()
        try:
            await visit(node.generators)
        finally:
            self.variables = self.variables.parents
        self._branched |= shape
        if isinstance(node, ast.DictComp):
            pairs = list(zip(made[::2], made[1::2], strict=True))
            return self._compute(partial(mapping, pairs, shape), *made)
        items = self._compute(partial(sequence, made, shape), *made)
        return self._function("set", [items], {}) if isinstance(node, ast.SetComp) else items

    # Calls

    async def _call(self, node: ast.Call) -> Value:
        name = node.func.id if isinstance(node.func, ast.Name) else ""
        if name == "isinstance":
            value = await self._evaluate(node.args[0])
            return plain(isinstance(value.raw, language.kinds(node.args[1])), value.shape)
        if name == language.EXTRACT:
            text, kind = await self._evaluate(node.args[0]), self._schemas.read(node.args[1])
            if self._strict:
                self._extracted |= text.label
            return await self._reach(partial(self._outside.extract, text, kind))
        owner = await self._evaluate(node.func.value) if isinstance(node.func, ast.Attribute) else None
        listed = await self._display(node.args)
        keyed = await self._dict([(ast.Constant(k.arg) if k.arg else None, k.value) for k in node.keywords])
        if not all(isinstance(key, str) for key in keyed.raw):
            raise Failure("TypeError", "keywords must be text", keyed.shape)
        # Spread data decides which arguments there are, even when it is empty.
        spread = listed.shape | keyed.shape
        arguments = [value.under(spread) for value in listed]
        named = {key.raw: value.under(spread) for key, value in library.pairs(keyed)}
        with self._depending(spread):
            if name in self._tools:
                control = self._control | self._extracted
                value = await self._reach(partial(self._outside.use, name, arguments, named, control))
            elif isinstance(node.func, ast.Attribute) and owner is not None:
                operation = partial(library.method, owner, node.func.attr, arguments, named)
                value = self._compute(operation, owner, listed, keyed)
            elif name == "print":
                value = self._compute(
                    partial(self._print, arguments, keyed.raw.get("sep", " ")), listed, keyed
                )
            elif name in library.FUNCTIONS:
                value = self._function(name, arguments, named)
            else:
                value = self._compute(partial(self._construct, name, arguments, keyed), listed, keyed)
        return value.under(spread)

    def _function(self, name: str, arguments: list[Value], named: dict[str, Value]) -> Value:
        return self._compute(partial(library.function, name, arguments, named), *arguments, *named.values())

    def _construct(self, name: str, arguments: list[Value], fields: Value) -> Value:
        if arguments:
            raise TypeError(f"{name} takes keyword arguments only")
        made = self._schemas.classes[name].model_validate(fields.raw)
        return plain(made.model_dump(by_alias=True), fields.label)

    def _print(self, values: list[Value], sep: str = " ") -> Value:
        fits(len(sep) * len(values))
        text = sep.join(str(value.raw) for value in values)
        self._printed += len(text) + 1
        if self._printed > MAX_SIZE:
            raise Failure("LimitExceeded", "the program prints too much", self._received)
        self.output.append(text)
        return plain(None)


@contextmanager
def _blaming(label: Label) -> Iterator[None]:
    """Python's own messages quote their operands, so they get the operands' label."""
    try:
        yield
    except _HOST_ERRORS as error:
        raise Failure(type(error).__name__, str(error), label) from None
