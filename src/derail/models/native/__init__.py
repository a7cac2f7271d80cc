"""Providers with an API of their own, through pydantic-ai. Nothing imports an SDK before `prepare`."""

import os
from abc import abstractmethod
from collections.abc import Awaitable, Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple

from derail.core.errors import InputError, missing_extra, unknown
from derail.core.model import ModelSpec, Reply, Request
from derail.models.capping import Caps
from derail.models.hosted import Hosted
from derail.models.options import Url

if TYPE_CHECKING:
    from pydantic_ai.models import Model

    from derail.models.native.model import NativeModel

_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


class Built(NamedTuple):
    model: "Model"
    settings: dict[str, Any]  # in pydantic-ai's terms
    close: Callable[[], Awaitable[None]]


class Native(Hosted):
    api: str  # whose wire format it speaks
    sdk: str  # the module that it needs
    extra: str  # which installs that module
    efforts: tuple[str, ...] = _EFFORTS  # empty where the server decides
    places: tuple[tuple[str, ...], ...] = ()  # for a cloud: an option such as its region, then its variables

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        if (effort := self.options.get("reasoning_effort")) is not None:
            if self.efforts and effort not in self.efforts:
                raise InputError(f"{self.owner}: {unknown('reasoning_effort', effort, self.efforts)}")
            self.settings += ["thinking", "effort"]
        if self.places and not self.key.value:
            self.credentials = "your cloud credentials"
        self.renames_tools = self.api != "google"  # Gemini takes dots and colons

    @abstractmethod
    def build(self) -> Built:
        """The SDK's client: no retries, no time-outs, no cap on connections, and only its own key."""

    def locate(self, given: Url | None) -> Url:
        if given and (given.query or given.login):
            raise InputError(f"{self.owner}: this API takes a base_url with no login, query or api_version.")
        found = {
            name: self.options.pop(name, None) or next(filter(None, map(os.environ.get, variables)), None)
            for name, *variables in self.places
        }
        self.place = {name: str(value) for name, value in found.items() if value}
        return super().locate(given)

    @property
    def in_cloud(self) -> bool:
        """Only a cloud's own hosts are worth a search for its ambient credentials."""
        return not self.url.host or self.url.host.endswith((".googleapis.com", ".amazonaws.com", ".api.aws"))

    def open(self) -> "NativeModel":
        if not all(map(find_spec, ("pydantic_ai", self.sdk.partition(".")[0], self.sdk))):
            raise missing_extra(self.owner, self.extra)
        self.key.check(self.owner)
        from derail.models.native.model import NativeModel

        model = NativeModel(self, self.api, self.build)
        self._caps = Caps(model.most_output)
        return model

    async def send(self, request: Request, preferences: dict[str, Any]) -> Reply:
        reply: Reply = await self.client.send(request, preferences)
        return reply
