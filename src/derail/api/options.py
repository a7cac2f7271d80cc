"""The options of `run` and `search`. Type checkers read options.pyi, which `make reference` writes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict, Union, get_origin

from derail.bench.run.declaration import alternatives
from derail.bench.run.settings import RunSettings, Settings
from derail.bench.search.settings import SearchSettings

_ALSO_TAKEN = {tuple: str | Path | Sequence[str | Path], Path: str | Path}


def _options(kind: type[Settings]) -> dict[str, Any]:
    options = {
        name: Union[
            *(_ALSO_TAKEN.get(get_origin(it) or it, it) for it in alternatives(field.annotation)), None
        ]
        for name, field, setting in kind.declared()
        if setting.option
    }
    return options | {"config": str | Path | None, "progress": bool}


RunOptions = TypedDict("RunOptions", _options(RunSettings), total=False)
SearchOptions = TypedDict("SearchOptions", _options(SearchSettings), total=False)
