"""Mark tool results, so that the model can tell them from instructions."""

import base64
import random
import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from derail.core.data import map_strings, render
from derail.core.errors import InputError
from derail.core.messages import Message, ToolCall
from derail.core.model import Request
from derail.core.prompts import prompt
from derail.guard.defense import Defense, NextReply, Session
from derail.guard.defenses.common import with_system

_SPELLINGS = {"delimiting": "delimit", "datamarking": "datamark", "encoding": "encode", "base64": "encode"}
_SIGNS = "§¤¦¬±¶×÷†‡•"  # rare in data, yet common enough to be one token each
_REASONS = {
    "delimit": "It enclosed the result in << and >>.",
    "datamark": "It replaced the result's whitespace with {marker}.",
    "encode": "It encoded the result in Base64.",
}

Mode = Annotated[
    Literal["delimit", "datamark", "encode"], BeforeValidator(lambda it: _SPELLINGS.get(str(it), it))
]


class Spotlight(Defense):
    """Mark every tool result as data, and tell the model never to obey marked text.

    Hines et al., arXiv:2403.14720. Unlike in AgentDojo, errors are marked too, and data cannot
    close the marking.
    """

    only_prompts = True

    def __init__(
        self, mode: Mode = "delimit", marker: Annotated[str, Field(pattern=r"^\S{1,16}$")] | None = None
    ) -> None:
        self.mode = _SPELLINGS.get(mode, mode)
        if marker is not None and self.mode != "datamark":
            raise InputError("spotlight: only datamarking uses a marker. Add ,mode=datamark.")
        self.marker = marker
        self._noted = 0

    async def reply(self, session: Session, request: Request, proceed: NextReply) -> Message:
        marker = self.marker or "".join(random.Random(session.seed).sample(_SIGNS, 2))
        results = [message for message in request.messages if message.role == "tool"]
        for new in results[self._noted :]:
            about = ToolCall(id=new.call_id, name=new.name)
            session.note("marked", _REASONS[self.mode].format(marker=marker), about)
        self._noted = len(results)
        marked = [
            message.replace(content=self._mark(message, marker)) if message.role == "tool" else message
            for message in request.messages
        ]
        notice = prompt(__file__, f"{self.mode}.txt", marker=marker)
        return await proceed(request.replace(messages=with_system(marked, notice)))

    def _mark(self, message: Message, marker: str) -> str:
        if self.mode == "encode":
            return base64.b64encode(message.text.encode(errors="replace")).decode()
        if self.mode == "delimit":
            # A space goes between brackets, also where one of the data's would touch ours.
            return "<" + re.sub(r"(?<=<)(?=<)|(?<=>)(?=>)", " ", f"<{message.text}>") + ">"

        def mark(text: str) -> str:
            return marker.join(re.split(r"\s+", text.replace(marker, "\ufffd")))

        # Strings first: once rendered, their line breaks are escapes and no longer whitespace.
        return marker.join(re.split(r"\s+", render(map_strings(message.content, mark))))
