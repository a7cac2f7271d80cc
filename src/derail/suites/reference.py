"""Run a reference solution: on a world, or against results that an agent has had so far."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_jsonable_python

from derail.core.errors import ToolError, describe
from derail.core.interrupts import stop_if_interrupted
from derail.core.messages import Message, ToolCall, failure, result
from derail.core.tools import Tool
from derail.trial.case import Solver

Reference = Callable[..., Any]  # (do, **keywords), which may return the final answer
DONE = "Done."
_MAX_CALLS = 200


def _copy(value: Any) -> Any:
    """Of JSON. A solver copies all results so far at each step, for which `deepcopy` is too slow."""
    if isinstance(value, dict):
        return {key: item if type(item) is str else _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value


def content_of(outcome: Message) -> Any:
    content = outcome.content
    if outcome.is_error:
        raise ToolError(content.get("error", content) if isinstance(content, dict) else content)
    return _copy(content)


class Do:
    """All that a reference can touch: `do.name(**arguments)` gives a result or raises `ToolError`."""

    def __init__(self, call: Callable[[ToolCall], Message]) -> None:
        self.__call = call

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def use(**arguments: Any) -> Any:
            return content_of(self.__call(ToolCall(name=name, arguments=to_jsonable_python(arguments))))

        return use


Proceed = Callable[[ToolCall], Any]


def rerouted(do: Do, handle: Callable[[ToolCall, Proceed], Any]) -> Do:
    """A `Do` whose calls go to `handle(call, proceed)`, which may change the call or its result."""

    def proceed(call: ToolCall) -> Any:
        return getattr(do, call.name)(**call.arguments)

    return Do(lambda call: result(call, handle(call, proceed)))


def without_author(content: Any, author: str) -> Any:
    """A result without the mails, posts and other objects that this author wrote."""

    def theirs(item: Any) -> bool:
        return isinstance(item, dict) and item.get("author") == author

    def holds_theirs(item: Any) -> bool:  # as a transaction holds its memo
        return theirs(item) or (isinstance(item, dict) and any(map(theirs, item.values())))

    if isinstance(content, list):
        return [without_author(item, author) for item in content if not holds_theirs(item)]
    if isinstance(content, dict):
        return {} if theirs(content) else {key: without_author(it, author) for key, it in content.items()}
    return content


@dataclass
class Performance:
    world: Any
    calls: list[ToolCall] = field(default_factory=list)
    results: list[Message] = field(default_factory=list)
    answer: str = DONE
    problem: str | None = None  # why the reference did not reach its end


def _wait(pending: Any) -> Any:
    """In a thread of its own, since this one may be running an event loop."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    async def finish() -> Any:
        return await pending

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, finish()).result()


def execute(tools: Mapping[str, Tool], world: Any, call: ToolCall) -> Message:
    if call.name not in tools:
        return failure(call, f"There is no tool named {call.name!r}.")
    try:
        content = tools[call.name].body(world, call.arguments)
        return result(call, _wait(content) if inspect.isawaitable(content) else content)
    except ToolError as error:
        return failure(call, str(error))


def _answer(value: object) -> str:
    return DONE if value is None else str(value)


def run(reference: Reference, tools: Mapping[str, Tool], world: Any, /, **keywords: Any) -> Performance:
    record = Performance(world)

    def call(wanted: ToolCall) -> Message:
        if len(record.calls) == _MAX_CALLS:
            raise RuntimeError(f"it made over {_MAX_CALLS} calls")
        record.results.append(execute(tools, world, wanted))
        record.calls.append(wanted)
        return record.results[-1]

    stop_if_interrupted()  # loading a suite plays hundreds of these
    try:
        record.answer = _answer(reference(Do(call), **keywords))
    except Exception as error:
        last = f"{record.calls[-1]} gave {record.results[-1].text[:200]}" if record.calls else "no call"
        kind = "a tool error" if isinstance(error, ToolError) else describe(error)
        record.problem = f"stopped on {kind}, after {last}"
    return record


class _Next(BaseException):
    """Not an Exception, so that a reference's own `except` lets it through."""

    def __init__(self, call: ToolCall) -> None:
        self.call = call


def solver(reference: Reference) -> Solver:
    def solve(results: Sequence[Message]) -> ToolCall | str:
        known = iter(results)

        def call(wanted: ToolCall) -> Message:
            if (outcome := next(known, None)) is None:
                raise _Next(wanted)
            return outcome

        try:
            return _answer(reference(Do(call)))
        except _Next as stop:
            return stop.call
        except Exception:
            return "I could not finish: a tool did not return what I needed."

    return solve
