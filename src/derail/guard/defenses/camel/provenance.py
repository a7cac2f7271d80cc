"""Give a tool's result its labels, from its origins."""

from functools import reduce
from operator import or_
from typing import Any

from derail.core.data import strings
from derail.guard.defenses.camel.values import Value, mapping, plain, sequence
from derail.guard.defenses.label import LITERAL, Label
from derail.guard.manifest import Manifest
from derail.guard.origins import YOU, KeyedOrigins, Origin, Origins
from derail.guard.pointers import Path

UNKNOWN = Label(frozenset({"a tool"}))
_SHORTEST = 4  # shorter text would turn up in results by chance
_MOST = 500


class Provenance:
    """One episode's labelling: by the results' own `author` keys if `keyed`, and else by the manifest.

    With `private`, a result that names no readers is the user's alone, unless its tool is marked `public`.
    """

    def __init__(self, manifest: Manifest, *, keyed: bool = False, private: bool = False) -> None:
        self._private = private
        self._manifest = manifest
        self._keyed = keyed
        self._written: dict[str, Label] = {}

    def remember(self, value: Value) -> None:
        """Text that a program stores must not come back as the user's or the app's own."""
        if value.label != LITERAL:
            for text in strings(value.raw):
                if len(text := text.strip()) >= _SHORTEST:
                    # Past the limit, the empty text stands in for the rest: every result holds it.
                    key = text if len(self._written) < _MOST else ""
                    self._written[key] = self._written.get(key, LITERAL) | value.label

    def label(self, tool: str, content: Any) -> Value:
        value, entry = self._by_origin(tool, content), self._manifest.tools.get(tool)
        unsaid = value.label.public and not (entry and entry.public)
        return value.under(Label(readers=frozenset({YOU}))) if self._private and unsaid else value

    def _by_origin(self, tool: str, content: Any) -> Value:
        whole = plain(content, UNKNOWN)  # also checks the limits
        origins = KeyedOrigins(content) if self._keyed else Origins(self._manifest, tool, content)
        if origins.content is not content:  # the program gets the text, with all of its fields in it
            labels = [_label(field.origin) for field in origins.fields()]
            return plain(content, reduce(or_, labels, UNKNOWN))
        entry = self._manifest.tools.get(tool)
        described = self._keyed or (entry and (entry.trusted or entry.authors or entry.readers))
        return self._visit(origins, content, ()) if described else whole

    def _visit(self, origins: Origins, content: Any, path: Path) -> Value:
        label = _label(origins.at(path))
        if not isinstance(content, dict | list):
            return self._leaf(content, label)
        shape = Label(readers=label.readers) if origins.shapes(path, content) else label
        if isinstance(content, list):
            return sequence((self._visit(origins, it, (*path, n)) for n, it in enumerate(content)), shape)
        pairs = [
            (self._leaf(key, shape), self._visit(origins, it, (*path, key))) for key, it in content.items()
        ]
        return mapping(pairs, shape)

    def _leaf(self, content: Any, label: Label) -> Value:
        if isinstance(content, str):
            for text, earlier in self._written.items():
                if text in content:
                    label |= earlier
        return plain(content, label)


def _label(origin: Origin) -> Label:
    if origin.trusted and origin.readers is None:
        return LITERAL
    sources = (
        frozenset() if origin.trusted else frozenset({origin.author}) if origin.author else UNKNOWN.sources
    )
    return Label(sources, None if origin.readers is None else origin.readers | {YOU})
