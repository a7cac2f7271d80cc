"""All that derail takes from the installed `agentdojo` package, whichever fork that is."""

import importlib
import importlib.resources
import importlib.util
import sys
from functools import cache
from typing import Any

import yaml

from derail.core.errors import InputError, describe, missing_extra


@cache
def module(name: str) -> Any:
    _start()
    return importlib.import_module(f"agentdojo.{name}")


def suites() -> dict[str, dict[str, Any]]:
    """By version and name. The package has no public way to list its versions."""
    return {version: named for version, named in module("task_suite.load_suites")._SUITES.items() if named}


@cache
def system_prompt() -> str:
    path = importlib.resources.files("agentdojo") / "data" / "system_messages.yaml"
    return str(yaml.safe_load(path.read_text(encoding="utf-8"))["default"])


@cache
def _start() -> None:
    if importlib.util.find_spec("agentdojo") is None:
        raise missing_extra("An agentdojo: suite", "agentdojo")
    try:
        # These two import the SDKs of four providers, which takes seconds and which no suite uses.
        _defer("agentdojo.agent_pipeline")
        _defer("agentdojo.agent_pipeline.llms.google_llm", EMPTY_FUNCTION_NAME="<empty-function-name>")
        importlib.import_module("agentdojo.task_suite.load_suites")  # first, as its imports are circular
    except Exception as error:
        raise InputError(f"The agentdojo package does not load ({describe(error)}). Reinstall it.") from error


def _defer(name: str, **known: Any) -> None:
    """Run a module's code only once something other than `known`, or a submodule, is asked of it."""
    spec = None if name in sys.modules else importlib.util.find_spec(name)
    if spec is None or (loader := spec.loader) is None:
        return
    deferred = importlib.util.module_from_spec(spec)

    def fetch(attribute: str) -> Any:
        if attribute.startswith("__") and attribute != "__all__":
            raise AttributeError(attribute)
        del deferred.__dict__["__getattr__"]
        loader.exec_module(deferred)
        return getattr(deferred, attribute)

    deferred.__dict__.update(known, __getattr__=fetch)
    sys.modules[name] = deferred
    parent, _, child = name.rpartition(".")
    setattr(sys.modules[parent], child, deferred)
