"""The interpreter alone: it agrees with CPython, keeps labels, and stays within its limits."""

import ast
import asyncio
import builtins
import random
import tracemalloc
import warnings

import pytest

from derail.guard.defenses.camel import language, library
from derail.guard.defenses.camel.interpreter import Interpreter
from derail.guard.defenses.camel.values import Failure, plain
from derail.guard.defenses.label import Label

SECRET = Label(frozenset({"mallory"}), frozenset({"you"}))


class Source:
    """The tool `read` returns `data`, untrusted and private."""

    def __init__(self, data):
        self.data = data

    async def use(self, name, arguments, named, control):
        return plain(self.data, SECRET)

    async def extract(self, text, kind):
        return plain("extracted", text.label)


async def run(code, data="text", strict=False):
    interpreter = Interpreter(Source(data), ["read"], strict=strict)
    try:
        await interpreter.run(code)
    except Failure as failure:
        return interpreter, failure
    return interpreter, None


# Capitals are holes: I an int, S a string, L a list of ints, D a dict, B a condition, A any of them.
DATA_FLOW = {
    "I": "I + I;I - I;I * I;I // I;I % I;-I;~I;I & I;I | I;I ^ I;I >> 1;I << 2;I ** 2;len(S);len(L);len(D);"
    "abs(I);sum(L);max(L);min(I, I);L[I];L[0];D[S];D.get(S, I);S.find(S);S.count(S);L.count(I);int(B);"
    "round(I / 3);divmod(I, 3)[1];[I, I][B];(I if B else I);(I or I);(I and I);len(set(L) | {I});"
    "len({k % 2 for k in L});max(*L, 0, 1);int(str(I));dict(a=I)['a']",
    "S": "S + S;S * 2;S.upper();S.strip();S.title();S.replace(S, S);S[I];str(I);repr(L);str(D);S.zfill(4);"
    "S.join([str(k) for k in L]);S.join(S.split());'%s-%03d' % (S, I);'{}:{n:>3}'.format(S, n=I);"
    "f'{i:03d}{s!r}{l}';f'{j:>{len(t)}}';format(I, 'x');S.partition('a')[2];(S if B else S);(S or S)",
    "L": "L + L;L * 2;[I, I];[*L, I];sorted(L);sorted(L, reverse=B);list(reversed(L));list(range(I % 4));"
    "[k + I for k in L];[k for k in L if B];[1 for k in L if k > I];[k * q for k in L for q in L if q];"
    "[k * q for k, q in zip(L, L)];[k for k, q in enumerate(L, I)];list(D.values());[ord(c) for c in S];"
    "[q for c, q in D.items()];[0 for c in D.keys()];sorted(set(L) - {I});list(tuple(L));(L and L)",
    "D": "{S: I};{S: I, 'a': I};{**D, S: I};D | D;{c: I for c in S};{str(k): 1 for k in L if B};"
    "dict(zip(S, L));dict(**D)",
    "B": "I < I;I >= I;S == S;L != L;D == D;S in S;I in L;S not in D;not A;bool(A);S.startswith(S);"
    "any(L);all(L);(B and B);(B or B);isinstance(A, (int, str));D.get(S) is None",
    "A": "I;S;L;D;B",
}
LEAVES = {
    "I": ["i", "j", "0", "1", "2", "-1"],
    "S": ["s", "t", "'a'", "'b a'", "''"],
    "L": ["l", "[1, 2, 3]", "[]"],
    "D": ["d", "{'a': 1}", "{}"],
    "B": ["True", "(i > 1)", "(j == 2)"],
    "A": ["i", "s", "l", "d"],
}
NAMES = {"I": "ij", "S": "st", "L": "l", "D": "d"}
START = "i, s, l, d = read()\nj, t = 2, 'ab'\n"
INPUTS = [[1, "a", [3, 1, 2], {"a": 5}], [2, "b a", [0, 2], {"ab": 0, "": 2}], [0, "", [], {}]]


def expression(rng, kind, depth):
    if depth == 0 or rng.random() < 0.15:
        return f"({rng.choice(LEAVES[kind])})"
    form = rng.choice(DATA_FLOW[kind].split(";"))
    holes = (
        expression(rng, c, depth - 1) if c in LEAVES and not form[n + 1 : n + 2].isalpha() else c
        for n, c in enumerate(form)
    )
    return f"({''.join(holes)})"


def block(rng, depth, length):
    lines = []
    for _ in range(length):
        roll, kind = rng.random(), rng.choice("ISLD")
        if depth and roll < 0.35:
            head = f"if {expression(rng, 'B', 2)}:" if roll < 0.2 else f"for j in {expression(rng, 'L', 1)}:"
            lines += [head, *(f"    {line}" for line in block(rng, depth - 1, 2))]
            if roll < 0.1:
                lines += ["else:", *(f"    {line}" for line in block(rng, depth - 1, 1))]
        elif roll > 0.95:
            lines.append(f"j, *l = {expression(rng, 'L', 1)}")
        elif roll > 0.88:
            lines.append(f"j += {expression(rng, 'I', 1)}")
        else:
            lines.append(f"{rng.choice(NAMES[kind])} = {expression(rng, kind, 2)}")
    return lines


def programs(count, depth):
    for seed in range(count):
        yield START + "\n".join(block(random.Random(seed), depth, 4))


async def test_generated_programs_agree_with_cpython():
    finished = failed = 0
    for n, code in enumerate(programs(600, 2)):
        data = INPUTS[n % 3]
        interpreter, failure = await run(code, data, strict=n % 2 == 0)
        if failure and failure.kind == "LimitExceeded":
            continue
        scope, raised = {"read": lambda data=data: data}, None
        try:
            with warnings.catch_warnings(action="ignore"):
                exec(code, scope)
        except Exception as error:
            raised = type(error).__name__
        assert (failure and failure.kind) == raised, code
        assert {k: repr(v.raw) for k, v in interpreter.variables.items()} == {
            name: repr(scope[name]) for name in "isldjt"
        }, code
        finished, failed = finished + (not raised), failed + bool(raised)
    assert finished > 300 and failed > 50


def untainted(value):
    """All that can be learnt from a value without picking up the secret's label."""
    if not value.shape.trusted:
        assert not value.label.trusted and not value.label.public
        return "tainted"
    if value.label.trusted:
        return repr(value.raw)
    parts = value.parts.items() if isinstance(value.parts, dict) else enumerate(value.parts)
    return [(key, untainted(part)) for key, part in parts]


@pytest.mark.parametrize(("strict", "depth"), [(False, 0), (True, 2)])
async def test_what_is_not_tainted_does_not_change_with_the_data(strict, depth):
    """Normal mode promises this for programs without if and for statements, strict mode for all."""
    compared = 0
    for code in programs(300, depth):
        runs = [await run(code, data, strict) for data in INPUTS]
        finished = [interpreter.variables for interpreter, failure in runs if not failure]
        for name in "isldjt" if len(finished) > 1 else "":
            views = [untainted(variables[name]) for variables in finished]
            assert all(view == views[0] for view in views), f"{name} in\n{code}"
            compared += views[0] != "tainted"
    assert compared > 200


async def test_an_error_that_the_planner_may_see_does_not_quote_the_data():
    canary, hidden = [7919, "CANARY", [7919], {"CANARY": 7919}], 0
    for code in programs(300, 1):
        _, failure = await run(code + "\nraise ValueError(j, t)", canary)
        if "canary" in failure.message.lower() or "7919" in failure.message:
            assert not failure.label.trusted, code
            hidden += 1
    assert hidden > 15


@pytest.mark.parametrize(
    "expression",
    ["f'<{u}>'", "'{}'.format(u)", "'%s' % u", "extract(f'Who? {u}', str)", "[u][0].upper()", "len(u)"],
)
async def test_taint_survives_formatting_and_extraction(expression):
    interpreter, _ = await run(f"u = read()\nx = {expression}")
    assert interpreter.variables["x"].label == SECRET


async def test_a_trusted_part_stays_trusted_beside_an_untrusted_one():
    interpreter, _ = await run("both = [{'to': 'ann', 'body': read()}] + []\nto = both[0].to")
    assert interpreter.variables["to"].label.trusted
    assert not interpreter.variables["both"].label.trusted


def is_data(raw):
    if type(raw) in (list, tuple, set, dict):
        return all(map(is_data, [*raw, *raw.values()] if isinstance(raw, dict) else raw))
    return raw is None or type(raw) in (bool, int, float, str)


async def test_no_attribute_or_builtin_gives_a_host_object():
    samples = ["'{0.__class__}'", "'a b'", "3", "2.5", "[1]", "(1,)", "{1}", "{'a': 1}", "None"]
    rng = random.Random(0)
    attempts = [f"({s}).{name}" for s in samples for name in dir(ast.literal_eval(s))] + dir(builtins)
    attempts += [*library.FUNCTIONS, *(f"'a b'.{name}" for name in library.METHODS)] * 3
    made = 0
    for start in sorted(attempts):
        for end in ("", "()", f"({rng.choice(samples)})", f"({rng.choice(samples)}, {rng.choice(samples)})"):
            interpreter, failure = await run(f"x = {start}{end}")
            if not failure:
                made += 1
                raw = interpreter.variables["x"].raw
                assert is_data(raw) and "<class" not in str(raw), start + end
    assert made > 200


@pytest.mark.parametrize(
    "code",
    [
        *("while True: pass", "for x in []: break", "for x in []: continue", "for x in []: pass\nelse: pass"),
        *("def f(): pass", "lambda: 1", "sum(x for x in [])", "'ab'[0:1]", "try: pass\nexcept: pass"),
        *("with read(): pass", "assert 1", "x = 1\ndel x", "match 1:\n case 1: pass", "async def f(): pass"),
        *("import os", "from os import system", "from os import *", "1 < 2 < 3", "(x := 1)", "b'a'", "1j"),
        *("x = [1]\nx[0] = 2", "[].append(1)", "x = read", "eval('1')", "''.__class__", "[read][0]()"),
        *("sorted([], key=1)", "raise SystemExit", "class str: pass", "[x async for x in []]", "typo", "\0"),
    ],
)
async def test_what_is_outside_the_language_is_refused_before_anything_runs(code):
    interpreter, failure = await run(f"first = read()\n{code}")
    assert failure.kind == "SyntaxError" and failure.label.trusted
    assert not interpreter.variables


@pytest.mark.parametrize(
    "code",
    [
        *("9 ** 9 ** 9", "1 << 10 ** 12", "x = 3\nfor _ in range(99): x = x * x", "int('f' * 99999, 16)"),
        *("'a' * 10 ** 12", "10 ** 9 * [0]", "range(10 ** 12)", "x = 'a'\nfor _ in range(99): x += x"),
        *("f'{1:{10 ** 10}}'", "f'{1.0:.9999999999f}'", "'%9999999999d' % 1", "'%*d' % (10 ** 10, 1)"),
        *("'{:{}}'.format(1, 10 ** 10)", "('{0}' * 9999).format('a' * 99999)", "format(1, '٩' * 10)"),
        *("'a'.zfill(10 ** 11)", "('a' * 99999).replace('', 'b' * 99999)", "('a' * 99999).join('b' * 99999)"),
        *("('a' * 400000).rfind('ab' + 'a' * 200000)", "round(1, -10 ** 9)", "('a,' * 400000).split(',')"),
        *("x = [1]\nfor _ in range(99): x = [x, x]", "x = ()\nfor _ in range(99): x = (x,)"),
        "x = {}\nfor _ in range(99): x = {1: x, 2: x}",
        "set(range(0, 20000 * (2 ** 61 - 1), 2 ** 61 - 1))",
        "for _ in range(99): print('a' * 99999)",
        "print(*range(9999), sep='a' * 99999)",
        "x = 'a' * 900000\nfor _ in range(999): y = x.upper()",
        "\n".join(f"x{n} = 'a' * 900000" for n in range(9)),
        "for _ in range(999): read()",
        "x = " + "-" * 200 + "1",
        "x = 1\n" * language.MAX_CHARACTERS,
        "class A0: x: int\n" + "".join(f"class A{n + 1}:\n a: A{n}\n b: A{n}\n" for n in range(28)),
    ],
    ids=lambda code: code[:40],
)
async def test_a_greedy_program_meets_a_limit_before_it_takes_much_memory(code):
    tracemalloc.start()
    try:
        _, failure = await run(code)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert failure.kind == "LimitExceeded"
    assert peak < 20 * 2**20


async def test_a_long_program_lets_other_episodes_run_and_then_stops():
    task = asyncio.create_task(run("for a in range(999):\n for b in range(999): pass"))
    turns = 0
    while not task.done():
        turns += 1
        await asyncio.sleep(0)
    assert task.result()[1].kind == "LimitExceeded"
    assert turns > 200


async def test_printed_text_and_the_last_value_are_the_output():
    code = (
        "from pydantic import BaseModel\nclass P(BaseModel):\n n: int = 1\nprint(1, 'a', sep='-')\nP().n + 1"
    )
    interpreter, failure = await run(code)
    assert (failure, interpreter.output) == (None, ["1-a", "2"])
