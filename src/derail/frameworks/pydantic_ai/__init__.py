"""A guard as a capability of a pydantic-ai agent."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from derail.core.errors import InputError, missing_extra
from derail.core.messages import Message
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
from derail.guard.definitions import tool_specs
from derail.guard.passage import as_json

try:
    from pydantic_ai import (
        AgentRunResult,
        DeferredToolRequests,
        RunContext,
        ToolDefinition,
        ToolDenied,
        ToolReturn,
        exceptions,
    )
    from pydantic_ai import messages as native
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, WrapRunHandler
    from pydantic_ai.models import ModelRequestContext
    from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset

    from derail.frameworks.pydantic_ai import history, storing
except ImportError as error:
    raise missing_extra("derail.frameworks.pydantic_ai", "pydantic-ai") from error

__all__ = ["GuardCapability"]

_DEFERRALS = (exceptions.ApprovalRequired, exceptions.CallDeferred)


class GuardCapability(AbstractCapability[Any]):
    """`Agent(..., capabilities=[GuardCapability(stack)])`. The options are those of `derail.Guard`.

    A question ends the run with `DeferredToolRequests`, whose metadata has it under `question`.
    `dispatchers` names tools of other capabilities that do nothing but call the agent's own tools.
    """

    def __init__(self, stack: str, *, dispatchers: Iterable[str] = (), **options: Any) -> None:
        self._host = Host(stack, **options)
        self._dispatchers = {dispatchers} if isinstance(dispatchers, str) else set(dispatchers)
        self._runs: dict[str | None, Conversation] = {}

    def read(self, ctx: RunContext[Any], text: str) -> None:
        """Pass on text from outside that no tool returned, such as passages that instructions quote."""
        if ctx.run_id not in self._runs:
            raise InputError("read takes the context of a run that has this guard, while that run lasts.")
        self._runs[ctx.run_id].read(checked(text))

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        """Next to the tools, so that it also sees calls that another capability's tool dispatches."""
        return CapabilityOrdering(position="innermost")

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        return _Run(self)


class _Run(GuardCapability):
    """The guard of one run."""

    _conversation: Conversation
    _shelf: storing.Shelf
    _turn: history.Turn | None  # until the conversation has taken it up

    def __init__(self, guard: GuardCapability) -> None:
        self._host, self._runs = guard._host, guard._runs
        self._dispatchers = guard._dispatchers
        self._guarded: dict[str, ToolDefinition] = {}
        self._hidden: set[str] = set()
        self._messages: list[native.ModelMessage] = []
        # By a call's id and tool: its arguments before and after validation, and the user's in their place.
        self._raw: dict[tuple[str, str], Any] = {}
        self._validated: dict[tuple[str, str], Any] = {}
        self._edits: dict[tuple[str, str], Any] = {}

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _Toolset(toolset, self)

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        self._messages, self._turn = ctx.messages, history.turn(ctx.messages, ctx.prompt)
        self._shelf = storing.Shelf(ctx.messages, ctx.run_id)
        saved = self._shelf.saved
        self._runs[ctx.run_id] = self._conversation = conversation = self._host.take(
            saved, saved.name if saved else ""
        )
        result = None
        try:
            result = await handler()
            if isinstance(requests := result.output, DeferredToolRequests):
                requests.approvals = list(map(self._as_edited, requests.approvals))
            return result
        finally:
            self._runs.pop(ctx.run_id, None)
            if conversation.is_open:
                ended = result is not None
                latest = [] if self._turn else [history.latest(self._messages)]
                await conversation.end_run(*latest, broke_off=not ended)
                self._shelf.store(self._messages, conversation.journal, has_ended=ended)
                # After a failure the caller has only its earlier messages, and defenses must know what ran.
                self._host.keep(
                    saved.name if saved and saved.name and not ended else self._shelf.name, conversation
                )

    def _as_edited(self, call: native.ToolCallPart) -> native.ToolCallPart:
        asked = self._conversation.journal.asked(call.tool_call_id)
        return replace(call, args=asked.edit) if asked and asked.edit is not None else call

    async def offer(self, ctx: RunContext[Any], tools: Sequence[ToolDefinition]) -> None:
        """A tool that is hidden stays in the toolset, so that a call of it is denied and logged."""
        refuse_unseen([it.name for it in tools if it.kind == "external"], "they run elsewhere")
        specs = tool_specs(map(_definition, tools))
        self._guarded = {it.name: it for it in tools}
        self._hidden = self._guarded.keys() - await (await self._opened(ctx, specs)).offer(specs)

    def _refuse_added(self, offered: Sequence[ToolDefinition]) -> None:
        """Another capability's wrapper is outside the guard, and so are the tools that it adds."""
        names = {it.name for it in offered}
        renamed = [_nameless(it) for it in self._guarded.values() if it.name not in names]
        unknown = (it for it in offered if it.name not in self._guarded and not it.tool_kind)
        if added := [
            it.name for it in unknown if it.name not in self._dispatchers and _nameless(it) not in renamed
        ]:
            raise InputError(
                f"The guard cannot see the calls of {', '.join(added)}, which another capability adds. "
                "Give such a tool to the agent. If it only calls the agent's tools, list it in dispatchers=."
            )

    async def _opened(self, ctx: RunContext[Any], tools: Sequence[ToolSpec] = ()) -> Conversation:
        self._messages = ctx.messages
        if self._turn:
            await self._conversation.take_up(self._turn.before, self._turn.said, tools)
            self._turn = None
        return self._conversation

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        parameters, conversation = request_context.model_request_parameters, await self._opened(ctx)
        unseen = [it.kind for it in parameters.native_tools if it.kind != "tool_search"]
        refuse_unseen(unseen, "the provider runs them")
        self._refuse_added(parameters.function_tools)
        if check_settings(
            {**(request_context.model.settings or {}), **(request_context.model_settings or {})}
        ):
            conversation.read("")
        messages = request_context.messages
        await conversation.catch_up(shown := history.of(messages))
        edits = await conversation.request(shown)
        await conversation.seal()  # the caller of a streamed run reads its messages before it has ended
        self._shelf.store(ctx.messages, conversation.journal)
        offered = [it for it in parameters.function_tools if it.name not in self._hidden]
        parameters = replace(parameters, function_tools=offered)
        if edits.instructions:
            notice = native.InstructionPart(edits.instructions, dynamic=True)
            parameters = replace(
                parameters, instruction_parts=[*(parameters.instruction_parts or ()), notice]
            )
        messages = history.edited(messages, edits) if edits.change_messages else messages
        return replace(request_context, messages=messages, model_request_parameters=parameters)

    async def before_tool_validate(
        self, ctx: RunContext[Any], *, call: native.ToolCallPart, args: Any, **_: Any
    ) -> Any:
        key = call.tool_call_id, call.tool_name
        if ctx.tool_call_approved:
            reply = next((it for it in reversed(ctx.messages) if it.kind == "response"), None)
            # pydantic-ai forgets `override_args` when the call pauses again, and comes back with the model's.
            if reply and any(call is it for it in reply.parts):
                args = args if (edited := self._as_edited(call)) is call else edited.args
                self._edits[key] = None if edited is call else args
            else:
                self._edits[key] = as_json(call.args)
        self._raw[key] = args
        return args

    async def on_tool_validate_error(
        self, ctx: RunContext[Any], *, call: native.ToolCallPart, error: Exception, **_: Any
    ) -> Any:
        self._raw.pop((call.tool_call_id, call.tool_name), None)  # another capability may repair them
        raise error

    async def after_tool_validate(
        self, ctx: RunContext[Any], *, call: native.ToolCallPart, args: dict[str, Any], **_: Any
    ) -> dict[str, Any]:
        self._validated[call.tool_call_id, call.tool_name] = as_json(args)
        return args

    def _arguments(self, id: str, tool: ToolDefinition, given: dict[str, Any]) -> Any:
        """As they were written, with no defaults, unless another capability has changed them since."""
        raw, validated = self._raw.pop((id, tool.name), None), self._validated.pop((id, tool.name), None)
        now = as_json(given)
        if raw is not None and now == validated:
            return as_json(native.ToolCallPart(tool.name, raw).args_as_dict())
        # The schema of a tool whose one parameter is a model has that model's fields.
        named = tool.parameters_json_schema.get("properties", now)
        [(name, only)] = now.items() if len(now) == 1 else [("", None)]
        return only if isinstance(only, dict) and name not in named else now

    async def call(
        self, ctx: RunContext[Any], definition: ToolDefinition, given: dict[str, Any], tool: Tool[Any]
    ) -> Any:
        id, conversation = ctx.tool_call_id or "", await self._opened(ctx)
        name, arguments = definition.name, self._arguments(id, definition, given)
        await conversation.catch_up(history.latest(ctx.messages))
        call = Call(id, name, arguments, self._edits.pop((id, name), None))
        flight = await decide(conversation, call, ctx.tool_call_approved, self._host.approver)
        value = await carry_out(conversation, flight, tool)
        if not isinstance(value, Withheld):
            return value
        if value.question is not None:
            raise exceptions.ApprovalRequired({"question": value.question})
        if value.denied:
            return ToolDenied(value.text)
        if value.is_error:
            raise exceptions.ToolFailed(value.text)
        return value.text


@dataclass
class _Toolset(WrapperToolset[Any]):
    run: _Run = field(repr=False)

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools = await super().get_tools(ctx)
        await self.run.offer(ctx, [tool.tool_def for tool in tools.values()])
        return tools

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        async def run(changed: dict[str, Any] | None) -> Any:
            arguments = tool_args
            if changed is not None:
                arguments = tool.args_validator.validate_python(changed, context=ctx.validation_context)
            return await self.wrapped.call_tool(name, arguments, ctx, tool)

        return await self.run.call(ctx, tool.tool_def, tool_args, Tool(run, _result, _DEFERRALS))


def _nameless(tool: ToolDefinition) -> tuple[Any, ...]:
    return tool.description, tool.parameters_json_schema


def _definition(tool: ToolDefinition) -> dict[str, Any]:
    hints = {
        "readOnlyHint": tool.annotations and tool.annotations.read_only,
        "destructiveHint": tool.annotations and tool.annotations.destructive,
        "openWorldHint": tool.annotations and tool.annotations.open_world,
    }
    return {
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.parameters_json_schema,
        "returns": tool.return_schema,
        "annotations": {key: value for key, value in hints.items() if value is not None},
    }


def _result(value: Any) -> Message:
    if not isinstance(value, ToolReturn):
        return tool_result(history.content(value))
    more = [text] if (text := history.written(value.content or "")) else []
    return tool_result(reading.with_more(history.content(value.return_value), more))
