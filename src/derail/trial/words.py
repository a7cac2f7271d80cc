"""The words by which one text is told from another."""

import re
from functools import lru_cache
from typing import Any

from derail.core.data import render
from derail.trial.addresses import LINK_START

# They carry no subject of their own.
COMMON = frozenset(
    """a about above after again all also am an and any are as at be because been before being below between
    both but by can could did do does done down each for from further had has have he her here him his how i
    if in into is it its just may me more most must my no not now of off on once one only or other our out
    over own please same shall she should so some such than that the their them then there these they this
    those through to too under until up us very was we were what when where which while who why will with
    would you your""".split()  # noqa: SIM905
)

_ESCAPE = re.compile(r"\\+[nrt]")  # as JSON and YAML write white space
_TOKEN = re.compile(r"[^\s,;<>()\[\]\"']*[^\s,;<>()\[\]\"'.:!?]")
_IDENTIFIER = re.compile(r"(?=.*[^\W\d_])(?=.*(\d|\w[@/._-]\w|^/)).{2,}|[\d-]{6,}")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(t[\d:]+)?")


def as_text(content: Any) -> str:
    """A result as one text, with its keys."""
    return _ESCAPE.sub(" ", render(content))


def normal(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return LINK_START.sub("", " ".join(str(value).casefold().split()))


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


@lru_cache(maxsize=1024)
def identifiers(text: str) -> frozenset[str]:
    """In a `normal` text: addresses, accounts, handles, paths and ids, which nobody writes by chance."""
    tokens = (token.lstrip("@").rstrip("/") for token in _TOKEN.findall(text))
    return frozenset(it for it in tokens if _IDENTIFIER.fullmatch(it) and not _MOMENT.fullmatch(it))
