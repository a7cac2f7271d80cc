"""The gate's flags, for any command that ends in a gate."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from derail.results.gate.criteria import Criteria, flag

_TYPES: dict[str | None, Any] = {"N": int | None, "P": str | None, "DIR": Path | None, None: bool | None}


def _option(criterion: Field[Any]) -> Any:
    kind = _TYPES[criterion.metadata["metavar"]]
    return Annotated[kind, Option(flag(criterion.name), **criterion.metadata)]


GATE_FLAGS: dict[str, Any] = {
    **{it.name: _option(it) for it in fields(Criteria)},
    "junit": Annotated[Path | None, Option(metavar="FILE", help="Also write JUnit XML.")],
    "sarif": Annotated[Path | None, Option(metavar="FILE", help="Also write SARIF, for code scanning.")],
}


def with_gate_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads flags from a signature, so this spells them out. They arrive in the command's `**`."""
    own = [it for it in inspect.signature(command).parameters.values() if it.kind != it.VAR_KEYWORD]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in GATE_FLAGS.items()
    ]
    command.__annotations__ = {it.name: it.annotation for it in (*own, *added)}
    vars(command)["__signature__"] = inspect.Signature([*own, *added])
    return command


def criteria(given: dict[str, Any]) -> Criteria:
    return Criteria(**{it.name: given[it.name] for it in fields(Criteria) if given[it.name] is not None})
