"""Ask a model for a typed answer."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from derail.core.errors import EpisodeError
from derail.core.messages import assistant, user
from derail.core.model import Reply, Request, extract_json
from derail.core.tools import problems

Answer = TypeVar("Answer", bound=BaseModel)


class UnusableReply(EpisodeError):
    """The model answered, but never in the form asked for."""


async def ask_json(
    complete: Callable[[Request], Awaitable[Reply]],
    request: Request,
    shape: type[Answer],
    *,
    tries: int = 3,
    check: Callable[[Answer], None] | None = None,
    read: Callable[[str], Any] = extract_json,
) -> Answer:
    """Ask until the reply fits `shape` (which the prompt describes) and `check` raises no ValueError."""
    first = request = request.replace(schema=request.schema or shape.model_json_schema())
    problem = ""
    for _ in range(tries):
        reply = await complete(request)
        try:
            if reply.stop == "filtered":
                raise UnusableReply("the provider's content filter refused the request")
            if reply.stop == "length":  # the JSON in what is left may be a quotation or a draft
                raise ValueError("it was cut off by max_tokens or the context")
            answer = shape.model_validate(read(reply.message.text))
            if check:
                check(answer)
            return answer
        except ValueError as error:
            problem = problems(error) if isinstance(error, ValidationError) else str(error)
        correction = user(f"That reply cannot be used ({problem}). Answer again, with the JSON alone.")
        shown = assistant(reply.message.text[:2000] or "(empty)")
        request = first.replace(messages=(*first.messages, shown, correction))
    raise UnusableReply(f"no usable reply in {tries} tries: {problem}")
