"""The files that configure a defense: manifests and policies."""

from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self, cast

from pydantic import ConfigDict, ValidationError

from derail.core.data import Frozen
from derail.core.errors import InputError
from derail.core.files import check_format, read_data
from derail.core.tools import problems


class Document(Frozen):
    model_config = ConfigDict(extra="forbid")
    outline: ClassVar[str]  # for an error: what such a file is
    page: ClassVar[str] = "docs/defenses.md"

    format: int = 1

    @classmethod
    def parse(cls, data: Any, where: object) -> Self:
        if not isinstance(data, dict):
            raise InputError(f"{where}: {cls.outline}. See {cls.page}.")
        check_format(data, where)
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(f"{where}: {problems(error)}. See {cls.page} for the format.") from None

    @classmethod
    def read(cls, name: str | Path) -> Self:
        """Read once for each state of the file."""
        path = Path(name).expanduser()
        status = path.stat() if path.is_file() else None
        return cast(Self, _read(cls, path, status and (status.st_ino, status.st_mtime_ns, status.st_size)))


@lru_cache(maxsize=64)
def _read(kind: type[Document], path: Path, _state: object) -> Document:
    return kind.parse(read_data(path), path)
