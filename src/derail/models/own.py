"""A user's provider, held to what the built-in ones promise: a key, a count of tokens and whole replies."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import Any

from derail.core import spec
from derail.core.data import digest, encodable
from derail.core.errors import FatalError, InputError, ModelError, describe
from derail.core.masking import Secrets
from derail.core.model import ModelSpec, Provider, Reply, Request
from derail.core.sources import source_digest
from derail.models.capping import Caps
from derail.models.options import is_secret, own_max_tokens, refuse_keys
from derail.models.usage import estimate_usage


class Own(Provider):
    def __init__(self, model: ModelSpec, kind: Any) -> None:
        if not (isinstance(kind, type) and issubclass(kind, Provider)):
            raise InputError(f"{model.head} is not a provider. Name a subclass of derail.Provider.")
        refuse_keys(model, "list that in the class's uses_variables")
        self.name, self._head, self.uses_variables = model.name, model.head, kind.uses_variables
        with self._blamed():
            self._inner = inner = kind(**spec.bind(kind, model.options, model.head))
        self.uses_variables, self.secrets = inner.uses_variables, inner.secrets
        self.secrets, self.free, self.concurrency = self._keys(), inner.free, inner.concurrency
        # It has no release to go by, so its source counts. So do the options that a label leaves out.
        self.endpoint = f"source {digest(source_digest([kind]), inner.endpoint, dict(model.options))[:12]}"
        self._caps = Caps(own_max_tokens(model.options))

    def _keys(self) -> tuple[str, ...]:
        used = (name for name in os.environ if any(fnmatchcase(name, it) for it in self.uses_variables))
        return (*self.secrets, *(os.environ[name] for name in used if is_secret(name)))

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            text = Secrets(self._keys()).mask(describe(error)).removeprefix(f"{self._head}: ")
            raise InputError(f"{self._head}: {text}") from None

    async def prepare(self) -> None:
        with self._blamed():
            await self._inner.prepare()

    async def close(self) -> None:
        with self._blamed():
            await self._inner.close()

    async def complete(self, request: Request) -> Reply:
        return await self._caps.complete(self._counted, request)

    async def _counted(self, request: Request) -> Reply:
        try:
            reply = await self._inner.complete(request)
        except ConnectionError as error:
            raise ModelError(describe(error), unreachable=True) from None
        if not (isinstance(reply, Reply) and reply.message.role == "assistant"):
            raise FatalError('complete must return Reply(message=Message(role="assistant", ...)).')
        usage = reply.usage if reply.usage.tokens else estimate_usage(request, reply.message)
        return Reply(
            message=encodable(reply.message.model_dump()),
            usage=usage.model_copy(update={"calls": 1}),
            stop=reply.stop,
        )
