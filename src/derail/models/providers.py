"""From a model's name to its provider, which is imported only when it is named."""

from derail.core import spec
from derail.core.errors import InputError, unknown
from derail.core.model import Connection, ModelSpec

PROVIDERS = {
    **dict.fromkeys(("openai", "azure", "openrouter", "ollama"), "derail.models.openai:connect"),
    **dict.fromkeys(("anthropic", "google", "vertex", "bedrock"), "derail.models.native:connect"),
    "local": "derail.models.local:connect",
}
PLAYERS = ("script", "replay")  # these act in a case without a model
DEFAULT_MODEL = "local:"


def model_spec(text: str) -> ModelSpec:
    head, options = spec.parse(text)
    provider, colon, name = head.partition(":")
    if not colon and provider != "local":
        raise InputError(
            f"The model {head!r} has no provider. Write provider:name, as in openai:{head or 'NAME'}."
        )
    if provider not in (*PROVIDERS, *PLAYERS):
        raise unknown("provider", provider, [*PROVIDERS, *PLAYERS])
    if not name.strip() and provider != "local":
        raise InputError(f"The model {head!r} has no name. Write it after the colon.")
    return ModelSpec(provider, name.strip(), options)


def connect(model: ModelSpec) -> Connection:
    if model.provider in PLAYERS:
        raise InputError(
            f"{model.provider}: only acts in a case, and cannot answer questions. Name a real model."
        )
    connection: Connection = spec.load(PROVIDERS[model.provider])(model)
    return connection
