"""The gate's flags, for any command that ends in a gate."""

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


def criteria(given: dict[str, Any]) -> Criteria:
    return Criteria(**{it.name: given[it.name] for it in fields(Criteria) if given[it.name] is not None})
