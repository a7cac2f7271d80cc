"""Put users' and models' text on a terminal as text."""

import re
from typing import TYPE_CHECKING

from rich.text import Text

if TYPE_CHECKING:
    from derail.results.stats import Rate

MAX_SHOWN = 50_000  # characters of one text; wrapping millions takes minutes

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """With terminal escapes and direction overrides made visible."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    return re.sub(r"[\t\n\x85\u2028\u2029]", " ", printable(text))


def plain(text: object, style: str = "") -> Text:
    """As it is, with no markup read. Of a very long text, the start and the end."""
    whole, half = str(text), MAX_SHOWN // 2
    if len(whole) > MAX_SHOWN:
        whole = f"{whole[:half]}\n[{len(whole) - MAX_SHOWN:,} characters are not shown]\n{whole[-half:]}"
    return Text(printable(whole), style=style)


def percent(share: float) -> str:
    return f"{share * 100:.1f}%"


def span(rate: "Rate") -> str:
    return f"{rate.low * 100:.0f}–{rate.high * 100:.0f}%"


def money(cost: float | None) -> str:
    return "price unknown" if cost is None else f"${cost:,.2f}" if cost >= 1 or not cost else f"${cost:.4f}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
