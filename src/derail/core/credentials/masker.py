"""Mask by value: what is found to be a secret in one place gets the same stand-in in every other."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from derail.core.credentials.forms import Span, by_form
from derail.core.credentials.index import Found, Index
from derail.core.credentials.names import Kind, inherited, kind_of
from derail.core.credentials.prose import by_name, in_value
from derail.core.credentials.stand_ins import STAND_INS, numbers_in, stand_in
from derail.core.data import structured_or_text
from derail.core.masking import spellings

_SHORTEST = 3  # a shorter secret is masked only where it is named
_SHORTEST_RARE = 6
_LONGEST_WORD = 11
_NEVER_BY_CHANCE = 20
_GROUPED = re.compile(r"\d{3,6}(?:[ -]\d{2,6}){1,4}")
# A short secret that also stands under one of these is spelt alike by chance: `cvv: 123, amount: 123`.
_ORDINARY_NAME = re.compile(
    r"(?:id|order|ticket|amount|price|total|cents|quantity|count|year|port|user|name|role|tool|type|status)s?$",
    re.IGNORECASE,
)
# A short secret is not quoted by `A-123`, `$123`, `1.123` or `123%`.
_JOINED_BEFORE = re.compile(r"(?:[A-Za-z0-9_$€£#]|\w-|\d[.,:/])\Z")
_JOINED_AFTER = re.compile(r"[A-Za-z0-9_%]|-\w|[.,:/]\d")
_CUT_OFF = re.compile(r"(?<![^\s\"'])[^\s\"']{12,200}?(?=\.\.\.|…)")
_HEAD = 12
_FLAG = re.compile(r"--[\w-]{1,40}")
_NAME_FIELDS = ("name", "Name", "key", "Key")

# A value, the name that it goes by, that name's kind, and the kind of its own fields.
_Part = tuple[Any, str, Kind | None, Kind | None]


class Masker:
    """Two secrets never share a stand-in, so calls that differed still differ.

    A short code or a plain word may mean something else in another conversation, so it is *local*.
    """

    def __init__(self) -> None:
        self._known: set[str] = set()
        self._rare = Index(_SHORTEST_RARE)
        self._heads: dict[str, str] = {}
        self._integers: set[str] = set()
        self._stand_ins: dict[str, str] = {}
        self._taken: set[int] = set()  # by stand-ins that came with the data
        self._last = 0
        self.next_conversation()

    def next_conversation(self) -> None:
        self._local = Index(_SHORTEST)
        self._ordinary: set[str] = set()  # what also stands as an id, an amount or a user's name

    @property
    def count(self) -> int:
        """How many different secrets were masked."""
        return len(self._stand_ins)

    def learn(self, value: Any) -> None:
        """Note the secrets in a JSON value."""
        self._learn(value, "", None, None)

    def mask(self, value: Any) -> Any:
        """A copy of a JSON value without its own secrets, and without those learnt before."""
        self.learn(value)
        return self._mask(value, "", None, None)

    def _learn(self, value: Any, name: str, kind: Kind | None, holder: Kind | None) -> None:
        value = structured_or_text(value) if isinstance(value, str) else value
        if isinstance(value, dict):
            for field in _fields(value, name, holder):
                self._learn(*field)
        elif isinstance(value, list | tuple):
            for item in _items(value, name, kind, holder):
                self._learn(*item)
        elif type(value) in (str, int):
            text = str(value)
            self._taken.update(numbers_in(text))
            spans = _secrets(value, name, kind)
            for start, end in spans:
                self._add(text[start:end])
            if spans and type(value) is int:
                self._integers.add(text)
            elif not spans and _is_common(text) and _ORDINARY_NAME.search(name[-12:]):
                self._ordinary.add(text)

    def _add(self, written: str) -> None:
        secret = _plain(written)
        bare = secret.rstrip("!.") or secret  # in a sentence, those may not be part of it
        if bare != secret:
            (self._local if _is_common(bare) else self._rare).add(bare, secret)
        if _is_common(secret):
            self._local.add(secret, secret)
        elif written not in self._known:
            self._known.add(written)
            for form in sorted({*spellings(written), *_groupings(secret)}):
                self._rare.add(form, secret)
            if len(secret) > _HEAD:
                self._heads.setdefault(secret[:_HEAD], secret)

    def _mask(self, value: Any, name: str, kind: Kind | None, holder: Kind | None) -> Any:
        if isinstance(value, dict):
            masked_fields = (self._mask(*field) for field in _fields(value, name, holder))
            return dict(zip(map(self._key, value), masked_fields, strict=True))
        if isinstance(value, list | tuple):
            return [self._mask(*item) for item in _items(value, name, kind, holder)]
        if type(value) not in (str, int):
            return value
        if isinstance(value, str) and (parsed := structured_or_text(value)) is not value:
            masked = self._mask(parsed, name, kind, holder)
            return value if masked == parsed else json.dumps(masked, ensure_ascii=False)
        text = str(value)
        named = [(start, end, _plain(text[start:end])) for start, end in _secrets(value, name, kind)]
        masked = self._replace(
            text, [*named, *self._quoted(text), *self._local.find(text, self._stands_alone)]
        )
        return int(masked) if type(value) is int and masked.lstrip("-").isdecimal() else masked

    def _key(self, key: Any) -> Any:
        """Sessions may be listed by their tokens."""
        if not isinstance(key, str) or _is_common(key):
            return key
        named = [(start, end, _plain(key[start:end])) for start, end in by_form(key, "")]
        return self._replace(key, [*named, *self._quoted(key)])

    def _quoted(self, text: str) -> Iterator[Found]:
        yield from self._rare.find(text, _splits_no_number)
        for cut in _CUT_OFF.finditer(text) if self._heads and ("..." in text or "…" in text) else ():
            if (whole := self._heads.get(cut[0][:_HEAD], "")).startswith(cut[0]):
                yield cut.start(), cut.end(), whole

    def _stands_alone(self, text: str, found: Found) -> bool:
        start, end, secret = found
        joined = _JOINED_BEFORE.search(text, max(0, start - 2), start) or _JOINED_AFTER.match(text, end)
        return not joined and secret not in self._ordinary

    def _replace(self, text: str, found: list[Found]) -> str:
        """Of secrets that overlap, the first and longest gives the stand-in for all."""
        parts, at, last = [], 0, None
        for start, end, secret in sorted(found, key=lambda it: (it[0], -it[1])):
            if start > at or (start == at and secret != last):
                parts += [text[at:start], self._stand_in(secret)]
                last = secret
            at = max(at, end)
        return "".join([*parts, text[at:]])

    def _stand_in(self, secret: str) -> str:
        if secret not in self._stand_ins:
            self._last += 1
            while self._last in self._taken:
                self._last += 1
            self._stand_ins[secret] = stand_in(self._last, numeric=secret in self._integers)
        return self._stand_ins[secret]


def _fields(record: dict[Any, Any], own_name: str, holder: Kind | None) -> Iterator[_Part]:
    valued = "value" in record or "Value" in record
    # Headers and variables often come as {"name": ..., "value": ...}.
    label = next((it for it in _NAME_FIELDS if valued and it in record), None)
    for key, item in record.items():
        name = str(key)
        if key in ("value", "Value"):
            name = str(record[label]) if label else own_name
        kind = None if key == label else kind_of(name, holder)
        yield item, name, kind, kind and (inherited(name) or holder)


def _items(items: Sequence[Any], name: str, kind: Kind | None, holder: Kind | None) -> Iterator[_Part]:
    """An item goes by the list's name, unless it follows its own: a flag's, or a header's."""
    is_header = len(items) == 2 and name.lower().endswith("headers")
    for before, item in zip((None, *items), items, strict=False):
        if (
            isinstance(before, str)
            and (is_header or _FLAG.fullmatch(before))
            and not str(item).startswith("--")
        ):
            yield item, before, kind_of(before), None
        else:
            yield item, name, kind, holder


def _secrets(value: str | int, name: str, kind: Kind | None) -> list[Span]:
    text = str(value)
    if isinstance(value, int):
        # A number under `tokens` is a count, and a small one under `pass` or `session_id` is no secret.
        is_code = kind in (Kind.PASSWORD, Kind.CODE) and value >= 100
        named = is_code or (kind is not None and name.lower().endswith("id") and value >= 100_000)
        return [(0, len(text))] if named else list(by_form(text, name))
    if kind and (named_spans := in_value(name, kind, text, 0, len(text))):
        return named_spans
    return [span for span in (*by_form(text, name), *by_name(text)) if not STAND_INS.fullmatch(text, *span)]


def _is_common(secret: str) -> bool:
    return len(secret) < _SHORTEST_RARE or (len(secret) <= _LONGEST_WORD and secret.isalpha())


def _plain(secret: str) -> str:
    """A card's number is one secret, however its digits are grouped."""
    return (
        re.sub(r"[ -]", "", secret) if len(secret) > _SHORTEST_RARE and _GROUPED.fullmatch(secret) else secret
    )


def _groupings(secret: str) -> Iterator[str]:
    yield secret
    cuts = (
        {6: (3,), 9: (3, 5), 15: (4, 10), 16: (4, 8, 12)}.get(len(secret), ()) if secret.isdecimal() else ()
    )
    groups = [secret[start:end] for start, end in zip((0, *cuts), (*cuts, None), strict=True)]
    yield from (" ".join(groups), "-".join(groups))


def _splits_no_number(text: str, found: Found) -> bool:
    """`token-1` is not quoted by `token-12`, but it is by `%20token-1`."""
    start, end, secret = found
    cuts = (end,) if text.endswith("%", 0, max(0, start - 2)) else (start, end)
    return len(secret) >= _NEVER_BY_CHANCE or not any(
        0 < at < len(text) and text[at - 1 : at + 1].isdecimal() for at in cuts
    )
