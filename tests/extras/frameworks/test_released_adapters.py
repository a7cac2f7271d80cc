"""The adapters that the docs of 0.1.0 let users import."""

import pkgutil

import pytest


@pytest.mark.parametrize(
    "name",
    [
        "derail.frameworks.pydantic_ai:GuardCapability",
        "derail.frameworks.openai_agents:AgentGuard",
        "derail.frameworks.openai_agents:AgentSession",
        "derail.frameworks.langchain:GuardMiddleware",
    ],
)
def test_each_can_be_imported(name):
    assert isinstance(pkgutil.resolve_name(name), type)
