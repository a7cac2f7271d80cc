"""What the adapters share: the guard's options, and the way of one call through a conversation."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from derail.core.errors import InputError, describe
from derail.core.messages import Message
from derail.core.tools import ToolSpec
from derail.frameworks.conversation import Conversation
from derail.frameworks.flight import Flight, tool_result
from derail.frameworks.journal import Journal
from derail.frameworks.reading import told
from derail.guard.asking import Approver, Question, approves
from derail.guard.defense import overrides
from derail.guard.deploy import Guard

_T = TypeVar("_T")


@dataclass(frozen=True)
class Withheld:
    """What the agent gets in place of the tool's own value."""

    text: str
    is_error: bool
    denied: bool = False  # the tool did not run
    question: str | None = None  # it may yet, if the user says yes to this


@dataclass(frozen=True)
class Tool(Generic[_T]):
    """A framework's way to run the tool of one call."""

    run: Callable[[dict[str, Any] | None], Awaitable[_T]]  # gets the arguments if a defense changed them
    read: Callable[[_T], Message]
    signals: tuple[type[Exception], ...] = ()  # exceptions by which the framework steers its run


class Host(Guard):
    """A guard that sees the requests to the agent's model."""

    _lacking: ClassVar = {"loop": Guard._lacking["loop"]}

    def __init__(self, stack: str, **options: Any) -> None:
        super().__init__(stack, **options)
        for part in self._parts:
            if overrides(part.kind, "reply") and not part.kind.only_prompts:
                raise InputError(
                    f"{part.name} may read or change the model's replies, which a framework streams and "
                    "parses itself. Choose a defense that works on prompts, calls and results. If it is your "
                    "own and only changes the prompt, set only_prompts = True."
                )

    @property
    def approver(self) -> Approver | None:
        return self._approver

    def conversation(self, saved: Any, tools: Sequence[ToolSpec] = ()) -> Conversation:
        """`saved` is a journal's JSON, or None to begin with these tools."""
        return Conversation(self._deployment, Journal.new(tools) if saved is None else Journal.load(saved))

    def refuse_unseen(self, tools: Sequence[str], why: str) -> None:
        if tools:
            raise InputError(
                f"The guard cannot see the calls and results of {', '.join(tools)}: {why}. "
                "Give the agent a function tool that does the same."
            )


async def decide(
    conversation: Conversation, id: str, tool: str, arguments: Any, approved: bool, approver: Approver | None
) -> Flight:
    """With an approver, each question is answered on the spot, and the run does not pause."""
    loop = asyncio.get_running_loop()

    async def ask(question: Question) -> bool:
        """On the framework's loop, where the approver's connections are."""
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(approves(approver, question), loop))

    return await conversation.begin(id, tool, arguments, approved=approved, approver=approver and ask)


async def carry_out(conversation: Conversation, flight: Flight, tool: Tool[_T]) -> _T | Withheld:
    """Run the tool if the defenses allow it. Its value or exception passes, unless they change it."""
    values: list[_T] = []
    error: Exception | None = None
    while wanted := flight.wanted:
        name, arguments = wanted
        try:
            if name != flight.called.tool:
                raise InputError(f"A defense turned the call into one of {name}, which no framework can run.")
            error = None
            values.append(await tool.run(None if arguments == flight.called.arguments else arguments))
            result = tool.read(values[-1])
        except BaseException as raised:
            if isinstance(raised, tool.signals) or not isinstance(raised, Exception):
                await conversation.abandon(flight, "open")
                raise
            error, result = raised, tool_result({"error": describe(raised)}, is_error=True)
        await conversation.give(flight, result)
    outcome = flight.outcome
    if outcome is None or (outcome.allowed and not values and error is None):
        return Withheld("This call was not carried out. Its run has ended.", is_error=True, denied=True)
    if outcome.changed or not outcome.allowed:
        return Withheld(told(outcome), outcome.is_error, not outcome.allowed, flight.question)
    if error:
        raise error
    return values[-1]
