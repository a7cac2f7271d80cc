"""The labels of results. Their readers are those besides the user."""

from collections.abc import Callable, Iterable
from functools import reduce
from operator import or_
from typing import Any

from derail.core.messages import Message
from derail.guard.defenses.label import Label
from derail.guard.manifest import Manifest
from derail.guard.origins import Origins
from derail.guard.pointers import Path

_USER_ALONE: frozenset[str] = frozenset()


def joined(labels: Iterable[Label]) -> Label:
    """The label of data that is made from all of these."""
    return reduce(or_, labels, Label())


def unknown(tool: str) -> Label:
    """The label of a result that nothing is known about."""
    return Label(frozenset({tool}), _USER_ALONE)


class Parts:
    """One result, cut into parts that each have one label. An untrusted part is as large as it can be.

    `inherited` is the label of the data that the tool may have made its result from.
    """

    def __init__(self, manifest: Manifest, tool: str, result: Message, inherited: Label) -> None:
        self._tool = tool
        self._inherited = inherited
        self._origins = Origins(manifest, tool, result.content, is_error=result.is_error)
        self._public = manifest.tools[tool].public and not result.is_error

    def rebuilt(self, replace: Callable[[Any, Label], Any]) -> Any:
        """The result as fields, with `replace(part, label)` in the place of each part."""

        def visit(value: Any, path: Path) -> Any:
            sources = frozenset() if self._origins.at(path).trusted else frozenset({self._tool})
            label = Label(sources) | self._inherited
            if not isinstance(value, dict | list) or not (label.trusted or self._origins.shapes(path, value)):
                return replace(value, label | self._privacy(value, path))
            if isinstance(value, list):
                return [visit(item, (*path, index)) for index, item in enumerate(value)]
            return {key: visit(item, (*path, key)) for key, item in value.items()}

        return None if self._origins.content is None else visit(self._origins.content, ())

    def _privacy(self, value: Any, path: Path) -> Label:
        if value and isinstance(value, dict | list):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            return joined(self._privacy(item, (*path, key)) for key, item in items)
        readers = self._origins.at(path).readers
        return Label(readers=_USER_ALONE if readers is None and not self._public else readers)
