"""One scripted agent on each real framework, behind the same few methods. It needs their extras.

A script is a list of steps, and a step a list of (tool, arguments) that the model calls at once.
"""

import itertools
import json
import os
from dataclasses import dataclass, field

os.environ |= {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false"}

import agents
import pydantic_ai as pai
from agents.testing.model import ModelStep, ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core import messages as lc
from langchain_core.language_models import BaseChatModel
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic_ai.models.function import FunctionModel

from derail.core.data import render
from derail.frameworks.langchain import GuardMiddleware
from derail.frameworks.openai_agents import AgentGuard
from derail.frameworks.pydantic_ai import GuardCapability, storing
from support.desk import TOOLS, Desk

agents.set_tracing_disabled(True)
INSTRUCTIONS = "Work at the desk."
OWN = "support.framework_defenses:"
ASKS, TAINTS, WARY = "support.desk:Asks", OWN + "Taints", OWN + "Wary"
READ = ("read_ticket", {"ticket": "T1"})
MAIL = ("send_mail", {"to": "ann", "body": "Hi."})
OUTAGE = "A step at which the request to the model fails."
DENIED = "This call was not carried out."
MANIFEST = """
only_these_tools: true
tools:
  read_ticket: {effect: read, trusted: [/order]}
  refund: {effect: pay, targets: [order], trusted: [/status]}
  send_mail: {effect: send, targets: [to], trusted: [/status]}
"""


def refund(order):
    return "refund", {"order": order}


def mail(to):
    return "send_mail", {"to": to, "body": "Hi."}


def with_manifest(folder, **options):
    (folder / "tools.yaml").write_text(MANIFEST)
    return {"manifest": folder / "tools.yaml", **options}


@dataclass
class Seen:
    """A request to the model."""

    instructions: str
    tools: list
    messages: list  # ("user" or "tool", text)
    ids: list  # of the results among them


@dataclass
class App:
    stack: str
    options: dict = field(default_factory=dict)
    tools: list = field(default_factory=lambda: list(TOOLS))
    execute: object = field(default_factory=Desk)

    def __post_init__(self):
        self.steps, self.seen, self.ids = [], [], itertools.count()
        self.extras = []  # in the framework's own form: what the model's next reply begins with
        self.forget()
        self.start()

    def next_extras(self):
        extras, self.extras = self.extras, []
        return extras

    def next_calls(self, seen):
        if self.steps[:1] == [OUTAGE]:
            raise ConnectionError
        self.seen.append(seen)
        return [(f"id{next(self.ids):03}", *call) for call in (self.steps.pop(0) if self.steps else ())]

    @property
    def results(self):
        """In the order of their calls."""
        texts = [text for role, text in self.seen[-1].messages if role == "tool"]
        return [text for _, text in sorted(zip(self.seen[-1].ids, texts, strict=True), key=lambda it: it[0])]

    async def say(self, prompt, *steps):
        """Returns the questions that the run has paused for, as (tool, arguments, text)."""
        self.steps = list(steps)
        return await self.run(prompt)


class Pydantic(App):
    def forget(self):
        self.history, self.requests = [], None

    def start(self, guard=None):
        """As a new process would, with only what can be stored."""
        stored = pai.ModelMessagesTypeAdapter.dump_json(self.history)
        self.history = pai.ModelMessagesTypeAdapter.validate_json(stored)
        self.guard = guard or GuardCapability(self.stack, **self.options)

    @property
    def journal(self):
        """As a head and pages. Setting it changes what is stored."""
        saved = storing.load(self.history)
        return {"format": 2, "head": saved.head, "pages": saved.pages}

    @journal.setter
    def journal(self, new):
        for message in self.history:
            message.metadata = None
        if new:
            marker = {"format": 2, "head": new["head"]}
            self.history[-1].metadata = {"derail": marker, "__pydantic_ai__": {"derail-0": new["pages"]}}

    def reply(self, messages, info):
        shown = [
            ("user", part.content) if part.part_kind == "user-prompt" else ("tool", render(part.content))
            for message in messages
            for part in message.parts
            if part.part_kind in ("user-prompt", "tool-return")
        ]
        ids = [part.tool_call_id for it in messages for part in it.parts if part.part_kind == "tool-return"]
        calls = self.next_calls(Seen(info.instructions, [it.name for it in info.function_tools], shown, ids))
        parts = [pai.ToolCallPart(name, arguments, id) for id, name, arguments in calls]
        return pai.ModelResponse([*self.next_extras(), *(parts or [pai.TextPart("Done.")])])

    def tool(self, it):
        async def body(**arguments):
            return self.execute(it["name"], arguments)

        return pai.Tool.from_schema(body, it["name"], it.get("description"), it["inputSchema"])

    def agent(self, **more):
        more = {
            "capabilities": [self.guard],
            "tools": list(map(self.tool, self.tools)),
            "output_type": [str, pai.DeferredToolRequests],
        } | more
        return pai.Agent(FunctionModel(self.reply), instructions=INSTRUCTIONS, **more)

    async def run(self, prompt, agent=None, **more):
        result = await (agent or self.agent()).run(prompt, message_history=self.history, **more)
        self.history, self.requests = result.all_messages(), result.output
        return [
            (it.tool_name, it.args_as_dict(), result.output.metadata.get(it.tool_call_id, {}).get("question"))
            for it in getattr(result.output, "approvals", ())
        ]

    async def answer(self, *answers):
        approvals = {it.tool_call_id: yes for it, yes in zip(self.requests.approvals, answers, strict=True)}
        return await self.run(None, deferred_tool_results=pai.DeferredToolResults(approvals=approvals))


class OpenAI(App):
    def forget(self):
        self.session = self.result = self.state = None
        self.history = []

    def start(self, guard=None):
        self.guard = guard or AgentGuard(self.stack, **self.options)
        self.reopen()

    @property
    def journal(self):
        return self.session.to_json()

    @journal.setter
    def journal(self, new):
        self.session = self.guard.session(self.agent(), new)

    def reopen(self, agent=None):
        saved = self.session and json.loads(json.dumps(self.session.to_json()))
        self.session = self.guard.session(agent or self.agent(), saved)
        self.opened_with = list(self.tools)

    def reply(self, call):
        shown = [
            ("tool", it["output"]) if "output" in it else ("user", it["content"])
            for it in call.input
            if it.get("type") == "function_call_output" or it.get("role") == "user"
        ]
        ids = [it["call_id"] for it in call.input if it.get("type") == "function_call_output"]
        calls = self.next_calls(Seen(call.system_instructions, [it.name for it in call.tools], shown, ids))
        made = [function_call(name, arguments, call_id=id) for id, name, arguments in calls]
        return [*self.next_extras(), *(made or [assistant_message("Done.", item_id=f"m{next(self.ids)}")])]

    def tool(self, it):
        async def body(context, text):
            return render(self.execute(it["name"], json.loads(text)))

        about = it.get("description", "")
        return agents.FunctionTool(it["name"], about, it["inputSchema"], body, strict_json_schema=False)

    def agent(self, name="desk", **more):
        model = ScriptedModel([ModelStep.respond(self.reply)] * 40)
        more = {"tools": list(map(self.tool, self.tools))} | more
        return agents.Agent(name, instructions=INSTRUCTIONS, model=model, **more)

    async def run(self, input, **config):
        if self.session is None or self.opened_with != self.tools:
            self.reopen()
        if isinstance(input, str):
            input = [*self.history, {"role": "user", "content": input}]
        config = agents.RunConfig(tool_not_found_behavior="return_error_to_model", **config)
        self.result = result = await self.session.run(input, run_config=config, max_turns=40)
        self.history = result.to_input_list()
        self.state = result.to_state().to_string() if result.interruptions else None
        return [(it.name, json.loads(it.arguments), self.session.question(it)) for it in result.interruptions]

    async def answer(self, *answers, **how):
        state = await agents.RunState.from_string(self.session.agent, self.state)
        for item, yes in zip(state.get_interruptions(), answers, strict=True):
            state.approve(item, **how) if yes else state.reject(item)
        return await self.run(state)


class Chat(BaseChatModel):
    app: object
    tools: list = []
    _llm_type = "script"

    def bind_tools(self, tools, **_):
        return Chat(app=self.app, tools=[it.name for it in tools if not isinstance(it, dict)])

    def _generate(self, messages, *_, **__):
        roles = {"human": "user", "tool": "tool"}
        shown = [(roles[it.type], it.text) for it in messages if it.type in roles]
        ids = [it.tool_call_id for it in messages if it.type == "tool"]
        calls = self.app.next_calls(Seen(messages[0].text, self.tools, shown, ids))
        made = [{"id": id, "name": name, "args": arguments} for id, name, arguments in calls]
        content = [*self.app.next_extras(), {"type": "text", "text": "Done."}] if self.app.extras else "Done."
        return ChatResult(generations=[ChatGeneration(message=lc.AIMessage(content, tool_calls=made))])


class LangChain(App):
    config = {"configurable": {"thread_id": "one"}}
    outer = inner = ()  # middleware before and after the guard

    def forget(self):
        self.saver = InMemorySaver()

    def start(self, guard=None):
        self.guard = guard or GuardMiddleware(self.stack, **self.options)
        self.more = []

    def _place(self):
        version = self.saver.get(self.config)["channel_versions"]["derail"]
        return "one", "", "derail", version

    @property
    def journal(self):
        return self.saver.serde.loads_typed(self.saver.blobs[self._place()])

    @journal.setter
    def journal(self, new):
        self.saver.blobs[self._place()] = self.saver.serde.dumps_typed(new)

    def tool(self, it):
        def body(**arguments):
            return self.execute(it["name"], arguments)

        about = it.get("description", "")
        return StructuredTool(name=it["name"], description=about, args_schema=it["inputSchema"], func=body)

    def agent(self):
        tools = [*map(self.tool, self.tools), *self.more]
        return create_agent(
            Chat(app=self),
            tools,
            system_prompt=INSTRUCTIONS,
            middleware=[*self.outer, self.guard, *self.inner],
            checkpointer=self.saver,
        )

    async def invoke(self, input):
        return await self.agent().ainvoke(input, self.config)

    async def run(self, input):
        self.state = await self.invoke({"messages": [("user", input)]} if isinstance(input, str) else input)
        asked = [it for pause in self.state.get("__interrupt__", ()) for it in pause.value["action_requests"]]
        return [(it["name"], it["args"], it["description"]) for it in asked]

    async def answer(self, *answers):
        decisions = [{"type": "approve" if yes else "reject"} for yes in answers]
        return await self.run(Command(resume={"decisions": decisions}))


class BlockingLangChain(LangChain):
    async def invoke(self, input):
        return self.agent().invoke(input, self.config)


APPS = [Pydantic, OpenAI, LangChain, BlockingLangChain]
