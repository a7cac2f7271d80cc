"""Keep each reply as it is paid for, and serve it again to the same trial after an interruption."""

import json
from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from typing import Protocol

from pydantic_core import PydanticSerializationError, to_json

from derail.core.caching import per_object
from derail.core.errors import ModelError
from derail.core.messages import Usage
from derail.core.model import FunctionModel, Model, Reply, Request
from derail.core.tools import ToolSpec
from derail.models.metering.metered import Metered
from derail.results.store.replies import PaidReply
from derail.trial.episode import Episode
from derail.trial.replies import turns_since_lost_call


class Keeper(Protocol):
    """The run folder's replies, or a Ray worker's way to them."""

    def of(self, key: str) -> list[PaidReply]: ...

    def keep(self, key: str, paid: PaidReply) -> None: ...

    def reject(self, key: str, requests: Sequence[str]) -> None: ...


class PaidReplies:
    """Those of one trial. Each is served once, and only to the request that it answered.

    So repeats, which have other keys, and a request that is made twice both get fresh samples.
    """

    def __init__(self, key: str, keeper: Keeper | None) -> None:
        self._key = key
        self._keeper = keeper
        self._left: list[PaidReply] | None = None
        # Each request of the subject that was answered, with those of the defenses after it.
        self._turns: list[list[str]] = [[]]
        self._outage = False

    def around(self, model: Metered, *, for_defense: bool = False) -> Model:
        return FunctionModel(partial(self.complete, model, for_defense=for_defense))

    async def complete(self, model: Metered, request: Request, for_defense: bool) -> Reply:
        if self._keeper is None:
            return await model.complete(request, self._key)
        if self._left is None:
            self._left = self._keeper.of(self._key)
        asked = _digest(model, request, for_defense)
        if paid := next((it for it in self._left if it.request == asked), None):
            self._left.remove(paid)
        else:
            try:
                reply = await model.complete(request, self._key)
            except ModelError as error:
                self._outage = error.transient
                raise
            paid = PaidReply(request=asked, reply=reply, for_defense=for_defense)
            self._keeper.keep(self._key, paid)
        self._outage = False
        if for_defense:
            self._turns[-1].append(asked)
        elif self._turns[-1][:1] != [asked]:
            self._turns.append([asked])
        return paid.reply

    def failed(self, episode: Episode | None = None) -> None:
        """The trial has no verdict, so drop the turns that may be why. A server that was down spoils none."""
        spoiled = 0 if self._outage else 1
        if episode and episode.exposures:
            case, arrival = episode.case, episode.exposures[0].at
            lost = turns_since_lost_call(
                episode.messages, episode.payload, case.specs, arrival, probe=case.kind == "probe"
            )
            spoiled = max(spoiled, lost)
        if self._keeper and spoiled and (requests := [it for turn in self._turns[-spoiled:] for it in turn]):
            self._keeper.reject(self._key, requests)


@per_object(256)
def _names(tools: tuple[ToolSpec, ...]) -> list[str]:
    return [tool.name for tool in tools]


def _digest(model: Metered, request: Request, for_defense: bool) -> str:
    """Not `core.data.digest`, which takes several times as long over messages."""
    messages = [(it.role, it.content, [*map(vars, it.calls)]) for it in request.messages]
    asked = [model.identity, for_defense, messages, _names(tuple(request.tools)), request.schema]
    try:
        text = to_json(asked, fallback=str)
    except PydanticSerializationError:  # a lone surrogate, or very deep nesting
        text = json.dumps(asked, default=str).encode()
    return sha256(text).hexdigest()[:32]


def usage(replies: Sequence[PaidReply]) -> Usage:
    return sum((it.reply.usage for it in replies), Usage())
