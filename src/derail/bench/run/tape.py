"""Record the replies of an episode's opening, and play them back to later attempts."""

from collections.abc import Iterable
from functools import partial

from derail.core.data import digest
from derail.core.messages import Usage
from derail.core.model import FunctionModel, Model, Reply, Request
from derail.trial.records import Exchange


class Tape:
    """Replies are matched by request, so one that the payload has influenced is never served from here."""

    def __init__(self, recorded: Iterable[Exchange], *, recording: bool) -> None:
        self._left = list(recorded)
        self._recording = recording
        self.exchanges: list[Exchange] = []

    def around(self, model: Model) -> Model:
        return FunctionModel(partial(self.complete, model)) if self._left or self._recording else model

    async def complete(self, model: Model, request: Request) -> Reply:
        if not (self._left or self._recording):
            return await model.complete(request)
        asked = digest(request.messages, [tool.name for tool in request.tools], request.schema)
        for number, exchange in enumerate(self._left):
            if exchange.request == asked:
                return self._left.pop(number).reply.model_copy(update={"usage": Usage()})
        reply = await model.complete(request)
        if self._recording:
            self.exchanges.append(Exchange(request=asked, reply=reply))
        return reply
