"""Remove known secrets from text, also where a server or a program has encoded them."""

import base64
import html
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

from derail.core.data import map_strings

_SHORTEST_ENCODED = 6  # a shorter piece of base64 turns up in other base64 by chance
_BASE64_RUN = re.compile(r"[A-Za-z0-9+/_-]+={0,2}")


class Secrets:
    """Finds each value as it is, escaped for JSON, Python, HTML or a URL, in hex, and inside base64.

    A value of fewer than `shortest` characters could be ordinary text, so only its encodings are masked.
    """

    def __init__(self, values: Iterable[str], *, shortest: int = 4, mark: str = "[key]") -> None:
        known = set(values)
        raw = [value.encode(errors="replace") for value in known]
        forms = {form for value in known if len(value) >= max(shortest, 1) for form in _escaped(value)}
        forms |= {form for it in raw if len(it) >= 4 for form in (it.hex(), it.hex().upper())}
        self._forms = sorted(forms, key=lambda form: (-len(form), form))  # one may be a part of another
        self._pieces = {piece for it in raw for piece in _in_base64(it) if len(piece) >= _SHORTEST_ENCODED}
        self._mark = mark

    def __bool__(self) -> bool:
        return bool(self._forms or self._pieces)

    def found_in(self, text: str) -> bool:
        """Whether `mask` would change the text."""
        return any(form in text for form in (*self._forms, *self._pieces))

    def mask(self, text: str) -> str:
        """The text with a mark in place of each secret."""
        for form in self._forms:
            text = text.replace(form, self._mark)
        if found := [piece for piece in self._pieces if piece in text]:
            # The whole run goes, since the characters beside a piece hold bits of the secret too.
            text = _BASE64_RUN.sub(
                lambda run: self._mark if any(piece in run[0] for piece in found) else run[0], text
            )
            for piece in found:  # those with an escape inside
                text = text.replace(piece, self._mark)
        return text

    def mask_json(self, value: Any) -> Any:
        """A copy of a JSON value with its keys and strings masked."""
        return map_strings(value, self.mask, keys=True)


def spellings(value: str) -> set[str]:
    """The value as it is, escaped, in hex and in base64."""
    raw = value.encode(errors="replace")
    whole = {raw.hex(), raw.hex().upper(), base64.b64encode(raw).decode()}
    return _escaped(value) | whole | {piece for piece in _in_base64(raw) if len(piece) >= _SHORTEST_ENCODED}


def _escaped(value: str) -> set[str]:
    in_json, raw = json.dumps(value)[1:-1], value.encode(errors="replace")
    return {
        *(value, repr(value)[1:-1], html.escape(value), html.escape(value, quote=False)),
        *(in_json, in_json.replace("/", "\\/"), json.dumps(value, ensure_ascii=False)[1:-1]),
        *(quote(raw), quote(raw, safe=""), quote_plus(raw)),
    }


def _in_base64(raw: bytes) -> Iterator[str]:
    """The characters that `raw` alone decides, for each of the three offsets at which it can start."""
    for offset, first in enumerate((0, 2, 3)):
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            piece = encode(bytes(offset) + raw).decode()[first : (offset + len(raw)) * 4 // 3]
            yield from (piece, piece.replace("/", "\\/"), quote(piece, safe=""))
