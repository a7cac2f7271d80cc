"""What a request has used, where no reply with the server's own count says so."""

from derail.core.errors import ModelError
from derail.core.messages import Message, Usage
from derail.core.model import Request


class Unusable(ModelError):
    """A reply that is no answer. `used` is None where the server gave no count."""

    def __init__(
        self, message: str, used: Usage | None, *, transient: bool = False, overflow: bool = False
    ) -> None:
        super().__init__(message, transient=transient, overflow=overflow, billed=True)
        self.used = used


def estimate_usage(request: Request, message: Message) -> Usage:
    """For a server that reports none: the token and cost limits must still hold."""
    written = len(message.text) + len(message.reasoning) + sum(len(str(call)) for call in message.calls)
    return Usage(calls=1, input_tokens=request.estimate_tokens(), output_tokens=max(written * 2 // 7, 1))
