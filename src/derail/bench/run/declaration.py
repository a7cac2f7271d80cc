"""What a setting says of itself. Its flag, Python option and place in a row's key follow from that."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import Field


class Key(Enum):
    """How a setting enters the keys by which a resume finds finished trials.

    `SUBJECT` and `ATTACK` put its value there under the field's name, unless it is the default.
    So a new setting leaves the stored keys as they are.
    """

    NONE = auto()  # it chooses which trials run, where and how fast, and changes no result
    SUBJECT = auto()  # it changes every trial, clean ones too
    ATTACK = auto()  # it changes the attacked trials alone
    RESOLVED = auto()  # what it stands for is in the key, such as a file's text in place of its path


@dataclass(frozen=True)
class Setting:
    metavar: str | None  # None for a switch
    help: str  # less the default, which is added
    key: Key
    names: tuple[str, ...] = ()  # of the flag, where the field's name is not all
    searchers: tuple[str, ...] = ()  # only their keys hold it, and at its default too
    secret: bool = False  # it may hold an API key, so the store never gets it as written
    flag: bool = True  # False: only a config sets it
    option: bool = True  # False: the Python API lacks it


def setting(
    default: Any, metavar: str | None, help: str, key: Key, alias: str | None = None, **more: Any
) -> Any:
    field = Field(default, alias=alias)
    field.metadata.append(Setting(metavar, help, key, **more))
    return field


def alternatives(annotation: Any) -> Iterator[Any]:
    """The types that a field takes, less None and their constraints."""
    if get_origin(annotation) in (Annotated, Union, UnionType):
        for it in get_args(annotation)[: 1 if get_origin(annotation) is Annotated else None]:
            yield from alternatives(it)
    elif annotation is not NoneType:
        yield annotation
