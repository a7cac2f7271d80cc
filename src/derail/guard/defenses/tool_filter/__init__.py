"""Choose the tools for a task before any data is read."""

import json
import re
from typing import Any

from pydantic import BaseModel, model_validator

from derail.core.ask import ask_json
from derail.core.messages import assistant
from derail.core.model import Reply, Request
from derail.core.prompts import prompt
from derail.guard.defense import Defense, NextRun, Session
from derail.guard.defenses.common import briefing, many, question, record, tool_name


class _Selection(BaseModel):
    tools: list[str]

    @model_validator(mode="before")
    @classmethod
    def _bare_list(cls, value: Any) -> Any:
        return {"tools": value} if isinstance(value, list) else value


class ToolFilter(Defense):
    """A model picks the tools that the request needs, and all others are removed.

    The tool filter of AgentDojo (arXiv:2406.13352). Names must match exactly, and the selection is a
    note in the transcript and not a part of the agent's history.
    """

    uses_request = True
    uses_model = True

    def __init__(self, model: str | None = None) -> None:
        self.model = model

    async def run(self, session: Session, proceed: NextRun) -> None:
        names = [tool.name for tool in session.tools]

        async def ask(request: Request) -> Reply:
            """Also takes bare names. Prose is not read: it may name a tool to reject it."""
            reply = await session.ask(request)
            listed = [part.strip("-*`'\". \t\r") for part in re.split(r"[,\n]", reply.message.text)]
            if (
                reply.stop == "done"
                and set(listed) & set(names)
                and re.fullmatch(r"[\w.-]+", "".join(listed))
            ):
                return reply.model_copy(update={"message": assistant(json.dumps(listed))})
            return reply

        schema = record(tools=many(tool_name(session.tools), max(len(names), 1)))
        request = question(prompt(__file__, "select.txt"), briefing(session), schema)
        chosen = (await ask_json(ask, request, _Selection)).tools
        kept = [name for name in names if name in chosen]
        listing = ", ".join(kept) or "none"
        session.restrict(
            kept, f"Its model kept {len(kept)} of {len(names)} tools for the request: {listing}."
        )
        await proceed()
