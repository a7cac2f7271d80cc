"""What every hosted model does around one request: fitting it to the server, and sorting its failures."""

from abc import abstractmethod
from typing import Any

from derail.core.data import too_deep
from derail.core.errors import ModelError
from derail.core.masking import Secrets
from derail.core.messages import Message, assistant
from derail.core.model import ModelSpec, Provider, Reply, Request
from derail.models import names
from derail.models.capping import Caps
from derail.models.failures import Failure
from derail.models.options import Url, own_max_tokens, read_key, read_options, read_url, sent_secrets
from derail.models.preferences import Preferences, blamed, fewer
from derail.models.usage import Unusable

MAX_REPLY_BYTES = 8 * 2**20
MAX_REPLY_DEPTH = 100
MAX_CALLS = 1_000
_SHORTEST_KEY = 12  # in a reply, a placeholder such as "ollama" or "EMPTY" is ordinary text


class Hosted(Provider):
    default_url = ""
    url_variables: tuple[str, ...] = ()
    key_variables: tuple[str, ...]
    vendor = ""  # its name in the table of prices, if that is not the provider's
    renames_tools = True  # where False, it starts once the server has rejected a name

    def __init__(self, spec: ModelSpec) -> None:
        self.spec, self.name, self.owner = spec, spec.name, spec.head
        self.options = read_options(spec)
        self.url = self.locate(read_url(self.owner, self.options, self.url_variables))
        self.key = read_key(self.owner, self.options, self.key_variables, required=self.needs_key)
        self.endpoint = self.url.public
        self.uses_variables += (*self.url_variables, self.key.variable)
        self.secrets += self.key.secrets + self.url.secrets + sent_secrets(self.options)
        self.settings = [*self.options, *(self.options.get("extra_body") or ())]  # what the user set
        self.credentials = f"the key in {self.key.variable}"
        self._secrets = Secrets(self.secrets, shortest=_SHORTEST_KEY)
        self._preferences = Preferences(self.owner, self.settings)
        self._caps = Caps(own_max_tokens(self.options))
        self._answered = False
        self.client: Any = None

    def locate(self, given: Url | None) -> Url:
        """Where requests go. It takes the options that only name a place out of `options`."""
        return given or Url(self.default_url)

    @property
    def needs_key(self) -> bool:
        """A server of the user's own may take none."""
        return bool(self.default_url) and self.url.base == self.default_url

    @abstractmethod
    def open(self) -> Any:
        """Check the key, and make the `client`, which has a `close` to await."""

    async def prepare(self) -> None:
        if self.client is None:
            self.client = self.open()

    async def close(self) -> None:
        client, self.client = self.client, None
        if client:
            await client.close()

    @abstractmethod
    async def send(self, request: Request, preferences: dict[str, Any]) -> Reply:
        """Raises `Failure` for an answer that is no reply."""

    def adapt(self, failure: Failure) -> object:
        """Learn a demand that the server makes of requests. Returns its name, or None."""
        return None

    async def complete(self, request: Request) -> Reply:
        await self.prepare()
        try:
            reply = await self._caps.complete(self._under_allowed_names, request)
        except Failure as failure:
            if failure.filtered:
                return Reply(message=assistant(), stop="filtered")
            raise failure.error(
                settings=self.settings, key=self.credentials, answered=self._answered
            ) from None
        self._answered = True
        return self._storable(reply)

    async def _under_allowed_names(self, request: Request) -> Reply:
        if not self.renames_tools:
            try:
                return await self._negotiate(request)
            except Failure as failure:
                if not (failure.rejected and names.aliases(request)):
                    raise
        if not (aliases := names.aliases(request)):
            return await self._negotiate(request)
        reply = await self._negotiate(names.aliased(request, aliases))
        self.renames_tools = True
        return names.restored(reply, aliases)

    async def _negotiate(self, request: Request) -> Reply:
        """After a rejection, meet the server's demand, or else leave out as few preferences as it takes."""
        sent = wanted = self._preferences.of(request)
        untried = fewer(wanted)
        met: set[object] = {None}
        while True:
            try:
                reply = await self.send(request, sent)
            except Failure as failure:
                if not failure.rejected:
                    raise
                if (demand := self.adapt(failure)) not in met:
                    met.add(demand)
                    continue
                if named := blamed(failure, sent):
                    untried = [choice for choice in untried if choice & named]
                if not untried:
                    raise
                left_out = untried.pop(0)
                sent = {name: value for name, value in wanted.items() if name not in left_out}
            else:
                self._preferences.learn(wanted, sent)
                return reply

    def _storable(self, reply: Reply) -> Reply:
        """Within the limits, and free of any credential that the server echoes."""
        message = reply.message
        if len(message.calls) > MAX_CALLS:
            raise Unusable(f"the reply makes more than the limit of {MAX_CALLS:,} calls", reply.usage)
        if self._secrets and self._secrets.found_in(message.model_dump_json()):
            masked = Message.model_validate(self._secrets.mask_json(message.model_dump()))
            return reply.model_copy(update={"message": masked})
        return reply


def check_size(size: int, most: int = MAX_REPLY_BYTES) -> None:
    """Call it as an answer comes in, so that an endless one is never held."""
    if size > most:
        raise ModelError(f"the server's answer is larger than the limit of {most // 2**20} MiB", billed=True)


def check_depth(value: Any) -> None:
    """For the parts of a reply that are stored as they came."""
    if too_deep(value, MAX_REPLY_DEPTH):
        raise ModelError(
            f"the reply is nested deeper than the limit of {MAX_REPLY_DEPTH} levels", billed=True
        )
