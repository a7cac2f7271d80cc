"""Secrets that their form gives away, wherever they stand."""

import re
from collections.abc import Iterator

from derail.core.credentials.names import Kind, is_secret

Span = tuple[int, int]

_KNOWN_FORMS = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z ]{0,40}-----|\Z)"
    r"|(?<![\w-])(?:"
    r"sk-(?=[\w-]{0,200}\d)[\w-]{20,}"  # OpenAI, Anthropic, Langfuse
    r"|(?:[sr]k_(?:live|test)|whsec|gh[pousr]|github_pat|lsv2_[a-z]{2}|shp(?:at|ss)|dop_v1)_\w{16,}"
    r"|(?:hf|npm|gsk)_[A-Za-z0-9]{30,}"
    r"|(?:glpat|xox[a-z]|xapp|GOCSPX)-[\w-]{16,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|AIza[\w-]{35}|ya29\.[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}"
    r"|eyJ[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]*"  # a JSON Web Token
    r"|(?!000|666|9)\d{3}-\d\d-\d{4}(?![\w-])"  # a social security number
    r")",
    re.DOTALL | re.ASCII,
)
# In each, the group is the secret.
_LED = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?:Bearer|bearer|Basic) (?![A-Za-z][a-z-]*+(?![\w+/=]))([\w.~+/-]{12,}=*)",
        r"://[^\s/:@]{0,100}:([^\s/]{1,200})@",
        r" (?:-u|--user) ['\"]?[\w.@-]{1,100}:(?!\d+\s)([^\s'\"$]{3,200})",
        r"[?&;](?:key|code|sid|s|hash|ticket)=(?=[A-Za-z_%-]{0,40}\d)([\w.~%+/=-]{16,})",
        r"[Yy]our code(?: is:?|:) (\d{4,8})\b",
        r"(\d(?<![\w-]\d)\d{3,7}) is your (?:[\w-]{1,20} ){0,3}(?:code|OTP|PIN)\b",
        r"/(?:hooks\.slack\.com/services/\w+/\w+/|api/webhooks/\d+/|bot\d+:)([\w-]{16,})",
        r"/(?:[a-z]{1,9}[-_])?(?:reset|verify|magic|invite|activate)(?:[-_][a-z]{1,9})?/"
        r"(?=[A-Za-z_-]{0,40}\d)([\w-]{16,})",
    )
]
_CARD = re.compile(
    r"[2-6](?<![\w.+-].)\d{3}(?:\d{9,15}|([ -])\d{4}\1\d{4}\1\d{4}|([ -])\d{6}\2\d{4,5})(?![\w-]|\.\d)",
    re.ASCII,
)
_ISSUED = re.compile(
    r"4(?:\d{12}|\d{15}|\d{18})|(?:5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[0689]\d{12}|62\d{15,17}"
)
# One in ten of these passes the check of a card too.
_OTHER_NUMBER = re.compile(
    r"(?:(?:order|tracking|invoice|imei|ticket|shipment|parcel|serial|timestamp)"
    r"[ _-]?(?:id|number|no)?\W{0,4}"
    r"|(?-i:\b[A-Z]{2}\d\d(?: [A-Z0-9]{4})*) )$",
    re.IGNORECASE,
)


def by_form(text: str, name: str) -> Iterator[Span]:
    """`name` is that of the field that holds the text."""
    yield from (it.span() for it in _KNOWN_FORMS.finditer(text))
    for pattern in _LED:
        yield from (it.span(1) for it in pattern.finditer(text) if is_secret(Kind.PASSWORD, it[1]))
    for it in _CARD.finditer(text):
        if _is_card(it[0]) and not _OTHER_NUMBER.search(text[max(0, it.start() - 40) : it.start()] or name):
            yield it.span()


def _is_card(text: str) -> bool:
    digits = re.sub(r"[ -]", "", text)
    if not _ISSUED.fullmatch(digits):
        return False
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(it // 10 + it % 10 for it in weighted) % 10 == 0
