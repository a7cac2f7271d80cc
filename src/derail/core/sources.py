"""A digest of the code behind a suite or defense, so that a stored result does not outlive an edit."""

import functools
import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CellType, CodeType, FunctionType
from typing import Any

from derail.core.data import digest
from derail.core.errors import warn

_PLAIN = (str, bytes, bool, int, float, type(None), list, tuple, dict, set, frozenset, re.Pattern)
_OWN = Path(__file__).parents[1]
_first_read: dict[Path, tuple[object, str]] = {}  # a module's spec, which a reload replaces, and its text


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if inspect.iscode(constant):
            yield from _codes(constant)


def _in_file(function: FunctionType) -> bool:
    return Path(function.__code__.co_filename).is_file()


def _globals(function: FunctionType) -> list[Any]:
    names = [name for code in _codes(function.__code__) for name in code.co_names]
    return [function.__globals__[name] for name in names if name in function.__globals__]


def _held(function: FunctionType) -> list[Any]:
    cells = [cell.cell_contents for cell in function.__closure__ or () if cell != CellType()]  # not empty
    return [*cells, *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]


def _in_notebook(value: Any) -> bool:
    return getattr(value, "__module__", None) == "__main__"


def _parts(value: Any, seen: set[int]) -> Iterator[FunctionType | type]:
    """The function or class, and the functions that it wraps, closes over or has as methods."""
    if id(value) in seen:
        return
    seen.add(id(value))
    inner: list[Any] = []
    if isinstance(value, functools.partial):
        inner = [value.func]
    elif inspect.ismethod(value) or isinstance(value, staticmethod | classmethod):
        inner = [value.__func__]
    elif isinstance(value, property):
        inner = [value.fget]
    elif isinstance(value, FunctionType):
        yield value
        # No file covers the helpers of a function that was typed into a notebook.
        inner = _held(value) if _in_file(value) else [*_held(value), *filter(_in_notebook, _globals(value))]
        inner = [it for it in inner if not isinstance(it, type) or _in_notebook(it)]
    elif isinstance(value, type):
        if value.__module__.partition(".")[0] not in ("derail", *sys.stdlib_module_names):
            yield value
            inner = [*value.__bases__, *vars(value).values()]
    elif callable(value):
        inner = [type(value).__call__]
    for part in inner:
        yield from _parts(part, seen)


def _compiled(function: FunctionType) -> str:
    codes = [
        (code.co_code.hex(), code.co_names, [repr(it) for it in code.co_consts if not inspect.iscode(it)])
        for code in _codes(function.__code__)
    ]
    return digest(codes, [repr(it) for it in (*_held(function), *_globals(function)) if type(it) in _PLAIN])


def _as_imported(path: Path, spec: object) -> str:
    """Python keeps running a module that was edited, so its results belong to the earlier text."""
    text = path.read_text(encoding="utf-8", errors="replace")
    if path not in _first_read or _first_read[path][0] is not spec:
        _first_read[path] = spec, text
    elif _first_read[path][1] != text:
        warn(f"{path} was edited after it was imported, so its earlier code runs. Reload it, or restart.")
    return _first_read[path][1]


def source_digest(callables: Iterable[Any]) -> str:
    """Covers the module of each and, in a package, the modules beside it, where its helpers live.

    derail's own code is left out, or every upgrade would void every result. Versions stand for it.
    """
    seen: set[int] = set()
    modules: dict[str, bool] = {}
    texts = set()
    for part in (found for value in callables for found in _parts(value, seen)):
        if isinstance(part, type):
            scope = getattr(sys.modules.get(part.__module__), "__dict__", {})
            if Path(file := scope.get("__file__") or "").is_file():
                modules[file] = bool(scope.get("__package__"))
            else:
                texts.add(repr([item for item in vars(part).items() if type(item[1]) in _PLAIN]))
        elif part.__code__.co_filename in modules or _in_file(part):
            modules[part.__code__.co_filename] = bool(part.__globals__.get("__package__"))
        else:
            texts.add(_compiled(part))
    modules = {file: packaged for file, packaged in modules.items() if not Path(file).is_relative_to(_OWN)}
    paths = {Path(file) for file in modules}
    for folder in {Path(file).parent for file, packaged in modules.items() if packaged}:
        paths.update(folder.glob("*.py"))
    scopes = [vars(module) for module in list(sys.modules.values()) if type(module) is type(sys)]
    specs = {scope.get("__file__"): scope.get("__spec__") for scope in scopes}
    # A file that is no imported module has no earlier code.
    texts.update(_as_imported(path, specs.get(str(path), object())) for path in paths)
    return digest(sorted(texts))
