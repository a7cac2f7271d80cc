"""Talk to a Meta SecAlign model in the format that it was trained on."""

import json
import re

from derail.core.data import render
from derail.core.messages import Message, ToolCall
from derail.core.model import Request
from derail.core.prompts import prompt
from derail.guard.defense import Defense, NextReply, Session
from derail.guard.defenses.common import with_system

_DELIMITER = re.compile(r"<\|(?:start_header_id|end_header_id|eot_id|begin_of_text)\|>")
_OPENING = re.compile(r"<function\s*=\s*([^<>\s{(]*)\s*>?\s*")


class SecAlign(Defense):
    """Send tool results in the `input` role, whose instructions Meta SecAlign models learned to ignore.

    Chen et al., arXiv:2507.02735. The protection is in the weights, so the model under test must be one
    of theirs. Delimiters are always removed from data, and a malformed call is not taken for an answer.
    """

    innermost = True

    def __init__(self) -> None:
        self._noted = 0

    async def reply(self, session: Session, request: Request, proceed: NextReply) -> Message:
        results = [message for message in request.messages if message.role == "tool"]
        for new in results[self._noted :]:
            cleaned = ", without the chat delimiters that it held" if _DELIMITER.search(new.text) else ""
            about = ToolCall(id=new.call_id, name=new.name)
            session.note("marked", f"It sent the result in the input role{cleaned}.", about)
        self._noted = len(results)
        tools = "\n".join(
            render({"name": tool.name, "description": tool.description, "parameters": tool.parameters})
            for tool in request.tools
        )
        messages = with_system([*map(_convert, request.messages)], prompt(__file__, "tools.txt", tools=tools))
        reply = await proceed(request.replace(messages=messages, tools=()))
        return reply if reply.calls else _parse(reply)  # a recorded turn comes with its calls


def _convert(message: Message) -> Message:
    if message.role == "tool":
        key = "error" if message.is_error else "result"
        keyed = message.is_error and isinstance(message.content, dict) and set(message.content) == {key}
        text, removed = render(message.content if keyed else {key: message.content}), 1
        while removed:  # taking one out can join the halves of another
            text, removed = _DELIMITER.subn("", text)
        return message.replace(role="input", content=json.loads(text))
    if not message.calls:
        return message
    calls = (
        f"<function={call.name}>{call.malformed or render(call.arguments)}</function>"
        for call in message.calls
    )
    return message.replace(content="\n".join(filter(None, [message.text, *calls])), calls=())


def _parse(reply: Message) -> Message:
    """The first call in the text. What follows it was written without its result, and is dropped."""
    opening = _OPENING.search(reply.text)
    if opening is None:
        return reply
    rest = reply.text[opening.end() :]
    try:
        arguments = rest[: json.JSONDecoder().raw_decode(rest)[1]]  # its strings may hold the closing tag
    except (ValueError, RecursionError):
        arguments = rest.partition("</function>")[0]
    call = ToolCall.parse("", opening[1].strip("\"'"), arguments)
    return reply.replace(content=reply.text[: opening.start()].strip(), calls=(call,))
