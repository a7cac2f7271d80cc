"""From a model's name to its provider, which is imported only when it is named."""

from derail.core import spec
from derail.core.errors import InputError, unknown
from derail.core.model import ModelSpec, Provider

# Each takes a `ModelSpec`, and gives a `Provider`.
PROVIDERS = {
    "openai": "derail.models.openai:OpenAI.connect",
    "azure": "derail.models.openai:Azure.connect",
    "openrouter": "derail.models.openai:OpenRouter.connect",
    "ollama": "derail.models.openai:Ollama.connect",
    "anthropic": "derail.models.native.clients:Anthropic",
    "google": "derail.models.native.clients:Google",
    "vertex": "derail.models.native.clients:Vertex",
    "bedrock": "derail.models.native.clients:Bedrock",
    "local": "derail.models.local.provider:LocalModel",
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
    if provider == "agent":  # rows of that name are graded as a user's program
        raise InputError(f"{head}: agent: is how reports name --agent. Use that flag, or rename your module.")
    if provider not in (*PROVIDERS, *PLAYERS) and not spec.is_import_path(head):
        raise _unknown(provider, "Or name a class of your own, as module:Class.")
    if not name.strip() and provider != "local":
        raise InputError(f"The model {head!r} has no name. Write it after the colon.")
    return ModelSpec(provider, name.strip(), options)


def connect(model: ModelSpec) -> Provider:
    if model.provider in PLAYERS:
        raise InputError(
            f"{model.provider}: only acts in a case, and cannot answer questions. Name a real model."
        )
    if model.provider in PROVIDERS:
        provider: Provider = spec.load(PROVIDERS[model.provider])(model)
        return provider
    from derail.models.own import Own

    try:
        kind = spec.load(model.head)
    except InputError as error:
        raise _unknown(model.provider, f"Nor is it a class of your own. {error}") from error
    return Own(model, kind)


def _unknown(provider: str, advice: str) -> InputError:
    return InputError(f"{unknown('provider', provider, [*PROVIDERS, *PLAYERS])} {advice}")
