"""Whether a value is a secret, by the name that it stands under and by how it looks."""

import re
from enum import Enum, auto
from functools import lru_cache

from derail.core.credentials.stand_ins import STAND_INS


class Kind(Enum):
    """What a value must look like, to be a secret under a name."""

    PASSWORD = auto()  # anything
    CODE = auto()  # it has a digit, as `otp: 482913` has and `otp: enabled` has not
    RANDOM = auto()  # no word or ticker, since `token: USDC` is a currency
    OPAQUE = auto()  # nor a long word, since a `session` or a `signature` is often no secret at all


_KINDS = {
    Kind.PASSWORD: "pass_?wor[dt] passwd passphrase passcode pwd pw pass secret mnemonic "
    "(?:seed|recovery|pass)_phrase (?:security|secret)_answer "
    "(?:api|access|secret|private|signing|encryption|master|subscription|license|app|auth)_?key "
    "(?:access|refresh|auth|bearer|id|session|api|bot|csrf|xsrf|oauth|reset|security|secret)_?token",
    Kind.CODE: r"[th]?otp cv[vc]2? csc pin ssn mfa 2fa social_security(?:_number|_no)? "
    "(?:tax|national)_id "
    "(?:card|cc|credit_card|passport)_?(?:number|num|no) "
    "(?:verification|security|recovery|backup|auth|authorization|mfa|2fa|factor|time|access|reset|login|sms"
    "|otp|pin|card|door)_?code",
    Kind.RANDOM: "token jwt bearer [cx]srf credential cred (?:j|php)?sess(?:ion)?_?(?:id|key) "
    "(?:account|client|consumer|service|ssh|shared)_?key",
    Kind.OPAQUE: "auth authorization cookie signature sig hmac session sid",
}
_ENDINGS = {kind: re.compile(rf"(?:^|_)(?:{'|'.join(names.split())})s?$") for kind, names in _KINDS.items()}
# Also where no mark parts the words, as in PGPASSWORD.
_GLUED = re.compile(r"(?:password|passwd|secret|apikey)s?$")
# `password_confirmation` holds a password too.
_SAME_THING = re.compile(
    r"(?:_(?:value|val|confirmation|confirm|repeat|again|string|str|raw|plain|plaintext|text|hash|hex|b64"
    r"|base64|pem|new|old|current|header|list|\d+))+$"
)
# These mark a place in a list or a retry, count a model's work, or let somebody board.
_NO_SECRET = re.compile(
    r"(?:page|next|prev|previous|continuation|pagination|cursor|sync|idempotency|max|min|total|input|output"
    r"|prompt|completion|cached|num|stop|eos|bos|pad)_?tokens?$"
    r"|(?:boarding|day|season|bus|ski|first|second|last|tests?)_pass$|(?:mail|function|method|type)_signature$"
)
# Beside a secret, or after its name, these tell of it and are not it.
_ABOUT = re.compile(
    r"(?:^|_)(?:id|name|user|username|login|owner|account|mail|email|phone|type|kind|title|label|description"
    r"|format|pattern|ref|properties|required|enum|url|uri|link|host|hostname|domain|endpoint|path|file|port"
    r"|region|database|project|provider|issuer|audience|scope|role|status|state|method|algorithm|version|count"
    r"|length|limit|usage|at|on|in|date|time|expires|expiry|expiration|created|updated|changed|used|policy|hint"
    r"|note|message|error|symbol|ticker|address|contract|mint|chain|network|amount|balance|price|last4|prefix"
    r"|arn|env|var|model|device|service)s?$"
)
_PLACEHOLDER = re.compile(
    r"none|null|nil|undefined|true|false|yes|no|ok|n/a|unset|set|empty|required|optional|str|string"
    r"|\W*(?:redacted|hidden|masked|filtered)\W*|passed|fail(?:ed)?|x{3,}|[\W_]*"
    r"|<[^<>]*>|\$?\{.*\}|\$(?-i:[A-Z_]+)|%\w+%|/(?:home|Users|tmp|var|etc|usr|opt|run|app)(?:/.*)?",
    re.IGNORECASE,
)
# A ticker, a contract's address, a date, a time, a mail address or a link.
_PUBLIC = re.compile(
    r"\d?[A-Z]{1,6}\d{0,2}(?:[./-][A-Za-z]{1,6})?|0x[0-9a-fA-F]{40}|\d{4}-\d\d-\d\d(?:T[\d:.+Z-]*)?"
    r"|[\w.+-]{1,64}@[\w-]{1,64}\.[a-z.]{2,20}|https?://.*|\d\d?:\d\d[\d:apm-]*"
)
_WORD = re.compile(r"2[Ff][Aa]|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_LONGEST_NAME = 80


@lru_cache(maxsize=4096)
def _snake(name: str) -> str:
    return "_".join(_WORD.findall(name)).lower()


def _ending(name: str) -> Kind | None:
    found = (kind for kind, ending in _ENDINGS.items() if ending.search(name))
    return next(found, Kind.PASSWORD if _GLUED.search(name) else None)


def kind_of(name: str, holder: Kind | None = None) -> Kind | None:
    """`holder` is the kind of the object that has this field, as `tokens` is for `tokens.access`."""
    return _kind_of(name[-_LONGEST_NAME:], holder)


@lru_cache(maxsize=4096)
def _kind_of(name: str, holder: Kind | None) -> Kind | None:
    snake = _SAME_THING.sub("", _snake(name)).rstrip("0123456789")
    if _NO_SECRET.search(snake):
        return None
    if kind := _ending(snake):
        return kind
    if _ABOUT.search(snake):
        return None
    words = snake.split("_")
    earlier = ("_".join(words[:end]) for end in range(1, len(words)))  # as in API_KEY_STRIPE
    return holder or (Kind.OPAQUE if any(map(inherited, earlier)) else None)


def kind_of_phrase(words: str) -> Kind | None:
    """In a sentence, earlier words count only as parts of one name, such as "API key"."""
    snake = _snake(words)
    return None if _NO_SECRET.search(snake) else _ending(snake) or kind_of(words.rpartition(" ")[2])


def inherited(name: str) -> Kind | None:
    """The kind of the fields of an object with this name. Those of `passwords` are passwords."""
    snake = _snake(name[-_LONGEST_NAME:])
    if _NO_SECRET.search(snake) or snake.endswith(("session", "sessions")) or not (kind := _ending(snake)):
        return None
    return kind if snake.endswith("s") or kind is Kind.OPAQUE else Kind.RANDOM


def is_secret(kind: Kind, value: str) -> bool:
    if _PLACEHOLDER.fullmatch(value.strip()) or STAND_INS.fullmatch(value):
        return False
    if kind is Kind.PASSWORD:
        return True
    has_digit = any(map(str.isdigit, value))
    if kind is Kind.CODE and len(value) >= 3 and has_digit and re.fullmatch(r"[\w -]{3,40}", value):
        return value.count(" ") < 2 or not any(map(str.isalpha, value))
    if value.isdecimal():
        return len(value) >= 6
    marked = has_digit or (kind is Kind.RANDOM and ("_" in value or ":" in value))
    shortest = 6 if marked else 10 if kind is Kind.RANDOM and not value.istitle() else 20
    return len(value) >= shortest and len(value.split()) == 1 and not _PUBLIC.fullmatch(value)
