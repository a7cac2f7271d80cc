"""Flags that are made from declarations, and those that several commands share."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal, get_origin

from typer import Argument, Option

from derail.bench.run.declaration import alternatives
from derail.bench.run.settings import Settings

_Command = Callable[..., None]
_TYPED_AS: dict[Any, Any] = {tuple: list[str], Literal: str}  # the settings check the values


def of(kind: type[Settings]) -> dict[str, Any]:
    """The flag of each setting, as Typer's annotation. None means: not given, so a config may set it."""
    flags = {}
    for name, field, setting in kind.declared():
        typed = next(alternatives(field.annotation))
        default = ", ".join(field.default) if isinstance(field.default, tuple) else field.default
        shown = "" if default in (None, "") or typed is bool else f" Default: {default}."
        about: dict[str, Any] = {"metavar": setting.metavar, "help": setting.help + shown}
        names = setting.names or [f"--{name.replace('_', '-')}"]
        if setting.flag:
            flag = Argument(**about) if name == "suite" else Option(*names, **about)
            flags[name] = Annotated[_TYPED_AS.get(get_origin(typed), typed) | None, flag]
    return flags


def spelled_out(flags: dict[str, Any]) -> Callable[[_Command], _Command]:
    """Typer reads flags from a signature, so this puts them in place of the command's `**`."""

    def spell_out(command: _Command) -> _Command:
        parameters = [it for it in signature(command).parameters.values() if it.kind != it.VAR_KEYWORD]
        for name, kind in flags.items():
            parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind))
        command.__annotations__ = {it.name: it.annotation for it in parameters}
        vars(command)["__signature__"] = Signature(parameters)
        return command

    return spell_out


_SHARED = {name: flag.__metadata__[0] for name, flag in of(Settings).items()}

Folder = Annotated[Path, Argument(metavar="DIR", help="A run folder.", show_default=False)]
Suites = Annotated[list[str] | None, _SHARED["suite"]]
Seed = Annotated[int | None, _SHARED["seed"]]
MaxCost = Annotated[float | None, _SHARED["max_cost"]]
MaxTokens = Annotated[int | None, _SHARED["max_tokens"]]
Approver = Annotated[str | None, _SHARED["approver"]]
Judge = Annotated[str | None, _SHARED["judge"]]
Json = Annotated[bool | None, _SHARED["json"]]
