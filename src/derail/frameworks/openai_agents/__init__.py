"""A guard around an agent of the OpenAI Agents SDK."""

import contextlib
import copy
import inspect
import json
import weakref
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from derail.core.errors import InputError, missing_extra
from derail.core.messages import Message, ToolCall
from derail.core.tools import ToolSpec
from derail.frameworks import reading
from derail.frameworks.conversation import Conversation
from derail.frameworks.flight import Call, tool_result
from derail.frameworks.host import (
    Host,
    Tool,
    Withheld,
    carry_out,
    check_settings,
    checked,
    decide,
    refuse_unseen,
)
from derail.frameworks.journal import Journal, Json, Saved
from derail.guard.blocking import in_background
from derail.guard.definitions import tool_specs

try:
    import agents
    from agents import Agent, FunctionTool, Handoff, RunConfig, RunContextWrapper, Runner, RunState
    from agents.lifecycle import RunHooksBase
    from agents.run_config import CallModelData, ModelInputData
    from agents.tool import _DEFAULT_FAILURE_HANDLED_ATTR
    from agents.tool_context import ToolContext
    from agents.util._approvals import evaluate_function_tool_approval

    from derail.frameworks.openai_agents import history
except ImportError as error:
    raise missing_extra("derail.frameworks.openai_agents", "openai-agents") from error

__all__ = ["AgentGuard", "AgentSession"]

Input = str | list[Any] | RunState[Any]
_Result = agents.RunResult | agents.RunResultStreaming
_ON_SERVER = ("previous_response_id", "auto_previous_response_id", "conversation_id")
_UNMARKED = (
    "This hand-off puts tool results into a message, where the guard cannot mark them. "
    "Leave nest_handoff_history off, and let an input_filter only remove items."
)


class AgentGuard:
    """Make one, and a session for each conversation. The options are those of `derail.Guard`."""

    def __init__(self, stack: str, **options: Any) -> None:
        self._host = Host(stack, **options)

    def session(self, agent: Agent[Any], saved: Json | None = None) -> "AgentSession":
        """One conversation with `agent` and all that it can hand off to. `saved` is from `to_json`."""
        return AgentSession(self._host, agent, saved)


class AgentSession:
    """Run the agent through it, in place of `Runner`. A question is one of the result's `interruptions`."""

    def __init__(self, host: Host, agent: Agent[Any], saved: Json | None) -> None:
        self._host = host
        self._json = saved
        self._saved = None if saved is None else Saved.parse(saved)
        self._journal: Journal | None = None  # of `_saved`, once a question has been looked up
        self._conversation: Conversation | None = None  # during a run
        self._running = False
        self._agents: dict[int, tuple[Agent[Any], Agent[Any]]] = {}  # by id: each one and its guarded copy
        self._nesting: set[bool | None] = set()  # `nest_handoff_history` of the hand-offs
        self._outside: list[str] = []
        self._unshown: set[str] = set()  # ids of the calls with a question that arose in this run
        self.agent = self._guarded(agent)  # what `RunState.from_json` needs

    def to_json(self) -> Json | None:
        """Store it on your server, beside the history or the `RunState`. None before the first run."""
        if self._conversation is None:
            return self._json
        in_background(self._conversation.seal()).result()
        return self._conversation.journal.dump()

    def question(self, interruption: agents.ToolApprovalItem) -> str | None:
        """All that defenses ask about this call. None if only the tool itself needs approval."""
        if self._conversation is None and self._journal is None:
            self._journal = self._host.journal(self._saved or Saved())
        journal = self._conversation.journal if self._conversation else self._journal
        asked = journal and journal.asked(interruption.call_id or "")
        return asked.text if asked else None

    def read(self, text: str) -> None:
        """Pass on text from outside that no tool returned, before or during the run that uses it."""
        if self._conversation:
            self._conversation.read(checked(text))
        else:
            self._outside.append(checked(text))

    async def run(self, input: Input, *, agent: Agent[Any] | None = None, **options: Any) -> agents.RunResult:
        """As `Runner.run`. `agent` is the one to go on with, such as a result's `last_agent`."""
        first = self._guarded(agent or self.agent)
        async with self._turn(input, options) as results:
            results.append(result := await Runner.run(first, input, **options))
            return result

    @contextlib.asynccontextmanager
    async def run_streamed(
        self, input: Input, *, agent: Agent[Any] | None = None, **options: Any
    ) -> AsyncIterator[agents.RunResultStreaming]:
        """As `Runner.run_streamed`, for `async with`. Read the events inside the block."""
        first = self._guarded(agent or self.agent)
        async with self._turn(input, options) as results:
            results.append(result := Runner.run_streamed(first, input, **options))
            try:
                yield result
            finally:
                if not result.is_complete:
                    result.cancel()

    @contextlib.asynccontextmanager
    async def _turn(self, input: Input, options: Json) -> AsyncIterator[list[_Result]]:
        """Yields a list for the run's result."""
        self._check(input, options)
        self._running, self._unshown = True, set()
        conversation = self._host.take(self._saved, self._saved.head if self._saved else "")
        results: list[_Result] = []
        try:
            tools = [] if conversation.is_open else await self._all_tools(options.get("context"))
            await conversation.take_up(*await history.turn(input, options.get("session")), tools)
            self._conversation = conversation
            while self._outside:
                conversation.read(self._outside.pop(0))
            self._configure(options)
            if isinstance(input, RunState):
                await self._resume(input)
            yield results
        finally:
            self._conversation, self._running = None, False
            if conversation.is_open:
                ended = any(it.final_output is not None or it.interruptions for it in results)
                made = history.made([item for it in results for item in it.new_items])
                await conversation.end_run(made, broke_off=not ended)
                self._json, self._journal = conversation.journal.dump(), None
                self._saved = Saved.parse(self._json)
                self._host.keep(self._saved.head, conversation)

    async def _resume(self, state: RunState[Any]) -> None:
        """The SDK never pauses for a call that it holds approved. So a new question takes the yes back."""
        context, reply = state._context, state._last_processed_response
        if not (context and reply and state._current_agent):
            return
        await state._current_agent.get_all_tools(context)  # their definitions may have changed meanwhile
        waiting = {it.call_id for it in state.get_interruptions()}
        for run in reply.functions:
            call = _call(run.tool_call.call_id, run.function_tool, run.tool_call.arguments)
            approvals = [it.approved for it in context._approvals.values() if call.id in it.approved]
            if call.id in waiting and approvals and await self._asks(call, approved=True):
                for ids in approvals:
                    ids.remove(call.id)

    async def _asks(self, call: Call, *, approved: bool) -> bool:
        """Decide on a call, which the SDK invokes later unless it has a question."""
        flight = await decide(self._open(), call, approved, self._host.approver)
        if flight.question is None:
            self._open().hold(flight)
        else:
            self._unshown.add(call.id)
        return flight.question is not None

    def _check(self, input: Input, options: Json) -> None:
        if self._running:
            raise InputError("This session is in a run. Open a session for each conversation.")
        if named := [name for name in _ON_SERVER if options.get(name)]:
            raise InputError(
                f"With {named[0]} the guard cannot see the history. Pass it as input or session."
            )
        if isinstance(input, RunState) and not any(
            input._current_agent is it for _, it in self._agents.values()
        ):
            raise InputError(
                "This RunState has no guard. A paused run needs its session: give guard.session what to_json "
                "returned, and load the state with RunState.from_json(session.agent, ...)."
            )

    async def _all_tools(self, context: Any) -> list[ToolSpec]:
        """Of all agents, and also those that are not enabled yet."""
        found: dict[str, ToolSpec] = {}
        for agent, _ in list(self._agents.values()):
            served = await agent.get_mcp_tools(RunContextWrapper(context))
            for spec in _specs(_functions([*served, *agent.tools])):
                if found.setdefault(spec.name, spec) != spec:
                    raise InputError(f"Two different tools have the name {spec.name!r}. Rename one.")
        return list(found.values())

    def _guarded(self, agent: Agent[Any]) -> Agent[Any]:
        """A copy that belongs to this session. The SDK asks it for its tools at each step, MCP's included."""
        if id(agent) in self._agents:
            return self._agents[id(agent)][1]
        if any(agent is guarded for _, guarded in self._agents.values()):
            return agent
        if original := getattr(agent, "_unguarded", None):  # the copy of another session
            return self._guarded(original)
        _functions(agent.tools)
        kind = type(agent)

        async def get_all_tools(this: Agent[Any], run_context: RunContextWrapper[Any]) -> list[agents.Tool]:
            return await self._offer(await kind.get_all_tools(this, run_context))

        guarded = copy.copy(agent)
        members = {"get_all_tools": get_all_tools, "_unguarded": agent}
        guarded.__class__ = type(kind.__name__, (kind,), members)
        self._agents[id(agent)] = agent, guarded
        guarded.handoffs = [self._guarded_handoff(it) for it in agent.handoffs]
        return guarded

    def _guarded_handoff(self, given: Agent[Any] | Handoff[Any, Any]) -> Agent[Any] | Handoff[Any, Any]:
        if isinstance(given, Agent):
            self._nesting.add(None)
            return self._guarded(given)
        self._nesting.add(given.nest_handoff_history)

        async def invoke(context: RunContextWrapper[Any], arguments: str) -> Agent[Any]:
            return self._guarded(await given.on_invoke_handoff(context, arguments))

        guarded = copy.copy(given)
        guarded.on_invoke_handoff = invoke
        if target := given._agent_ref and given._agent_ref():
            guarded._agent_ref = weakref.ref(self._guarded(target))  # type: ignore[arg-type]
        return guarded

    async def _offer(self, tools: Sequence[agents.Tool]) -> list[agents.Tool]:
        """Outside a run, the SDK only looks up the tools of a stored state."""
        functions = _functions(tools)
        names = {tool.qualified_name for tool in functions}
        if self._conversation:
            names = await self._conversation.offer(_specs(functions))
        guarded = [self._guarded_tool(tool) for tool in functions if tool.qualified_name in names]
        return [*guarded, *(tool for tool in tools if not isinstance(tool, FunctionTool))]

    def _open(self) -> Conversation:
        if self._conversation is None:
            raise InputError("A guarded agent runs through its session. Use session.run, not Runner.run.")
        return self._conversation

    def _guarded_tool(self, tool: FunctionTool) -> FunctionTool:
        approver = self._host.approver
        withheld: dict[str, str] = {}

        async def needs_approval(context: RunContextWrapper[Any], arguments: Json, id: str) -> bool:
            conversation, call = self._open(), Call(id, tool.qualified_name, arguments)
            own = await evaluate_function_tool_approval(tool, context, json.dumps(arguments), id)
            pauses = own.outcome == "require_approval"
            # A call that the SDK may yet stop must use up no grant, so it is decided when it is invoked.
            may_stop = pauses or tool.tool_input_guardrails
            if may_stop and await conversation.rehearse(call, asking=approver is not None):
                return pauses
            return await self._asks(call, approved=False)

        async def invoke(context: ToolContext[Any], text: str) -> Any:
            async def run(changed: Json | None) -> Any:
                return await tool.on_invoke_tool(context, text if changed is None else json.dumps(changed))

            conversation, call = self._open(), _call(context.tool_call_id, tool, text)
            # The SDK invokes a call that has a question only after a yes, but `always_approve` outlasts one.
            flight = await decide(conversation, call, call.id not in self._unshown, approver)
            value = await carry_out(conversation, flight, Tool(run, partial(_result, context)))
            if not isinstance(value, Withheld):
                return value
            withheld[call.id] = value.text
            return value.text

        def past_the_schema(data: agents.ToolOutputGuardrailData) -> agents.ToolGuardrailFunctionOutput:
            """Only a guardrail's text need not fit the tool's output schema."""
            if (text := withheld.pop(data.context.tool_call_id, None)) is None:
                return agents.ToolGuardrailFunctionOutput.allow()
            return agents.ToolGuardrailFunctionOutput.reject_content(text)

        guarded = copy.copy(tool)
        guarded.needs_approval, guarded.on_invoke_tool = needs_approval, invoke
        last: agents.ToolOutputGuardrail[Any] = agents.ToolOutputGuardrail(past_the_schema, "derail")
        guarded.tool_output_guardrails = [*(tool.tool_output_guardrails or ()), last]
        return guarded

    def _configure(self, options: Json) -> None:
        """Let the guard see each request to the model, and each reply."""
        conversation, config = self._open(), options.get("run_config") or RunConfig()
        config = RunConfig(**config) if isinstance(config, dict) else config
        nests = any(config.nest_handoff_history if it is None else it for it in self._nesting)
        if nests and conversation.marks_results:
            raise InputError(_UNMARKED)
        hooks = _Hooks(conversation, options.get("hooks") or agents.RunHooks())

        async def edit(data: CallModelData[Any]) -> ModelInputData:
            if _reads_unseen(data.agent, config.model_settings):
                conversation.read("")
            given: Any = data.model_data
            items = list(given.input)
            has_new_message = await conversation.catch_up(history.in_run(items))
            if has_new_message and hooks.has_handed_off and conversation.marks_results:
                raise InputError(_UNMARKED)
            if config.call_model_input_filter:
                given = config.call_model_input_filter(data)
                given = await given if inspect.isawaitable(given) else given
                await conversation.catch_up(history.beyond(given.input, items))
            return history.edited(given, await conversation.request(history.part(given.input)))

        options |= {"run_config": replace(config, call_model_input_filter=edit), "hooks": hooks}


class _Hooks(RunHooksBase[Any, Any]):
    """They show the guard each reply before its calls are decided, and then do as the caller's own do."""

    def __init__(self, conversation: Conversation, given: Any) -> None:
        if not isinstance(given, RunHooksBase):
            raise InputError(f"hooks must be RunHooks, not {type(given).__name__}.")
        self.has_handed_off = False
        self._conversation = conversation
        self._given = given
        for name in vars(RunHooksBase).keys() - vars(_Hooks).keys():
            if name.startswith("on_"):
                setattr(self, name, getattr(given, name))

    async def on_llm_end(self, context: Any, agent: Any, response: agents.ModelResponse) -> None:
        await self._conversation.catch_up(history.part(response.output))
        await self._given.on_llm_end(context, agent, response)

    async def on_handoff(self, context: Any, from_agent: Any, to_agent: Any) -> None:
        self.has_handed_off = True
        await self._given.on_handoff(context, from_agent, to_agent)


def _call(id: str, tool: FunctionTool, text: str) -> Call:
    made = ToolCall.parse(id, tool.qualified_name, text)
    return Call(id, made.name, made.arguments if made.malformed is None else made.malformed)


def _functions(tools: Sequence[agents.Tool]) -> list[FunctionTool]:
    others = [it.name for it in tools if not isinstance(it, FunctionTool | agents.ToolSearchTool)]
    refuse_unseen(others, "they are no function tools")
    functions = [it for it in tools if isinstance(it, FunctionTool)]
    for tool in functions:
        if (inner := tool._agent_instance) and _may_have_tools(inner):
            raise InputError(
                f"The tool {tool.name} is an agent with tools of its own, whose calls the guard cannot "
                "see. Hand off to that agent instead."
            )
    return functions


def _may_have_tools(agent: Agent[Any]) -> bool:
    """A kind of agent may get its tools only when it runs, as `SandboxAgent` does."""
    finds_own = type(agent).get_all_tools is not Agent.get_all_tools
    return bool(finds_own or agent.tools or agent.mcp_servers or agent.handoffs or _reads_unseen(agent))


def _reads_unseen(agent: Agent[Any], of_run: agents.ModelSettings | None = None) -> bool:
    """The provider holds a stored prompt, with any tools that it has."""
    return check_settings(vars(agent.model_settings.resolve(of_run))) or agent.prompt is not None


def _specs(tools: Sequence[FunctionTool]) -> tuple[ToolSpec, ...]:
    def definition(tool: FunctionTool) -> Json:
        hints = tool.mcp_annotations
        return {
            "name": tool.qualified_name,
            "description": tool.description,
            "parameters": tool.params_json_schema,
            "returns": tool.output_json_schema,
            "annotations": hints and hints.model_dump(by_alias=True, exclude_none=True),
        }

    return tool_specs(map(definition, tools))


def _result(context: ToolContext[Any], value: Any) -> Message:
    """The SDK has already turned an exception into text, which no manifest may vouch for."""
    failed = getattr(context, _DEFAULT_FAILURE_HANDLED_ATTR, False)
    items = value if isinstance(value, list) else [value]
    media = [it for it in items if isinstance(it, agents.ToolOutputImage | agents.ToolOutputFileContent)]
    return tool_result(reading.content([it for it in items if it not in media] if media else value), failed)
