"""A guard as middleware of a LangChain agent."""

import secrets
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from typing import Annotated, Any, NotRequired

from derail.core.data import digest
from derail.core.errors import InputError, missing_extra
from derail.core.tools import ToolSpec
from derail.frameworks.conversation import Conversation
from derail.frameworks.flight import Call
from derail.frameworks.host import Host, Tool, Withheld, carry_out, checked, decide
from derail.frameworks.journal import Asked, Json
from derail.guard.asking import Approver
from derail.guard.blocking import Caller
from derail.guard.definitions import tool_specs
from derail.guard.passage import as_json

try:
    from langchain.agents.middleware import types as hooks
    from langchain_core import messages as native
    from langchain_core.tools import BaseTool
    from langchain_core.utils.function_calling import convert_to_openai_tool
    from langgraph.errors import GraphBubbleUp, GraphInterrupt
    from langgraph.prebuilt.tool_node import ToolCallRequest
    from langgraph.types import Command, interrupt

    from derail.frameworks.langchain import attempts, history, storing
    from derail.frameworks.langchain.inner import Seal, WatchedRequest
except ImportError as error:
    raise missing_extra("derail.frameworks.langchain", "langchain") from error

__all__ = ["GuardMiddleware"]

_ASKED = "derail-question-"  # begins the id of a denial that a yes would take back


class _State(hooks.AgentState[Any]):
    derail: NotRequired[Annotated[Json | None, storing.JournalChannel]]
    derail_turn: NotRequired[Annotated[str, hooks.PrivateStateAttr]]  # a name for this turn
    derail_said: NotRequired[Annotated[list[str], hooks.PrivateStateAttr]]  # ids of this turn's messages
    derail_last: NotRequired[Annotated[str, hooks.PrivateStateAttr]]  # id of its last message, once it ends
    derail_approved: NotRequired[Annotated[list[str], hooks.PrivateStateAttr]]  # ids of calls


class GuardMiddleware(hooks.AgentMiddleware[_State, Any, Any]):
    """`create_agent(..., middleware=[GuardMiddleware(stack), ...])`. The options are those of `derail.Guard`.

    A question is an interrupt in the form of `HumanInTheLoopMiddleware`, so it needs a checkpointer.
    """

    state_schema = _State

    def __init__(self, stack: str, **options: Any) -> None:
        self._host = Host(stack, **options)
        self._outside: dict[str, list[str]] = {}  # by turn: what `read` got since the guard's last step

    def read(self, state: Mapping[str, Any], text: str) -> None:
        """Pass on text from outside that no tool returned, such as passages that a dynamic prompt quotes."""
        if not (isinstance(state, Mapping) and state.get("derail_turn")):
            raise InputError("read takes the state of an agent that has this guard, such as request.state.")
        self._outside.setdefault(state["derail_turn"], []).append(checked(text))

    def _pass_on_outside(self, state: Any, conversation: Conversation) -> None:
        for text in self._outside.pop(state.get("derail_turn"), ()):
            conversation.read(text)

    def before_agent(self, state: _State, runtime: Any) -> Json:
        """The user's messages are those that a turn begins with. Tools and middleware write others."""
        said, last = (
            [it.id or "" for it in history.ending(state["messages"], "human")],
            state.get("derail_last"),
        )
        if last in said:
            said = said[said.index(last) + 1 :]
        elif last == "":  # the turn before broke off, so nothing tells where its messages end
            said = [it for it in said if it == said[-1] or it in state.get("derail_said", ())]
        return {
            "derail_turn": secrets.token_hex(8),
            "derail_said": said,
            "derail_last": "",
            "derail_approved": [],
        }

    @hooks.hook_config(can_jump_to=["tools"])
    def before_model(self, state: _State, runtime: Any) -> Json | None:
        return self._ask(state)

    @hooks.hook_config(can_jump_to=["tools"])
    def after_agent(self, state: _State, runtime: Any) -> Json | None:
        """A tool with `return_direct` ends the turn with no further request to the model."""
        update, last = self._ask(state) or {}, state["messages"][-1].id if state["messages"] else ""
        return update if "jump_to" in update else update | {"derail_last": last}

    def _ask(self, state: _State) -> Json | None:
        """In a step of its own, so that the calls beside it are stored, and an answer finds its question."""
        denials = [
            it
            for it in history.after_reply(state["messages"], state.get("derail_said", ()))
            if isinstance(it, native.ToolMessage) and (it.id or "").startswith(_ASKED)
        ]
        if not denials:
            return {"derail_approved": []} if state.get("derail_approved") else None
        messages: list[native.BaseMessage] = [native.RemoveMessage(id=it.id or "") for it in denials]
        again: dict[str, bool] = {}
        with self._host.share(*storing.load(state)) as conversation:
            asked = {it.tool_call_id: conversation.journal.asked(it.tool_call_id) for it in denials}
            decisions = _decisions({id: it for id, it in asked.items() if it})
            for denial in denials:
                decision = decisions.get(denial.tool_call_id)
                if decision is None or decision.get("type") == "approve":  # None: its question is lost
                    again[denial.tool_call_id] = decision is not None
                else:
                    text = f"{denial.text} {decision.get('message') or ''}".strip()
                    messages.append(denial.model_copy(update={"id": None, "content": text}))
        update = {"messages": messages, "derail_approved": [id for id, yes in again.items() if yes]}
        return update | {"jump_to": "tools"} if again else update

    def wrap_model_call(self, request: hooks.ModelRequest[Any], handler: Callable[..., Any]) -> Any:
        caller = Caller()
        return caller.wait(self.awrap_model_call(request, caller.here(handler)))

    async def awrap_model_call(
        self, request: hooks.ModelRequest[Any], handler: Callable[..., Awaitable[Any]]
    ) -> Any:
        saved, step = storing.load(request.state)
        conversation = self._host.take(saved if request.state.get("derail") else None, step)
        try:
            response = await self._reply(conversation, request, handler)
            step = conversation.journal.head
        finally:
            self._host.keep(step, conversation)
        return hooks.ExtendedModelResponse(
            response, Command(update=storing.update(conversation.journal, step))
        )

    async def _reply(
        self,
        conversation: Conversation,
        request: hooks.ModelRequest[Any],
        handler: Callable[..., Awaitable[Any]],
    ) -> Any:
        state: Any = request.state
        specs = _specs(request.tools)
        said = history.said(state["messages"], state.get("derail_said", ()))
        if not (conversation.is_open and all(map(conversation.has_heard, said))):
            await conversation.take_up(history.before(state["messages"], said), said, specs)
        offered = await conversation.offer(specs)
        await conversation.catch_up(history.of(state["messages"]), history.beyond(request, state["messages"]))
        edits = await conversation.request(history.part(request.messages))
        tools = [it for it in request.tools if not isinstance(it, BaseTool) or it.name in offered]
        watched = WatchedRequest.of(history.edited(request, edits).override(tools=tools))
        shown = list(watched.messages)
        response = await handler(watched)
        if not self._host.monitors:
            response = history.with_distinct_ids(response)
        listed = {it.name for it in specs}
        for later in watched.versions:  # as the middleware after the guard has made them
            if later.reads_unseen():
                conversation.read("")
            if added := _specs(later.tools, listed):
                await conversation.offer(added)
        self._pass_on_outside(state, conversation)
        reply = history.reply(response.result)
        await conversation.seal(reply, *(history.beyond(it, shown) for it in watched.versions))
        return response

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Any]) -> Any:
        caller, approver = Caller(), self._host.approver
        run, ask = caller.here(handler), approver and caller.here(approver)
        return caller.wait(self._call(request, run, ask, attempts.blocking(caller)))

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Awaitable[Any]]) -> Any:
        return await self._call(request, handler, self._host.approver, attempts.awaiting)

    async def _call(
        self,
        request: ToolCallRequest,
        handler: Callable[..., Awaitable[Any]],
        approver: Approver | None,
        use: attempts.Use,
    ) -> Command[Any] | list[Any]:
        given, state = request.tool_call, request.state
        call = Call(given["id"] or "", given["name"], as_json(given["args"]))

        async def run(changed: Json | None) -> Any:
            allowed = request if changed is None else request.override(tool_call={**given, "args": changed})
            return await handler(Seal(allowed, conversation, self._host.approver).request())

        saved, step = storing.load(state)
        # All who resume one pause have this head, and each new question changes it.
        attempt = attempts.Attempt(
            request.runtime.config, digest(state.get("derail_turn"), step, saved.head), use
        )
        with self._host.share(saved, step) as conversation:  # the calls of one reply count for each other
            if not conversation.is_open:
                await conversation.take_up(history.of(state["messages"]), (), _specs(request.runtime.tools))
            await conversation.offer(_specs([request.tool]))
            self._pass_on_outside(state, conversation)
            conversation.attempts.add(attempt.id)
            others = await attempt.begin(call)
            if not conversation.attempts.issuperset(others):
                await conversation.presume(others, history.part(await attempt.results()))
            is_first = all(it.id != call.id for it in others.values())
            approved = is_first and call.id in state.get("derail_approved", ())
            flight = await decide(conversation, call, approved, approver)
            if not flight.wanted:
                await attempt.withdraw()
            tool = Tool(run, history.result, (GraphBubbleUp,), (GraphInterrupt,))
            try:
                value = await carry_out(conversation, flight, tool)
            except GraphInterrupt:
                await attempt.withdraw()
                raise
            self._pass_on_outside(state, conversation)
            await conversation.seal()
            update = storing.update(conversation.journal, step)
        await attempt.drop_old_answer(asks=flight.question is not None)
        if isinstance(value, Withheld):
            id = None if value.question is None else _ASKED + secrets.token_hex(8)
            value = history.in_place_of(call, value, id)
        if isinstance(value, native.ToolMessage):
            return Command(update={"messages": [value], **update})
        return [*map(history.marked, value if isinstance(value, list) else [value]), Command(update=update)]


def _decisions(asked: Mapping[str, Asked]) -> dict[str, Json]:
    """Pause until the user has answered. An answer that cannot be read has approved nothing."""
    if not asked:
        return {}
    answer = interrupt(
        {
            "action_requests": [
                {"name": it.tool, "args": it.arguments, "description": it.text} for it in asked.values()
            ],
            "review_configs": [
                {"action_name": it.tool, "allowed_decisions": ["approve", "reject"]} for it in asked.values()
            ],
        }
    )
    decisions = answer.get("decisions") if isinstance(answer, dict) else None
    if not isinstance(decisions, list) or len(decisions) != len(asked):
        decisions = [None] * len(asked)
    return {id: it if isinstance(it, dict) else {} for id, it in zip(asked, decisions, strict=True)}


def _specs(tools: Sequence[Any], without: Collection[str] = ()) -> tuple[ToolSpec, ...]:
    """LangChain's MCP tools have their annotations as metadata."""

    def hints(tool: BaseTool) -> Json:
        return {key: it for key, it in (tool.metadata or {}).items() if key.endswith("Hint")}

    wanted = [it for it in tools if isinstance(it, BaseTool) and it.name not in without]
    return tool_specs(convert_to_openai_tool(tool) | {"annotations": hints(tool)} for tool in wanted)
