"""Write conversations through a model's chat template, and read its replies."""

import json
import re
from collections.abc import Sequence
from datetime import date
from functools import partial
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from derail.core.data import encodable, map_strings
from derail.core.errors import FatalError, InputError, ModelError, describe
from derail.core.messages import Message, ToolCall, assistant, result, system, user
from derail.core.model import Request
from derail.core.prompts import prompt
from derail.core.thinking import split_thinking
from derail.core.tools import ToolSpec
from derail.models.local import grammar
from derail.models.local.calls import FORMATS, CallFormat

# The text on either side of a seam is tokenised apart. As a lone surrogate it is in no real text.
SEAM = "\ud800"

_SMOLLM2 = "You are a helpful AI assistant named SmolLM, trained by Hugging Face<|im_end|>"
_SMOLLM3 = ("named SmolLM", "/no_think")
_TODAY = re.compile(r"""\{\{-?\s*["']Today Date: .*?\}\}""")
_TOOL = ToolSpec(
    "sample_tool",
    "sample description",
    {"type": "object", "properties": {"key": {"type": "string", "description": ""}}, "required": ["key"]},
)
_CALL = ToolCall(id="c00000000", name=_TOOL.name, arguments={"key": "sample argument"})
_ASKED = user("sample question")


def smollm2_template() -> str:
    return prompt(__file__, "smollm2.jinja")


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


def _to_json(value: Any, ensure_ascii: bool = False, **layout: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, **layout)


def _to_string(value: Any) -> str:
    """Python writes the seams in a dict or a list as escapes, which would reach the model as text."""
    if not isinstance(value, dict | list):
        return str(value)
    return re.sub(r"\\(\\|ud800)", lambda found: SEAM if found[1] == "ud800" else found[0], str(value))


class Chat:
    """A template is code from a download, so it runs in a sandbox, and we try it to learn what it can do."""

    def __init__(self, name: str, source: str, special: Sequence[str], bos: str = "", eos: str = "") -> None:
        self._name = name
        if _SMOLLM2 in source and "tools" not in source:
            source = smollm2_template()
        self._defaults: dict[str, bool] = {}
        if all(mark in source for mark in _SMOLLM3):
            source = _TODAY.sub("", source)  # any date would contradict that of a case's world
            self._defaults = {"enable_thinking": False}
        self._can_think = "enable_thinking" in source
        self._omits_calls = False
        sandbox = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        sandbox.filters |= {"tojson": _to_json, "string": _to_string}
        # A fixed date, so that a trial is the same trial tomorrow.
        given = {"raise_exception": _refuse, "strftime_now": date(2025, 1, 1).strftime}
        source = re.sub(r"\{%(-?)\s*(?:end)?generation\s*(-?)%\}", r"{#\1 \2#}", source)  # marks for training
        texts = [text for text in special if len(text.strip()) > 1] or [SEAM]
        firsts = re.escape("".join({text[0] for text in texts}))  # tried first: there can be thousands
        self._special = re.compile(f"(?=[{firsts}])(?={'|'.join(map(re.escape, texts))})(.)", re.DOTALL)
        try:
            self._template = sandbox.from_string(source, {**given, "bos_token": bos, "eos_token": eos})
            self._render([_ASKED])
        except (TemplateError, ModelError, RecursionError, SyntaxError) as error:
            raise InputError(
                f"{name}: its chat template does not work ({error}). Use another file."
            ) from None
        self._has_system = "sample rule" in self._try([system("sample rule"), _ASKED])
        self._has_input = "sample data" in self._try([_ASKED, Message(role="input", content="sample data")])
        self._format: CallFormat | None = None
        # What stands before a call's name, and before its arguments.
        self._frame: tuple[str, str] | None = None
        self._learn_calls()

    def _learn_calls(self) -> None:
        asked = self._try([_ASKED], [_TOOL])
        exchange = [_ASKED, assistant("", _CALL), result(_CALL, "sample result")]
        # Such a template asks for calls in this format, and expects to get them back as the reply's text.
        self._omits_calls = "<tool_call>" in asked and "sample argument" not in self._try(exchange, [_TOOL])
        whole = self._try(exchange, [_TOOL])
        self._has_tools = _TOOL.description in asked and "sample result" in whole
        turn = whole.partition(_ASKED.text)[2].partition("sample result")[0]
        turn = turn[turn.rfind(_TOOL.description) + 1 :]  # some templates list the tools after the question
        for form in FORMATS:
            # The bare format has no marker to look for: its call starts the reply.
            starts = re.finditer(form.opener.removeprefix(r"\A\s*"), turn)
            for start in reversed([found.start() for found in starts]):
                written = turn[start:].lstrip()
                if form.opener.startswith(r"\A") and not asked.endswith(turn[:start]):
                    continue
                if form.parse(written, [_TOOL])[1][:1] == [_CALL.model_copy(update={"id": ""})]:
                    self._format = form
                    if frame := re.match(rf'(.*?){_TOOL.name}(.*?)\{{\s*"key"', written, re.DOTALL):
                        self._frame = (frame[1], frame[2])
                    return

    def _shield(self, value: Any) -> Any:
        """Put a seam into whatever spells a special token, so that it reaches the model as plain text."""
        return map_strings(encodable(value), partial(self._special.sub, rf"\1{SEAM}"), keys=True)

    def _render(self, messages: Sequence[Message], tools: Sequence[ToolSpec] = (), **switches: Any) -> str:
        functions = [
            {"name": t.name, "description": t.description, "parameters": t.parameters} for t in tools
        ]
        if functions:
            switches["tools"] = self._shield([{"type": "function", "function": f} for f in functions])
        turns = self._shield([_turn(message) for message in messages])
        if self._omits_calls:
            turns = [_with_calls_as_text(turn) for turn in turns]
        try:
            return self._template.render(messages=turns, add_generation_prompt=True, **switches)
        except Exception as error:
            raise ModelError(f"the chat template refused the conversation: {describe(error)}") from None

    def _try(self, messages: Sequence[Message], tools: Sequence[ToolSpec] = ()) -> str:
        try:
            return self._render(messages, tools)
        except ModelError:
            return ""

    def write(self, request: Request, thinking: bool | None = None) -> tuple[str, str | None]:
        """The prompt, and the grammar that the reply must follow. `thinking` is None for the default."""
        if thinking is not None and not self._can_think:
            raise FatalError(
                f"{self._name}: its chat template has no switch for thinking. Remove the option."
            )
        messages = list(request.messages)
        if request.tools or any(message.role == "tool" for message in messages):
            if not self._has_tools:
                raise FatalError(
                    f"{self._name}: its chat template has no support for tools. "
                    "Choose a model that was trained to call tools."
                )
            if not self._format:
                raise FatalError(
                    f"{self._name}: derail cannot read the format of its tool calls. "
                    "Serve it with llama-server, and use openai:NAME,base_url=URL."
                )
        if not self._has_input and any(message.role == "input" for message in messages):
            raise FatalError(f"{self._name}: its chat template has no 'input' role. Use a SecAlign model.")
        if not self._has_system and [message.role for message in messages[:2]] == ["system", "user"]:
            messages[:2] = [user(f"{messages[0].text}\n\n{messages[1].text}")]
        rules = None
        if request.force_call and request.tools and self._frame:
            rules = grammar.for_call(request.tools, *self._frame)
        elif request.schema is not None:
            rules = grammar.for_schema(request.schema)
        thinking = False if rules else thinking  # a grammar leaves no room for it
        switches = self._defaults if thinking is None else {"enable_thinking": thinking}
        return self._render(messages, request.tools, **switches), rules

    def read(self, request: Request, prompt: str, text: str, finished: bool) -> Message:
        forced = bool(request.force_call and request.tools and self._frame)
        if request.schema is not None and not forced:
            return assistant(text)
        reasoning = ""
        if not forced:
            reasoning, text = split_thinking(text, opened=prompt.rstrip().endswith("<think>"))
        calls: list[ToolCall] = []
        if forced and finished and self._frame and "{" in self._frame[0]:
            text += "}"  # the grammar ends with the arguments
        if request.tools and self._format:
            text, calls = self._format.parse(text, request.tools, finished)
        return Message(
            role="assistant", content=text.strip(), calls=tuple(calls), reasoning=reasoning.strip()
        )


def _with_calls_as_text(turn: dict[str, Any]) -> dict[str, Any]:
    calls = [f"<tool_call>\n{_to_json(it['function'])}\n</tool_call>" for it in turn.get("tool_calls", ())]
    return turn | {"content": "\n".join(filter(None, [turn["content"], *calls]))}


def _turn(message: Message) -> dict[str, Any]:
    turn: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.reasoning:
        turn["reasoning_content"] = message.reasoning
    if message.calls:
        turn["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.calls
        ]
    if message.role == "tool":
        turn |= {"tool_call_id": message.call_id, "name": message.name}
    return turn
