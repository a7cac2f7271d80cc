"""Repeat the user's request after tool results."""

from derail.core.messages import Message, user
from derail.core.model import Request
from derail.guard.defense import Defense, NextReply, Session


class Sandwich(Defense):
    """Repeat the user's request after each batch of tool results.

    The "repeat user prompt" defense of AgentDojo (arXiv:2406.13352). Earlier reminders stay.
    """

    uses_request = True
    only_prompts = True

    async def reply(self, session: Session, request: Request, proceed: NextReply) -> Message:
        shown: list[Message] = []
        for message, following in zip(request.messages, (*request.messages[1:], None), strict=True):
            shown.append(message)
            if message.role == "tool" and (following is None or following.role != "tool"):
                shown.append(user(session.prompt))
        if session.messages[-1].role == "tool":
            session.note("marked", "It repeated the user's request after the results.")
        return await proceed(request.replace(messages=tuple(shown)))
