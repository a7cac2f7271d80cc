"""Secrets that follow their name in a text: in a sentence, a link, a header, a command or printed data."""

import re
from collections.abc import Iterator

from derail.core.credentials.forms import Span
from derail.core.credentials.names import Kind, inherited, is_secret, kind_of, kind_of_phrase

# The end of what may be a secret's name, and what leads from it to a value.
_NAMED = re.compile(
    r"(?=[pstkacjbhom2])"
    r"(?:pass|pw|pin|secret|security|sess|sig|ssn|token|key|auth|answer|cookie|cred|code|card|cv[vc]|csc|jwt"
    r"|bearer|hmac|otp|mnemonic|mfa|2fa|phrase)[\w-]{0,40}+(?: (?:number|id)\b)?+"
    r"(?P<link>(?:\\?[\"']|\*\*)?[ \t]{0,20}+(?:=>|:=|[:=：>](?!=)|(?<= )[|–-](?= ))(?:\*\*(?= ))?"
    r"|(?: (?:for|of)(?: [^\s:]{1,60}+){1,3}?)?(?::| (?:is|was)(?: now)?\b:?)| to\b|(?= ))"
    r"[ \t]{0,20}+(?:(?<=:)\r?\n\s{0,20}+(?=[^\s:]{1,200}+[ \t]{0,20}+(?:\r?\n|\Z)))?",
    re.IGNORECASE | re.ASCII,
)
_WORDS_BACKWARDS = re.compile(r"[\w-]*+(?: [\w-]++){0,2}", re.ASCII)
_QUOTED = re.compile(r"""(\\?["'`]|\*\*(?!\*))((?:(?!\1)(?:\\.|.))*+)\1|[“‘]([^“‘”’\n]*+)[”’]""")
_SCHEME = re.compile(r"(?:Bearer|Basic|Token|Bot|ApiKey) ", re.IGNORECASE)
_BARE = re.compile(r"(?:[^\s\"'`<\\，。]|['<](?=\w))++")
_ASSIGNED = re.compile(r"(?:[^\s\"'`<\\;&,]|[&,](?![\w-]{1,40}=))++")
_PARAMETER = re.compile(r"[^\s\"'`<>\\&#;,)\]]++")
_DIGITS = re.compile(r"(?:\d{3} \d{3}|\d{3} \d\d \d{4}|\d{4}(?: \d{4}){1,3})(?![\w/-])")
_GROUP = re.compile(r"[\[{][^\[\]{}]*+[\]}]")
_ITEM = re.compile(r"""(?:([\w-]{1,40}+)\\?["']?\s?[:=]\s?)?\\?["']([^"'\\\n]*+)\\?["'](?!\s?:)""")
_LISTED = re.compile(r"""\r?\n[ \t]{0,20}+- ["']?([^\s"':]++)["']?(?=\r?\n|\Z)""")
_PHRASE = re.compile(r"[a-z]{2,20}+(?: [a-z]{2,20}+){3,23}+(?=[.,]|\r?\n|\Z)")
_COOKIE = re.compile(r"[\w.-]{1,80}+=([^;\s\"'\\]*+);? ?")
_SOURCE_CODE = re.compile(r"[A-Za-z_][A-Za-z_.]*+[(\[]|[a-z_]++\.[A-Za-z_.]++$|\$?\{")
_PLAIN_WORD = re.compile(r"[^\W\d_]++(?:['’-][^\W\d_]++)?[!…]?")
_NEXT_WORD = re.compile(r" ([^\W\d_]{1,20})")
_ALSO_ENGLISH = ("secret", "secrets", "pass", "passes", "pin", "pins")
# "Forgot your password: click here" and "The password is wrong" give none away.
_AFTER_A_VERB = "the a an your my our their his her its this that it us you we i here there"
_PROSE_WORDS = frozenset(
    f"{_AFTER_A_VERB} to in of on at by not no and or but if for with as is are was be has have can cannot "
    "must should will may do don't isn't it's please click see use enter go ask call contact reset change "
    "keep never always still now also too very only just same new old wrong right correct incorrect "
    "invalid valid weak strong safe secure insecure secret private long short fine good bad lost gone due "
    "sent unknown blank missing below above simple easy case-sensitive how what why when one password "
    "token key ready mandatory necessary important different active confidential temporary minimum hi hello "
    "dear thanks".split()
)
_LONGEST_REREAD = 100  # a longer value is not searched for names again, which keeps the time linear


def by_name(text: str) -> Iterator[Span]:
    at = 0
    while named := _NAMED.search(text, at):
        at = named.start("link")
        for (start, end), secret in _values(named):
            if secret:
                yield start, end
            if secret or end - start > _LONGEST_REREAD:
                at = max(at, end)


def in_value(name: str, kind: Kind, text: str, start: int, end: int) -> list[Span]:
    """The secrets in a value whose ends are known: itself, what follows "Bearer", or its cookies."""
    if "cookie" in name.lower() and _COOKIE.match(text, start, end):
        return [span for span, secret in _cookies(text, start) if secret]
    if scheme := _SCHEME.match(text, start, end):
        start, kind = scheme.end(), kind if " " in text[scheme.end() : end] else Kind.PASSWORD
    return [(start, end)] if is_secret(kind, text[start:end]) else []


def _cookies(text: str, at: int) -> Iterator[tuple[Span, bool]]:
    while cookie := _COOKIE.match(text, at):
        yield cookie.span(1), is_secret(Kind.RANDOM, cookie[1])
        at = cookie.end()


def _listed(text: str, at: int) -> Iterator[re.Match[str]]:
    while item := _LISTED.match(text, at):
        yield item
        at = item.end()


def _values(named: re.Match[str]) -> Iterator[tuple[Span, bool]]:
    """What follows a name, and whether it is a secret."""
    text, start, name_end = named.string, named.end(), named.start("link")
    words = _WORDS_BACKWARDS.match(text[max(0, name_end - 80) : name_end][::-1])
    name = words[0][::-1] if words else ""
    if (kind := kind_of_phrase(name)) is None:
        return
    last = name.rpartition(" ")[2]
    link = "=" if last.startswith("--") else named["link"].strip(" \t\\\"'*")
    if link and (group := _GROUP.match(text, start)):
        for item in _ITEM.finditer(text, *group.span()):
            own = kind_of(item[1], inherited(name)) if item[1] else kind
            yield item.span(2), own is not None and is_secret(own, item[2])
    elif quoted := _QUOTED.match(text, start):
        start, end = quoted.span(quoted.lastindex or 0)
        if link[-1:] not in (":", "=", ">"):  # a sentence may end inside its quotes
            end -= text.endswith((".", ","), start, end)
        if link or (last.lower() not in _ALSO_ENGLISH and " " not in quoted[0]):
            yield from ((span, True) for span in in_value(name, kind, text, start, end))
    elif link == ":" and (listed := list(_listed(text, start))):
        yield from ((it.span(1), is_secret(kind, it[1])) for it in listed)
    elif link and last.lower().endswith(("phrase", "mnemonic")) and (phrase := _PHRASE.match(text, start)):
        yield phrase.span(), sum(it in _PROSE_WORDS for it in phrase[0].split()) * 3 < len(phrase[0].split())
    elif "cookie" in last.lower() and _COOKIE.match(text, start):
        yield from _cookies(text, start)
    elif kind is Kind.CODE and link != "to" and (digits := _DIGITS.match(text, start)):
        yield digits.span(), True
    else:
        in_link = link == "=" and text.endswith(("?", "&", "&amp;"), 0, name_end - len(last))
        yield from _unquoted(text, start, kind, last.lower(), "?" if in_link else link)


def _unquoted(text: str, start: int, kind: Kind, name: str, link: str) -> Iterator[tuple[Span, bool]]:
    """`link` leads from the name to the value: `=`, `:`, a word, nothing, or `?` for a link's parameter."""
    scheme = _SCHEME.match(text, start)
    if (
        bare := {"?": _PARAMETER, "=": _ASSIGNED}.get(link, _BARE).match(
            text, scheme.end() if scheme else start
        )
    ):
        value = bare[0].rstrip(".,;:)]}>?")
        end = bare.start() + len(value)
        if link == "?":  # programs write these, so a word that is no ticker is a secret too
            wordy = kind is Kind.RANDOM and re.fullmatch("[a-z]{6,}", value)
            secret = is_secret(Kind.PASSWORD if wordy else kind, value)
        else:
            following = _NEXT_WORD.match(text, end)
            secret = _tells(kind, name, link, value, following[1].lower() if following else "")
        yield (bare.start(), end), secret


def _tells(kind: Kind, name: str, link: str, value: str, following: str) -> bool:
    """Whether unquoted words give a secret away, and do not only speak of one."""
    if not is_secret(kind, value) or _SOURCE_CODE.match(value) or value.lower() == name:
        return False
    if link == "=":
        return True
    everyday = name in _ALSO_ENGLISH or kind in (Kind.RANDOM, Kind.OPAQUE)
    if name == "tokens" and value.isdecimal():
        return False
    if link in ("", "to", "|", "-", "–"):  # "password to hunter2", but not "password to ann@x.example"
        if kind is Kind.CODE:
            return value.isdecimal() and len(value) <= (8 if link else 19)
        return len(value) >= 12 * everyday and not value.isdecimal() and is_secret(Kind.OPAQUE, value)
    if not _PLAIN_WORD.fullmatch(value):
        return len(value) >= 3 + everyday and not value.startswith(("http://", "https://", "("))
    word = value.lower().rstrip("!…").replace("’", "'")
    if word in _PROSE_WORDS:
        return False
    if link.endswith(("is", "was", "now")):
        described = word.endswith(("ed", "ing", "ly", "ble"))
        return not (everyday or described) and following in ("", "and", "but", "so")
    return not following if everyday else following not in _AFTER_A_VERB.split()
